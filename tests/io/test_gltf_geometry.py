import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import corners, draws_of, only_draw, refusal
from tests.io.writers import TRIANGLE, Gltf
from vsgpy.errors import LoadError
from vsgpy.io import load, source
from vsgpy.io.gltf import read_bytes
from vsgpy.scene import rotate, scale, summarize, translate

QUARTER_TURN_ABOUT_Z = [0, 0, 0.5**0.5, 0.5**0.5]


@pytest.fixture
def gltf():
    return Gltf()


@pytest.mark.parametrize(
    ("uri", "name"), [("a%20b.bin", "a b.bin"), ("a b 100%.bin", "a b 100%.bin"), ("a%20+.bin", "a%20+.bin")]
)
def test_a_uri_may_be_escaped_or_raw(tmp_path, gltf, uri, name):
    write(tmp_path / name, gltf.show().binary)
    np.testing.assert_array_equal(only_draw(write(tmp_path / "a.gltf", gltf.text(uri))).positions, TRIANGLE)


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (0, [[0], [1], [2], [3], [4]]),
        (1, [[0, 1], [2, 3]]),
        (2, [[0, 1], [1, 2], [2, 3], [3, 4], [4, 0]]),
        (3, [[0, 1], [1, 2], [2, 3], [3, 4]]),
        (4, [[0, 1, 2]]),
        (5, [[0, 1, 2], [1, 3, 2], [2, 3, 4]]),
        (6, [[1, 2, 0], [2, 3, 0], [3, 4, 0]]),
    ],
)
def test_every_mode(tmp_path, gltf, mode, expected, indexed):
    positions = np.outer(range(5), [1, 0, 0])
    gltf.show(*((positions[::-1], [4, 3, 2, 1, 0]) if indexed else (positions,)), mode=mode)
    assert corners(only_draw(gltf.save(tmp_path)))[..., 0].tolist() == expected


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_narrow_indices(tmp_path, gltf, dtype):
    gltf.show().json["meshes"][0]["primitives"][0]["indices"] = gltf.accessor([2, 0, 1], dtype)
    assert only_draw(gltf.save(tmp_path)).indices.tolist() == [[2, 0, 1]]


def test_interleaved_accessors_whose_last_stride_is_not_padded(tmp_path, gltf):
    rows = np.hstack([TRIANGLE[::-1], TRIANGLE, np.zeros((3, 1), np.float32)])
    fields = {
        "bufferView": gltf.view(rows.tobytes()[:-4], byteStride=28),
        "componentType": 5126,
        "type": "VEC3",
    }
    normals, positions = (gltf.add("accessors", byteOffset=offset, count=3, **fields) for offset in (0, 12))
    draw = only_draw(gltf.show(POSITION=positions, NORMAL=normals).save(tmp_path))
    assert (draw.positions.tolist(), draw.normals.tolist()) == (TRIANGLE.tolist(), TRIANGLE[::-1].tolist())


@pytest.mark.parametrize("has_base", [False, True])
def test_sparse_values_replace_the_base_or_zeros(tmp_path, gltf, has_base):
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(b"\0\1"), "byteOffset": 1, "componentType": 5121},
        "values": {"bufferView": gltf.view(np.float32([7, 8, 9]).tobytes())},
    }
    gltf.show(POSITION=gltf.accessor(TRIANGLE, sparse=sparse))
    if not has_base:
        del gltf.json["accessors"][0]["bufferView"]
    assert only_draw(gltf.save(tmp_path)).positions.tolist() == [[0, 0, 0], [7, 8, 9], [0, has_base, 0]]


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16])
def test_quantized_positions(tmp_path, gltf, dtype, normalized):
    stored = [np.iinfo(dtype).min, 0, np.iinfo(dtype).max]
    gltf.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    gltf.show(POSITION=gltf.accessor([stored], dtype, normalized=normalized), mode=0)
    assert only_draw(gltf.save(tmp_path)).positions.tolist() == [
        np.sign(stored).tolist() if normalized else stored
    ]


