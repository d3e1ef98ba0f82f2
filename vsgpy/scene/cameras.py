"""Many cameras, as arrays."""

import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import CORNER_PICKS, Array, real_array, require_affine, require_finite, unit
from vsgpy.scene.camera import FIT_MARGIN, NEAREST, Camera, Size
from vsgpy.scene.distortion import checked_distortion
from vsgpy.scene.node import Y_UP
from vsgpy.scene.pose import TO_OPENCV, checked_intrinsics, frozen, poses_from_opencv

_NUMBERS = "fov_y", "height", "near", "far", "aspect"
_SHAPES = {"eye": (3,), "rotation": (3, 3), "K": (3, 3)} | dict.fromkeys(_NUMBERS, ())


@dataclass(frozen=True, eq=False, repr=False)
class Cameras:
    """Many cameras held as arrays, for `Renderer.render_views`. They cannot be changed.

    Make them with `look_at`, `from_opencv` or `of`. `cameras[i]` is a Camera. Each attribute is a Camera's with a
    first axis added, so `eye` is (n, 3). NaN stands for None.
    """

    eye: Array
    rotation: Array
    fov_y: Array
    height: Array
    near: Array
    far: Array
    K: Array
    aspect: Array
    distortion: Array | None = None
    fisheye: bool = False

    @classmethod
    def look_at(
        cls,
        eyes: ArrayLike,
        targets: ArrayLike,
        up: ArrayLike = Y_UP,
        fov_y: ArrayLike = 45.0,
        near: ArrayLike | None = None,
        far: ArrayLike | None = None,
    ) -> "Cameras":
        """Return perspective cameras, as `Camera.look_at`. Each argument is one value for all, or n values."""
        given = _broadcast(
            eyes=(eyes, (3,)),
            targets=(targets, (3,)),
            up=(up, (3,)),
            fov_y=(fov_y, ()),
            near=(near, ()),
            far=(far, ()),
        )
        eye, angles = given["eyes"], given["fov_y"]
        _refuse(~((angles > 0) & (angles < 180)), "fov_y must lie between 0 and 180 degrees")
        return cls._checked(
            eye=eye,
            rotation=_facing(eye - given["targets"], given["up"]),
            fov_y=angles,
            near=given["near"],
            far=given["far"],
        )

    @classmethod
    def from_opencv(
        cls,
        K: ArrayLike,
        world_to_camera: ArrayLike,
        distortion: ArrayLike | None = None,
        fisheye: bool = False,
        *,
        near: ArrayLike | None = None,
        far: ArrayLike | None = None,
    ) -> "Cameras":
        """Return cameras as `Camera.from_opencv`. Each argument but `fisheye` is one value for all, or n."""
        (eye, rotation), bending = (
            poses_from_opencv(world_to_camera, 1),
            checked_distortion(distortion, fisheye, 1),
        )
        lens = {} if bending is None else {"distortion": (bending, bending.shape[-1:])}
        given = _broadcast(
            K=(checked_intrinsics(K, 1), (3, 3)),
            world_to_camera=(rotation, (3, 3)),
            near=(near, ()),
            far=(far, ()),
            **lens,
        )
        rotation = given.pop("world_to_camera")
        return cls._checked(
            bool(fisheye), eye=np.broadcast_to(eye, (len(rotation), 3)), rotation=rotation, **given
        )

    @classmethod
    def of(cls, cameras: Iterable[Camera]) -> "Cameras":
        """Stack Camera objects into a Cameras.

        Raises ValueError if orthographic cameras are mixed with distorted ones, or fisheyes with any other kind.
        """
        listed = list(cameras)
        for camera in listed:
            if not isinstance(camera, Camera):
                raise TypeError(
                    f"cameras must be a Cameras or a list of Camera objects, not of {type(camera).__name__}"
                )
        fields: dict[str, Any] = {
            name: np.full((len(listed), *shape), np.nan) for name, shape in _SHAPES.items()
        }
        for number, camera in enumerate(listed):
            for name, stack in fields.items():
                if (value := getattr(camera, name)) is not None:
                    stack[number] = value
        if bent := [camera for camera in listed if camera.distortion is not None]:
            if any(camera.fisheye != bent[0].fisheye or camera.is_orthographic for camera in listed):
                raise ValueError(
                    "fisheye, other distorted and orthographic cameras cannot be mixed; draw each kind by itself"
                )
            none = np.zeros_like(bent[0].distortion)
            fields["distortion"] = np.array(
                [none if each.distortion is None else each.distortion for each in listed]
            )
        return cls(
            **{name: frozen(stack) for name, stack in fields.items()}, fisheye=bool(bent) and bent[0].fisheye
        )

    @classmethod
    def _checked(cls, fisheye: bool = False, **given: Array) -> "Cameras":
        count, near, far = len(given["eye"]), given["near"], given["far"]
        _refuse((near <= 0) | (far <= 0), "near and far must be positive")
        _refuse(near >= far, "near must be less than far")
        absent = {
            name: np.broadcast_to(np.nan, (count, *shape))
            for name, shape in _SHAPES.items()
            if name not in given
        }
        return cls(
            **absent, **{name: frozen(np.array(stack)) for name, stack in given.items()}, fisheye=fisheye
        )

    def __len__(self) -> int:
        return len(self.eye)

    @overload
    def __getitem__(self, index: int) -> Camera: ...
    @overload
    def __getitem__(self, index: slice | Array | list[int]) -> "Cameras": ...
    def __getitem__(self, index: Any) -> "Camera | Cameras":
        if isinstance(index, slice) or np.ndim(index):
            return replace(self, **{name: stack[index] for name, stack in self._stacks().items()})
        own = {name: stack[operator.index(index)] for name, stack in self._stacks().items()}
        own = {
            name: value if value.ndim else float(value)
            for name, value in own.items()
            if not np.isnan(value).any()
        }
        return Camera(**own, fisheye=self.fisheye)

    def __iter__(self) -> Iterator[Camera]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Cameras: {len(self):,}>"

    @property
    def is_orthographic(self) -> Array:
        """(n,) bool: whether each camera is orthographic."""
        flags: Array = ~np.isnan(self.height)
        return flags

    @property
    def world_to_camera(self) -> Array:
        """The (n, 4, 4) poses, in OpenCV's convention."""
        matrices = np.tile(np.eye(4), (len(self), 1, 1))
        matrices[:, :3, :3] = turn = self.rotation * TO_OPENCV
        matrices[:, :3, 3:] = turn @ -self.eye[..., None]
        return matrices

    def intrinsics(self, size: Size) -> Array:
        """Return OpenCV's K for each camera, as (n, 3, 3), for a (width, height) picture."""
        (width, height), lenses = size, np.zeros((len(self), 3, 3))
        seen = np.where(self.is_orthographic, self.height, 2 * np.tan(np.radians(self.fov_y) / 2))
        lenses[:, 0, 0] = lenses[:, 1, 1] = np.fmin(height, width / self.aspect) / seen
        lenses[:, :, 2] = (width - 1) / 2, (height - 1) / 2, 1
        return np.where(np.isnan(self.K), lenses, self.K)

    def moved(self, matrices: ArrayLike) -> "Cameras":
        """Return m * n cameras: all of these moved by the first of (m, 4, 4) matrices, then by the next.

        For example, with `worlds.pose(link)`, cameras that are given in a link's space follow it in every world.
        """
        stack = real_array(matrices, "matrices").astype(np.float64)
        if stack.shape[-2:] != (4, 4) or stack.ndim > 3:
            raise ValueError(f"matrices must have shape (m, 4, 4), not {stack.shape}")
        require_finite(stack, "matrices")
        require_affine(stack := stack.reshape(-1, 4, 4), "matrices")
        linear, each = stack[:, None, :3, :3].swapaxes(2, 3), self[np.tile(np.arange(len(self)), len(stack))]
        axes = (self.rotation @ linear).reshape(-1, 3, 3)
        eye, stretch = (
            (self.eye[:, None] @ linear)[:, :, 0] + stack[:, None, :3, 3],
            np.linalg.norm(axes[:, 2], axis=1),
        )
        lengths = {name: getattr(each, name) * stretch for name in ("height", "near", "far")}
        return replace(
            each, eye=frozen(eye.reshape(-1, 3)), rotation=frozen(_facing(axes[:, 2], axes[:, 1])), **lengths
        )

    def depth_ranges(self, bounds: Array) -> tuple[Array, Array]:
        """Return (n,) near and (n,) far distances, as `Camera.depth_range`.

        bounds: (n, 2, 3) boxes, or (1, 2, 3) for all cameras. A box of NaN is empty
        """
        if not (np.isnan(self.near).any() or np.isnan(self.far).any()):
            return self.near, self.far
        offsets = np.nan_to_num(self.eye[:, None] - bounds[:, CORNER_PICKS, (0, 1, 2)])
        depths, margin = (
            (offsets @ self.rotation[:, 2, :, None])[..., 0],
            FIT_MARGIN * np.abs(offsets).max(axis=(1, 2)),
        )
        nearest, farthest, least = (
            depths.min(axis=1) - margin,
            depths.max(axis=1) + margin,
            np.nan_to_num(self.near),
        )
        far = np.where(
            np.isnan(self.far), np.where(farthest > least, farthest, least + np.abs(least) + 1), self.far
        )
        closest = np.where(self.is_orthographic, np.where(far > 0, 0, far - 1), far * NEAREST)
        return np.where(
            np.isnan(self.near), np.where((closest < nearest) & (nearest < far), nearest, closest), self.near
        ), far

    def projections(self, size: Size, near: Array, far: Array) -> Array:
        """Return (n, 4, 4): `Camera.projection` for each camera, from (n,) near and far distances."""
        lenses, is_flat, span = self.intrinsics(size), self.is_orthographic, far - near
        scale, matrices = 2 / np.array(size)[:, None], np.zeros((len(self), 4, 4))
        shift = (lenses[:, :2, 2] + 0.5) * scale[:, 0] - 1
        matrices[:, :2, :2] = lenses[:, :2, :2] * scale * (1, -1)
        matrices[:, :2, 2], matrices[:, :2, 3] = -shift * ~is_flat[:, None], shift * is_flat[:, None]
        matrices[:, 2, 2] = np.where(is_flat, 1, near) / span
        matrices[:, 2, 3], matrices[:, 3, 2], matrices[:, 3, 3] = (
            matrices[:, 2, 2] * far,
            is_flat - 1.0,
            is_flat,
        )
        return matrices

    def _stacks(self) -> dict[str, Any]:
        return {
            name: stack for name in (*_SHAPES, "distortion") if (stack := getattr(self, name)) is not None
        }


