"""Hits, and the parts of a scene that a view hides, isolates or highlights."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import BLUE, FRONT, box, moved, quad, rgb


@pytest.fixture
def scene():
    """One draw of two instances, used twice: a tile in each quarter of FRONT's view."""
    tile = quad(BLUE, (-0.25, -0.25, 0.25, 0.25), instances=[vsg.translate((0, y, 0)) for y in (0.5, -0.5)])
    return vsg.Group([moved(tile, -0.5), moved(tile, 0.5, z=1)])


def quarters(frame):
    return (frame.color[16::32, 16::32, 2] > 0).ravel().tolist()


def test_a_hit_has_the_path_the_instance_and_the_point_of_a_pick(renderer, scene):
    renderer.render(scene, FRONT)
    viewer, view, right = renderer.viewer, renderer.view, scene.children[1]
    hit = viewer.hit(view, 48, 48)
    assert (hit.path, hit.node, hit.instance) == ((scene, right, *right.children), right.children[0], 1)
    np.testing.assert_allclose([hit.point, hit.normal], [(0.5, -0.5, 1), (0, 0, 1)], atol=1e-4)
    assert np.array_equal(hit.point, viewer.pick(view, 48, 48))
    assert viewer.hit(view, 32, 32) is viewer.hit(view, -5, 48) is None
    view.hidden = hit
    assert viewer.hit(view, 48, 48) is None and viewer.hit(view, 48, 16).instance == 0


def test_a_hit_on_a_cap_is_one_on_its_solid(renderer):
    solid = box((-1, -1, -1), (1, 1, 1))
    solid.clip_planes, solid.edges = [vsg.ClipPlane((0, 0, 0.25), (0, 0, 1))], True
    renderer.render(solid, FRONT)
    hit = renderer.viewer.hit(renderer.view, 20, 20)
    assert hit.path == (solid,) and hit.instance is None and hit.point[2] == pytest.approx(0.25, abs=1e-4)


def test_one_use_of_a_shared_draw_is_hidden_or_isolated(renderer, scene):
    left, right = scene.children
    (tile,) = left.children
    for renderer.view.hidden, expected in (
        (vsg.Part([left, tile]), [False, True, False, True]),
        ([vsg.Part([scene, right, tile], 1), quad()], [True, True, True, False]),
        (vsg.Part([tile], 0), [False, False, True, True]),
        (tile, [False] * 4),
        (None, [True] * 4),
    ):
        assert (
            quarters(renderer.render(scene, FRONT))
            == quarters(renderer.render_views(scene, FRONT)[0])
            == expected
        )
    assert quarters(renderer.render(scene, FRONT, only=vsg.Part([left, tile], 1))) == [
        False,
        False,
        True,
        False,
    ]
    box_round = renderer.viewer.context(renderer.view).extent_of([vsg.Part([right, tile], 0)])
    np.testing.assert_allclose(box_round, [(0.25, 0.25, 1), (0.75, 0.75, 1)])


@pytest.mark.parametrize("samples", [1, 4])
def test_a_highlight_shows_through_what_is_in_front_and_changes_nothing_else(vulkan, scene, samples):
    left = scene.children[0]
    scene.add(quad(BLUE, z=2))
    with vsg.Renderer(64, 64, samples, device=vulkan) as renderer:
        plain = renderer.render(scene, FRONT, ("color", "depth"))
        renderer.view.highlighted = vsg.Part([left, *left.children], 0)
        frame = renderer.render(scene, FRONT, ("color", "depth"))
        renderer.view.highlighted = ()
        assert np.array_equal(renderer.render(scene, FRONT).color, plain.color)
    rows, columns = (frame.color != plain.color).any(axis=2).nonzero()
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (6, 25, 6, 25)
    assert frame.color[7, 16, 0] == 255 > rgb(frame, -0.5, 0.5)[0] > 100
    assert np.array_equal(frame.depth, plain.depth) and frame.stats[:2] == plain.stats[:2]


def test_a_view_that_an_earlier_release_pickled_has_every_setting(scene):
    view = vsg.View.__new__(vsg.View)
    view.__setstate__((None, {"_scene": scene, "_camera": None, "_detail": 2.0, "_viewport": (0, 0, 1, 1)}))
    assert (view.scene, view.detail, view.hidden, view.highlighted, view.exposure) == (scene, 2, (), (), 1)


def test_bad_parts_are_refused():
    for path in [], ["name"]:
        with pytest.raises(TypeError, match="nodes"):
            vsg.Part(path)
    with pytest.raises(ValueError, match="from 0"):
        vsg.Part([quad()], -1)
    with pytest.raises(TypeError, match="hidden"):
        vsg.View(quad(), hidden=["name"])
