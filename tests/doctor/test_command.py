"""`vsgpy doctor --full` gives its report whatever becomes of a job."""

import getpass
import multiprocessing
import platform
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.cli.running import run
from tests.doctor import faults
from tests.programs import ROOT, python, succeeded
from vsgpy.doctor import examination, worker
from vsgpy.doctor.checks import CHECKS, overlays
from vsgpy.doctor.privacy import anonymous
from vsgpy.doctor.results import Outcome
from vsgpy.doctor.rig import Job


@pytest.fixture
def full(monkeypatch):
    """It runs the command with only these jobs."""
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)

    def full(checks, timings=(), *, options=(), status):
        for name, jobs in ("CHECKS", checks), ("TIMINGS", timings):
            monkeypatch.setattr(examination, name, [Job(job.__name__, job) for job in jobs])
        result = run("doctor", "--full", *options, status=status)
        assert not multiprocessing.active_children()
        return result

    return full


def verdicts(report):
    return {
        name: verdict for verdict, name in re.findall(r"^(ok|FAILED|not run) +(\w+)", report, re.MULTILINE)
    }


def test_a_sound_machine(full, tmp_path):
    options = "--device", "0", "--save-pictures", tmp_path / "wrong"
    result = full([overlays.highlight, CHECKS[-1].run], options=options, status=0)
    for subject in (
        "Packages",
        "Python",
        "System",
        "Loader",
        "Device 0",
        "Driver",
        "Limits",
        "Memory",
        "Queues 0",
    ):
        assert re.search(rf"^{subject} +\S", result.stdout, re.MULTILINE)
    for text in (
        "subpixel_bits=",
        "multiDrawIndirect",
        "host_visible",
        "used to draw",
        "synchronisation; errors: 0, warnings: 0",
    ):
        assert text in result.stdout
    assert re.search(r"^ok +highlight +color [\d.]+/3$", result.stdout, re.MULTILINE)
    assert re.search(r"^not run +window +no display", result.stdout, re.MULTILINE)
    assert result.stdout.endswith("0 failed, 4 ok, 1 not run\n")
    assert "1/3  highlight ... ok\n" in result.stderr and not list(tmp_path.iterdir())


def test_no_failure_loses_the_report_or_the_later_jobs(full, tmp_path):
    failing = [faults.invalid_calls, faults.lose_the_device, faults.wrong_picture, faults.crash]
    options = "--save-pictures", tmp_path
    report = full([*failing, overlays.highlight], [faults.broken_layer], options=options, status=1).stdout
    assert verdicts(report) == dict.fromkeys(["list", "open", "highlight", "close", "broken_layer"], "ok") | {
        job.__name__: "FAILED" for job in failing
    }
    assert "errors: 2," in report and re.search(r"2 x error: .*VUID-VkFenceCreateInfo-flags", report)
    assert r"DeviceError: the device was lost in .../\x1b[31mcaf\xe9.so" in report
    assert "status -11" in report and "the driver's last words" in report and "in crash" in report
    assert report.count("before 0/0") == 2 and "(WRONG in 1575 of 5733 pixels)" in report
    assert report.isascii() and str(ROOT) not in report and str(Path.home()) not in report
    drawn, expected, wrong = np.hsplit(
        np.array(Image.open(tmp_path / "wrong_picture-color.png"))[: 63 * 4], 3
    )
    assert np.array_equal(np.abs(drawn.astype(int) - expected).max(axis=2) > 3, wrong[..., 0] > 0)


def test_a_warning_is_quoted_and_fails_nothing(full):
    report = full([faults.advice], status=0).stdout
    assert "errors: 0, warnings: 1" in report and "1 x warning: this is slow" in report


def test_a_hang_is_ended_and_placed(monkeypatch):
    with closing(worker.Worker(None, 100)) as running:
        for job in faults.hang, faults.freeze:
            running.run(Job("start", faults.nothing), started := Outcome("start"), validates=False)
            with monkeypatch.context() as patch:
                patch.setattr(running, "_patience", 0.6)
                patch.setattr(worker, "_GRACE_SECONDS", 100 if job is faults.hang else 0.2)
                running.run(Job("hang", job), hung := Outcome("hang"), validates=False)
            assert started.verdict == "ok" and hung.failure.startswith("it hung")
            assert ("in hang" in hung.failure) == (job is faults.hang)


def test_ctrl_c_gives_the_report_so_far(full):
    report = full([faults.nothing, faults.interrupt, overlays.highlight], [faults.crash], status=1).stdout
    assert re.search(r"^ok +nothing.*\nnot run +interrupt .*interrupted while it ran", report, re.MULTILINE)
    assert report.endswith("0 failed, 3 ok, 4 not run\n")


def test_the_checks_go_on_without_a_layer_that_crashes(full, monkeypatch):
    monkeypatch.setattr(examination, "_OPEN", examination._OPEN._replace(run=faults.broken_layer))
    report = full([faults.broken_layer], status=1).stdout
    assert "FAILED   open with validation" in report and "Validation    off" in report
    assert verdicts(report)["broken_layer"] == "ok"


def test_an_unknown_device_still_gets_a_report(full):
    report = full([faults.nothing] * 3, options=("--device", "abacus"), status=1).stdout
    assert "no device matches 'abacus'" in report and "Device 0" in report
    assert re.search("not run +the next 5 +no device could be chosen", report)


def test_saving_needs_the_full_checks(tmp_path):
    assert "needs --full" in run("doctor", "--save-pictures", tmp_path, status=2).stderr


def test_the_checks_are_imported_only_when_they_are_wanted():
    program = "import sys, vsgpy.cli.doctor; print([name for name in sys.modules if 'doctor.checks' in name])"
    assert succeeded(python("-c", program)).strip() == "[]"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('File "/home/Ada King/secret/a.py", line 3', 'File ".../a.py", line 3'),
        ("cannot open /mnt/projects/bridge/lib.so: no", "cannot open .../lib.so: no"),
        (r"at 'D:\\Users\\someone\\x.dll' and C:\work\y.dll", "at '.../x.dll' and .../y.dll"),
        (f'File "{ROOT}/vsgpy/record/task.py"', 'File "vsgpy/record/task.py"'),
        ('File "/mnt/c/Users/Grace O\'Neil Hopper/env/a.py", line 3', 'File ".../a.py", line 3'),
        (r'File "C:\Users\J\xf6rg M\xfcller\env\a.py"', 'File ".../a.py"'),
        (r"D:\OneDrive - Acme, Inc\x.dll: read/write failed", ".../x.dll: read/write failed"),
        ("ADA on mill.example.org, mill_2 or desk:10", "USER on HOST, HOST_2 or HOST:10"),
        ("adapter 1/2, see https://example.org/spec/1.3/a.html", None),
    ],
)
def test_names_and_paths_are_taken_out(monkeypatch, text, left):
    monkeypatch.setenv("HOME", "/home/Ada King")
    monkeypatch.setenv("DISPLAY", "desk:10")
    monkeypatch.setattr(getpass, "getuser", lambda: "ada")
    monkeypatch.setattr(platform, "node", lambda: "mill.example.org")
    assert anonymous(text) == (left or text)
