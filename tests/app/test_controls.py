import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import moved, quad
from vsgpy.app.events import Drag, KeyPress, Scroll
from vsgpy.record.swapchain_target import SwapchainTarget

CENTRE = np.array([5.0, 0, 0])


class Surface:
    size = (200, 100)

    def pixel_size(self):
        return self.size


@pytest.fixture
def rig(mock):
    view = vsg.View(moved(quad(), *CENTRE), vsg.Camera.look_at((5, 0, 4), CENTRE, fov_y=90))
    with (
        SwapchainTarget(Surface(), device=mock) as target,
        vsg.Viewer(vsg.CommandGraph(target, view)) as viewer,
    ):
        viewer.frame()
        yield view, vsg.OrbitControls(viewer, view)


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
