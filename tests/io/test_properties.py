"""Seeded random meshes read back exactly; damaged files give a scene or a LoadError, and nothing else."""

import copy
import warnings
from contextlib import suppress
from functools import partial

import meshopt
import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import corners, only_draw, refusal
from tests.io.writers import (
    PLY_ENCODINGS,
    RED,
    TRIANGLE,
    Gltf,
    ascii_stl,
    binary_stl,
    mesh_ply,
    obj_text,
    picture,
    ply,
)
from vsgpy.errors import LoadError, LoadWarning
from vsgpy.io import load
from vsgpy.io.numbers import parse_numbers, word_edges

WRITERS = {
    "a.obj": obj_text,
    "a.glb": lambda positions, faces: Gltf().show(positions, faces).glb(),
    "a.gltf": lambda positions, faces: Gltf().show(positions, faces).text(),
    "ascii.stl": lambda positions, faces: ascii_stl(positions[faces]),
    "binary.stl": lambda positions, faces: binary_stl(positions[faces]),
} | {f"{encoding}.ply": partial(mesh_ply, encoding) for encoding in PLY_ENCODINGS}
WORDS = [
    b"-1",
    b"0",
    b"nan",
    b"1e99",
    b"9" * 25,
    b"/",
    b"\\\n",
    b"\n",
    b" ",
    b"#",
    b",",
    b"\0",
    b"\xff\xff\xff\x7f",
]
JSON_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    3,
    0.5,
    2**31,
    10**400,
    1e308,
    "",
    "VEC4",
    [],
    [0],
    [[]],
    {},
    [1e308] * 3,
]


def random_mesh(rng, most):
    count = rng.integers(1, most)
    positions = (rng.normal(size=(count, 3)) * 10.0 ** rng.integers(-6, 6)).astype(np.float32)
    return positions, rng.integers(0, count, (rng.integers(1, most), 3))


def rich_gltf():
    gltf = Gltf()
    reference = {
        "index": gltf.texture(picture([[RED]]), sampler=gltf.add("samplers", wrapS=33071)),
        "extensions": {"KHR_texture_transform": {"scale": [2, 2], "rotation": 1}},
    }
    pbr = {
        "baseColorTexture": reference,
        "metallicRoughnessTexture": {"index": 0},
        "baseColorFactor": [1] * 4,
    }
    other_maps = {
        "normalTexture": {"index": 0, "scale": 2},
        "occlusionTexture": {"index": 0, "texCoord": 1, "strength": 0.5},
        "emissiveFactor": [1, 1, 1],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 2}},
    }
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(b"\1"), "componentType": 5121},
        "values": {"bufferView": 0},
    }
    mesh = gltf.mesh(
        indices=[0, 1, 2],
        mode=5,
        material=gltf.add("materials", pbrMetallicRoughness=pbr, alphaMode="BLEND", **other_maps),
        targets=[{"POSITION": gltf.accessor(TRIANGLE), "NORMAL": gltf.accessor(TRIANGLE)}],
        TANGENT=gltf.accessor(np.ones((3, 4))),
        NORMAL=gltf.accessor(TRIANGLE, sparse=sparse),
        COLOR_0=gltf.accessor(TRIANGLE),
        TEXCOORD_0=gltf.accessor(TRIANGLE[:, :2]),
        JOINTS_0=gltf.accessor(np.zeros((3, 4)), np.uint8),
        WEIGHTS_0=gltf.accessor(np.ones((3, 4))),
    )
    gltf.json["bufferViews"][0]["byteStride"] = 12
    skin = gltf.add("skins", joints=[1], inverseBindMatrices=gltf.accessor([np.eye(4)]))
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": gltf.accessor(TRIANGLE)}}}
    gltf.add("nodes", mesh=mesh, skin=skin, weights=[1], scale=[2, 2, 2], rotation=[0, 0, 0, 1])
    gltf.add("nodes", mesh=mesh, children=[0], extensions=instancing, matrix=np.eye(4).ravel().tolist())
    gltf.animate(0, "rotation", [0, 1], [[0, 0, 0, 1], [1, 0, 0, 0]])
    gltf.animate(0, "weights", [0, 1], np.ones(6), "CUBICSPLINE")
    gltf.animate(1, "scale", [0, 1], np.ones((2, 3)), "STEP")
    gltf.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 1, "zfar": 9})
    gltf.add("cameras", type="orthographic", orthographic={"ymag": 1, "znear": 0, "zfar": 9})
    spot = {"type": "spot", "spot": {"outerConeAngle": 1}, "range": 50, "color": [1, 1, 1], "intensity": 900}
    gltf.light({"camera": 0, "translation": [0, 0, 5]}, **spot)
    gltf.light({"camera": 1, "mesh": compressed_mesh(gltf)}, type="directional")
    gltf.json |= {"scene": 0, "scenes": [{"nodes": [1, 2, 3]}], "buffers": [{"byteLength": len(gltf.binary)}]}
    gltf.json["extensionsUsed"] = ["ACME_fur"]
    return gltf


