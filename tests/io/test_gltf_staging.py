"""Cameras and lights."""

import math
import pickle

import numpy as np
import pytest

from tests.io.inspection import refusal
from tests.io.writers import TRIANGLE, Gltf
from vsgpy.errors import LoadWarning
from vsgpy.io import load
from vsgpy.scene import AmbientLight, DirectionalLight, Light, PointLight, SpotLight, summarize
from vsgpy.ui.orbit import Orbit

TEN_ABOVE = {"translation": [1 / 3, 1 / 3, 10]}


@pytest.fixture
def gltf():
    return Gltf().show()


def lights_in(node):
    return (
        [node]
        if isinstance(node, Light)
        else [light for child in node.children for light in lights_in(child)]
    )


def test_cameras_have_their_world_pose_without_its_scale(tmp_path, gltf):
    wide = gltf.add(
        "cameras", type="perspective", name="wide", perspective={"yfov": math.pi / 3, "znear": 0.1}
    )
    flat = gltf.add(
        "cameras", type="orthographic", orthographic={"xmag": 9, "ymag": 2, "znear": 0, "zfar": 50}
    )
    held = [gltf.add("nodes", camera=camera, translation=[0, 0, 1]) for camera in (wide, wide, flat)]
    gltf.add(
        "nodes", children=held, rotation=[0, 0.5**0.5, 0, 0.5**0.5], scale=[3, 3, 3], translation=[0, 5, 0]
    )
    cameras = load(gltf.save(tmp_path)).cameras
    assert [*cameras] == ["wide", "wide (node 2)", "camera 1"]
    lenses = [(camera.fov_y, camera.height, camera.near, camera.far) for camera in cameras.values()]
    assert lenses[1:] == [(pytest.approx(60), None, 0.1, None), (None, 4, 0, 50)]
    np.testing.assert_allclose(cameras["wide"].eye, [3, 5, 0], atol=1e-12)
    np.testing.assert_allclose(cameras["wide"].rotation, [[0, 0, -1], [0, 1, 0], [1, 0, 0]], atol=1e-12)


def test_a_senseless_camera_is_left_out_with_a_warning(tmp_path, gltf):
    gltf.add("nodes", camera=gltf.add("cameras", type="perspective", perspective={"yfov": 45, "znear": 1}))
    with pytest.warns(LoadWarning, match=r"camera of nodes\[1\]"):
        assert load(gltf.save(tmp_path)).cameras == {}


def test_lights_that_suit_the_exposure_are_kept_as_they_are(tmp_path, gltf):
    gltf.light(type="directional", color=[1, 0.5, 0], intensity=2, name="sun")
    gltf.light(TEN_ABOVE, type="point", range=30)
    gltf.light(TEN_ABOVE, type="spot", spot={"innerConeAngle": math.pi / 6})
    model = load(gltf.save(tmp_path))
    sun, bulb, spot, fill = lights = lights_in(model)
    assert [*map(type, lights)] == [DirectionalLight, PointLight, SpotLight, AmbientLight]
    assert model.children[1].children == (sun,)
    assert (sun.name, sun.intensity, sun.direction, model.facts["light_scale"]) == ("sun", 2, (0, 0, -1), 1)
    assert sun.color[:3] == pytest.approx((1, 0.735357, 0))
    assert (bulb.intensity, bulb.range, spot.range) == (1, 30, None)
    assert (spot.inner_angle, spot.outer_angle) == pytest.approx((30, 45))
    assert 0 < fill.intensity < 1


@pytest.mark.parametrize(("candela", "lux"), [(54351, math.pi), (0.01, 1)])
def test_other_lights_are_scaled_together(tmp_path, gltf, candela, lux):
    gltf.light(TEN_ABOVE, type="point", intensity=3 * candela)
    gltf.light(TEN_ABOVE, type="spot", intensity=candela)
    strong, weak, _ = lights_in(load(gltf.save(tmp_path)))
    assert (strong.intensity / 10**2, weak.intensity / 10**2) == pytest.approx((0.75 * lux, 0.25 * lux))


