import numpy as np
import pytest
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import MultiMaterial, PBRMaterial, SimpleMaterial

from tests.io.inspection import corners, draws_of
from tests.io.writers import BLUE, GREEN, RED
from vsgpy.io import from_trimesh
from vsgpy.scene import rotate, summarize, translate

SQUARE, FACES = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2], [0, 2, 3]]
UVS = np.array(SQUARE)[:, :2]
IMAGE = Image.fromarray(np.uint8([[RED], [GREEN]]))


def square(**options):
    return trimesh.Trimesh(SQUARE, FACES, process=False, **options)


def converted(geometry):
    (draw,) = draws_of(from_trimesh(geometry))
    return draw


def test_a_bare_mesh_is_grey_flat_and_exact():
    box = trimesh.creation.box(transform=translate([4e6, 5e6, 0.001]))
    draw = converted(box)
    np.testing.assert_allclose(corners(draw), box.triangles, rtol=0, atol=1e-6)
    assert (draw.normals, draw.colors, draw.material.color) == (None, None, (0.8, 0.8, 0.8, 1))


def test_vertex_normals_and_colours():
    colors = [RED, GREEN, BLUE, [0, 0, 0, 128]]
    draw = converted(square(vertex_normals=[[0, 1, 0]] * 4, vertex_colors=colors))
    assert (draw.normals.tolist(), draw.colors.tolist()) == ([[0, 1, 0]] * 4, colors)
    assert draw.material.blends


def test_face_colours_do_not_bleed():
    draw = converted(square(face_colors=[RED, BLUE]))
    assert corners(draw, "colors").tolist() == [[RED] * 3, [BLUE] * 3]
    np.testing.assert_array_equal(corners(draw), np.array(SQUARE)[FACES])
    assert not draw.material.blends


def test_a_simple_texture_is_upright_and_not_darkened():
    draw = converted(square(visual=TextureVisuals(UVS, image=IMAGE)))
    assert draw.uvs.tolist() == [[0, 1], [1, 1], [1, 0], [0, 0]]
    assert (draw.material.texture.pixels.tolist(), draw.material.color) == ([[RED], [GREEN]], (1, 1, 1, 1))


def test_a_pbr_material():
    pbr = PBRMaterial(
        baseColorFactor=[255, 51, 0, 51],
        metallicFactor=0.25,
        emissiveFactor=[1, 0, 0],
        baseColorTexture=IMAGE,
        emissiveTexture=IMAGE,
        normalTexture=Image.new("RGB", (1, 1), (128, 128, 255)),
        alphaMode="MASK",
    )
    material = converted(square(visual=TextureVisuals(UVS, pbr))).material
    assert material.color == pytest.approx((1, 124 / 255, 0, 0.2), abs=0.003)
    assert material.emissive[:3] == pytest.approx((1, 0, 0))
    assert (material.metallic, material.roughness, material.alpha_mode) == (0.25, 1, "mask")
    assert material.texture is material.emissive_texture
    assert material.normal_texture.pixels.tolist() == [[[128, 128, 255, 255]]]


def test_a_material_for_each_face():
    materials = MultiMaterial([SimpleMaterial(diffuse=RED), SimpleMaterial(diffuse=BLUE)])
    red, blue = draws_of(
        from_trimesh(square(visual=TextureVisuals(material=materials, face_materials=[1, 0])))
    )
    assert (red.material.color, red.indices.tolist()) == ((1, 0, 0, 1), FACES[1:])
    assert (blue.material.color, blue.indices.tolist()) == ((0, 0, 1, 1), FACES[:1])
    assert red.vertices is blue.vertices


@pytest.mark.parametrize("colors", [None, [RED, GREEN, BLUE, RED]])
def test_a_point_cloud(colors):
    draw = converted(trimesh.PointCloud(SQUARE, colors))
    assert (draw.topology, draw.positions.tolist()) == ("points", SQUARE)
    assert (None if draw.colors is None else draw.colors.tolist()) == colors


def test_a_path():
    lines = [trimesh.path.entities.Line([0, 1, 2]), trimesh.path.entities.Line([3, 0])]
    draw = converted(trimesh.path.Path2D(lines, UVS, process=False, colors=[RED, BLUE]))
    np.testing.assert_array_equal(corners(draw), np.array(SQUARE)[[[0, 1], [1, 2], [3, 0]]])
    assert corners(draw, "colors")[:, 0].tolist() == [RED, RED, BLUE]


def test_a_scene_shares_its_geometry_and_keeps_its_transforms():
    scene = trimesh.Scene()
    scene.add_geometry(square(), node_name="first", geom_name="tile", transform=rotate(90, [0, 0, 1]))
    scene.graph.update("second", "first", matrix=translate([5, 0, 0]), geometry="tile")
    model = from_trimesh(scene)
    first, second = draws_of(model)
    assert first is second
    assert sorted(node.name for node in model.children) == ["first", "second"]
    np.testing.assert_allclose(summarize(model).bounds, [[-1, 0, 0], [0, 6, 0]], atol=1e-12)


@pytest.mark.parametrize("empty", [trimesh.Trimesh(), trimesh.Scene(), trimesh.path.Path3D()], ids=range(3))
def test_empty_things_give_empty_models(empty):
    assert summarize(from_trimesh(empty)).bounds is None


def test_anything_else_is_refused():
    with pytest.raises(TypeError, match="not str"):
        from_trimesh("model.obj")


def test_copies_of_one_image_are_one_texture():
    images = [
        IMAGE.copy(),
        IMAGE.copy(),
        IMAGE.convert("RGB"),
        IMAGE.rotate(180),
        IMAGE.rotate(90, expand=True),
    ]
    scene = trimesh.Scene([square(visual=TextureVisuals(UVS, image=image)) for image in images])
    assert summarize(from_trimesh(scene)).textures == 3
