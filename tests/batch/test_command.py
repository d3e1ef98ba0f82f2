"""The command, with its local cluster."""

import fcntl
import json
import os
import pty
import signal
import struct
import subprocess
import sys
import termios
from contextlib import suppress

import psutil
import pytest
from click.testing import CliRunner

from tests.batch.models import (
    COMMAND,
    IMPORTABLE,
    box,
    contents,
    has_ended,
    held,
    json_of,
    views_in,
    wait_for,
)
from tests.files import write
from tests.programs import environment, python, succeeded, vsgpy
from vsgpy.cli import main

QUICK = ["models", "-o", "out", "--size", "32x24"]


def start(folder, *arguments, **options):
    command = [sys.executable, *COMMAND, *QUICK, *arguments]
    return subprocess.Popen(
        command, cwd=folder, env=environment(**IMPORTABLE), stdout=subprocess.PIPE, **options
    )


def finished(folder):
    return sorted(path.parent.name.rpartition("-")[0] for path in folder.glob("out/*/record.json"))


def test_a_manifest_and_cameras(tmp_path):
    box(tmp_path / "models/m.ply")
    write(tmp_path / "cameras.json", json.dumps([{"eye": [0, 0, 5], "target": [0, 0, 0], "height": 4}]))
    arguments = ["batch", "--manifest", write(tmp_path / "list", "models/*"), "--cameras", "cameras.json"]
    arguments += [*QUICK[1:], "--outputs", "depth, color", "--background", "white", "--depth-scale", "100"]
    assert succeeded(vsgpy(*arguments, cwd=tmp_path)) == "1 rendered, 0 up to date, 0 failed\n"
    assert succeeded(vsgpy(*arguments, cwd=tmp_path)) == "0 rendered, 1 up to date, 0 failed\n"
    facts = json_of(*tmp_path.glob("out/m.ply-*/0000.json"))
    assert facts["orthographic"] and facts["K"][0] == [6, 0, 15.5] and facts["depth_scale"] == 100


def test_bad_files_are_reported_and_the_rest_complete(tmp_path):
    scripts = {"a": "fine", "b": "crash", "c": "fine", "d": "raise", "e": "exit once"}
    for name, order in scripts.items():
        write(tmp_path / f"models/{name}.script", order)
    write(tmp_path / "models/f.ply", "nonsense")
    result = python(*COMMAND, *QUICK, "typo.obj", "--workers", 1, cwd=tmp_path, **IMPORTABLE)
    assert (result.returncode, result.stdout) == (1, "3 rendered, 0 up to date, 4 failed\n")
    crashed, raised, damaged, absent = result.stderr.splitlines()
    assert "b.script" in crashed and "SIGKILL" in crashed and "the decoder is confused" in crashed
    assert "d.script: KeyError" in raised and "f.ply: line 1" in damaged and "typo.obj: there is no" in absent
    assert finished(tmp_path) == ["a.script", "c.script", "e.script"] and len([*tmp_path.glob("out/*")]) == 3


def test_only_dask_listens_only_on_loopback_and_ctrl_c_ends_cleanly(tmp_path):
    box(tmp_path / "models/a.stl")
    script = write(tmp_path / "models/b.script", "hang once")
    with start(tmp_path, "--workers", "2", stderr=subprocess.PIPE, start_new_session=True) as batch:
        held(script)
        wait_for(lambda: finished(tmp_path))
        process = psutil.Process(batch.pid)
        children = process.children(recursive=True)
        sockets = [socket for each in [process, *children] for socket in each.net_connections()]
        os.killpg(batch.pid, signal.SIGINT)
        _, errors = batch.communicate()
    listening = [socket.laddr.ip for socket in sockets if socket.status == "LISTEN"]
    assert listening == ["127.0.0.1"] * 3  # the scheduler and the workers
    assert (batch.returncode, errors.strip()) == (1, b"Aborted!")
    assert children and all(has_ended(child.pid) for child in children)
    assert finished(tmp_path) == ["a.stl"] and len(list((tmp_path / "out").iterdir())) == 1
    again = python(*COMMAND, *QUICK, cwd=tmp_path, **IMPORTABLE)
    assert succeeded(again) == "1 rendered, 1 up to date, 0 failed\n"


