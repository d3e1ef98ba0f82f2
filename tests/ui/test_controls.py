import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import moved, quad
from tests.ui.rigs import SIZE, Surface, pixel_of, viewing
from vsgpy.record.swapchain_target import SwapchainTarget
from vsgpy.ui.events import Click, Drag, KeyPress, Scroll
from vsgpy.ui.pointer import Pointer

CENTRE = np.array([5.0, 0, 0])


FACING = [[1, 0, 0, -5], [0, -1, 0, 0], [0, 0, -1, 4], [0, 0, 0, 1]]
LENS = [[60, 4, 80], [0, 45, 40], [0, 0, 1]]
ORTHOGRAPHIC = vsg.Camera.orthographic((5, 0, 4), CENTRE, (0, 1, 0), 4)
CAMERAS = {
    "framing": None,
    "clipped": vsg.Camera.look_at((6, 1, 4), CENTRE, near=3.5, far=5),
    "orthographic": ORTHOGRAPHIC,
    "orthographic, inside": vsg.Camera.orthographic(CENTRE, (5, 0, -1), (0, 1, 0), 4, near=-2, far=2),
    "orthographic, cropped": ORTHOGRAPHIC.cropped(SIZE, 10, 5),
    "opencv": vsg.Camera.from_opencv(LENS, FACING),
    "upside down": vsg.Camera.look_at((5, 0, 4), CENTRE, (0, -1, 0)),
    "on its side": vsg.Camera.look_at((5, 0, 4), CENTRE, (1, 0, 0)),
}
POINT = np.array([5.5, 0.25, 0])


@pytest.fixture
def rig(mock):
    view = vsg.View(moved(quad(), *CENTRE), vsg.Camera.look_at((5, 0, 4), CENTRE, fov_y=90))
    with viewing(mock, view) as viewer:
        yield view, vsg.OrbitControls(viewer, view)


@pytest.fixture(params=CAMERAS)
def any_camera(mock, request):
    view = vsg.View(moved(quad(), *CENTRE), CAMERAS[request.param])
    with viewing(mock, view) as viewer:
        yield viewer.context(view).camera, vsg.OrbitControls(viewer, view)


def test_a_left_drag_turns_the_model_with_the_pointer_and_stops_at_the_pole(rig):
    view, controls = rig
    controls(Drag(0, 0, 37.5, 0, "left", False))
    np.testing.assert_allclose(view.camera.eye, [1, 0, 0], atol=1e-9)
    controls(Drag(0, 0, 0, 1000, "left", False))
    np.testing.assert_allclose(view.camera.eye - CENTRE, 4 * view.camera.rotation[2], atol=1e-9)
    assert view.camera.eye[1] == pytest.approx(4, abs=0.01) and view.camera.rotation[1, 1] > 0


@pytest.mark.parametrize(("button", "shift"), [("middle", False), ("left", True)])
def test_panning_keeps_the_centre_under_the_pointer(rig, button, shift):
    view, controls = rig
    controls(Drag(0, 0, 50, 25, button, shift))
    np.testing.assert_allclose(view.camera.eye, [1, 2, 4])


def test_the_wheel_zooms_and_home_reframes(rig):
    view, controls = rig
    controls(Scroll(100, 50, 2))
    assert 2 < view.camera.eye[2] < 4
    controls(Scroll(100, 50, -2))
    np.testing.assert_allclose(view.camera.eye, [5, 0, 4])
    controls(KeyPress("home"))
    assert view.camera is None


def test_the_wheel_holds_the_point_under_the_cursor(any_camera):
    camera, controls = any_camera
    cursor, beside = pixel_of(camera(), POINT), POINT + camera().rotation[0]
    apart = pixel_of(camera(), beside) - cursor
    for _ in range(30):
        controls(Scroll(*cursor, 1))
    np.testing.assert_allclose(pixel_of(camera(), POINT), cursor)
    np.testing.assert_allclose(pixel_of(camera(), beside) - cursor, apart / 0.88**30, atol=1e-6)


