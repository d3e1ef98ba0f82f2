"""vsgpy ortho: its messages, what it refuses, and that it loses nothing."""

import shutil
import sys

import numpy as np
import pytest

import vsgpy as vsg
from tests.cli.running import run
from tests.files import write
from tests.io.writers import RED, obj_text, picture, textured_obj
from tests.ortho.maps import FACES, assert_heights, ground, on_earth, ortho, read_map, square, survey, tileset
from tests.programs import ROOT, python
from vsgpy.ortho import write_ortho


@pytest.fixture
def out(tmp_path):
    """A folder that holds earlier outputs."""
    for name in "photo.tif", "heights.tif":
        write(tmp_path / "out" / name, "old")
    return tmp_path / "out"


def assert_untouched(folder):
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {
        "photo.tif": b"old",
        "heights.tif": b"old",
    }


def test_a_survey_replaces_earlier_outputs(tmp_path, out):
    _, finest = survey(tmp_path / "survey")
    result = ortho(out, tmp_path / "survey", "--resolution", 0.5)
    assert "160 x 160 pixels of 0.5 m, in EPSG:32632" in result.stdout and not result.stderr
    assert sorted(path.name for path in out.iterdir()) == ["heights.tif", "photo.tif"]
    assert_heights(read_map(out), finest)


def test_failed_tiles_leave_the_finest_that_loaded(tmp_path, out):
    coarse, finest = survey(tmp_path / "survey")
    (tmp_path / "survey/Data/T0/F0.osgb").unlink()
    write(tmp_path / "survey/Data/T1/F1.osgb", "damaged")
    write(tmp_path / "survey/Data/T2/T2.osgb", "damaged")
    message = ortho(out, tmp_path / "survey", "--resolution", 1, status=1).stderr
    assert "3 tiles failed to load" in message and "F0.osgb" in message
    found = read_map(out)
    assert_heights(found, coarse, where=found.y < 5_300_040)
    assert_heights(found, finest[finest[:, :, 0].max(axis=1) <= 500_040], where=found.y > 5_300_040)


def test_a_failed_tile_of_a_tileset_leaves_its_parent(tmp_path, out):
    points, faces = ground(0, 0, 30, 1)
    path, _ = tileset(tmp_path / "tiles", [ground(0, 0, 30, 6)], coarse=(points, faces))
    (tmp_path / "tiles/0.glb").unlink()
    assert "1 tile failed to load" in ortho(out, path, "--resolution", 2, status=1).stderr
    assert_heights(read_map(out), points[faces])


@pytest.mark.parametrize(
    ("options", "axes"), [((), [(1, 0, 0), (0, 0, 1), (0, -1, 0)]), (("--up", "z"), np.eye(3))]
)
def test_a_plain_mesh_has_no_system(options, axes, tmp_path, out):
    points, faces = ground(-10, 5, 30, 5)
    path = write(tmp_path / "mesh.obj", obj_text(points @ np.transpose(axes), faces))
    message = ortho(out, path, "--resolution", 1, *options).stderr
    assert "the map has no reference system" in message and f"with {'z' if options else 'y'} up" in message
    found = read_map(out)
    assert found.crs is None
    assert_heights(found, points[faces])


@pytest.mark.parametrize(("side", "north"), [(90, 0), (20, 5_300_000)], ids=["flat", "at map coordinates"])
def test_a_scan_with_z_up_is_known_in_a_format_that_has_y_up(side, north, tmp_path, out):
    points, faces = ground(0, 0, side, 5)
    points[:, 1] += north
    path = write(tmp_path / "scan.obj", obj_text(points, faces))
    assert "with z up" in ortho(out, path, "--resolution", 1).stderr
    assert_heights(read_map(out), points[faces])


@pytest.mark.parametrize("system", ["LOCAL", "Site grid", "EPSG:999999"])
def test_a_survey_in_no_known_system_keeps_its_origin(system, tmp_path, out):
    _, finest = survey(tmp_path, system, (1000, 2000, 30))
    assert "the map has no reference system" in ortho(out, tmp_path, "--resolution", 1).stderr
    found = read_map(out)
    assert found.crs is None
    assert_heights(found, finest)


def test_data_that_names_no_system_is_taken_to_be_in_the_given_one(tmp_path, out):
    corners = square(500_000, 5_300_000, 400).positions
    path = write(tmp_path / "mesh.obj", obj_text(corners, FACES))
    assert not ortho(out, path, "--resolution", 1, "--up", "z", "--crs", "EPSG:25832").stderr
    found = read_map(out)
    assert (found.crs.to_epsg(), found.bounds) == (25832, (500_000, 5_300_000, 500_010, 5_300_010))


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        *(
            (("--resolution", each), 2, "a positive number of metres")
            for each in ("0", "-1", "nan", "inf", "5cm")
        ),
        *((("--resolution", each), 1, "GiB of disk space") for each in ("1e-5", "1e-12", "1e-320")),
        (("--resolution", "1e9"), 1, "would show nothing"),
        (("--resolution", "125"), 1, "nothing of it lies under the centre of any pixel"),
        (("--crs", "EPSG:4326"), 2, "not a projected system"),
        (("--crs", "nonsense"), 2, "no known reference system"),
        (("--up", "y"), 1, "says which way is up"),
        (("--heights", "out/../out/photo.tif"), 2, "the same file"),
        (("--heights", "heights.png"), 2, "ends in .tif"),
        (("--heights", "missing/heights.tif"), 1, "cannot write missing/heights.tif"),
    ],
)
def test_refusals(options, status, cause, tmp_path, out, monkeypatch):
    survey(tmp_path / "survey", origin=(500_100, 5_300_100, 0), side=20, cells=2)
    monkeypatch.chdir(tmp_path)
    assert cause in ortho(out, "survey", "--resolution", 1, *options, status=status).stderr
    assert_untouched(out)


