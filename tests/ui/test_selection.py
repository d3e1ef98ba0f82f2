"""Selecting parts by clicks, and hiding, isolating and framing them."""

import numpy as np
import pytest
from PIL import Image

import vsgpy as vsg
from tests.io.cad_writers import ifc_room
from tests.shapes import BLUE, GREEN, RED, quad
from tests.ui.desktop import Desktop, eventually
from tests.ui.user import NOTHING, SQUARE, cart, placed, square
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.scene.changes import ChangeLog

SHOW = """
import vsgpy as vsg
from tests.ui.user import CAMERA, SIZE, cart

vsg.show(cart(), CAMERA, size=SIZE)
"""


def test_a_real_mouse_selects_a_part_hides_it_and_uses_the_tree(display):
    desktop = Desktop(display)
    both, left, right = (80, 180, 170, 220), (80, 180, 120, 220), (130, 180, 170, 220)

    def click(x, y):
        desktop.xdotool("mousemove", x, y, "click", 1)

    with desktop.running(SHOW) as process:
        desktop.window("^cart")
        desktop.expect(both)
        plain = desktop.pixels()[150:]
        click(150, 200)
        desktop.expect(left)  # the other is tinted
        assert (desktop.pixels()[200, 150] != plain[0, 0]).any()
        click(34, 94)  # Hide
        eventually(lambda: (desktop.pixels()[170:230, 125:175] == plain[0, 0]).all())
        assert desktop.red_box() == left
        desktop.xdotool("key", "r")
        eventually(lambda: np.array_equal(desktop.pixels()[150:], plain))

        desktop.xdotool("key", "t")
        eventually(lambda: (desktop.pixels()[60, 390] != plain[0, 0]).any())
        click(371, 68)  # the arrow of the axle
        click(339, 88)  # the box of the left wheel
        desktop.expect(right)
        click(450, 108)  # the right wheel
        desktop.expect(0)
        click(450, 24)
        desktop.xdotool("type", "left w")  # with keys that would otherwise change the picture
        desktop.xdotool("key", "Return")
        click(339, 67)
        desktop.expect(left)
        desktop.escape(process)


def test_a_click_selects_one_use_of_a_shared_mesh_and_names_it(user_of):
    user = user_of(cart())
    user.click(150, 200)
    assert (user.count(RED), user.count(GREEN)) == (SQUARE, SQUARE) and user.picture[200, 100, 0] == 255
    assert {"right wheel", "cart / axle / right wheel"} <= set(user.texts())
    user.click(200, 200, shift=True)
    assert (user.count(RED), user.count(GREEN)) == (SQUARE, 0) and "seat and 1 more" in user.texts()
    user.click(150, 200, shift=True)
    user.click(*NOTHING, shift=True)
    assert (user.count(RED), user.count(GREEN)) == (2 * SQUARE, 0)
    user.click(250, 200)
    assert (user.count(GREEN), user.count(BLUE)) == (SQUARE, 0) and "cart" in user.texts()
    user.click(*NOTHING)
    assert user.count(BLUE) == SQUARE and "Hide" not in user.texts()


@pytest.mark.parametrize("by_keys", [True, False])
def test_parent_hide_isolate_frame_and_show_all_leave_the_scene_alone(user_of, by_keys):
    scene = cart()
    nodes = [scene]
    for node in nodes:
        nodes += node.children
    log, user = ChangeLog(set(nodes)), user_of(scene)

    def do(key, button):
        user.press(key) if by_keys else user.click(button)
        return [user.count(color) / SQUARE for color in (RED, GREEN, BLUE)]

    user.click(100, 200)
    assert do("up", "Parent") == [0, 1, 1] and "axle" in user.texts()
    assert do("i", "Isolate") == [2, 0, 0]
    user.click(100, 200)
    assert do("delete", "Hide") == [1, 0, 0] and "1 isolated, 1 hidden" in user.texts()
    assert do("r", "Show all") == [2, 1, 1]
    user.click(200, 200)
    do("z", "Frame")
    user.click(550, 390)
    assert user.count(GREEN) > 50 * SQUARE
    user.input.press("left")
    user.input.move(500, 350)
    user.wait()
    np.testing.assert_allclose(user.session.view.camera.project((-2, 0, 0), (600, 400)), (299.5, 199.5))
    assert not log.edits


def test_one_instance_is_selected_alone_and_its_parent_is_all_of_them(user_of):
    user = user_of(square(RED, name="bolt", instances=vsg.translate([(-4, 0, 0), (-3, 0, 0), (-2, 0, 0)])))
    user.click(150, 200)
    assert user.count(RED) == 2 * SQUARE and "bolt, instance 1" in user.texts()
    user.press("delete")
    assert user.count(RED) == 2 * SQUARE and (user.picture[200, 150] == user.picture[300, 150]).all()
    user.click(100, 200)
    user.press("up", "up")
    assert user.count(RED) == 0 and "bolt" in user.texts()


