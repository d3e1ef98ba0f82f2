"""What a frame costs, in counts: draw calls, bytes and Python calls."""

import sys

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import FRONT, QUAD_INDICES, corners, moved, quad, unlit


def parts(count):
    side = int(count**0.5)
    spots = np.stack([*np.divmod(np.arange(count), side), np.zeros(count)], axis=1) - [side / 2, side / 2, 0]
    return [
        vsg.MatrixTransform(matrix, [vsg.VertexIndexDraw(corners() * 0.4, QUAD_INDICES, normals=corners())])
        for matrix in vsg.translate(spots)
    ]


def looking_from(x):
    return vsg.Camera.look_at((x, 0, 200), (0, 0, 0))


@pytest.fixture(params=["mock", "vulkan"])
def renderer(request):
    with vsg.Renderer(32, 32, samples=1, device=request.getfixturevalue(request.param)) as renderer:
        yield renderer


def test_ten_thousand_parts(renderer):
    nodes = parts(10_000)
    scene = vsg.Group(nodes)
    stats = renderer.render(scene, looking_from(0)).stats
    assert (stats.draw_calls, stats.triangles) == (1, 20_000) and stats.allocations <= 16

    def uploaded():
        return renderer.render(scene, looking_from(5)).stats.uploaded_bytes

    assert uploaded() == 0
    nodes[5000].matrix = vsg.translate((0, 0, 1))
    assert 0 < uploaded() < 256
    nodes[7].children[0].positions = corners()
    assert 0 < uploaded() < 256
    nodes[8].children[0].material = vsg.Material((1, 0, 0))
    assert 0 < uploaded() < 256
    scene.remove(nodes[9])
    assert uploaded() == 0
    for _ in range(2):
        scene.add(moved(quad()))
    assert 0 < uploaded() < 1024


def python_calls(function):
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += event in ("call", "c_call")

    sys.setprofile(count)
    try:
        function()
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("edit", ["camera", "all parts", "one part", "add one", "root"])
def test_python_work_in_a_frame_does_not_grow_with_the_scene(vulkan, edit):
    def calls_with(count):
        nodes = parts(count)
        scene, everything = vsg.MatrixTransform(None, nodes), vsg.TransformSet(nodes)
        edits = {
            "camera": lambda: None,
            "all parts": lambda: setattr(everything, "matrices", everything.matrices),
            "one part": lambda: setattr(nodes[3], "matrix", np.eye(4)),
            "add one": lambda: scene.add(quad()),
            "root": lambda: setattr(scene, "matrix", vsg.scale(1.1)),
        }
        with vsg.Renderer(16, 16, samples=1, device=vulkan) as renderer:
            for _ in range(3):
                calls = python_calls(lambda: (edits[edit](), renderer.render(scene, looking_from(1))))
        return calls

    assert calls_with(4900) <= calls_with(49) * 1.2


def test_material_factors_do_not_split_a_batch(renderer):
    scene = vsg.Group(
        [quad(material=vsg.Material((level, 0, 0), roughness=level)) for level in np.linspace(0, 1, 9)]
    )
    assert renderer.render(scene, FRONT).stats.draw_calls == 1


def test_what_is_out_of_view_is_not_drawn(renderer):
    outside = [(2.1, 0, 0), (-2.1, 0, 0), (0, 2.1, 0), (0, -2.1, 0), (0, 0, 11)]
    scene = vsg.Group([moved(quad(), *offset) for offset in [(1.9, 1.9, 0), *outside]])
    assert renderer.render(scene, FRONT).stats.triangles == 2


def test_instances_are_culled_one_by_one(mock):
    draw = quad(instances=vsg.translate([[x, 0, 0] for x in range(-50, 50, 5)]))
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(moved(draw, 5), FRONT)
    assert [drawn.matrix[0, 3] for drawn in mock.drawn()] == [0]


