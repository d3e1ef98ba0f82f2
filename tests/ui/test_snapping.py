"""Which point a click means."""

from contextlib import contextmanager

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import ball, box, moved, quad
from vsgpy.compile import download
from vsgpy.scene.arrays import corners_of
from vsgpy.ui.tools.snapping import snap

SIZE = (320, 240)
OBLIQUE = vsg.Camera.look_at((4, 3, 6), (0.5, 0.5, 0.5))
ABOVE = vsg.Camera.orthographic((0.5, 9, 0.5), (0.5, 0, 0.5), (0, 0, -1), 3)
UNIT = np.array([(0.0, 0, 0), (1, 1, 1)])


@contextmanager
def clicking(device, scene, camera=OBLIQUE):
    """Gives a function from a world point, and an offset in pixels, to what a click there snaps to."""
    view = vsg.View(scene, camera)
    with vsg.Framebuffer(*SIZE, 1, device) as target, vsg.Viewer(vsg.CommandGraph(target, view)) as viewer:
        viewer.frame()
        yield lambda point, off=(0, 0): snap(viewer, view, *camera.project(point, SIZE) + 0.5 + off)


def assert_snaps(found, point, feature="vertex"):
    assert found is not None and found.feature == feature
    np.testing.assert_allclose(found.point, point, rtol=0, atol=1e-6)


def test_each_visible_corner_is_found_from_every_side_and_the_hidden_one_never(vulkan):
    with clicking(vulkan, box(*UNIT)) as click:
        for corner in corners_of(UNIT):
            for off in (3, 2), (-3, 2), (3, -2), (-3, -2):
                if corner.any():
                    assert_snaps(click(corner, off), corner)
                else:
                    assert click(corner, off).feature == "surface"
        assert click((1, 1, 0), (30, -30)) is None


def test_an_edge_is_found_but_not_the_diagonal_of_a_face(vulkan):
    with clicking(vulkan, box(*UNIT)) as click:
        for off in -2, 2:  # inside and outside the silhouette
            found = click((1, 0.5, 0), (off, 0))
            assert_snaps(found, (1, found.point[1], 0), "edge")
            assert found.point[1] == pytest.approx(0.5, abs=0.02)
        assert click((0.5, 0.5, 1)).feature == "surface"


def test_of_two_corners_in_line_the_nearer_is_found(vulkan):
    with clicking(vulkan, box(*UNIT), ABOVE) as click:
        assert_snaps(click((1, 0, 1), (3, 3)), (1, 1, 1))


@pytest.mark.parametrize("place", [(0, 0, 0), (500_000.123, 300, 5_300_000.456)])
def test_under_transforms_and_instances(vulkan, place):
    draw = box(*UNIT)
    draw.instances = [
        vsg.translate((-9, 0, 0)),
        mirrored := vsg.rotate(20, (0, 1, 0)) @ vsg.scale((-1, 2, 1)),
    ]
    matrix = vsg.translate(place) @ vsg.scale(0.7)
    corner = (matrix @ mirrored @ (0, 1, 1, 1))[:3]
    with clicking(vulkan, vsg.MatrixTransform(matrix, [draw]), OBLIQUE.moved(vsg.translate(place))) as click:
        assert_snaps(click(corner, (2, -3)), corner)


def test_what_does_not_show_is_not_snapped_to(vulkan):
    hidden = vsg.Switch([quad(extent=(0, 0, 0.2, 0.2), z=1)])
    hidden.set_enabled(hidden.children[0], False)
    from_behind = vsg.MatrixTransform(vsg.rotate(180, (0, 1, 0)), [quad(extent=(-1, 0, -0.8, 0.2), z=-1)])
    clipped = quad(extent=(0, 0.8, 0.2, 1), z=1)
    clipped.clip_planes = [vsg.ClipPlane((0, 0, 0.5), (0, 0, 1))]
    behind_wall = quad(z=-0.5, extent=(0, 0, 1, 1))
    with clicking(
        vulkan, vsg.Group([quad(extent=(-5, -5, 5, 5)), hidden, from_behind, clipped, behind_wall])
    ) as click:
        for corner in (0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, -0.5):
            found = click(corner)
            assert found.feature == "surface" and abs(found.point[2]) < 1e-4


