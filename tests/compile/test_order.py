"""The order of drawing decides ties in depth, so it depends on the scene and not on its history."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.memory.edits import Editor
from tests.memory.walk import EVERYTHING, decoded
from tests.shapes import FRONT, QUAD_INDICES, corners, moved, quad, unlit


def drawn_in_order(renderer, scene, camera=EVERYTHING):
    renderer.render(scene, camera)
    return [decoded([draw]) for draw in renderer.device.drawn()]


def assert_as_fresh(renderer, scene, camera=EVERYTHING):
    with vsg.MockDevice() as device, vsg.Renderer(8, 8, device=device) as fresh:
        assert drawn_in_order(renderer, scene, camera) == drawn_in_order(fresh, scene, camera)


@pytest.mark.parametrize("settling_count", [3, 2048])
@pytest.mark.parametrize("seed", range(6))
def test_after_any_edits_the_order_is_that_of_a_fresh_renderer(mock, monkeypatch, seed, settling_count):
    monkeypatch.setattr("vsgpy.compile.draw_order.SETTLING_COUNT", settling_count)
    editor = Editor(seed)
    scene = vsg.Group(editor.roots)
    with vsg.Renderer(8, 8, device=mock) as renderer:
        for _ in range(30):
            editor.edit(int(editor.random.integers(1, 8)))
            assert_as_fresh(renderer, scene)


@pytest.mark.parametrize("seed", range(8))
def test_rows_are_cut_in_among_the_settled_ones(mock, monkeypatch, seed):
    """Few meshes and kinds, so that most rows lead nothing, and most edits leave the settled layer standing."""
    monkeypatch.setattr("vsgpy.compile.draw_order.SETTLING_COUNT", 30)
    random, materials = np.random.default_rng(seed), [unlit(), unlit(double_sided=True), vsg.Material()]
    shared = [quad(material=materials[n % 3]) for n in range(5)]

    def part():
        draw = (
            shared[random.integers(5)]
            if random.random() < 0.7
            else quad(material=materials[random.integers(3)])
        )
        return vsg.MatrixTransform(
            vsg.translate(random.integers(-9, 9, 3)) @ vsg.scale((random.choice([1, 1, -1]), 1, 1)), [draw]
        )

    groups = [vsg.Group([part() for _ in range(20)]) for _ in range(4)]
    scene, layers = vsg.Group(groups), set()
    with vsg.Renderer(8, 8, device=mock) as renderer:
        for _ in range(40):
            group = groups[random.integers(4)]
            child = group.children[0 if random.random() < 0.3 else random.integers(len(group.children))]
            match random.integers(5):
                case 0:
                    group.remove(child)
                case 1:
                    group.remove(child)
                    groups[random.integers(4)].add(child)
                case 2:
                    child.matrix = child.matrix @ vsg.scale((-1, 1, 1))
                case 3:
                    group.add(child)
                case _:
                    group.add(part())
            camera = vsg.Camera.orthographic((*random.integers(-3, 3, 2), 50), (0, 0, 0), (0, 1, 0), 15)
            assert_as_fresh(renderer, scene, camera if random.random() < 0.5 else EVERYTHING)
            layers.add(renderer.viewer.context(renderer.view).scene.draw_order.settled)
    assert None not in layers and len(layers) < 20


def test_the_order_does_not_follow_the_blocks_that_meshes_lie_in(mock):
    def large(x):
        return moved(vsg.VertexIndexDraw(np.resize(corners(), (60_000, 3)), QUAD_INDICES), x)

    early, late = vsg.Group(), vsg.Group([large(9)])
    scene = vsg.Group([early, late])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        for x, group in enumerate([early, late, early, late]):
            renderer.render(scene, EVERYTHING)
            group.add(large(x))
        assert renderer.render(scene, EVERYTHING).stats.draw_calls > 1
        assert [draw.matrix[0, 3] for draw in mock.drawn()] == [0, 2, 9, 1, 3]


def test_a_queue_of_parts_is_not_sorted_again(mock):
    draw, count = quad(), 3000
    scene = vsg.Group([moved(draw, z=-z / count) for z in range(count)])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene, FRONT)
        order = renderer.viewer.context(renderer.view).scene.draw_order
        settled = order.settled
        for _ in range(5):
            scene.remove(scene.children[0])
            scene.add(moved(draw))
            assert renderer.render(scene, FRONT).stats.triangles == 2 * count
        assert order.settled is settled is not None
