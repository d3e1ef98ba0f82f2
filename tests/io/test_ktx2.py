"""Reading KTX2 pictures, with the decoder and without it."""

import pickle
import struct
import sys
import warnings

import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.inspection import draws_of, only_draw
from tests.io.ktx2_writer import CODECS, TOLERANCE, basisu_square, ktx2
from tests.io.writers import picture, textured_obj
from tests.tiles.expansion import finest
from tests.tiles.tile_writers import save, tile, with_table
from vsgpy.errors import LoadWarning

RED, GREEN, BLUE, CLEAR = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (255, 255, 255, 0)
BLOCKS = np.array([[RED, GREEN, BLUE], [BLUE, RED, RED]])


def texture_of(folder, encoded, **options):
    return only_draw(basisu_square(encoded, **options).save(folder)).material.texture


def assert_shows(texture, blocks):
    width, height = texture.size
    expected = np.repeat(np.repeat(blocks, 4, axis=0), 4, axis=1)[:height, :width]
    np.testing.assert_allclose(texture.pixels, expected, atol=TOLERANCE)


def with_field(encoded, offset, value, kind="<I"):
    changed = bytearray(encoded)
    struct.pack_into(kind, changed, offset, value)
    return bytes(changed)


@pytest.fixture
def no_decoder(monkeypatch):
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("size", [(12, 8), (9, 7)])
@pytest.mark.parametrize("corner", [RED, CLEAR])
def test_it_is_a_texture_like_any_other(tmp_path, codec, size, corner):
    blocks = BLOCKS.copy()
    blocks[0, 0] = corner
    loaded = texture_of(tmp_path, ktx2([blocks], codec, size))
    for texture in loaded, pickle.loads(pickle.dumps(loaded)), vsg.Texture(loaded.compressed):
        assert (texture.size, texture.has_transparency) == (size, corner == CLEAR)
        assert_shows(texture, blocks)
        assert texture.compressed is not None


def test_a_pickle_holds_only_the_file(tmp_path):
    encoded = ktx2([RED], "etc1s", (128, 128))
    texture = texture_of(tmp_path, encoded)
    assert texture.pixels.size == 4 * 128**2
    assert len(pickle.dumps(texture)) < len(encoded) + 1000


def test_an_edit_makes_it_plain_and_leaves_its_twins_alone(tmp_path):
    first = texture_of(tmp_path, ktx2([BLOCKS]))
    second, third = vsg.Texture(first.compressed), vsg.Texture(first.compressed)
    first.update(0, 0, np.full((4, 4, 4), CLEAR, np.uint8))
    second.pixels = np.uint8([[GREEN]])
    assert first.compressed is second.compressed is None
    assert first.has_transparency
    assert_shows(pickle.loads(pickle.dumps(first)), [[CLEAR, GREEN, BLUE], BLOCKS[1]])
    assert_shows(second, [[GREEN]])
    assert_shows(third, BLOCKS)


@pytest.mark.parametrize(
    ("codec", "channels", "block"),
    [
        ("etc1s", [3, 4], (206, 206, 206, 82)),
        ("uastc", [5], (206, 206, 206, 82)),
        ("uastc", [6], (206, 82, 9, 9)),
    ],
)
def test_two_channels_gain_a_third_only_as_normals(tmp_path, codec, channels, block):
    encoded = ktx2([[[block]]], codec, channels=channels, srgb=False)
    gltf = basisu_square(encoded, slots=["normalTexture", "occlusionTexture"])
    material = only_draw(gltf.save(tmp_path)).material
    assert_shows(material.occlusion_texture, [[(206, 82, 0, 255)]])
    assert_shows(material.normal_texture, [[(206, 82, 217, 255)]])


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({"KTXorientation": "rd", "KTXswizzle": "rgba"}, BLOCKS),
        ({"KTXorientation": "ru"}, BLOCKS[::-1]),
        ({"KTXorientation": "ld"}, BLOCKS[:, ::-1]),
        ({"KTXswizzle": "b0r1"}, BLOCKS[..., [2, 1, 0, 3]] * (1, 0, 1, 1)),
    ],
)
def test_orientation_and_swizzle(tmp_path, metadata, expected):
    assert_shows(texture_of(tmp_path, ktx2([BLOCKS], **metadata)), expected)


