"""Cameras that show a whole box: from a named side, from any direction, or from all round."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, corners_of, read_only, unit
from vsgpy.scene.camera import Camera
from vsgpy.scene.matrices import rotate
from vsgpy.scene.node import Z_UP
from vsgpy.scene.pose import front_direction

FOV_Y = 35.0
# As multiples of right, up and front.
SIDES = {
    "front": (0, 0, 1),
    "back": (0, 0, -1),
    "left": (-1, 0, 0),
    "right": (1, 0, 0),
    "top": (0, 1, 0),
    "bottom": (0, -1, 0),
}
_MARGIN = 1.04


def upright_axes(up: ArrayLike) -> Array:
    """Rows of right, up and front. An `up` along no axis is the Earth's, and then the front faces south."""
    upward = unit(up)
    if np.count_nonzero(np.abs(upward) > 1e-9) == 1:
        front = front_direction(upward)
    else:
        front = np.cross(unit(np.cross(Z_UP, upward)), upward)
    return np.array([np.cross(upward, front), upward, front])


def side_direction(side: str, up: ArrayLike) -> Array:
    """From a subject towards an eye on that side of it."""
    direction: Array = np.array(SIDES[side]) @ upright_axes(up)
    return direction


def picture_up(direction: ArrayLike, up: ArrayLike) -> Array:
    """`up`, unless the eye is straight above or below: then the subject's back or front."""
    _, upward, front = upright_axes(up)
    backward = unit(direction)
    along = np.linalg.norm(np.cross(backward, upward)) < 1e-8
    result: Array = -front * np.sign(backward @ upward) if along else upward
    return result


def framing(
    bounds: Array | None,
    direction: ArrayLike,
    up: ArrayLike,
    aspect: float,
    fov_y: float = FOV_Y,
    orthographic: bool = False,
) -> Camera:
    camera = Camera.framing(bounds, direction, picture_up(direction, up), aspect, fov_y)
    if not orthographic:
        return camera
    box = np.zeros((2, 3)) if bounds is None else bounds
    across, down = np.abs((corners_of(box) - box.mean(axis=0)) @ camera.rotation[:2].T).max(axis=0)
    height = 2 * _MARGIN * float(max(across / aspect, down))
    return Camera(camera.eye, camera.rotation, height=height or 1.0)


def turntable(camera: Camera, pivot: Array, up: ArrayLike, count: int) -> list[Camera]:
    """The camera at `count` even steps round the vertical through `pivot`, starting where it is."""
    turns = rotate(np.arange(count) * 360 / count, up)[:, :3, :3]
    offset = camera.eye - pivot
    return [
        replace(camera, eye=read_only(pivot + turn @ offset), rotation=read_only(camera.rotation @ turn.T))
        for turn in turns
    ]


def framing_turntable(
    first: Camera, bounds: Array | None, up: ArrayLike, aspect: float, count: int
) -> list[Camera]:
    """A turntable from a camera that frames a box, backed off until no step loses any of it."""
    if bounds is None:
        return [first] * count
    centre = bounds.mean(axis=0)
    fits = [
        framing(
            bounds, step.rotation[2], step.rotation[1], aspect, first.fov_y or FOV_Y, first.is_orthographic
        )
        for step in turntable(first, centre, up, count)
    ]
    distance = max(float(np.linalg.norm(fit.eye - centre)) for fit in fits)
    height = max(fit.height or 0 for fit in fits) or None
    widest = replace(first, eye=read_only(centre + distance * first.rotation[2]), height=height)
    return turntable(widest, centre, up, count)