def test_a_corner_is_found_in_front_of_thousands_of_hidden_vertices(vulkan):
    inside = moved(ball(radius=0.09, rings=64), 0.9, 0.9, 0.9)
    with clicking(vulkan, vsg.Group([inside, box(*UNIT)])) as click:
        assert_snaps(click((1, 1, 1), (-4, 4)), (1, 1, 1))


def test_a_fine_mesh_gives_a_vertex_of_its_near_side(vulkan):
    sphere = ball(rings=200)
    with clicking(vulkan, sphere) as click:
        for point in (0.2, 0.1, 0), (0, 0.5, 0.3), (-0.4, 0, 0):
            found = click(point)
            assert found.feature == "vertex" and (sphere.positions == found.point).all(axis=1).any()
            assert found.point @ (OBLIQUE.eye - found.point) > 0


@pytest.mark.parametrize("camera", [ABOVE, OBLIQUE])
def test_the_corners_and_sides_of_a_cut(vulkan, camera):
    walls = vsg.Group([box((0, 0, 0.8), (1, 1, 1)), box((-0.2, 0, 0), (0.1, 1, 0.9))])
    walls.clip_planes = [vsg.ClipPlane((0, 0.5, 0), (0, 1, 0))]
    with clicking(vulkan, walls, camera) as click:
        assert_snaps(click((1, 0.5, 1), (2, 2)), (1, 0.5, 1))
        assert_snaps(click((0.1, 0.5, 0.8), (1, -1)), (0.1, 0.5, 0.8))  # where the two walls cross
        found = click((0.5, 0.5, 1), (0, 1))  # a face's diagonal is cut here
        assert_snaps(found, (found.point[0], 0.5, 1), "edge")


def test_a_cloud_gives_the_point_that_shows(vulkan):
    points = np.random.default_rng(1).uniform(-1, 2, (40, 3)).astype(np.float32)
    covered = points[0] + 0.1 * (points[0] - OBLIQUE.eye)
    cloud = vsg.VertexIndexDraw([covered, *points], topology="points", material=vsg.Material(point_size=3))
    pixels = OBLIQUE.project(points, SIZE)
    alone = points[np.sort(np.linalg.norm(pixels - pixels[:, None], axis=2))[:, 1] > 8]
    assert len(alone) > 3
    with clicking(vulkan, cloud) as click:
        assert_snaps(click(covered), points[0], "point")
        for point in alone:
            assert_snaps(click(point, (1, 0)), point, "point")
            assert_snaps(click(point, (0, 3.5)), point, "point")


def test_the_ends_of_lines(vulkan):
    line = vsg.VertexIndexDraw(UNIT, topology="lines", material=vsg.Material(line_width=3))
    with clicking(vulkan, line, ABOVE) as click:
        assert_snaps(click(UNIT[1], (4, 0)), UNIT[1])


def test_a_floor_that_reaches_behind_the_eye(vulkan):
    camera = vsg.Camera.look_at((0, 0.3, 0), (0, 0, -3))
    with clicking(vulkan, box((-1, -1, -3), (1, 0, 50)), camera) as click:
        assert_snaps(click((1, 0, -3), (2, 2)), (1, 0, -3))
        found = click((1, 0, -2), (0, 1))
        assert_snaps(found, (1, 0, found.point[2]), "edge")


def test_a_mesh_with_no_host_copy_is_read_back(vulkan, monkeypatch):
    monkeypatch.setattr(download, "_PIECE", 64)
    first, draw = box((5, 5, 5), (6, 6, 6)), box(*UNIT)
    draw.keep_host_copy = False
    with clicking(vulkan, vsg.Group([first, draw])) as click:
        assert not draw.vertices.has_host_copy
        assert_snaps(click((1, 1, 0), (3, -2)), (1, 1, 0))
