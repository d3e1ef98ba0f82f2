"""The lights of one view, as its shaders take them."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.interface import VIEW_LIGHTS
from vsgpy.gpu.types import Array
from vsgpy.scene import Camera


class Lighting(IntEnum):
    """As shaders/constants.glsl has them."""

    UNLIT = 0
    STUDIO = 1
    FEW_LIGHTS = 2


class ViewLights(NamedTuple):
    lighting: Lighting
    ambient: Array
    listed: Array  # (n, 3, 4), for the View block


STUDIO = ViewLights(Lighting.STUDIO, np.ones(3), np.empty((0, 3, 4)))


def lights_of(scene: CompiledScene, active_levels: Array | None, camera: Camera) -> ViewLights:
    lights, world = scene.lights, scene.transforms.world
    if not len(lights):
        return STUDIO
    shown = np.isfinite(world[lights["transform"]]).all(axis=(1, 2))
    lights = lights[shown if active_levels is None else shown & active_levels[lights["level"]]]
    ambient, lights = lights["color"][lights["ambient"]].sum(axis=0), lights[~lights["ambient"]]
    world, directional = world[lights["transform"]], lights["reach"] < 0
    positions = np.einsum("nij,nj->ni", world[:, :3, :3], lights["position"]) + world[:, :3, 3] - camera.eye
    axes = np.einsum("nij,nj->ni", world[:, :3, :3], lights["direction"]) @ camera.rotation.T
    axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300)
    packed = np.empty((len(lights), 3, 4))
    packed[:, 0, :3] = np.where(directional[:, None], -axes, positions @ camera.rotation.T)
    packed[:, 1, :3], packed[:, 2, :3] = lights["color"] / math.pi, axes
    packed[:, 0, 3], packed[:, 1:, 3] = lights["reach"], lights["cone"]
    if len(packed) > VIEW_LIGHTS:
        squared = np.where(directional, 0, (positions**2).sum(axis=1))
        packed = packed[np.argsort(squared / (lights["intensity"] + 1e-30), kind="stable")[:VIEW_LIGHTS]]
    return ViewLights(Lighting.FEW_LIGHTS, ambient, np.clip(packed, -1e37, 1e37))
