"""Finished outputs stay until there is a complete replacement, and what is not current is never called so."""

import errno
import os
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import ImageFile

import vsgpy as vsg
from benchmarks.city_generator import write_city
from tests.batch.models import (
    SMALL,
    SQUARE,
    box,
    contents,
    json_of,
    run,
    stamps,
    textured,
    views_in,
    with_a_failing_tile,
)
from tests.files import write
from tests.io.writers import picture
from tests.project.test_saving import full_disk
from vsgpy.cli import main

pytestmark = pytest.mark.usefixtures("no_cluster")


@pytest.fixture
def command(tmp_path):
    def command(*options):
        arguments = ["batch", str(tmp_path / "models"), "-o", str(tmp_path / "out"), "--size", "16x12"]
        return CliRunner().invoke(main, [*arguments, *options], catch_exceptions=False)

    return command


@contextmanager
def away(path, tmp_path):
    path.rename(tmp_path / "away")
    yield
    (tmp_path / "away").replace(path)


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def record_in(folder):
    return json_of(folder / "record.json")


def test_an_empty_subfolder_keeps_its_outputs_until_they_are_removed_on_request(tmp_path, command):
    for name in "a.stl", "share/b.stl", "share/c.stl":
        box(tmp_path / "models" / name)
    command()
    before = contents(tmp_path / "out")
    (tmp_path / "models/share").rename(tmp_path / "away")
    (tmp_path / "models/share").mkdir()
    for options in [], ["--keep-orphans"], ["--replace"]:
        assert command(*options).stdout == "0 rendered, 1 up to date, 0 failed\n"
        assert contents(tmp_path / "out") == before
    assert command("--remove-orphans").stdout == "0 rendered, 1 up to date, 0 failed, 2 removed\n"
    assert [path.name[:5] for path in (tmp_path / "out").iterdir()] == ["a.stl"]


def test_a_folder_behind_a_dead_link_holds_no_orphans(tmp_path):
    for name in "a.stl", "share/b.stl":
        box(tmp_path / "models" / name)
    run(tmp_path)
    (tmp_path / "models/share").rename(tmp_path / "away")
    (tmp_path / "models/share").symlink_to(tmp_path / "unmounted")
    assert run(tmp_path, keep_orphans=False).removed == []


@pytest.mark.parametrize("options", [[], ["--replace", "--remove-orphans"]])
def test_a_link_whose_target_is_away_fails_and_keeps_its_outputs(tmp_path, command, options):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/m.stl").symlink_to(box(tmp_path / "share/m.stl"))
    command()
    before = contents(tmp_path / "out")
    with away(tmp_path / "share", tmp_path):
        result = command(*options)
    assert result.exit_code == 1 and "m.stl: there is no such file" in result.stderr
    assert contents(tmp_path / "out") == before and command().stdout == "0 rendered, 1 up to date, 0 failed\n"


def test_other_settings_are_refused_by_name_until_replace_is_given(tmp_path, command):
    box(tmp_path / "models/m.stl")
    command("--views", "3", "--outputs", "color,depth")
    before = contents(tmp_path / "out")
    box(tmp_path / "models/added.stl")
    result = command()
    assert result.exit_code == 1 and contents(tmp_path / "out") == before
    assert "(views: 3 before, 1 now; outputs: color,depth before, color now)" in result.stderr
    assert "--replace" in result.stderr and command("--replace").exit_code == 0
    assert (
        sorted(path.name for path in views_in(tmp_path / "out")) == ["0000.color.png"] * 2 + ["0000.json"] * 2
    )


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("size", {"size": (9, 9)}),
        ("background", {"background": (1, 1, 1)}),
        ("samples", {"samples": 1}),
        ("elevation", {"elevation": 3}),
        ("format", {"format": "npz"}),
        ("depth_scale", {"depth_scale": 10}),
        ("cameras", {"views": [vsg.Camera.look_at((0, 0, 5), (0, 0, 0))] * 2}),
    ],
)
def test_every_setting_needs_replace_even_for_a_model_that_changed(tmp_path, name, change):
    model = box(tmp_path / "models/m.stl")
    run(tmp_path)
    before = contents(tmp_path / "out")
    box(model, (3, 2, 1))
    with pytest.raises(vsg.Error, match=f"{name}: .* before, .* now"):
        run(tmp_path, replace(SMALL, **change))
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    "change", [{"views": 1}, {"size": (9, 9)}, {"outputs": ["color"]}, {"format": "npz"}]
)
def test_pictures_whose_record_is_damaged_are_not_given_up_to_other_settings(tmp_path, change):
    model = box(tmp_path / "models/m.stl")
    folder = run(tmp_path).folders[model]
    before = contents(folder)
    write(folder / "record.json", bytes(100))
    with pytest.raises(vsg.Error, match=f"{next(iter(change))}: "):
        run(tmp_path, replace(SMALL, **change))
    assert run(tmp_path).rendered == [model] and contents(folder) == before


