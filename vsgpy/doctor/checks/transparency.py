"""Blended surfaces and glass."""

from collections.abc import Sequence

import numpy as np

import vsgpy as vsg
from vsgpy.doctor import shading
from vsgpy.doctor.cards import ASKEW, CROSSING, Card, Rays, dot, facing, trace
from vsgpy.doctor.rig import Findings, Rig
from vsgpy.doctor.shading import Outputs, mix, opaque, surface_of, unlit
from vsgpy.gpu.types import Array
from vsgpy.scene.color import srgb_to_linear
from vsgpy.shaders import spirv

_WALL = facing(0.6, 0, -1.2, 2.4, 2.2, (0.8, 0.8, 0.7))


def _faded(card: Card, alpha: float) -> Card:
    return card._replace(color=(*card.color, alpha))


def _blended(cards: Sequence[Card], rays: Rays) -> Array:
    """Each ray's colour, from back to front over black."""
    distances = np.array([card.meet(rays)[0] for card in cards])
    colors = np.array([srgb_to_linear(card.color[:3]) for card in cards])
    alphas = np.array([(*card.color, 1)[3] for card in cards])[:, None] * np.isfinite(distances)
    result, every = np.zeros(rays.origins.shape), np.arange(distances.shape[1])
    for layer in np.argsort(-distances, axis=0):
        result = mix(result, colors[layer], alphas[layer, every, None])
    return opaque(result)


def blending(rig: Rig) -> Findings:
    """Surfaces that cross, in front of a stack that is too deep to be blended in one round."""
    random = np.random.default_rng(0)
    stack = [
        facing(0, 0, -0.825 - n * 7 % 20 / 20, 8, 6, (*random.uniform(0, 1, 3), 0.15)) for n in range(20)
    ]
    solid = [_WALL, _faded(CROSSING[0], 0.6)]
    cards = [*solid, _faded(CROSSING[1], 0.4), _faded(CROSSING[2], 0.3), *stack]
    draws = [card.unlit() for card in cards]

    def expected(places: Array) -> Outputs:
        return unlit(trace(solid, rays := ASKEW.rays(places))) | {"color": _blended(cards, rays)}

    yield from rig.compare(rig.render(draws, ASKEW.camera(), ("color", "id")), expected, draws)


def own_shader(rig: Rig) -> Findings:
    """Blended draws under a user's shader are sorted by their centres. These come nearest first."""
    panes = [
        facing(0.4, 0.2, 0.6, 1.2, 1, (0.9, 0.3, 0.2, 0.5)),
        facing(-0.3, -0.2, 0, 1.8, 1.2, (0.2, 0.4, 0.9, 0.7)),
    ]
    shader = vsg.Shader(spirv("plain_color.vert"), spirv("plain_color.frag"))
    frame = rig.render(
        [vsg.StateGroup([pane.lit() for pane in panes], shader=shader), _WALL.unlit()], ASKEW.camera()
    )
    yield from rig.compare(frame, lambda places: {"color": _blended([_WALL, *panes], ASKEW.rays(places))})


def _through(pane: Card, rays: Rays, behind: Array, passed: Array | float = 1.0) -> Array:
    """What glass makes of the light behind it, under an ambient light of 1."""
    surface = surface_of(hits := trace([pane], rays))
    share = surface.mirrored_share
    seen = share * shading.AMBIENT_MIRRORED + (1 - share) * surface.color * passed * behind
    return np.where(hits.nearest[:, None] < 0, behind, seen)


def glass(rig: Rig) -> Findings:
    """A thick slab shifts and tints what is behind it: a thin pane, and two cards."""
    slab = Card((0, 0, 0.8), (0.9, 0, 0.7), (0, 0.65, 0), roughness=0.0)
    pane = facing(-0.2, -0.3, -0.5, 1.2, 0.7, (1, 0.7, 0.7))._replace(roughness=0.0)
    cards, tint = [facing(-0.9, 0, -1.2, 0.6, 2.2, (0.3, 0.5, 0.9)), _WALL], np.array([0.8, 1, 0.9])
    nodes = [
        slab.lit(transmission=1, thickness=0.9, attenuation_color=tint, attenuation_distance=0.9),
        pane.lit(transmission=1),
        *(card.unlit() for card in cards),
        vsg.AmbientLight(),
    ]

    def expected(places: Array) -> Outputs:
        surface = surface_of(hits := trace([slab], rays := ASKEW.rays(places)))
        cosine = dot(surface.normal, surface.to_eye)
        bent = (cosine * surface.normal - surface.to_eye) / 1.5 - surface.normal * np.sqrt(
            1 - (1 - cosine**2) / 1.5**2
        )
        to_exit = np.where(
            hits.nearest[:, None] < 0, rays.directions, hits.points + 0.9 * bent - rays.origins
        )
        onward = Rays(rays.origins, to_exit)
        behind = _through(pane, onward, shading.colors_of(trace(cards, onward)))
        return {"linear": opaque(_through(slab, rays, behind, srgb_to_linear(tint)))}

    yield from rig.compare(rig.render(nodes, ASKEW.camera(), ["linear"]), expected, blur=1.5)


def frosted_glass(rig: Rig) -> Findings:
    """It reads the small levels of the picture of what is behind it, which is here all one colour."""
    pane, wall = CROSSING[2]._replace(roughness=0.6), facing(0, 0, -2, 20, 20, (0.9, 0.8, 0.6))

    def expected(places: Array) -> Outputs:
        hits = trace([pane], rays := ASKEW.rays(places))
        behind = srgb_to_linear(wall.color)
        seen = _through(pane, rays, behind + 0.04)  # an unlit colour gains what the tone map will take off
        return unlit(hits, shading.tone_mapped(seen), (*behind, 1))

    frame = rig.render([pane.lit(transmission=1), wall.unlit(), vsg.AmbientLight()], ASKEW.camera())
    yield from rig.compare(frame, expected)
