import numpy as np
import pytest

from vsgpy.scene.topology import by_links, edge_classes, vertex_classes


def alike(ids):
    return ids[:, None] == ids


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_vertices_share_a_class_only_at_the_same_place(dtype):
    random = np.random.default_rng(0)
    positions = random.choice([-1.0, -0.0, 0.0, 1.0, 1 + 2e-7], (400, 3)).astype(dtype)
    same = (positions[:, None] == positions).all(axis=2)
    classes, groups = vertex_classes(positions), random.integers(3, size=400)
    assert (alike(classes) == same).all()
    assert (positions[classes] == positions).all()
    assert (alike(vertex_classes(positions, groups)) == same & alike(groups)).all()
    assert vertex_classes(positions[:0]).shape == (0,)


def test_half_edges_share_a_class_either_way_round():
    tails, heads = np.random.default_rng(0).integers(9, size=(2, 200))
    assert (alike(edge_classes(tails, heads)) == alike(2**tails + 2**heads)).all()


def test_components_are_named_by_their_lowest_member():
    assert by_links(np.array([5, 1, 3]), np.array([3, 4, 0]), 6).tolist() == [0, 1, 2, 0, 1, 0]
