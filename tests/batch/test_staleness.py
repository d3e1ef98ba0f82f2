"""What makes a model be drawn again, and what must not: warnings, and the files that tiles read."""

import errno
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import vsgpy as vsg
from tests.batch.models import SMALL, SQUARE, box, json_of, run, textured, views_in
from tests.files import write
from tests.io.robot_writers import dae, joint, link, mesh, robot_file, textured_dae
from tests.io.writers import picture
from tests.osgb.writers import write_metadata, write_tile
from tests.tiles.test_fetching_together import textured_gltf
from tests.tiles.tile_writers import save, tile
from vsgpy.io.tiles.opening import MOST_WARNINGS

pytestmark = pytest.mark.usefixtures("no_cluster")

RED, BLUE = picture([[(255, 0, 0)]]), picture([[(0, 0, 255)]])


def city(tmp_path, *textures):
    """A tileset whose one tile is paged in, and names `textures`."""
    write(tmp_path / "models/city/a.glb", textured_gltf(textures).glb())
    return save(tmp_path / "models/city", tile(None, [tile("a.glb")], 99)).parent


def survey(tmp_path):
    model = tmp_path / "models/survey"
    for name, color in ("a", (255, 0, 0)), ("b", (0, 0, 255)):
        write_tile(model / f"Data/{name}/{name}.osgb", color)
    write_metadata(model, "LOCAL")
    return model


def test_a_warning_whose_cause_is_in_the_file_causes_no_drawing_whatever_its_words(tmp_path):
    model = textured(tmp_path / "models")
    write(model, "mtllib could not be loaded.mtl\n" + SQUARE + "v nan 0 0\nf 1 2 5\n")
    report = run(tmp_path)
    assert any("could not be loaded" in message for message in report.warnings) and len(report.warnings) == 2
    assert "degraded" not in json_of(report.folders[model] / "record.json") and run(tmp_path).rendered == []


def test_a_tiles_missing_texture_causes_no_drawing_until_it_appears(tmp_path):
    model = city(tmp_path, "../shared/paint.png")
    assert "paint.png" in run(tmp_path).warnings[0] and run(tmp_path).rendered == []
    write(tmp_path / "models/shared/paint.png", RED)
    assert run(tmp_path).rendered == [model]


def test_many_harmless_warnings_do_not_hide_that_a_picture_is_degraded(tmp_path, monkeypatch):
    model, read_bytes = city(tmp_path, *(f"{n}.png" for n in range(MOST_WARNINGS + 1))), Path.read_bytes
    locked = write(model / f"{MOST_WARNINGS}.png", RED)

    def read(path):
        if path == locked:
            raise PermissionError(errno.EACCES, "Permission denied")
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", read)
    assert "Permission denied" in json_of(run(tmp_path).folders[model] / "record.json")["degraded"]


@pytest.mark.parametrize("part", ["texture", "tile", "linked root"])
def test_an_edit_outside_a_paged_models_folder_is_a_change(tmp_path, part):
    outside = tmp_path / "elsewhere"
    if part == "linked root":
        model = survey(tmp_path)
        shutil.rmtree(model / "Data/a")
        (model / "Data/b").rename(outside)
        (model / "Data/b").symlink_to(outside)
    elif part == "tile":
        write(outside / "a.glb", textured_gltf(["paint.png"]).glb())
        write(outside / "paint.png", RED)
        model = save(tmp_path / "models/city", tile(None, [tile("../../elsewhere/a.glb")], 99)).parent
    else:
        write(outside / "paint.png", RED)
        model = city(tmp_path, "../../elsewhere/paint.png")
    settings = replace(SMALL, views=4)
    before = views_in(run(tmp_path, settings, root=tmp_path).folders[model])
    assert run(tmp_path, settings, root=tmp_path).rendered == []
    if part == "linked root":
        write_tile(outside / "b.osgb", (0, 255, 0))
    else:
        write(outside / "paint.png", BLUE)
    report = run(tmp_path, settings, root=tmp_path)
    assert report.rendered == [model] and views_in(report.folders[model]) != before


