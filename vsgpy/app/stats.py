"""What a frame cost."""

from typing import NamedTuple


class FrameStats(NamedTuple):
    draw_calls: int = 0
    triangles: int = 0  # after culling
    uploaded_bytes: int = 0  # geometry, textures and per-row data, since the last frame
    allocations: int = 0  # live VkDeviceMemory objects
    reserved_bytes: int = 0  # for geometry and textures
    used_bytes: int = 0  # of those, the ones in use
