import numpy as np
import pytest

import vsgpy as vsg
from vsgpy.ui.events import KeyPress
from vsgpy.ui.image_canvas import ImageCanvas

CAMERA = vsg.Camera.look_at((0, 0, 4), (0, 0, 0), (0, 1, 0))


@pytest.fixture
def hosted():
    """A canvas, its viewer, its scene and the pictures that it has handed over."""
    pictures, scene = (
        [],
        vsg.MatrixTransform(children=[vsg.VertexIndexDraw([[-1, -1, 0], [1, -1, 0], [0, 1, 0]])]),
    )
    with (
        ImageCanvas(40, 30, pictures.append) as canvas,
        vsg.Viewer(vsg.CommandGraph(canvas, vsg.View(scene, CAMERA))) as viewer,
    ):
        yield canvas, viewer, scene, pictures


def rendered(scene, canvas):
    with vsg.Renderer(*canvas.size, device=canvas.device) as renderer:
        return renderer.render(scene, CAMERA).color


def test_the_host_gets_a_picture_at_each_new_size(hosted):
    canvas, viewer, scene, pictures = hosted
    for size in (40, 30), (71, 20), (8, 55):
        canvas.size = size
        assert canvas.wants_frame
        viewer.frame()
        assert not canvas.wants_frame
        np.testing.assert_array_equal(pictures.pop(), rendered(scene, canvas))
    assert not pictures
    canvas.pixel_scale = 2
    assert canvas.wants_frame


def test_frames_are_dropped_while_the_host_is_busy_and_the_next_shows_what_happened(hosted):
    canvas, viewer, scene, pictures = hosted
    viewer.frame()
    events = []
    canvas.handlers.append(events.append)
    canvas.wants_picture = False
    canvas.input.press_key("a")
    for x in 0.2, 0.4:
        scene.matrix = vsg.translate((x, 0, 0))
        viewer.frame()
    assert canvas.minimised
    assert not canvas.wants_frame
    assert (len(pictures), events) == (1, [KeyPress("a", False)])
    canvas.wants_picture = True
    assert canvas.wants_frame
    viewer.frame()
    assert (pictures[0] != pictures[1]).any()
    np.testing.assert_array_equal(pictures[1], rendered(scene, canvas))