@pytest.mark.parametrize("left", ["an empty folder", "a dead link", "a link to an empty folder"])
def test_a_root_that_is_away_makes_no_hole_in_the_pictures(tmp_path, left):
    model, mount = survey(tmp_path), tmp_path / "mount"
    folder, root = run(tmp_path).folders[model], model / "Data/a"
    whole = views_in(folder)
    root.rename(tmp_path / "away")
    if left != "a dead link":
        (root if left == "an empty folder" else mount).mkdir()
    if left != "an empty folder":
        root.symlink_to(mount)
    for _ in range(2):
        assert "Data/a is out of reach" in run(tmp_path).failures[model] and views_in(folder) == whole
    root.rmdir() if left == "an empty folder" else root.unlink()
    (tmp_path / "away").rename(root)
    report = run(tmp_path)
    assert report.folders == {model: folder} and not report.rendered
    assert "stale" not in json_of(folder / "record.json")


def test_deleted_roots_and_folders_that_were_always_empty_need_no_flag(tmp_path):
    model = survey(tmp_path)
    run(tmp_path)
    (model / "Data/unused").mkdir()
    write_tile(model / "Data/c/c.osgb")
    assert run(tmp_path).rendered == [model]
    shutil.rmtree(model / "Data/a")
    assert run(tmp_path).rendered == [model] and run(tmp_path).rendered == []


@pytest.mark.parametrize("make", [survey, lambda tmp_path: city(tmp_path, "a.png")], ids=["OSGB", "tiles"])
def test_a_paged_model_that_has_a_listener_still_pickles(tmp_path, make):
    model = vsg.load(make(tmp_path), on_search=lambda search: None)
    assert (vsg.summarize(pickle.loads(pickle.dumps(model))).extent == vsg.summarize(model).extent).all()


def test_a_view_that_shows_nothing_is_a_warning_and_is_not_drawn_again(tmp_path):
    model = box(tmp_path / "models/m.stl")
    settings = replace(SMALL, views=[vsg.Camera.look_at((0, 0, 9), (0, 0, z)) for z in (0, 20)])
    (message,) = run(tmp_path, settings).warnings
    assert message.startswith(f"{model}: view 1 shows nothing") and run(tmp_path, settings).rendered == []


def test_a_robot_is_drawn_again_when_a_mesh_its_texture_or_its_package_changes(tmp_path):
    model = robot_file(tmp_path / "models", link("a", mesh("package://pkg/meshes/a.dae")))
    write(tmp_path / "models/rig.urdf.xacro", "<robot/>")
    for folder in "one", "two":
        write(tmp_path / folder / "meshes/a.dae", textured_dae("../wood.png"))
        write(tmp_path / folder / "wood.png", RED)

    def drawn(folder):
        report = run(tmp_path, packages={"pkg": tmp_path / folder})
        assert not report.failures and not report.warnings
        return report.rendered

    assert drawn("one") == [model] and drawn("one") == []
    write(tmp_path / "one/wood.png", BLUE)
    assert drawn("one") == [model]
    write(tmp_path / "one/meshes/a.dae", dae())
    assert drawn("one") == [model] and drawn("one") == []
    assert drawn("two") == [model] and drawn("two") == []


def test_a_robot_in_its_own_package_is_drawn_again_when_a_mesh_changes(tmp_path):
    links = link("a", mesh(f"package://{tmp_path.name}/x/y/a.stl")), link("b", mesh("../b.stl"))
    model = robot_file(tmp_path / "models", *links, joint("j", "a", "b"))
    meshes = [box(tmp_path / name) for name in ("x/y/a.stl", "b.stl")]
    assert run(tmp_path).rendered == [model] and run(tmp_path).rendered == []
    for path in meshes:
        box(path, (3, 3, 3))
        assert run(tmp_path).rendered == [model]
