"""Where a camera is and which way it faces."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import (
    Array,
    nonzero_vector3,
    read_only,
    real_array,
    require_affine,
    require_finite,
    vector3,
)

TO_OPENCV = np.array([[1.0], [-1.0], [-1.0]])  # times a rotation's rows


def pose_towards(eye: ArrayLike, target: ArrayLike, up: ArrayLike) -> tuple[Array, Array]:
    """The eye, and the rotation whose rows are right, up and backward."""
    position, upward = _triple(eye, "eye"), _triple(up, "up")
    backward = [ours - theirs for ours, theirs in zip(position, _triple(target, "target"), strict=True)]
    if not any(backward):
        raise ValueError("eye and target are the same point, so there is no direction to look in")
    backward = _unit(backward)
    right = _cross(upward, backward)
    if math.hypot(*right) <= 1e-9 * math.hypot(*upward):
        raise ValueError("up is zero or lies along the view; choose an up that points across it")
    right = _unit(right)
    pose = read_only(np.array([position, right, _cross(backward, right), backward]))
    return pose[0], pose[1:]


def poses_from_opencv(world_to_camera: ArrayLike, leading_axes: int = 0) -> tuple[Array, Array]:
    """The eyes and the rotations of (..., 4, 4) or (..., 3, 4) matrices."""
    pose = real_array(world_to_camera, "world_to_camera").astype(np.float64)
    if pose.shape[-2:] not in ((4, 4), (3, 4)) or pose.ndim > 2 + leading_axes:
        many = "n, " * leading_axes
        raise ValueError(f"world_to_camera must have shape ({many}4, 4) or ({many}3, 4), not {pose.shape}")
    require_finite(pose, "world_to_camera")
    if pose.shape[-2] == 4 and pose.size:
        require_affine(pose, "world_to_camera")
    turn = pose[..., :3, :3]
    if (np.abs(turn @ turn.swapaxes(-1, -2) - np.eye(3)) > 1e-2).any() or (np.linalg.det(turn) < 0).any():
        raise ValueError(
            "world_to_camera must be a rotation and a translation: not singular, scaled or mirrored"
        )
    return frozen(np.linalg.solve(turn, -pose[..., :3, 3:])[..., 0]), frozen(turn * TO_OPENCV)


def checked_intrinsics(K: ArrayLike, leading_axes: int = 0) -> Array:
    lens = real_array(K, "K").astype(np.float64)
    if lens.shape[-2:] != (3, 3) or lens.ndim > 2 + leading_axes:
        raise ValueError(f"K must have shape (3, 3){' or (n, 3, 3)' * leading_axes}, not {lens.shape}")
    require_finite(lens, "K")
    if (
        lens[..., 1, 0].any()
        or (lens[..., 2, :] != (0, 0, 1)).any()
        or (lens[..., (0, 1), (0, 1)] <= 0).any()
    ):
        raise ValueError("K must be [[fx, skew, cx], [0, fy, cy], [0, 0, 1]], with fx and fy positive")
    return frozen(lens)


def frozen(array: Array) -> Array:
    """Of one that nobody else holds."""
    return read_only(np.ascontiguousarray(array)) if array.size else array


def front_direction(up: Array) -> Array:
    """From a subject towards its front, which faces +Z when Y is up, and -Y when Z is."""
    return np.array(_front(_unit(nonzero_vector3(up, "up").tolist())))


def three_quarter_direction(up: Array) -> Array:
    """Towards the front, a little to the right and above."""
    upward = _unit(nonzero_vector3(up, "up").tolist())
    front = _front(upward)
    direction: Array = np.array([1, 0.65, 0.5]) @ np.array([front, _cross(upward, front), upward])
    return direction


def _front(upward: list[float]) -> list[float]:
    return _unit(_cross([0.0, 1.0, 0.0] if abs(upward[0]) > 0.9 else [1.0, 0.0, 0.0], upward))


# These stand in for vector3, np.cross and unit, since a camera is made in every frame, and on three numbers
# plain Python is ten times quicker than numpy.
def _triple(value: Any, name: str) -> list[float]:
    with suppress(TypeError, ValueError):
        x, y, z = value.tolist() if isinstance(value, np.ndarray) else value
        if math.isfinite(x + y + z):
            return [float(x), float(y), float(z)]
    return list(vector3(value, name).tolist())


def _cross(a: list[float], b: list[float]) -> list[float]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def _unit(vector: list[float]) -> list[float]:
    length = math.hypot(*vector)
    return [component / length for component in vector]
