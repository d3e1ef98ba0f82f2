"""The choices of which way is up."""

import numpy as np

from vsgpy.scene.arrays import Array, unit

_AXES = np.eye(3)


def next_up(up: Array, own: Array) -> Array:
    """Y, Z, X and round again. The scene's `own` up comes in its axis's place, or first if it is along none."""
    choices = [own if is_along(own, axis) else axis for axis in _AXES]
    if not any(is_along(own, axis) for axis in _AXES):
        choices.insert(0, own)
    place = next((number for number, each in enumerate(choices) if is_along(up, each)), -1)
    following: Array = choices[(place + 1) % len(choices)]
    return following


def is_along(first: Array, second: Array) -> bool:
    return bool(np.linalg.norm(np.cross(unit(first), unit(second))) < 1e-9)


def name_of(up: Array) -> str:
    for name, axis in zip("XYZ", _AXES, strict=True):
        if is_along(up, axis):
            return f"{'+' if up @ axis > 0 else '-'}{name}"
    return "({:z.3f}, {:z.3f}, {:z.3f})".format(*up)
