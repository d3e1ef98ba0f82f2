"""What a frame cost."""

from collections.abc import Sequence
from typing import NamedTuple


class FrameStats(NamedTuple):
    """What a frame drew, and how much device memory was in use."""

    draw_calls: int = 0  # sent to the device; one call may draw many meshes
    triangles: int = 0  # drawn, after culling
    uploaded_bytes: int = 0  # of geometry, textures and per-object data, since the last frame
    allocations: int = 0  # live VkDeviceMemory objects
    reserved_bytes: int = 0  # of device memory, for geometry and textures
    used_bytes: int = 0  # the part of `reserved_bytes` that is in use
    points: int = 0  # drawn, after culling
    refined: float = 1.0  # from 0 to 1: a window's progress in filling in detail; 1 once all is shown
    pending_tiles: int = 0  # pages that a view wants, that fit, and that are yet to arrive
    failed_tiles: int = 0  # pages that a view wants and that could not be loaded
    limited_by_memory: bool = False  # detail was lowered to fit the budget


def total_of(parts: Sequence[FrameStats]) -> FrameStats:
    """Of something that was drawn in several submissions."""
    return parts[-1]._replace(
        draw_calls=sum(part.draw_calls for part in parts),
        triangles=sum(part.triangles for part in parts),
        points=sum(part.points for part in parts),
        uploaded_bytes=sum(part.uploaded_bytes for part in parts),
        failed_tiles=max(part.failed_tiles for part in parts),
        limited_by_memory=any(part.limited_by_memory for part in parts),
    )
