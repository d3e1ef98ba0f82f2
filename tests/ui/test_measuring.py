"""Measurements, their units, and the scale bar."""

import math

import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.geo import places
from tests.io.writers import Gltf, obj_text
from tests.las import scans
from tests.shapes import QUAD_INDICES, box, corners, quad
from tests.ui.bench import SIZE, bench_of
from vsgpy.io import earth
from vsgpy.ui.tools import scale_bar
from vsgpy.ui.tools.data_space import DataSpace
from vsgpy.ui.tools.measurement import Measurement, written
from vsgpy.ui.tools.models import models_in
from vsgpy.ui.tools.snapping import Snap

CAMERA = vsg.Camera.look_at((7, 9, 16), (-1.5, 3.5, 0))  # the box is clear of the panels


def space_of(scene):
    return DataSpace(scene, models_in(scene))


def measured(kind, points):
    return Measurement(kind, [Snap(np.array(point, float), "vertex") for point in points])


def test_figures():
    space, ramp = space_of(quad()), [(0, 0, 0), (2, 0, 0), (2, 3, 4), (0, 3, 4)]
    assert measured("distance", ramp).figures(space) == {"distance": 9}
    assert measured("height", ramp[2:0:-1]).figures(space) == pytest.approx(
        {"height": -3, "horizontal": 4, "distance": 5, "slope": -math.degrees(math.atan(0.75))}
    )
    assert measured("area", ramp).figures(space) == {"area": 10, "plan area": 8, "perimeter": 14}
    assert measured("area", ramp[:2]).figures(space) == {}


def test_an_area_may_be_concave_and_far_off_but_must_not_cross_itself():
    space, flat = space_of(quad()), np.array([(0, 0), (3, 0), (3, 1), (1, 1), (1, 2), (0, 2)])
    points = np.insert(flat, 1, 0, axis=1) + np.array([500_000.1, 0, 5_300_000.2])
    assert measured("area", points).results(space)["area"] == "4.0000"
    assert "cross" in measured("area", points[[0, 1, 5, 2]]).results(space)["area"]


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0.00"), (1 - 1e-9, "1.0000"), (0.00123456, "0.0012346"), (12345.678, "12345.68"), (3e-9, "3e-09")],
)
def test_numbers_have_five_digits_or_more(value, text):
    assert written(value) == text


def test_a_unit_is_given_only_where_the_files_say(tmp_path):
    gltf = write(tmp_path / "a.glb", Gltf().show(corners(), QUAD_INDICES).glb())
    obj = write(tmp_path / "a.obj", obj_text(corners(), QUAD_INDICES))
    scenes = {
        " m": [
            vsg.load(gltf),
            vsg.load([gltf, gltf]),
            vsg.load(places.survey(tmp_path / "s", places.square())),
        ],
        "": [
            quad(),
            vsg.load(obj),
            vsg.load([gltf, obj]),
            vsg.MatrixTransform(vsg.scale(2), [vsg.load(gltf)]),
        ],
    }
    for suffix, alike in scenes.items():
        assert [space_of(scene).suffix for scene in alike] == [suffix] * len(alike)


@pytest.mark.parametrize(
    ("system", "height", "distance"),
    [("EPSG:2992", "100.00 ft", "100.00 ft"), ("EPSG:32610+8228", "30.480 m", "30.480 m")],
)
def test_a_scan_in_feet_or_with_its_heights_in_feet(tmp_path, system, height, distance):
    points = np.array([(500_000.0, 900_000, 0), (500_000, 900_000, 100)])
    model = vsg.load(scans.write(tmp_path / "a.las", points, 6, system))
    results = measured("height", points).results(space_of(model))
    assert (results["height"], results["distance"]) == (height, distance)


def test_heights_on_the_globe_are_along_the_vertical(tmp_path):
    space = space_of(vsg.load(places.tileset(tmp_path, places.square())))
    ends = earth.cartesian(np.radians([11.6, 11.7]), np.radians([47.8, 47.85]), np.array([400, 425]))
    results = measured("height", ends).results(space)
    assert results["height"] == "25.00 m" and space.describe(ends[1]).startswith("latitude 47.85000000")


