"""The linear output, exposure, and a picture as the background."""

import numpy as np
import OpenEXR
import pytest

import vsgpy as vsg
from tests.shapes import FRONT, ball, matt, moved, quad, unlit
from vsgpy.scene.color import srgb_to_linear


def lit(color, intensity):
    return vsg.Group(
        [quad(extent=(-1, -1, 0, 1), material=matt(color)), vsg.DirectionalLight(intensity=intensity * np.pi)]
    )


@pytest.mark.parametrize("samples", [1, 4])
def test_it_is_the_light_itself_whatever_the_exposure_and_the_other_outputs(vulkan, samples):
    scene = vsg.Group([lit((1, 0.5, 0), 30), quad((0.2, 0.4, 0.6), extent=(0, 0, 1, 1))])
    with vsg.Renderer(9, 7, samples, (0.5, 0.5, 1, 0.5), vulkan, exposure=0.01) as renderer:
        for outputs in ("linear",), ("color", "depth", "normal", "id", "linear"):
            linear = renderer.render(
                scene, vsg.Camera.orthographic((0, 0, 1), (0, 0, 0), (0, 1, 0), 1), outputs
            ).linear
            assert (linear.shape, linear.dtype) == ((7, 9, 4), np.float32)
            expected = [
                [*30 * srgb_to_linear((1, 0.5, 0)), 1],
                [*srgb_to_linear((0.2, 0.4, 0.6)), 1],
                [*srgb_to_linear((0.5, 0.5, 1)), 0.5],
            ]
            np.testing.assert_allclose(linear[(0, 0, 6), (0, 8, 8)], expected, rtol=2e-3)


def test_it_is_never_infinite(renderer):
    glowing = vsg.Material((1, 1, 1, 0.01), emissive=(1, 1, 1), emissive_strength=1e12)
    renderer.background = (0, 0, 0, 0)
    for scene in (
        lit((1, 1, 1), 1e29),
        vsg.Group([quad(material=glowing)] * 40),
        vsg.Group([ball(), vsg.PointLight(position=(0, 0, 1))]),
    ):
        linear = renderer.render(scene, FRONT, "linear").linear
        assert np.isfinite(linear).all() and linear.max() > 30


def test_blending_keeps_bright_light_and_gives_straight_alpha(renderer):
    renderer.background = (0, 0, 0, 0)
    frame = renderer.render(
        vsg.Group([lit((1, 1, 1, 0.5), 1000), moved(quad((0, 0, 0, 0.5)), z=1)]), FRONT, ("linear", "color")
    )
    np.testing.assert_allclose(frame.linear[9, (9, 50)], [[1000 / 3] * 3 + [0.75], [0, 0, 0, 0.5]], rtol=3e-3)
    assert frame.color[9, (9, 50), 3].tolist() == [191, 128]


def test_exposure_scales_lit_surfaces_and_leaves_the_rest_as_given(renderer):
    renderer.background, given = (0.2, 0.4, 0.6), quad((0.8, 0.4, 0.2), extent=(0, 0, 1, 1))
    expected = renderer.render(vsg.Group([lit((1, 0.5, 0), 0.5), given]), FRONT).color
    assert expected[(9, 50), 50, :3].tolist() == [[204, 102, 51], [51, 102, 153]]
    for renderer.exposure in 1e-5, 8:
        scene = vsg.Group([lit((1, 0.5, 0), 0.5 / renderer.exposure), given])
        assert np.abs(renderer.render(scene, FRONT).color.astype(int) - expected).max() <= 1


@pytest.mark.parametrize("exposure", [-1, np.nan, np.inf, "bright"])
def test_a_bad_exposure_is_named(mock, exposure):
    with pytest.raises(ValueError, match="exposure"):
        vsg.Renderer(8, 8, device=mock, exposure=exposure)


def test_an_exr_holds_the_light_and_the_depth(renderer, tmp_path):
    frame = renderer.render(lit((1, 0.5, 0), 30), FRONT, ("linear", "depth"))
    frame.save(tmp_path / "a.exr")
    channels = OpenEXR.File(str(tmp_path / "a.exr")).channels()
    assert np.array_equal(channels["RGBA"].pixels, frame.linear) and np.array_equal(
        channels["Z"].pixels, frame.depth
    )
    with pytest.raises(ValueError, match='put "linear" in the outputs'):
        renderer.render(quad()).save(tmp_path / "b.exr")


@pytest.mark.parametrize("tile_size", [None, 96])
def test_a_background_picture_comes_back_as_given_behind_the_scene(vulkan, tile_size):
    picture = np.random.default_rng(0).integers(0, 256, (100, 150, 3), np.uint8)
    with vsg.Renderer(
        150, 100, background=picture, device=vulkan, tile_size=tile_size, exposure=3
    ) as renderer:
        frame = renderer.render(
            quad((1, 0, 0), extent=(-0.5, -0.5, 0.5, 0.5)), FRONT, ("color", "id", "linear")
        )
        expected = np.where(frame.id[..., None] > 0, (255, 0, 0), picture)
        assert np.abs(frame.color[..., :3] - expected).max() <= 1 and frame.color[..., 3].min() == 255
        np.testing.assert_allclose(frame.linear[..., :3], srgb_to_linear(expected / 255), atol=0.01)
        assert np.abs(renderer.render(vsg.Group()).color[..., :3].astype(int) - picture).max() <= 1


def test_a_background_picture_covers_the_frame_follows_edits_and_is_let_go(renderer):
    stripes = np.zeros((8, 24, 4), np.uint8)
    stripes[:, 7:17] = 0, 255, 0, 128
    renderer.background = texture = vsg.Texture(stripes)
    assert np.abs(renderer.render(vsg.Group()).color.astype(int) - (0, 255, 0, 128)).max() <= 1
    texture.pixels = np.full((2, 2, 3), (0, 0, 255), np.uint8)
    assert (renderer.render(quad(material=unlit((1, 0, 0, 0)))).color == (0, 0, 255, 255)).all()
    renderer.background = (1, 0, 0)
    frame = renderer.render(vsg.Group())
    assert (frame.color == (255, 0, 0, 255)).all() and frame.stats.used_bytes == 0
