"""In every reader, a number that is not finite spoils only what uses it, with one warning that counts."""

import numpy as np
import pytest
import trimesh

from tests.files import write
from tests.io.inspection import corners, draws_of, refusal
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
from tests.osgb.writers import OldFile
from tests.tiles.tile_writers import with_table
from vsgpy.errors import LoadWarning
from vsgpy.io import from_trimesh, load
from vsgpy.scene import summarize

NAN, XYZ = float("nan"), "float x, float y, float z"
FAR = TRIANGLE + 10  # so that a vertex moved to zero would show in the bounds
FACES = np.array([[1, 0, 2], [1, 2, 3]])


def with_one(bad):
    return np.array([[5, bad, 5], *FAR])


def loaded(subject, counts):
    with pytest.warns(LoadWarning) as caught:
        model = from_trimesh(subject) if isinstance(subject, trimesh.parent.Geometry) else load(subject)
    assert [str(each.message).partition("to draw: ")[2].partition(".")[0] for each in caught] == [counts]
    return model


def colored_ply(positions):
    faces = "list uchar int vertex_indices, uchar red, uchar green, uchar blue", [[f, 9, 9, 9] for f in FACES]
    return ply("ascii", {"vertex": (XYZ, positions), "face": faces})


def draco(positions):
    gltf = Gltf()
    primitive = gltf.draco_primitive(
        np.float32([[0, 0, 0], *FAR]),
        FACES,
        {"preserve_order": True},
        OWN=positions.astype("f4"),
    )
    ids = primitive["extensions"]["KHR_draco_mesh_compression"]["attributes"]
    ids["POSITION"] = ids["OWN"]  # an attribute that is not quantised can hold anything
    gltf.add("nodes", mesh=gltf.add("meshes", primitives=[primitive]))
    return gltf.glb()


def osgb(positions):
    writer = OldFile()
    return writer.file(writer.tile(positions=positions, indices=FACES.ravel()))


MESHES = {
    "a.osgb": osgb,
    "a.obj": lambda positions: obj_text(positions, FACES),
    "ascii.stl": lambda positions: ascii_stl(positions[FACES]),
    "binary.stl": lambda positions: binary_stl(positions[FACES]),
    "colored.stl": lambda positions: binary_stl(positions[FACES], attributes=0x801F),
    "colored.ply": colored_ply,
    "indexed.glb": lambda positions: Gltf().show(positions, FACES).glb(),
    "in order.glb": lambda positions: Gltf().show(positions[FACES.ravel()]).glb(),
    "strip.glb": lambda positions: Gltf().show(positions, [1, 2, 3, 0], mode=5).glb(),
    "draco.glb": draco,
} | {f"{each}.ply": lambda positions, each=each: mesh_ply(each, positions, FACES) for each in PLY_ENCODINGS}

CLOUDS = {
    "a.obj": lambda positions: obj_text(positions, []),
    "a.ply": lambda positions: ply("binary_little_endian", {"vertex": (XYZ, positions)}),
    "a.glb": lambda positions: Gltf().show(positions, mode=0).glb(),
    "a.pnts": lambda positions: with_table(b"pnts", POINTS_LENGTH=4, POSITION=positions.astype("<f4")),
}


@pytest.mark.parametrize("bad", [NAN, -np.inf])
@pytest.mark.parametrize("name", MESHES)
def test_a_position_takes_only_its_faces_with_it(tmp_path, name, bad):
    (draw,) = draws_of(loaded(write(tmp_path / name, MESHES[name](with_one(bad))), "1 position"))
    assert corners(draw).tolist() == [FAR.tolist()]
    assert draw.positions.min() == 10


@pytest.mark.parametrize("name", CLOUDS)
def test_a_cloud_loses_only_those_points(tmp_path, name):
    summary = summarize(loaded(write(tmp_path / name, CLOUDS[name](with_one(NAN))), "1 position"))
    assert (summary.points, summary.bounds.tolist()) == (3, [[10, 10, 10], [11, 11, 10]])


@pytest.mark.parametrize("name", CLOUDS)
def test_a_file_with_no_usable_position_is_refused(tmp_path, name):
    assert "not a finite number" in refusal(write(tmp_path / name, CLOUDS[name](np.full((4, 3), NAN))))


@pytest.mark.parametrize("word", ["NaN", "-nan(ind)", "1.#QNAN", "-1.#INF00", "Infinity", "1e39", "1e999"])
def test_the_spellings_of_such_numbers(tmp_path, word):
    path = write(tmp_path / "a.obj", f"v 0.5 {word} 0\nv 1 2 3\nv 4 5 6\nl 1 2 3\n")
    assert corners(*draws_of(loaded(path, "1 position"))).tolist() == [[[1, 2, 3], [4, 5, 6]]]


def test_trimesh():
    mesh = trimesh.Trimesh(with_one(NAN), FACES, process=False)
    assert corners(*draws_of(loaded(mesh, "1 position"))).tolist() == [FAR.tolist()]
    (cloud,) = draws_of(loaded(trimesh.PointCloud(with_one(NAN), [[9] * 4, *[RED] * 3]), "1 position"))
    assert (cloud.positions.tolist(), cloud.colors.tolist()) == (FAR.tolist(), [RED] * 3)