def test_a_file_may_keep_its_own_intensities(tmp_path, gltf):
    gltf.light(TEN_ABOVE, type="point", intensity=54351)
    model = load(gltf.save(tmp_path), scale_lights=False)
    bulb, fill = lights_in(model)
    assert (bulb.intensity, model.facts["light_scale"]) == (54351, 1)
    assert (fill.name, fill.fill) == ("fill", True)


def test_a_lamp_in_the_middle_of_a_room_is_judged_by_the_walls(tmp_path):
    gltf = Gltf()
    for height in -4, 4:
        gltf.show(TRIANGLE + np.array([-1 / 3, -1 / 3, height]))
    gltf.light(type="point", intensity=1e5)
    assert lights_in(load(gltf.save(tmp_path)))[0].intensity == pytest.approx(math.pi * 4**2)


@pytest.mark.parametrize("fields", [{"type": "point", "range": 5}, {"type": "spot"}])
def test_a_model_that_no_light_reaches_gets_the_whole_surround(tmp_path, gltf, fields):
    gltf.light({"translation": [0, 0, -10]}, intensity=500, **fields)
    assert [light.intensity for light in lights_in(load(gltf.save(tmp_path)))] == [500, 1]


def test_lights_outside_the_scene_leave_the_studio_on(tmp_path, gltf):
    gltf.light(type="point")
    gltf.add("scenes", nodes=[0])
    assert lights_in(load(gltf.save(tmp_path))) == []


def test_an_unknown_light_is_refused(tmp_path, gltf):
    gltf.light(type="laser")
    assert "lights[0]: its type must be directional, point or spot" in refusal(gltf.save(tmp_path))


def test_a_hidden_node_hides_the_meshes_and_lights_under_it_but_no_camera(tmp_path, gltf):
    def visible(flag):
        return {"KHR_node_visibility": {"visible": flag}}

    camera = gltf.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 1})
    below = gltf.add("nodes", mesh=0, camera=camera, extensions=visible(True)), gltf.light(type="point")
    gltf.add("nodes", mesh=0, children=below, extensions=visible(False))
    gltf.add("nodes", mesh=0, extensions={"KHR_node_visibility": {}})
    gltf.json["extensionsRequired"] = ["KHR_node_visibility"]
    model = load(gltf.save(tmp_path))
    assert (summarize(model).triangles, lights_in(model), len(model.cameras)) == (2, [], 1)


@pytest.mark.parametrize("name", ["KHR_xmp_json_ld", "KHR_materials_variants", "EXT_structural_metadata"])
def test_a_required_extension_that_changes_no_picture_is_no_obstacle(tmp_path, gltf, name):
    gltf.json["extensionsUsed"] = gltf.json["extensionsRequired"] = [name]
    assert summarize(load(gltf.save(tmp_path))).triangles == 1


@pytest.mark.parametrize(
    ("size", "corner"), [((80, 20), (80, 0)), ((40, 40), (40, 15)), ((120, 20), (100, 0))]
)
@pytest.mark.parametrize(
    ("kind", "lens"),
    [
        ("orthographic", {"xmag": 4, "ymag": 1, "zfar": 9}),
        ("perspective", {"yfov": math.pi / 2, "aspectRatio": 4}),
    ],
)
def test_a_cameras_view_is_neither_cropped_nor_stretched(tmp_path, gltf, kind, lens, size, corner):
    gltf.add("nodes", camera=gltf.add("cameras", type=kind, **{kind: lens}))
    (camera,) = load(gltf.save(tmp_path)).cameras.values()
    for each in camera, pickle.loads(pickle.dumps(camera)), Orbit(camera, 1).shifted(np.zeros(3)).camera:
        np.testing.assert_allclose(each.project([4, 1, -1], size) + 0.5, corner, atol=1e-9)
    tile = camera.cropped(size, 8, 4)
    np.testing.assert_allclose(tile.project([4, 1, -1], (5, 9)) + np.array([8.5, 4.5]), corner, atol=1e-9)
    flat = Orbit(camera, 1).as_orthographic(size).camera
    np.testing.assert_allclose(flat.project([4, 1, -1], size) + 0.5, corner, atol=1e-9)
