"""The readers on public sample files, against counts and bounds on which other readers agree."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.io.inspection import draws_of, triangle_areas
from vsgpy.io import EnvironmentLight, load
from vsgpy.scene import summarize

MODELS = Path(__file__).resolve().parents[2].parent / "shared" / "data" / "models"
EXPECTED = json.loads((MODELS / "expected.json").read_text())


@pytest.mark.parametrize("name", sorted(EXPECTED))
def test_counts_and_bounds_match(name):
    expected, root = EXPECTED[name], load(MODELS / name)
    summary = summarize(root)
    counts = summary.triangles, summary.lines, summary.points
    assert counts == (expected["triangles"], expected["lines"], expected["points"])
    bounds = np.array([expected["bounds_min"], expected["bounds_max"]])
    np.testing.assert_allclose(summary.bounds, bounds, rtol=1e-6, atol=2e-6 * np.ptp(bounds, axis=0).max())
    if "area" in expected:
        area = sum(np.linalg.norm(triangle_areas(draw), axis=1).sum() for draw in draws_of(root))
        assert area == pytest.approx(expected["area"], rel=1e-3)


def test_the_fox_walks_the_same_with_and_without_compression():
    plain, compressed = load(MODELS / "gltf/Fox/Fox.gltf"), load(MODELS / "gltf/Fox_meshopt.glb")
    rest = summarize(plain).bounds
    for fox in plain, compressed:
        assert [animation.name for animation in fox.animations] == ["Survey", "Walk", "Run"]
        fox.animations[1].apply(0.3)
    assert 1 < np.abs(summarize(plain).bounds - rest).max() < 20
    np.testing.assert_allclose(summarize(compressed).bounds, summarize(plain).bounds, atol=0.1)
    plain.animations[1].reset()
    np.testing.assert_array_equal(summarize(plain).bounds, rest)


@pytest.mark.parametrize(
    "name",
    [
        "gltf/barrel.glb",
        "gltf/Box With Spaces/Box With Spaces.gltf",
        "obj/box-windows-paths/box-windows-paths.obj",
        "obj/cube with white spaces/cube with white spaces.obj",
    ],
)
def test_textures_are_found(name):
    assert summarize(load(MODELS / name)).textures >= 1


@pytest.mark.parametrize("name", ["studio_small_03_1k.hdr", "venice_sunset_1k.hdr"])
def test_environments_have_a_key_light_above_the_horizon(name):
    light = EnvironmentLight(MODELS.parent / "environments" / name)
    assert (light.name, light.panorama.size) == (name, (1024, 512))
    assert light.panorama.key_light.towards[1] > 0
    assert light.panorama.pixels[..., :3].max() * np.float32(light.panorama.scale) > 100
