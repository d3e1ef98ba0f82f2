"""How edges are drawn over shaded meshes."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from vsgpy.scene.color import Color, as_color
from vsgpy.scene.setting import number_in

line_width = number_in(0.1, 1000)


class Edges:
    """Settings for lines along the borders and creases of triangles. Assign it to a node's `edges`.

    It cannot be changed.

    angle: in degrees. An edge shows if its two faces bend by more, so 0 shows every edge
    color: sRGB in 0..1
    width: in pixels
    """

    __slots__ = ("_angle", "_color", "_width")

    def __init__(
        self, angle: float = 30.0, color: ArrayLike = (0.05, 0.05, 0.06), width: float = 1.25
    ) -> None:
        self._angle, self._color = number_in(0, 180)(angle, "angle"), as_color(color, "color")
        self._width = line_width(width, "width")

    @property
    def angle(self) -> float:
        return self._angle

    @property
    def color(self) -> Color:
        return self._color

    @property
    def width(self) -> float:
        return self._width

    def __repr__(self) -> str:
        return f"Edges({self.angle:g}, {self.color}, {self.width:g})"


def as_edges(value: Any, name: str) -> Edges | Literal[False] | None:
    if value is True:
        return Edges()
    if value is None or value is False or isinstance(value, Edges):
        return value
    raise TypeError(
        f"{name} must be an Edges, such as Edges(angle=30), or True, False or None, not {value!r}"
    )
