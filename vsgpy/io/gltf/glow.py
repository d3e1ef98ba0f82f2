"""The glow of points and lines that have no normals.

glTF shows those unlit, as the sum of their base colour and their emission. An unlit surface has no emission
here, so the sum becomes their vertex colours.
"""

import copy

import numpy as np

from vsgpy.scene import Material, Vertices
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import as_rgba8, linear_to_srgb, srgb_to_linear
from vsgpy.scene.material import ALL_SLOTS
from vsgpy.scene.variants import Look, Looks


def glows(looks: Looks) -> bool:
    return any(any(each.emissive[:3]) and each.emissive_strength > 0 for each, _ in looks.values())


def with_glow_in_colors(vertices: Vertices, looks: Looks) -> tuple[Vertices, Looks]:
    summed = {name: _summed(vertices, look.material) for name, look in looks.items()}
    return Vertices(vertices.local_positions(), colors=summed[None].colors), summed


def _summed(vertices: Vertices, material: Material) -> Look:
    colors = _linear(np.array(material.color)) * _sampled(vertices, material, "texture")
    if (own := vertices.get("colors")) is not None:
        colors *= _linear(own / 255)
    emission = srgb_to_linear(material.emissive[:3]) * material.emissive_strength
    colors[:, :3] = linear_to_srgb(
        colors[:, :3] + emission * _sampled(vertices, material, "emissive_texture")[:, :3]
    )
    white = copy.copy(material)
    white.color, white.emissive = (1, 1, 1), (0, 0, 0)
    for slot in ALL_SLOTS:
        setattr(white, slot, None)
    return Look(white, as_rgba8(colors, "colors"))


def _linear(srgba: Array) -> Array:
    return np.concatenate([srgb_to_linear(srgba[..., :3]), srgba[..., 3:]], axis=-1)


def _sampled(vertices: Vertices, material: Material, slot: str) -> Array:
    """(n, 4) linear values of the nearest texels; ones without a texture."""
    texture, mapping = getattr(material, slot), material.uv_mapping(slot)
    uvs = vertices.get("uvs2" if mapping.uv_set else "uvs")
    if texture is None or uvs is None:
        return np.ones((vertices.count, 4))
    places = []
    for row, wrap, size in zip(np.array(mapping.matrix), texture.wrap, texture.size, strict=True):
        along = uvs @ row[:2] + row[2]
        wrapped = along % 1 if wrap == "repeat" else 1 - np.abs(along % 2 - 1) if wrap == "mirror" else along
        places.append(np.clip(wrapped * size, 0, size - 1).astype(np.intp))
    return _linear(texture.pixels[places[1], places[0]] / 255)
