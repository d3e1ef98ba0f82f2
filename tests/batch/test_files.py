"""What a batch writes, and what a second run does about it."""

import errno
import fcntl
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import vsgpy as vsg
from benchmarks.city_generator import write_city
from tests.batch.models import SMALL, SQUARE, box, contents, json_of, run, stamps, textured
from tests.files import pixels, write
from tests.io.writers import Gltf, picture
from tests.shapes import moved, quad
from vsgpy.batch import render_batch
from vsgpy.batch.drawer import Drawer
from vsgpy.batch.fingerprint import Witness, still_holds
from vsgpy.batch.jobs import Drawn, Job, Setup
from vsgpy.batch.model_folder import ModelFolder
from vsgpy.batch.settings import Settings
from vsgpy.batch.staging import staging_in
from vsgpy.batch.view_files import write_view
from vsgpy.record.outputs import OUTPUTS

ALL = ("color", "depth", "normal", "id")


@pytest.fixture
def drawer(tmp_path, vulkan):
    """Makes the heart of a drawing process, in this one."""
    made = []

    def drawer(settings):
        made.append(Drawer(Setup(settings, tmp_path / "out", tmp_path, None, vulkan, {})))
        return made[-1]

    yield drawer
    for each in made:
        each.close()


def test_an_output_that_has_no_picture_file_is_refused(tmp_path, mock, monkeypatch):
    with vsg.Renderer(8, 8, device=mock) as renderer:
        frame = renderer.render(quad())
    monkeypatch.setitem(OUTPUTS, "disparity", OUTPUTS["depth"])
    with pytest.raises(ValueError, match="disparity output has no picture file"):
        write_view(frame, 0, Settings(outputs=["disparity"]), tmp_path, None)
    assert not list(tmp_path.iterdir())


def test_the_stated_camera_and_scale_remake_each_picture(tmp_path, vulkan):
    models = [
        box(tmp_path / "models/a/m.glb", (1e-3, 2e-3, 3e-3)),
        box(tmp_path / "models/b/m.glb", (900, 200, 300)),
    ]
    report = run(tmp_path, replace(SMALL, outputs=ALL, background=(0, 0, 0, 0)))
    assert report.rendered == models and not report.failures and not report.warnings
    for model, folder in report.folders.items():
        facts, scene = json_of(folder / "0001.json"), vsg.load(model)
        camera = vsg.Camera.from_opencv(facts["K"], facts["world_to_camera"])
        with vsg.Renderer(*facts["size"], background=(0, 0, 0, 0), device=vulkan) as renderer:
            frame = renderer.render(scene, camera, ALL)
        color, depth, normal, ids = (pixels(folder / facts["files"][name]) for name in ALL)
        hit = frame.id > 0
        assert 100 < hit.sum() < 1000 and np.abs(color.astype(int) - frame.color).max() <= 1
        assert depth.max() > 6553 and np.abs(depth - frame.depth * facts["depth_scale"]).max() < 0.55
        assert np.abs(normal / 127.5 - 1 - frame.normal)[hit].max() < 0.005 and not normal[~hit].any()
        assert np.array_equal(ids, frame.id) and facts["ids"][str(ids.max())][0] == scene.name
        assert (facts["version"], json_of(folder / "record.json")["version"]) == (1, 2)


def test_a_worker_keeps_its_pipelines_and_forgets_earlier_models(tmp_path, drawer, vulkan, monkeypatch):
    made, create = [], vulkan.create_pipeline
    monkeypatch.setattr(vulkan, "create_pipeline", lambda spec: made.append(spec) or create(spec))
    one, other = (Job(box(tmp_path / name), [], None) for name in ("one.stl", "other.stl"))
    worker = drawer(replace(SMALL, outputs=ALL, format="npz"))
    first, count = worker.run(one), len(made)
    assert isinstance(worker.run(other), Drawn)
    assert contents(worker.run(one).folder) == contents(first.folder) and len(made) == count > 0
    with np.load(first.folder / "0001.npz") as arrays:
        assert arrays["depth"].dtype == np.float32 and arrays["id"].max() == 1
        assert arrays["K"].tolist() == json_of(first.folder / "0001.json")["K"]


