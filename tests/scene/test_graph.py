import copy
import gc
import pickle

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import moved, quad


class Trail(vsg.Visitor):
    def __init__(self):
        self.steps = []

    def visit_node(self, node):
        self.steps.append(node.name)
        return node.name != "closed"

    def visit_matrix_transform(self, node):
        self.steps.append(f"transform {node.name}")

    def leave_group(self, node):
        self.steps.append(f"/{node.name}")


def test_a_visitor_goes_depth_first_with_the_most_specific_method():
    shared = quad(name="quad")
    closed = vsg.Group([shared], name="closed")
    trail = Trail()
    vsg.Group([vsg.MatrixTransform(None, [shared], name="t"), closed, shared], name="root").accept(trail)
    assert trail.steps == ["root", "transform t", "quad", "/t", "closed", "quad", "/root"]


@pytest.mark.parametrize("upwards", [False, True])
def test_a_chain_of_100_000_is_built_walked_drawn_and_freed(mock, upwards):
    links = [vsg.MatrixTransform(vsg.translate((1e-5, 0, 0))) for _ in range(100_000)]
    pairs = list(zip(links, [*links[1:], quad()], strict=True))
    for parent, child in reversed(pairs) if upwards else pairs:
        parent.add(child)
    np.testing.assert_allclose(vsg.summarize(links[0]).bounds[:, 0], [0, 2], atol=1e-9)
    with pytest.raises(ValueError, match="under itself"):
        links[-1].add(links[0])
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(links[0])
        assert mock.drawn()[0].matrix[0, 3] == pytest.approx(1)
        links[1].matrix = vsg.translate((5, 0, 0))
        renderer.render(links[0])
        assert mock.drawn()[0].matrix[0, 3] == pytest.approx(6 - 1e-5)


def test_a_cycle_is_refused_and_changes_nothing():
    inner = vsg.Group()
    outer = vsg.Group([vsg.Group([inner])])
    for parent, child in (inner, outer), (inner, inner), (outer, outer):
        with pytest.raises(ValueError, match="under itself"):
            parent.add(child)
    assert inner.children == () and len(outer.children) == 1


def test_children_can_repeat_and_leave_one_at_a_time():
    a, b = quad(), quad()
    group = vsg.Group([a, b])
    group.add(b)
    group.remove(a)
    assert group.children == (b, b)
    group.remove(b)
    assert group.children == (b,)
    with pytest.raises(ValueError, match="not a child"):
        group.remove(a)


@pytest.mark.parametrize("children", [quad(), ["text"], [None]])
def test_children_must_be_nodes(children):
    with pytest.raises(TypeError):
        vsg.Group(children)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.eye(3), r"shape \(4, 4\)"),
        (vsg.translate((1, 2, 3)).T, "transposed"),
        (np.diag([1, np.nan, 1, 1]), r"matrix\[1, 1\] is not a finite"),
    ],
)
def test_bad_matrices_are_named(matrix, message):
    with pytest.raises(ValueError, match=message):
        vsg.MatrixTransform(matrix)


def test_a_transform_set_reads_and_writes_its_nodes_in_its_own_order():
    nodes = [vsg.MatrixTransform() for _ in range(5)]
    chosen = vsg.TransformSet([nodes[3], nodes[0]])
    chosen.matrices = vsg.translate([[3, 0, 0], [7, 0, 0]])
    assert [node.matrix[0, 3] for node in nodes] == [7, 0, 0, 3, 0]
    assert chosen.matrices[:, 0, 3].tolist() == [3, 7]
    with pytest.raises(ValueError, match=r"\(2, 4, 4\)"):
        chosen.matrices = np.eye(4)[None]
    with pytest.raises(ValueError, match="read-only"):
        nodes[0].matrix[0, 3] = 1


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda node: pickle.loads(pickle.dumps(node))]
)
def test_a_copy_has_its_own_matrix_and_children(duplicate):
    original = moved(quad(), 1)
    original.add(quad())
    twin = duplicate(original)
    twin.matrix = vsg.translate((2, 0, 0))
    twin.add(quad())
    del twin
    gc.collect()
    vsg.MatrixTransform(vsg.scale(9))
    assert original.matrix[0, 3] == 1 and vsg.summarize(original).triangles == 4


def test_a_summary_counts_paths_and_instances_and_bounds_only_what_is_drawn():
    triangle = vsg.VertexIndexDraw([[0, 0, 0], [1, 0, 0], [0, 1, 0], [99, 99, 99]], [0, 1, 2])
    dots = vsg.VertexIndexDraw(
        [[0, 0, 0]], topology="points", instances=vsg.translate([[0, 0, 4], [0, 0, -2]])
    )
    hidden = vsg.Switch([moved(triangle, 50)])
    hidden.select(None)
    summary = vsg.summarize(vsg.Group([triangle, moved(triangle, 2), dots, hidden]))
    assert (summary.triangles, summary.lines, summary.points, summary.meshes) == (2, 0, 2, 2)
    assert summary.bounds.tolist() == [[0, 0, -2], [3, 1, 4]]


def test_rotation_is_anticlockwise():
    np.testing.assert_allclose(vsg.rotate(90, (0, 0, 2)) @ [1, 0, 0, 1], [0, 1, 0, 1], atol=1e-15)


def test_a_shallow_copy_of_a_switch_is_switched_apart():
    child = quad()
    switch = vsg.Switch([child])
    copy.copy(switch).set_enabled(child, False)
    assert switch.is_enabled(child)