def test_clicks_measure_and_print_while_drags_still_orbit(vulkan, capsys):
    with bench_of(vulkan, box((0, 0, 0), (3, 2, 4)), CAMERA) as bench:
        tool = bench.session.measuring
        bench.press("m")
        for corner in (0, 2, 4), (3, 2, 4), (3, 0, 4), (3, 0, 0):
            bench.click(corner, (2, 1))
        assert capsys.readouterr().out.splitlines()[-2:] == [
            "Point 4: x 3, y 0, z 0, snapped to a vertex",
            "Distance 9.0000, last leg 4.0000",
        ]
        bench.press("backspace")
        assert tool.current.points.tolist() == [[0, 2, 4], [3, 2, 4], [3, 0, 4]]
        bench.drag((440, 200), (455, 200))
        assert bench.camera is not CAMERA and len(tool.current.snaps) == 3
        red, _, blue = bench.color_at((0.5, 2, 4))
        assert red > blue + 50  # the line has followed the camera
        bench.press("shift+m")
        bench.click((3, 2, 0))
        bench.click((2, 0.1, 4), shift=True)
        assert tool.current.snaps[1].feature == "surface"
        assert float(capsys.readouterr().out.split("Height ")[1].split(",")[0]) == pytest.approx(
            -1.9, abs=0.05
        )
        assert [each.kind for each in tool.measurements] == ["distance", "height"]
        bench.press("delete")
        red, _, blue = bench.color_at((0.5, 2, 4))
        assert not any(each.snaps for each in tool.measurements) and red < blue + 10
        assert not bench.press("escape") and not tool.is_on and bench.press("escape")


def test_a_part_that_the_window_hides_is_not_snapped_to(vulkan):
    scene = vsg.Group([box((0, 0, 0), (3, 2, 4)), quad(extent=(-20, -20, 20, 20), z=-1)])
    with bench_of(vulkan, scene, CAMERA) as bench:
        bench.click((2, 1, 4))
        bench.press("delete", "m")
        bench.click((3, 0, 4))
        ((point, feature),) = bench.session.measuring.current.snaps
        assert feature == "surface" and point[2] == pytest.approx(-1, abs=1e-4)


def test_every_tool_copes_with_an_empty_scene(vulkan):
    with bench_of(vulkan, None) as bench:
        bench.press("m", "x", "u")
        bench.click((0.5, 0, 0))
        assert "nothing" in bench.session.messages.current
        bench.press("tab", "w", "shift+tab", "w", "escape")
        assert np.isfinite(bench.camera.eye).all() and not bench.session.walking.is_on


def test_a_line_to_a_point_behind_the_eye_goes_the_right_way(vulkan):
    with bench_of(vulkan, quad(z=-20), vsg.Camera.look_at((0, 0, 0), (0, 0, -1))) as bench:
        bench.session.measuring.measurements = [measured("distance", [(1, 0, -10), (1, 0, 10)])]
        bench.session.run(1)
        row = bench.picture[SIZE[1] // 2].astype(int)
        (columns,) = np.nonzero(row[:, 0] > row[:, 2] + 50)
        assert columns.min() == pytest.approx(bench.pixel_of((1, 0, -10))[0], abs=8) and columns.max() > 470


def test_round_lengths():
    lengths = [scale_bar.round_length(most) for most in (1, 1.9, 0.03, 999.9, 1000, 7e-7)]
    assert lengths == [1, 1, 0.02, 500, 1000, 5e-7]


def test_the_scale_bar_is_exact_in_an_orthographic_view(vulkan):
    camera = vsg.Camera.orthographic((0, 0, 9), (0, 0, 0), (0, 1, 0), 6)
    with bench_of(vulkan, quad(), camera) as bench:
        assert bench.picture[-45:-42, :, :3].min(axis=2).max() < 200
        bench.press("m")
        assert bench.session.scale_bar.measure() == pytest.approx((2, 120))
        assert (bench.picture[-45:-42, :, :3].min(axis=2) > 200).sum(axis=1).max() == pytest.approx(
            120, abs=3
        )


def test_in_perspective_it_holds_for_the_surface_and_picks_once_at_rest(vulkan, monkeypatch):
    monkeypatch.setattr(scale_bar, "_REST", 0)
    with bench_of(
        vulkan, box((-1, -1, -30), (1, 1, 0)), vsg.Camera.look_at((0, 0, 3), (0, 0, 0), fov_y=90)
    ) as bench:
        session, picks, pick = bench.session, [], bench.session.viewer.pick
        session.viewer.pick = lambda *arguments, **options: picks.append(1) or pick(*arguments, **options)
        session.tools.toggle(session.scale_bar)
        session.run(6)
        assert session.scale_bar.measure() == pytest.approx((2, 120)) and len(picks) == 1 and bench.is_idle
