"""PLY, OBJ and STL hold the scene as it is drawn, for our readers and for trimesh."""

import io
import pickle

import numpy as np
import pytest
import trimesh
from PIL import Image

import vsgpy as vsg
from tests.export.saving import (
    FLAT,
    UTM,
    again,
    area_vectors,
    assert_same,
    checks,
    draws_of,
    primitives_of,
    save,
    textured,
)
from tests.shapes import BLUE, GREEN, QUAD_UVS, RED, moved, quad
from vsgpy.io.export.text import as_text, fractions, whole_numbers


def random_scene(random):
    def matrix():
        stretch = random.uniform(0.5, 2, 3) * random.choice([-1, 1], 3)
        return (
            vsg.translate(random.normal(size=3))
            @ vsg.rotate(random.uniform(0, 360), random.normal(size=3))
            @ vsg.scale(stretch)
        )

    shared = vsg.Vertices(random.normal(size=(60, 3)))
    nodes = []
    for _ in range(6):
        corners, count = random.choice([1, 2, 3, 3]), random.integers(1, 6)
        size = corners * count
        optional = {
            "normals": random.normal(size=(size, 3)),
            "uvs": random.random((size, 2)),
            "colors": random.random((size, 3)),
        }
        own = vsg.Vertices(
            random.normal(size=(size, 3)),
            **{name: values for name, values in optional.items() if random.random() < 0.5},
        )
        vertices, indices = [
            (own, None),
            (own, random.permutation(size)),
            (shared, random.permutation(60)[:size]),
        ][random.integers(3)]
        instances = [matrix() for _ in range(random.integers(1, 4))] if random.random() < 0.4 else None
        topology = ["points", "lines", "triangles"][corners - 1]
        nodes.append(
            vsg.VertexIndexDraw(
                vertices,
                indices,
                material=vsg.Material(random.random(3)),
                topology=topology,
                instances=instances,
            )
        )
    nodes.append(vsg.box())
    for _ in range(3):
        nodes.append(
            vsg.MatrixTransform(matrix(), [nodes[number] for number in random.permutation(len(nodes))[:2]])
        )
    return vsg.Group(nodes)


@pytest.mark.parametrize("suffix", FLAT)
@pytest.mark.parametrize("seed", range(12))
def test_random_scenes_keep_their_geometry_and_are_not_changed(tmp_path, suffix, seed):
    scene, path = random_scene(np.random.default_rng(seed)), tmp_path / f"a{suffix}"
    before = [(draw.vertices.packed.tobytes(), draw.packed_indices.tobytes()) for draw in draws_of(scene)]
    loaded = again(scene, path)
    for corners in {".ply": (2, 3), ".obj": (1, 2, 3), ".stl": (3,)}[suffix]:
        assert_same(primitives_of(loaded, corners), primitives_of(scene, corners), 2e-3)
    assert_same(trimesh.load_mesh(path, process=False).triangles, primitives_of(scene), 2e-3)
    assert before == [
        (draw.vertices.packed.tobytes(), draw.packed_indices.tobytes()) for draw in draws_of(scene)
    ]


def bent_and_morphed():
    ball, weights = vsg.sphere(0.4), vsg.MorphWeights([0.7])
    joint = vsg.MatrixTransform(vsg.rotate(50, (0, 0, 1)) @ vsg.scale((-1, 1.5, 1)))
    count = len(ball.positions)
    deformation = vsg.Deformation(
        skin=vsg.Skin(joint, [joint]),
        joints=np.zeros((count, 1)),
        weights=np.ones((count, 1)),
        morph_weights=weights,
        morph_positions=[ball.positions * (0.5, 0, 0)],
        morph_normals=[ball.normals * (-0.4, 0, 0)],
    )
    return vsg.Group(
        [joint, vsg.VertexIndexDraw(ball.positions, ball.indices, ball.normals, deformation=deformation)]
    )


