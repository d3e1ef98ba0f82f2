"""A camera that moves smoothly through keys.

The way that it faces is three angles about the vertical, and is interpolated apart from its place. So it cannot
flip, even straight above its target, and between level keys the horizon stays level.

On each leg, from one key to the next, the eye is `pivot + radius * backward`. Where both keys look at one point,
that is the pivot, and the camera circles it. Where the target moves as far as the eye does, the radius is 0 and the
eye takes the direct way. Every quantity is a cubic in time, and at each key the two legs share one velocity.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, nonzero_vector3, read_only, real_array, unit, vector3
from vsgpy.scene.camera import Camera
from vsgpy.scene.matrices import rotate
from vsgpy.scene.node import Y_UP
from vsgpy.scene.setting import number_in
from vsgpy.scene.viewpoints import FOV_Y, picture_up, upright_axes

SECONDS_A_LEG = 3.0
MOST_FRAMES = 100_000

_LENS_FIELDS = "fov_y", "height", "K", "distortion"
_LEVEL = 1e-5  # admits the noise of a pose that was stored in float32
_X, _Y, _Z = np.eye(3)


@dataclass(frozen=True, eq=False)
class CameraKey:
    """One stop on a CameraPath: the camera is at `eye` and looks at `target`.

    up: the direction of the top of this key's picture; by default the path's `up`
    fov_y: in degrees; by default that of the key before, and 35 for the first
    """

    eye: ArrayLike
    target: ArrayLike
    up: ArrayLike | None = None
    fov_y: float | None = None


class CameraPath:
    """A smooth camera flight through a list of keys.

    It starts and ends at rest. If its last key repeats its first, it is a loop (`is_loop`) and keeps moving.

    keys: two or more, each a CameraKey or a Camera. Their near and far distances are not kept
    times: the time of each key, in seconds. Keys with None are spread evenly between given times, and are 3 seconds
        apart after the last given time
    up: the vertical direction. By default +Y, or the direction with which the keys are level
    """

    def __init__(
        self,
        keys: Iterable[CameraKey | Camera],
        times: Iterable[float | None] | None = None,
        *,
        up: ArrayLike | None = None,
    ) -> None:
        keys = list(keys)
        if len(keys) < 2:
            raise ValueError(f"a path needs at least two keys, not {len(keys)}")
        up = None if up is None else nonzero_vector3(up, "up")
        self.times = read_only(_filled([None] * len(keys) if times is None else list(times), len(keys)))
        self.keys = tuple(_cameras_of(keys, Y_UP if up is None else up))
        eyes, rotations = (
            np.array([key.eye for key in self.keys]),
            np.array([key.rotation for key in self.keys]),
        )
        lenses = _lenses_of(self.keys)
        self.is_loop = len(keys) > 2 and all(
            np.allclose(each[0], each[-1], rtol=0, atol=1e-9) for each in (eyes, rotations, *lenses.values())
        )
        stated = [key.up for key in keys if isinstance(key, CameraKey) and key.up is not None][:1]
        if up is not None or any(isinstance(key, CameraKey) for key in keys):
            stated.insert(0, Y_UP if up is None else up)
        self._axes = upright_axes(_vertical_of(rotations, stated))
        self._lenses = {name: self._through(values) for name, values in lenses.items()}
        self._angles = self._through(_angles_of(rotations @ self._axes.T))
        self._orbits = self._orbits_through(eyes, rotations, _distances_of(keys, eyes))

    @property
    def duration(self) -> float:
        """The time of the last key, in seconds."""
        return float(self.times[-1])

    def at(self, seconds: float) -> Camera:
        """Return the Camera at a time. Before the first key or after the last, it is that key's camera."""
        if math.isnan(seconds):
            raise ValueError("seconds must be a number, not NaN")
        leg = max(int(np.searchsorted(self.times, seconds, side="right")) - 1, 0)
        if seconds <= self.times[leg] or leg == len(self.times) - 1:
            return self.keys[leg]
        span = self.times[leg + 1] - self.times[leg]
        part = (seconds - self.times[leg]) / span
        rotation = _turned(self._angles.at(leg, part, span)).T @ self._axes
        *pivot, radius = self._orbits.at(leg, part, span)
        lens: dict[str, Any] = {name: cubic.at(leg, part, span) for name, cubic in self._lenses.items()}
        lens = {
            name: read_only(value) if value.ndim else float(value) or None for name, value in lens.items()
        }
        return replace(
            self.keys[leg], eye=read_only(pivot + radius * rotation[2]), rotation=read_only(rotation), **lens
        )

    def cameras(self, fps: float = 30, duration: float | None = None) -> list[Camera]:
        """Return a Camera for each frame of a video, from time 0 to the last key.

        A loop leaves out the last frame, which would repeat the first.

        duration: the length of the video in seconds; by default the path's own
        """
        count = frames_in(self.duration if duration is None else duration, fps)
        count += duration is None and not self.is_loop
        return [
            self.at(seconds) for seconds in np.linspace(0, self.duration, count, endpoint=not self.is_loop)
        ]

    def __repr__(self) -> str:
        return f"<CameraPath of {len(self.keys)} keys, {self.duration:g} s>"

    def _through(self, values: Array) -> "_Cubics":
        """Between two keys it never leaves the range of their values."""
        slopes = (np.diff(values, axis=0).T / np.diff(self.times)).T
        before, after = self._around_keys(slopes, slopes)
        rates = _blend(before, after, np.abs(before), np.abs(after))
        return _Cubics(values[:-1], values[1:], rates[:-1], rates[1:])

    def _around_keys(self, leaving: Array, arriving: Array) -> tuple[Array, Array]:
        """From the rates at the two ends of each leg, those just before and just after each key."""
        moves = float(self.is_loop)
        return np.concatenate([moves * arriving[-1:], arriving]), np.concatenate(
            [leaving, moves * leaving[:1]]
        )

    def _orbits_through(self, eyes: Array, rotations: Array, distances: Array) -> "_Cubics":
        """Of the pivot and the radius, as four numbers."""
        rates = np.concatenate([self._angles.leaving, self._angles.arriving[-1:]])
        yaws = np.concatenate([self._angles.starts, self._angles.ends[-1:]])[:, 0]
        hinges = rotate(yaws, _Y)[:, :3, 2] @ self._axes
        spins = np.radians(
            rates[:, :1] * self._axes[1] + rates[:, 1:2] * hinges + rates[:, 2:] * rotations[:, 0]
        )
        # From here on, arrays are (2, legs, ...): the start and the end of each leg.
        places, backward, swing = map(_by_leg, (eyes, rotations[:, 2], np.cross(spins, rotations[:, 2])))
        radii, share = _radii_of(places, backward, _by_leg(distances))
        orbits = np.concatenate([places - radii * backward, radii], axis=2)
        slopes = (orbits[1] - orbits[0]) / np.diff(self.times)[:, None]
        unsmoothed = slopes[:, :3] + slopes[:, 3:] * backward + radii * swing

        before, after = self._around_keys(*unsmoothed)
        velocities = _blend(before, after, _length(before), _length(after))
        # A level flight must not dip before a climb, or it could pass through the floor.
        climb_before, climb_after, climb = (each @ self._axes[1] for each in (before, after, velocities))
        excess = climb - _blend(climb_before, climb_after, np.abs(climb_before), np.abs(climb_after))
        velocities -= (1 - np.minimum(*self._around_keys(share, share))) * excess[:, None] * self._axes[1]

        missing = _by_leg(velocities) - unsmoothed
        outward = share * (missing * backward).sum(
            axis=2, keepdims=True
        )  # which keeps the pivot in the middle
        return _Cubics(*orbits, *(slopes + np.concatenate([missing - outward * backward, outward], axis=2)))


