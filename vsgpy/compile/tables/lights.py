"""The lights of a compiled scene, as columns."""

import math

import numpy as np

from vsgpy.compile.placements import Placement
from vsgpy.gpu.types import Array
from vsgpy.scene import AmbientLight, DirectionalLight, Light, PointLight, SpotLight
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.lights import CastingLight

_LIGHT = np.dtype(
    [
        ("transform", np.int64),
        ("level", np.int64),
        ("ambient", bool),
        ("color", float, 3),  # linear, and times the intensity
        ("intensity", float),
        ("position", float, 3),
        ("direction", float, 3),
        ("reach", float),  # 1 / range², or -1 for a directional light
        ("cone", float, 2),  # the scale and offset that take a cosine to 0..1
        ("fill", bool),
        ("shadows", bool),
        ("map_size", np.int64),  # 0 suits the picture
    ]
)


def light_columns(placed: list[tuple[Placement, Light]]) -> Array:
    columns = np.array([_describe(*item) for item in placed], _LIGHT)
    if placed:
        columns["color"] = srgb_to_linear(columns["color"]) * columns["intensity"][:, None]
    return columns


def _describe(placement: Placement, light: Light) -> tuple[object, ...]:
    position = light.position if isinstance(light, PointLight) else (0, 0, 0)
    direction = light.direction if isinstance(light, DirectionalLight | SpotLight) else (0, 0, -1)
    reach = (
        -1.0 if not isinstance(light, PointLight) else 1 / light.range / light.range if light.range else 0.0
    )
    cone = 0.0, 1.0
    if isinstance(light, SpotLight):
        inner, outer = (math.cos(math.radians(angle)) for angle in (light.inner_angle, light.outer_angle))
        scale = 1 / max(inner - outer, 1e-4)
        cone = scale, -outer * scale
    ambient = isinstance(light, AmbientLight)
    return (
        placement.transform,
        placement.level,
        ambient,
        light.color[:3],
        light.intensity,
        position,
        direction,
        reach,
        cone,
        isinstance(light, AmbientLight) and light.fill,
        *((light.shadows, light.shadow_map_size or 0) if isinstance(light, CastingLight) else (False, 0)),
    )
