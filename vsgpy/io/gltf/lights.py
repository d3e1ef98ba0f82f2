"""The lights of KHR_lights_punctual."""

import math

import numpy as np

from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.extras import AMBIENT_LIGHTS, extras_with
from vsgpy.scene import AmbientLight, DirectionalLight, Light, PointLight, SpotLight
from vsgpy.scene.color import linear_to_srgb

LIGHTS = "KHR_lights_punctual"


def lights_of(document: Entry, nodes: list[Entry]) -> dict[int, Light]:
    """By the index of the node that holds each."""
    library = document.extension(LIGHTS)
    entries = library.children("lights") if library else []
    lights = {}
    for node in nodes:
        if reference := node.extension(LIGHTS):
            if (number := reference.integer("light")) >= len(entries):
                raise reference.error(f"there is no light {number}: the file has {len(entries)}")
            with node.source.blaming(entries[number].place):
                lights[node.index] = _light(entries[number])
    return lights


def saved_ambient_lights(scene: Entry) -> list[AmbientLight] | None:
    """None unless vsgpy saved the scene with lights that need no fitting to its exposure."""
    if (extras := extras_with(scene, AMBIENT_LIGHTS)) is None:
        return None
    with scene.source.blaming(extras.place):
        return [
            AmbientLight(
                each.numbers("color", (1, 1, 1)),
                each.number("intensity", 1),
                fill=each.flag("fill"),
                name=each.name,
            )
            for each in extras.children(AMBIENT_LIGHTS)
        ]


def _light(entry: Entry) -> Light:
    kind, linear = entry.text("type"), entry.numbers("color", (1, 1, 1))
    peak = max(1, *linear)
    color, intensity = linear_to_srgb(np.divide(linear, peak)), max(0, peak * entry.number("intensity", 1))
    reach = max(0, entry.number("range", 0)) or None
    if kind == "directional":
        return DirectionalLight(color, intensity, name=entry.name)
    if kind == "point":
        return PointLight(color, intensity, range=reach, name=entry.name)
    if kind != "spot":
        raise entry.error("its type must be directional, point or spot")
    cone = entry.child("spot")
    outer = min(max(math.degrees(cone.number("outerConeAngle", math.pi / 4)), 0), 90)
    inner = min(max(math.degrees(cone.number("innerConeAngle", 0)), 0), outer)
    return SpotLight(color, intensity, inner_angle=inner, outer_angle=outer, range=reach, name=entry.name)
