"""Cameras: a pose and a lens. They are immutable, so a view changes by taking a new one.

Pixels are counted as OpenCV does: x right, y down, and (0, 0) at the centre of the top-left pixel.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, corners_of, nonzero_vector3, read_only, real_array, vector3
from vsgpy.scene.distortion import Distortion, checked_distortion
from vsgpy.scene.node import Y_UP, Node
from vsgpy.scene.pose import (
    TO_OPENCV,
    checked_intrinsics,
    front_direction,
    pose_towards,
    poses_from_opencv,
    three_quarter_direction,
)
from vsgpy.scene.summary import summarize

_FRAMING_MARGIN = 1.04
FIT_MARGIN = 1e-3  # of the distance, so that rounding never clips the nearest or farthest surface
NEAREST = 1e-10  # of the far distance, for an eye inside the scene: a millimetre, if that is the Earth

Size = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Camera:
    """A position, an orientation and a lens, from which a scene is drawn. It cannot be changed.

    Make one with `look_at`, `orthographic`, `from_opencv` or `framing`. Pixels are counted as in OpenCV: x right, y
    down, and (0, 0) at the centre of the top-left pixel. A `size` is a picture's (width, height) in pixels.

    eye: the (3,) position
    rotation: (3, 3); its rows are the camera's right, up and backward directions in the world
    fov_y: a perspective camera's vertical field of view, in degrees
    height: how much an orthographic camera sees vertically, in scene units
    near, far: the clipping distances along the view; None fits them to the scene in every frame
    K: (3, 3) intrinsics in pixels. If given, they define the lens, whatever the size of the picture
    aspect: the width over the height of a view that must show whole; a narrower picture sees more above and below
    distortion, fisheye: see `from_opencv`
    """

    eye: Array
    rotation: Array
    fov_y: float | None = None
    height: float | None = None
    near: float | None = None
    far: float | None = None
    K: Array | None = None
    aspect: float | None = None
    distortion: Array | None = None
    fisheye: bool = False

    def __post_init__(self) -> None:
        if self.height is not None:
            if not 0 < self.height < math.inf:
                raise ValueError(f"height must be a positive number, not {self.height}")
        elif self.K is None and (self.fov_y is None or not 0 < self.fov_y < 180):
            raise ValueError(f"fov_y must lie between 0 and 180 degrees, not {self.fov_y}")
        if self.distortion is not None or self.fisheye:
            object.__setattr__(self, "distortion", checked_distortion(self.distortion, self.fisheye))
            if self.height is not None:
                raise ValueError("an orthographic camera cannot have a distortion")
        if self.aspect is not None and not 0 < self.aspect < math.inf:
            raise ValueError(f"aspect must be a positive number, not {self.aspect}")
        for name, distance in (("near", self.near), ("far", self.far)):
            if distance is None:
                continue
            if not math.isfinite(distance):
                raise ValueError(f"{name} must be finite, or None to fit the scene, not {distance}")
            if distance <= 0 and self.height is None:
                raise ValueError(f"{name} must be positive, not {distance}")
            object.__setattr__(self, name, float(distance))  # a narrow numpy scalar would overflow later
        if self.near is not None and self.far is not None and self.near >= self.far:
            raise ValueError(f"near ({self.near}) must be less than far ({self.far})")

    @classmethod
    def look_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike = Y_UP,
        fov_y: float = 45.0,
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        """Return a perspective camera at `eye` that looks at `target`. `fov_y` is in degrees."""
        return cls(*pose_towards(eye, target, up), fov_y=float(fov_y), near=near, far=far)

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
        """Return an orthographic camera at `eye` that looks at `target`.

        height: how much it sees vertically, in scene units
        """
        return cls(*pose_towards(eye, target, up), height=float(height), near=near, far=far)

    @classmethod
    def from_opencv(
        cls,
        K: ArrayLike,
        world_to_camera: ArrayLike,
        distortion: ArrayLike | None = None,
        fisheye: bool = False,
        *,
        near: float | None = None,
        far: float | None = None,
    ) -> "Camera":
        """Return a camera from an OpenCV calibration and pose.

        K: (3, 3) intrinsics in pixels
        world_to_camera: a (4, 4) or (3, 4) matrix into the camera's space, where +x is right, +y down and +z forward
        distortion: k1, k2, p1, p2, and optionally k3, or k3 to k6
        fisheye: use OpenCV's fisheye model, for which `distortion` is k1 to k4
        """
        lens, bending = checked_intrinsics(K), checked_distortion(distortion, fisheye)
        eye, rotation = poses_from_opencv(world_to_camera)
        return cls(eye, rotation, near=near, far=far, K=lens, distortion=bending, fisheye=bool(fisheye))

    @classmethod
    def framing(
        cls,
        subject: Node | ArrayLike | None,
        direction: ArrayLike | None = None,
        up: ArrayLike | None = None,
        aspect: float = 1.0,
        fov_y: float = 35.0,
    ) -> "Camera":
        """Return a perspective camera that looks at the centre of a subject, and just sees all of it.

        subject: a node, or a box as its (2, 3) minimum and maximum
        direction: from the subject to the eye; by default a three-quarter view from above
        up: by default the node's up, or the back of the scene when looking straight down or up
        aspect: the picture's width over its height
        """
        upward = vector3((subject.up if isinstance(subject, Node) else Y_UP) if up is None else up, "up")
        bounds = summarize(subject).extent if isinstance(subject, Node) else subject
        box = np.array([[-1.0] * 3, [1.0] * 3]) if bounds is None else real_array(bounds, "subject")
        if box.shape != (2, 3):
            raise ValueError(f"subject must be a Node or a (2, 3) box, not of shape {box.shape}")
        if not (0 < aspect < math.inf and 0 < fov_y < 180):
            raise ValueError(f"aspect must be positive and fov_y between 0 and 180, not {aspect} and {fov_y}")
        backward = (
            three_quarter_direction(upward) if direction is None else nonzero_vector3(direction, "direction")
        )
        if up is None and np.linalg.norm(np.cross(backward, upward)) < 1e-8 * np.linalg.norm(backward):
            upward = -front_direction(upward) * np.sign(backward @ upward)
        centre, rotation = box.mean(axis=0, dtype=np.float64), pose_towards(backward, (0, 0, 0), upward)[1]
        x, y, z = ((corners_of(box) - centre) @ rotation.T).T
        slope = math.tan(math.radians(fov_y) / 2) / _FRAMING_MARGIN
        distance = max((np.maximum(np.abs(x) / aspect, np.abs(y)) / slope + z).max(), 1.1 * z.max()) or 1.0
        return cls(read_only(centre + distance * rotation[2]), rotation, fov_y=fov_y)

    @property
    def is_orthographic(self) -> bool:
        """Whether the projection is orthographic, and not perspective."""
        return self.height is not None

    @property
    def world_to_camera(self) -> Array:
        """The (4, 4) pose, in OpenCV's convention: +x is right, +y down and +z forward."""
        matrix = np.eye(4)
        matrix[:3, :3] = self.rotation * TO_OPENCV
        matrix[:3, 3] = matrix[:3, :3] @ -self.eye
        return matrix

    def intrinsics(self, size: Size) -> Array:
        """Return OpenCV's (3, 3) K for a picture of this size.

        An orthographic camera's focal lengths are in pixels per scene unit.
        """
        focal_x, skew, centre_x, focal_y, centre_y = self._lens(size)
        return np.array([[focal_x, skew, centre_x], [0, focal_y, centre_y], [0, 0, 1]])

    def cropped(self, size: Size, left: float, top: float) -> "Camera":
        """Return a camera for part of a picture: its pixel (0, 0) is this camera's pixel (left, top).

        size: of the whole picture
        """
        lens = self.intrinsics(size)
        lens[:2, 2] -= left, top
        return replace(self, K=read_only(lens))

    def moved(self, matrix: ArrayLike) -> "Camera":
        """Return this camera moved by a (4, 4) matrix. It gets the same picture of a scene that is so moved."""
        if (matrix := real_array(matrix, "matrix")).shape != (4, 4):
            raise ValueError(
                f"matrix must have shape (4, 4), not {matrix.shape}; for many, use Cameras.of([camera]).moved"
            )
        linear = matrix[:3, :3]
        _, up, backward = self.rotation @ linear.T
        lengths = {
            name: length * float(np.linalg.norm(backward))
            for name in ("height", "near", "far")
            if (length := getattr(self, name)) is not None
        }
        eye = read_only(linear @ self.eye + matrix[:3, 3])
        return replace(self, eye=eye, rotation=pose_towards(backward, (0, 0, 0), up)[1], **lengths)

    def project(self, points: ArrayLike, size: Size) -> Array:
        """Convert (..., 3) world points to (..., 2) pixels.

        A point gives NaN if it is behind the camera, or outside the range of a distorted lens.
        """
        world = real_array(points, "points")
        if world.shape[-1:] != (3,):
            raise ValueError(f"points must have shape (..., 3), not {world.shape}")
        seen, lens = (world - self.eye) @ (self.rotation * TO_OPENCV).T, self.intrinsics(size)
        depths = 1 if self.is_orthographic else np.where(seen[..., 2:] > 0, seen[..., 2:], np.nan)
        across = seen[..., :2] / depths
        if self.distortion is not None:
            across = np.stack(
                Distortion.of(self.distortion, self.fisheye).bent(across[..., 0], across[..., 1]), axis=-1
            )
        pixels: Array = across @ lens[:2, :2].T + lens[:2, 2]
        return pixels

    def unproject(self, pixels: ArrayLike, depths: ArrayLike, size: Size) -> Array:
        """Convert (..., 2) pixels and their (...) depths along the view to (..., 3) float64 world points."""
        lens, along = self.intrinsics(size), np.asarray(depths, np.float64)[..., None]
        across = (np.asarray(pixels) - lens[:2, 2]) @ np.linalg.inv(lens[:2, :2]).T
        if self.distortion is not None:
            rays, is_exact = Distortion.of(self.distortion, self.fisheye).rays(across[..., 0], across[..., 1])
            across = rays[..., :2] / np.where(is_exact[..., None], rays[..., 2:], np.nan)
        seen = np.concatenate([across if self.is_orthographic else across * along, along], axis=-1)
        points: Array = seen @ np.linalg.inv(self.rotation * TO_OPENCV).T + self.eye
        return points

    def depth_range(self, bounds: Array | None) -> tuple[float, float]:
        """Return (near, far): the camera's own, or else distances that are fitted round a (2, 3) box.

        A fitted range never reaches behind the eye.
        """
        if self.near is not None and self.far is not None:
            return self.near, self.far
        nearest, farthest, margin = 0.0, 0.0, 0.0
        if bounds is not None:
            offsets = self.eye - corners_of(bounds)
            depths = offsets @ self.rotation[2]
            nearest, farthest = float(depths.min()), float(depths.max())
            margin = FIT_MARGIN * float(np.abs(offsets).max())
        far = self.far
        if far is None:
            least = self.near or 0.0
            far = farthest + margin if farthest + margin > least else least + abs(least) + 1
        if self.near is not None:
            return self.near, far
        closest = far * NEAREST if not self.is_orthographic else 0.0 if far > 0 else far - 1
        return (nearest - margin if closest < nearest - margin < far else closest), far

    def projection(self, size: Size, near: float, far: float) -> Array:
        """Return the (4, 4) matrix from view space to Vulkan's clip space.

        There y is down, and depth is reversed: 1 at `near` and 0 at `far`.
        """
        (focal_x, skew, centre_x, focal_y, centre_y), (width, height), span = (
            self._lens(size),
            size,
            far - near,
        )
        across, shift_x = [2 * focal_x / width, -2 * skew / width], (2 * centre_x + 1) / width - 1
        down, shift_y = [0, -2 * focal_y / height], (2 * centre_y + 1) / height - 1
        if self.is_orthographic:
            return np.array(
                [[*across, 0, shift_x], [*down, 0, shift_y], [0, 0, 1 / span, far / span], [0, 0, 0, 1]]
            )
        return np.array(
            [
                [*across, -shift_x, 0],
                [*down, -shift_y, 0],
                [0, 0, near / span, near * far / span],
                [0, 0, -1, 0],
            ]
        )

    def _lens(self, size: Size) -> tuple[float, float, float, float, float]:
        if self.K is not None:
            (focal_x, skew, centre_x), (_, focal_y, centre_y), _ = self.K.tolist()
            return focal_x, skew, centre_x, focal_y, centre_y
        width, height = size
        fitted = height if self.aspect is None else min(height, width / self.aspect)
        focal = fitted / (self.height or 2 * math.tan(math.radians(self.fov_y or 0) / 2))
        return focal, 0.0, (width - 1) / 2, focal, (height - 1) / 2
