"""The allocation benchmark compares like with like, and reports it."""

import json
import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import vsgpy as vsg
from vsgpy.bench import STRATEGIES, Case, as_table, cases, measure
from vsgpy.bench.allocation import run
from vsgpy.cli import main
from vsgpy.gpu.mock import PROFILES


def bench(*arguments):
    return CliRunner().invoke(main, ["bench", "allocation", "--repeats", "1", *map(str, arguments)])


def test_all_four_strategies_draw_the_same_picture(vulkan):
    results, pictures = zip(*(run(vulkan, case) for case in cases([49])), strict=True)
    assert len(np.unique(pictures[0].view(np.uint32))) > 8
    assert all((picture == pictures[0]).all() for picture in pictures)
    assert [result.allocations for result in results] == [3, 3, 51, 51]
    assert {result.used_bytes for result in results} == {49 * 240}


def test_ten_thousand_pooled_meshes_take_three_allocations(mock):
    assert measure(mock, Case(10_000, STRATEGIES[0]), repeats=1).allocations == 3


def test_a_row_says_when_per_object_passes_the_allocation_limit():
    minimal = PROFILES["minimal"]
    info = replace(minimal.info, limits=replace(minimal.info.limits, max_allocation_count=20))
    with vsg.MockDevice(replace(minimal, info=info)) as device:
        rows = as_table([measure(device, case, 1) for case in cases([30])]).splitlines()[2:]
    assert ["limit of 20 allocations" in row for row in rows] == [False, False, True, True]


def test_by_default_the_real_device_and_the_mock_are_measured(tmp_path):
    result = bench("--counts", "4,2", "--json", "--plot", tmp_path / "plot.png")
    assert result.exit_code == 0, result.output
    rows = json.loads(result.stdout)
    assert [row["meshes"] for row in rows] == ([2] * 4 + [4] * 4) * 2
    assert [row["device"].startswith("Mock") for row in rows] == [False] * 8 + [True] * 8
    assert all(row["compile_ms"] > 0 and row["frame_ms"] > 0 and row["submits"] > 0 for row in rows)
    with Image.open(tmp_path / "plot.png") as plot:
        assert plot.size == (1200, 720)


def test_the_table_has_a_row_for_each_strategy():
    device, heading, *rows = bench("--counts", "3", "--device", "mock:apple").stdout.splitlines()
    assert device == "Mock Apple GPU"
    assert heading.split()[:3] == ["meshes", "allocation", "upload"]
    assert [tuple(row.split()[1:3]) for row in rows] == list(STRATEGIES)


@pytest.mark.parametrize("arguments", [("--counts", "0"), ("--counts", "ten"), ("--device", "mock:toaster")])
def test_wrong_usage_exits_with_2(arguments):
    assert bench(*arguments).exit_code == 2


def test_a_plot_with_no_matplotlib_names_the_extra_before_measuring(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    result = bench("--plot", tmp_path / "plot.png")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "vsgpy[plot]" in result.stderr


def test_a_plot_that_cannot_be_written_fails_with_its_name_and_keeps_the_table(tmp_path):
    result = bench("--counts", "1", "--device", "mock", "--plot", tmp_path / "absent" / "plot.png")
    assert result.exit_code == 1
    assert "pooled" in result.stdout
    assert "plot.png" in result.stderr


def test_the_staging_benchmark_sends_a_larger_mesh_through_one_ring(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["staging.py", "--mib", "20"])
    runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "staging.py"), run_name="__main__")
    assert "16 MiB in 1 buffer" in capsys.readouterr().out