def test_a_given_depth_scale_is_used_or_refused(tmp_path, drawer):
    job, camera = Job(box(tmp_path / "m.stl"), [], None), vsg.Camera.look_at((0, 0, 5), (0, 0, 0))
    settings = replace(SMALL, views=[camera], depth_scale=1000)
    assert pixels(drawer(settings).run(job).folder / "0000.depth.png").max() == 3500
    refused = drawer(replace(settings, depth_scale=1e5)).run(job)
    assert refused.message.startswith(f"{job.model}: depths from 3.5") and not refused.fatal


def test_a_second_run_redoes_what_changed_and_nothing_else(tmp_path):
    models, gltf = tmp_path / "models", Gltf().show()
    changing = [
        box(models / "edited.stl"),
        textured(models / "texture"),
        textured(models / "library"),
        textured(models / "late_texture"),
        write(models / "late_library.obj", SQUARE),
        write(models / "buffer.gltf", gltf.text("buffer.bin")),
    ]
    steady, touched = write(models / "steady.obj", SQUARE), box(models / "touched.stl")
    write(models / "buffer.bin", gltf.binary)
    (models / "late_texture/paint.png").unlink()
    first = run(tmp_path)
    before = stamps(tmp_path / "out")
    from_behind, missing = sorted(first.warnings)
    assert (
        len(first.rendered) == 8
        and "buffer.gltf: view 1 shows nothing" in from_behind
        and "paint.png" in missing
    )
    assert run(tmp_path).rendered == [] and stamps(tmp_path / "out") == before

    box(changing[0], (3, 2, 1))
    write(models / "texture/paint.png", picture([[(0, 0, 255)]]))
    write(models / "library/paint.mtl", "newmtl paint\nKd 0 1 0\n")
    write(models / "late_texture/paint.png", picture([[(0, 0, 255)]]))
    write(models / "late_library.mtl", "newmtl paint\nKd 0 1 0\n")
    write(models / "buffer.bin", (np.frombuffer(gltf.binary, np.float32) * 2).tobytes())
    box(touched)
    added = box(models / "added/steady.obj")
    second = run(tmp_path)
    assert second.rendered == sorted([*changing, added]) and second.folders.items() > first.folders.items()
    assert stamps(second.folders[steady]).items() <= before.items()
    run(tmp_path, output="clean")
    assert contents(tmp_path / "out") == contents(tmp_path / "clean")


def test_only_missing_files_are_written_again(tmp_path):
    model = box(tmp_path / "models/m.stl")
    settings = replace(SMALL, views=3, outputs=ALL)
    folder = run(tmp_path, settings).folders[model]
    expected, before = contents(folder), stamps(folder)
    (folder / "0001.id.png").unlink()
    write(folder / "0002.color.png", expected[Path("0002.color.png")][:50])
    assert ModelFolder(model, folder.parent).work_left(settings, None).views == [1, 2]
    assert run(tmp_path, settings).rendered == [model] and contents(folder) == expected
    written = {path.name for path, _ in stamps(folder).items() - before.items()}
    assert written == {"0001.id.png", "0002.color.png", "record.json"}


def test_what_is_removed_on_request_is_never_a_users_file(tmp_path, no_cluster):
    kept, broken, deleted = (
        box(tmp_path / "models" / name) for name in ("kept.stl", "broken.stl", "deleted.stl")
    )
    elsewhere, out = box(tmp_path / "elsewhere.stl"), tmp_path / "out"
    folders = render_batch([tmp_path / "models", elsewhere], out, SMALL, workers=1).folders
    shutil.copytree(folders[deleted], out / "backup")
    deleted.unlink()
    elsewhere.unlink()
    assert run(tmp_path).removed == [] and folders[deleted].exists()

    for path in (
        out / "notes",
        folders[kept] / "0009.json",
        folders[kept] / "0001.color.png",
        folders[broken] / "a",
    ):
        write(path, "mine")
    write(broken, "nonsense")
    report = run(tmp_path, replace(SMALL, views=1, outputs=["color"]), replace=True, keep_orphans=False)
    assert (report.rendered, list(report.failures), report.removed) == ([kept], [broken], [deleted])
    left = {path.name: " ".join(sorted(map(str, contents(path)))) for path in out.iterdir()}
    assert left.pop("backup") == (whole := left.pop(folders[elsewhere].name)) != ""
    assert left == {
        "notes": "",
        folders[broken].name: whole.replace("record", "a record"),
        folders[kept].name: "0000.color.png 0000.json 0001.color.png 0009.json record.json",
    }


