"""Lit surfaces: the studio, lamps, materials' maps and layers, environments, shadows and ambient occlusion."""

import numpy as np

import vsgpy as vsg
from vsgpy.doctor import shading
from vsgpy.doctor.cards import (
    ASKEW,
    CROSSING,
    FLAT,
    Card,
    Rays,
    dot,
    facing,
    normalized,
    pixel_centers,
    trace,
)
from vsgpy.doctor.rig import Findings, Rig
from vsgpy.doctor.shading import (
    AMBIENT_DIFFUSE,
    Outputs,
    from_ambient,
    from_lamp,
    from_sun,
    lit,
    mix,
    surface_of,
)
from vsgpy.gpu.types import Array
from vsgpy.scene.color import srgb_to_linear

_BOTH = "color", "linear"
_TO_SUN = normalized((-0.45, 0.35, 1))
_WALL = facing(0, 0, 0, 3, 2, (0.85, 0.8, 0.7))._replace(roughness=0.8)
_BLOCKER = facing(0, 0, 1.6, 0.45, 0.4, (0.3, 0.6, 0.9))  # it hides no part of its own shadows
_PENUMBRA = 2.5  # in pixels
_FINISHES = (
    CROSSING[0],
    CROSSING[1]._replace(metallic=1.0, roughness=0.6),
    CROSSING[2]._replace(roughness=0.9),
)


def studio(rig: Rig) -> Findings:
    def expected(places: Array) -> Outputs:
        surface = surface_of(hits := trace(_FINISHES, ASKEW.rays(places)))
        to_view = ASKEW.axes.T * (1, -1, -1)
        seen = surface._replace(normal=surface.normal @ to_view, to_eye=surface.to_eye @ to_view)
        return lit(hits, shading.from_studio(seen))

    yield from rig.compare(rig.render([card.lit() for card in _FINISHES], ASKEW.camera(), _BOTH), expected)


def lamps(rig: Rig) -> Findings:
    """One of each kind, and an exposure that takes the brightest parts into the tone map's shoulder."""
    bulb, spot, tint = np.array([-1.0, -0.6, 1.8]), np.array([0.6, 0.5, 2.0]), (1, 0.7, 0.5)
    lights = [
        vsg.AmbientLight(intensity=0.5),
        vsg.DirectionalLight(intensity=0.8, direction=-_TO_SUN),
        vsg.PointLight(tint, 3, bulb, range=4),
        vsg.SpotLight((1, 1, 1), 6, spot, (0, 0, -1), inner_angle=8, outer_angle=22),
    ]

    def expected(places: Array) -> Outputs:
        surface = surface_of(hits := trace(_FINISHES, ASKEW.rays(places)))
        inner, outer = np.cos(np.radians([8, 22]))
        cone = ((normalized(spot - hits.points)[:, 2:] - outer) / (inner - outer)).clip(0, 1) ** 2
        light = from_ambient(surface, 0.5) + from_sun(surface, _TO_SUN, 0.8)
        light += from_lamp(surface, bulb - hits.points, 3 * srgb_to_linear(tint), 4)
        return lit(hits, light + from_lamp(surface, spot - hits.points, 6 * cone), exposure=1.5)

    frame = rig.render([*(card.lit() for card in _FINISHES), *lights], ASKEW.camera(), _BOTH, exposure=1.5)
    yield from rig.compare(frame, expected)


def many_lights(rig: Rig) -> Findings:
    """So many that they are looked up in bins, whose masks take more than one vector."""
    positions = np.column_stack([pixel_centers((14, 10)) / 5 - (1.4, 1), np.full(140, 0.2)])
    colors, candela, reach = np.random.default_rng(0).uniform(0.2, 1, positions.shape), 0.08, 0.35

    def expected(places: Array) -> Outputs:
        surface = surface_of(hits := trace([_WALL], ASKEW.rays(places)))
        light, points = np.zeros_like(hits.points), hits.points
        for position, color in zip(positions, srgb_to_linear(colors), strict=True):
            near = np.flatnonzero((np.abs(points - position) < reach).all(axis=1))
            part = shading.Surface(*(each[near] for each in surface))
            light[near] += from_lamp(part, position - points[near], candela * color, reach)
        return lit(hits, light)

    lights = [vsg.PointLight(color, candela, at, reach) for color, at in zip(colors, positions, strict=True)]
    yield from rig.compare(rig.render([_WALL.lit(), *lights], ASKEW.camera(), ["linear"]), expected)


