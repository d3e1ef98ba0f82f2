"""Walking and flying. The tests give the frames their times."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.geo import places
from tests.shapes import box
from tests.ui.bench import bench_of
from tests.ui.rigs import Canvas
from vsgpy.schedule import Tick

STANDING = vsg.Camera.look_at((0, 1.7, 8), (0, 1.7, 0), near=1, far=5)


def hall(scale=1.0):
    """Five steps lead from a floor up to a landing at a height of 1, and a ceiling covers it all."""
    steps = [box((-2, 0, -10), (2, 0.2 * step, 0.3 - 0.3 * step)) for step in range(1, 6)]
    parts = [box((-5, -0.2, -10), (5, 0, 10)), box((-5, 3.5, -10), (5, 3.7, 10)), *steps]
    return vsg.MatrixTransform(vsg.scale(scale), parts)


def hold(canvas, viewer, keys, seconds, frames=10):
    """So long after a first frame of 1/60 s. Then the keys are let go, and the eye comes to rest."""
    for key in keys:
        canvas.input.press_key(key)
    canvas.dispatch_events()
    for delta in [1000] + [seconds / frames] * frames:
        viewer.animations[0](Tick(delta=delta))
    canvas.input.lose_focus()
    for _ in range(20):
        for animation in viewer.animations:
            animation(Tick(delta=0.1))
    assert not viewer.animations


def walk(bench, keys, seconds, frames=10):
    hold(bench.session.window, bench.session.viewer, keys, seconds, frames)
    bench.session.run(1)


@pytest.mark.parametrize(
    ("keys", "step"),
    [
        (["w"], (0, -0.6, -0.8)),
        (["down"], (0, 0.6, 0.8)),
        (["a"], (-1, 0, 0)),
        (["right", "left_shift"], (4, 0, 0)),
        (["e"], (0, 1, 0)),
        (["q", "w", "s"], (0, -1, 0)),
    ],
)
def test_flying_goes_by_time_in_a_viewer_of_the_users_own(mock, keys, step):
    camera = vsg.Camera.look_at((0, 3, 4), (0, 0, 0))
    view = vsg.View(hall())
    with Canvas(mock) as canvas, vsg.Viewer(vsg.CommandGraph(canvas, view)) as viewer:
        canvas.handlers.append(vsg.WalkControls(viewer, view, flying=True, speed=2))
        viewer.frame()
        for frames in 4, 50:
            view.camera = camera
            hold(canvas, viewer, keys, 1 - 1 / 60, frames)
            np.testing.assert_allclose(view.camera.eye - camera.eye, np.multiply(step, 2), atol=1e-9)
        with pytest.raises(ValueError, match="speed must be a positive number"):
            vsg.WalkControls(viewer, view, speed=0)


@pytest.mark.parametrize("scale", [1, 1000])
def test_a_walker_keeps_eye_height_up_the_stairs_and_down_in_metres_or_millimetres(vulkan, scale):
    with bench_of(vulkan, hall(scale), STANDING.moved(vsg.scale(scale))) as bench:
        bench.press("tab")
        bench.drag((400, 200), (400, 260))  # looking down does not lead into the floor
        walk(bench, "w", 6, 60)
        assert (
            bench.camera.eye[1] / scale == pytest.approx(2.7, abs=1e-3) and bench.camera.eye[2] / scale < -3
        )
        assert bench.camera.near is None and bench.camera.rotation[2, 1] > 0.2
        walk(bench, "s", 6, 60)
        np.testing.assert_allclose(bench.camera.eye / scale, (0, 1.7, 8), atol=1e-3)
        walk(bench, "s", 3)  # off the floor's end
        assert bench.camera.eye[1] / scale == pytest.approx(1.7, abs=1e-3) and bench.is_idle


def test_the_mode_has_its_own_keys_and_esc_leaves_it(vulkan):
    with bench_of(vulkan, hall(), STANDING) as bench:
        session = bench.session
        bench.press("tab")
        speed = session.walking.controls.speed
        bench.input.move(400, 300)
        bench.input.scroll(2)
        bench.press("w", "a")
        assert session.walking.controls.speed > speed and bench.camera.eye[2] < 8
        assert not session.root.wireframe and not session.view.ambient_occlusion
        bench.drag((400, 200), (400, 260))
        left = bench.camera
        ahead = session.viewer.pick(session.view, 240, 180)
        assert not bench.press("escape") and not session.walking.is_on
        np.testing.assert_array_equal(bench.camera.eye, left.eye)
        bench.drag((400, 200), (420, 200))
        np.testing.assert_allclose(bench.pixel_of(ahead), (240, 180), atol=0.01)  # it orbits what was ahead
        assert bench.press("w", "escape") and session.root.wireframe


def test_it_starts_from_the_spot_under_the_pointer_even_in_a_plan(vulkan):
    with bench_of(vulkan, hall()) as bench:
        bench.press("o", "5", "x")
        bench.input.move(*bench.pixel_of((3, 0, 6)))
        bench.press("tab")
        np.testing.assert_allclose(bench.camera.eye, (3, 1.7, 6), atol=1e-3)
        np.testing.assert_allclose(bench.camera.rotation, np.eye(3), atol=1e-9)
        assert not bench.camera.is_orthographic
        bench.press("shift+tab")
        assert bench.session.walking.controls.flying
        bench.press("f")
        assert not bench.session.walking.is_on and bench.input.escape_closes()


def test_on_the_globe_it_stands_upright_on_the_ground(vulkan, tmp_path):
    model = vsg.load(places.tileset(tmp_path, places.square(side=200)))
    with bench_of(vulkan, model) as bench:
        bench.session.viewer.frame(wait_for_tiles=True)
        bench.input.move(240, 180)
        bench.press("tab")
        start = bench.camera.eye
        walk(bench, "wd", 2)
        eye = bench.camera.eye
        assert model.georeference.to_map(eye)[2] == pytest.approx(401.7, abs=0.02)
        assert np.linalg.norm(eye - start) > 4
        np.testing.assert_allclose(bench.camera.rotation[1], model.georeference.up_at(eye), atol=1e-6)