def test_nodes_keep_their_names_and_matrices(tmp_path, gltf):
    turned = {"translation": [1, 2, 3], "rotation": QUARTER_TURN_ABOUT_Z, "scale": [2, -3, 4]}
    child = gltf.add("nodes", name="wheel", mesh=gltf.mesh(), **turned)
    gltf.add("nodes", name="car", children=[child], matrix=translate([4e6, 5e6, 0.001]).T.ravel().tolist())
    (car,) = load(gltf.save(tmp_path)).children
    (wheel,) = car.children
    assert (car.name, wheel.name) == ("car", "wheel")
    np.testing.assert_array_equal(car.matrix, translate([4e6, 5e6, 0.001]))
    expected = translate([1, 2, 3]) @ rotate(90, [0, 0, 1]) @ scale([2, -3, 4])
    np.testing.assert_allclose(wheel.matrix, expected, atol=1e-12)


@pytest.mark.parametrize(("fields", "names"), [({}, ["a"]), ({"scene": 1}, ["b"])])
def test_only_the_default_scene_is_shown_and_each_node_once(tmp_path, gltf, fields, names):
    gltf.json |= fields | {"scenes": [{"nodes": [0]}, {"nodes": [2, 1, 1]}]}
    gltf.json["nodes"] = [{"name": "a"}, {"name": "b", "children": [2]}, {"name": "c"}]
    assert [node.name for node in load(gltf.save(tmp_path)).children] == names


def test_meshes_with_no_nodes_are_shown(tmp_path, gltf):
    assert load(gltf.save(tmp_path)).children == ()
    gltf.mesh()
    assert only_draw(gltf.save(tmp_path)).primitive_count == 1


def test_a_deep_chain_does_not_recurse(tmp_path, gltf):
    gltf.show()
    for child in range(3000):
        gltf.add("nodes", children=[child], translation=[1, 0, 0])
    assert summarize(load(gltf.save(tmp_path))).bounds[0].tolist() == [3000, 0, 0]


def test_meshes_and_vertices_are_shared(tmp_path, gltf):
    positions, material = gltf.accessor(TRIANGLE), gltf.add("materials")
    primitives = [
        gltf.primitive(indices=[0, 1, 2], POSITION=positions),
        gltf.primitive(indices=[2, 1, 0], POSITION=positions, material=material),
        gltf.primitive(),
    ]
    gltf.json["nodes"] = [{"mesh": gltf.add("meshes", primitives=primitives)}] * 2
    one, two = load(gltf.save(tmp_path)).children
    assert one.children[0] is two.children[0]
    first, second, third = draws_of(one)
    assert first.vertices is second.vertices is not third.vertices


