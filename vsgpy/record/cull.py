"""Frustum culling, on columns of boxes."""

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.scene import Camera

# Each row makes a plane from the rows of a projection: -w <= x, y <= w and 0 <= z <= w.
_PLANES = np.array(
    [[1, 0, 0, 1], [-1, 0, 0, 1], [0, 1, 0, 1], [0, -1, 0, 1], [0, 0, 1, 0], [0, 0, -1, 1]], float
)


def frustum_planes(camera: Camera, projection: Array) -> Array:
    """(6, 4) world-space planes: a point p is inside where `plane[:3] @ p + plane[3] >= 0` for all."""
    planes: Array = _PLANES @ projection
    planes[:, :3] = planes[:, :3] @ camera.rotation
    planes[:, 3] -= planes[:, :3] @ camera.eye
    return planes


def in_view(boxes: Array, bounds: Array, camera: Camera, projection: Array) -> Array | None:
    """A mask of the (6, n) boxes that touch the frustum; None if all of their (2, 3) `bounds` is inside.

    Only the planes that cut `bounds` are tested, each against the corner that is farthest inside it.
    """
    (low_x, low_y, low_z), (high_x, high_y, high_z) = bounds.tolist()
    mask = None
    for x, y, z, offset in frustum_planes(camera, projection).tolist():
        if min(x * low_x, x * high_x) + min(y * low_y, y * high_y) + min(z * low_z, z * high_z) < -offset:
            reach = boxes[3 * (x > 0)] * x
            reach += boxes[1 + 3 * (y > 0)] * y
            reach += boxes[2 + 3 * (z > 0)] * z
            mask = reach >= -offset if mask is None else mask & (reach >= -offset)
    return mask
