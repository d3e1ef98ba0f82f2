"""Cameras: a pose and a lens. They are immutable, so a view changes by taking a new one."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, read_only, real_array, vector3

_FRAMING_MARGIN = 1.04
_FIT_MARGIN = 1e-3  # of the distance, so that rounding never clips the nearest or farthest surface
_NEAREST = 1e-7  # of the far distance, for an eye inside the scene; reversed float depth affords it
_CORNER_PICKS = np.array(list(product((0, 1), repeat=3)))


@dataclass(frozen=True, eq=False)
class Camera:
    """Make one with `look_at`, `orthographic` or `framing`.

    eye: (3,) position
    rotation: (3, 3); its rows are the camera's right, up and backward directions in the world
    fov_y: the vertical angle in degrees, or None for an orthographic camera
    height: what an orthographic camera sees vertically, in scene units
    near, far: distances along the view; None fits the scene in every frame
    """

    eye: Array
    rotation: Array
    fov_y: float | None = None
    height: float | None = None
    near: float | None = None
    far: float | None = None

    def __post_init__(self) -> None:
        if self.fov_y is not None:
            if not 0 < self.fov_y < 180:
                raise ValueError(f"fov_y must lie between 0 and 180 degrees, not {self.fov_y}")
            if self.near is not None and not self.near > 0:
                raise ValueError(f"near must be positive, not {self.near}")
            if self.far is not None and not self.far > 0:
                raise ValueError(f"far must be positive, not {self.far}")
        elif self.height is None or not 0 < self.height < math.inf:
            raise ValueError(f"height must be a positive number, not {self.height}")
        for name, distance in (("near", self.near), ("far", self.far)):
            if distance is not None and not math.isfinite(distance):
                raise ValueError(f"{name} must be finite, or None to fit the scene, not {distance}")
        if self.near is not None and self.far is not None and self.near >= self.far:
            raise ValueError(f"near ({self.near}) must be less than far ({self.far})")

    @classmethod
    def look_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike = (0, 1, 0),
        fov_y: float = 45.0,
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        """A perspective camera."""
        return cls(*_pose(eye, target, up), fov_y=float(fov_y), near=near, far=far)

    @classmethod
    def orthographic(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike,
        height: float,
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        return cls(*_pose(eye, target, up), height=float(height), near=near, far=far)

    @classmethod
    def framing(
        cls,
        bounds: ArrayLike | None,
        up: ArrayLike = (0, 1, 0),
        aspect: float = 1.0,
        direction: ArrayLike | None = None,
        fov_y: float = 35.0,
    ) -> "Camera":
        """A perspective camera that looks at the centre of a (2, 3) box and just sees all of it.

        `direction` points from the box to the eye; by default it is a three-quarter view from above.
        """
        box = np.array([[-1.0] * 3, [1.0] * 3]) if bounds is None else real_array(bounds, "bounds")
        if box.shape != (2, 3):
            raise ValueError(f"bounds must have shape (2, 3), not {box.shape}")
        centre = box.mean(axis=0, dtype=np.float64)
        backward = _three_quarter(vector3(up, "up")) if direction is None else vector3(direction, "direction")
        rotation = _pose(backward, (0, 0, 0), up)[1]
        x, y, z = ((corners_of(box) - centre) @ rotation.T).T
        slope = math.tan(math.radians(fov_y) / 2) / _FRAMING_MARGIN
        distance = (np.maximum(np.abs(x) / aspect, np.abs(y)) / slope + z).max() or 1.0
        return cls(read_only(centre + distance * rotation[2]), rotation, fov_y=fov_y)

    def depth_range(self, bounds: Array | None) -> tuple[float, float]:
        """Near and far: the camera's own, or else fitted round a (2, 3) box. Nothing behind the eye shows."""
        if self.near is not None and self.far is not None:
            return self.near, self.far
        nearest, farthest, margin = 0.0, 0.0, 0.0
        if bounds is not None:
            offsets = self.eye - corners_of(bounds)
            depths = offsets @ self.rotation[2]
            nearest, farthest = float(depths.min()), float(depths.max())
            margin = _FIT_MARGIN * float(np.abs(offsets).max())
        far = self.far
        if far is None:
            least = self.near or 0.0
            far = farthest + margin if farthest + margin > least else least + abs(least) + 1
        if self.near is not None:
            return self.near, far
        closest = far * _NEAREST if self.fov_y is not None else min(0.0, far - 1)
        return (nearest - margin if closest < nearest - margin < far else closest), far

    def projection(self, aspect: float, near: float, far: float) -> Array:
        """View space to Vulkan's clip space: y down, and depth reversed, 1 at `near` and 0 at `far`."""
        span = far - near
        if self.fov_y is not None:
            zoom = 1 / math.tan(math.radians(self.fov_y) / 2)
            depth_rows = [[0, 0, near / span, near * far / span], [0, 0, -1, 0]]
        else:
            zoom = 2 / (self.height or 1)
            depth_rows = [[0, 0, 1 / span, far / span], [0, 0, 0, 1]]
        return np.array([[zoom / aspect, 0, 0, 0], [0, -zoom, 0, 0], *depth_rows])


def corners_of(box: Array) -> Array:
    """The (8, 3) corners of a (2, 3) box."""
    corners: Array = box[_CORNER_PICKS, (0, 1, 2)]
    return corners


def _pose(eye: ArrayLike, target: ArrayLike, up: ArrayLike) -> tuple[Array, Array]:
    position = vector3(eye, "eye")
    backward = (position - vector3(target, "target")).tolist()
    upward = vector3(up, "up").tolist()
    if not any(backward):
        raise ValueError("eye and target are the same point, so there is no direction to look in")
    backward = _unit(backward)
    right = _cross(upward, backward)
    if math.hypot(*right) <= 1e-9 * math.hypot(*upward):
        raise ValueError("up is zero or lies along the view; choose an up that points across it")
    right = _unit(right)
    return read_only(position), read_only(np.array([right, _cross(backward, right), backward]))


# On three numbers, plain Python is ten times quicker than numpy, and this runs every frame.
def _cross(a: list[float], b: list[float]) -> list[float]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def _unit(vector: list[float]) -> list[float]:
    length = math.hypot(*vector)
    return [component / length for component in vector]


def _three_quarter(up: Array) -> Array:
    """From the front right, a little above. The front faces +Z when Y is up, and -Y when Z is."""
    if not up.any():
        raise ValueError("up must not be zero")
    up = up / np.linalg.norm(up)
    across = np.eye(3)[int(abs(up[0]) > 0.9)]
    front = np.cross(across, up)
    front /= np.linalg.norm(front)
    direction: Array = front + 0.65 * np.cross(up, front) + 0.5 * up
    return direction