def colored_scene():
    hidden, plain = vsg.Switch([vsg.box(9)]), vsg.box(0.6)
    hidden.select(None)
    ball = vsg.sphere(0.4)
    painted = vsg.VertexIndexDraw(
        ball.positions,
        ball.indices,
        ball.normals,
        colors=ball.normals / 2 + 0.5,
        material=vsg.Material((1, 0.7, 0.9)),
    )
    flat = vsg.VertexIndexDraw(ball.positions, ball.indices, material=vsg.Material((0.4, 0.4, 0.4)))
    levels = [vsg.Level(vsg.cone(0.4, color=GREEN), 0, 1e6), vsg.Level(vsg.box(color=RED), 1e6)]
    copies = vsg.box(
        0.4,
        color=(1, 1, 0.5),
        instances=vsg.translate([(-1, -1, 0), (0, -1, 0)]),
        instance_colors=[RED, (0.2, 0.6, 1)],
    )
    return vsg.Group(
        [
            hidden,
            copies,
            vsg.MatrixTransform(vsg.translate((1, 0, 0)) @ vsg.scale((-1, 1.4, 0.6)), [painted]),
            moved(vsg.StateGroup([plain], material=vsg.Material(BLUE)), -1),
            moved(
                vsg.StateGroup([vsg.box(0.5, color=RED)], override_material=vsg.Material((0.9, 0.6, 0.1))),
                1,
                -1,
            ),
            moved(flat, 1, 1.2),
            moved(vsg.LOD(levels, vsg.Volume((0, 0, 0), 1)), -1, 1),
            bent_and_morphed(),
        ]
    )


def scaled_scene():
    ball = vsg.sphere()
    ball.fields["heat"] = ball.positions[:, 0]
    ball.color_scale = "heat"
    group = vsg.Group([moved(vsg.sphere(color=RED), 2, 1)])
    group.color_scale = "height"
    return vsg.Group([ball, group])


