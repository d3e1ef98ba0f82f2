"""A camera with a centre to turn about, and the ways to move it. Pixels are counted as a Camera does."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene import Camera, rotate
from vsgpy.scene.arrays import Array, corners_of, read_only, unit
from vsgpy.scene.camera import Size
from vsgpy.scene.viewpoints import upright_axes


@dataclass(frozen=True, eq=False)
class Orbit:
    """The centre lies on the camera's axis, `distance` ahead of the eye."""

    camera: Camera
    distance: float

    @classmethod
    def round_scene(cls, camera: Camera, bounds: Array | None) -> "Orbit":
        """Centred abreast of the middle of a (2, 3) box. Near and far suit one pose only, so they are freed."""
        offset = camera.eye - (np.zeros(3) if bounds is None else bounds.mean(axis=0))
        ahead = float(offset @ camera.rotation[2])
        if not camera.is_orthographic:
            size = 0.0 if bounds is None else float(np.ptp(bounds, axis=0).max())
            if ahead <= 1e-6 * size:
                ahead = max(float(np.linalg.norm(offset)), size / 2) or 1.0
        return cls(replace(camera, near=None, far=None), ahead).clear_of(bounds)

    @property
    def centre(self) -> Array:
        centre: Array = self.camera.eye - self.distance * self.camera.rotation[2]
        return centre

    def seen_height(self, size: Size) -> float:
        """What the picture spans from top to bottom at the centre, in scene units."""
        depth = 1.0 if self.camera.is_orthographic else self.distance
        return float(depth * size[1] / self.camera.intrinsics(size)[1, 1])

    def point_under(self, pixel: ArrayLike, size: Size) -> Array:
        """At the depth of the centre."""
        return self.camera.unproject(pixel, self.distance, size)

    def elevation(self, up: Array) -> float:
        """Degrees by which the eye is above the centre's horizon."""
        backward = self.camera.rotation[2]
        return math.degrees(math.atan2(backward @ up, backward @ np.cross(self._level_right(up), up)))

    def shifted(self, offset: Array) -> "Orbit":
        return self._posed(self.camera.eye + offset, self.camera.rotation, self.distance)

    def turned(self, turn: Array) -> "Orbit":
        """By a (3, 3) rotation about the centre."""
        rotation = self.camera.rotation @ turn.T
        eye = self.camera.eye + self.distance * (rotation[2] - self.camera.rotation[2])
        return self._posed(eye, rotation, self.distance)

    def swung(self, up: Array, around: float, climb: float) -> "Orbit":
        """By degrees: anticlockwise about `up`, and towards it."""
        return self.turned((rotate(around, up) @ rotate(-climb, self._level_right(up)))[:3, :3])

    def stood_up(self, before: Array, after: Array) -> "Orbit":
        """Placed towards the up `after` as it was towards the up `before`."""
        return self.turned(upright_axes(after).T @ upright_axes(before))

    def zoomed(self, factor: float, anchor: Array) -> "Orbit":
        """Seeing `factor` times as much, with the world point `anchor` on the same pixel."""
        camera, step = self.camera, (anchor - self.camera.eye) * (1 - factor)
        if camera.height is None:
            return self._posed(camera.eye + step, camera.rotation, self.distance * factor)
        lens = None if camera.K is None else read_only(camera.K / [factor, factor, 1])
        backward = camera.rotation[2]
        wider = replace(self, camera=replace(camera, height=camera.height * factor, K=lens))
        return wider.shifted(step - backward * (step @ backward))

    def centred_on(self, point: Array) -> "Orbit":
        """Moved sideways until the point is on the axis."""
        backward = self.camera.rotation[2]
        distance = float((self.camera.eye - point) @ backward)
        return self._posed(point + distance * backward, self.camera.rotation, distance)

    def as_orthographic(self, size: Size) -> "Orbit":
        """With things at the centre as large as they were."""
        camera = Camera(self.camera.eye, self.camera.rotation, height=self.seen_height(size))
        return replace(self, camera=camera)

    def as_perspective(self, size: Size, fov_y: float) -> "Orbit":
        distance = self.seen_height(size) / (2 * math.tan(math.radians(fov_y) / 2))
        eye = self.centre + distance * self.camera.rotation[2]
        return Orbit(Camera(read_only(eye), self.camera.rotation, fov_y=fov_y), distance)

    def clear_of(self, bounds: Array | None) -> "Orbit":
        """An orthographic eye backed out of a box, which changes nothing but that the box is not cut."""
        if bounds is None or not self.camera.is_orthographic:
            return self
        camera = self.camera
        behind = float(((corners_of(bounds) - camera.eye) @ camera.rotation[2]).max())
        if behind < 0:
            return self
        step = behind + (0.1 * float(np.ptp(bounds, axis=0).max()) or 1.0)
        return self._posed(camera.eye + step * camera.rotation[2], camera.rotation, self.distance + step)

    def _level_right(self, up: Array) -> Array:
        right = self.camera.rotation[0]
        return unit(right - up * (right @ up))

    def _posed(self, eye: Array, rotation: Array, distance: float) -> "Orbit":
        return Orbit(replace(self.camera, eye=read_only(eye), rotation=read_only(rotation)), distance)
