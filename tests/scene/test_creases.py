import numpy as np
import pytest
import trimesh

from tests import meshes
from tests.meshes import box, inverted, lathe, merged, moved, sheet, single, soup
from vsgpy.scene.creases import creases


def shown(mesh, angle=30):
    """The number of edges and their total length."""
    positions, _ = mesh = single(mesh)
    (edges,) = creases([mesh], angle)
    first, second = positions.astype(float)[edges.T]
    return len(edges), pytest.approx(np.linalg.norm(first - second, axis=1).sum(), rel=1e-4)


@pytest.mark.parametrize(
    "form", [lambda mesh: mesh, soup, inverted, lambda mesh: merged(mesh, inverted(mesh))]
)
def test_a_box_shows_its_twelve_edges(form):
    assert shown(form(box())) == (12, 12)
    assert shown(form(box()), 0) == (18, 12 + 6 * 2**0.5)
    assert shown(form(box()), 89.9) == (12, 12)
    assert shown(form(box()), 90) == (0, 0)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-20, 0), (1e20, 0), (1, 300)])
def test_seams_and_poles_do_not_show(scale, offset):
    for ball in meshes.sphere(), meshes.shaken(meshes.sphere(), np.random.default_rng(0)):
        assert shown(moved(ball, offset, scale * np.eye(3)))[0] == 0


def test_a_cylinder_shows_its_rims_and_a_tube_its_borders():
    rims = (32, 64 * np.sin(np.pi / 16))
    assert shown(lathe([(0, 0), (1, 0), (1, 1), (0, 1)])) == rims
    assert shown(lathe([(1, 0), (1, 1)]), 180) == rims
    assert shown(lathe([(1, 0), (1, 1)]), 22)[0] == 48


def test_a_flat_surface_shows_only_its_border():
    random, (points, triangles) = np.random.default_rng(1), sheet(4, 4)
    other_diagonals = points * (-1, 1, 1) + (1, 0, 0), triangles
    slivers = points, np.concatenate([triangles, [[6, 6, 7], [6, 7, 8], [0, 12, 24], [3, 3, 3]]])
    for mesh in (
        meshes.some_flipped(sheet(4, 4), random, 0.5),
        meshes.some_doubled(sheet(4, 4), random),
        merged(sheet(4, 4), inverted(sheet(4, 4))),
        merged(sheet(4, 4), other_diagonals),
        slivers,
    ):
        assert shown(moved(mesh, 3, meshes.rotation(random)), 1) == (16, 4)


def test_t_junctions_do_not_show():
    random = np.random.default_rng(2)
    assert shown(merged(sheet(1, 3), moved(sheet(1, 5), (1, 0, 0)))) == (12, 6)
    assert shown(moved(meshes.patchwork_box(random), 5, meshes.rotation(random)))[1] == 12


def test_an_edge_of_three_faces_shows():
    points, triangles = sheet(2, 1)
    finned = np.concatenate([points, [[0.5, 0, 1]]]), np.concatenate([triangles, [[2, 3, 6]]])
    assert shown(finned, 120) == (9, 4 + 2 + 2**0.5)


def test_a_slit_that_is_meant_shows():
    assert shown(merged(sheet(1, 1), moved(sheet(1, 1), (1.001, 0, 0)))) == (8, 8)


@pytest.mark.parametrize("angle", [5, 20, 60])
def test_the_edges_are_those_that_trimesh_finds(angle):
    ball = trimesh.creation.icosphere(2)
    points = (ball.vertices * np.random.default_rng(angle).uniform(0.8, 1.2, (162, 1))).astype(np.float32)
    ball = trimesh.Trimesh(points, ball.faces, process=False)
    expected = ball.face_adjacency_edges[np.degrees(ball.face_adjacency_angles) > angle]
    (edges,) = creases([(points, ball.faces)], angle)
    assert sorted(np.sort(edges).tolist()) == sorted(np.sort(expected).tolist()) != []


def test_meshes_in_one_call_stay_apart():
    empty, bare = (np.empty((0, 3)), np.empty((0, 3), int)), (box()[0], np.empty((0, 3), int))
    given = [empty, sheet(1, 1), moved(sheet(1, 1), (1, 0, 0)), bare, box(), box(), empty]
    found = creases([single(mesh) for mesh in given], 30)
    assert [edges.shape for edges in found] == [(count, 2) for count in (0, 4, 4, 0, 12, 12, 0)]
    assert all((edges < len(points)).all() for edges, (points, _) in zip(found, given, strict=True))
    assert creases([], 30) == []
    assert creases([empty], 30)[0].shape == (0, 2)
