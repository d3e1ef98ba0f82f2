"""The unit that a model reports."""

import json
import pickle

import numpy as np
import pytest
from click.testing import CliRunner

import vsgpy as vsg
from tests.io.robot_writers import dae, link, robot_file
from vsgpy.cli import main


def cloud(folder, unit):
    path = folder / f"{unit}.csv"
    path.write_text(f"x ({unit}),y ({unit}),z ({unit})\n0,0,0\n1000,2000,3000\n")
    return path


@pytest.mark.parametrize(
    ("metres", "name", "symbol"),
    [
        (float(np.float32(0.0254)), "inch", "in"),
        (0.3048, "foot", "ft"),
        (0.3048006096, "US survey foot", "US ft"),
        (0.5, "units of 0.5 m", "units of 0.5 m"),
    ],
)
def test_a_unit_is_known_by_its_length(metres, name, symbol):
    unit = vsg.Unit.of(metres)
    assert (unit.name, unit.symbol, unit.metres) == (name, symbol, pytest.approx(metres))


def test_what_is_no_unit_is_refused():
    with pytest.raises(ValueError, match="positive"):
        vsg.Unit.of(0)
    with pytest.raises(TypeError, match=r"Unit\.of"):
        vsg.Model().unit = "mm"


def test_the_unit_is_that_of_the_coordinates_as_loaded(tmp_path):
    (tmp_path / "a.dae").write_text(dae(asset='<unit meter="0.01" name="centimeter"/>'))
    (tmp_path / "a.xyz").write_text("0 0 0\n1.5 2 3\n")
    assert (
        vsg.load(tmp_path / "a.dae").unit == vsg.load(robot_file(tmp_path, link("a"))).unit == vsg.Unit.of(1)
    )
    assert vsg.load(cloud(tmp_path, "mm")).unit.name == "millimetre"
    assert vsg.load(tmp_path / "a.xyz").unit is None


def test_files_in_unlike_units_are_scaled_to_the_first(tmp_path):
    both = vsg.load([cloud(tmp_path, "mm"), cloud(tmp_path, "cm")])
    assert both.unit.name == "millimetre"
    highest = [vsg.summarize(part).bounds[1] for part in both.children]
    np.testing.assert_allclose(highest, [[1000, 2000, 3000], [10_000, 20_000, 30_000]])


def test_a_pickle_keeps_the_unit_and_an_old_one_has_none(tmp_path):
    model = vsg.load(cloud(tmp_path, "ft"))
    assert pickle.loads(pickle.dumps(model)).unit == model.unit
    old, state = vsg.Model.__new__(vsg.Model), model.__getstate__()
    del state["_unit"]
    old.__setstate__(state)
    assert old.unit is None


def test_info_shows_the_unit(tmp_path):
    path = str(cloud(tmp_path, "mm"))
    assert "unit        millimetre\n" in CliRunner().invoke(main, ["info", path]).output
    told = json.loads(CliRunner().invoke(main, ["info", "--json", path]).output)
    assert told["unit"] == {"name": "millimetre", "metres": 0.001}