def mapped_scene():
    def picture(seed):
        return vsg.Texture(checks(seed=seed))

    bumps = np.dstack([checks()[..., :2] // 4 + 96, np.full((8, 8), 240, np.uint8)])
    leaves = np.dstack([checks(), checks(seed=5)[..., 0]])
    materials = [
        vsg.Material((0.5, 0.5, 0.5), picture(1)),
        vsg.Material(
            (1, 0.5, 0.2),
            vsg.Texture(checks(), wrap="clamp"),
            uv_mappings={"texture": vsg.UvMapping(0, [[0, 2, 0], [1, 0, 0.3]])},
        ),
        vsg.Material(
            RED,
            metallic=0.7,
            roughness=0.6,
            metallic_roughness_texture=picture(2),
            normal_texture=vsg.Texture(bumps),
            normal_scale=2,
        ),
        vsg.Material(
            texture=picture(6),
            emissive=(0.5, 0.2, 0.1),
            emissive_strength=6,
            emissive_texture=picture(3),
            occlusion_texture=picture(4),
            occlusion_strength=0.6,
            uv_mappings={"emissive_texture": vsg.UvMapping(0, [[2, 0, 0.1], [0, 3, 0.2]])},
        ),
        vsg.Material(texture=vsg.Texture(leaves), alpha_mode="opaque"),
        vsg.Material((0.2, 0.9, 0.4, 0.5), double_sided=True),
    ]
    return vsg.Group(
        vsg.box(center=(number % 3 * 1.5, number // 3 * 1.5, 0), material=each)
        for number, each in enumerate(materials)
    )


@pytest.mark.parametrize(
    ("make", "suffix"),
    [
        *((make, suffix) for make in (colored_scene, scaled_scene) for suffix in (".ply", ".obj")),
        *((lambda: textured(color=(0.9, 0.6, 0.3)), suffix) for suffix in (".ply", ".obj")),
        (mapped_scene, ".obj"),
        (lambda: vsg.Group([vsg.box(color=RED), vsg.box(center=(1, 1, 0), color=(0, 16 / 31, 1))]), ".stl"),
    ],
)
def test_the_picture_is_the_same(tmp_path, vulkan, make, suffix):
    scene, camera = make(), vsg.Camera.look_at((2, 2.5, 6), (0.6, 0.2, 0))
    loaded = again(scene, tmp_path / f"a{suffix}")
    loaded.up = scene.up
    with vsg.Renderer(160, 160, device=vulkan) as renderer:
        before, after = (renderer.render(each, camera).color.astype(int) for each in (scene, loaded))
    assert len(np.unique(before.reshape(-1, 4), axis=0)) > 4
    assert (np.abs(before - after).max(axis=2) > 6).mean() < 0.002


@pytest.mark.parametrize("suffix", [".ply", ".obj"])
def test_trimesh_reads_the_colours_and_the_texture(tmp_path, suffix):
    colors = checks(2).reshape(4, 3)
    assert not save(quad(material=None, colors=colors), tmp_path / f"a{suffix}")
    assert (
        trimesh.load_mesh(tmp_path / f"a{suffix}", process=False).visual.vertex_colors[:, :3] == colors
    ).all()
    material = vsg.Material(texture=vsg.Texture(checks(), wrap="clamp"))
    assert not save(quad(material=material, uvs=QUAD_UVS), tmp_path / f"b{suffix}")
    mesh = trimesh.load_mesh(tmp_path / f"b{suffix}", process=False)
    assert (np.asarray(mesh.visual.material.image) == checks()).all()
    np.testing.assert_allclose(mesh.visual.uv, mesh.vertices[:, :2] / 2 + 0.5)


def test_a_jpeg_is_written_as_it_was_read(tmp_path):
    Image.fromarray(checks()).save(file := io.BytesIO(), "JPEG")
    texture = vsg.Texture(np.asarray(Image.open(file)), name="photo.jpg", jpeg=file.getvalue())
    save(
        vsg.Group(vsg.box(material=vsg.Material(grey, texture)) for grey in [(1, 1, 1), (0.5, 0.5, 0.5)]),
        tmp_path / "a.obj",
    )
    assert (tmp_path / "a-obj-photo.jpg").read_bytes() == file.getvalue() and (
        tmp_path / "a-obj-photo.png"
    ).exists()


def test_ply_puts_several_textures_in_the_vertices(tmp_path):
    halves = vsg.Material(texture=vsg.Texture([[RED, GREEN]]))
    scene = vsg.Group([quad(material=halves, uvs=QUAD_UVS), quad(material=vsg.Material(BLUE), z=1)])
    assert "1 texture, but for the colour at each vertex" in save(scene, tmp_path / "a.ply")
    assert (
        vsg.load(tmp_path / "a.ply").children[0].colors[:, :3] / 255 == [RED, GREEN, GREEN, RED, *[BLUE] * 4]
    ).all()


@pytest.mark.parametrize("suffix", [".ply", ".obj"])
def test_map_coordinates_keep_their_millimetres(tmp_path, suffix):
    scene = vsg.Group([vsg.box(1.234, UTM + 0.001), moved(vsg.box(0.5), *UTM + 30.123)])
    assert not save(scene, tmp_path / f"a{suffix}")
    assert_same(primitives_of(vsg.load(tmp_path / f"a{suffix}")), primitives_of(scene), 1e-4)
    assert_same(trimesh.load_mesh(tmp_path / f"a{suffix}").triangles, primitives_of(scene), 1e-4)


def test_ply_uses_single_precision_where_that_will_do(tmp_path):
    save(moved(vsg.sphere(), 10.1), tmp_path / "a.ply")
    assert b"property float x" in (tmp_path / "a.ply").read_bytes()


def test_stl_gives_up_its_place_and_not_its_millimetres(tmp_path):
    scene = vsg.box(12.345, UTM + 0.001)
    assert "add 500000 5300000 400 to its coordinates" in save(scene, tmp_path / "a.stl")
    assert b"add 500000 5300000 400" in (tmp_path / "a.stl").read_bytes()[:80]
    assert_same(primitives_of(vsg.load(tmp_path / "a.stl")) + UTM, primitives_of(scene), 1e-4)
    wide = vsg.Group([vsg.box(), moved(vsg.box(1.234), 100_000.003)])
    assert "vertices have moved by up to" in save(wide, tmp_path / "a.stl")


def test_stl_has_the_normals_of_its_facets(tmp_path):
    assert not save(vsg.MatrixTransform(vsg.scale((-1, 2, 3)), [vsg.box()]), tmp_path / "a.stl")
    facets = np.frombuffer(
        (tmp_path / "a.stl").read_bytes(), [("vectors", "<f4", (4, 3)), ("", "<u2")], offset=84
    )["vectors"]
    assert (facets[:, 0] == np.sign(area_vectors(facets[:, 1:]))).all()
    assert (np.einsum("ni,ni->n", facets[:, 0], facets[:, 1]) > 0).all()


@pytest.mark.parametrize("size", [1e-30, 1e-9, 1e-3, 1, 1e12, 1e30])
def test_obj_keeps_the_digits_of_any_size(tmp_path, size):
    points = np.float32(np.random.default_rng(0).normal(size=(30, 3)) * size)
    loaded = again(vsg.VertexIndexDraw(points), tmp_path / "a.obj")
    np.testing.assert_allclose(primitives_of(loaded).reshape(-1, 3), points, rtol=0, atol=1e-6 * size)


def test_numbers_are_written_as_python_writes_them():
    numbers = np.array([0, 7, 9999, 10_000, 10_001, 100_000_000, 2**31 - 1])
    assert [as_text(row) for row in whole_numbers(numbers)] == [b"%d" % each for each in numbers]
    values = np.array([[0, -0.25, 0.9999999, -9999.9999996, 5300000.001, 1e-7, 10000.00004]])
    assert as_text(fractions(values, 6)) == b"".join(b" %.6f" % each for each in values[0])


@pytest.mark.parametrize("suffix", FLAT)
def test_more_than_is_worked_on_at_once(tmp_path, suffix):
    random = np.random.default_rng(0)
    large = vsg.VertexIndexDraw(random.random((75_000, 3)), name="large")
    scene = vsg.Group(
        [vsg.box(name="first"), moved(large, 2), vsg.box(instances=vsg.translate(random.random((3000, 3))))]
    )
    saved = primitives_of(again(scene, tmp_path / f"a{suffix}"))
    np.testing.assert_allclose(saved, primitives_of(scene), atol=1e-5)


def test_a_cloud_keeps_its_fields_in_their_types(tmp_path):
    fields = {
        "intensity": np.array([1, 2, 65535], np.uint16),
        "gps time\n": np.array([1e9 + 0.001, np.nan, 3]),
        "red": np.array([-1, 0, 1]),
        "id": np.array([2**62 + 1, 0, 1]),
        "half": np.ones(3, np.float16),
    }
    cloud = vsg.PointCloud(np.eye(3) + UTM, topology="points", fields=fields)
    assert not save(cloud, tmp_path / "a.ply")
    (loaded,) = vsg.load(tmp_path / "a.ply").children
    assert (
        list(loaded.fields) == ["intensity", "gps_time", "field_red", "id", "half"] and loaded.colors is None
    )
    assert [values.dtype.str[1:] for values in loaded.fields.values()] == ["u2", "f8", "i4", "i8", "f4"]
    for found, given in zip(loaded.fields.values(), fields.values(), strict=True):
        np.testing.assert_array_equal(found, given)
    assert (trimesh.load(tmp_path / "a.ply").vertices == np.eye(3) + UTM).all()
    both = again(vsg.Group([cloud, vsg.VertexIndexDraw([[0, 0, 0]], topology="points")]), tmp_path / "b.ply")
    np.testing.assert_array_equal(both.children[0].fields["intensity"], [1, 2, 65535, np.nan])


NAMES = [
    "left wing",
    "left_wing",
    "a\nv 9 9 9",
    "# 3",
    "ends\\",
    "../../up",
    "CON",
    "None",
    "翼",
    "x" * 5000,
    "\udcff",
]


def test_names_stay_names_in_obj(tmp_path):
    (folder := tmp_path / "out").mkdir()
    boxes = [textured(name, seed) for seed, name in enumerate(NAMES)]
    for box, name in zip(boxes, NAMES, strict=True):
        box.material.name = name
    scene = vsg.Group(
        vsg.MatrixTransform(vsg.translate((2 * n, 0, 0)), [box], name=box.material.name)
        for n, box in enumerate(boxes)
    )
    loaded = again(scene, path := folder / "my model #1.obj")
    expected = [
        "left wing",
        "left_wing",
        "a_v_9_9_9",
        "_3",
        "ends_",
        "../../up",
        "CON",
        "None",
        "翼",
        "x" * 200,
    ]
    assert [group.name for group in loaded.children][:10] == expected
    for group, box in zip(loaded.children, boxes, strict=True):
        assert (group.children[0].material.texture.pixels == box.material.texture.pixels).all()
    pictures = [
        np.asarray(mesh.visual.material.image).tobytes()
        for mesh in trimesh.load_scene(path).geometry.values()
    ]
    assert sorted(pictures) == sorted(checks(seed=seed).tobytes() for seed in range(len(NAMES)))
    assert list(tmp_path.iterdir()) == [folder] and len(list(folder.iterdir())) == len(NAMES) + 2


def test_obj_objects_are_the_named_things(tmp_path):
    wheel = vsg.box(name="wheel")
    car = vsg.MatrixTransform(
        None, [vsg.box(name="body"), vsg.MatrixTransform(None, [wheel], name="axle"), wheel], name="car"
    )
    loaded = again(
        vsg.Group([car, vsg.box(name="road"), vsg.box(name="road")], name="scene"), tmp_path / "a.obj"
    )
    names = {group.name: [draw.name for draw in group.children] for group in loaded.children}
    assert names == {"car": ["body", "wheel"], "axle": ["wheel"], "road": ["road"], "road_2": ["road_2"]}
    assert len(vsg.materials_of(loaded)) == 1


@pytest.mark.parametrize(
    ("suffix", "words"),
    [
        (".ply", ["1 texture", "materials", "3 points", "names"]),
        (".obj", ["clearcoat", "1 field"]),
        (
            ".stl",
            ["1 texture", "materials", "3 points", "1 line", "names", "smooth normals", "exact colours"],
        ),
    ],
)
def test_one_warning_lists_what_was_left_out(tmp_path, suffix, words):
    ball = vsg.sphere(color=RED, name="ball")
    ball.fields["heat"], ball.clip_planes = ball.positions[:, 0], [vsg.ClipPlane((0, 0, 0), (1, 0, 0))]
    loose = (
        vsg.VertexIndexDraw(np.eye(3), topology="points"),
        vsg.VertexIndexDraw(np.eye(3)[:2], topology="lines"),
    )
    model = vsg.Model([ball, textured(clearcoat=1), *loose, vsg.PointLight(), vsg.Label("A", (0, 0, 0))])
    model.cameras["front"] = vsg.Camera.look_at((0, 0, 5), (0, 0, 0))
    warning = save(vsg.Group([model]), tmp_path / f"a{suffix}")
    assert not [
        word for word in ["1 light", "1 camera", "labels", "clip planes", *words] if word not in warning
    ]


@pytest.mark.parametrize("suffix", FLAT)
def test_an_empty_scene_and_a_deep_one(tmp_path, suffix):
    assert not save(vsg.Group([vsg.VertexIndexDraw(np.empty((0, 3)))]), tmp_path / f"a{suffix}")
    assert trimesh.load_scene(tmp_path / f"a{suffix}").is_empty
    node = vsg.box()
    for _ in range(3000):
        node = moved(node, 0.001)
    assert_same(primitives_of(again(node, tmp_path / f"a{suffix}", box=[-9, -9, 9, 9])), primitives_of(node))


def test_too_many_instances_are_refused_before_any_work(tmp_path):
    forest = vsg.VertexIndexDraw(np.zeros((30_000, 3)), instances=np.tile(np.eye(4), (100_000, 1, 1)))
    with pytest.raises(vsg.Error, match=r"3,000,000,000 vertices.*\.glb"):
        vsg.save(forest, tmp_path / "a.ply")


def test_a_pose_is_saved_without_being_changed(tmp_path):
    scene = bent_and_morphed()
    before = pickle.dumps(scene.children[1].deformation.posed_positions())
    assert "present pose" in save(scene, tmp_path / "a.stl")
    assert trimesh.load_mesh(tmp_path / "a.stl").volume == pytest.approx(
        4 / 3 * np.pi * 0.4**3 * 1.35 * 1.5, rel=0.05
    )
    assert pickle.dumps(scene.children[1].deformation.posed_positions()) == before


@pytest.mark.parametrize("suffix", [".ply", ".obj"])
@pytest.mark.parametrize("up", [(0, 0, 1), (0, 1, 0), (0.6, -0.8, 0)])
def test_up_comes_back(tmp_path, suffix, up):
    scene = vsg.box()
    scene.up = up
    assert again(scene, tmp_path / f"a{suffix}").up == up


@pytest.mark.parametrize("suffix", [".glb", ".ply", ".obj"])
def test_the_sizes_of_lines_and_points_are_reported(tmp_path, suffix):
    wide = vsg.Material(line_width=6, point_size=9)
    scene = vsg.Group(
        vsg.VertexIndexDraw(np.eye(3)[:2], topology=kind, material=wide) for kind in ("lines", "points")
    )
    assert "the width of lines; the size and shape of points" in save(scene, tmp_path / f"a{suffix}")


def test_a_part_that_is_named_as_its_material_is_an_object(tmp_path):
    scene = vsg.Group(vsg.box(name=name, material=vsg.Material(name=name)) for name in ("glass", "frame"))
    assert [group.name for group in again(scene, tmp_path / "a.obj").children] == ["glass", "frame"]


def test_obj_keeps_spaces_unless_materials_would_share_a_first_word(tmp_path):
    names = ["oak door", "Oak door", "front left / 2", "do usemtl x"]
    scene = vsg.Group(vsg.box(name=name, material=vsg.Material(name=name)) for name in names)
    loaded = again(scene, tmp_path / "a.obj")
    assert [group.name for group in loaded.children] == [*names[:3], "do_usemtl_x"]
    assert "o oak door\ng oak door\n" in (tmp_path / "a.obj").read_text()
    found = [draw.material.name for draw in draws_of(loaded)]
    assert found == ["oak_door", "Oak_door_2", "front left / 2", "do_usemtl_x"]


@pytest.mark.parametrize("up", [(0, 1, 0), (0, 0, 1), (0, 0, -1)])
@pytest.mark.parametrize("place", [(0, 0, 0), UTM])
def test_an_stl_file_stands_as_its_scene_did(tmp_path, up, place):
    scene = vsg.MatrixTransform(vsg.translate(place), [vsg.box(0.7)])
    scene.up = up
    assert again(scene, tmp_path / "a.stl").up == up
