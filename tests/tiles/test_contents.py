"""b3dm, i3dm, pnts, cmpt and glTF, in a tileset and alone."""

import struct

import DracoPy
import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import draws_of, only_draw, refusal
from tests.io.writers import RED, TRIANGLE, Gltf, picture
from tests.tiles.expansion import names, placed_vertices
from tests.tiles.tile_writers import EQUATOR, composite, named, save, tile, with_table
from vsgpy.errors import LoadError
from vsgpy.io import load
from vsgpy.scene import Light

UPRIGHT = np.array([[0, 0, 0], [1, 0, 0], [0, 0, 1]], np.float64)  # TRIANGLE, from Y up to Z up
ORIGIN = np.zeros((1, 3), "<f4")


def instances(payload=None, **fields):
    return with_table(b"i3dm", payload or named("a"), **{"INSTANCES_LENGTH": 1} | fields)


def points(**fields):
    return with_table(b"pnts", **{"POINTS_LENGTH": 3} | fields)


def vertices_in_a_tileset(folder, content, **asset):
    write(folder / "content", content)
    return placed_vertices(load(save(folder, tile("content"), **asset)))


KINDS = {
    "glb": named("a"),
    "gltf": Gltf().show().text().encode(),
    "b3dm": with_table(b"b3dm", named("a"), BATCH_LENGTH=0),
    "i3dm": instances(POSITION=ORIGIN),
    "cmpt": composite(composite(instances(POSITION=ORIGIN))),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("axis", "expected"), [("Y", UPRIGHT), ("Z", TRIANGLE), ("X", [[0, 0, 0], [0, 0, 1], [0, 1, 0]])]
)
def test_the_up_axis_applies_to_every_kind_of_gltf_content(tmp_path, kind, axis, expected):
    np.testing.assert_array_equal(vertices_in_a_tileset(tmp_path, KINDS[kind], gltfUpAxis=axis), expected)


@pytest.mark.parametrize("kind", ["b3dm", "i3dm", "cmpt"])
def test_a_tile_opens_alone_with_z_up(tmp_path, kind):
    scene = load(write(tmp_path / f"tile.{kind.upper()}", KINDS[kind]))
    np.testing.assert_array_equal(placed_vertices(scene), UPRIGHT)
    assert scene.up == (0, 0, 1)


def test_centres_add_after_the_turn_and_keep_their_millimetres(tmp_path):
    gltf = Gltf().show()
    gltf.json |= {"extensions": {"CESIUM_RTC": {"center": [1, 2, 3]}}, "extensionsRequired": ["CESIUM_RTC"]}
    scene = load(
        write(tmp_path / "a.b3dm", with_table(b"b3dm", gltf.glb(), RTC_CENTER=[EQUATOR + 0.001, 0, 0]))
    )
    expected = UPRIGHT + np.array([EQUATOR + 1.001, 2, 3])
    np.testing.assert_allclose(placed_vertices(scene), expected, rtol=0, atol=1e-7)
    np.testing.assert_allclose(scene.up, (1, 0, 0), atol=1e-5)
    np.testing.assert_array_equal(placed_vertices(load(gltf.save(tmp_path)))[0], [1, 3, -2])
    in_the_body = with_table(b"b3dm", named("a"), RTC_CENTER=np.array([4, 5, 6], "<f4"))
    np.testing.assert_array_equal(vertices_in_a_tileset(tmp_path, in_the_body)[0], [4, 5, 6])


@pytest.mark.parametrize("sizes", [(10, 8), (8, 0, 10)])
def test_the_b3dm_headers_from_before_version_1_0(tmp_path, sizes):
    rest = struct.pack(f"<{len(sizes)}I", *sizes) + b'{"a":1} ' + named("a")
    assert names(
        load(write(tmp_path / "a.b3dm", struct.pack("<4sII", b"b3dm", 1, 12 + len(rest)) + rest))
    ) == ["a"]