def compressed_mesh(gltf):
    older = {"diffuseFactor": [1] * 4, "glossinessFactor": 1, "specularGlossinessTexture": {"index": 0}}
    packed = {
        "attributes": {"POSITION": gltf.described(3, 3, bufferView=gltf.packed_view(TRIANGLE, "ATTRIBUTES"))},
        "indices": gltf.described(
            3, 1, "u2", bufferView=gltf.packed_view(np.arange(3, dtype="u2"), "TRIANGLES")
        ),
        "material": gltf.add("materials", extensions={"KHR_materials_pbrSpecularGlossiness": older}),
    }
    return gltf.add(
        "meshes", primitives=[packed, gltf.draco_primitive(TRIANGLE, [[0, 1, 2]], NORMAL=TRIANGLE)]
    )


def compressed_gltf(kind):
    """Its binary chunk holds nothing but compressed data."""
    gltf, rng = Gltf(), np.random.default_rng(7)
    positions, faces = (
        rng.random((30, 3), np.float32),
        np.arange(28, dtype="u4")[:, None] + np.uint32([0, 1, 2]),
    )
    if kind in ("TRIANGLES", "INDICES"):
        coarse = meshopt.encode_filter_exp(positions, 12)
        views = gltf.packed_view(coarse, "ATTRIBUTES", "EXPONENTIAL"), gltf.packed_view(faces.ravel(), kind)
        primitive = {
            "attributes": {"POSITION": gltf.described(30, 3, bufferView=views[0])},
            "indices": gltf.described(faces.size, 1, "u4", bufferView=views[1]),
        }
    else:
        options = {"preserve_order": kind == "sequential", "create_metadata": kind == "points"}
        primitive = gltf.draco_primitive(
            positions, None if kind == "points" else faces, options, NORMAL=positions
        )
    gltf.add("nodes", mesh=gltf.add("meshes", primitives=[primitive]))
    return gltf


def rich_ply(encoding):
    faces = [[[0, 1, 2, 1, 0], [0.5] * 10, 0, 1, 2, 3], [[0, 1, 2], [], 1, 1, 2, 3]]
    elements = {
        "vertex": (
            "float x, float y, float z, float nx, float ny, float nz",
            np.hstack([TRIANGLE, TRIANGLE]),
        ),
        "face": (
            "list uchar int vertex_indices, list int float texcoord, int texnumber, char r, char g, char b",
            faces,
        ),
        "tristrips": ("list int int vertex_indices", [[[0, 1, 2, -1, 2, 1, 0]]]),
        "edge": ("int vertex1, int vertex2", [[0, 1]]),
    }
    return ply(encoding, elements, ["TextureFile a.png"])


RICH_OBJ = b"""mtllib a.mtl\no a\nv 0 0 0 1 0 0\nv 3 0 0\nv 3 3 0\nv 2 1 0\nv 0 3.5 0\nvt 0 1\nvn 0 0 1
usemtl a\nf 1/1/1 2/1/1 3/1/1 4/1/1 5/1/1\ng b\nf -1//1 -2//1 -3//1 -4//1\nl 1/1 2/1 3/1\np 1 2\n"""
RICH = {
    "a.obj": RICH_OBJ,
    "a.mtl": b"newmtl a\nKd 1 0.5 0\nNs 10\nd 0.5\nTr 0.5\nPr 1\n"
    b"map_Kd -s 1 2 -o 1 -clamp on a.png\nmap_d a.png\n",
    "a.png": picture([[RED] * 4] * 4),
    "a.glb": rich_gltf().glb(),
    "ascii.stl": ascii_stl([TRIANGLE, [*TRIANGLE, [1, 1, 1]]]).encode(),
    "binary.stl": binary_stl([TRIANGLE] * 3, b"COLOR=abcd", 7),
} | {f"{encoding}.ply": rich_ply(encoding) for encoding in PLY_ENCODINGS}


def damaged(rng, content):
    for _ in range(rng.integers(1, 4)):
        start = rng.integers(len(content) + 1)
        insert = WORDS[rng.integers(len(WORDS))] if rng.random() < 0.6 else rng.bytes(1)
        content = content[:start] + insert + content[start + rng.choice([0, len(insert), len(insert), 7]) :]
    return content