def test_opaque_then_translucent_then_overlays_far_to_near(mock):
    glass = unlit((1, 1, 1, 0.5))
    overlays = vsg.StateGroup([moved(quad(), z=z) for z in (-7, -9, -8)], depth_test=False)
    scene = vsg.Group([overlays, *(moved(quad(material=glass), z=z) for z in (2, -3, 1)), moved(quad(), z=5)])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene, FRONT)
    assert [drawn.matrix[2, 3] for drawn in mock.drawn()] == [5, 2, -3, 1, -9, -8, -7]


def test_a_batch_is_split_at_the_devices_draw_limit():
    first, second = quad(), quad()
    pair = vsg.Group([first, second])  # alternating meshes, so that no two rows merge into one command
    with vsg.MockDevice("minimal") as device, vsg.Renderer(8, 8, device=device) as renderer:
        stats = renderer.render(vsg.Group([pair] * 33_000), FRONT).stats
    assert (stats.draw_calls, stats.triangles) == (2, 132_000)


def test_a_few_edits_to_a_large_scene_neither_sort_nor_list_it_again(mock):
    nodes, rng = parts(3600), np.random.default_rng(0)
    scene = vsg.Group(nodes)
    view = vsg.View(scene, looking_from(0))
    with vsg.Framebuffer(8, 8, 1, mock) as target, vsg.Viewer(vsg.CommandGraph(target, view)) as viewer:
        viewer.frame()
        (recorder,) = viewer.tasks[0].recorders[0].views
        settled, listed = recorder.scene.draw_order.settled, recorder.visible.lists[0]
        for step in range(12):
            scene.remove(nodes.pop(-1 if step < 3 else rng.integers(len(nodes))))
            if step % 3 == 2:
                nodes.append(moved(quad(), z=step))
                scene.add(nodes[-1])
            nodes[step].matrix = vsg.translate((0, 0, -step))
            viewer.frame()
            if step % 2:  # so that both frames in flight take their turn
                drawn = sorted(draw.matrix[:3, 3].tolist() for draw in mock.drawn())
                assert drawn == sorted(node.matrix[:3, 3].tolist() for node in nodes)
                assert viewer.stats.triangles == 2 * len(nodes)
        assert (
            recorder.scene.draw_order.settled is settled is not None and recorder.visible.lists[0] is listed
        )


def test_a_frame_in_which_only_the_camera_moved_is_not_recorded_again(vulkan):
    def calls_with(count):
        materials = [unlit(texture=vsg.Texture([[level]])) for level in np.linspace(0, 1, count)]
        scene = vsg.Group([quad(uvs=corners()[:, :2], material=material) for material in materials])
        with vsg.Renderer(16, 16, samples=1, device=vulkan) as renderer:
            assert renderer.render(scene, looking_from(0)).stats.draw_calls == count
            calls = python_calls(lambda: renderer.render(scene, looking_from(5)))
            assert renderer.viewer.stats.draw_calls == count
        return calls

    assert calls_with(200) <= calls_with(2) + 10


def test_blended_parts_with_two_textures_mixed_are_two_batches_from_any_side(mock):
    random = np.random.default_rng(0)
    two = [unlit((1, 1, 1, 0.5), texture=vsg.Texture([[level]])) for level in (0.0, 1.0)]
    places = random.uniform(-20, 20, (1000, 3))
    scene = vsg.Group(
        [moved(quad(uvs=corners()[:, :2], material=two[n % 2]), *at) for n, at in enumerate(places)]
    )
    with vsg.Renderer(32, 32, samples=1, device=mock) as renderer:
        renderer.render(scene, looking_from(0))
        frame = renderer.viewer.tasks[0]._frames[0]
        recorded = frame.commands.steps
        assert recorded
        for x in 30, -60:  # each has the parts in another order of depth
            renderer.render(scene, looking_from(x))
            assert (mock.passes[-1].draw_calls, len(mock.drawn())) == (2, 1000)
        assert frame.commands.steps is recorded