def test_gltf_1_0_is_refused_by_name(tmp_path):
    write(tmp_path / "a.b3dm", with_table(b"b3dm", struct.pack("<4s4I", b"glTF", 1, 22, 2, 0) + b"{}"))
    write(tmp_path / "a.gltf", '{"asset": {"version": "1.0"}, "meshes": {}}')
    for name in "a.b3dm", "a.gltf":
        with pytest.raises(LoadError, match=rf"{name}: .*glTF 1\.0"):
            load(save(tmp_path, tile(name)))


def test_a_tile_brings_no_lights_or_cameras(tmp_path):
    gltf = Gltf().show()
    gltf.light(type="point")
    gltf.add("nodes", camera=gltf.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 1}))
    gltf.save(tmp_path)
    scene = load(save(tmp_path, tile("model.glb")))
    nodes = [scene]
    for node in nodes:
        nodes += node.children
    assert draws_of(scene) and not scene.cameras and not any(isinstance(node, Light) for node in nodes)


def test_a_material_with_its_own_shader_shows_its_texture(tmp_path):
    gltf = Gltf()
    values = {"u_shine": 3, "u_diffuse": {"index": gltf.texture(picture([[RED]]))}}
    material = gltf.add("materials", extensions={"KHR_techniques_webgl": {"technique": 0, "values": values}})
    gltf.show(material=material, TEXCOORD_0=gltf.accessor(TRIANGLE[:, :2]))
    gltf.json["extensionsRequired"] = ["KHR_techniques_webgl"]
    material = only_draw(write(tmp_path / "a.b3dm", with_table(b"b3dm", gltf.glb()))).material
    assert material.unlit and material.texture.pixels.tolist() == [[RED]]


@pytest.mark.parametrize(
    "axes",
    [
        {"NORMAL_RIGHT": np.array([0, 1, 0], "<f4"), "NORMAL_UP": np.array([0, 0, -1], "<f4")},
        {
            "NORMAL_RIGHT_OCT32P": np.array([32768, 65535], "<u2"),
            "NORMAL_UP_OCT32P": np.array([65535, 65535], "<u2"),
        },
    ],
)
def test_an_instance_is_scaled_then_turned_then_moved(tmp_path, axes):
    scales = {"SCALE": np.array([2], "<f4"), "SCALE_NON_UNIFORM": np.array([1, 5, 3], "<f4")}
    volume = {"QUANTIZED_VOLUME_SCALE": [10, 10, 10], "QUANTIZED_VOLUME_OFFSET": [1, 2, 3]}
    content = instances(POSITION_QUANTIZED=np.array([65535, 0, 0], "<u2"), **axes, **scales, **volume)
    expected = [[11, 2, 3], [11, 4, 3], [5, 2, 3]]
    np.testing.assert_allclose(vertices_in_a_tileset(tmp_path, content), expected, atol=1e-3)


def test_instances_of_an_external_model_stand_on_the_globe_under_its_node_transforms(tmp_path):
    gltf = Gltf().show()
    gltf.json["nodes"][0]["translation"] = [0, 10, 0]
    gltf.save(tmp_path / "trees")
    places = np.array([[EQUATOR, 0, 0], [0, EQUATOR, 0]], "<f4")
    content = instances(b"model.glb   ", is_uri=True, INSTANCES_LENGTH=2, POSITION=places, EAST_NORTH_UP=True)
    write(tmp_path / "trees/a.i3dm", content)
    scene = load(save(tmp_path, tile("trees/a.i3dm")))
    expected = [[[10, 0, 0], [10, 1, 0], [11, 0, 0]], [[0, 10, 0], [-1, 10, 0], [0, 11, 0]]]
    np.testing.assert_allclose(placed_vertices(scene).reshape(2, 3, 3) - places[:, None], expected, atol=1e-6)
    assert len(draws_of(scene)) == 1