def test_a_record_that_cannot_be_read_is_not_taken_for_none(tmp_path, monkeypatch):
    model = box(tmp_path / "models/m.stl")
    run(tmp_path)
    before = contents(tmp_path / "out")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", raising(OSError(errno.EIO, "Input/output error")))
        report = run(tmp_path, replace(SMALL, background=(1, 1, 1)))
    assert "Input/output error" in report.failures[model] and contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    "cause", ["do not fit", "No space left", "Access is denied", "m.ply: line 1", "memory"]
)
def test_a_redraw_that_fails_leaves_the_old_outputs_and_calls_them_stale(tmp_path, monkeypatch, cause):
    model, settings, rename = box(tmp_path / "models/m.ply"), replace(SMALL, depth_scale=1000), os.replace
    folder = run(tmp_path, settings).folders[model]
    before, views = contents(folder), views_in(folder)

    def held_open(source, target):
        if Path(target) == folder / "0001.depth.png":
            raise PermissionError(errno.EACCES, "Access is denied")
        rename(source, target)

    box(model, (100, 200, 300) if cause == "do not fit" else (3, 2, 1))
    with monkeypatch.context() as patch:
        if cause == "No space left":
            patch.setattr(vsg.Frame, "save_depth", raising(OSError(errno.ENOSPC, cause)))
        elif cause == "Access is denied":
            patch.setattr(os, "replace", held_open)
        elif cause == "memory":
            patch.setattr(vsg.Frame, "save", raising(MemoryError()))
        elif cause == "m.ply: line 1":
            write(model, "nonsense")
        report = run(tmp_path, settings)
    assert cause in report.failures[model] and report.failures[model].endswith("stay, and are stale.")
    assert views_in(folder) == views and "has changed" in record_in(folder)["stale"] and not report.folders
    box(model)
    assert run(tmp_path, settings).rendered == [] and contents(folder) == before


def test_a_failure_under_replace_leaves_the_old_outputs_too(tmp_path):
    model = box(tmp_path / "models/m.stl")
    folder = run(tmp_path).folders[model]
    views = views_in(folder)
    report = run(tmp_path, replace(SMALL, views=1, depth_scale=1e6), replace=True)
    assert "stale" in report.failures[model] and record_in(folder)["stale"] and views_in(folder) == views


def test_a_disk_too_full_even_for_the_record_misleads_no_later_run(tmp_path):
    model = box(tmp_path / "models/m.stl")
    folder = run(tmp_path).folders[model]
    before = contents(folder)
    box(model, (3, 2, 1))
    with full_disk():
        report = run(tmp_path)
    assert "cannot write to" in report.failures[model] and "stale" in report.failures[model]
    assert contents(folder) == before and run(tmp_path).rendered == [model]


def test_a_batch_that_stops_says_what_is_stale(tmp_path):
    model = box(tmp_path / "models/m.stl")
    folder = run(tmp_path).folders[model]
    box(model, (3, 2, 1))
    with pytest.raises(vsg.Error, match=r"(?s)no such card.*outputs of 1 model stay, and are stale"):
        run(tmp_path, device="no such card")
    assert record_in(folder)["stale"] and len(views_in(folder)) == 6


def test_memory_that_runs_out_in_a_texture_is_a_failure_that_names_memory(tmp_path, monkeypatch):
    model = textured(tmp_path / "models")
    with monkeypatch.context() as patch:
        patch.setattr(ImageFile.ImageFile, "load", raising(MemoryError()))
        report = run(tmp_path)
    assert "ran out of memory" in report.failures[model] and contents(tmp_path / "out") == {}
    assert run(tmp_path).rendered == [model]


