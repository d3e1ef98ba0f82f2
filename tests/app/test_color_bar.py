"""The colour bar: its ticks, its colours and its place."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vsgpy as vsg
from tests.shapes import BLUE, GREEN, RED, quad
from vsgpy.app import color_bar
from vsgpy.app.ticks import ticks_between
from vsgpy.scene.typeface import Typeface

SCALE = vsg.ColorScale("stress", (10, 20), (RED, BLUE))


@pytest.fixture
def written(monkeypatch):
    """{text: its y} of what is lettered."""
    color_bar._panel.cache_clear()
    texts, write = {}, Typeface.write

    def spy(face, pen, left, middle, text, color):
        texts[text] = middle
        write(face, pen, left, middle, text, color)

    monkeypatch.setattr(Typeface, "write", spy)
    return texts


def has(pixels, color):
    return bool((pixels[..., :3] == color).all(axis=2).any())


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [
        (0, 1, "0.0 0.5 1.0"),
        (0.3, 0.1, "0.10 0.15 0.20 0.25 0.30"),
        (-3, 65535, "0 20,000 40,000 60,000"),
        (-0.9, 1.1, "-0.5 0.0 0.5 1.0"),
        (5400012.3, 5400059, "5,400,020 5,400,030 5,400,040 5,400,050"),
        (1.7e9 + 0.001, 1.7e9 + 0.035, "1,700,000,000.01 1,700,000,000.02 1,700,000,000.03"),
        (1.7e18, 1.7e18 + 2.5e13, "1.70000e18 1.70001e18 1.70002e18"),
        (-1e-9, 2.5e-9, "-1e-9 0 1e-9 2e-9"),
    ],
)
def test_ticks_are_round_and_written_in_full(low, high, labels):
    assert " ".join(ticks_between(low, high, 5).values()) == labels


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.floats(-1e300, 1e300), min_size=2, max_size=2, unique=True), st.integers(2, 9))
def test_any_range_has_ticks_that_say_their_values(ends, most):
    ticks = ticks_between(*ends, most)
    assert 2 <= len(ticks) <= max(most, 5)
    for value, label in ticks.items():
        assert min(ends) <= value <= max(ends) and float(label.replace(",", "")) == value and len(label) < 28


@pytest.mark.parametrize("ends", [(10, 20), (20, 10)])
def test_each_tick_stands_beside_the_colour_of_its_value(written, ends):
    pixels = vsg.color_bar(vsg.ColorScale("stress", ends, (RED, BLUE)), 200)
    assert pixels.shape[::2] == (200, 4) and list(written) == ["stress", "10", "12", "14", "16", "18", "20"]
    del written["stress"]
    for label, y in written.items():
        place = (float(label) - ends[0]) / (ends[1] - ends[0])
        np.testing.assert_allclose(pixels[y, 15], 255 * np.array([1 - place, 0, place, 1]), atol=2)
    assert all(abs(above - below) > 20 for above, below in pairwise(written.values()))


def test_a_nodes_legend_lists_the_categories_that_it_holds_now(written):
    classes = np.full(200_000, 2, np.uint8)
    classes[123_456] = 7
    cloud = vsg.VertexIndexDraw(np.zeros((200_000, 3)), topology="points", fields={"classification": classes})
    scene = vsg.StateGroup([cloud, quad(fields={"classification": [64, 64, np.nan, 64]})])
    scene.color_scale = "classification"
    pixels = vsg.color_bar(scene, title="Classes")
    assert list(written) == ["Classes", "2  ground", "7  low noise", "64", "other"]
    assert has(pixels, (255, 0, 255)) and not has(pixels, (235, 70, 60))
    cloud.update(123_456, fields={"classification": [6]})
    assert has(pixels := vsg.color_bar(scene), (235, 70, 60)) and not has(pixels, (255, 0, 255))


def test_long_lists_and_names_are_cut_short(written):
    pixels = vsg.color_bar(
        vsg.ColorScale("w" * 5000, colormap=dict.fromkeys(range(50), ("a\nb", GREEN))), 120
    )
    title, *labels = written
    assert len(pixels) <= 120 and pixels.shape[1] < 300 and title.endswith("w...")
    assert labels == [r"0  a\nb", r"1  a\nb", r"2  a\nb", "and 47 more"]


@pytest.mark.parametrize("channels", [3, 4])
def test_over_a_picture_it_changes_only_the_bottom_right_of_a_copy(channels):
    picture = np.full((768, 1024, channels), (9, 200, 30, 0)[:channels], np.uint8)
    bar, result = vsg.color_bar(SCALE), vsg.with_color_bar(picture, SCALE)
    rows, columns = np.nonzero((result != picture).any(axis=2))
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (478, 757, 1014 - bar.shape[1], 1013)
    np.testing.assert_array_equal(result[478:758, columns.min() : 1014], bar[..., :channels])


@pytest.mark.parametrize(("size", "fits"), [((64, 64), False), ((400, 90), False), ((120, 160), True)])
def test_it_never_hides_a_small_picture(size, fits):
    assert vsg.with_color_bar(np.zeros((*size, 4), np.uint8), SCALE).any() == fits


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vsg.color_bar(vsg.ColorScale("stress")), "no range yet"),
        (lambda: vsg.color_bar(quad()), "has no color_scale"),
        (lambda: vsg.color_bar(SCALE, 5), "height must lie"),
        (lambda: vsg.with_color_bar(np.zeros((9, 9, 3)), SCALE), "uint8"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
