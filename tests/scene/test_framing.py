"""Default cameras frame the bulk of a model."""

import copy

import numpy as np
import pytest

import vsgpy as vsg

STRAYS = np.array([[1000.0, 0, 0], [-300, 900, 200]])
TRIANGLE = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0]])


def ball(count=2000, seed=0):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def cloud(*parts, **options):
    return vsg.VertexIndexDraw(np.vstack(parts), topology="points", **options)


def box(*parts):
    return [np.vstack(parts).min(axis=0), np.vstack(parts).max(axis=0)]


def spoilt_triangle(**options):
    return vsg.VertexIndexDraw(np.vstack([STRAYS[:1], TRIANGLE, STRAYS[1:]]), [[1, 2, 3]], **options)


@pytest.fixture
def renderer(vulkan):
    with vsg.Renderer(96, 96, device=vulkan) as renderer:
        yield renderer


def assert_frames(renderer, scene, expected):
    np.testing.assert_allclose(vsg.summarize(scene).extent, expected, atol=1e-3)
    np.testing.assert_allclose(renderer.extent(scene), expected, atol=1e-3)
    np.testing.assert_allclose(vsg.Camera.framing(scene).eye, vsg.Camera.framing(expected).eye, atol=1e-2)


@pytest.mark.parametrize(
    "strays", [STRAYS, STRAYS * 1e20, ball(60, 1) * np.geomspace(4, 4000, 60)[:, None], STRAYS[:1] / 50]
)
def test_strays_are_not_framed_but_are_in_the_bounds(renderer, strays):
    scene = cloud(ball(), strays)
    assert_frames(renderer, scene, box(ball()))
    np.testing.assert_allclose(vsg.summarize(scene).bounds, box(ball(), strays), rtol=1e-6)


@pytest.mark.parametrize("count", [1, 20, 5000])
def test_zeros_in_a_cloud_on_a_map_cost_it_neither_the_frame_nor_its_millimetres(renderer, count):
    points, zeros = 20 * ball() + [500_000, 5_300_000, 400], np.zeros((count, 3))
    for parts in (zeros, points), (points, zeros), (points[:700], zeros, points[700:]):
        scene = cloud(*parts)
        np.testing.assert_allclose(scene.positions, np.vstack(parts), rtol=0, atol=1e-4)
        np.testing.assert_allclose(renderer.extent(scene), box(points), rtol=0, atol=1e-3)
        np.testing.assert_allclose(vsg.summarize(scene).extent, box(points), rtol=0, atol=1e-3)


@pytest.mark.parametrize("stray", [(0, 0, 0), (0.25, 3, 1), (500_000, 5_000_000, 0), (1e30, 0, 0)])
def test_a_stray_costs_a_mesh_on_a_map_no_precision(stray):
    corners = TRIANGLE * 1.001 + [500_000.123, 5_300_000.456, 400]
    draw = vsg.VertexIndexDraw([stray, *corners], [[1, 2, 3]])
    np.testing.assert_allclose(draw.positions[1:], corners, rtol=0, atol=1e-4)


def test_far_vertices_cost_a_bulk_near_zero_no_precision():
    points = ball()
    np.testing.assert_allclose(cloud([[5e6, 5e6, 0]] * 50, points).positions[50:], points, rtol=0, atol=1e-6)


@pytest.mark.parametrize("keep", [True, False])
def test_the_default_picture_is_that_of_the_bulk(renderer, keep):
    for spoilt, clean in [
        (cloud(ball(), STRAYS, keep_host_copy=keep), cloud(ball())),
        (spoilt_triangle(keep_host_copy=keep), vsg.VertexIndexDraw(TRIANGLE)),
    ]:
        seen, expected = (
            np.isfinite(depth) & (depth > 0)
            for depth in (renderer.render(scene, outputs=["depth"]).depth for scene in (spoilt, clean))
        )
        assert expected.sum() > 500
        np.testing.assert_array_equal(seen, expected)


def test_a_stray_in_view_is_drawn(renderer):
    camera = vsg.Camera.framing(cloud(ball()))
    behind = camera.eye + 1000 * (0.25 * camera.rotation[0] - camera.rotation[2])
    assert renderer.render(cloud(ball(), [behind]), outputs=["depth"]).depth.max() == pytest.approx(
        1000, 1e-3
    )


@pytest.mark.parametrize(
    "parts",
    [
        (ball(), ball(12, 1) * 0.05 + [500, 0, 0]),
        (ball(), [[4.0, 0, 0]]),
        (ball(10), STRAYS),
        (np.random.default_rng(0).exponential(size=(20000, 3)),),
        (np.zeros((2000, 3)), ball(20)),
    ],
    ids=["a distant cluster", "a near point", "few points", "thinning out", "no core"],
)
def test_other_clouds_are_framed_whole(renderer, parts):
    assert_frames(renderer, cloud(*parts), box(*parts))


def test_small_distant_triangles_and_draws_count(renderer):
    soup = np.vstack([ball(3000), TRIANGLE / 100 + 800])
    assert_frames(renderer, vsg.VertexIndexDraw(soup), box(soup))
    assert_frames(renderer, vsg.Group([cloud(ball()), cloud(STRAYS)]), box(ball(), STRAYS))


def test_unused_vertices_of_many_placed_draws_do_not_count(renderer):
    places = ball(100) * 5 + [4e5, 0, 0]
    moved = [vsg.MatrixTransform(vsg.translate(place), [spoilt_triangle()]) for place in places[:50]]
    scene = vsg.Group([*moved, spoilt_triangle(instances=vsg.translate(places[50:]))])
    assert_frames(renderer, scene, box(places, places + np.array([1, 1, 0])))


def test_framing_follows_edits_and_copies(renderer):
    draw = spoilt_triangle()
    assert_frames(renderer, draw, box(TRIANGLE))
    draw.update(2, positions=[[3, 0, 0]])
    assert_frames(renderer, draw, [[0, 0, 0], [3, 1, 0]])
    draw.indices = [[0, 1, 3]]
    assert_frames(renderer, copy.deepcopy(draw), [[0, 0, 0], [1000, 1, 0]])
    assert_frames(renderer, draw, [[0, 0, 0], [1000, 1, 0]])


def test_an_unused_vertex_of_a_skin_does_not_count(renderer):
    joint = vsg.MatrixTransform(vsg.translate((0, 0, 7)))
    root = vsg.Group([joint])
    skin = vsg.Skin(root, [joint], np.eye(4)[None])
    weights = np.tile([1.0, 0, 0, 0], (5, 1))
    draw = spoilt_triangle(
        deformation=vsg.Deformation(skin=skin, joints=np.zeros((5, 4), int), weights=weights)
    )
    root.add(draw)
    assert_frames(renderer, root, box(TRIANGLE + np.array([0, 0, 7])))
