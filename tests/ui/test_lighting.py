"""The window's lighting: its keys, dropped environments, and what is on the screen."""

import numpy as np
import pytest
from PIL import Image

import vsgpy as vsg
from tests.lighting_inputs import product, sky
from tests.programs import python
from tests.shapes import moved, quad
from tests.ui.desktop import Desktop, eventually
from tests.ui.test_session import finish_loading, is_idle, open_session, press  # noqa: F401
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.ui.events import Drop

SHOW = """
import os, sys, trimesh, vsgpy as vsg

os.chdir(sys.argv[1])
cube = vsg.from_trimesh(trimesh.creation.box())
camera = vsg.Camera.look_at((2, 2, 3), (0, 0, 0), fov_y=40)
vsg.show(cube, camera, size=(400, 400), title="cube", environment="sky.exr", ambient_occlusion=True, ground=True)
"""


@pytest.fixture
def start(open_session):  # noqa: F811
    return lambda scene=None, **lighting: open_session(scene, lighting=LightingOptions(**lighting))


def drop(session, *paths):
    session.handle(Drop(tuple(map(str, paths))))
    session.run(10**9, until=lambda: not session.environment_opener.waiting)
    finish_loading(session)


def environments(session):
    return list(session.viewer.context(session.view).scene.environments.values())


def test_keys_change_the_scenes_view_alone(start):
    session = start(quad())
    press(session, "g", "h", "l", "a", "equal", "add", "add", "minus")
    assert session.view.shadows and session.view.ambient_occlusion
    assert session.view.exposure == pytest.approx(2) and session.overlay.message == "Exposure 2"
    for view in session.grid.view, session.grid.view_from_below:
        assert not (view.shadows or view.ambient_occlusion)
    press(session, "l", "a", "subtract", "minus", "b")
    assert (session.view.shadows, session.view.ambient_occlusion, session.view.exposure) == (False, False, 1)
    assert "no environment" in session.overlay.message and is_idle(session)


def test_v_goes_round_the_variants(start, tmp_path):
    model = vsg.load(product(tmp_path / "a.glb"))
    session = start(vsg.Group([model, vsg.Model([quad()])]))
    for expected in "red", "blue", None, "red":
        press(session, "v")
        assert model.variant == expected
    press(plain := start(quad()), "v")
    assert "no material variants" in plain.overlay.message


def test_a_dropped_environment_replaces_the_last_and_a_bad_one_changes_nothing(start, tmp_path, capsys):
    scene = quad()
    scene.up = 0, 0, 1
    session = start(scene)
    drop(session, sky(tmp_path / "first.EXR"), product(tmp_path / "a.glb"))
    assert len(session.root.children) == 2 and environments(session)[0].up == (0, 0, 1)
    press(session, "b")
    drop(session, sky(tmp_path / "second.exr"))
    (tmp_path / "bad.hdr").write_text("#?RADIANCE\n")
    drop(session, tmp_path / "bad.hdr")
    (light,), (message,) = environments(session), capsys.readouterr().err.splitlines()
    assert light.panorama.name == "second.exr" and light.background and "bad.hdr" in message


def test_a_dropped_environment_that_does_not_fit_is_a_message(open_session, tmp_path, capsys):  # noqa: F811
    session = open_session(quad(), memory_budget=2**20)
    drop(session, sky(tmp_path / "sky.exr"))
    assert not environments(session) and "sky.exr" in capsys.readouterr().err


def test_a_scenes_own_environment_gives_way_and_is_left_as_it_was(start, tmp_path):
    own = vsg.EnvironmentLight(np.ones((2, 4, 3)), background=True)
    panorama = own.panorama
    session = start(vsg.Group([quad(), own]), environment=sky(tmp_path / "sky.exr"), environment_rotation=30)
    assert environments(session) == [own] and own.panorama.name == "sky.exr"
    press(session, "b", "g")
    assert is_idle(session)
    session.close()
    assert (own.panorama, own.rotation, own.background) == (panorama, 0, True)


def test_the_environment_and_the_ground_follow_the_files_that_arrive(open_session, tmp_path):  # noqa: F811
    tower = vsg.Model([moved(quad(), z=-5)])
    tower.up = 0, 0, 1
    lighting = LightingOptions(environment=sky(tmp_path / "sky.exr"), ground=True)
    session = open_session(load=lambda path, progress: tower, lighting=lighting)
    drop(session, "tower.stl")
    assert environments(session)[0].up == (0, 0, 1) and session.view.shadows
    np.testing.assert_allclose(vsg.summarize(session.surroundings.node).bounds[:, 2], -5, atol=1e-3)


def test_the_grid_shows_over_the_sky_and_a_screenshot_is_what_the_window_shows(display, tmp_path):
    desktop = Desktop(display)
    sky(tmp_path / "sky.exr", below=(0.1, 0.4, 0.1))

    def seen():
        return desktop.pixels()[140:340].astype(int)  # between the axes and the messages

    with desktop.running(SHOW, tmp_path) as process:
        desktop.window("^cube")
        desktop.xdotool("key", "b")
        green = eventually(lambda: (pixel := seen()[0, 0])[1] > 1.5 * pixel[0] and pixel[1])
        desktop.xdotool("key", "minus", "l")
        eventually(lambda: seen()[0, 0, 1] < green - 10)
        desktop.xdotool("key", "g")
        eventually(lambda: (abs(seen() - (92, 94, 105)) < 8).all(axis=2).sum() > 100)
        with_grid = seen()
        desktop.xdotool("key", "s", "g")
        eventually(lambda: (seen() != with_grid).any() and (tmp_path / "vsgpy-001.png").stat().st_size)
        without = seen()
        desktop.escape(process)
    assert 0.005 < (abs(without - with_grid) > 2).any(axis=2).mean() < 0.3
    with Image.open(tmp_path / "vsgpy-001.png") as picture:
        np.testing.assert_allclose(np.asarray(picture)[140:340, :, :3], without, atol=2)


@pytest.mark.parametrize(("variant", "status"), [("blue", 0), ("green", 1)])
def test_view_checks_its_variant_once_the_files_are_in(display, tmp_path, variant, status):
    options = "--size", "64x64", "--frames", 1, "--variant", variant
    result = python("-m", "vsgpy", "view", product(tmp_path / "a.glb"), *options, DISPLAY=display)
    assert (
        result.returncode == status
        and result.stderr.count("a.glb: it has no variant named 'green'") == status
    )
