import numpy as np
import pytest
import trimesh

import vsgpy as vsg

CUBE = trimesh.creation.box()
MAP = np.array([2_683_123.456, 1_247_654.321, 432.1])


def at_corners(draw, values):
    return values.reshape(-1, 3, *values.shape[1:]) if draw.indices is None else values[draw.indices]


def soup_of(draw):
    return draw.positions[draw.indices].reshape(-1, 3)


def cube(**options):
    return vsg.VertexIndexDraw(CUBE.vertices, CUBE.faces, **options)


@pytest.mark.parametrize("shape", [vsg.sphere(), vsg.cylinder(axis=(1, 2, 3)), vsg.capsule(), vsg.box()])
def test_a_soup_gets_the_normals_of_the_shape_that_it_came_from(shape):
    draw = vsg.VertexIndexDraw(soup_of(shape) + MAP)
    before = draw.positions
    assert vsg.smooth_normals(draw) is draw and draw.indices is None
    np.testing.assert_array_equal(draw.positions, before)
    np.testing.assert_allclose(at_corners(draw, draw.normals), shape.normals[shape.indices], atol=0.035)


def test_faces_count_by_their_angles_and_the_crease_angle_decides():
    for angle in 90, 180:
        rounded = vsg.smooth_normals(cube(), angle)
        np.testing.assert_allclose(rounded.normals, CUBE.vertices * 2 / 3**0.5, atol=1e-6)
    for angle in 0, 89:
        sharp = vsg.smooth_normals(cube(), angle)
        assert len(sharp.positions) == 24
        np.testing.assert_allclose(
            sharp.normals[sharp.indices], CUBE.face_normals[:, None].repeat(3, 1), atol=1e-6
        )


def test_split_vertices_keep_all_that_they_had():
    random = np.random.default_rng(0)
    widths = {"uvs": 2, "colors": 4, "uvs2": 2, "tangents": 4}
    arrays = {name: random.random((8, width)) for name, width in widths.items()}
    vertices = vsg.Vertices(CUBE.vertices + MAP, **arrays, fields={"n": np.arange(8, dtype=np.uint8)})
    halves = [vsg.VertexIndexDraw(vertices, half) for half in np.split(CUBE.faces, 2)]
    lines, outside = (
        vsg.VertexIndexDraw(vertices, topology="lines"),
        vsg.VertexIndexDraw(vertices, CUBE.faces),
    )
    before = {name: vertices.get(name) for name in ("positions", *arrays)}
    vsg.smooth_normals(vsg.Group([*halves, lines, halves[0]]))
    assert vertices.count == 24 and all(half.vertices is vertices for half in halves)
    indices = np.vstack([half.indices for half in halves])
    for name, values in before.items():
        np.testing.assert_array_equal(vertices.get(name)[indices], values[CUBE.faces])
    assert vertices.fields["n"].dtype == np.uint8 and (vertices.fields["n"][indices] == CUBE.faces).all()
    assert lines.primitive_count == 4
    np.testing.assert_array_equal(soup_of(outside), before["positions"][CUBE.faces].reshape(-1, 3))


def test_slivers_back_faces_and_rounded_seams_do_no_harm():
    ball = vsg.sphere(segments=24)
    soup = soup_of(ball).astype(np.float64)
    expected = vsg.smooth_normals(vsg.VertexIndexDraw(soup)).normals
    soup[soup == 0] = np.random.default_rng(0).normal(0, 1e-16, (soup == 0).sum())
    a, b = soup[600:602]
    slivers = [a, a, b, a, (a + b) / 2, b, (9, 9, 9), (9, 9, 9), (9, 9, 9)]
    for angle in 40, 180:
        normals = vsg.smooth_normals(vsg.VertexIndexDraw(np.vstack([soup, slivers])), angle).normals
        np.testing.assert_allclose(normals[: len(soup)], expected, atol=1e-5)
        np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-6)
        both = vsg.smooth_normals(vsg.VertexIndexDraw(np.vstack([soup, soup[::-1]])), angle).normals
        np.testing.assert_allclose(both, np.vstack([expected, -expected[::-1]]), atol=1e-5)


def test_other_draws_are_left_alone():
    given, points = cube(normals=np.ones((8, 3))), vsg.VertexIndexDraw(CUBE.vertices, topology="points")
    label, empty = vsg.Label("a"), vsg.VertexIndexDraw(np.empty((0, 3)))
    vsg.smooth_normals(vsg.Group([given, points, label, empty]))
    assert (given.normals == 1).all() and points.normals is empty.normals is label.children[0].normals is None


def test_a_deformed_mesh_on_show_moves_as_before_and_its_normals_follow(vulkan):
    joint, weights = vsg.MatrixTransform(vsg.rotate(20, (1, 0, 0))), vsg.MorphWeights([1.0])
    scene = vsg.Group([joint])
    deformation = vsg.Deformation(
        skin=vsg.Skin(scene, [joint]),
        joints=np.zeros((8, 1)),
        weights=np.ones((8, 1)),
        morph_weights=weights,
        morph_positions=[CUBE.vertices @ vsg.rotate(30, (0, 1, 0))[:3, :3] - CUBE.vertices],
    )
    draw = cube(deformation=deformation)
    scene.add(draw)
    camera = vsg.Camera.look_at((1, 2, 3), (0, 0, 0))
    with vsg.Renderer(48, 48, device=vulkan) as renderer:
        flat = renderer.render(scene, camera, ("depth", "normal"))
        vsg.smooth_normals(scene)
        smooth = renderer.render(scene, camera, ("depth", "normal"))
        np.testing.assert_allclose(smooth.depth, flat.depth, rtol=1e-5)
        np.testing.assert_allclose(smooth.normal, flat.normal, atol=0.01)
        weights.values = [0]
        assert (renderer.render(scene, camera, ("depth",)).depth != flat.depth).any()
    assert len(draw.normals) == 24


def test_vertices_that_a_draw_elsewhere_deforms_are_not_split():
    vertices = vsg.Vertices(CUBE.vertices)
    morph = vsg.Deformation(morph_weights=vsg.MorphWeights([1.0]), morph_positions=[CUBE.vertices])
    one, other = (vsg.VertexIndexDraw(vertices, CUBE.faces, deformation=morph) for _ in range(2))
    assert len(vsg.smooth_normals(one).normals) == 8
    np.testing.assert_array_equal(other.drawn_positions(), 2 * CUBE.vertices)


def test_bad_input_changes_nothing():
    kept, dropped = cube(), cube(keep_host_copy=False)
    dropped.drop_host_copy()
    with pytest.raises(vsg.HostCopyError):
        vsg.smooth_normals(vsg.Group([kept, dropped, kept]))
    with pytest.raises(ValueError, match=r"crease_angle must lie in 0\.\.180"):
        vsg.smooth_normals(kept, -1)
    with pytest.raises(TypeError, match="must be a Node"):
        vsg.smooth_normals(CUBE)
    assert kept.normals is None
