"""The viewer's keys and file loading, on the mock device."""

from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import moved, quad
from tests.ui.rigs import SIZE, Canvas
from vsgpy.io.names import short_name
from vsgpy.ui.events import Drop, KeyPress
from vsgpy.ui.session import Session
from vsgpy.ui.tools import title
from vsgpy.ui.tools.title import title_of


@pytest.fixture
def open_session(mock):
    def open_session(scene=None, size=SIZE, **options):
        window = cleanup.enter_context(Canvas(mock, size))
        session = cleanup.enter_context(Session(window, scene, **options))
        session.run(1)
        return session

    with ExitStack() as cleanup:
        yield open_session


def press(session, *keys):
    for key in keys:
        session.handle(KeyPress(key))
        session.run(1)


def finish_loading(session):
    session.run(10**9, until=lambda: session.opener.progress is None)
    session.run(1)


def camera_of(session):
    return session.viewer.context(session.view).camera()


def is_idle(session):
    return not (session.viewer.animations or session.viewer.tasks[0].has_edits)


def sliding_model():
    node = moved(quad())
    model = vsg.Model([node])
    for name, x in ("right", 3), ("left", -3):
        channel = vsg.Channel(node, "translation", [0, 1e6], [(x, 0, 0), (x * 1e6, 0, 0)])
        model.animations.append(vsg.Animation(name, [channel]))
    return model, node


@pytest.mark.parametrize(
    ("up", "sides"),
    [
        (None, [(0, 0, 1), (0, 0, -1), (-1, 0, 0), (1, 0, 0), (0, 1, 0), (0, -1, 0)]),
        ((0, 0, 1), [(0, -1, 0), (0, 1, 0), (-1, 0, 0), (1, 0, 0), (0, 0, 1), (0, 0, -1)]),
    ],
)
def test_axis_views_follow_up_and_keep_the_projection(open_session, up, sides):
    scene = quad()
    session = open_session(scene, up=up)
    press(session, "o")
    for key, side in zip("123456", sides, strict=True):
        press(session, key)
        np.testing.assert_allclose(session.view.camera.rotation[2], side, atol=1e-12)
        assert session.view.camera.is_orthographic
    assert scene.up == (0, 1, 0)


def test_guides_change_neither_framing_nor_the_count_and_then_idle(open_session):
    session = open_session(quad(), name="square")
    before = camera_of(session)
    press(session, "g", "h", "w")
    assert session.help.is_on and session.window.title.startswith("square - 2 triangles, ")
    np.testing.assert_array_equal(camera_of(session).eye, before.eye)
    np.testing.assert_array_equal(session.grid.view.camera.eye, before.eye)
    assert is_idle(session) and session.viewer.schedule.idle_time() > 0
    assert vsg.summarize(session.grid.view.scene).bounds[:, 1].tolist() == [-1, -1]


@pytest.mark.parametrize("projection", [(), ("o",)])
def test_the_grid_is_drawn_over_the_scene_only_from_below(open_session, projection):
    session = open_session(quad())

    def place_of_grid():
        views = session.viewer.tasks[0].command_graphs[0].views
        (grid,) = (view for view in views if vsg.summarize(view.scene).lines)
        return views.index(grid) - views.index(session.view)

    press(session, "g", *projection)
    for key, place in ("5", -1), ("6", 1), ("5", -1):
        press(session, key)
        assert place_of_grid() == place and is_idle(session)


def test_w_is_a_message_on_a_device_without_wireframes(open_session, mock, monkeypatch, capsys):
    create = mock.create_pipeline

    def solid_only(spec):
        if spec.wireframe:
            raise vsg.DeviceError("it cannot draw wireframes")
        return create(spec)

    session = open_session(quad())
    with monkeypatch.context() as patch:
        patch.setattr(mock, "create_pipeline", solid_only)
        press(session, "w")
    assert not session.root.wireframe and "cannot draw wireframes" in capsys.readouterr().err
    press(session, "w")
    assert session.root.wireframe
    press(session, "w")
    assert not session.root.wireframe


def test_the_title_times_a_frame_until_the_device_has_finished_it(open_session, mock, monkeypatch):
    clock, wait = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now), mock.wait_idle

    def slow_wait():
        wait()
        clock.now += 0.04

    monkeypatch.setattr(title, "time", clock)
    monkeypatch.setattr(mock, "wait_idle", slow_wait)
    session = open_session(quad())
    clock.now = 10.0
    session.run(5)
    assert ", 40.0 ms, " in session.window.title
    assert clock.now == pytest.approx(10.08)  # only the frame that is timed waits, before and after


