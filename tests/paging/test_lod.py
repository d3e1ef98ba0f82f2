"""Which level shows, at the distances that the formulas give."""

import pickle

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import moved, quad

SPHERE = vsg.Volume((0, 0, 0), 10)


@pytest.fixture
def shown(mock):
    """shown(scene, camera): the z of each quad drawn, which the tests use as its name."""
    with vsg.Renderer(1920, 1080, samples=1, device=mock) as renderer:

        def look(scene, camera, detail=1):
            renderer.view.detail = detail
            renderer.render(scene, camera, ["id"])
            return sorted(round(float(draw.positions[0, 2]), 3) for draw in mock.drawn())

        yield look


def two_levels(threshold, volume, metric, **options):
    return vsg.LOD(
        [vsg.Level(quad(z=0.1), 0, threshold), vsg.Level(quad(z=0.2), threshold)], volume, metric, **options
    )


def at(z, fov_y=60):
    return vsg.Camera.look_at((0, 0, z), (0, 0, 0), fov_y=fov_y)


def test_distance_is_in_the_nodes_own_units(shown):
    lod = two_levels(50, SPHERE, "distance")
    assert (shown(lod, at(49.9)), shown(lod, at(50.1)), shown(lod, at(50.1), detail=2)) == (
        [0.1],
        [0.2],
        [0.1],
    )
    doubled = vsg.MatrixTransform(vsg.scale(2), [lod])
    assert (shown(doubled, at(99)), shown(doubled, at(101))) == ([0.1], [0.2])


def test_a_level_keeps_its_range_when_it_gets_a_setting(shown):
    lod = two_levels(50, SPHERE, "distance")
    shown(lod, at(40))
    for level in lod.levels:
        level.cast_shadows = False
        assert (shown(lod, at(40)), shown(lod, at(60))) == ([0.1], [0.2])


@pytest.mark.parametrize(
    ("camera", "pixels"),
    [
        (at(100), 243.4256),
        (at(100, 30), 432.1141),
        (vsg.Camera.orthographic((0, 0, 50), (0, 0, 0), (0, 1, 0), 108), 200),
    ],
)
def test_pixel_size_is_openscenegraphs(shown, camera, pixels):
    assert shown(two_levels(pixels - 0.001, SPHERE, "pixels"), camera) == [0.2]
    assert shown(two_levels(pixels + 0.001, SPHERE, "pixels"), camera) == [0.1]


@pytest.mark.parametrize(
    "volume", [SPHERE, vsg.Volume((0, 0, 0), half_axes=[[0, 0, 10], [300, 400, 0], [-4, 3, 0]])]
)
def test_error_is_measured_at_the_nearest_point(shown, volume):
    lod = two_levels(16, volume, "error", error=2)  # at 90 degrees the focal length is 540, so 67.5 away
    assert (shown(lod, at(77.4, 90)), shown(lod, at(77.6, 90)), shown(lod, at(1, 90))) == (
        [0.2],
        [0.1],
        [0.2],
    )


def test_overlapping_ranges_nesting_sharing_and_switches(shown):
    inner = two_levels(50, SPHERE, "distance")
    outer = vsg.LOD([vsg.Level(quad(z=0.3), 0, 200), vsg.Level(inner, 0, 100)], SPHERE)
    assert [shown(outer, at(z)) for z in (40, 60, 150, 250)] == [[0.1, 0.3], [0.2, 0.3], [0.3], []]
    switch = vsg.Switch([inner, moved(inner, z=-30)])
    assert shown(pickle.loads(pickle.dumps(switch)), at(40)) == [0.1, 0.2]
    switch.select(inner)
    assert shown(switch, at(40)) == [0.1]
    inner.levels[0].add(quad(z=0.4))
    assert shown(switch, at(40)) == [0.1, 0.4]


def test_bad_lods_are_refused():
    with pytest.raises(TypeError, match="only a PagedLOD"):
        vsg.LOD([vsg.Level(vsg.Group)], SPHERE)
    with pytest.raises(TypeError, match="Level objects"):
        vsg.LOD([quad()], SPHERE)
    with pytest.raises(ValueError, match="low"):
        vsg.Level(quad(), 2, 1)
    with pytest.raises(ValueError, match="center"):
        vsg.Volume((0, np.nan, 0))


def test_the_eye_inside_a_skewed_box_refines_it(shown):
    skewed = vsg.Volume((0, 0, 0), half_axes=[[100, 0, 0], [100, 0, 20], [0, 100, 0]])
    camera = vsg.Camera.look_at((0, 0, 15), (0, 0, 0), (0, 1, 0))
    assert shown(two_levels(16, skewed, "error", error=0.001), camera) == [0.2]