def test_heights_that_need_a_missing_geoid_are_refused(tmp_path, out):
    points, faces = ground(0, 0, 30, 1)
    path, _ = tileset(tmp_path, [(on_earth(points, 47, 9), faces)])
    crs = "+proj=utm +zone=32 +datum=WGS84 +geoidgrids=absent.tif +vunits=m"
    assert "has no grid" in ortho(out, path, "--resolution", 1, "--crs", crs, status=1).stderr


def test_an_output_may_not_be_an_input(out):
    assert "is an input" in ortho(out, out / "heights.tif", "--resolution", 1, status=2).stderr
    assert_untouched(out)


def test_an_output_may_not_be_a_texture_of_the_input(tmp_path):
    texture = write(tmp_path / "photo.tif", original := picture([[RED]], "TIFF"))
    path = textured_obj(tmp_path, b"", "map_Kd photo.tif")
    assert "photo.tif is an input" in ortho(tmp_path, path, "--resolution", 0.1, status=2).stderr
    assert texture.read_bytes() == original and not (tmp_path / "heights.tif").exists()


def test_a_map_that_would_fill_the_disk_is_refused_before_any_drawing(out, monkeypatch):
    usage = shutil.disk_usage(out)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=10**6))
    with pytest.raises(ValueError, match=r"1,000 x 1,000 pixels and need 0.01\d+ GiB"):
        write_ortho(square(), out / "photo.tif", resolution=0.01, up=(0, 0, 1), progress=pytest.fail)


@pytest.mark.parametrize("paged_roots", [True, False])
def test_volumes_that_are_too_small_do_not_let_such_a_map_through(paged_roots, tmp_path, out, monkeypatch):
    usage = shutil.disk_usage(out)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=10**7))
    survey(tmp_path / "survey")  # its files give tiles of 40 m a radius of under 1 m
    scene = vsg.load(tmp_path / ("survey" if paged_roots else "survey/Data/T0/T0.osgb"))
    with pytest.raises(ValueError, match="GiB of disk space"):
        write_ortho(scene, out / "photo.tif", resolution=0.01, progress=lambda _: pytest.fail("it began"))


def test_nothing_to_map(out):
    lines = vsg.VertexIndexDraw([(0, 0, 0), (1, 1, 1)], topology="lines")
    with pytest.raises(ValueError, match="no triangles or points"):
        write_ortho(lines, out / "photo.tif", resolution=1)


def test_a_missing_extra_is_named_before_any_work(out, monkeypatch):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    assert "pip install 'vsgpy[ortho]'" in ortho(out, "absent.obj", "--resolution", 1, status=1).stderr
    assert "orthophoto" in run("--help").stdout


@pytest.mark.parametrize("moment", [0.1, 0.75, 0.99])
def test_ctrl_c_leaves_the_old_files(moment, out, vulkan):
    def interrupt(fraction):
        if fraction > moment:
            raise KeyboardInterrupt

    files = out / "photo.tif", out / "heights.tif"
    with pytest.raises(KeyboardInterrupt):
        write_ortho(square(), *files, resolution=0.03, up=(0, 0, 1), device=vulkan, progress=interrupt)
    assert_untouched(out)


def test_a_disk_that_fills_at_any_point_leaves_the_old_files(out):
    """GDAL does not report all of these. The limit on a file's size starts once the scratch file is complete."""
    program = """
import resource, shutil, sys, tempfile, numpy as np, vsgpy as vsg
from pathlib import Path
from vsgpy.ortho import write_ortho

random = np.random.default_rng(0)
cloud = vsg.VertexIndexDraw(random.uniform(0, 300, (99_000, 3)), colors=random.random((99_000, 3)), topology="points")
with tempfile.TemporaryDirectory() as folder:
    write_ortho(cloud, Path(folder, "whole.tif"), resolution=1)
    size = Path(folder, "whole.tif").stat().st_size
for limit in 100, size // 2, size * 7 // 8, size - 2000, size - 100, size - 1:
    def fill(fraction):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit if fraction > 0.71 else -1, -1))
    fill(0)
    try:
        write_ortho(cloud, sys.argv[1], resolution=1, progress=fill)
    except vsg.Error as error:
        print(error)
"""
    result = python("-c", program, out / "photo.tif", cwd=ROOT)
    assert result.stdout.count("cannot write") == 6, result.stderr
    assert_untouched(out)
