"""What a frame cost."""

from typing import NamedTuple


class FrameStats(NamedTuple):
    draw_calls: int = 0
    triangles: int = 0  # after culling
    uploaded_bytes: int = 0  # geometry, textures and per-row data, since the last frame
    allocations: int = 0  # live VkDeviceMemory objects
    reserved_bytes: int = 0  # for geometry and textures
    used_bytes: int = 0  # of those, the ones in use
    pending_tiles: int = 0  # pages that a view wants, that fit, and that are yet to arrive
    failed_tiles: int = 0  # pages that a view wants and that could not be loaded
    limited_by_memory: bool = False  # detail was lowered to fit the budget
