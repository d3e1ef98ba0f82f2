"""A window on a large cloud."""

import threading

import numpy as np
from PIL import Image

import vsgpy as vsg
from tests.large import FAR, cloud
from tests.shapes import quad
from tests.ui.desktop import TOOLBAR, Desktop, eventually
from tests.ui.test_session import finish_loading, open_session, press  # noqa: F401
from vsgpy.scene import draw as draws

SHOW = """
import os, sys, vsgpy as vsg
from tests.large import FAR, cloud

os.chdir(sys.argv[1])
vsg.show(cloud(600_000, colored=False), FAR, size=(400, 400), title="large")
"""


def test_it_refines_to_a_renderers_picture_and_saves_that(display, vulkan, tmp_path):
    with vsg.Renderer(400, 400, device=vulkan, eye_dome_lighting="auto") as renderer:
        whole = renderer.render(cloud(600_000, colored=False), FAR).color[..., :3]
    desktop = Desktop(display)
    with desktop.running(SHOW, tmp_path) as process:
        window = desktop.window("large")
        eventually(lambda: np.array_equal(desktop.pixels()[TOOLBAR:], whole[TOOLBAR:]))
        eventually(
            lambda: (
                "points" in (title := desktop.xdotool("getwindowname", window)) and "refining" not in title
            )
        )
        desktop.xdotool("key", "s")
        saved = tmp_path / "vsgpy-001.png"
        eventually(lambda: saved.exists() and saved.stat().st_size)
        desktop.drag(1, 60, 0)
        eventually(lambda: not np.array_equal(desktop.pixels()[TOOLBAR:300], whole[TOOLBAR:300]))
        desktop.xdotool("key", "s")
        desktop.xdotool("key", "Escape")
        errors = process.communicate(timeout=60)[1]
    cut_short = "The window was closed before its screenshot was finished\n"
    assert process.returncode == 0
    assert errors == ("" if (tmp_path / "vsgpy-002.png").exists() else cut_short)
    assert np.array_equal(np.asarray(Image.open(saved))[..., :3], whole)


def test_a_large_file_is_measured_while_it_loads(open_session, monkeypatch):  # noqa: F811
    threads, measure = [], draws.without_strays
    monkeypatch.setattr(
        draws,
        "without_strays",
        lambda points: (threads.append(threading.current_thread()), measure(points))[1],
    )
    session = open_session(load=lambda path, progress: vsg.Model([cloud()]))
    session.opener.open(["scan.ply"])
    finish_loading(session)
    assert len(threads) == 1 and threads[0] is not threading.current_thread()


def test_closing_draws_no_further_picture(open_session, mock):  # noqa: F811
    session = open_session(quad())
    window, viewer = session.window, session.viewer
    window.dispatch_events = lambda: setattr(window, "should_close", True)
    before = mock.submit_count
    viewer.run(5)
    assert mock.submit_count == before
    viewer.frame()
    assert mock.submit_count > before


def test_a_screenshot_that_closing_cuts_short_is_reported(open_session, tmp_path, monkeypatch, capsys):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    session = open_session(cloud(2**22 + 1, colored=False))
    session.window.frame_time = 1e-4
    press(session, "s")
    session.close()
    assert "before its screenshot was finished" in capsys.readouterr().err and not list(tmp_path.iterdir())
