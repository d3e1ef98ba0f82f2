"""Lights, in glTF's units. A scene with none is lit by the built-in studio."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, nonzero_vector3, unit, vector3
from vsgpy.scene.color import as_color
from vsgpy.scene.matrices import rotate
from vsgpy.scene.node import Y_UP, Node
from vsgpy.scene.panorama import Panorama
from vsgpy.scene.setting import RareSetting, Setting, number_in, one_of


def _as_point(value: ArrayLike, name: str) -> tuple[float, ...]:
    return tuple(vector3(value, name).tolist())


def _as_direction(value: ArrayLike, name: str) -> tuple[float, ...]:
    return tuple(unit(nonzero_vector3(value, name)).tolist())


def _as_range(value: Any, name: str) -> float | None:
    if value is not None and not value > 0:
        raise ValueError(f"{name} must be positive, or None for no limit, not {value}")
    return None if value is None else float(value)


def _as_panorama(value: Any, name: str) -> Panorama:
    return value if isinstance(value, Panorama) else Panorama(value)


class Light(Node):
    """The base class of lights. Add one of its subclasses to a scene to light it.

    Positions and directions are in the space of the light's parent. A scene with no lights is lit by a built-in set,
    the studio.

    color: sRGB in 0..1
    """

    __slots__ = ("_color", "_intensity")

    color = Setting(as_color)
    intensity = Setting(number_in(0, 1e30))

    def __init__(self, color: ArrayLike, intensity: float, name: str) -> None:
        super().__init__(name)
        self.color = color
        self.intensity = intensity


class AmbientLight(Light):
    """Soft light from all round, which also gives metal something to reflect.

    It is the ambient part of the built-in studio lighting.

    intensity: 1 is as bright as the studio's ambient light, a radiance of 0.25
    fill: turn this light off while the scene has an EnvironmentLight
    """

    __slots__ = ()

    fill = RareSetting(one_of(False, True), False)

    def __init__(
        self, color: ArrayLike = (1, 1, 1), intensity: float = 1.0, *, fill: bool = False, name: str = ""
    ) -> None:
        super().__init__(color, intensity, name)
        self.fill = fill


class CastingLight(Light):
    """With `shadows`, it casts them. `shadow_map_size` is the side of each of its maps; None suits the picture."""

    __slots__ = ()

    shadows = RareSetting(one_of(False, True), False)
    shadow_map_size = RareSetting(one_of(None, *(2**power for power in range(6, 14))), None)

    def __init__(
        self, color: ArrayLike, intensity: float, shadows: bool, shadow_map_size: int | None, name: str
    ) -> None:
        super().__init__(color, intensity, name)
        self.shadows, self.shadow_map_size = shadows, shadow_map_size


class ImageBasedLight(CastingLight):
    """Light from all round, given as pixels. `vsgpy.EnvironmentLight` describes it, and also reads files."""

    __slots__ = ("_background", "_panorama", "_rotation")

    panorama = Setting(_as_panorama)
    rotation = Setting(number_in(-1e9, 1e9))
    background = Setting(one_of(False, True))

    def __init__(
        self,
        source: ArrayLike | Panorama,
        intensity: float = 1.0,
        up: ArrayLike = Y_UP,
        rotation: float = 0.0,
        background: bool = False,
        *,
        shadows: bool = False,
        shadow_map_size: int | None = None,
        name: str = "",
    ) -> None:
        super().__init__((1, 1, 1), intensity, shadows, shadow_map_size, name)
        self.up, self.rotation, self.background, self.panorama = up, rotation, background, source

    @property
    def orientation(self) -> Array:
        """The (3, 3) rotation from the panorama's own directions, with +Y up, to the light's parent's."""
        up = unit(self.up)
        axis, tilt = np.cross(Y_UP, up), math.degrees(math.atan2(math.hypot(up[0], up[2]), up[1]))
        turn: Array = rotate(self.rotation, up) @ rotate(tilt, axis if axis.any() else (1, 0, 0))
        return turn[:3, :3]


class DirectionalLight(CastingLight):
    """Parallel light that shines along `direction`, like sunlight.

    intensity: in lux. At pi, a white surface that faces the light is white
    shadows: cast shadows
    shadow_map_size: the side of each shadow map in pixels, a power of two from 64 to 8192; None suits the picture
    """

    __slots__ = ("_direction",)

    direction = Setting(_as_direction)

    def __init__(
        self,
        color: ArrayLike = (1, 1, 1),
        intensity: float = math.pi,
        direction: ArrayLike = (0, 0, -1),
        *,
        shadows: bool = False,
        shadow_map_size: int | None = None,
        name: str = "",
    ) -> None:
        super().__init__(color, intensity, shadows, shadow_map_size, name)
        self.direction = direction


class PointLight(CastingLight):
    """Light that shines in all directions from `position`, like a bulb.

    intensity: in candela, so a surface gets intensity / distance² lux
    range: the distance at which the light has faded to nothing; None sets no limit
    shadows, shadow_map_size: as for a DirectionalLight
    """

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
        shadows: bool = False,
        shadow_map_size: int | None = None,
        name: str = "",
    ) -> None:
        super().__init__(color, intensity, shadows, shadow_map_size, name)
        self.position = position
        self.range = range


class SpotLight(PointLight):
    """A PointLight that shines in a cone about `direction`.

    inner_angle, outer_angle: in degrees from `direction`, up to 90. The light fades out between the two
    """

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
        shadows: bool = False,
        shadow_map_size: int | None = None,
        name: str = "",
    ) -> None:
        super().__init__(
            color, intensity, position, range, shadows=shadows, shadow_map_size=shadow_map_size, name=name
        )
        self.direction = direction
        self.inner_angle = inner_angle
        self.outer_angle = outer_angle
