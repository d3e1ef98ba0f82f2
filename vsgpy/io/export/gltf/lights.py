"""Lights, by KHR_lights_punctual."""

import math

import numpy as np

from vsgpy.io.export.gltf.document import Document, Json, named
from vsgpy.io.export.gltf.tree import TOP, Tree
from vsgpy.io.gltf.lights import LIGHTS
from vsgpy.scene import AmbientLight, DirectionalLight, Light, PointLight, SpotLight
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.node import Y_UP
from vsgpy.scene.pose import pose_towards

_FORWARD = 0, 0, -1
_NARROWEST = 1e-5  # radians; glTF's inner cone must be narrower than its outer one


class Lights:
    """ambient: each AmbientLight, as the reader takes it from the file's extras"""

    def __init__(self, document: Document, metres: float, load_factor: float) -> None:
        """load_factor: what the reader multiplied their intensities by"""
        self.ambient: list[Json] = []
        self._document, self._metres, self._load_factor = document, metres, load_factor
        self._indices: dict[Light, int] = {}

    def __bool__(self) -> bool:
        return bool(self._indices or self.ambient)

    def add(self, light: Light, tree: Tree, parent: int) -> None:
        if isinstance(light, AmbientLight):
            self.ambient.append(
                named(light.name)
                | {"color": light.color[:3], "intensity": light.intensity, "fill": light.fill}
            )
            if not light.fill:  # the reader adds that one
                self._document.left_out("ambient lights")
            return
        if not isinstance(light, DirectionalLight | PointLight):
            self._document.left_out("environment lights")
            return
        if light not in self._indices:
            library = self._document.extension(self._document.root, LIGHTS).setdefault("lights", [])
            self._indices[light] = len(library)
            library.append(self._entry(light))
        matrix = _placing(light)
        if (
            parent == TOP
            or LIGHTS in tree.entries[parent].get("extensions", ())
            or (matrix != np.eye(4)).any()
        ):
            parent = tree.add(parent, light.name, matrix)
        self._document.extension(tree.entries[parent], LIGHTS)["light"] = self._indices[light]

    def _entry(self, light: DirectionalLight | PointLight) -> Json:
        entry: Json = named(light.name) | {
            "type": "directional",
            "color": srgb_to_linear(light.color[:3]).tolist(),
            "intensity": light.intensity / self._load_factor,
        }
        if light.shadows:
            self._document.left_out("shadow settings")
        if isinstance(light, PointLight):
            entry |= {"type": "point", "intensity": entry["intensity"] * self._metres**2}
            if light.range is not None and math.isfinite(light.range):
                entry["range"] = light.range * self._metres
        if isinstance(light, SpotLight):
            outer = max(math.radians(light.outer_angle), _NARROWEST)
            inner = min(math.radians(light.inner_angle), outer - _NARROWEST)
            entry |= {"type": "spot", "spot": {"innerConeAngle": inner, "outerConeAngle": outer}}
        return entry


def _placing(light: DirectionalLight | PointLight) -> Array:
    """glTF's light is at its node's origin, and shines along -Z."""
    matrix = np.eye(4)
    if isinstance(light, PointLight):
        matrix[:3, 3] = light.position
    if isinstance(light, DirectionalLight | SpotLight) and light.direction != _FORWARD:
        up = Y_UP if abs(light.direction[1]) < 0.9 else _FORWARD
        matrix[:3, :3] = pose_towards((0, 0, 0), light.direction, up)[1].T
    return matrix
