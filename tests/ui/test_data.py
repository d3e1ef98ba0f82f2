"""The window's fields, point sizes, colour bars and progress."""

import threading

import numpy as np
import pytest
from PIL import Image

import vsgpy as vsg
from tests.clouds import BUILDING, GROUND, count_of, paged, terrace
from tests.programs import python
from tests.shapes import RED, moved, quad
from tests.ui.desktop import TOOLBAR, Desktop, eventually
from tests.ui.test_session import finish_loading, is_idle, open_session, press  # noqa: F401
from vsgpy.app.color_bar import TITLE_COLOR
from vsgpy.app.data_options import DataOptions
from vsgpy.ui.events import Drop, KeyPress

VIEW = """
import os, pathlib, sys, time, vsgpy as vsg
from tests.clouds import terrace
from vsgpy.cli import main

def read(source):
    while not pathlib.Path("go").exists():
        source.progress(0.25)
        time.sleep(0.01)
    return terrace()

os.chdir(sys.argv[1])
pathlib.Path("scan.slow").write_text("a scan")
vsg.register_reader(".slow", read)
main(["view", "scan.slow", "--size", "400x400", *sys.argv[2:]])
"""


@pytest.fixture
def start(open_session):  # noqa: F811
    return open_session


def shift(session, key):
    session.handle(KeyPress(key, shift=True))
    session.run(1)


def settle(session):
    session.run(
        10**9, until=lambda: not session.viewer.pager.pending and session.viewer.schedule.idle_time() > 1
    )
    session.run(2)


def legends(session):
    """As the overlay has them, once the frames that the window asks for are drawn."""
    session.run(1)
    return [(scale.field, present or scale.range) for scale, present in session.overlay.legends]


def test_d_goes_round_height_and_the_fields_that_vary_and_leaves_the_scene_alone(start):
    scene = terrace()
    session = start(scene)
    for expected in ("height", (0, 1)), ("intensity", (0, 39)), ("classification", {2, 6}):
        press(session, "d")
        assert legends(session) == [expected] and session.overlay.message == f"Coloured by {expected[0]}"
    press(session, "d")
    assert legends(session) == [] and is_idle(session)
    shift(session, "d")
    assert legends(session) == [("classification", {2, 6})]
    assert scene.color_scale is scene.children[0].color_scale is None


def test_a_field_named_height_is_a_step_of_its_own(start):
    session = start(quad(fields={"height": [5, 6, 7, 8]}))
    for expected in (-1, 1), (5, 8):
        press(session, "d")
        assert legends(session) == [("height", expected)]


def test_the_scenes_own_scales_have_bars_while_they_show(start):
    first, second = terrace(), terrace()
    first.color_scale, scene = "intensity", vsg.Switch([first, second])
    session = start(scene)
    assert legends(session) == [("intensity", (0, 39))]
    second.color_scale = "classification"
    session.run(1)
    assert session.viewer._frame_wanted and len(legends(session)) == 2
    scene.set_enabled(first, False)
    second.children[0].update(0, fields={"classification": [9]})
    session.run(1)
    assert legends(session) == [("classification", {2, 6, 9})]
    press(session, "d")
    assert legends(session) == [("height", (0, 1))]


def test_the_range_takes_in_a_dropped_file_and_the_options_hold_for_their_field(start):
    data = DataOptions(color_by="intensity", color_range=(5, 6), colormap="turbo")
    session = start(terrace(), data=data, load=lambda path, progress: vsg.Model([moved(terrace(), z=1)]))
    session.data.show_options_field()
    shift(session, "d")
    session.handle(Drop(("upper.las",)))
    finish_loading(session)
    assert legends(session) == [("height", (0, 2))]
    press(session, "d")
    assert session.root.override_color_scale == vsg.ColorScale("intensity", (5, 6), "turbo")


def test_keys_act_on_pages_and_the_range_follows_those_that_were_on_their_way(start):
    may_read = threading.Event()
    session = start(paged(terrace, lambda: may_read.wait(60) and moved(terrace(), z=1)))
    session.run(10**9, until=lambda: session.viewer.pager.loads)
    press(session, "d", "p")
    assert legends(session) == [("height", (0, 1))]
    may_read.set()
    settle(session)
    assert legends(session) == [("height", (0, 2))]
    press(session, "d", "d")
    assert legends(session) == [("classification", {2, 6})] and session.viewer.pager.loads == 2