def test_damaged_and_later_records(tmp_path, drawer):
    job, precious = Job(box(tmp_path / "m.stl"), [], None), write(tmp_path / "out/precious", "mine")
    folder, drawn = ModelFolder(job.model, tmp_path / "out"), drawer(SMALL).run(job)
    folder.publish(drawn.folder, drawn.record)
    shutil.copy(folder.path / "0000.json", precious)
    outside = {"files": {"../precious": drawn.record["files"]["0000.json"]}}
    for text in "", "[]", json.dumps(drawn.record | outside), json.dumps(drawn.record | {"fingerprint": 1}):
        write(folder.path / "record.json", text)
        assert folder.work_left(SMALL, None)[:2] == ([0, 1], None)
        folder.clear()
        assert precious.exists()
    write(folder.path / "record.json", '{"version": 3}')
    with pytest.raises(vsg.Error, match="its version is 3"):
        render_batch(job.model, tmp_path / "out")


def test_a_tileset_is_drawn_and_a_missing_tile_is_told(tmp_path, drawer):
    write_city(tmp_path / "city", levels=2)
    job, worker = Job(tmp_path / "city", [], None), drawer(replace(SMALL, views=1, size=(320, 240)))
    whole = worker.run(job)
    assert whole.warnings == [] and (pixels(whole.folder / "0000.depth.png") > 0).mean() > 0.05
    lost = max(path for path in job.model.rglob("*") if path.suffix in (".glb", ".b3dm"))
    lost.unlink()
    (warning,) = worker.run(job).record["warnings"]
    assert lost.name in warning


def test_a_survey_is_framed_by_what_its_index_turns_out_to_hold(tmp_path, drawer, monkeypatch):
    survey = vsg.Model([vsg.PagedLOD([vsg.Level(lambda: moved(quad(), 500, 900))], None)])
    survey.georeference = object()
    monkeypatch.setattr("vsgpy.batch.drawer.load", lambda path, **options: survey)
    drawn = drawer(SMALL).run(Job(write(tmp_path / "survey/metadata.xml"), [], None))
    assert (pixels(drawn.folder / "0000.depth.png") > 0).mean() > 0.1


def test_a_tileset_changes_with_any_tile_but_not_with_the_output(tmp_path):
    write_city(tmp_path, levels=1)
    fingerprint = Witness(tmp_path, tmp_path / "out").fingerprint
    write(tmp_path / "out/a/0000.json")
    assert still_holds(fingerprint, tmp_path, None, tmp_path / "out")
    write(tmp_path / "tiles/7.b3dm")
    assert not still_holds(fingerprint, tmp_path, None, tmp_path / "out")


def test_a_tileset_that_is_its_own_output_folder_still_changes(tmp_path, no_cluster):
    write_city(tmp_path, levels=1)
    assert [len(render_batch(tmp_path, tmp_path, SMALL).rendered) for _ in range(2)] == [1, 0]
    write(tmp_path / "tiles/7.b3dm")
    assert render_batch(tmp_path, tmp_path, SMALL).rendered == [tmp_path]


def test_one_batch_at_a_time_and_leftovers_are_cleared(tmp_path):
    box(tmp_path / "models/m.stl")
    write(tmp_path / "out/.vsgpy-partial/killed/0000.json")
    with staging_in(tmp_path / "out") as staging:
        assert list(contents(staging.parent)) == [Path(staging.name)]
        with pytest.raises(vsg.Error, match="another batch"):
            run(tmp_path)
        assert staging.exists()
    assert contents(tmp_path / "out") == {}


def test_the_lock_is_taken_on_windows_too(tmp_path, monkeypatch):
    """The library has chosen its backend by now, so this shows only that no platform goes without it."""
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        with staging_in(tmp_path) as staging:
            with pytest.raises(vsg.Error, match="another batch"), staging_in(tmp_path):
                pass
            assert staging.exists()


def test_where_nothing_can_be_locked_batches_spare_each_others_work(tmp_path, monkeypatch):
    def no_locks(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    with staging_in(tmp_path) as first:
        work = write(first / "0000.json")
        with staging_in(tmp_path):
            pass
        assert work.exists()
    assert contents(tmp_path) == {}