def test_other_formats_may_name_one(tmp_path):
    assert_shows(only_draw(textured_obj(tmp_path, ktx2([BLOCKS]))).material.texture, BLOCKS)


def test_it_is_preferred_to_the_fallback_unless_it_is_damaged(tmp_path):
    encoded, fallback = ktx2([BLOCKS]), picture([[GREEN]])
    assert_shows(texture_of(tmp_path, encoded, fallback=fallback), BLOCKS)
    with pytest.warns(LoadWarning, match="cut short"):
        assert_shows(texture_of(tmp_path, encoded[:-1], fallback=fallback), [[GREEN]])


def test_without_a_decoder_the_fallback_serves(tmp_path, no_decoder):
    assert_shows(texture_of(tmp_path, ktx2([BLOCKS]), fallback=picture([[GREEN]])), [[GREEN]])


def test_without_a_decoder_one_warning_names_the_extra(tmp_path, no_decoder):
    gltf = basisu_square(ktx2([BLOCKS]))
    gltf.json["materials"][0] |= {"extensions": {}, "normalTexture": {"index": gltf.texture(ktx2([BLOCKS]))}}
    with pytest.warns(LoadWarning, match=r'pip install "vsgpy\[ktx2\]"') as caught:
        assert not any(only_draw(gltf.save(tmp_path)).material.textures)
    assert len(caught) == 1


def tileset(folder):
    glb = basisu_square(ktx2([BLOCKS], "etc1s")).glb()
    write(folder / "a.glb", glb)
    write(folder / "b.b3dm", with_table(b"b3dm", glb, BATCH_LENGTH=0))
    return save(folder, tile(children=[tile("a.glb", error=0), tile("b.b3dm", error=0)], refine="ADD"))


def test_tiles(tmp_path):
    first, second = draws_of(finest(vsg.load(tileset(tmp_path))))
    for draw in first, second:
        assert draw.material.texture.compressed is not None
        assert_shows(draw.material.texture, BLOCKS)


def test_tiles_without_a_decoder(tmp_path, no_decoder):
    with pytest.warns(LoadWarning, match=r"vsgpy\[ktx2\]"):
        draws = draws_of(finest(vsg.load(tileset(tmp_path))))
    assert [draw.material.texture for draw in draws] == [None, None]


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [
        (12, 43, "is of a kind that is not supported .*neither ETC1S nor UASTC"),
        (36, 6, "is of a kind that is not supported .*not one 2D picture"),
        (44, 3, "is of a kind that is not supported .*scheme 3"),
        (20, 2**31, r"too many pixels \(2147483648x8\)\. Scale it down"),
        (20, 0, "header is damaged"),
        (40, 9, "9 levels, too many for 12x8"),
        (80, 2**32 - 1, "cut short"),
        (96, 2**30, "level 0 has the wrong length"),
    ],
)
def test_a_header_that_cannot_be_used(tmp_path, offset, value, message):
    with pytest.warns(LoadWarning, match=rf"without the texture images\[0\].*{message}"):
        assert texture_of(tmp_path, with_field(ktx2([BLOCKS], "zstd"), offset, value)) is None


@pytest.mark.parametrize("codec", CODECS)
def test_damage_anywhere_shows_at_load_or_never(tmp_path, codec, mock):
    whole, random = ktx2([BLOCKS, RED, GREEN, BLUE], codec), np.random.default_rng(0)
    refused = 0
    with vsg.Renderer(8, 8, device=mock) as renderer:
        for place in random.integers(12, len(whole), 60):
            path = basisu_square(with_field(whole, place, random.integers(256), "B")).save(tmp_path)
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", LoadWarning)
                draw = only_draw(path)
            refused += len(caught)
            assert len(caught) == (draw.material.texture is None)
            assert renderer.render(draw).stats.triangles == 2
            assert caught or draw.material.texture.pixels.shape[1::-1] == draw.material.texture.size
    assert 0 < refused < 60