def test_a_pan_moves_the_centre_with_the_pointer(any_camera):
    camera, controls = any_camera
    before = pixel_of(camera(), CENTRE)
    controls(Drag(0, 0, 30, -20, "right", False))
    np.testing.assert_allclose(pixel_of(camera(), CENTRE) - before, (30, -20))


@pytest.mark.parametrize("move", [(10, 0), (0, 10)])
def test_orbiting_pulls_the_near_side_along_and_clips_nothing(any_camera, move):
    camera, controls = any_camera
    near_side = CENTRE + 0.5 * camera().rotation[2]
    before = pixel_of(camera(), near_side)
    controls(Drag(0, 0, *move, "left", False))
    shift = pixel_of(camera(), near_side) - before
    assert shift @ move > 0.95 * np.linalg.norm(shift) * 10 > 0
    box = CENTRE + np.array([[-1, -1, 0], [1, 1, 0]])
    near, far = camera().depth_range(box)
    depths = (camera().eye - box) @ camera().rotation[2]
    assert near < depths.min() and depths.max() < far


def test_a_double_click_sets_the_centre(any_camera):
    camera, controls = any_camera
    controls(Click(*pixel_of(camera(), POINT), double=True))
    pixel = pixel_of(camera(), POINT)
    controls(Drag(0, 0, 20, 10, "left", False))
    np.testing.assert_allclose(pixel_of(camera(), POINT), pixel)


def test_changing_projection_keeps_the_size_of_the_centre(any_camera):
    camera, controls = any_camera
    was_orthographic, span = camera().is_orthographic, [CENTRE, CENTRE + camera().rotation[1]]
    height = np.ptp(pixel_of(camera(), span)[:, 1])
    for orthographic in not was_orthographic, was_orthographic:
        controls.toggle_orthographic()
        assert camera().is_orthographic == orthographic
        assert np.ptp(pixel_of(camera(), span)[:, 1]) == pytest.approx(height)


def test_zooming_has_limits_and_a_click_on_nothing_does_nothing(rig):
    view, controls = rig
    before = view.camera
    controls(Click(1, 1, double=True))
    assert view.camera is before
    controls(Scroll(100, 50, 1e6))
    assert 1e-10 < view.camera.eye[2] < 1e-8
    for _ in range(3):
        controls(Scroll(100, 50, -1e6))
    assert view.camera.eye[2] == pytest.approx(1e4)


def test_an_orbit_from_the_top_view_tilts_down_only(rig):
    view, controls = rig
    controls.look_from("top")
    controls(Drag(0, 0, 0, 30, "left", False))
    np.testing.assert_allclose(view.camera.rotation[2], (0, 1, 0), atol=1e-9)
    controls(Drag(0, 0, 0, -37.5, "left", False))
    np.testing.assert_allclose(view.camera.rotation, np.eye(3), atol=1e-9)


def test_the_pointer_tells_clicks_from_drags():
    pointer = Pointer()

    def click(now):
        pointer.press("left", False)
        assert pointer.move(pointer.position[0] + 1, 0) is None
        return pointer.release("left", now).double

    assert [click(0), click(5), click(5)] == [False, True, False]  # the frame between took five seconds
    pointer.caught_up(5)
    assert not click(6)
    pointer.press("right", True)
    assert pointer.move(6, 0) is None
    assert pointer.move(14, 0) == Drag(14, 0, 10, 0, "right", True, first=True)
    assert pointer.move(15, 0) == Drag(15, 0, 1, 0, "right", True)
    assert pointer.release("right", 6) is None and pointer.move(50, 0) is None


def test_a_target_follows_resizing_and_skips_frames_while_minimised(mock):
    surface = Surface()
    with (
        SwapchainTarget(surface, device=mock) as target,
        vsg.Viewer(vsg.CommandGraph(target, vsg.View(quad()))) as viewer,
    ):
        viewer.run(3)
        assert not mock.queue.last_fence.done()  # the host is ahead of the device
        surface.size = (0, 0)
        viewer.run(3)
        assert mock.presented == 3
        surface.size = (30, 60)
        viewer.run(1)
        assert mock.presented == 4 and mock.drawn()[0].viewport == (0, 0, 30, 60)
