import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.cad_writers import Fbx, box_of, fbx_array, fbx_square
from tests.io.inspection import corners, draws_of, only_draw, refusal
from tests.io.writers import picture

RED, BLUE = (255, 0, 0, 255), (0, 0, 255, 255)


def loaded(folder, fbx):
    return vsg.load(write(folder / "model/a.fbx", fbx.text().encode()))


def painted(**properties):
    fbx = Fbx()
    fbx.square(node := fbx.node("square"))
    return fbx, fbx.material(node, **properties)


def test_the_tree_its_unit_and_its_shared_meshes(tmp_path):
    fbx = Fbx(UpAxis=2, FrontAxis=1, FrontAxisSign=-1, UnitScaleFactor=2.54)
    parent = fbx.node("親", at=(10, 0, 0), GeometricTranslation=(0, 0, 5), **{"Lcl Rotation": (0, 0, 90)})
    fbx.square(parent, fbx.node("child", parent, (3, 0, 0)), fbx.node("hidden", at=(99, 0, 0), Visibility=0))
    model = loaded(tmp_path, fbx)
    assert (model.unit.name, model.up) == ("inch", (0, 0, 1))
    assert model.find("child") in model.find("親").children
    assert box_of(model) == [[9, 0, 0], [10, 4, 5]]  # the geometric transform is not the child's
    assert len(draws := draws_of(model)) == 3 and len(set(draws)) == 1


def test_each_face_has_its_material(tmp_path):
    fbx = Fbx()
    fbx.square(node := fbx.node("square"), slots=[1, 0])
    fbx.material(node, DiffuseColor=(1, 0, 0), DiffuseFactor=0.5, Opacity=0.25)
    fbx.material(node, DiffuseColor=(0, 0, 1), TransparentColor=(1, 1, 1), TransparencyFactor=0.25)
    red, blue = draws_of(loaded(tmp_path, fbx))
    assert (red.material.color, blue.material.color) == ((0.5, 0, 0, 0.25), (0, 0, 1, 0.75))
    assert corners(blue).tolist() == [[[0, 0, 0], [1, 0, 0], [1, 1, 0]]]


@pytest.mark.parametrize(
    ("named", "placed"),
    [
        (r"maps\Wood.PNG", "model/Maps/wood.png"),
        (r"C:\Users\joe\wood.png", "model/a.fbm/wood.png"),
        (r"D:\job\sourceimages\wood.png", "sourceimages/wood.png"),
        (r"..\..\Desktop\wood.png", "textures/wood.png"),
    ],
)
def test_a_texture_is_found_where_people_ship_it(tmp_path, named, placed):
    fbx, material = painted(DiffuseColor=(0.5, 0.5, 0.5))
    fbx.texture(material, named)
    write(tmp_path / placed, picture([[RED], [BLUE]]))
    (draw,) = draws_of(loaded(tmp_path, fbx))
    assert draw.material.color == (1, 1, 1, 1) and draw.material.texture.pixels[0, 0].tolist() == list(RED)
    np.testing.assert_array_equal(draw.uvs, draw.positions[:, :2] * (1, -1) + (0, 1))


def test_embedded_textures_with_an_opacity_map_and_tiling(tmp_path):
    fbx, material = painted()
    fbx.texture(material, r"C:\one\a.png", content=picture([[RED, BLUE]]), Scaling=(3, 2, 1))
    fbx.texture(material, r"C:\two\a.png", "TransparentColor", picture([[(255,) * 4, (0, 0, 0, 255)]]))
    material = draws_of(loaded(tmp_path, fbx))[0].material
    assert material.texture.pixels.tolist() == [[list(RED), [0, 0, 255, 0]]]
    assert (material.alpha_mode, material.texture.name) == ("mask", "a.png")
    assert material.uv_mappings[0].matrix == ((3, 0, 0), (0, 2, -1))


def test_a_texture_outside_the_folders_is_left_out(tmp_path):
    fbx, material = painted(DiffuseColor=(0, 1, 0))
    fbx.texture(material, write(tmp_path / "secret.png", picture([[RED]])))
    with pytest.warns(vsg.LoadWarning, match="outside the folders"):
        material = draws_of(loaded(tmp_path / "deep", fbx))[0].material
    assert (material.texture, material.color) == (None, (0, 1, 0, 1))


def test_a_take_moves_a_skin_and_leaves_unweighted_vertices_with_their_node(tmp_path):
    fbx = Fbx()
    bone, mesh = fbx.node("bone", at=(0, 1, 0)), fbx.square(fbx.node("square", at=(5, 0, 0)))
    binds = {"Transform": vsg.translate((5, -1, 0)), "TransformLink": vsg.translate((0, 1, 0))}
    body = fbx_array("Indexes", [2, 3]) + fbx_array("Weights", [1, 1])
    body += "".join(fbx_array(name, matrix.T) for name, matrix in binds.items())
    fbx.link(
        bone, fbx.add("Deformer", "", "Cluster", body, into=[fbx.add("Deformer", "", "Skin", into=[mesh])])
    )
    fbx.take("rise", bone, "Lcl Translation", "d|Y", [1, 9])
    model = loaded(tmp_path, fbx)
    assert box_of(model) == [[5, 0, 0], [6, 1, 0]]
    (rise,) = model.animations
    rise.apply(0.5)
    assert (rise.name, rise.duration, box_of(model)) == ("rise", 1, [[5, 0, 0], [6, 5, 0]])


def test_a_take_moves_a_blend_shape(tmp_path):
    fbx = Fbx()
    deformer = fbx.add("Deformer", "", "BlendShape", into=[fbx.square(fbx.node("square"))])
    channel = fbx.add("Deformer", "", "BlendShapeChannel", properties={"DeformPercent": 25}, into=[deformer])
    fbx.add(
        "Geometry", "", "Shape", fbx_array("Indexes", [2]) + fbx_array("Vertices", [0, 0, 8]), into=[channel]
    )
    fbx.take("bulge", channel, "DeformPercent", "d|DeformPercent", [0, 100])
    model = loaded(tmp_path, fbx)
    assert box_of(model)[1] == [1, 1, 2]
    model.animations[0].apply(0.75)
    assert box_of(model)[1] == [1, 1, 6]


def test_values_that_cannot_be_used_are_counted(tmp_path):
    with pytest.warns(vsg.LoadWarning, match="1 position"):
        draw = only_draw(write(tmp_path / "a.fbx", fbx_square().replace("0,0,0,1,0,0,", "0,0,0,1e99,0,0,")))
    assert draw.primitive_count == 1
    with pytest.warns(vsg.LoadWarning, match="out of range"):
        vsg.load(write(tmp_path / "a.fbx", fbx_square().replace("*8 {\na: 0,0,1,0,", "*4 {\na: ")))


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_line_ends_and_a_byte_order_mark(tmp_path, end):
    assert (
        only_draw(write(tmp_path / "a.FBX", "\ufeff" + fbx_square().replace("\n", end))).primitive_count == 2
    )


def test_text_that_is_cut_between_sections_is_refused(tmp_path):
    assert "cut short" in refusal(write(tmp_path / "a.fbx", fbx_square().partition("Connections")[0]))