def maps_and_clearcoat(rig: Rig) -> Findings:
    """Each map is one texel. The card lies along the axes, so its tangent space is the world's."""
    bump, finish, glow, coat = (90, 160, 235), (0, 150, 100), (60, 90, 130), (200, 0, 0)
    names = "normal_texture", "metallic_roughness_texture", "emissive_texture", "clearcoat_texture"
    maps = {
        name: vsg.Texture(np.array([[texel]], np.uint8))
        for name, texel in zip(names, (bump, finish, glow, coat), strict=True)
    }
    card = _WALL._replace(metallic=1.0, roughness=1.0)
    draw = card.lit(emissive=(1, 1, 1), clearcoat=1, clearcoat_roughness=0.35, **maps)

    def expected(places: Array) -> Outputs:
        smooth = surface_of(hits := trace([card], ASKEW.rays(places)))
        bumped = smooth._replace(normal=normalized(np.divide(bump, 127.5) - 1))
        lobe = shading.gloss(bumped, _TO_SUN, (finish[1] / 255) ** 2)
        v_h = dot(normalized(_TO_SUN + smooth.to_eye), smooth.to_eye)
        reflected = shading.fresnel(0.04, v_h)
        plastic = smooth.color * dot(bumped.normal, _TO_SUN) * (1 - reflected) / 0.96 + reflected * lobe
        base = mix(plastic, shading.fresnel(smooth.color, v_h) * lobe, finish[2] / 255)
        share = coat[0] / 255 * shading.fresnel(0.04, dot(smooth.normal, smooth.to_eye))
        return lit(
            hits,
            mix(base + srgb_to_linear(np.divide(glow, 255)), shading.gloss(smooth, _TO_SUN, 0.35**2), share),
        )

    frame = rig.render([draw, vsg.DirectionalLight(direction=-_TO_SUN)], ASKEW.camera(), ["linear"])
    yield from rig.compare(frame, expected)


def environment(rig: Rig) -> Findings:
    """Its radiance is linear in the direction. A matt surface sees two thirds of that slope, and a mirror all of it."""
    mean, slopes = 0.6, np.array([[0.45, 0, -0.1], [0, 0.4, 0.2], [0.1, -0.2, 0.4]])
    longitude, latitude = ((pixel_centers((128, 64)) / 64 - (1, 0.5)) * (np.pi, -np.pi)).T
    ways = np.column_stack([np.cos(longitude), np.tan(latitude), np.sin(longitude)])
    sky = vsg.EnvironmentLight((mean + normalized(ways) @ slopes).reshape(64, 128, 3), background=True)
    matt, mirror = cards = CROSSING[0], CROSSING[1]._replace(color=(1, 1, 1), metallic=1.0, roughness=0.0)

    def expected(places: Array) -> Outputs:
        surface = surface_of(hits := trace(cards, ASKEW.rays(places)))
        mirrored = 2 * dot(surface.normal, surface.to_eye) * surface.normal - surface.to_eye
        way = np.choose(hits.nearest[:, None] + 1, [-surface.to_eye, 2 / 3 * surface.normal, mirrored])
        light = (mean + way @ slopes) * np.where(hits.nearest[:, None] < 0, 1, surface.color)
        return {"linear": shading.opaque(light)}

    frame = rig.render([matt.lit(specular=0), mirror.lit(), sky], ASKEW.camera(), ["linear"])
    yield from rig.compare(frame, expected, linear=0.02)  # it has been resampled and summed in half floats