def test_space_plays_and_pauses_and_n_takes_the_next(open_session):
    model, node = sliding_model()
    session = open_session(model)
    eye = camera_of(session).eye
    press(session, "space")
    assert node.matrix[0, 3] == 3
    session.run(2)
    press(session, "space")
    paused = node.matrix[0, 3]
    session.run(2)
    assert node.matrix[0, 3] == paused > 3 and is_idle(session)
    press(session, "space")
    assert node.matrix[0, 3] == paused  # the pause is not played through
    press(session, "n")
    assert node.matrix[0, 3] == -3 and session.overlay.message == "Animation 2 of 2: left"
    press(session, "n")
    assert node.matrix[0, 3] == 3
    np.testing.assert_array_equal(camera_of(session).eye, eye)


def test_c_goes_round_the_cameras_where_the_model_is_placed(open_session):
    model = vsg.Model([quad()])
    model.cameras = {
        name: vsg.Camera.look_at((0, 0, z), (0, 0, 0), far=9) for name, z in (("a\x1b", 2), ("b", 5))
    }
    session = open_session(vsg.MatrixTransform(vsg.translate((7, 0, 0)) @ vsg.scale(10), [model]))
    for z in 20, 50, 20:
        press(session, "c")
        assert (session.view.camera.eye.tolist(), session.view.camera.far) == ([7, 0, z], 90)
    assert session.overlay.message == r"Camera 1 of 2: a\x1b"


def test_keys_with_nothing_to_act_on_say_so(open_session):
    session = open_session()
    for key, lacking in ("space", "animations"), ("c", "cameras"), ("n", "animations"):
        press(session, key)
        assert f"no {lacking}" in session.overlay.message
    press(session, "1", "o", "g", "home", "x")


def test_dropped_files_join_the_scene_and_bad_ones_are_messages(open_session, capsys):
    def load(path, progress):
        if path == "bad.obj":
            raise vsg.LoadError("bad.obj: line 2")
        if path == "huge.obj":
            return vsg.Model([vsg.VertexIndexDraw(np.zeros((3_000_000, 3), np.float32))])
        return sliding_model()[0]

    session = open_session(quad(), name="first", load=load, memory_budget=2**24)
    press(session, "1")
    session.handle(Drop(("bad.obj", "huge.obj", "folder/good.obj")))
    finish_loading(session)
    bad, huge = capsys.readouterr().err.splitlines()
    assert bad == "Error: bad.obj: line 2" and huge.startswith("Error: huge.obj: ")
    assert session.window.title.startswith("first, good.obj - 4 triangles") and session.view.camera is None
    press(session, "space")
    assert session.playback.playing


def test_a_file_that_was_asked_for_is_an_error(open_session, tmp_path):
    session = open_session()
    session.opener.open([str(tmp_path / "gone.obj")])
    with pytest.raises(vsg.LoadError, match="gone"):
        finish_loading(session)


def test_a_screenshot_that_cannot_be_saved_is_a_message(open_session, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    press(open_session(quad()), "s")
    assert "cannot save a screenshot" in capsys.readouterr().err


def test_the_title_tells_of_tiles():
    stats = vsg.FrameStats(triangles=1234, reserved_bytes=3 * 2**19)
    assert title_of("city", stats, 0.016) == "city - 1,234 triangles, 16.0 ms, 1.5 MiB"
    paging = stats._replace(pending_tiles=12, failed_tiles=1, limited_by_memory=True)
    assert title_of("city", paging, 0).endswith("MiB, 12 tiles pending, 1 tile failed, limited by memory")


def test_short_names_leave_out_keys():
    assert short_name("https://example.com/a/tileset.json?key=a/b") == "tileset.json"
    assert short_name("https://me:secret@example.com/") == "example.com"
    assert short_name("surveys/town/") == "town"


def test_the_grid_lies_just_under_ground_that_slants_as_on_the_globe(open_session):
    tilt = vsg.rotate(50, (1, 0.3, 0))
    ground = vsg.MatrixTransform(tilt, [quad(extent=(-500, -500, 500, 500), z=6e6)])
    ground.up = tilt[:3, 2]
    session = open_session(ground)
    press(session, "g")
    np.testing.assert_allclose(session.grid.view.scene.positions @ tilt[:3, 2], 6e6, atol=0.01, rtol=0)