def test_a_field_that_does_not_fit_is_a_message(start, capsys):
    count = 1_200_000
    cloud = vsg.VertexIndexDraw(np.zeros((count, 3)), topology="points", fields={"time": np.arange(count)})
    session = start(cloud, memory_budget=2**24)
    press(session, "d", "d")
    assert "cannot colour by time" in capsys.readouterr().err and legends(session) == []


def test_p_resizes_points_until_none_would_change(start):
    scene = vsg.StateGroup([terrace()], point_scale=2)
    session = start(scene)

    def width():
        materials = session.viewer.context(session.view).scene.materials
        return materials.point_widths(materials.live).max()

    press(session, "p")
    assert width() == 8 and scene.point_scale == 2
    for _ in range(9):
        shift(session, "p")
    assert width() == 1 and "smallest" in session.overlay.message
    press(session, "p")
    assert width() == 2
    press(session, *"p" * 20)
    assert width() == 64 and "largest" in session.overlay.message


def test_keys_with_no_data_say_so(start):
    press(session := start(), "d")
    assert "nothing to colour" in session.overlay.message
    press(session := start(quad()), "p")
    assert "no points" in session.overlay.message


@pytest.mark.parametrize(("colors", "settings"), [(None, [False, True]), ([RED] * 1600, [True, False])])
def test_the_first_press_of_e_makes_a_difference(start, colors, settings):
    session = start(terrace(colors=colors))
    assert session.view.eye_dome_lighting == "auto"
    for expected in settings:
        press(session, "e")
        assert session.view.eye_dome_lighting is expected


def test_a_frame_that_says_so_comes_before_a_model_is_attached(start, monkeypatch):
    may_end, shown = threading.Event(), []

    def load(path, progress):
        progress(0.4)
        assert may_end.wait(60)
        return terrace()

    session = start(load=load)
    attach = session.viewer.attach
    monkeypatch.setattr(
        session.viewer, "attach", lambda *given: shown.append(str(session.overlay.progress)) or attach(*given)
    )
    session.opener.open(["a.las", "folder/b.las"])
    session.run(10**9, until=lambda: str(session.overlay.progress) == "Loading a.las (1 of 2) 40%")
    may_end.set()
    session.run(10**9, until=lambda: session.opener.progress is None)
    assert shown == ["Preparing a.las (1 of 2) 100%", "Preparing b.las (2 of 2) 100%"]
    assert session.overlay.progress is None
    settle(session)
    assert is_idle(session)


def test_the_progress_goes_when_a_file_fails(start):
    session = start(quad())
    session.handle(Drop(("gone.las",)))
    session.run(1)
    assert session.overlay.progress == ("Loading gone.las", 0)
    session.run(10**9, until=lambda: session.opener.progress is None)
    assert session.overlay.progress is None


def test_on_the_screen_and_in_a_screenshot(display, tmp_path):
    desktop = Desktop(display)
    options = "--color-by", "classification", "--no-eye-dome-lighting"
    with desktop.running(VIEW, tmp_path, *options) as process:
        desktop.window("^Loading scan.slow")
        eventually(lambda: count_of(desktop.pixels()[339:340], TITLE_COLOR) == 340 // 4)
        (tmp_path / "go").touch()
        eventually(lambda: count_of(desktop.pixels()[330:, 250:], BUILDING) == 14 * 14)
        seen = desktop.pixels()
        assert not count_of(seen[:, :200], TITLE_COLOR)
        desktop.xdotool("key", "s", "shift+p")
        eventually(lambda: count_of(desktop.pixels(), GROUND) < 0.7 * count_of(seen, GROUND))
        desktop.escape(process)
    with Image.open(tmp_path / "vsgpy-001.png") as picture:
        np.testing.assert_allclose(np.asarray(picture)[TOOLBAR:, :, :3], seen[TOOLBAR:], atol=1)


def test_view_lists_the_fields_when_it_is_given_an_unknown_one(display, tmp_path):
    (tmp_path / "go").touch()
    result = python("-c", VIEW, tmp_path, "--color-by", "heat", DISPLAY=display)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: scan.slow: it has no field named 'heat': it has 'intensity', ")
