"""KTX2 textures look right in each of a device's formats. One that the device lacks tests the fallback."""

from dataclasses import replace

import numpy as np
import pytest

import vsgpy as vsg
from tests.io.inspection import only_draw
from tests.io.ktx2_writer import TOLERANCE, basisu_square, ktx2
from tests.shapes import FRONT, moved, rgb

RED, GREEN, BLUE, WHITE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (255, 255, 255, 255)
FAMILIES = {"bc", "astc", "etc2"}
NEAREST = {"magFilter": 9728}


@pytest.fixture(autouse=True, params=[*sorted(FAMILIES), "none"])
def _one_family(request, vulkan, monkeypatch):
    features = vulkan.info.features - (FAMILIES - {request.param})
    monkeypatch.setattr(vulkan, "info", replace(vulkan.info, features=features))


@pytest.fixture
def square(tmp_path):
    return lambda encoded, **options: only_draw(basisu_square(encoded, **options).save(tmp_path))


def shrunk(node, factor):
    """Its middle is that of a pixel."""
    return moved(vsg.MatrixTransform(vsg.scale((factor, factor, 1)), [node]), 1 / 64, -1 / 64)


def assert_near(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=TOLERANCE)


@pytest.mark.parametrize("codec", ["etc1s", "zstd"])
@pytest.mark.parametrize("size", [(12, 8), (10, 7)])
def test_it_looks_like_its_pixels(renderer, square, codec, size):
    levels = [[[RED, GREEN, BLUE], [WHITE, RED, GREEN]], RED, RED, RED]
    draw = square(ktx2(levels, codec, size), sampler=NEAREST)
    compressed = renderer.render(draw, FRONT)
    assert_near(rgb(compressed, -0.9, -0.9), WHITE[:3])
    draw.material.texture = vsg.Texture(draw.material.texture.pixels, filter="nearest")
    assert_near(compressed.color, renderer.render(draw, FRONT).color)


def test_the_files_own_levels_are_used(renderer, square):
    draw = square(ktx2([RED, GREEN, BLUE, *[WHITE] * 4], size=(64, 64)), sampler=NEAREST)
    for factor, color in (1, RED), (1 / 2, GREEN), (1 / 4, BLUE):
        assert_near(rgb(renderer.render(shrunk(draw, factor), FRONT), 0, 0), color[:3])


@pytest.mark.parametrize("size", [(64, 64), (61, 63)])
def test_missing_levels_are_means_in_linear_light(renderer, square, size):
    checks = np.where(np.indices((16, 16)).sum(axis=0)[..., None] % 2, WHITE, (0, 0, 0, 255))
    frame = renderer.render(shrunk(square(ktx2([checks], size=size)), 1 / 32), FRONT)
    assert_near(rgb(frame, 0, 0), (188, 188, 188))


@pytest.mark.parametrize("levels", [1, 7])
@pytest.mark.parametrize("min_filter", [9729, 9987])
def test_one_that_is_larger_than_the_device_allows(vulkan, monkeypatch, square, levels, min_filter):
    monkeypatch.setattr(
        vulkan, "info", replace(vulkan.info, limits=replace(vulkan.info.limits, max_image_size=32))
    )
    halves = [np.repeat([[RED, BLUE]], 8 >> level, axis=1) for level in range(4)]
    draw = square(ktx2([*halves, RED, RED, RED][:levels], size=(64, 16)), sampler={"minFilter": min_filter})
    with vsg.Renderer(32, 32, device=vulkan) as renderer:
        frame = renderer.render(draw, FRONT)
    assert_near([rgb(frame, -0.5, 0), rgb(frame, 0.5, 0)], [RED[:3], BLUE[:3]])


def test_clear_texels_lend_no_colour(renderer, square):
    draw = square(ktx2([[[RED, (0, 255, 0, 0)]]]), alphaMode="BLEND")
    row = renderer.render(draw, FRONT).color[32]
    assert not row[:, 1].any()
    assert (row[16, 0], row[48, 0]) == (255, 0)
    assert 0 < row[32, 0] < 255


def test_an_opaque_one_has_no_holes(renderer, square):
    # UASTC's mode 0, which has no alpha, with the low bits of its endpoints and its weights at random.
    blocks = np.random.default_rng(0).integers(0, 256, (16, 16), np.uint8)
    blocks[:, :4] = 1, 0, 0, 0
    encoded = ktx2([RED], size=(16, 16))[: -blocks.size] + blocks.tobytes()
    draw = square(encoded, alphaMode="MASK", alphaCutoff=0.999)
    assert renderer.render(draw, FRONT, outputs=["depth"]).depth.all()


@pytest.mark.parametrize("keep_host_copy", [True, False])
def test_edits_show(renderer, square, keep_host_copy):
    draw = square(ktx2([RED] * 4, size=(8, 8)))
    texture = draw.material.texture
    texture.keep_host_copy = keep_host_copy
    assert_near(rgb(renderer.render(draw, FRONT), -0.5, 0.5), RED[:3])
    if keep_host_copy:
        texture.update(0, 0, np.full((4, 4, 4), GREEN, np.uint8))
    else:
        texture.pixels = np.full((8, 8, 4), GREEN, np.uint8)
    frame = renderer.render(draw, FRONT)
    assert_near(
        [rgb(frame, -0.5, 0.5), rgb(frame, 0.5, -0.5)], [GREEN[:3], (RED if keep_host_copy else GREEN)[:3]]
    )
