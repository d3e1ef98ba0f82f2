import struct

import DracoPy
import meshopt
import numpy as np
import pytest

from tests.io.inspection import corners, draws_of, only_draw, refusal
from tests.io.writers import DRACO, TRIANGLE, Gltf
from vsgpy.io import load

RNG = np.random.default_rng(1)
POSITIONS = RNG.random((40, 3), np.float32)
FACES = np.arange(38, dtype=np.uint32)[:, None] + np.uint32([0, 1, 2])
UNITS = RNG.normal(size=(40, 4)).astype(np.float32)
UNITS /= np.linalg.norm(UNITS, axis=1, keepdims=True)


@pytest.fixture
def gltf():
    return Gltf()


def shown(gltf, *primitives, **node):
    gltf.add("nodes", mesh=gltf.add("meshes", primitives=list(primitives)), **node)
    return gltf


def original_numbers(positions):
    """Which of POSITIONS each is, since compression reorders them."""
    distances = np.linalg.norm(positions[..., None, :] - POSITIONS, axis=-1)
    assert distances.min(axis=-1).max() < 1e-4
    return distances.argmin(axis=-1)


def wound(triangles):
    """In a form that ignores their order and which corner is first."""
    return sorted(np.roll(triangle, -triangle.argmin()).tolist() for triangle in triangles)


@pytest.mark.parametrize("mode", [4, 5])
@pytest.mark.parametrize(
    "options", [{"preserve_order": True}, {"compression_level": 7, "create_metadata": True}]
)
def test_draco_attributes_are_found_by_their_ids(tmp_path, gltf, options, mode):
    colors = (RNG.random((40, 4)) < 0.5).astype(np.uint8) * 255
    primitive = gltf.draco_primitive(POSITIONS, FACES, options, COLOR_0=colors, NORMAL=UNITS[:, :3].copy())
    draw = only_draw(shown(gltf, primitive | {"mode": mode}).save(tmp_path))
    numbers = original_numbers(draw.positions)
    assert wound(numbers[draw.indices]) == wound(FACES)
    np.testing.assert_array_equal(draw.colors, colors[numbers])
    np.testing.assert_array_equal(draw.normals, UNITS[numbers, :3])


def test_draco_points(tmp_path, gltf):
    primitive = gltf.draco_primitive(POSITIONS, None) | {"mode": 0}
    draw = only_draw(shown(gltf, primitive).save(tmp_path))
    assert (draw.topology, sorted(original_numbers(draw.positions))) == ("points", [*range(40)])


def test_draco_with_a_skin_and_plain_attributes_and_targets(tmp_path, gltf):
    joints, weights = np.uint8([[1, 0, 0, 0]] * 3), np.uint16([[65535, 0, 0, 0]] * 3)
    primitive = gltf.draco_primitive(
        TRIANGLE, [[0, 1, 2]], {"preserve_order": True}, JOINTS_0=joints, WEIGHTS_0=weights
    )
    primitive["attributes"]["NORMAL"] = gltf.accessor([[0, 0, 1]] * 3)
    primitive["targets"] = [{"POSITION": gltf.accessor(TRIANGLE)}]
    skin = gltf.add("skins", joints=[gltf.add("nodes"), gltf.add("nodes", translation=[0, 0, 3])])
    draw = only_draw(shown(gltf, primitive, skin=skin, weights=[1]).save(tmp_path))
    np.testing.assert_allclose(draw.deformation.posed_positions(), 2 * TRIANGLE + [0, 0, 3], atol=1e-5)
    assert draw.normals.tolist() == [[0, 0, 1]] * 3


def test_draco_streams_that_share_accessors_stay_apart(tmp_path, gltf):
    small, large = (gltf.draco_primitive(TRIANGLE * size, [[0, 1, 2]]) for size in (1, 5))
    draws = draws_of(load(shown(gltf, small, large | {"attributes": small["attributes"]}).save(tmp_path)))
    assert [draw.positions.max() for draw in draws] == pytest.approx([1, 5])


