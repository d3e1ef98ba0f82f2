"""The doctor times the workloads that benchmarks/ defines."""

import runpy
import sys

import numpy as np
import pytest

from benchmarks import workload
from tests.programs import ROOT
from vsgpy.doctor import timings, workloads
from vsgpy.doctor.results import Fact, Finding
from vsgpy.doctor.rig import Rig


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.setitem(sys.modules, "workload", workload)
    return lambda name: runpy.run_path(str(ROOT / "benchmarks" / name))


def assert_same(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)


def test_the_parts_are_the_benchmarks(benchmark):
    parts, (positions, centres), theirs = workloads.Parts(30), workload.parts(30), benchmark("parts.py")
    assert_same([parts.positions, parts.eye(7)], [positions, workload.eye(30, 7)])
    assert_same(
        [parts.matrices(), parts.matrices(7)],
        map(theirs["translations"], [centres, workload.moved(centres, 7)]),
    )
    assert_same([workloads.BOX_NORMALS, workloads.BOX_INDICES], [workload.NORMALS, workload.INDICES])
    assert (parts.near, parts.far) == workload.near_far(30)
    assert (workload.SIZE, workload.FOV_Y, theirs["FRAMES"]) == (parts.SIZE, workloads.FOV_Y, timings._FRAMES)


def test_the_worlds_are_the_benchmarks(benchmark):
    robots, theirs = workloads.Robots(5), benchmark("worlds.py")
    for mesh, their_mesh in zip(robots.meshes, theirs["meshes"](), strict=True):
        assert_same(mesh, their_mesh)
    assert_same(
        [robots.matrices(3), robots.eyes(3)],
        [theirs["matrices"](*theirs["poses"](5, 3)), theirs["eyes"](5, 3)],
    )
    assert_same(
        [
            robots.colors,
            robots.FLOOR,
            robots.TARGET,
            robots.NEAR,
            robots.FAR,
            workloads.FOV_Y,
            timings._STEPS,
        ],
        map(theirs.get, ["COLORS", "FLOOR", "TARGET", "NEAR", "FAR", "FOV_Y", "STEPS"]),
    )


@pytest.mark.parametrize("is_slow", [False, True])
def test_a_slow_device_gets_one_frame_and_the_smaller_size(monkeypatch, is_slow):
    monkeypatch.setenv("VSGPY_VALIDATION", "0")
    settings = {"PART_COUNTS": (100, 121), "WORLD_COUNTS": (1, 2), "_FRAMES": 2, "_STEPS": 2}
    for name, value in (settings | {"SECONDS": 0 if is_slow else np.inf}).items():
        monkeypatch.setattr(timings, name, value)
    items = [item for job in timings.TIMINGS for item in job.run(Rig(None))]
    facts = [item for item in items if isinstance(item, Fact)]
    assert [item.passed for item in items if isinstance(item, Finding)] == [True] * (2 if is_slow else 4)
    larger = ["Left out"] if is_slow else ["121 parts", "2 worlds"]
    assert {fact.subject for fact in facts} == {"100 parts", "1 worlds", *larger}
    counts = [fact.text.split()[-2] for fact in facts if ", over " in fact.text]
    assert counts == (["1"] * 3 if is_slow else ["2"] * 6)
