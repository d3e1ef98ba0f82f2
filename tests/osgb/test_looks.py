"""Textures, colours and inherited state."""

import struct

import numpy as np
import pytest

import vsgpy as vsg
from tests.osgb import writers as w
from tests.osgb.inspection import color_at, nodes_of, only_draw
from vsgpy.scene import VertexIndexDraw

CORNERS = [(0.25, 0.75), (0.75, 0.75), (0.25, 0.25), (0.75, 0.25)]  # as `quadrants` lists its colours
UPRIGHT = [w.RED, w.GREEN, w.BLUE, w.WHITE]


def corner_colors(draw):
    return [color_at(draw, u, v)[:3] for u, v in CORNERS]


def load_with_image(tmp_path, image_of):
    writer = w.OldFile()
    (tmp_path / "a.osgb").write_bytes(writer.file(writer.tile(image_of(writer))))
    return only_draw(vsg.load(tmp_path / "a.osgb"))


@pytest.mark.parametrize("hint", ["IncludeFile", "IncludeData", "UseExternal"])
@pytest.mark.parametrize(("name", "kind"), [("t.jpg", "JPEG"), ("t.png", "PNG")])
def test_a_picture_is_upright_however_osg_stores_it(tmp_path, hint, name, kind):
    (tmp_path / name).write_bytes(w.encoded(w.quadrants(32), kind))
    text = w.geode(look=w.texture_state(name, wrap="REPEAT"), uvs=w.SQUARE_UVS)
    path = w.convert(tmp_path / "a.osgb", text, 161, f"WriteImageHint={hint}")
    if hint != "UseExternal":
        (tmp_path / name).unlink()
    draw = only_draw(vsg.load(path))
    np.testing.assert_allclose(corner_colors(draw), UPRIGHT, atol=8)
    assert draw.material.texture.wrap == ("repeat", "clamp")


@pytest.mark.parametrize("hint", ["IncludeFile", "IncludeData", "UseExternal"])
@pytest.mark.parametrize("encoding", ["DXT1", "DXT3", "DXT5"])
def test_dxt_has_its_first_row_at_the_bottom(tmp_path, hint, encoding):
    upside_down = np.dstack([w.quadrants()[::-1], np.full((16, 16), 255, np.uint8)])
    (tmp_path / "t.dds").write_bytes(w.encoded(upside_down, "DDS", pixel_format=encoding))
    text = w.geode(look=w.texture_state("t.dds"), uvs=w.SQUARE_UVS)
    draw = only_draw(vsg.load(w.convert(tmp_path / "a.osgb", text, 91, f"WriteImageHint={hint}")))
    np.testing.assert_allclose(corner_colors(draw), UPRIGHT, atol=8)


@pytest.mark.parametrize(
    ("pixel_format", "stored", "expected"),
    [
        (0x1907, (1, 2, 3), (1, 2, 3, 255)),
        (0x1908, (1, 2, 3, 4), (1, 2, 3, 4)),
        (0x1909, (7,), (7, 7, 7, 255)),
        (0x190A, (7, 9), (7, 7, 7, 9)),
        (0x80E0, (1, 2, 3), (3, 2, 1, 255)),
        (0x80E1, (1, 2, 3, 4), (3, 2, 1, 4)),
    ],
)
def test_plain_pixel_formats_with_padded_rows(tmp_path, pixel_format, stored, expected):
    data = bytes(4) + bytes(stored).ljust(4, b"\xee")
    draw = load_with_image(tmp_path, lambda writer: writer.pixels(data, 1, 2, pixel_format, alignment=4))
    assert tuple(color_at(draw, 0.5, 0.75)) == expected


@pytest.mark.parametrize(("pixel_format", "alpha"), [(0x83F0, 255), (0x83F1, 0)])
def test_dxt1_has_holes_only_in_its_form_with_alpha(tmp_path, pixel_format, alpha):
    block = struct.pack("<2HI", 0, 0xFFFF, 0xFFFFFFFF)
    draw = load_with_image(tmp_path, lambda writer: writer.pixels(block, 4, 4, pixel_format))
    assert color_at(draw, 0.5, 0.5)[3] == alpha


@pytest.mark.parametrize(
    ("image_of", "cause"),
    [
        (lambda writer: writer.external("gone.jpg"), '"gone.jpg": it is missing'),
        (lambda writer: writer.embedded(w.encoded(w.quadrants())[:200]), "cannot be decoded"),
        (lambda writer: writer.pixels(bytes(8), 30000, 30000, 0x83F0), "needs 450000000 bytes"),
        (lambda writer: writer.pixels(bytes(8), 1, 1, 0x1234), "pixel format 0x1234"),
    ],
)
def test_a_tile_loads_without_a_texture_that_is_unusable(tmp_path, image_of, cause):
    with pytest.warns(vsg.LoadWarning, match=cause):
        draw = load_with_image(tmp_path, image_of)
    assert (draw.primitive_count, draw.material.texture) == (2, None)


