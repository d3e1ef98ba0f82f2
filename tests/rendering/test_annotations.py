"""Wide lines, edges, annotations and the colours of instances."""

import pickle

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import BLUE, FRONT, GREEN, RED, WHITE, box, floor, matt, moved, quad, rgb, unlit

MEASURES = "depth", "normal", "id"


def line(ends, width, color=WHITE, **options):
    return vsg.VertexIndexDraw(
        ends, topology="lines", material=vsg.Material(color, line_width=width), **options
    )


def distances(start, end, size=64):
    """From each pixel's centre to a segment, in pixels."""
    pixels, along = np.stack(np.meshgrid(range(size), range(size)), axis=-1) - start, np.subtract(end, start)
    share = np.clip(pixels @ along / max(along @ along, 1e-30), 0, 1)
    return np.linalg.norm(pixels - share[..., None] * along, axis=-1)


@pytest.mark.parametrize("width", [2.5, 7, 30])
@pytest.mark.parametrize("camera", [FRONT, vsg.Camera.look_at((1, 1, 3), (0, 0, 0), (0, 1, 0))])
@pytest.mark.parametrize("ends", [[(-0.5, -0.3, 0.8), (0.4, 0.5, -2)], [(0.1, 0, 0)] * 2])
def test_a_wide_line_covers_what_is_within_half_its_width(renderer, width, camera, ends):
    seen = renderer.render(line(ends, width), camera, "id").id > 0
    away = distances(*camera.project(ends, (64, 64)))
    assert seen[away < width / 2 - 0.35].all() and not seen[away > width / 2 + 0.1].any()


def test_a_line_that_passes_behind_the_eye_keeps_its_width(renderer):
    camera = vsg.Camera.look_at((0, 0, 0), (0, 0, -1), (0, 1, 0))
    seen = renderer.render(line([(0, -1, 5), (0, -1, -50)], 8), camera, "id").id > 0
    assert seen[36:].sum(axis=1).tolist() == [8] * 28 and not seen[:28].any()


def test_a_line_just_outside_the_view_reaches_into_it(renderer):
    scene = vsg.Group([line([(-1, 1.1, 0), (1, 1.1, 0)], 20), quad(extent=(-1, -1, 1, -0.9))])
    assert (renderer.render(scene, FRONT, "id").id[:32, 32] > 0).sum() == 7
    assert (renderer.render_views(scene, FRONT, "id").id[0, :32, 32] > 0).sum() == 7


def test_a_wide_line_keeps_its_colours_its_field_and_its_node(renderer):
    draw = line([(-1, 0, 2), (1, 0, 2)], 10, colors=[RED, RED], fields={"heat": [0.0, 1.0]})
    frame = renderer.render(draw, FRONT, ("color", *MEASURES))
    assert rgb(frame, 0, 0.1) == (255, 0, 0) and frame.node_at(32, 29) is draw
    assert frame.depth[29, 32] == pytest.approx(8)
    draw.color_scale = vsg.ColorScale("heat", colormap=[BLUE, GREEN])
    assert rgb(renderer.render(draw, FRONT), -0.99, 0.1)[2] > 240
    draw.fields["heat"] = [1.0, 0.0]
    assert rgb(renderer.render(draw, FRONT), -0.99, 0.1)[1] > 240


def test_a_wide_line_with_normals_is_lit_as_a_thin_one_is(renderer):
    ends = [(-1, 1 / 64, 0), (1, 1 / 64, 0)]
    thin, wide = (
        renderer.render(line(ends, width, normals=[(0, 0.6, 0.8)] * 2), FRONT, "normal").normal[31, 32]
        for width in (None, 6)
    )
    np.testing.assert_allclose([thin, wide], [(0, 0.6, 0.8)] * 2, atol=1e-3)


def test_a_renderer_recovers_from_lines_that_are_too_wide_to_fit(mock):
    draw = line(np.random.default_rng(0).random((4000, 3)), 100)
    with vsg.Renderer(8, 8, device=mock, memory_budget=2**19) as renderer:
        for _ in range(2):
            with pytest.raises(vsg.OutOfMemoryError):
                renderer.render(draw)
        draw.material.line_width = 2
        assert renderer.render(draw).stats.triangles == 4000


def test_edges_show_creases_and_hide_behind_the_surface(renderer):
    cube, camera = (
        box((-0.5,) * 3, (0.5,) * 3, unlit()),
        vsg.Camera.look_at((1.5, 1.2, 2), (0, 0, 0), (0, 1, 0)),
    )
    plain = renderer.render(cube, camera, MEASURES)
    cube.edges = vsg.Edges(color=RED, width=2)
    frame = renderer.render(cube, camera, ("color", *MEASURES))
    assert all(np.array_equal(getattr(frame, name), getattr(plain, name)) for name in MEASURES)
    corners = camera.project(cube.positions, (64, 64))
    pairs = [(a, a | bit) for a in range(1, 8) for bit in (1, 2, 4) if not a & bit]  # corner 0 is the far one
    away = np.min([distances(corners[a], corners[b]) for a, b in pairs], axis=0)
    red = frame.color[..., 0].astype(int) - frame.color[..., 1]
    assert (red[away < 0.4] > 100).all() and not red[away > 3].any()
    cube.edges = vsg.Edges(0, RED, 2)  # the faces' diagonals too
    assert (renderer.render(cube, camera).color[..., 1] < frame.color[..., 1]).sum() > 100