def load_or_refuse(path):
    with warnings.catch_warnings(), suppress(LoadError):
        warnings.simplefilter("ignore", LoadWarning)
        for animation in load(path).animations:
            animation.apply(0.5)


def routes(value):
    """(container, key) for every value in a JSON tree."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from routes(value[key])


@pytest.mark.parametrize("name", WRITERS)
def test_random_meshes_read_back_exactly(tmp_path, name):
    rng = np.random.default_rng(1)
    for _ in range(15):
        positions, faces = random_mesh(rng, 60)
        draw = only_draw(write(tmp_path / name, WRITERS[name](positions, faces)))
        np.testing.assert_allclose(corners(draw), positions[faces], rtol=1e-7)


def test_random_obj_corners_keep_their_own_attributes(tmp_path):
    rng = np.random.default_rng(2)
    for size in (2, 5, 30, 600):
        pools, faces = rng.integers(1, 999, (3, size, 3)), rng.integers(0, size, (20, 3, 3))
        lines = [
            f"{k} {x} {y} {z}" for k, pool in zip(("v", "vt", "vn"), pools, strict=True) for x, y, z in pool
        ]
        lines += ["f " + " ".join("/".join(map(str, corner + 1)) for corner in face) for face in faces]
        draw = only_draw(write(tmp_path / "a.obj", "\n".join(lines)))
        np.testing.assert_array_equal(corners(draw), pools[0][faces[..., 0]])
        np.testing.assert_array_equal(corners(draw, "uvs")[..., 0], pools[1][faces[..., 1], 0])
        np.testing.assert_array_equal(corners(draw, "normals"), pools[2][faces[..., 2]])
        assert draw.vertices.count == len(np.unique(faces.reshape(-1, 3), axis=0))


@pytest.mark.parametrize("form", ["{:.0f}", "{:.3f}", "{:+.6f}", "{:.12f}", "{:e}", "{:g}"])
def test_numbers_are_parsed_to_the_last_bit(form):
    rng = np.random.default_rng(3)
    words = [form.format(value) for value in rng.normal(size=500) * 10.0 ** rng.integers(-3, 7, 500)]
    text = f" {' '.join(words)} ".encode()
    assert parse_numbers(text, *word_edges(text)).tolist() == [float(word) for word in words]


@pytest.mark.parametrize(
    "name", ["a.glb", "a.gltf", "ascii.stl", "binary.stl", *(f"{e}.ply" for e in PLY_ENCODINGS)]
)
def test_a_file_cut_short_is_never_shown_as_whole(tmp_path, name):
    rng = np.random.default_rng(4)
    content = write(tmp_path / name, WRITERS[name](*random_mesh(rng, 9))).read_bytes()
    last = content.rfind(b"endsolid") if name == "ascii.stl" else len(content.rstrip(b"\n")) - 1
    for size in [last, *rng.integers(0, last, 100)]:
        refusal(write(tmp_path / name, content[:size]))


@pytest.mark.parametrize("name", RICH)
def test_damaged_bytes_give_a_scene_or_a_load_error(tmp_path, name):
    for other, content in RICH.items():
        write(tmp_path / other, content)
    model = tmp_path / ("a.obj" if name in ("a.mtl", "a.png") else name)
    assert load(model).children
    rng = np.random.default_rng(5)
    for _ in range(200):
        write(tmp_path / name, damaged(rng, RICH[name]))
        load_or_refuse(model)


@pytest.mark.parametrize("kind", ["TRIANGLES", "INDICES", "edgebreaker", "sequential", "points"])
def test_damaged_compressed_data_gives_a_scene_or_a_load_error(tmp_path, kind):
    rng, gltf = np.random.default_rng(8), compressed_gltf(kind)
    whole = gltf.binary
    assert only_draw(gltf.save(tmp_path)).primitive_count in (28, 30)
    for reach in [40, len(whole)] * 150:  # the counts are near the start
        gltf.binary = damaged(rng, whole[:reach]).ljust(reach)[:reach] + whole[reach:]
        load_or_refuse(gltf.save(tmp_path))


def test_any_json_value_anywhere_gives_a_scene_or_a_load_error(tmp_path):
    rng, gltf = np.random.default_rng(6), rich_gltf()
    for holder, key in list(routes(gltf.json)):
        original = holder[key]
        for choice in rng.choice(len(JSON_VALUES), 4, replace=False):
            holder[key] = copy.copy(JSON_VALUES[choice])
            load_or_refuse(gltf.save(tmp_path))
        holder[key] = original
