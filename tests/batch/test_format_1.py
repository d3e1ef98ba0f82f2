"""What version 0.1.0 stored still opens.

That version wrote all of `format_1/`, from the models there, which lay in /models. While it did, one tile of
coarse.obj failed, and memory ran out in the texture of grey.obj. The pixels are that renderer's, so they are
compared only with each other.
"""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import vsgpy as vsg
from tests.batch.models import contents, json_of, views_in
from tests.files import write
from vsgpy.batch import Settings, render_batch

FIXTURES = Path(__file__).parent / "format_1"
OUTPUTS = ("color", "depth", "normal", "id")
CAMERA = vsg.Camera.look_at((0, 0, 4), (0, 0, 0))
SETTINGS = {
    "pictures": Settings(size=(16, 12), outputs=OUTPUTS),
    "arrays": Settings([CAMERA], (16, 12), OUTPUTS, format="npz"),
}

pytestmark = pytest.mark.usefixtures("no_cluster")


@pytest.fixture
def stored(tmp_path):
    """A copy, with the models' path changed in the records, and in the folders' names, which hold its hash."""
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)
    for record in list(tmp_path.glob("*/*/record.json")):
        write(record, record.read_text().replace('"/models', f'"{tmp_path}/models'))
        model = Path(json_of(record)["input"])
        record.parent.rename(
            record.parent.with_name(f"{model.name}-{hashlib.sha256(bytes(model)).hexdigest()[:16]}")
        )
    return tmp_path


@pytest.mark.parametrize("kind", SETTINGS)
def test_a_finished_folder_is_up_to_date_and_untouched(stored, kind):
    before, model = contents(stored / kind), stored / "models/whole.obj"
    report = render_batch(model, stored / kind, SETTINGS[kind])
    assert list(report.folders) == [model] and not report.rendered and contents(stored / kind) == before
    assert json_of(report.folders[model] / "record.json")["version"] == 1


def test_what_it_recorded_as_done_although_degraded_is_drawn_again(stored):
    report = render_batch(stored / "models", stored / "pictures", SETTINGS["pictures"])
    assert [model.name for model in report.rendered] == ["coarse.obj", "grey.obj"] and not report.failures
    for model in report.rendered:
        record = json_of(report.folders[model] / "record.json")
        assert record["version"] == 2 and record.keys().isdisjoint({"stale", "degraded"})


def test_a_record_that_must_change_becomes_version_2_and_loses_no_field(stored):
    (path,), model = stored.glob("pictures/whole*/record.json"), stored / "models/whole.obj"
    old, views = json_of(path), views_in(path.parent)
    write(model, "f 1 2 3\n")
    assert "stale" in render_batch(model, stored / "pictures", SETTINGS["pictures"]).failures[model]
    new = json_of(path)
    assert new.pop("stale") and new == old | {"version": 2} and views_in(path.parent) == views


def test_its_settings_are_protected_and_its_files_are_known_as_the_batchs(stored):
    arguments = stored / "models", stored / "pictures", replace(SETTINGS["pictures"], outputs=["color"])
    with pytest.raises(vsg.Error, match="outputs: color,depth,normal,id before, color now"):
        render_batch(*arguments)
    (stored / "models/grey.obj").unlink()
    render_batch(*arguments, replace=True, keep_orphans=False)
    assert (
        sorted(path.name for path in views_in(stored / "pictures"))
        == ["0000.color.png"] * 2 + ["0000.json"] * 2
    )


def test_a_views_record_and_pictures_open_as_the_manual_says():
    (folder,) = FIXTURES.glob("pictures/whole*")
    view = json_of(folder / "0000.json")
    with Image.open(folder / view["files"]["depth"]) as picture:
        depth = np.asarray(picture) / view["depth_scale"]
    camera = vsg.Camera.from_opencv(view["K"], view["world_to_camera"])
    points = vsg.Frame(tuple(view["size"]), camera, None, depth=depth).world_points()[depth > 0]
    assert len(points) > 20 and (np.abs(points) < (1.01, 1.01, 0.01)).all()  # on the square


@pytest.mark.parametrize("pattern", ["frame.npz", "arrays/*/0000.npz"])
def test_a_frames_arrays_open_whole_and_are_what_a_save_writes_now(tmp_path, pattern):
    with np.load(*FIXTURES.glob(pattern)) as file:
        old = dict(file)
    camera = vsg.Camera.from_opencv(old["K"], old["world_to_camera"])
    frame = vsg.Frame((16, 12), camera, None, *(old[name] for name in OUTPUTS))
    points = frame.world_points()[frame.id > 0]
    assert len(points) > 20 and (np.abs(points) < (1.01, 1.01, 0.01)).all()
    frame.save(tmp_path / "again.npz")
    with np.load(tmp_path / "again.npz") as new:
        assert new.keys() == old.keys() and new["version"] == 1
        for name, array in old.items():
            np.testing.assert_allclose(new[name], array, atol=1e-12, strict=True)
