"""Whatever vsgpy saves replaces an existing file only when it is complete."""

import errno
import os
import resource
import stat
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import trimesh
from click.testing import CliRunner

import vsgpy as vsg
from tests.files import contents
from vsgpy.atomic import replace_all, replacing
from vsgpy.bench import cases, measure, new_figure, save_plot
from vsgpy.cli import main
from vsgpy.schedule import Schedule, System
from vsgpy.ui.tools.screenshot import save_new


@contextmanager
def full_disk():
    """No file can grow past a few bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def frame():
    ones = np.ones((8, 8, 4), np.uint8)
    arrays = ones, np.float32(ones[..., 0]), np.float32(ones[..., :3]), np.uint32(ones[..., 0])
    return vsg.Frame((8, 8), vsg.Camera.look_at((0, 0, 5), (0, 0, 0)), None, *arrays)


def save_trace(path):
    with Schedule() as schedule:
        schedule.add(System("a", run=lambda tick: None))
        schedule.profiler.start()
        schedule.run_frame()
        schedule.profiler.export_chrome_trace(path)


def save_report(path):
    with vsg.MockDevice() as device:
        save_plot(new_figure(), [measure(device, next(iter(cases([1]))), 1)], path)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("color.png", frame().save),
        ("arrays.npz", frame().save),
        ("depth.png", frame().save_depth),
        ("normal.png", frame().save_normal),
        ("id.png", frame().save_id),
        ("trace.json", save_trace),
        ("plot.svg", save_report),
    ],
)
def test_a_save_that_fails_leaves_the_old_file(tmp_path, name, save):
    save(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(OSError, match="File too large"), full_disk():
        save(tmp_path / name)
    assert contents(tmp_path) == before and len(before[name]) > 20


def test_a_screenshot_that_fails_leaves_nothing(tmp_path):
    first = save_new(frame(), tmp_path)
    with pytest.raises(OSError, match="File too large"), full_disk():
        save_new(frame(), tmp_path)
    assert list(tmp_path.iterdir()) == [first]


def test_an_interrupted_save_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a": b"old"}


def test_a_save_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.png", tmp_path / "link.png"
    real.touch(0o600)
    link.symlink_to(real)
    frame().save(link)
    assert (
        link.is_symlink() and real.read_bytes()[1:4] == b"PNG" and stat.S_IMODE(real.stat().st_mode) == 0o600
    )


def test_a_write_protected_file_is_not_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "a.png").touch(0o444)
    monkeypatch.setattr(
        os, "access", lambda path, mode: path.stat().st_mode & 0o200
    )  # root may write anything
    with pytest.raises(PermissionError):
        frame().save(path)
    assert contents(tmp_path) == {"a.png": b""}


def test_an_error_names_the_callers_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere/a\.png"):
        frame().save(tmp_path / "nowhere/a.png")


@pytest.mark.parametrize("hard_links", [True, False])
def test_files_are_put_back_when_a_later_one_cannot_be_moved(tmp_path, monkeypatch, hard_links):
    (scratch := tmp_path / "scratch").mkdir()
    (out := tmp_path / "out").mkdir()
    (out / "a").write_bytes(b"old")
    for name in "ab":
        (scratch / name).write_bytes(b"new")

    def refuse(*paths):
        raise OSError(errno.EPERM, "no hard links here")

    if not hard_links:
        monkeypatch.setattr(os, "link", refuse)
    with pytest.raises(FileNotFoundError):
        replace_all({out / name: scratch / name for name in "abc"})
    assert contents(out) == {"a": b"old"}


@pytest.fixture
def render(tmp_path, monkeypatch):
    trimesh.creation.box().export(tmp_path / "m.stl")
    monkeypatch.chdir(tmp_path)
    return lambda *options: CliRunner().invoke(main, ["render", "m.stl", "--size", "8x8", *options])


def test_render_changes_no_file_if_one_cannot_be_replaced(tmp_path, render, monkeypatch):
    for name in "a.png", "b.png":
        Path(name).write_bytes(b"old")
    before, rename = contents(tmp_path), os.replace

    def held_open(source, target):  # as on Windows, while another program shows the file
        if Path(target).name == "b.png":
            raise PermissionError(errno.EACCES, "Access is denied", str(source), None, str(target))
        rename(source, target)

    monkeypatch.setattr(os, "replace", held_open)
    result = render("-o", "a.png", "--depth", "b.png")
    assert result.exit_code == 1 and "b.png: Access is denied" in result.stderr
    assert contents(tmp_path) == before


def test_render_refuses_two_names_for_one_file(render):
    Path("a.png").write_bytes(b"old")
    Path("b.png").symlink_to("a.png")
    result = render("-o", "a.png", "--depth", "b.png")
    assert result.exit_code == 1 and "the same file" in result.stderr and Path("a.png").read_bytes() == b"old"


def test_a_pipe_is_written_to_and_not_replaced(render):
    os.mkfifo("pipe.png")
    with os.fdopen(os.open("pipe.png", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert render("-o", "pipe.png").exit_code == 0
        assert pipe.read()[1:4] == b"PNG" and Path("pipe.png").is_fifo()