def frames_in(seconds: float, fps: float) -> int:
    """At least one. Raises ValueError if they are too many."""
    count = number_in(0, math.inf)(seconds, "duration") * number_in(1e-9, 1e9)(fps, "fps")
    if count > MOST_FRAMES:
        raise ValueError(
            f"{seconds:g} seconds at {fps:g} frames a second are more than {MOST_FRAMES:,} frames"
        )
    return max(round(count), 1)


@dataclass(frozen=True)
class _Cubics:
    """A Hermite cubic for each leg: its values at both ends, and its rates there in units a second."""

    starts: Array
    ends: Array
    leaving: Array
    arriving: Array

    def at(self, leg: int, part: float, span: float) -> Array:
        bend = span * part * (1 - part) * ((1 - part) * self.leaving[leg] - part * self.arriving[leg])
        return np.asarray(
            self.starts[leg] + part**2 * (3 - 2 * part) * (self.ends[leg] - self.starts[leg]) + bend
        )


def _blend(before: Array, after: Array, speed_before: Array, speed_after: Array) -> Array:
    """Van Leer's mean of two rates. It is zero at a pause or a reversal, so nothing overshoots."""
    total = speed_before + speed_after
    mean: Array = (speed_after * before + speed_before * after) / np.where(total > 0, total, 1)
    return mean


def _by_leg(values: Array) -> Array:
    return np.stack([values[:-1], values[1:]])


def _length(vectors: Array) -> Array:
    lengths: Array = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return lengths


def _radii_of(eyes: Array, backward: Array, distances: Array) -> tuple[Array, Array]:
    """The (2, legs, 1) radii, and the (legs, 1) share from 0 to 1 by which each leg circles its target.

    Keys that name no target are taken to look at the place where their lines of sight come closest.
    """
    travel = eyes[1] - eyes[0]
    crossing = np.linalg.pinv(np.stack([-backward[0], backward[1]], axis=2), rcond=1e-3) @ travel[..., None]
    distances = np.where(np.isnan(distances).any(axis=0), crossing.transpose(1, 0, 2), distances)
    moved, drift = _length(travel), _length(travel + distances[0] * backward[0] - distances[1] * backward[1])
    share = (distances > 0).all(axis=0) * np.maximum(moved - drift, 0) / np.where(moved > 0, moved, 1)
    return share * distances, share


