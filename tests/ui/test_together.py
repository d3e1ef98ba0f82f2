"""Several tools at once, in a canvas that is small or changes size, over a scene that is edited."""

from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from slimgui import imgui

import vsgpy as vsg
from tests.geo import places
from tests.shapes import GREEN, RED, box, unlit
from tests.ui.bench import bench_of
from tests.ui.rigs import Canvas
from tests.ui.user import SQUARE, cart, square
from vsgpy.ui.events import Click, KeyPress
from vsgpy.ui.session import Session
from vsgpy.ui.tools.section import CAP_COLOR


def far_planes(count):
    return [vsg.ClipPlane((0, 0, 100 + number), (0, 0, 1)) for number in range(count)]


def test_the_panels_follow_a_window_that_is_resized_and_then_left_alone(mock):
    with Canvas(mock, (300, 200)) as canvas, Session(canvas, cart()) as session:
        session.run(2)
        canvas.surface.size = 500, 400
        session.viewer.request_frame()
        assert any(session.step() for _ in range(9))
        assert session.gui.size == (500, 400)


def test_what_is_drawn_in_the_world_follows_an_edit(user_of):
    scene = vsg.Group([square(RED)])
    user = user_of(scene, camera=None)
    user.press("x")
    scene.add(box((2, -3, 0), (3, 3, 1)))
    user.wait()
    at_rest = user.picture
    user.canvas.stale = True
    user.wait()
    assert np.array_equal(user.picture, at_rest)


@pytest.mark.parametrize("keys_before_the_edit", [(), ("x",)])
def test_a_section_gives_way_to_six_planes_of_the_scene(user_of, capsys, keys_before_the_edit):
    part = square(RED)
    user = user_of(vsg.Group([part]))
    user.press(*keys_before_the_edit)
    part.clip_planes = far_planes(6)
    user.press(*(() if keys_before_the_edit else ("x",)))
    assert not user.session.section.is_on and user.count(RED) == SQUARE
    assert "cannot add a section: at most 6 clip planes" in capsys.readouterr().err


def test_a_section_is_not_blamed_for_other_errors(user_of):
    user = user_of(square(RED))
    user.press("x")
    user.session.viewer.animations.append(lambda tick: int("x"))
    with pytest.raises(ValueError, match="invalid literal"):
        user.wait()
    assert user.session.section.is_on


def test_a_section_leaves_the_other_planes_of_the_window(user_of):
    user = user_of(square(RED))
    user.session.root.clip_planes = [vsg.ClipPlane((0, 0, 0), (1, 0, 0))]
    user.press("x", "x")
    assert user.count(RED) == SQUARE / 2


def test_the_sections_slider_number_and_checkbox(user_of):
    user = user_of(box((-1, -1, -1), (1, 1, 1), unlit(GREEN)))
    user.press("x")
    user.click("Z")
    section, (left, top) = user.session.section, dict(user.read())["X"]
    user.click(left + 80, top + 25)
    assert 0.4 < section.position < 0.9
    user.click(left + 190, top + 25, wait=False)
    user.input.press_key("a", control=True)
    user.input.type_text("-0.25")
    user.press("enter")
    assert section.position == pytest.approx(-0.25) and not user.session.gui.is_typing
    assert section.plane.cap_color[:3] == pytest.approx(CAP_COLOR) and not user.count(GREEN)
    user.click(left, top + 50)
    assert section.plane.cap_color is None and user.count(GREEN) > 4 * SQUARE


def test_in_a_small_canvas_the_panels_are_tabs_and_leave_most_of_it_free(user_of):
    user = user_of(cart(), size=(480, 320))
    user.click(200, 160)
    user.press("t", "t", "m", "tab", "x")
    covered = [user.session.gui.covers(x, y) for x in range(0, 480, 8) for y in range(0, 320, 8)]
    assert np.mean(covered) < 0.3 and "Flip" in user.texts()
    for tab, button in ("Selection", "Isolate"), ("Measuring", "Undo"), ("Walking", "Fly"):
        user.click(tab)
        assert {"Isolate", "Undo", "Fly", "Flip"} & set(user.texts()) == {button}
    user.canvas.size = 800, 700
    user.wait()
    assert {"Isolate", "Undo", "Fly", "Flip", "Wheel"} <= set(user.texts())


def test_the_tree_is_only_as_tall_as_its_rows(user_of):
    user = user_of(cart())
    user.press("t")
    assert "axle" in user.texts() and not user.session.gui.covers(550, 200)


def test_a_label_keeps_clear_of_the_sections_handle_and_the_markers(vulkan):
    camera = vsg.Camera.orthographic((0, 0, 9), (0, 0, 0), (0, 1, 0), 9)
    with bench_of(vulkan, box((-2, -1, -1), (2, 1, 1)), camera, size=(800, 600)) as bench:
        bench.press("x", "m")
        for x in -2, 2:
            bench.click((x, 0, 1))
        labels, draw = {}, imgui.DrawList.add_text

        def note(pen, corner, color, text):
            labels[text] = np.array([corner, np.add(corner, imgui.calc_text_size(text))])
            draw(pen, corner, color, text)

        with patch.object(imgui.DrawList, "add_text", note):
            bench.session.gui.update()
        marks = [bench.pixel_of((x, 0, 0)) + np.array([[-7], [7]]) for x in (-2, 0, 2)]
        for first, second in combinations([labels["4.0000"], *marks], 2):
            assert ((first[1] < second[0]) | (second[1] < first[0])).any()


def test_map_coordinates_follow_a_survey_that_the_program_adds_and_moves(vulkan, tmp_path, capsys):
    survey = vsg.load(places.survey(tmp_path / "survey", places.square()))
    holder = vsg.MatrixTransform(np.eye(4), [square(RED)])
    with bench_of(vulkan, holder, up=(0, 0, 1)) as bench:

        def reading():
            bench.session.viewer.frame(wait_for_tiles=True)
            bench.press("5")
            bench.session.viewer.frame(wait_for_tiles=True)
            bench.session.handle(Click(260, 200))
            return capsys.readouterr().out

        assert not reading()
        holder.remove(holder.children[0])
        holder.add(survey)
        assert "y 53000" in (first := reading())
        holder.matrix = vsg.translate((64, 0, 0))
        assert reading() == first


def test_the_help_lists_what_its_host_does(user_of):
    user = user_of(cart(), size=(700, 800))
    user.session.handle(KeyPress("h"))
    assert {"Drop files", "stop walking or measuring; otherwise close"} <= set(user.texts())
    user.input.takes_drops, user.input.escape_action = False, None
    assert "Drop files" not in user.texts() and "stop walking or measuring" in user.texts()


@pytest.mark.parametrize("key", ["m", "tab"])
def test_escape_leaves_a_mode_whose_key_still_waits_for_a_frame(user_of, key):
    user = user_of(cart())
    user.input.press_key(key)
    assert not user.input.press_key("escape")
    user.wait()
    assert not (user.session.measuring.is_on or user.session.walking.is_on)
    assert user.input.press_key("escape")
