"""A public model whose four UASTC textures have one level each."""

from pathlib import Path

import numpy as np

import vsgpy as vsg
from tests.io.inspection import draws_of

LAMP = (
    Path(__file__).resolve().parents[3] / "shared/data/materials/AnisotropyBarnLamp/AnisotropyBarnLamp.gltf"
)


def test_the_lamp_looks_the_same_in_a_quarter_of_the_bytes(vulkan):
    model = vsg.load(LAMP)
    textures = {texture for draw in draws_of(model) for texture in draw.material.textures if texture}
    assert [texture.size for texture in textures] == [(2048, 2048)] * 4
    with vsg.Renderer(200, 200, device=vulkan) as renderer:
        compressed = renderer.render(model)
        for texture in textures:
            texture.pixels = texture.pixels
        plain = renderer.render(model, outputs=["color", "depth"])
    assert compressed.stats.uploaded_bytes < 0.27 * (4 * 4 * 2048**2 * 4 / 3)
    assert np.abs(compressed.color.astype(int) - plain.color)[plain.depth > 0].mean() < 1
