"""The lights of one context, as columns."""

import math

import numpy as np

from vsgpy.compile.frames import Frames
from vsgpy.compile.interface import MOST_LIGHTS
from vsgpy.compile.placements import Placement
from vsgpy.gpu.types import Array
from vsgpy.scene import AmbientLight, Camera, DirectionalLight, Light, PointLight, SpotLight
from vsgpy.scene.color import srgb_to_linear

_LIGHT = np.dtype(
    [
        ("frame", np.int64),
        ("level", np.int64),
        ("ambient", bool),
        ("color", float, 3),
        ("intensity", float),
        ("position", float, 3),
        ("direction", float, 3),
        ("reach", float),  # 1 / range², or -1 for a directional light
        ("cone", float, 2),  # the scale and offset that take a cosine to 0..1
    ]
)
_NONE = np.ones(3), np.empty((0, 3, 4))


class Lights:
    def __init__(self) -> None:
        self.placed: dict[Placement, Light] = {}
        self._columns: Array | None = None

    def add(self, placement: Placement, light: Light) -> None:
        self.placed[placement], self._columns = light, None

    def discard(self, placements: list[Placement]) -> None:
        if self.placed:
            for placement in self.placed.keys() & placements:
                del self.placed[placement]
                self._columns = None

    def in_view_space(self, frames: Frames, active: Array, camera: Camera) -> tuple[Array, Array]:
        """The ambient colour, and (n, 3, 4) lights as shaders take them: the brightest at the eye, if too many."""
        if not self.placed:
            return _NONE
        if self._columns is None:
            self._columns = np.array([_describe(*item) for item in self.placed.items()], _LIGHT)
            self._columns["color"] = (
                srgb_to_linear(self._columns["color"]) * self._columns["intensity"][:, None]
            )
        shown = np.isfinite(frames.world[self._columns["frame"]]).all(axis=(1, 2))
        lights = self._columns[shown & active[self._columns["level"]]]
        ambient, lights = lights["color"][lights["ambient"]].sum(axis=0), lights[~lights["ambient"]]
        world, directional = frames.world[lights["frame"]], lights["reach"] < 0
        positions = (
            np.einsum("nij,nj->ni", world[:, :3, :3], lights["position"]) + world[:, :3, 3] - camera.eye
        )
        axes = np.einsum("nij,nj->ni", world[:, :3, :3], lights["direction"]) @ camera.rotation.T
        axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300)
        packed = np.empty((len(lights), 3, 4))
        packed[:, 0, :3] = np.where(directional[:, None], -axes, positions @ camera.rotation.T)
        packed[:, 1, :3], packed[:, 2, :3] = lights["color"] / math.pi, axes
        packed[:, 0, 3], packed[:, 1:, 3] = lights["reach"], lights["cone"]
        if len(packed) > MOST_LIGHTS:
            squared = np.where(directional, 0, (positions**2).sum(axis=1))
            packed = packed[np.argsort(squared / (lights["intensity"] + 1e-30), kind="stable")[:MOST_LIGHTS]]
        return ambient, np.clip(packed, -1e37, 1e37)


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
        placement.frame,
        placement.level,
        ambient,
        light.color[:3],
        light.intensity,
        position,
        direction,
        reach,
        cone,
    )
