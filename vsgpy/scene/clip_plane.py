"""A plane that cuts a subgraph open."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, nonzero_vector3, read_only, unit, vector3
from vsgpy.scene.color import as_color
from vsgpy.scene.setting import Setting, one_of, or_none

MOST_CLIP_PLANES = 6  # over one draw, as in shaders/material_table.glsl


def _as_point(value: ArrayLike, name: str) -> Array:
    point = vector3(value, name)
    if abs(point).max() > 1e30:
        raise ValueError(f"{name} must lie within 1e30 of the origin, not at {point.tolist()}")
    return read_only(point.copy())


def _as_normal(value: ArrayLike, name: str) -> Array:
    vector = nonzero_vector3(value, name)
    return read_only(unit(vector / abs(vector).max()))


class ClipPlane:
    """A plane that cuts away everything on the side that `normal` points to.

    Put it in a node's `clip_planes`. Setting an attribute shows in the next frame.

    point, normal: in world space
    cap: fill the cut through each closed solid
    cap_color: sRGB; None gives each cap the colour of its solid
    """

    point = Setting(_as_point)
    normal = Setting(_as_normal)
    cap = Setting(one_of(False, True))
    cap_color = Setting(or_none(as_color))

    def __init__(
        self, point: ArrayLike, normal: ArrayLike, *, cap: bool = True, cap_color: ArrayLike | None = None
    ) -> None:
        self.point, self.normal, self.cap, self.cap_color = point, normal, cap, cap_color

    def __repr__(self) -> str:
        return f"ClipPlane({tuple(self.point.tolist())}, {tuple(self.normal.tolist())})"


def as_clip_planes(value: Any, name: str) -> tuple[ClipPlane, ...]:
    planes = () if value is None else tuple(value) if isinstance(value, Iterable) else (value,)
    for plane in planes:
        if not isinstance(plane, ClipPlane):
            raise TypeError(f"{name} must hold ClipPlane objects, not {type(plane).__name__}")
    if len(planes := tuple(dict.fromkeys(planes))) > MOST_CLIP_PLANES:
        raise ValueError(f"at most {MOST_CLIP_PLANES} clip planes can cut a draw, not {len(planes)}")
    return planes
