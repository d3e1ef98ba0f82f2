from contextlib import contextmanager

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import moved, quad
from tests.ui.rigs import pixel_of, viewing
from vsgpy.scene.arrays import unit
from vsgpy.ui.events import Drag, Scroll
from vsgpy.ui.terrain_controls import TerrainControls

UP = np.array([0.0, 0, 1])
RADIUS = 1000.0


def on_plain(origin, ray):
    return origin - ray * origin[2] / ray[2] if ray[2] < 0 else None


def on_globe(origin, ray):
    nearest = origin - ray * (origin @ ray)
    depth = RADIUS**2 - nearest @ nearest
    return nearest - ray * np.sqrt(depth) if depth > 0 else None


@contextmanager
def flying(device, camera, cast=on_plain, up_at=lambda point: UP, level=0):
    view = vsg.View(moved(quad(extent=(-500, -500, 500, 500)), z=level), camera)
    with viewing(device, view, cast) as viewer:
        yield view, TerrainControls(viewer, view, up_at)


def drag(controls, start, step, button="left", count=1):
    for number in range(1, count + 1):
        controls(Drag(*(start + number * np.array(step)), *step, button, False, first=number == 1))


@pytest.mark.parametrize(
    "camera",
    [
        vsg.Camera.look_at((0, -30, 20), (0, 0, 0), UP),
        vsg.Camera.look_at((0, 0, 20), (0, 0, 0), (0, 1, 0)),
        vsg.Camera.orthographic((0, -900, 900), (0, 0, 0), UP, 40),
    ],
)
def test_a_left_drag_holds_the_ground_under_the_cursor(mock, camera):
    with flying(mock, camera) as (view, controls):
        start = pixel_of(camera, (3, 2, 0))
        drag(controls, start, (5, 4), count=6)
        np.testing.assert_allclose(pixel_of(view.camera, (3, 2, 0)) - start, (30, 24))
        np.testing.assert_allclose(view.camera.rotation, camera.rotation, atol=1e-12)
        assert view.camera.eye[2] == pytest.approx(camera.eye[2])


@pytest.mark.parametrize("event", [Drag(110, 60, 10, 10, "left", False, True), Scroll(100, 50, 1)])
def test_speed_follows_height(mock, event):
    steps = []
    for height in 2, 200:
        camera = vsg.Camera.look_at((40, -height, height), (40, 0, 0), UP)
        with flying(mock, camera) as (view, controls):
            controls(event)
            steps.append(np.linalg.norm(view.camera.eye - camera.eye))
    assert steps[1] == pytest.approx(100 * steps[0]) and steps[0] > 0


def test_a_drag_across_the_horizon_stays_near(mock):
    with flying(mock, vsg.Camera.look_at((0, -100, 10), (0, 0, 10), UP)) as (view, controls):
        drag(controls, (100, 90), (0, -10), count=8)
        assert -200 < view.camera.eye[1] < -100 and view.camera.eye[2] == pytest.approx(10)


def test_a_right_drag_orbits_the_ground_in_view_level_and_above_it(mock):
    with flying(mock, vsg.Camera.look_at((60, 10, 20), (70, 40, 0), (0.3, 0, 1))) as (view, controls):
        drag(controls, (50, 50), (10, -20), "right", count=5)
        np.testing.assert_allclose(pixel_of(view.camera, (70, 40, 0)), (100, 50))
        right, up, _ = view.camera.rotation
        assert 0 < view.camera.eye[2] < 2 and right[2] == pytest.approx(0, abs=1e-9) and up[2] > 0.99


def test_up_stays_up_round_a_globe(mock):
    camera = vsg.Camera.look_at((0, -50, RADIUS + 50), (0, 0, RADIUS), UP)
    with flying(mock, camera, on_globe, unit, RADIUS) as (view, controls):
        for _ in range(40):
            drag(controls, (80, 40), (10, 5), count=4)
        eye = view.camera.eye
        assert unit(eye)[2] < 0.5
        assert np.linalg.norm(eye) == pytest.approx(np.linalg.norm(camera.eye), abs=0.5)
        np.testing.assert_allclose(
            view.camera.rotation @ unit(eye), camera.rotation @ unit(camera.eye), atol=1e-3
        )