def test_an_image_that_two_textures_name_is_one_texture(tmp_path):
    (tmp_path / "t.png").write_bytes(w.encoded(w.quadrants(), "PNG"))
    writer = w.OldFile()
    embedded = writer.embedded(w.encoded(w.quadrants()))
    images = [embedded, embedded[:4], writer.external("T.PNG"), writer.external("T.PNG")]
    (tmp_path / "a.osgb").write_bytes(writer.file(writer.group([writer.tile(image) for image in images])))
    a, b, c, d = (draw.material.texture for draw in nodes_of(vsg.load(tmp_path / "a.osgb"), VertexIndexDraw))
    assert a is b and c is d and a is not c


@pytest.mark.parametrize(
    ("above", "below", "red"), [("OFF", "OFF", 0), ("OVERRIDE", "OFF", 1), ("OVERRIDE", "PROTECTED", 0)]
)
def test_state_is_inherited_and_overridden(tmp_path, above, below, red):
    children = [w.geode(), w.geode(look=w.state(w.material((0, 0, 1, 1), below)))]
    text = w.group(children, w.state(w.material((1, 0, 0, 1), above)))
    plain, own = nodes_of(vsg.load(w.convert(tmp_path / "a.osgb", text)), VertexIndexDraw)
    assert (plain.material.color, own.material.color) == ((1, 0, 0, 1), (red, 0, 1 - red, 1))


def test_only_an_untextured_mesh_with_normals_is_lit_and_only_blending_is_see_through(tmp_path):
    (tmp_path / "t.png").write_bytes(w.encoded(w.quadrants(), "PNG"))
    normals = [f"NormalData {w.slot('Vec3f', [(0, 0, 1)], 'BIND_OVERALL')}" for _ in range(3)]
    geodes = [
        w.geode(arrays=normals[0], look=w.state(w.material((1, 1, 1, 0.5)))),
        w.geode(arrays=normals[1], look=w.state("ModeList 1 { GL_LIGHTING OFF }")),
        w.geode(arrays=normals[2], look=w.texture_state("t.png"), uvs=w.SQUARE_UVS),
        w.geode(look=w.state("ModeList 1 { GL_BLEND ON } " + w.material((1, 1, 1, 0.5)))),
    ]
    draws = nodes_of(vsg.load(w.convert(tmp_path / "a.osgb", w.group(geodes))), VertexIndexDraw)
    assert [draw.material.unlit for draw in draws] == [False, True, True, True]
    assert [draw.material.blends for draw in draws] == [False, False, False, True]
    assert draws[0].normals.tolist() == [[0, 0, 1]] * 4


@pytest.mark.parametrize("version", [91, 161])
def test_colours_for_each_vertex_set_or_geometry(tmp_path, version):
    colors = [(*color, 255) for color in UPRIGHT]
    halves = [w.elements("TRIANGLES", [0, 1, 2]), w.elements("TRIANGLES", [0, 2, 3])]
    geodes = [
        w.geode(arrays=f"ColorData {w.slot('Vec4f', np.divide(colors, 255))}"),
        w.geode(arrays=f"ColorData {w.slot('Vec4ub', colors[2:3], 'BIND_OVERALL')}"),
        w.geode(sets=halves, arrays=f"ColorData {w.slot('Vec4ub', colors[:2], 'BIND_PER_PRIMITIVE_SET')}"),
    ]
    draws = nodes_of(vsg.load(w.convert(tmp_path / "a.osgb", w.group(geodes), version)), VertexIndexDraw)
    expected = [colors, [colors[2]] * 4, [colors[0]] * 4, [colors[1]] * 4]
    np.testing.assert_array_equal([draw.colors for draw in draws], expected)


def test_the_picture_is_upright_from_above_and_shows_from_below(tmp_path, vulkan):
    draw = load_with_image(tmp_path, lambda writer: writer.embedded(w.encoded(w.quadrants(), "PNG")))
    with vsg.Renderer(16, 16, device=vulkan) as renderer:
        above, below = (
            renderer.render(draw, vsg.Camera.orthographic((0.5, 0.5, z), (0.5, 0.5, 0), (0, 1, 0), 1)).color
            for z in (5, -5)
        )
    np.testing.assert_allclose(above[..., :3], w.quadrants(), atol=2)
    np.testing.assert_allclose(below[:, ::-1, :3], w.quadrants(), atol=2)