@pytest.mark.parametrize(
    "colors",
    [
        {"RGB": np.eye(3, dtype="u1") * 255},
        {
            "RGBA": np.array([[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]], "u1"),
            "CONSTANT_RGBA": [0] * 4,
        },
        {"RGB565": np.array([0xF800, 0x07E0, 0x001F], "<u2")},
    ],
)
def test_point_colours(tmp_path, colors):
    draw = only_draw(write(tmp_path / "a.pnts", points(POSITION=TRIANGLE, **colors)))
    assert (draw.topology, draw.material.color, draw.material.alpha_mode) == (
        "points",
        (1, 1, 1, 1),
        "opaque",
    )
    np.testing.assert_array_equal(draw.colors[:, :3], np.eye(3) * 255)


def test_packed_points_are_not_turned(tmp_path):
    content = points(
        POSITION_QUANTIZED=(TRIANGLE * 65535).astype("<u2"),
        QUANTIZED_VOLUME_SCALE=[2, 2, 2],
        QUANTIZED_VOLUME_OFFSET=[EQUATOR, 0, 0],
        NORMAL_OCT16P=np.array([[128, 128], [0, 128], [0, 0]], "u1"),
        CONSTANT_RGBA=[255, 0, 51, 255],
    )
    expected = 2.0 * TRIANGLE + [EQUATOR, 0, 0]
    np.testing.assert_allclose(vertices_in_a_tileset(tmp_path, content), expected, rtol=0, atol=1e-6)
    draw = only_draw(tmp_path)
    np.testing.assert_allclose(draw.normals, [[0, 0, 1], [-1, 0, 0], [0, 0, -1]], atol=0.01)
    assert draw.material.color == pytest.approx((1, 0, 0.2, 1))


def test_draco_points(tmp_path):
    encoded = DracoPy.encode(TRIANGLE, colors=np.eye(3, dtype="u1") * 200, preserve_order=True)
    ids = {each["attribute_type"]: each["unique_id"] for each in DracoPy.decode(encoded).attributes}
    compression = {
        "properties": {"POSITION": ids[0], "RGB": ids[2]},
        "byteOffset": 2,
        "byteLength": len(encoded),
    }
    extensions, start = {"3DTILES_draco_point_compression": compression}, {"byteOffset": 0}
    content = points(body=b"xx" + encoded, POSITION=start, RGB=start, extensions=extensions)
    draw = only_draw(write(tmp_path / "a.pnts", content))
    np.testing.assert_allclose(draw.positions, TRIANGLE, atol=1e-3)
    np.testing.assert_array_equal(draw.colors[:, :3], np.eye(3) * 200)


def test_composites_nest_to_any_depth(tmp_path):
    content = with_table(b"b3dm", named("b"))
    for _ in range(1500):
        content = composite(content)
    assert names(load(write(tmp_path / "a.cmpt", composite(KINDS["b3dm"], content)))) == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (points(), "it needs POSITION"),
        (points(POINTS_LENGTH=2**40, POSITION=TRIANGLE), "POSITION: it ends at byte"),
        (points(POSITION=TRIANGLE * np.nan), "not a finite number"),
        (instances(POSITION=ORIGIN, SCALE=np.array([np.inf], "<f4")), "not a finite number"),
        (instances(b"gone.glb", is_uri=True, POSITION=ORIGIN), '"gone.glb" is missing'),
        (composite(b"b3dm" + bytes(24)), "cmpt tile 0"),
        (b"vctr" + bytes(40), 'begins with "vctr"'),
    ],
)
def test_bad_content_says_why(tmp_path, content, expected):
    assert expected in refusal(write(tmp_path / "a.cmpt", content))


def test_content_that_is_cut_anywhere_is_refused(tmp_path):
    for whole in KINDS["b3dm"], KINDS["cmpt"], points(POSITION=TRIANGLE):
        for length in [*range(1, 80), *range(80, len(whole), 23)]:
            assert refusal(write(tmp_path / "a.b3dm", whole[:length]))