@pytest.fixture(params=["a tile fails", "memory limits the detail", "a texture cannot be read"])
def trouble(request, tmp_path, monkeypatch):
    """A model, and a context in which it is drawn degraded although none of its files has changed."""
    model, read_bytes = tmp_path / "models/city", Path.read_bytes
    write_city(model, levels=2)
    if request.param == "a texture cannot be read":
        model = textured(tmp_path / "models")
        (tmp_path / "models/city").rename(tmp_path / "unused")
    unreadable = "paint.png" if model.is_file() else max(model.rglob("*.glb")).name

    def read(path):
        if path.name == unreadable:
            raise PermissionError(errno.EACCES, "Permission denied")
        return read_bytes(path)

    def cramped(*arguments):
        return vsg.Renderer(*arguments, memory_budget=300_000)

    @contextmanager
    def troubled():
        with monkeypatch.context() as patch:
            if request.param == "memory limits the detail":
                patch.setattr(
                    "vsgpy.batch.drawer.Renderer", lambda *a, **o: vsg.Renderer(*a, **o) if o else cramped(*a)
                )
            else:
                patch.setattr(Path, "read_bytes", read)
            yield

    return model, troubled


DETAILED = replace(SMALL, views=1, size=(320, 240))


def test_a_degraded_picture_is_drawn_again_by_the_next_run(tmp_path, trouble):
    model, troubled = trouble
    with troubled():
        report = run(tmp_path, DETAILED)
    folder = report.folders[model]
    coarse = views_in(folder)
    assert record_in(folder)["degraded"] and "the next run draws it again" in report.warnings[-1]
    assert run(tmp_path, DETAILED).rendered == [model] and views_in(folder) != coarse
    assert (
        record_in(folder).keys().isdisjoint({"degraded", "stale"}) and run(tmp_path, DETAILED).rendered == []
    )


def test_a_degraded_picture_replaces_a_whole_one_only_on_request(tmp_path, trouble):
    model, troubled = trouble
    folder = run(tmp_path, DETAILED).folders[model]
    whole = views_in(folder)
    write(model / "note" if model.is_dir() else model, "mtllib paint.mtl\n# edited\n" + SQUARE)
    with troubled():
        message = run(tmp_path, DETAILED).failures[model]
    assert "incomplete" in message and "--replace" in message and "stale" in message
    assert views_in(folder) == whole and record_in(folder)["stale"]
    with troubled():
        assert run(tmp_path, DETAILED, replace=True).rendered == [model]
    assert views_in(folder) != whole and record_in(folder)["degraded"]


def test_failed_tiles_count_even_when_their_log_is_silenced(tmp_path, monkeypatch, caplog):
    model = box(tmp_path / "models/m.stl")
    caplog.set_level("CRITICAL", "vsgpy.paging")
    monkeypatch.setattr("vsgpy.batch.drawer.load", lambda path, **_: with_a_failing_tile(vsg.load(path)))
    assert record_in(run(tmp_path).folders[model])["degraded"]


@pytest.mark.parametrize("linked", [True, False])
def test_a_texture_that_is_away_does_not_turn_the_pictures_grey(tmp_path, linked):
    model, share = textured(tmp_path / "models"), tmp_path / "models/share"
    write(share / "red.png", picture([[(255, 0, 0)]]))
    if linked:
        (tmp_path / "models/paint.png").unlink()
        (tmp_path / "models/paint.png").symlink_to(share / "red.png")
    else:
        write(tmp_path / "models/paint.mtl", "newmtl paint\nmap_Kd share/red.png\n")
    folder = run(tmp_path).folders[model]
    red = views_in(folder)
    with away(share, tmp_path):
        share.mkdir()
        assert "is out of reach" in run(tmp_path).failures[model] and views_in(folder) == red
    assert run(tmp_path).folders == {model: folder} and "stale" not in record_in(folder)


def test_a_texture_that_is_deleted_is_a_change_like_any_other(tmp_path):
    model = textured(tmp_path / "models")
    run(tmp_path)
    (tmp_path / "models/paint.png").unlink()
    assert run(tmp_path).rendered == [model] and run(tmp_path).rendered == []


@pytest.mark.parametrize("name", ["0001.color.png", "0000.depth.png", "0001.json"])
def test_an_output_that_is_zero_filled_is_drawn_again(tmp_path, name):
    model = box(tmp_path / "models/m.stl")
    folder = run(tmp_path).folders[model]
    expected = contents(folder)
    write(folder / name, bytes(len(expected[Path(name)])))
    before = stamps(folder)
    assert run(tmp_path).rendered == [model] and contents(folder) == expected
    assert {path.name for path, _ in stamps(folder).items() - before.items()} == {name, "record.json"}