def test_draco_faults_are_named(tmp_path, gltf):
    primitive = gltf.draco_primitive(POSITIONS, None)
    whole, compression = shown(gltf, primitive).binary, primitive["extensions"][DRACO]
    gltf.binary = whole[:11] + struct.pack("<I", 10**8) + whole[15:]
    assert f"{DRACO}: its Draco data claims 100000000 points, not 40" in refusal(gltf.save(tmp_path))
    gltf.binary, compression["attributes"]["POSITION"] = whole, 99
    assert "has no VEC3 with the id given for POSITION" in refusal(gltf.save(tmp_path))
    for size, cause in (12, "ends within its header"), (len(whole) // 2, "is damaged"):
        gltf.json["bufferViews"][0]["byteLength"] = size
        assert f"its Draco data {cause}" in refusal(gltf.save(tmp_path))


def test_draco_metadata_of_attributes_is_stepped_over(tmp_path, gltf):
    primitive = gltf.draco_primitive(POSITIONS, FACES)
    named = DracoPy.encode(POSITIONS, FACES, 20, create_metadata=True, generic_attributes={"heat": UNITS})
    (position,) = (each for each in DracoPy.decode(named).attributes if each["attribute_type"] == 0)
    primitive["extensions"][DRACO] = {
        "bufferView": gltf.view(named),
        "attributes": {"POSITION": position["unique_id"]},
    }
    assert wound(original_numbers(corners(only_draw(shown(gltf, primitive).save(tmp_path))))) == wound(FACES)


@pytest.mark.parametrize("extension", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
@pytest.mark.parametrize("mode", ["TRIANGLES", "INDICES"])
def test_meshopt_modes(tmp_path, gltf, mode, dtype, extension):
    rows = np.hstack([UNITS[:, :3], POSITIONS])
    vertices = gltf.packed_view(rows, "ATTRIBUTES", extension=extension, byteStride=24)
    indices = gltf.packed_view(FACES.ravel().astype(dtype), mode, extension=extension)
    attributes = {
        name: gltf.described(40, 3, bufferView=vertices, byteOffset=offset)
        for name, offset in (("NORMAL", 0), ("POSITION", 12))
    }
    shown(
        gltf, {"attributes": attributes, "indices": gltf.described(FACES.size, 1, dtype, bufferView=indices)}
    )
    draw = only_draw(gltf.save(tmp_path))
    np.testing.assert_array_equal(np.hstack([draw.normals, draw.positions]), rows)
    assert wound(draw.indices) == wound(FACES)


def test_meshopt_filters(tmp_path, gltf):
    def filtered(rows, name, width, dtype):
        view = gltf.packed_view(rows, "ATTRIBUTES", name, "KHR_meshopt_compression", byteStride=rows.shape[1])
        return gltf.described(40, width, dtype, bufferView=view, normalized=dtype != "f4")

    normals = UNITS / np.linalg.norm(UNITS[:, :3], axis=1, keepdims=True) * [1, 1, 1, 0]
    attributes = {
        "POSITION": filtered(meshopt.encode_filter_exp(POSITIONS, 20), "EXPONENTIAL", 3, "f4"),
        "NORMAL": filtered(meshopt.encode_filter_oct(normals, 4, 8), "OCTAHEDRAL", 3, "i1"),
        "COLOR_0": filtered(meshopt.encode_filter_color([[1, 0.2, 0, 1]] * 40, 8, 16), "COLOR", 4, "u2"),
    }
    turns = {"ROTATION": filtered(meshopt.encode_filter_quat(UNITS, 8, 16), "QUATERNION", 4, "i2")}
    shown(
        gltf,
        {"attributes": attributes, "mode": 0},
        extensions={"EXT_mesh_gpu_instancing": {"attributes": turns}},
    )
    draw = only_draw(gltf.save(tmp_path))
    np.testing.assert_allclose(draw.positions, POSITIONS, atol=1e-5)
    np.testing.assert_allclose(draw.normals, normals[:, :3], atol=0.03)
    assert draw.colors.tolist() == [[255, 124, 0, 255]] * 40
    np.testing.assert_allclose(np.trace(draw.instances, axis1=1, axis2=2), 4 * UNITS[:, 3] ** 2, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"count": 10**8}, "cannot hold 100000000 elements"),
        ({"byteLength": 200}, "cannot be decoded"),
        ({"byteStride": 6}, "cannot be decoded"),
        ({"filter": "QUATERNION"}, "cannot be decoded"),
        ({"mode": "ZIP"}, "cannot be decoded"),
        ({"byteOffset": 64}, "it ends at byte"),
    ],
)
def test_meshopt_faults_are_named(tmp_path, gltf, change, expected):
    gltf.show(POSITION=gltf.described(40, 3, bufferView=gltf.packed_view(POSITIONS, "ATTRIBUTES")))
    gltf.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"] |= change
    message = refusal(gltf.save(tmp_path))
    assert "bufferViews[0].extensions.EXT_meshopt_compression" in message
    assert expected in message


@pytest.mark.parametrize("stride", [4, 256])
def test_the_most_compressible_meshopt_data_is_not_taken_for_a_lie(tmp_path, gltf, stride):
    view = gltf.packed_view(
        np.ones((2**15, stride), np.uint8),
        "ATTRIBUTES",
        extension="KHR_meshopt_compression",
        byteStride=stride,
    )
    gltf.show(POSITION=gltf.described(2**15, 3, np.uint8, bufferView=view), mode=0)
    assert only_draw(gltf.save(tmp_path)).positions.tolist() == [[1, 1, 1]] * 2**15