def test_the_materials_of_one_mesh_and_the_levels_of_a_lod_are_one_part(user_of):
    halves = [quad(RED, (x, -0.4, x + 0.4, 0.4), name="door") for x in (-0.4, 0)]
    lod = vsg.LOD([vsg.Level(square(GREEN))], vsg.Volume((0, 0, 0), 1), name="tree")
    user = user_of(vsg.Group([placed(vsg.Group(halves, name="door"), -4), placed(lod, -2)]))
    user.click(90, 200)
    assert user.count(RED) == 0
    user.click(200, 200)
    assert [part.node for part in user.selection.parts] == [lod]


def test_a_lone_mesh_and_paged_data_are_not_lit_up(user_of):
    lone = vsg.Group([vsg.DirectionalLight(), square(RED)], name="scan")
    paged = vsg.PagedLOD([vsg.Level(lambda: square(RED))], vsg.Volume((0, 0, 0), 1), name="scan")
    for scene in lone, vsg.Group([paged, placed(square(GREEN), -3)], name="scan"):
        picks = []
        user = user_of(scene, on_pick=picks.append)
        user.session.viewer.frame(wait_for_tiles=True)
        user.click(310, 195)
        assert user.count(RED) == SQUARE and not user.selection.parts and picks[0].path[0] is scene
        assert user.session.overlay.message.startswith("scan at 0.2, 0.1, ")


def test_the_ground_is_nothing(user_of):
    picks = []
    camera = vsg.Camera.look_at((-2, 3, 3), (-2, -0.4, 0.5))
    user = user_of(cart(), camera=camera, lighting=LightingOptions(ground=True), on_pick=picks.append)
    user.click(300, 200)
    assert picks == [None]


def test_parts_that_leave_the_scene_are_forgotten(user_of):
    scene = cart()
    user = user_of(scene)
    user.click(100, 200)
    user.press("delete")
    user.click(150, 200)
    scene.remove(scene.children[0])
    user.wait()
    assert not {"Hide", "Show all"} & set(user.texts()) and not user.session.view.highlighted


def test_a_screenshot_leaves_out_hidden_parts_and_the_highlight(user_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    user = user_of(cart())
    user.click(100, 200)
    user.press("delete")
    expected = user.picture[150:350]
    user.click(200, 200)
    user.press("s")
    with Image.open("vsgpy-001.png") as picture:
        assert np.array_equal(np.asarray(picture)[150:350], expected)
        assert len(np.unique(np.asarray(picture)[:150].reshape(-1, 4), axis=0)) == 1


def test_keys_that_need_a_selection_say_so(user_of):
    user = user_of(cart())
    for key in "delete", "i", "z", "up":
        user.session.say("")
        user.press(key)
        assert (
            user.session.overlay.message.startswith("Nothing is selected") and user.count(RED) == 2 * SQUARE
        )


def test_edges_are_turned_on_by_a_key_and_off_by_a_button(user_of):
    user = user_of(cart())
    user.press("k")
    assert 0.8 * SQUARE < user.count(GREEN) < SQUARE
    user.click("Edges")
    assert user.count(GREEN) == SQUARE


def test_edges_that_do_not_fit_on_the_device_are_a_message(user_of, capsys):
    crumbs = vsg.VertexIndexDraw(np.random.default_rng(0).random((90_000, 3), np.float32) / 100)
    user = user_of(vsg.Group([crumbs, cart()]), memory_budget=2**23)
    user.press("k")
    assert capsys.readouterr().err.startswith("Error: cannot show edges: ")
    assert not user.session.edges.is_on and user.count(GREEN) == SQUARE


def test_an_objs_object_goes_by_its_own_name_and_not_by_its_materials(user_of, tmp_path):
    (tmp_path / "room.mtl").write_text("newmtl white\nKd 1 1 1\n")
    (tmp_path / "room.obj").write_text(
        "mtllib room.mtl\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nv 3 1 0\n"
        "o wall\nusemtl white\nf 1 2 3\no door\nusemtl white\nf 2 4 3\n"
    )
    user = user_of(vsg.load(tmp_path / "room.obj"))
    user.click(300, 210)
    assert user.session.selector.caption == ("wall", "room.obj / wall")


def test_an_ifc_element_shows_its_class_and_guid(user_of, tmp_path):
    (tmp_path / "room.ifc").write_text((room := ifc_room()).text(), "utf-8")
    user = user_of(
        vsg.load(tmp_path / "room.ifc"), camera=vsg.Camera.look_at((3, -9, 2), (3, 0, 2), (0, 0, 1))
    )
    user.click(300, 200)
    assert f"IfcWall {room.guids['Wand groß 墙']}" in user.texts()
    user.click("Parent")
    assert any(text.startswith("IfcBuildingStorey 0Guid") for text in user.texts())
