"""What a KTX2 texture takes on a device, and that it is pooled like any other."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import vsgpy as vsg
from tests.io.inspection import only_draw
from tests.io.ktx2_writer import basisu_square, ktx2
from tests.shapes import FRONT, QUAD_UVS, quad, unlit
from vsgpy.errors import HostCopyError
from vsgpy.gpu.mock.commands import MockCommandBuffer
from vsgpy.gpu.mock.profiles import DISCRETE
from vsgpy.gpu.types import Format
from vsgpy.paging.cost import cost_of

RED, CLEAR = (255, 0, 0, 255), (0, 0, 0, 0)
SIDE, LEVELS = 128, 8


@pytest.fixture
def square(tmp_path):
    def made(codec="uastc", levels=LEVELS, color=RED, size=(SIDE, SIDE), **options):
        return only_draw(basisu_square(ktx2([color] * levels, codec, size), **options).save(tmp_path))

    return made


@pytest.mark.parametrize(
    ("features", "options", "format"),
    [
        ("bc astc etc2", {}, Format.BC7_SRGB),
        ("bc", {"levels": 1}, Format.BC7_SRGB),
        ("bc", {"codec": "etc1s", "slots": ["normalTexture"]}, Format.BC7_UNORM),
        ("bc", {"color": CLEAR}, Format.BC7_SRGB),
        ("bc", {"color": CLEAR, "alphaMode": "BLEND"}, Format.RGBA8_SRGB),
        ("astc etc2", {}, Format.ASTC_4X4_SRGB),
        ("astc etc2", {"codec": "etc1s"}, Format.ETC2_RGBA_SRGB),
        ("astc", {"levels": 1}, Format.RGBA8_SRGB),
        ("etc2", {}, Format.ETC2_RGBA_SRGB),
        ("etc2", {"slots": ["normalTexture"]}, Format.RGBA8_UNORM),
        ("", {}, Format.RGBA8_SRGB),
    ],
)
def test_the_format_and_its_bytes(square, monkeypatch, features, options, format):
    profile = replace(DISCRETE, info=replace(DISCRETE.info, features=frozenset(features.split())))
    draw, specs = square(**options), []
    with vsg.MockDevice(profile) as device, vsg.Renderer(8, 8, device=device) as renderer:
        create = device.create_image
        monkeypatch.setattr(device, "create_image", lambda spec: specs.append(spec) or create(spec))
        used = renderer.render(draw, FRONT).stats.used_bytes
    assert [(spec.format, spec.levels) for spec in specs if spec.width == SIDE] == [(format, LEVELS)]
    expected = SIDE**2 * 4 / 3 * (4 if format.name.startswith("RGBA8") else 1)
    assert used == pytest.approx(expected, rel=0.1)
    if "bc" in features:
        assert cost_of(draw).on_device == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("staging_bytes", [1024, 2**14, 2**20])
def test_it_streams_through_any_ring(tmp_path, mock, staging_bytes):
    blocks = np.random.default_rng(0).integers(0, 256, (18, 23, 4))
    draw = only_draw(basisu_square(ktx2([blocks], size=(90, 69))).save(tmp_path))
    with vsg.Renderer(8, 8, device=mock, memory=vsg.MemoryOptions(staging_bytes=staging_bytes)) as renderer:
        renderer.render(draw, FRONT)
        [expected] = draw.material.texture.compressed.levels("bc7", range(1))
        np.testing.assert_array_equal(mock.drawn()[0].texture, expected)


def test_its_host_copy_may_go(square, mock):
    draw = square()
    texture = draw.material.texture
    texture.keep_host_copy = False
    with vsg.Renderer(8, 8, device=mock) as renderer:
        for _ in range(2):
            assert renderer.render(draw, FRONT).stats.triangles == 2
    assert (texture.compressed, texture.size) == (None, (SIDE, SIDE))
    for use in lambda: texture.pixels, lambda: pickle.dumps(texture):
        with pytest.raises(HostCopyError):
            use()


def test_compaction_moves_it(square, mock, monkeypatch):
    picture, moves = square(size=(1024, 1024), levels=1).material.texture.compressed, []
    copy = MockCommandBuffer.copy_image
    monkeypatch.setattr(MockCommandBuffer, "copy_image", lambda *given: moves.append(copy(*given)))
    textures = [vsg.Texture(picture, keep_host_copy=False) for _ in range(120)]
    scene = vsg.Group([quad(material=unlit(texture=texture), uvs=QUAD_UVS) for texture in textures])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        full = renderer.render(scene, FRONT).stats.reserved_bytes
        for child in [child for index, child in enumerate(scene.children) if index % 20]:
            scene.remove(child)
        assert [renderer.render(scene, FRONT).stats for _ in range(20)][-1].reserved_bytes < full
        assert moves
        [expected] = picture.levels("bc7", range(1))
        assert [np.array_equal(draw.texture, expected) for draw in mock.drawn()] == [True] * 6
