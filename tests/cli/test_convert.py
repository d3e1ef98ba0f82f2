"""vsgpy convert"""

from pathlib import Path

import numpy as np
import pytest

import vsgpy as vsg
from benchmarks.city_generator import write_city
from tests.cli.running import run
from tests.export.saving import FORMATS, save, textured
from tests.files import contents
from tests.tiles import tile_writers as tiles


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(textured(), "in.glb")


@pytest.mark.parametrize("suffix", FORMATS)
def test_several_inputs_become_one_file(suffix):
    result = run("convert", "in.glb", "in.glb", f"out{suffix}")
    assert result.stdout == f"Wrote out{suffix}\n" and vsg.summarize(vsg.load(f"out{suffix}")).triangles == 24


def test_what_was_left_out_is_one_warning():
    assert run("convert", "in.glb", "out.stl").stderr == "Warning: out.stl was saved without: 1 texture\n"


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["missing.glb", "out.fbx"], 2, "must end in one of .glb"),
        (["missing.glb", "nowhere/out.glb"], 1, "cannot write nowhere/out.glb: No such file"),
        (["missing.glb", "out.glb"], 1, "missing.glb"),
        (["in.glb"], 2, "Missing argument"),
        (["in.glb", "./in.glb"], 2, "is an input"),
        (["in.glb", "out.glb", "--box", "1,2,3"], 2, "two opposite corners"),
        (["in.glb", "out.glb", "--box", "5,5,6,6"], 1, "All of it is in --box -0.5,-0.5,-0.5,0.5,0.5,0.5"),
        (["in.glb", "out.glb", "--map-box", "0,0,1,1"], 1, "in.glb: it has no map coordinates"),
        (["in.glb", "out.glb", "--variant", "red"], 1, "no variant named 'red'"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, arguments, status, words):
    before = contents(tmp_path)
    assert words in run("convert", *arguments, status=status).stderr and contents(tmp_path) == before


def test_a_tile_of_the_input_is_not_replaced():
    tiles.save(Path(), tiles.tile("a.glb", [tiles.tile("b.glb")]), "a", "b")
    assert "b.glb is an input" in run("convert", "tileset.json", "b.glb", status=2).stderr
    assert Path("b.glb").read_bytes() == tiles.named("b")


def test_a_block_of_a_city():
    write_city("city", 4)
    assert "--box" in run("convert", "city", "out.glb", "--memory-budget", "1M", status=1).stderr
    run("convert", "city", "out.ply", "--box", "-5,-5,100,100", "--resolution", "0.75", "--origin", "64,64,0")
    summary = vsg.summarize(vsg.load("out.ply"))
    assert np.allclose(summary.bounds[:, :2], [[-64], [64]], atol=1) and summary.triangles <= 162
