"""Data that gives up its host copy once it is on the device."""

import pickle
import weakref

import numpy as np
import pytest

import vsgpy as vsg
from tests.memory.scenes import KIB, MIB, UPLOADS, mesh, textured
from tests.memory.walk import EVERYTHING, assert_draws, decoded, walked

KINDS = {
    "mesh": lambda: mesh(KIB, name="statue", keep_host_copy=False),
    "texture": lambda: textured(8, name="statue", keep_host_copy=False),
}


@pytest.fixture(params=KINDS)
def node(request):
    return KINDS[request.param]()


@pytest.mark.parametrize("upload", UPLOADS)
def test_the_host_arrays_are_freed_and_the_device_goes_on_drawing(mock, upload):
    draw, picture = KINDS["mesh"](), KINDS["texture"]()
    scene, pixels = vsg.Group([draw, picture]), picture.material.texture.pixels.base.obj
    arrays = [weakref.ref(array) for array in (draw.vertices.packed, draw.packed_indices, pixels)]
    expected = walked(scene)
    del pixels
    with vsg.Renderer(8, 8, device=mock, upload=upload) as first, vsg.Renderer(8, 8, device=mock) as second:
        for renderer in (first, first, second):
            renderer.render(scene, EVERYTHING)
            assert decoded(mock.drawn()) == expected
            assert [array() for array in arrays] == [None] * 3


def test_another_device_and_pickling_raise_and_name_the_node(mock, node):
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(node)
        with pytest.raises(vsg.HostCopyError, match="statue"):
            pickle.dumps(node)
        with vsg.MockDevice() as device, vsg.Renderer(8, 8, device=device) as other:
            for _ in range(2):
                with pytest.raises(vsg.HostCopyError, match="statue"):
                    other.render(node)
            assert_draws(other, mesh(KIB))


def test_it_can_move_within_a_frame_but_cannot_come_back_after_one(mock, node):
    scene, shelf = vsg.Group([node]), vsg.Group()
    scene.add(shelf)
    with vsg.Renderer(8, 8, device=mock) as renderer:
        triangles = renderer.render(scene).stats.triangles
        scene.remove(node)
        shelf.add(node)
        assert renderer.render(scene).stats.triangles == triangles
        shelf.remove(node)
        renderer.render(scene)
        scene.add(node)
        with pytest.raises(vsg.HostCopyError, match="statue"):
            renderer.render(scene)


def test_one_viewer_fills_both_its_devices_before_the_copy_goes(mock, node):
    expected = walked(node)
    with (
        vsg.MockDevice() as other,
        vsg.Framebuffer(8, 8, device=mock) as one,
        vsg.Framebuffer(8, 8, device=other) as two,
        vsg.Viewer([vsg.CommandGraph(target, vsg.View(node, EVERYTHING)) for target in (one, two)]) as viewer,
    ):
        viewer.frame()
        assert decoded(mock.drawn()) == decoded(other.drawn()) == expected


def test_a_compile_that_fails_later_on_does_not_cost_the_only_copy(mock):
    draw = KINDS["mesh"]()
    expected = walked(draw)
    with vsg.Renderer(8, 8, device=mock, memory_budget=MIB // 2) as renderer:
        with pytest.raises(vsg.OutOfMemoryError):
            renderer.render(vsg.Group([draw, textured(512)]))
        renderer.render(vsg.Group())
        renderer.render(draw, EVERYTHING)
        assert decoded(mock.drawn()) == expected


def test_new_positions_keep_the_indices_that_only_the_device_has(mock):
    draw = vsg.VertexIndexDraw(np.eye(3), [2, 0, 1], keep_host_copy=False)
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(draw)
        draw.positions = 2 * np.eye(3)
        renderer.render(draw)
        (drawn,) = mock.drawn()
        assert (drawn.positions.tolist(), drawn.indices.tolist()) == ((2 * np.eye(3)).tolist(), [2, 0, 1])


@pytest.mark.parametrize("pickled", [False, True])
def test_shared_vertices_stay_until_no_draw_wants_them(mock, pickled):
    keeper = vsg.VertexIndexDraw(np.eye(3), [0, 1, 2])
    scene = vsg.Group([keeper, vsg.VertexIndexDraw(keeper.vertices, [2, 1, 0], keep_host_copy=False)])
    keeper, dropper = (pickle.loads(pickle.dumps(scene)) if pickled else scene).children
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(dropper)
        assert keeper.positions.tolist() == np.eye(3).tolist()
        keeper.keep_host_copy = False
        renderer.render(keeper)
        assert not keeper.vertices.has_host_copy
