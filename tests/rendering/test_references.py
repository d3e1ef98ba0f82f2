"""The pictures of tests/rendering/reference_scenes.py stay as they are."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from tests.rendering.reference_scenes import FOLDER, PICTURES


def assert_alike(picture, reference):
    """Drivers round differently, and may put an edge one pixel over. So each pixel must be near one of the
    reference's neighbours, and all but the edges must be near the reference itself."""
    assert picture.shape == reference.shape
    picture, reference = picture.astype(int), reference.astype(int)
    low, high = minimum_filter(reference, (3, 3, 1)), maximum_filter(reference, (3, 3, 1))
    assert ((picture < low - 3) | (picture > high + 3)).any(axis=2).mean() < 0.002
    smooth = (high - low).max(axis=2) < 24
    assert np.abs(picture - reference)[smooth].mean() < 0.2


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_is_its_reference(vulkan, name):
    assert_alike(PICTURES[name](vulkan), np.asarray(Image.open(FOLDER / f"{name}.png")))


@pytest.mark.parametrize(
    ("one", "other"), [("plastic", "metal"), ("every_map", "every_map_with_tangents"), ("cut_out", "blended")]
)
def test_the_comparison_tells_similar_pictures_apart(one, other):
    with pytest.raises(AssertionError):
        assert_alike(*(np.asarray(Image.open(FOLDER / f"{name}.png")) for name in (one, other)))