def _broadcast(**arguments: tuple[ArrayLike | None, tuple[int, ...]]) -> dict[str, Array]:
    """From each argument and the shape of one item, to stacks of the same length. None becomes NaN."""
    stacks = {}
    for name, (value, shape) in arguments.items():
        stack = np.array(np.nan) if value is None else real_array(value, name).astype(np.float64)
        if shape not in (stack.shape, stack.shape[1:]):
            raise ValueError(
                f"{name} must have shape {shape}, or one such for each camera, not {stack.shape}"
            )
        stacks[name] = stack.reshape(-1, *shape)
        if value is not None or shape:
            require_finite(stacks[name], name)
    counts = {name: len(stack) for name, stack in stacks.items() if len(stack) != 1}
    if len(set(counts.values())) > 1:
        each = ", ".join(f"{name} {count}" for name, count in counts.items())
        raise ValueError(f"the arguments are for different numbers of cameras: {each}")
    count = next(iter(counts.values()), 1)
    return {name: np.broadcast_to(stack, (count, *stack.shape[1:])) for name, stack in stacks.items()}


def _facing(backward: Array, up: Array) -> Array:
    """(n, 3, 3) rotations, as `pose_towards` makes them."""
    _refuse(
        np.abs(backward).max(axis=1, initial=0) == 0,
        "eye and target are the same point, so there is no direction to look in",
    )
    backward = unit(backward)
    length = np.linalg.norm(right := np.cross(up, backward), axis=1)
    _refuse(
        length <= 1e-9 * np.linalg.norm(up, axis=1),
        "up is zero or lies along the view; choose an up that points across it",
    )
    right /= length[:, None]
    return np.stack([right, np.cross(backward, right), backward], axis=1)


def _refuse(wrong: Array, why: str) -> None:
    if wrong.any():
        raise ValueError(f"camera {wrong.argmax()}: {why}")
