"""ImGui on a canvas, and the toolbox."""

import numpy as np
import pytest
from slimgui import imgui

import vsgpy as vsg
from tests.large import FAR, cloud
from tests.shapes import GREEN, RED
from tests.ui.user import NOTHING, SQUARE, cart, square
from vsgpy.ui.tools.bindings import BINDINGS
from vsgpy.ui.tools.toolbox import Tool


class Probe(Tool):
    label, takes_clicks = "Probe", True

    def __init__(self):
        self.heard = []

    def switched(self):
        self.heard.append(self.is_on)

    def handle(self, event):
        return self.is_on and isinstance(event, vsg.Scroll)

    def click(self, click):
        self.heard.append((click.x, click.y))


def test_one_tool_at_a_time_has_the_clicks_and_may_keep_an_event_from_the_controls(user_of):
    user = user_of(cart())
    first, second = (user.session.tools.add(Probe()) for _ in range(2))
    second.label = "Other"
    user.click("Probe")
    user.click(100, 200)
    user.input.scroll(3)
    user.click("Other")
    user.click(150, 200)
    assert first.heard == [True, (100, 200), False] and user.count(RED) == 2 * SQUARE
    user.click("Other")
    user.click(100, 200)
    assert second.heard == [True, (150, 200), False] and user.count(RED) == SQUARE


def test_only_what_can_be_seen_and_used_keeps_a_click_from_the_scene(user_of):
    user = user_of(vsg.Group())
    user.session.say("A message is no obstacle")
    user.wait()
    drawn = (user.picture != user.picture[200, 300]).any(axis=2)
    assert drawn[:40].any() and drawn[360:].any()
    for y in range(2, 400, 5):
        for x in range(2, 600, 5):
            assert user.session.gui.covers(x, y) == (y < 100 and drawn[y, x]), (x, y)


def test_a_drag_stays_with_whichever_it_began_on(user_of):
    user = user_of(cart())
    camera = user.session.view.camera
    for start, end, moves in ((30, 20), NOTHING, False), (NOTHING, (30, 20), True):
        user.input.move(*start)
        user.input.press("left")
        user.input.move(*end)
        user.input.release("left")
        user.wait()
        assert (user.session.view.camera is not camera) == moves and not user.session.help.is_on


def test_no_frame_is_drawn_for_a_pointer_that_rests_on_a_panel_or_moves_over_the_scene(user_of):
    user = user_of(cart())
    user.press("t")
    for rest, places in ((30, 20), []), ((450, 68), []), (NOTHING, [(100, 200), (150, 300)]):
        user.input.move(*rest)
        user.wait()
        before = user.pictures
        for place in [*places, None, None]:
            if place:
                user.input.move(*place)
            assert user.session.step() > 0
        assert user.pictures == before


def test_panels_and_empty_clicks_do_not_make_a_huge_scene_refine_again(user_of, vulkan):
    user = user_of(cloud(2**18 + 1 if vulkan.info.kind == "software" else 2**22 + 1), camera=FAR)
    user.canvas.frame_time, viewer, refined = 0.01, user.session.viewer, []
    viewer.frame(wait_for_tiles=True)
    assert viewer.tasks[0].is_progressive
    viewer.add_system(
        vsg.schedule.System("watch", run=lambda tick: refined.append(viewer.stats.refined), passive=True),
        None,
    )
    plain = user.picture
    user.click("H: help")
    assert (user.picture[100:300, :300] != plain[100:300, :300]).mean() > 0.5
    user.press("h", "t", "r", "i")
    user.click(300, 200)
    assert set(refined) == {1}


def test_hidpi_has_the_same_layout_at_twice_the_size(user_of):
    plain, dense = user_of(cart()), user_of(cart(), size=(1200, 800), scale=2)
    for user in plain, dense:
        user.click("Tree")
        user.click("axle")
        assert user.count(RED) == 0 and user.count(GREEN)
    assert plain.texts() == dense.texts()
    np.testing.assert_allclose(2 * dict(plain.read())["Parent"], dict(dense.read())["Parent"], rtol=0.06)


def test_the_help_scrolls_in_a_small_window_and_nothing_is_written(user_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    user = user_of(cart(), size=(300, 200))
    user.press("h")
    assert BINDINGS[0].label in user.texts() and BINDINGS[-1].label not in user.texts()
    user.input.move(150, 150)
    user.input.scroll(-100)
    user.wait()
    assert BINDINGS[-1].label in user.texts()
    user.session.close()
    assert not list(tmp_path.iterdir())


def test_every_panel_survives_any_size(user_of):
    user = user_of(cart())
    user.click(100, 200)
    user.press("t", "h", "g")
    for size in (1, 1), (20, 500), (500, 20), (600, 400):
        user.canvas.size = size
        user.wait()
        assert user.picture.shape[:2] == size[::-1]
    assert {"H: help", "Hide", "cart", BINDINGS[0].label} <= set(user.texts())


def test_the_title_does_not_count_the_panels(user_of):
    user = user_of(square(RED))
    user.press("t", "h")
    assert " 2 triangles" in user.canvas.title


def test_a_layer_that_raises_does_not_spoil_the_next_frame_or_a_programs_own_imgui(user_of):
    own = imgui.create_context()
    imgui.set_current_context(own)
    user, other = user_of(cart()), user_of(cart())

    def fail():
        imgui.begin("left open")
        raise KeyboardInterrupt

    user.session.gui.layers.append(fail)
    with pytest.raises(KeyboardInterrupt):
        user.press("h")
    user.session.gui.layers.remove(fail)
    other.session.close()
    user.session.viewer.frame()
    assert BINDINGS[0].label in user.texts() and imgui.get_current_context() is own
    imgui.destroy_context(own)
