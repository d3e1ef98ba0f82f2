"""The readers on public sample files, against counts and bounds on which other readers agree."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.io.inspection import draws_of, triangle_areas
from vsgpy.errors import LoadError
from vsgpy.io import load
from vsgpy.scene import summarize

MODELS = Path(__file__).resolve().parents[2].parent / "shared" / "data" / "models"
EXPECTED = json.loads((MODELS / "expected.json").read_text())
REFUSED = {
    "gltf/Box_Draco.glb": "KHR_draco_mesh_compression",
    "gltf/BoxMeshopt.glb": "EXT_meshopt_compression",
    "gltf/Fox_meshopt.glb": "EXT_meshopt_compression",
}


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - REFUSED.keys()))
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


@pytest.mark.parametrize(("name", "extension"), REFUSED.items())
def test_compressed_files_are_refused_by_the_name_of_their_extension(name, extension):
    with pytest.raises(LoadError, match=extension):
        load(MODELS / name)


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
