"""The formulas of light, in numpy, and the outputs that follow from them. Colours here are linear."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.doctor.cards import Hits, dot, normalized
from vsgpy.gpu.types import Array
from vsgpy.scene.color import srgb_to_linear

Outputs = dict[str, Array]  # by name, each with a row for each ray. "color" is not yet encoded as sRGB

BLACK = 0.0, 0.0, 0.0, 1.0
AMBIENT_DIFFUSE, AMBIENT_MIRRORED = 0.25, 0.4  # what matt and mirroring surfaces see of an ambient light of 1


class Surface(NamedTuple):
    """Each has a row for each ray."""

    color: Array
    metallic: Array
    roughness: Array
    normal: Array
    to_eye: Array

    @property
    def diffuse(self) -> Array:
        return np.asarray(self.color * (1 - self.metallic))

    @property
    def head_on(self) -> Array:
        """What it mirrors when it is seen so."""
        return mix(0.04, self.color, self.metallic)

    @property
    def mirrored_share(self) -> Array:
        """Of the light from all round, where there is no environment."""
        grazing = (1 - dot(self.normal, self.to_eye).clip(0, 1)) ** 5
        return np.asarray(self.head_on + np.maximum(1 - self.roughness - self.head_on, 0) * grazing)


def mix(one: ArrayLike, other: ArrayLike, share: ArrayLike) -> Array:
    return np.asarray(np.add(one, np.subtract(other, one) * share))


def colors_of(hits: Hits) -> Array:
    return hits.take([srgb_to_linear(card.color[:3]) for card in hits.cards])


def surface_of(hits: Hits) -> Surface:
    finish = hits.take([(card.metallic, card.roughness) for card in hits.cards], 0.5)
    return Surface(
        colors_of(hits), finish[:, :1], finish[:, 1:], hits.normals, -normalized(hits.rays.directions)
    )


def gloss(surface: Surface, to_light: Array, alpha: ArrayLike) -> Array:
    """GGX's distribution times Hammon's approximation of Smith's visibility, times pi and the cosine."""
    n_l, n_v, n_h = (
        dot(surface.normal, way).clip(0, 1)
        for way in (to_light, surface.to_eye, normalized(to_light + surface.to_eye))
    )
    distribution = np.square(alpha) / (n_h**2 * (np.square(alpha) - 1) + 1) ** 2
    return np.asarray(n_l * distribution / (2 * np.maximum(mix(2 * n_l * n_v, n_l + n_v, alpha), 1e-3)))


def fresnel(head_on: ArrayLike, cosine: Array) -> Array:
    """Schlick's."""
    return mix(head_on, 1, (1 - cosine.clip(0, 1)) ** 5)


def from_sun(surface: Surface, to_light: Array, lux: ArrayLike) -> Array:
    share = fresnel(surface.head_on, dot(normalized(to_light + surface.to_eye), surface.to_eye))
    matt = surface.diffuse * dot(surface.normal, to_light).clip(0)
    return np.asarray((matt + share * gloss(surface, to_light, surface.roughness**2)) * lux / np.pi)


def from_lamp(surface: Surface, offsets: Array, candela: ArrayLike, reach: float = np.inf) -> Array:
    """offsets: from each point to the lamp. It fades towards its `reach` as glTF recommends."""
    squared = dot(offsets, offsets)
    return from_sun(surface, normalized(offsets), (1 - (squared / reach**2) ** 2).clip(0) / squared * candela)


def from_ambient(surface: Surface, intensity: float = 1.0) -> Array:
    return intensity * (AMBIENT_DIFFUSE * surface.diffuse + AMBIENT_MIRRORED * surface.mirrored_share)


def from_studio(surface: Surface) -> Array:
    """The light of a scene that has none of its own. The surface is in view space."""
    key, fill, normal = normalized((-0.5, 0.62, 0.6)), normalized((0.8, 0.05, 0.45)), surface.normal
    blur = surface.roughness**2
    way = mix(2 * dot(normal, surface.to_eye) * normal - surface.to_eye, normal, blur)
    mirrored = mix((0.24, 0.23, 0.21), (0.48, 0.5, 0.55), (0.5 + way[:, 1:2] / (0.1 + 3 * blur)).clip(0, 1))
    mirrored *= 1 + 0.4 * way[:, 1:2]
    for softbox, size, strength in (key, 0.09, 1.5), (fill, 0.12, 0.8):
        inside = ((dot(way, softbox) - 1 + size + blur) / (2 * blur + 0.01)).clip(0, 1)
        mirrored += strength * inside * size / (size + blur / 2)
    around = mix((0.11, 0.105, 0.1), (0.39, 0.4, 0.42), (1 + normal[:, 1:2]) / 2)
    around += dot(normal, fill).clip(0) * (0.19, 0.21, 0.24)
    keyed = surface.diffuse * dot(normal, key).clip(0) + surface.head_on * gloss(
        surface, key, blur.clip(0.04)
    )
    return np.asarray(
        surface.diffuse * around + surface.mirrored_share * mirrored + keyed * (0.78, 0.76, 0.72)
    )


def tone_mapped(light: Array) -> Array:
    """Khronos PBR Neutral."""
    darkest = light.min(axis=1, keepdims=True)
    light = light - np.where(darkest < 0.08, darkest - 6.25 * darkest**2, 0.04)
    peak = light.max(axis=1, keepdims=True).clip(0.76)
    new_peak = 1 - 0.24**2 / (peak - 0.52)
    return mix(light * new_peak / peak, new_peak, 1 - 1 / (0.15 * (peak - new_peak) + 1))


def opaque(colors: Array) -> Array:
    return np.column_stack([colors, np.ones(len(colors))])


def unlit(hits: Hits, colors: Array | None = None, background: Sequence[float] | Array = BLACK) -> Outputs:
    """Every output. An id is its card's place in the list, from 1."""
    rgba = np.where(
        hits.nearest[:, None] >= 0, opaque(colors_of(hits) if colors is None else colors), background
    )
    return {
        "color": rgba,
        "linear": rgba,
        "depth": hits.depth,
        "normal": hits.normals,
        "id": hits.nearest + 1,
    }


def lit(hits: Hits, light: Array, exposure: float = 1.0) -> Outputs:
    return unlit(hits, light) | {"color": unlit(hits, tone_mapped(light * exposure))["color"]}