def _distances_of(keys: Sequence[CameraKey | Camera], eyes: Array) -> Array:
    """(keys, 1): from each eye to its target, or NaN."""
    return _length(eyes - [key.target if isinstance(key, CameraKey) else [np.nan] * 3 for key in keys])


def _vertical_of(rotations: Array, stated: list[ArrayLike]) -> Array:
    """Of those stated and those that the keys suggest, the first with which the most keys are level and upright."""
    rights, tops = rotations[:, 0], rotations[:, 1]
    mean = tops.mean(axis=0)
    guesses = np.eye(3)[np.abs(mean).argmax()], np.linalg.eigh(rights.T @ rights)[1][:, 0]
    choices = np.array([*map(unit, stated), *(guess if guess @ mean >= 0 else -guess for guess in guesses)])
    is_level = (np.abs(rights @ choices.T) < _LEVEL) & (tops @ choices.T > -_LEVEL)
    vertical: Array = choices[is_level.sum(axis=0).argmax()]
    return vertical


def _turned(angles: Array) -> Array:
    """(..., 3, 3) whose columns are right, up and backward, from (..., 3) degrees of yaw, bank and pitch.

    With the pitch innermost, looking straight down or up is nothing special.
    """
    yaw, bank, pitch = np.moveaxis(angles, -1, 0)
    turn: Array = (rotate(yaw, _Y) @ rotate(bank, _Z) @ rotate(pitch, _X))[..., :3, :3]
    return turn


def _angles_of(rotations: Array) -> Array:
    """The inverse of `_turned`, for rows. Each key is reached the short way round, or else anticlockwise."""
    (x, y, z), backward = rotations[:, 0].T, rotations[:, 2].T
    across = np.hypot(x, z)
    yaw = np.where(across > 1e-9, np.arctan2(-z, x), np.arctan2(backward[0], backward[2]))
    angles: Array = np.degrees(np.stack([yaw, np.arctan2(y, across), np.zeros_like(yaw)], axis=1))
    tops = (rotations[:, 1:2] @ _turned(angles))[:, 0]
    angles[:, 2] = np.degrees(np.arctan2(tops[:, 2], tops[:, 1]))
    angles[1:] -= 360 * np.cumsum(np.floor((np.diff(angles, axis=0) + 179.999) / 360), axis=0)
    return angles


def _cameras_of(keys: Sequence[CameraKey | Camera], up: ArrayLike) -> list[Camera]:
    cameras: list[Camera] = []
    for number, key in enumerate(keys, 1):
        if isinstance(key, Camera):
            cameras.append(replace(key, near=None, far=None))
            continue
        if not isinstance(key, CameraKey):
            raise TypeError(f"key {number} must be a CameraKey or a Camera, not {type(key).__name__}")
        fov_y = (cameras and cameras[-1].fov_y) or FOV_Y if key.fov_y is None else key.fov_y
        try:
            backward = vector3(key.eye, "eye") - vector3(key.target, "target")
            top = key.up if key.up is not None else picture_up(backward, up) if backward.any() else up
            cameras.append(Camera.look_at(key.eye, key.target, top, fov_y))
        except ValueError as error:
            raise ValueError(f"key {number}: {error}") from None
    return cameras


def _lenses_of(cameras: Sequence[Camera]) -> dict[str, Array]:
    """By field of Camera, the values of every key. An aspect of 0 stands for none, since it has the same effect."""
    kinds = [
        [getattr(camera, name) is None for name in _LENS_FIELDS] + [camera.fisheye] for camera in cameras
    ]
    for number, kind in enumerate(kinds, 1):
        if kind != kinds[0]:
            raise ValueError(
                f"keys 1 and {number} have different kinds of lens: a path is all perspective, "
                "all orthographic, or all of one calibrated kind"
            )
    names = [name for name in _LENS_FIELDS if getattr(cameras[0], name) is not None]
    lenses = {name: np.array([getattr(camera, name) for camera in cameras], float) for name in names}
    return lenses | {"aspect": np.array([camera.aspect or 0.0 for camera in cameras])}


def _filled(times: list[float | None], count: int) -> Array:
    if len(times) != count:
        raise ValueError(f"there are {count} keys, but {len(times)} times")
    known = {0: 0.0} | {
        place: number_in(0, 1e9)(seconds, f"the time of key {place + 1}")
        for place, seconds in enumerate(times)
        if seconds is not None
    }
    places, seconds = list(known), real_array(list(known.values()), "times")
    for step in np.flatnonzero(np.diff(seconds) < 1e-9)[:1]:
        raise ValueError(
            f"key {places[step + 1] + 1} must come later than key {places[step] + 1}, "
            f"but their times are {seconds[step + 1]:g} and {seconds[step]:g}"
        )
    every = np.arange(count)
    filled: Array = np.interp(every, places, seconds) + SECONDS_A_LEG * np.maximum(every - places[-1], 0)
    return filled
