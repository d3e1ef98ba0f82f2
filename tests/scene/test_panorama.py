import copy
import math
import pickle

import numpy as np
import pytest

from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.panorama import Panorama, texel_geometry


def radiance_of(panorama):
    return panorama.pixels[..., :3].astype(float) * panorama.scale


def energy(radiance):
    return (
        (radiance * texel_geometry(len(radiance))[1]).sum(axis=(0, 1)) * 2 * len(radiance) / radiance.shape[1]
    )


def test_texels_cover_the_sphere_with_the_top_row_up_and_the_middle_along_x():
    directions, solid_angles = texel_geometry(64)
    assert 128 * solid_angles.sum() == pytest.approx(4 * math.pi)
    np.testing.assert_allclose(
        directions[[0, 32, 32], [0, 64, 96]], [[0, 1, 0], [1, 0, 0], [0, 0, 1]], atol=0.03
    )


@pytest.mark.parametrize("shape", [(32, 64), (37, 75), (5, 9)])
@pytest.mark.parametrize("height", [1, 7, 32, 100])
def test_resampling_conserves_energy(shape, height):
    radiance = np.random.default_rng(1).random((*shape, 3))
    radiance[0, 3], radiance[3, -1] = 4e4, 1e4
    panorama = Panorama(radiance)
    resampled = panorama.resampled(height)
    assert (resampled.shape, resampled.dtype) == ((height, 2 * height, 3), np.float32)
    np.testing.assert_allclose(energy(resampled * panorama.scale), energy(radiance), rtol=1e-3)


@pytest.mark.parametrize("level", [0, 1e-20, 0.3, 1e25])
def test_any_level_of_light_keeps_its_precision(level):
    radiance = level * np.geomspace(1e-7, 1, 96).reshape(4, 8, 3)
    np.testing.assert_allclose(radiance_of(Panorama(radiance)), radiance, rtol=1e-3)


@pytest.mark.parametrize("texel", [(20, 40), (60, 0), (0, 100), (100, 255)])
def test_the_key_light_is_the_sun(texel):
    directions, solid_angles = texel_geometry(128)
    radiance, irradiance = np.full((128, 256, 3), 0.2), np.array([3, 2, 1])
    radiance[texel] = irradiance / solid_angles[texel[0], 0]
    radiance[64, 128] = 1 / solid_angles[64, 0]  # a weaker lamp
    key = Panorama(radiance).key_light
    assert key.towards @ directions[texel] > math.cos(math.radians(1))
    np.testing.assert_allclose(key.irradiance, irradiance, rtol=0.01)
    assert key.spread < math.radians(1)


def test_a_wide_source_has_its_radius_as_its_spread():
    disc = texel_geometry(128)[0] @ (0.6, 0.8, 0) > math.cos(0.15)
    assert Panorama(np.dstack([100.0 * disc] * 3)).key_light.spread == pytest.approx(0.15, rel=0.05)


@pytest.mark.parametrize("level", [0, 0.7])
def test_even_light_has_no_key(level):
    key = Panorama(np.full((8, 16, 3), level)).key_light
    assert key.irradiance.max() < 1e-5
    assert np.linalg.norm(key.towards) == pytest.approx(1)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_bad_texels_do_not_spread_or_change_the_given_array(dtype):
    radiance = np.full((16, 32, 3), 2, dtype)
    radiance[0, 0], radiance[15, 31, 1], radiance[4:9, 4:9], radiance[8, 20] = np.nan, np.inf, np.inf, -np.inf
    given = radiance.copy()
    assert (radiance_of(Panorama(given)) == 2).all()
    np.testing.assert_array_equal(given, radiance)


def test_bytes_are_srgb_and_negative_light_is_none():
    np.testing.assert_allclose(
        radiance_of(Panorama(np.full((2, 4, 4), 128, np.uint8))), srgb_to_linear(128 / 255), rtol=1e-3
    )
    assert radiance_of(Panorama([[[-1, 0, 3]] * 2])).tolist() == [[[0, 0, 3]] * 2]


@pytest.mark.parametrize("shape", [(8, 16), (8, 16, 2), (0, 0, 3), (8, 8, 3), (16, 8, 3), (8, 48, 3)])
def test_a_wrong_shape_is_named(shape):
    with pytest.raises(ValueError, match=r"^sky must"):
        Panorama(np.random.default_rng(1).random(shape), "sky")


def test_rows_of_one_colour_may_have_any_width():
    sky_and_ground = Panorama([[[1.0, 2, 3]], [[0, 0, 0]]])
    assert (sky_and_ground.resampled(2) * sky_and_ground.scale).tolist() == [[[1, 2, 3]] * 4, [[0, 0, 0]] * 4]


def test_it_and_its_copies_cannot_be_changed():
    panorama = Panorama(np.full((2, 4, 3), 5.0))
    for twin in panorama, copy.deepcopy(panorama), pickle.loads(pickle.dumps(panorama)):
        with pytest.raises(TypeError, match="cannot be changed"):
            twin.pixels = np.zeros((2, 4, 3))
        with pytest.raises(TypeError, match="cannot be changed"):
            twin.update(0, 0, [[0.0]])
        assert (radiance_of(twin) == 5).all()