def test_edges_on_the_nearest_face_are_not_lifted_out_of_view(renderer):
    sheet = quad(extent=(-0.5, -0.5, 0.5, 0.5))
    sheet.edges = vsg.Edges(color=RED, width=4)
    assert rgb(renderer.render(sheet, FRONT), 0.49, 0) == (255, 0, 0)


def test_an_annotation_has_edges_only_if_it_asks_for_them_itself(mock):
    scene = vsg.Group([box((0, 0, 0), (1, 1, 1)), note := box((2, 0, 0), (3, 1, 1))])
    scene.edges = True
    with vsg.Renderer(64, 64, device=mock) as renderer:
        for note.annotation, note.edges, outlined in (True, None, 1), (True, True, 2), (None, None, 2):
            assert renderer.render(scene).stats.triangles == 2 * 12 + outlined * 24


def test_the_edges_of_many_parts_are_one_batch(mock):
    scene = vsg.Group([moved(box((0, 0, 0), (1, 1, 1)), 2 * n) for n in range(300)])
    with vsg.Renderer(64, 64, device=mock) as renderer:
        plain = renderer.render(scene).stats
        scene.edges = True
        edged = renderer.render(scene).stats
        assert edged.triangles == 300 * (12 + 24) and edged.draw_calls <= plain.draw_calls + 2
        scene.edges = None
        for _ in range(4):
            stats = renderer.render(scene).stats
        assert stats.triangles == plain.triangles and stats.used_bytes < edged.used_bytes / 2


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("material", [unlit(RED), unlit((1, 0, 0, 0.9))])
@pytest.mark.parametrize("depth_test", [True, False])
def test_an_annotation_shows_in_the_colour_alone(vulkan, samples, material, depth_test):
    wall, note = (
        quad(GREEN),
        vsg.StateGroup([quad(extent=(0, 0, 1, 1), z=1, material=material)], depth_test=depth_test),
    )
    scene = vsg.Group([wall, note])
    with vsg.Renderer(64, 64, samples, device=vulkan) as renderer:
        for note.annotation, depth in (True, 10), (None, 9), (True, 10):
            outputs = "color", *MEASURES
            for frame in (
                renderer.render(scene, FRONT, outputs),
                renderer.render_views(scene, FRONT, outputs)[0],
            ):
                assert rgb(frame, 0.5, 0.5)[0] > 200 and frame.depth[16, 48] == pytest.approx(depth)
                assert frame.mask(wall).all() == bool(note.annotation)
        assert renderer.viewer.hit(renderer.view, 48, 16).node is wall


def test_an_annotation_darkens_nothing(vulkan):
    note, camera = (
        box((-0.3, 0.01, -0.3), (0.3, 0.6, 0.3), unlit(RED)),
        vsg.Camera.look_at((1, 3, 3), (0, 0, 0), (0, 1, 0)),
    )
    note.annotation, ground = True, floor(3, matt())
    with vsg.Renderer(64, 64, 1, device=vulkan, shadows=True, ambient_occlusion=True) as renderer:
        noted, bare = (
            renderer.render(vsg.Group(nodes), camera).color for nodes in ([ground, note], [ground])
        )
    beside = noted[..., 1] > 0
    assert not beside.all() and np.abs(noted.astype(int) - bare)[beside].max() <= 1


def test_each_instance_has_its_colour(renderer):
    places = [vsg.translate((x, 0, 0)) for x in (-0.5, 0.5)]
    draw = quad((1, 1, 0), (-0.2, -0.2, 0.2, 0.2), instances=places, instance_colors=[RED, (0, 1, 1)])
    frame = renderer.render(draw, FRONT)
    assert (rgb(frame, -0.5, 0), rgb(frame, 0.5, 0), frame.stats.draw_calls) == ((255, 0, 0), (0, 255, 0), 1)
    draw.instance_colors = np.array([(255, 255, 255, 128), (0, 128, 0, 255)], np.uint8)
    for frame in renderer.render(draw, FRONT), renderer.render_views(vsg.Worlds(draw, 2), FRONT)[1]:
        np.testing.assert_allclose(
            [rgb(frame, -0.5, 0), rgb(frame, 0.5, 0)], [(188, 188, 0), (0, 128, 0)], atol=1
        )
    assert np.array_equal(pickle.loads(pickle.dumps(draw)).instance_colors, draw.instance_colors)
    draw.instance_colors = None
    assert rgb(renderer.render(draw, FRONT), 0.5, 0) == (255, 255, 0)


def test_instance_colours_must_match_the_instances():
    with pytest.raises(ValueError, match="0 instances"):
        quad(instance_colors=[RED])
    draw = quad(instances=[np.eye(4)], instance_colors=[RED])
    with pytest.raises(ValueError, match="set_instances"):
        draw.instances = [np.eye(4)] * 2
    assert len(draw.instances) == 1
    draw.instances = None
    assert draw.instance_colors is None
