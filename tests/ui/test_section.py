"""The section plane, and the key for the up axis."""

import numpy as np
import pytest
from PIL import Image

import vsgpy as vsg
from tests.geo import places
from tests.programs import ROOT, python, succeeded
from tests.shapes import box, unlit
from tests.ui.bench import bench_of
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.ui.tools.section import CAP_COLOR

GREY = (0.6, 0.6, 0.6)
FAR = np.array([500_000.0, 400, 5_300_000])


def wall_on_floor(place=(0, 0, 0)):
    parts = box((-2, -0.1, -2), (2, 0, 2), unlit(GREY)), box((1, 0, -2), (1.6, 2.1, 2), unlit(GREY))
    return vsg.MatrixTransform(vsg.translate(place), parts)


@pytest.mark.parametrize("place", [np.zeros(3), FAR])
def test_it_starts_as_a_floor_plan_and_follows_a_drag_of_its_handle(vulkan, place):
    def at(*point):
        return np.add(place, point)

    scene = wall_on_floor(place)
    with bench_of(vulkan, scene, vsg.Camera.look_at(at(3, 6, 8), at(0, 1, 0))) as bench:
        section, camera = bench.session.section, bench.camera
        bench.press("x")
        assert section.position == pytest.approx(place[1] + 1) and section.plane.normal.tolist() == [0, 1, 0]
        np.testing.assert_allclose(bench.color_at(at(1.3, 1, 1)), np.multiply(CAP_COLOR, 255), atol=20)
        bench.drag(bench.pixel_of(at(0, 1, 0)), bench.pixel_of(at(0, 0.3, 0)))
        assert section.position == pytest.approx(place[1] + 0.3, abs=1e-6) and bench.camera is camera
        cap = bench.session.viewer.pick(bench.session.view, *bench.pixel_of(at(1.3, 0.3, 1)))
        assert cap == pytest.approx(at(1.3, 0.3, 1), abs=1e-3)
        bench.drag((440, 300), (460, 300))
        assert section.position == pytest.approx(place[1] + 0.3, abs=1e-6) and bench.camera is not camera
        bench.press("shift+x")
        assert section.plane.normal.tolist() == [0, -1, 0] and section.position == pytest.approx(
            place[1] + 0.3
        )
        bench.press("x")
        assert not bench.session.root.clip_planes and not scene.clip_planes and bench.is_idle


@pytest.mark.parametrize("keys", [("5",), ("o", "5")])
def test_seen_along_its_normal_a_drag_moves_it_gently_and_never_past_the_scene(vulkan, keys):
    with bench_of(vulkan, wall_on_floor()) as bench:
        bench.press("x", *keys)
        section = bench.session.section
        bench.drag((240, 180), (240, 200))
        assert 0.6 < section.position < 0.9
        bench.drag((240, 180), (240, -900))
        assert section.position == pytest.approx(2.1, abs=0.01)


def test_its_axes_and_a_handle_that_stays_in_view(vulkan):
    camera = vsg.Camera.look_at((-1, 3, 1.9), (1.9, 1, 1.9), fov_y=20)
    with bench_of(vulkan, wall_on_floor(), camera) as bench:
        section = bench.session.section
        bench.press("x")
        np.testing.assert_allclose(section.handle_point, (1.9, 1, 1.9))
        section.choose_axis(0)
        section.position = 1.25
        assert section.plane.normal.tolist() == [-1, 0, 0] and section.plane.point[0] == pytest.approx(1.25)
        section.face_camera()
        np.testing.assert_allclose(section.plane.normal, camera.rotation[2])
        bench.session.run(1)


def test_its_position_is_in_map_coordinates(vulkan, tmp_path):
    with bench_of(vulkan, vsg.load(places.survey(tmp_path / "survey", places.square()))) as bench:
        bench.session.viewer.frame(wait_for_tiles=True)
        bench.press("x")
        section = bench.session.section
        section.choose_axis(1)
        section.position = 5_300_010.125
        point = bench.session.root.children[0].georeference.to_map(section.plane.point)
        assert point[1] == pytest.approx(5_300_010.125, abs=1e-6)


def test_on_the_globe_it_is_level_and_its_position_is_a_height(vulkan, tmp_path):
    model = vsg.load(places.tileset(tmp_path, places.square(), places.square(up=20)))
    with bench_of(vulkan, model) as bench:
        bench.press("x")
        section = bench.session.section
        assert section.position == pytest.approx(410, abs=0.5)
        section.position = 1000
        assert section.position < 470  # the slanting box round the tiles reaches higher
        section.position = 405
        assert list(section.axes) == ["East", "North", "Up"]
        assert model.georeference.to_map(section.plane.point)[2] == pytest.approx(405, abs=1e-4)
        np.testing.assert_allclose(
            section.plane.normal, model.georeference.up_at(section.plane.point), atol=1e-6
        )
        bench.press("u", "u", "u", "u")
        np.testing.assert_allclose(bench.session.root.up, model.up)


def test_the_examples_floor_plan_has_solid_walls_and_open_doors(tmp_path):
    succeeded(python(ROOT / "examples/floor_plan.py", cwd=tmp_path))
    with Image.open(tmp_path / "floor_plan.png") as picture:
        is_dark = np.asarray(picture.convert("L"))[::-1][50:-50, 50:-50] < 45  # by y and x, in centimetres
    assert is_dark[1:29, 301:439].all() and is_dark[30:259, 601:611].all()
    assert not is_dark[1:29, 441:539].any() and not is_dark[160:400, 40:590].any()


def test_everything_follows_the_up_axis(vulkan):
    scene, lighting = wall_on_floor(), LightingOptions(ground=True)
    with bench_of(vulkan, scene, vsg.Camera.look_at((3, 6, 8), (0, 1, 0)), lighting=lighting) as bench:
        session, elevation = bench.session, bench.camera.rotation[2, 1]
        bench.press("g", "x")
        for key, up in ("u", (0, 0, 1)), ("u", (1, 0, 0)), ("shift+u", (-1, 0, 0)), ("u", (0, 1, 0)):
            bench.press(key)
            assert session.root.up == up and session.section.plane.normal.tolist() == list(up)
            assert bench.camera.rotation[2] @ up == pytest.approx(elevation)
            bench.drag((440, 300), (460, 300))
            assert bench.camera.rotation[0] @ up == pytest.approx(0, abs=1e-12)
            for flat in session.grid.view.scene, session.surroundings.node.children[-1]:
                assert np.ptp(flat.positions @ up) < 1e-6
    assert scene.up == (0, 1, 0)