def _is_clear(points: Array, to_light: Array) -> Array:
    """Whether the blocker leaves them lit, by a light that is in front of it."""
    ways = np.broadcast_to(normalized(to_light), points.shape)
    return np.isinf(_BLOCKER.meet(Rays(points + 10 * ways, -ways))[0])[:, None]


def shadows(rig: Rig) -> Findings:
    """A sun and a lamp each throw the shadow of one card on a wall. The card has just moved, and they must follow."""
    bulb, moving = (
        np.array([0.3, -0.6, 3.6]),
        vsg.MatrixTransform(vsg.translate((-0.3, 0.1, 0)), [_BLOCKER.lit()]),
    )
    sun = vsg.DirectionalLight(intensity=1.5, direction=-_TO_SUN, shadows=True)
    scene = vsg.Group([_WALL.lit(), moving, sun, vsg.PointLight(intensity=12, position=bulb, shadows=True)])

    def expected(places: Array) -> Outputs:
        surface = surface_of(hits := trace([_WALL, _BLOCKER], ASKEW.rays(places)))
        is_blocker, to_lamp = hits.nearest[:, None] == 1, bulb - hits.points
        in_sun, in_lamp = (is_blocker | _is_clear(hits.points, way) for way in (_TO_SUN, to_lamp))
        return lit(hits, from_sun(surface, _TO_SUN, 1.5 * in_sun) + from_lamp(surface, to_lamp, 12 * in_lamp))

    with rig.renderer() as renderer:
        renderer.render(scene, ASKEW.camera(), ["linear"])
        moving.matrix = np.eye(4)
        frame = renderer.render(scene, ASKEW.camera(), ["linear"])
    yield from rig.compare(frame, expected, blur=_PENUMBRA)


def shadow_catcher(rig: Rig) -> Findings:
    """Its alpha is the share of its light that the shadow takes."""
    sun, alpha = (
        vsg.DirectionalLight(direction=-_TO_SUN, shadows=True),
        _TO_SUN[2] / (_TO_SUN[2] + AMBIENT_DIFFUSE),
    )
    nodes = [_WALL.lit(shadow_catcher=True), _BLOCKER.unlit(), sun, vsg.AmbientLight()]

    def expected(places: Array) -> Outputs:
        on_wall = trace([_WALL], rays := ASKEW.rays(places))
        is_shaded = (on_wall.nearest[:, None] == 0) & ~_is_clear(on_wall.points, _TO_SUN)
        return shading.unlit(trace([_BLOCKER], rays), background=is_shaded * np.array([0, 0, 0, alpha]))

    yield from rig.compare(
        rig.render(nodes, ASKEW.camera(), background=(0, 0, 0, 0)), expected, blur=_PENUMBRA
    )


def ambient_occlusion(rig: Rig) -> Findings:
    """A long groove with a right angle, in a plain. Each side sees the sky down to the other's rim."""
    half, margin, color = 9, 16, (0.6, 0.6, 0.6)
    plains = [facing(side * (half + 20), 0, 0, 40, 400, color) for side in (-1, 1)]
    slopes = [
        Card((side * half / 2, 0, -half / 2), (half / 2, 0, side * half / 2), (0, 200, 0), color)
        for side in (-1, 1)
    ]
    cards = [*plains, *slopes]

    def expected(places: Array) -> Outputs:
        surface = surface_of(hits := trace(cards, FLAT.rays(np.add(places, (0, margin)))))
        rim = np.arctan2(half, np.abs(hits.points[:, :1]))
        sky = np.where(hits.nearest[:, None] < len(plains), 1, (1 + np.cos(rim)) / 2)
        return lit(hits, from_ambient(surface, 10) * sky / (1 - 0.65 * surface.color * (1 - sky)))

    nodes = [*(card.lit() for card in cards), vsg.AmbientLight(intensity=10)]
    light = rig.render(nodes, FLAT.camera(), ["linear"], ambient_occlusion=True).linear
    # It is an estimate, and what is out of view occludes nothing.
    yield rig.compare_output("linear", light[margin:-margin], expected, blur=2, tolerance=0.1)
