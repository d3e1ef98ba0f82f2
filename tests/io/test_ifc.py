import pickle

import numpy as np
import pytest
from click.testing import CliRunner

import vsgpy as vsg
from tests.files import write
from tests.io.cad_writers import box_of, ifc_room, zipped
from tests.io.inspection import draws_of, refusal, triangle_areas
from vsgpy.cli import main

WALL, ROOM = "Wand groß 墙", ifc_room()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write(tmp_path_factory.mktemp("ifc") / "room.ifc", ROOM.text().encode())


@pytest.fixture(scope="module")
def model(path):
    return pickle.loads(pickle.dumps(vsg.load(path)))


def test_elements_are_in_their_storeys_and_spaces_in_metres(model):
    assert (model.unit.name, model.facts["file_unit"], model.up) == ("metre", "millimetre", (0, 0, 1))
    storey = model.find("storey")
    assert model.find("project").children[0].children == (storey,)
    classes = {node.name: node.ifc_class for node in storey.children}
    assert classes == {WALL: "IfcWall", "pane": "IfcPlate", "room": "IfcSpace"}
    assert sorted(node.name for node in model.find("room").children) == ["column 0", "column 3000"]
    assert model.find(ROOM.guids[WALL]) is model.find(WALL)
    assert model.facts["elements"] == {"IfcColumn": 2, "IfcWall": 1, "IfcPlate": 1}
    assert box_of(model) == [[0, 0, 0], [4.001, 2.1, 3]]


def test_an_opening_is_cut_and_styles_are_kept(model):
    (wall,), (pane,) = draws_of(model.find(WALL)), draws_of(model.find("pane"))
    assert triangle_areas(wall)[:, 1].clip(0).sum() == pytest.approx(4.001 * 3 - 1)
    assert (wall.material.color, wall.material.name) == (pytest.approx((0.8, 0.4, 0.2, 1)), "paint")
    assert pane.material.color == (0, 0, 1, 0.25)


def test_elements_of_one_type_share_a_draw(model):
    one, other = draws_of(model.find("room"))
    assert one is other and box_of(model.find("column 3000")) == [[3, 2, 0], [3.1, 2.1, 3]]


def test_a_hit_at_map_coordinates_names_the_element_to_the_millimetre(tmp_path, vulkan):
    origin = np.array([691_234_567, 5_334_567_891, 512_003])
    model = vsg.load(write(tmp_path / "a.ifc", ifc_room(origin).text().encode()))
    np.testing.assert_allclose(
        vsg.summarize(model).bounds * 1000 - origin, [[0, 0, 0], [4001, 2100, 3000]], 0, 0.01
    )
    target = origin / 1000 + (3, 0, 2)
    with vsg.Renderer(15, 15, device=vulkan) as renderer:
        frame = renderer.render(
            model, vsg.Camera.look_at(target - (0, 2, 0), target, (0, 0, 1)), ("id", "depth")
        )
        *_, element = (node for node in frame.path_at(7, 7) if isinstance(node, vsg.IfcElement))
    assert (element.guid, element.ifc_class) == (ROOM.guids[WALL], "IfcWall")
    assert frame.depth[7, 7] == pytest.approx(2, abs=5e-4)


def test_info_shows_classes_and_guids(path):
    output = CliRunner().invoke(main, ["info", str(path)]).output
    assert f'IfcWall "{WALL}": {ROOM.guids[WALL]}' in output and "elements: IfcColumn 2, " in output


def test_a_zipped_file(tmp_path):
    members = {"__MACOSX/._a.ifc": "junk", "folder/A.IFC": ROOM.text()}
    assert len(draws_of(vsg.load(write(tmp_path / "a.ifcZIP", zipped(members))))) == 4
    assert "2 IFC files" in refusal(write(tmp_path / "b.ifczip", zipped(members | {"b.ifc": ""})))


def test_an_element_whose_shape_fails_is_named(tmp_path):
    text = ROOM.text().replace("500.,10.", "0.,0.")
    with pytest.warns(vsg.LoadWarning, match=f'1 of its elements.*"pane" .{ROOM.guids["pane"]}'):
        model = vsg.load(write(tmp_path / "a.ifc", text.encode()))
    assert len(draws_of(model)) == 3 and model.find("pane").children == ()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("=IFCWALL(", "\0" * 9, "zero bytes"),
        ("=IFCWALL(", "=IFCWALL((", "records cannot be read"),
        ("'IFC4'", "'IFC2X2_FINAL'", "not supported"),
    ],
)
def test_a_file_that_the_library_cannot_read_whole(tmp_path, old, new, message):
    assert message in refusal(write(tmp_path / "a.ifc", ROOM.text().replace(old, new).encode()))