def test_a_killed_batch_loses_nothing_and_keeps_no_lock(tmp_path):
    script = write(tmp_path / "models/m.script", "fine")
    succeeded(python(*COMMAND, *QUICK, cwd=tmp_path, **IMPORTABLE))
    before = views_in(tmp_path / "out")
    write(script, "hang once")
    with start(tmp_path) as batch:
        drawer, _ = held(script)
        second = python(*COMMAND, *QUICK, cwd=tmp_path, **IMPORTABLE)
        batch.kill()
    wait_for(lambda: has_ended(drawer))
    assert second.returncode == 1 and "another batch is writing here" in second.stderr
    assert views_in(tmp_path / "out") == before and json_of(*tmp_path.glob("out/*/record.json"))["stale"]
    again = python(*COMMAND, *QUICK, cwd=tmp_path, **IMPORTABLE)
    assert succeeded(again) == "1 rendered, 0 up to date, 0 failed\n" and len([*tmp_path.glob("out/*")]) == 1


def test_one_allowed_core_gives_one_worker(tmp_path):
    script = write(tmp_path / "models/a.script", "hang once")
    box(tmp_path / "models/b.stl")
    core = {min(os.sched_getaffinity(0))}
    with start(
        tmp_path, stderr=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, core)
    ) as batch:
        held(script)
        sockets = psutil.Process(batch.pid).net_connections()
        batch.send_signal(signal.SIGINT)
    assert [socket.status for socket in sockets].count("LISTEN") == 2  # the scheduler and the worker


def test_a_cluster_that_cannot_start_says_why(tmp_path):
    box(tmp_path / "models/m.stl")
    result = vsgpy("batch", *QUICK, cwd=tmp_path, DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION="True")
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert "cannot start a local Dask cluster" in result.stderr and "encryption required" in result.stderr


def test_a_progress_bar_on_a_terminal(tmp_path):
    box(tmp_path / "models/a.stl")
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    shown = b""
    with start(tmp_path, stderr=terminal) as batch, os.fdopen(screen, "rb", 0) as reader, suppress(OSError):
        os.close(terminal)
        while chunk := reader.read(4096):
            shown += chunk
    assert batch.returncode == 0 and b"0/1" in shown and b"1/1" in shown


def test_no_device_is_one_message(tmp_path):
    for name in "abc":
        box(tmp_path / f"models/{name}.stl")
    result = vsgpy("batch", *QUICK, "--device", "no such card", cwd=tmp_path)
    assert result.returncode == 1 and result.stderr.count("Error:") == 1 and "no such card" in result.stderr
    assert "Traceback" not in result.stderr and contents(tmp_path / "out") == {}


def test_without_dask_one_message_names_the_extra(tmp_path):
    program = (
        "import sys; sys.modules.update(dask=None, distributed=None, cloudpickle=None); import vsgpy.__main__"
    )
    result = python("-c", program, "batch", *QUICK, cwd=tmp_path)
    assert result.returncode == 1 and contents(tmp_path) == {}
    assert result.stderr == "Error: batch rendering needs Dask: pip install 'vsgpy[batch]'\n"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("-o out", 2, "--manifest"),
        ("m.stl -o out --outputs colour", 2, "outputs"),
        ("m.stl -o out --background rouge", 2, "--background"),
        ("m.stl -o out --views 2 --cameras c.json", 2, "--cameras"),
        ("m.stl -o out --workers 2 --scheduler unused://", 2, "--workers"),
        ("m.stl -o out --cameras c.json", 1, "c.json"),
        ("m.stl -o m.stl/out", 1, "cannot write to"),
    ],
)
def test_wrong_arguments(tmp_path, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(tmp_path)
    box(tmp_path / "m.stl")
    result = CliRunner().invoke(main, ["batch", *arguments.split()])
    assert result.exit_code == status and cause in result.stderr and not (tmp_path / "out").exists()
