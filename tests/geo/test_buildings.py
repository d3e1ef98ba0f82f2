"""IFC buildings beside surveys, and beside each other."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.geo.places import HERE, UTM, assert_at, converted, corners_in, square, survey, tileset
from tests.io.cad_writers import Ifc, box_of, step_table

WALL = np.array([(x, y, z) for x in (0, 4) for y in (0, 0.2) for z in (0, 3)])
TURN = np.array([(0.6, 0.8, 0), (-0.8, 0.6, 0), (0, 0, 1)])
FOOT, IN_FEET = 1200 / 3937, "EPSG:2263"


def building(path, place=None, system=UTM, in_metres=True, scale="$", origin=(0, 0, 0)):
    ifc = Ifc(origin)
    ifc.contain(ifc.storey, ifc.element("IFCWALL", "wall", ifc.block((4000, 200, 3000))))
    if place is not None:
        unit = ifc("IFCSIUNIT(*,.LENGTHUNIT.,$,.METRE.)") if in_metres else "$"
        target = ifc(f"IFCPROJECTEDCRS('{system}',$,$,$,$,$,{unit})")
        numbers = ",".join(f"{each * (1 if in_metres else 1000):.6f}" for each in place)
        ifc(f"IFCMAPCONVERSION({ifc.context},{target},{numbers},0.6,0.8,{scale})")
    return write(path, ifc.text().encode())


@pytest.mark.parametrize(
    ("order", "in_metres", "scale", "system"),
    [(1, True, "0.001", UTM), (-1, True, "1.", "my grid"), (1, False, "$", UTM)],
)
def test_a_building_stands_where_its_map_conversion_says(tmp_path, order, in_metres, scale, system):
    paths = [
        survey(tmp_path / "s", square()),
        building(tmp_path / "a.ifc", HERE + 20, system, in_metres, scale),
    ]
    assert_at(vsg.load(paths[::order]), [square(), WALL @ TURN + HERE + 20])


def test_a_building_in_another_system_is_converted_or_refused(tmp_path):
    ground = tileset(tmp_path / "t", square())
    assert_at(vsg.load([ground, building(tmp_path / "a.ifc", HERE)]), [square(), WALL @ TURN + HERE])
    with pytest.raises(vsg.LoadError, match=r"b\.ifc.*it names .my grid"):
        vsg.load([ground, building(tmp_path / "b.ifc", HERE, "my grid")])


def test_buildings_keep_the_first_ones_coordinates(tmp_path):
    places = {"a.ifc": HERE, "b.ifc": HERE + 10 * TURN[0], "left at zero.ifc": (0, 0, 0)}
    model = vsg.load([building(tmp_path / name, place) for name, place in places.items()])
    np.testing.assert_allclose(
        [box_of(part)[1] for part in model.children], [(x, 0.2, 3) for x in (4, 14, 4)]
    )


def test_a_building_is_scaled_to_a_surveys_feet(tmp_path):
    corner = np.array([1_000_000, 200_000, 30])
    ground = survey(tmp_path / "s", converted(square() - HERE + corner, UTM, IN_FEET), IN_FEET)
    model = vsg.load([ground, building(tmp_path / "a.ifc", origin=corner * FOOT * 1000)])
    top = model.georeference.to_map(corners_in(model.children[1])).max(axis=0)
    np.testing.assert_allclose((top - corner) * FOOT, (4, 0.2, 3), 0, 0.001)


def test_millimetres_are_scaled_to_a_local_tileset_that_comes_later(tmp_path):
    ground = tileset(tmp_path / "t", square() - HERE, system=UTM)
    table = vsg.load([write(tmp_path / "a.step", step_table()), ground]).children[0]
    assert box_of(table)[1] == [0.1, 0.06, 0.075]
