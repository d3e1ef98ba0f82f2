"""Surveys and tilesets are measured and framed by boxes, not by spheres."""

import json

import numpy as np
import pytest

import vsgpy as vsg
from tests.cli.running import run
from tests.files import write
from tests.io.writers import Gltf
from tests.osgb import writers as w
from tests.tiles.tile_writers import save, tile

SLOPE = [(0, 0, 10), (100, 0, 10), (100, 100, 30), (0, 100, 30)]


def assert_extent(path, expected, mock):
    model = vsg.load(path)
    np.testing.assert_allclose(vsg.summarize(model).extent, expected, atol=1e-4)
    with vsg.Renderer(8, 8, device=mock) as renderer:
        np.testing.assert_allclose(renderer.extent(model), expected, atol=1e-4)


def test_a_survey_is_as_high_as_its_ground(tmp_path, mock):
    w.write_tile(tmp_path / "Data/A/A.osgb", positions=[*SLOPE, (0, 0, -500)])
    w.write_tile(tmp_path / "Data/B/B.osgb", positions=np.add(SLOPE, (100, 0, 5)))
    for _ in "scanned", "cached":
        assert_extent(tmp_path, [(0, 0, 10), (200, 100, 35)], mock)
    report = json.loads(run("info", tmp_path, "--json").stdout)
    assert (report["bounds_min"], report["bounds_max"]) == ([0, 0, 10], [200, 100, 35])


def test_a_root_that_only_names_files_is_measured_by_them(tmp_path, mock):
    page = w.write_tile(tmp_path / "Data/A/A_L15.osgb", positions=SLOPE)
    w.convert(tmp_path / "Data/A/A.osgb", w.paged_lod([(page.name, 0, 1e30)], sphere=(50, 50, 20, 80)))
    assert_extent(tmp_path, [(0, 0, 10), (100, 100, 30)], mock)


def test_a_root_whose_files_are_missing_is_measured_by_its_sphere(tmp_path, mock):
    (tmp_path / "A").mkdir()
    w.convert(tmp_path / "A/A.osgb", w.paged_lod([("gone.osgb", 0, 1e30)], sphere=(50, 50, 20, 80)))
    assert_extent(tmp_path, [(-30, -30, -60), (130, 130, 100)], mock)


SPHERE = {"sphere": [0, 0, 0, 50]}


@pytest.mark.parametrize(
    "root",
    [
        tile("a.glb", [tile("a.glb", boundingVolume=SPHERE)], refine="ADD", boundingVolume=SPHERE),
        tile(
            None,
            [tile(None, [tile("a.glb", boundingVolume=SPHERE)], boundingVolume=SPHERE)],
            boundingVolume=SPHERE,
        ),
        tile(
            None,
            [tile("gone.glb", boundingVolume={"box": [0.5, 0.5, 0, 0.5, 0, 0, 0, 0.5, 0, 0, 0, 0]})],
            boundingVolume=SPHERE,
        ),
    ],
    ids=["added to", "spheres under spheres", "boxes under a sphere"],
)
def test_a_tileset_of_spheres_is_measured_by_what_they_hold(tmp_path, mock, root):
    write(tmp_path / "a.glb", Gltf().show().glb())
    assert_extent(save(tmp_path, root, gltfUpAxis="Z"), [(0, 0, 0), (1, 1, 0)], mock)


@pytest.mark.parametrize("count", [1, 40])
def test_spheres_stand_in_for_tiles_that_fail_or_are_too_many(tmp_path, mock, count):
    children = [tile("gone.glb", boundingVolume={"sphere": [0, 0, 0, 2]})] * count
    assert_extent(save(tmp_path, tile(None, children, boundingVolume=SPHERE)), [(-2,) * 3, (2,) * 3], mock)