def test_the_other_values_of_a_ply_vertex(tmp_path):
    names = ", ".join(
        f"float {name}" for name in ["x", "y", "z", "nx", "ny", "nz", "s", "t", "red", "green", "blue"]
    )
    rows = np.tile([1.0, 2, 3, 0, 0, 1, 0.5, 0.5, 1, 0, 0], (5, 1))
    rows[0], rows[1, 3], rows[2, 6], rows[3, 8] = NAN, NAN, NAN, NAN
    path = write(tmp_path / "a.ply", ply("ascii", {"vertex": (names, rows)}))
    (draw,) = draws_of(loaded(path, "1 position, 1 normal, 1 uv, 1 colour"))
    assert (draw.normals[1:].tolist(), draw.colors.tolist()) == ([[0, 0, 1]] * 3, [RED] * 4)


def test_an_obj_face_with_such_a_normal_is_flat(tmp_path):
    text = obj_text(TRIANGLE, []) + "vn 0 1 0\nvn nan 0 0\nvt nan 0\nf 1//1 2//1 3//2\nf 1//1 2//1 3//1\n"
    flat, smooth = draws_of(loaded(write(tmp_path / "a.obj", text), "1 normal, 1 uv"))
    assert (flat.normals, smooth.normals.tolist()) == (None, [[0, 1, 0]] * 3)


def test_the_other_values_of_a_gltf_mesh(tmp_path):
    gltf, values = Gltf(), np.array([[NAN] * 3, [1, 0, 0], [1, 0, 0]])
    pbr = {"baseColorTexture": {"index": gltf.texture(picture([[RED]]))}, "baseColorFactor": [NAN, 0, 0, 1]}
    attributes = {name: gltf.accessor(values) for name in ("NORMAL", "COLOR_0")}
    attributes["TEXCOORD_0"], targets = gltf.accessor(values[:, :2]), [{"POSITION": attributes["NORMAL"]}]
    gltf.show(material=gltf.add("materials", pbrMetallicRoughness=pbr), targets=targets, **attributes)
    (draw,) = draws_of(loaded(gltf.save(tmp_path), "1 number, 1 normal, 1 colour, 1 uv, 1 morph offset"))
    assert (draw.colors.tolist(), draw.material.color) == ([[255] * 4, RED, RED], pytest.approx((1, 1, 1, 1)))


@pytest.mark.parametrize(
    "fields", [{"scale": [1, NAN, 1]}, {"translation": [0, None, 0]}, {"matrix": [np.inf] * 16}], ids=str
)
def test_a_gltf_transform_takes_only_its_subtree_with_it(tmp_path, fields):
    gltf = Gltf().show(FAR).show()
    gltf.add("nodes", mesh=1, children=[1], **fields)
    assert corners(*draws_of(loaded(gltf.save(tmp_path), "1 number"))).tolist() == [FAR.tolist()]


def test_a_gltf_number_is_named(tmp_path):
    gltf = Gltf().show(FAR)
    gltf.add("nodes", mesh=0, scale=[1, NAN, 1])
    with pytest.warns(LoadWarning, match=r"first such number is nodes\[1\].scale"):
        load(gltf.save(tmp_path))


def test_gltf_instances(tmp_path):
    gltf = Gltf()
    instancing = {"attributes": {"TRANSLATION": gltf.accessor(with_one(NAN))}}
    gltf.add("nodes", mesh=gltf.mesh(), extensions={"EXT_mesh_gpu_instancing": instancing})
    (draw,) = draws_of(loaded(gltf.save(tmp_path), "1 instance"))
    assert draw.instances[:, :3, 3].tolist() == FAR.tolist()


def test_a_joint_without_a_usable_bind_pose_is_bound_where_it_rests(tmp_path):
    gltf = Gltf()
    joint = gltf.add("nodes", translation=[7, 0, 0])
    skin = gltf.add("skins", joints=[joint], inverseBindMatrices=gltf.accessor([[NAN] * 16]))
    joints, weights = gltf.accessor(np.zeros((3, 4)), np.uint8), gltf.accessor([[1, 0, 0, NAN]] * 3)
    gltf.add("nodes", mesh=gltf.mesh(FAR, JOINTS_0=joints, WEIGHTS_0=weights), skin=skin)
    bounds = summarize(loaded(gltf.save(tmp_path), "1 bind pose, 3 skin weights")).bounds
    np.testing.assert_allclose(bounds, [[10, 10, 10], [11, 11, 10]], atol=1e-4)


def test_an_animation_loses_only_those_keys(tmp_path):
    gltf = Gltf().show()
    gltf.animate(0, "translation", [0, 1, NAN, 4], [[0, 0, 0], [NAN, 0, 0], [9, 9, 9], [8, 0, 0]])
    gltf.animate(0, "scale", [0], [[NAN] * 3])
    model = loaded(gltf.save(tmp_path), "3 animation keys")
    (animation,) = model.animations
    animation.apply(1)
    assert summarize(model).bounds[0].tolist() == [2, 0, 0]


def test_the_instances_of_a_tile(tmp_path):
    content = with_table(
        b"i3dm", Gltf().show().glb(), INSTANCES_LENGTH=4, POSITION=with_one(NAN).astype("<f4")
    )
    summary = summarize(loaded(write(tmp_path / "a.i3dm", content), "1 instance"))
    assert summary.triangles == 3
    np.testing.assert_allclose(summary.bounds, [[10, 10, 10], [12, 11, 11]])


def test_an_osgb_transform_takes_only_its_subtree_with_it(tmp_path):
    writer = OldFile()
    spoilt = writer.group([writer.tile()], "MatrixTransform") + bytes(4) + np.full(16, NAN).tobytes()
    path = write(tmp_path / "a.osgb", writer.file(writer.group([spoilt, writer.tile()])))
    assert summarize(loaded(path, "1 transform")).triangles == 2