def test_instances_apply_to_their_node_alone(tmp_path, gltf):
    attributes = {
        "TRANSLATION": gltf.accessor([[1, 0, 0], [0, 5, 0]]),
        "ROTATION": gltf.accessor([[0, 0, 0, 127], [0, 0, 90, 90]], np.int8, normalized=True),
    }
    gltf.show().add("nodes", mesh=0, extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    single, many = draws_of(load(gltf.save(tmp_path)))
    assert single.instances is None
    assert single.vertices is many.vertices
    expected = [translate([1, 0, 0]), translate([0, 5, 0]) @ rotate(90, [0, 0, 1])]
    np.testing.assert_allclose(many.instances, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("route", "value", "expected"),
    [
        ("asset version", "1.0", "glTF 1.0 is not supported"),
        ("extensionsRequired", ["KHR_materials_unlit", "ACME_fur"], 'needs "ACME_fur",'),
        ("accessors 0 count", 2**40, "accessors[0]: it ends at byte"),
        ("accessors 0 count", -1, "accessors[0].count: it must be a whole number"),
        ("accessors 0 byteOffset", 4, "accessors[0]: it ends at byte 40, but bufferViews[0] has 36"),
        ("accessors 0 type", "VEC2", "accessors[0]: its type must be VEC3"),
        ("accessors 0", {"count": 2**40, "type": "VEC3", "componentType": 5126}, "at most 16777216"),
        ("accessors 1 componentType", 5126, "accessors[1]: its componentType must be an integer"),
        ("bufferViews 0 byteLength", 999, "bufferViews[0]: it ends at byte 999"),
        ("bufferViews 0 byteStride", 8, "a stride of 8"),
        ("buffers", [{"byteLength": 999}], "buffers[0]: it should have 999 bytes"),
        ("buffers", [{"byteLength": 48, "uri": "data:;base64,A"}], "not valid base64"),
        ("meshes 0 primitives 0 mode", 7, "meshes[0].primitives[0]: 7 is not a mode"),
        ("meshes 0 primitives 0 material", 0, "there is no materials[0]"),
        ("meshes 0 primitives 0 attributes NORMAL", 1, "accessors[1]: its type must be VEC3"),
        ("nodes 0 mesh", "box", "nodes[0].mesh: it must be an index into meshes"),
        ("nodes 0 scale", [1, 1], "nodes[0].scale: it must be 3 finite numbers"),
        ("nodes 0 matrix", [1] * 16, "nodes[0]: the last row"),
        ("nodes 0 children", [0], "nodes[0]: it is its own ancestor"),
        ("nodes", [{}, {"children": [2]}, {"children": [1, 0]}], "cycle"),
        ("nodes", [{"children": [2]}, {"children": [2]}, {}], "nodes[2]: it is a child of both"),
    ],
)
def test_faults_are_named_with_their_place(tmp_path, gltf, route, value, expected):
    holder = gltf.show(indices=[0, 1, 2]).json
    *steps, last = (int(step) if step.isdigit() else step for step in route.split())
    for step in steps:
        holder = holder[step]
    holder[last] = value
    assert expected in refusal(gltf.save(tmp_path))


def test_bad_data_is_refused(tmp_path):
    assert "primitives[0]: indices holds 3" in refusal(Gltf().show(indices=[0, 1, 3]).save(tmp_path))
    assert "is not a finite number" in refusal(Gltf().show(TRIANGLE * np.nan).save(tmp_path))
    gltf = Gltf()
    assert "NORMAL has 2 elements" in refusal(gltf.show(NORMAL=gltf.accessor(TRIANGLE[:2])).save(tmp_path))


def test_unknown_optional_extensions_are_listed(tmp_path, gltf):
    gltf.show().json["extensionsUsed"] = ["KHR_materials_fur", "KHR_texture_transform", "ACME_\x1b"]
    assert load(gltf.save(tmp_path)).facts == {"ignored_extensions": ["ACME_\\x1b", "KHR_materials_fur"]}


def test_a_glb_is_read_from_memory(tmp_path, gltf):
    (draw,) = draws_of(read_bytes(source.Source(tmp_path / "tile.b3dm"), gltf.show().glb()))
    np.testing.assert_array_equal(draw.positions, TRIANGLE)
    with pytest.raises(LoadError, match=r"tile\.b3dm: GLB header"):
        read_bytes(source.Source(tmp_path / "tile.b3dm"), gltf.glb()[:-4])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"asset":\n{', "JSON line 2, column 2"),
        ("[" * 200_000, "nested too deeply"),
        ("[]", "JSON: it must be an object"),
        (b"glTF\1\0\0\0\x0c\0\0\0", "glTF 1.0 is not supported"),
        (Gltf().show().glb()[:-4], "cut short"),
    ],
    ids=range(5),
)
def test_a_broken_container_is_refused(tmp_path, content, expected):
    assert expected in refusal(write(tmp_path / "model.glb", content))


def test_the_decoded_size_is_limited(tmp_path, gltf, monkeypatch):
    monkeypatch.setattr(source, "DECODED_ALLOWANCE", 2**20)
    gltf.show(POSITION=gltf.add("accessors", count=3 * 2**16, type="VEC3", componentType=5126))
    assert "accessors[0]: the model decodes to more than" in refusal(gltf.save(tmp_path))


def test_a_matrix_may_scale_by_its_last_element(tmp_path):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(), matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3, 0, 0, 0.5])
    assert summarize(load(gltf.save(tmp_path))).bounds.tolist() == [[6, 0, 0], [8, 2, 0]]


def test_a_projective_matrix_is_refused_in_whole_sentences(tmp_path):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(), matrix=[1, 0, 0, 3, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1])
    assert "transposed? Repair" in refusal(gltf.save(tmp_path))


def test_with_no_default_scene_an_empty_one_is_passed_over(tmp_path):
    gltf = Gltf().show()
    gltf.json["scenes"] = [{"nodes": []}, {"nodes": [0]}]
    assert summarize(load(gltf.save(tmp_path))).triangles == 1
