"""Lights, in glTF's units. A scene with none is lit by the built-in studio."""

import math
from typing import Any

from numpy.typing import ArrayLike

from vsgpy.scene.arrays import unit, vector3
from vsgpy.scene.color import as_color
from vsgpy.scene.node import Node
from vsgpy.scene.setting import Setting, number_in


def _as_point(value: ArrayLike, name: str) -> tuple[float, ...]:
    return tuple(vector3(value, name).tolist())


def _as_direction(value: ArrayLike, name: str) -> tuple[float, ...]:
    vector = vector3(value, name)
    if not vector.any():
        raise ValueError(f"{name} must not be zero")
    return tuple(unit(vector).tolist())


def _as_range(value: Any, name: str) -> float | None:
    if value is not None and not value > 0:
        raise ValueError(f"{name} must be positive, or None for no limit, not {value}")
    return None if value is None else float(value)


class Light(Node):
    """`color` is sRGB. Positions and directions are in the space of the node's parent."""

    __slots__ = ("_color", "_intensity")

    color = Setting(as_color)
    intensity = Setting(number_in(0, 1e30))

    def __init__(self, color: ArrayLike, intensity: float, name: str) -> None:
        super().__init__(name)
        self.color = color
        self.intensity = intensity


class AmbientLight(Light):
    """The studio's surround without its lamps: soft light from all round, and something for metal to mirror."""

    __slots__ = ()

    def __init__(self, color: ArrayLike = (1, 1, 1), intensity: float = 1.0, *, name: str = "") -> None:
        super().__init__(color, intensity, name)


class DirectionalLight(Light):
    """Shines along `direction`. At an intensity of pi lux, a white surface that faces it is white."""

    __slots__ = ("_direction",)

    direction = Setting(_as_direction)

    def __init__(
        self,
        color: ArrayLike = (1, 1, 1),
        intensity: float = math.pi,
        direction: ArrayLike = (0, 0, -1),
        *,
        name: str = "",
    ) -> None:
        super().__init__(color, intensity, name)
        self.direction = direction


class PointLight(Light):
    """`intensity` is in candela, so it gives intensity / distance² lux, fading to nothing at `range`."""

    __slots__ = ("_position", "_range")

    position = Setting(_as_point)
    range = Setting(_as_range)

    def __init__(
        self,
        color: ArrayLike = (1, 1, 1),
        intensity: float = math.pi,
        position: ArrayLike = (0, 0, 0),
        range: float | None = None,
        *,
        name: str = "",
    ) -> None:
        super().__init__(color, intensity, name)
        self.position = position
        self.range = range


class SpotLight(PointLight):
    """A point light that fades from `inner_angle` to `outer_angle` degrees away from `direction`."""

    __slots__ = ("_direction", "_inner_angle", "_outer_angle")

    direction = Setting(_as_direction)
    inner_angle = Setting(number_in(0, 90))
    outer_angle = Setting(number_in(0, 90))

    def __init__(
        self,
        color: ArrayLike = (1, 1, 1),
        intensity: float = math.pi,
        position: ArrayLike = (0, 0, 0),
        direction: ArrayLike = (0, 0, -1),
        inner_angle: float = 0.0,
        outer_angle: float = 45.0,
        range: float | None = None,
        *,
        name: str = "",
    ) -> None:
        super().__init__(color, intensity, position, range, name=name)
        self.direction = direction
        self.inner_angle = inner_angle
        self.outer_angle = outer_angle
