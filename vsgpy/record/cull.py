"""Frustum culling, on columns of boxes."""

import numpy as np

from vsgpy.gpu.types import Array
from vsgpy.scene import Camera

_CLIP_PLANES = np.array(
    [[1.0, 0, 0, 1], [-1, 0, 0, 1], [0, 1, 0, 1], [0, -1, 0, 1], [0, 0, 1, 0], [0, 0, -1, 1]]
)


def frustum_planes(camera: Camera, projection: Array) -> list[tuple[float, float, float, float]]:
    """Six world-space planes, the sides first: a point p is inside where `plane[:3] @ p + plane[3] >= 0` for all.

    It runs for each view in each frame, and on so few numbers plain Python is quicker than numpy.
    """
    (right_x, right_y, right_z), (up_x, up_y, up_z), (back_x, back_y, back_z) = camera.rotation.tolist()
    (eye_x, eye_y, eye_z), (across, down, deep, (_, _, w_z, w)) = camera.eye.tolist(), projection.tolist()
    planes = []
    # In clip space, -w <= x, y <= w and 0 <= z <= w.
    for (a, b, c, d), sign, of_w in (
        (across, 1, 1),
        (across, -1, 1),
        (down, 1, 1),
        (down, -1, 1),
        (deep, 1, 0),
        (deep, -1, 1),
    ):
        a, b, c = sign * a, sign * b, sign * c + of_w * w_z
        x = a * right_x + b * up_x + c * back_x
        y = a * right_y + b * up_y + c * back_y
        z = a * right_z + b * up_z + c * back_z
        planes.append((x, y, z, sign * d + of_w * w - (x * eye_x + y * eye_y + z * eye_z)))
    return planes


def in_view(boxes: Array, bounds: Array, camera: Camera, projection: Array) -> Array | None:
    """A mask of the (6, n) boxes that touch the frustum; None if all of their (2, 3) `bounds` is inside.

    Only the planes that cut `bounds` are tested, each against the corner that is farthest inside it.
    """
    (low_x, low_y, low_z), (high_x, high_y, high_z) = bounds.tolist()
    mask = None
    for x, y, z, offset in frustum_planes(camera, projection):
        if min(x * low_x, x * high_x) + min(y * low_y, y * high_y) + min(z * low_z, z * high_z) < -offset:
            reach = boxes[3 * (x > 0)] * x
            reach += boxes[1 + 3 * (y > 0)] * y
            reach += boxes[2 + 3 * (z > 0)] * z
            mask = reach >= -offset if mask is None else mask & (reach >= -offset)
    return mask


def planes_about_eye(camera: Camera, size: tuple[int, int]) -> Array:
    """Unit planes about the eye. A near or far that fits the scene must not keep out what is yet to load."""
    sides = np.array(frustum_planes(camera, camera.projection(size, 1, 2))[:4])
    sides[:, 3] += sides[:, :3] @ camera.eye
    sides /= np.linalg.norm(sides[:, :3], axis=1, keepdims=True)
    backward = camera.rotation[2]
    ends = [[*-backward, -(camera.near or 0)]] + ([] if camera.far is None else [[*backward, camera.far]])
    return np.concatenate([sides, ends])


def planes_of(rotations: Array, projections: Array) -> Array:
    """`frustum_planes` for n views at once: (n, 6, 4), each about its own eye."""
    planes: Array = _CLIP_PLANES @ projections
    planes[..., :3] = planes[..., :3] @ rotations
    return planes


def in_views(boxes: Array, eyes: Array, planes: Array) -> Array:
    """An (n, rows) mask of the (n or 1, 6, rows) boxes that touch each view. Those that are NaN touch none."""
    normals = planes[..., :3]
    corners = np.concatenate(
        [np.minimum(normals, 0), np.maximum(normals, 0)], axis=2
    )  # the farthest inside each
    mask: Array = (corners @ boxes >= normals @ eyes[..., None] - planes[..., 3:]).all(axis=1)
    return mask
