import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import corners, draws_of, only_draw, refusal, triangle_areas
from tests.io.writers import BLUE, GREEN, RED, TRIANGLE, obj_text, picture
from vsgpy.errors import LoadWarning
from vsgpy.io import load

POINTS = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
POOLS = POINTS + "vt 0 0\nvt 1 0 0\nvt 0.25 1\nvn 0 0 1\nvn 0 1 0\n"
MAPPED = POOLS + "usemtl a\nf 1/1 2/2 3/3\n"


@pytest.fixture
def obj(tmp_path):
    def save(text, library=None):
        if library is not None:
            write(tmp_path / "my things.mtl", library)
            text = "mtllib my things.mtl\n" + text
        return write(tmp_path / "model.obj", text)

    return save


@pytest.mark.parametrize(
    "text",
    [
        POINTS + "f -3 -2 -1\n" + "v 9 9 9\n",
        "f 1 2 3\n" + POINTS,
        POINTS + "f 1 \\\n 2\\ \r\n3\n",
        "# saved in C:\\models\\\n" + POINTS + "f 1 2 3 # a face\n",
        POINTS.replace("\n", " 1.0\n") + "s 1\nvp 0.5\nf +1 2 003\n",
        POINTS + "f 1// 2// 3//\n",
        POINTS + "f 1/1/1 2/2/2 3/3/3\n",
        POOLS + "f 1/0/0 2/0/0 3/0/0\n",
        POINTS + "f 1 2\nf 1 2 3\n\x1a",
        "v 0,0 0,00 -0,0\nv 1,000 0 0\nv 0 0,1e1 0\nf 1 2 3\n",
        "v 0. .0 -0.\nv 10E-1 0 0\nv 0 1.00000000000000000001 0\nf 1 2 3\n",
    ],
)
def test_one_triangle_written_in_many_ways(obj, text):
    draw = only_draw(obj(text))
    np.testing.assert_array_equal(corners(draw), [TRIANGLE])
    assert (draw.vertices.count, draw.uvs, draw.normals) == (3, None, None)


def test_decimal_commas_give_the_right_numbers(obj):
    np.testing.assert_allclose(only_draw(obj("v 0,046 0,788 -0,210\n")).positions, [[0.046, 0.788, -0.21]])


def test_corners_choose_their_own_uvs_and_normals(obj):
    draw = only_draw(obj(POOLS + "f 1/1/1 2/2/1 3/3/1\nf 1/-3/-2 3/2/1 2/2/2\n"))
    assert corners(draw).tolist() == TRIANGLE[[[0, 1, 2], [0, 2, 1]]].tolist()
    assert corners(draw, "uvs").tolist() == [[[0, 1], [1, 1], [0.25, 0]], [[0, 1], [1, 1], [1, 1]]]
    assert corners(draw, "normals")[..., 2].tolist() == [[1, 1, 1], [1, 1, 0]]
    assert draw.vertices.count == 5


def test_faces_of_each_form_keep_only_what_they_have(obj):
    draws = draws_of(load(obj(POOLS + "f 1//2 2//2 3//2\nf 1 2 3\nf 1/1 2/2 3/3\nf 1/1/1 2/2/1 3/3/1\n")))
    forms = {(draw.uvs is not None, draw.normals is not None): draw for draw in draws}
    assert len(forms) == 4
    assert forms[False, True].normals.tolist() == [[0, 1, 0]] * 3


def test_normals_that_are_not_numbers_leave_the_face_flat(obj):
    assert only_draw(obj(POINTS + "vn -1.#IND00 nan 1.#QNAN\nf 1//1 2//1 3//1\n")).normals is None


def test_polylines_and_points(obj):
    lines, points = draws_of(load(obj(POOLS + "l 1/1 2/2 3/3\nl 3/1 1/1\np 3 1\n")))
    assert corners(lines).tolist() == TRIANGLE[[[0, 1], [1, 2], [2, 0]]].tolist()
    assert (points.topology, sorted(points.positions.tolist())) == ("points", [[0, 0, 0], [0, 1, 0]])


def test_vertices_alone_are_a_point_cloud(obj):
    draw = only_draw(obj("v 1 2 3\nvn 0 0 1\nv 4 5 6\nvn 0 1 0\n"))
    assert (draw.topology, draw.normals.tolist()) == ("points", [[0, 0, 1], [0, 1, 0]])


@pytest.mark.parametrize(
    "vertices",
    [
        "v 0 0 0 1 0 0\nv 1 0 0 0 1.0 0\nv 0 1 0 0 0 1\n",
        "v 0 0 0 255 0 0\nv 1 0 0 0 255 0\nv 0 1 0 0 0 255 255\n",
        POINTS + "#MRGB ffff0000ff00ff00\n#MRGB ff0000ff\n",
    ],
)
def test_vertex_colours(obj, vertices):
    draw = only_draw(obj(vertices + "f 1 2 3\n"))
    assert (draw.colors.tolist(), draw.material.color) == ([RED, GREEN, BLUE], (1, 1, 1, 1))


def test_objects_groups_and_materials_become_nodes(obj):
    text = "o car\ng door\nusemtl Paint #2\nf 1 2 3\ng roof\nf 1 2 3\ng door\nf 3 2 1\n"
    text += "o road\nusemtl tar\0\0\nf 1 2 3"
    car, road = load(obj(POINTS + text, "newmtl Paint  #2\nKd 1 0 0\nnewmtl TAR\nKd 0 0 1")).children
    door, roof = car.children
    assert [(d.name, d.primitive_count) for d in car.children] == [("door", 2), ("roof", 1)]
    assert door.material is roof.material
    assert (car.name, door.material.color) == ("car", (1, 0, 0, 1))
    assert (road.name, road.children[0].material.color) == ("road", (0, 0, 1, 1))


@pytest.mark.parametrize("axes", [[0, 1, 2], [1, 0, 2], [2, 0, 1], [0, 2, 1], [1, 2, 0]])
@pytest.mark.parametrize(
    "outline",
    [
        [[0, 0], [2, 1], [4, 0], [2, 4]],
        [[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]],
        [[0, 0], [1, 0], [2, 0], [2, 1], [1, 1], [1, 1], [1, 2], [0, 2]],
    ],
)
def test_concave_polygons_are_filled_exactly_from_every_first_corner(obj, outline, axes):
    count = len(outline)
    points = np.pad(outline, [(0, 0), (0, 1)])[:, axes]
    area = np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0) / 2
    draw = only_draw(obj(obj_text(points, [np.roll(range(count), shift) for shift in range(count)])))
    shares = (triangle_areas(draw) @ area / (area @ area)).reshape(count, count - 2)
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_a_long_file_may_change_its_form_and_names_the_right_line(obj):
    text = POOLS + "f 1 2 3\n" * 9000 + "f 1/1 2/2 3/3\n" * 9000
    assert [draw.primitive_count for draw in draws_of(load(obj(text)))] == [9000, 9000]
    assert "line 18009: there is no vertex 4" in refusal(obj(text + "f 1/1 2/2 4/3\n"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (POINTS + "f 1 2 4\n", "line 4: there is no vertex 4: the file has 3"),
        (POINTS + "f 0 1 2\n", "line 4: there is no vertex 0"),
        (POINTS + "f -1 -2 -4\nv 1 1 1\n", "line 4: there is no vertex -4"),
        (POINTS + "f 1 2 " + "9" * 30, "line 4: there is no vertex"),
        (POINTS + "f 1 \\\n2 3\r\n\rf 1 2 2.5\n", "line 7: an index must be a whole number"),
        (POOLS + "f 1/1 2/2 3/4\n", "line 9: there is no texture coordinate 4"),
        (POOLS + "f 1//1 2//1 3//3\n", "line 9: there is no normal 3"),
        (POOLS + "f 1/1/1/1 2 3\n", "line 9: a corner must be"),
        (POOLS + "f /1 2 3\n", "line 9: a corner must be"),
        (POINTS + "f 1 2", "line 4: it has 2 corners, but needs 3"),
        (POINTS + "v 1 2", 'line 4: "v" has 2 numbers'),
        (POINTS + "v 1 2 3x\n", 'line 4: "3x" is not a number'),
        (POINTS + "v 0.5 0.5 0.5\nv 1,234.5 2 3\n", 'line 5: "1,234.5" is not a number. Write numbers as'),
        (POINTS + "cstype bspline\nsurf 0 1 0 1 1 2 3\n", "line 5: free-form surfaces are not supported"),
        ("\x7fELF\0\0", "no vertices"),
    ],
)
def test_faults_are_named_with_their_line(obj, text, expected):
    assert expected in refusal(obj(text))


def test_free_form_geometry_beside_polygons_warns(obj):
    with pytest.warns(LoadWarning, match="free-form"):
        assert only_draw(obj(POINTS + "f 1 2 3\ncurv 0 1 1 2 3\n")).primitive_count == 1


@pytest.mark.parametrize(
    ("statements", "color"),
    [
        ("Kd 0.1 0.2 0.3 # blue", (0.1, 0.2, 0.3, 1)),
        ("\tkd 0,1 0,2 0,3", (0.1, 0.2, 0.3, 1)),
        ("Kd 0.5", (0.5, 0.5, 0.5, 1)),
        ("Kd 255 51 0", (1, 0.2, 0, 1)),
        ("Kd 1.2 -0.1 0", (1, 0, 0, 1)),
        ("d 0.25", (0.8, 0.8, 0.8, 0.25)),
        ("d -halo 0.25", (0.8, 0.8, 0.8, 0.25)),
        ("Tr 0.25", (0.8, 0.8, 0.8, 0.75)),
        ("d 0.25\nTr 0.25", (0.8, 0.8, 0.8, 0.25)),
        ("illum 4\nTf 0.25 0.25 0.25", (0.8, 0.8, 0.8, 0.25)),
        ("illum 4\nTf 0 0 0", (0.8, 0.8, 0.8, 1)),
        ("illum 4\nTf 0.25 0.25 0.25\nd 1", (0.8, 0.8, 0.8, 1)),
        ("Tr 1", (0.8, 0.8, 0.8, 1)),
        ("Tr 0", (0.8, 0.8, 0.8, 1)),
        ("d 1\nTr 1", (0.8, 0.8, 0.8, 1)),
        ("d 0\nTr 0", (0.8, 0.8, 0.8, 1)),
        ("d 0", (0.8, 0.8, 0.8, 1)),
    ],
)
def test_colour_and_opacity(obj, statements, color):
    assert only_draw(obj(MAPPED, f"newmtl a\n{statements}")).material.color == pytest.approx(color)


def test_a_clear_material_among_visible_ones_stays_clear(obj):
    draws = draws_of(load(obj(MAPPED + "usemtl b\nf 1 2 3\n", "newmtl a\nd 0\nnewmtl b\nd 1\n")))
    assert [draw.material.color[3] for draw in draws] == [0, 1]


@pytest.mark.parametrize(
    ("statements", "expected"),
    [("Ns 30", (0, 0.5)), ("Ns 0", (0, 1)), ("Ns 900\nKs 0 0 0", (0, 1)), ("Ns 9\nPr 0.2\nPm 1", (1, 0.2))],
)
def test_shininess(obj, statements, expected):
    material = only_draw(obj(MAPPED, f"newmtl a\n{statements}")).material
    assert (material.metallic, material.roughness) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("diffuse", "color"),
    [("0 0 0", (1, 1, 1)), ("0.64", (1, 1, 1)), ("1 0 0", (1, 0, 0)), ("0.51 0.49 0.01", (1, 1, 1))],
)
def test_only_a_colour_of_its_own_tints_a_texture(tmp_path, obj, diffuse, color):
    write(tmp_path / "wood.png", picture([[RED], [GREEN]]))
    material = only_draw(obj(MAPPED, f"newmtl a\nKd {diffuse}\nmap_Kd wood.png")).material
    assert (material.color[:3], material.texture.pixels.tolist()) == (color, [[RED], [GREEN]])


@pytest.mark.parametrize(
    ("statements", "glow", "strength"),
    [
        ("", (0, 0, 0), 1),
        ("Ke 1 0.5 0", (1, 0.5, 0), 1),
        ("Ke 16 12 4", (1, 0.75, 0.25), 16),
        ("Ke 0 0 0\nmap_Ke lamp.png", (1, 1, 1), 1),
    ],
)
def test_glow(tmp_path, obj, statements, glow, strength):
    write(tmp_path / "lamp.png", picture([[RED]]))
    material = only_draw(obj(MAPPED, f"newmtl a\n{statements}")).material
    assert (material.emissive[:3], material.emissive_strength) == (glow, strength)
    assert (material.emissive_texture is not None) == ("map_Ke" in statements)


def test_a_lost_glow_map_does_not_light_the_whole_surface(obj):
    with pytest.warns(LoadWarning, match="lamp.png"):
        assert not any(only_draw(obj(MAPPED, "newmtl a\nKe 1 1 1\nmap_Ke lamp.png")).material.emissive[:3])


@pytest.mark.parametrize("keyword", ["norm", "map_Bump", "bump"])
def test_normal_maps_are_told_from_pictures_of_heights(tmp_path, obj, keyword):
    write(tmp_path / "normals.png", picture([[(100, 140, 250), (156, 116, 250)]]))
    write(tmp_path / "heights.png", picture([[100, 156]]))
    material = only_draw(obj(MAPPED, f"newmtl a\n{keyword} -bm 0.5 normals.png")).material
    assert (material.normal_texture.name, material.normal_scale) == ("normals.png", 0.5)
    with pytest.warns(LoadWarning, match='without "heights.png": such a map is not supported'):
        assert only_draw(obj(MAPPED, f"newmtl a\n{keyword} heights.png")).material.normal_texture is None


def test_each_map_has_its_own_offset_and_scale(tmp_path, obj):
    write(tmp_path / "a.png", picture([[RED]]))
    draw = only_draw(obj(MAPPED, "newmtl a\nmap_Kd -s 2 4 -o 0.5 1 a.png\nmap_Ke -s 3 2 -o 1 0.25 a.png"))
    sampled = np.c_[draw.uvs, np.ones(3)] @ np.transpose(draw.material.uv_mappings[-1].matrix)
    assert sampled.tolist() == [[1, 0.75], [4, 0.75], [1.75, -1.25]]


def test_texture_options(tmp_path, obj):
    write(tmp_path / "2 wood.png", picture([[RED]]))
    draw = only_draw(obj(MAPPED, "newmtl a\nmap_Kd -bm 1 -s 2 4 1 -o 0.5 -mm 0 1 -clamp on 2 wood.png"))
    assert draw.uvs.tolist() == [[0.5, 1], [2.5, 1], [1, -3]]
    assert draw.material.texture.wrap == ("clamp", "clamp")


@pytest.mark.parametrize(("alphas", "mode"), [([0, 255], "mask"), ([100, 255], "auto")])
def test_an_opacity_map_becomes_the_textures_alpha(tmp_path, obj, alphas, mode):
    write(tmp_path / "leaf.png", picture([[RED] * 4]))
    write(tmp_path / "mask.png", picture([alphas]))
    material = only_draw(obj(MAPPED, "newmtl a\nmap_Kd leaf.png\nmap_d mask.png")).material
    assert material.texture.pixels[0].tolist() == [[255, 0, 0, alpha] for alpha in np.repeat(alphas, 2)]
    assert material.alpha_mode == mode


def test_several_libraries_on_one_line(tmp_path, obj):
    write(tmp_path / "first one.mtl", "newmtl a\nKd 1 0 0")
    write(tmp_path / "second.mtl", "newmtl a\nKd 0 1 0\nnewmtl b\nKd 0 0 1")
    draws = draws_of(load(obj("mtllib first one.mtl second.mtl\n" + MAPPED + "usemtl b\nf 1 2 3\n")))
    assert [draw.material.color for draw in draws] == [(1, 0, 0, 1), (0, 0, 1, 1)]


def test_without_mtllib_the_library_of_the_same_name_is_used(tmp_path, obj):
    write(tmp_path / "model.mtl", "newmtl a\nKd 1 0 0")
    assert only_draw(obj(MAPPED)).material.color == (1, 0, 0, 1)


def test_a_library_may_have_any_line_ends_and_names_in_any_encoding(tmp_path):
    name = "Grün".encode("latin-1")
    write(tmp_path / "model.mtl", b"\xef\xbb\xbfnewmtl " + name + b"\r\r\tKd\t0 1 0")
    path = write(tmp_path / "model.obj", b"mtllib model.mtl\nusemtl " + name + f"\n{POINTS}f 1 2 3".encode())
    assert only_draw(path).material.color == (0, 1, 0, 1)


@pytest.mark.parametrize(
    ("library", "expected"), [("newmtl b", 'defines "a"'), ("newmtl a\nKd red", "Kd red")]
)
def test_a_material_that_cannot_be_understood_warns(obj, library, expected):
    with pytest.warns(LoadWarning, match=expected):
        assert only_draw(obj(MAPPED, library)).material.color == (0.8, 0.8, 0.8, 1)


ROOF = "v 0 0 1\nv 0 1 1\nv 1 0 0\nv 1 1 0\nv -1 0 0\nv -1 1 0\n"  # its ridge is the first two


@pytest.mark.parametrize(
    ("first", "second", "is_smooth"),
    [
        ("s 2", "", True),
        ("s on", "g other\nusemtl (null)", True),
        ("s 2", "s 3\ns 02 # again", True),
        ("s 2", "s 3", False),
        ("s 2", "s off", False),
        ("s 0", "", False),
    ],
)
def test_faces_are_smooth_inside_a_smoothing_group(obj, first, second, is_smooth):
    draws = draws_of(load(obj(f"{ROOF}{first}\nf 1 3 4 2\n{second}\nf 1 2 6 5\n")))
    assert sum(draw.primitive_count for draw in draws) == 4
    assert not is_smooth or all(draw.normals is not None for draw in draws)
    for draw in (draw for draw in draws if draw.normals is not None):
        on_ridge = corners(draw)[..., 2:] == 1
        flat = triangle_areas(draw)[:, None] * np.sqrt(2)
        np.testing.assert_allclose(
            corners(draw, "normals"), np.where(on_ridge & is_smooth, [0, 0, 1], flat), atol=1e-6
        )


def test_normals_in_the_file_win_over_smoothing_groups(obj):
    draw = only_draw(obj(ROOF + "vn 0 1 0\ns 1\nf 1//1 3//1 4//1 2//1\nf 1 2 6 5\n"))
    expected = [[[0, 1, 0]] * 3] * 2 + [[[-(0.5**0.5), 0, 0.5**0.5]] * 3] * 2
    np.testing.assert_allclose(corners(draw, "normals"), expected, atol=1e-6)


def test_the_sides_of_a_surface_are_smoothed_apart(obj):
    text = ROOF + "s 1\nusemtl a\nf 1 3 4 2\nf 1 2 6 5\nusemtl b\nf 2 4 3 1\nf 5 6 2 1\n"
    ridges = [draw.normals[0] for draw in draws_of(load(obj(text)))]
    np.testing.assert_allclose(ridges, [[0, 0, 1], [0, 0, -1]], atol=1e-6)


@pytest.mark.parametrize("own", ["model.mtl", "model.obj.mtl", "MODEL.MTL"])
def test_a_missing_library_gives_way_to_the_models_own(tmp_path, obj, own):
    write(tmp_path / own, "newmtl a\nKd 1 0 0")
    with pytest.warns(LoadWarning, match=f'(?i)used "{own}" in place of .*"old.mtl"') as caught:
        assert only_draw(obj("mtllib old.mtl\n" + MAPPED)).material.color == (1, 0, 0, 1)
    assert len(caught) == 1


def test_the_only_material_needs_no_usemtl(obj):
    assert only_draw(obj(POINTS + "f 1 2 3\n", "newmtl a\nKd 1 0 0")).material.color == (1, 0, 0, 1)


@pytest.mark.parametrize(
    ("library", "metallic", "roughness"),
    [
        ("newmtl a\nmap_Pm light.png\nmap_Pr dark.png", 0.8, 0.2),
        ("newmtl a\nPm 0\nPr 0.7\nmap_Pm light.png", 0.8, 0.7),
        ("newmtl a\nPm 0.3\nKs 0 0 0\nmap_Pr dark.png", 0.3, 0.2),
        ("newmtl a\nmap_Pm -imfchan r three.png\nmap_Pr -imfchan b three.png", 0.2, 0.6),
        ("newmtl a\nmap_ORM three.png", 0.6, 0.4),
        ("newmtl a\nmap_RMA three.png", 0.4, 0.2),
        ("newmtl a\nNs 150\nmap_Ns dark.png", 0, 0.5),
        ("# Blender MTL File: 'None'\nnewmtl a\nmap_Ns dark.png\nrefl light.png", 0.8, 0.2),
        ("# Blender 4.1.0 MTL File: 'None'\nnewmtl a\nNs 640\nKa 0.8 0.8 0.8\nillum 3", 0.8, 0.2),
        ("# Blender 4.1.0 MTL File: 'None'\nnewmtl a\nNs 250\nKa 1 1 1\nillum 2", 0, 0.5),
    ],
)
def test_roughness_and_metal_as_exporters_write_them(tmp_path, obj, library, metallic, roughness):
    for name, rows in ("light", [[204] * 3]), ("dark", [[51], [51]]), ("three", [[(51, 102, 153)]]):
        write(tmp_path / f"{name}.png", picture(rows))
    material = only_draw(obj(MAPPED, library)).material
    texture = material.metallic_roughness_texture
    _, green, blue, _ = np.ones(4) if texture is None else texture.pixels.mean(axis=(0, 1)) / 255
    shown = material.metallic * blue, material.roughness * green
    assert shown == pytest.approx((metallic, roughness), abs=0.003)


def test_a_lost_map_of_metal_leaves_the_constant(obj):
    with pytest.warns(LoadWarning, match="gone.png") as caught:
        assert only_draw(obj(MAPPED, "newmtl a\nPm 0.25\nmap_Pm gone.png")).material.metallic == 0.25
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("keyword", "slot", "texel"),
    [
        ("map_AO", "occlusion_texture", [128, 128, 128, 255]),
        ("map_emissive", "emissive_texture", [120, 128, 250, 255]),
        ("map_Kn", "normal_texture", [120, 128, 250, 255]),
        ("map_opacity", "texture", [255, 255, 255, 128]),
        ("map_d -imfchan b", "texture", [255, 255, 255, 250]),
        ("map_Tr", "texture", [255, 255, 255, 127]),
    ],
)
def test_other_names_for_maps(tmp_path, obj, keyword, slot, texel):
    write(tmp_path / "a.png", picture([[(120, 128, 250)]]))
    material = only_draw(obj(MAPPED, f"newmtl a\n{keyword} a.png")).material
    assert getattr(material, slot).pixels.tolist() == [[texel]]


def test_maps_that_do_not_show_give_one_warning(tmp_path, obj):
    write(tmp_path / "a.png", picture([[RED]]))
    library = "newmtl a\nmap_Kd a.png\nmap_Ka a.png\nmap_Ks b.png\ndisp c.png\nnewmtl b\nmap_Kd d.png\n"
    with pytest.warns(LoadWarning, match='without "b.png", "c.png", "d.png": ') as caught:
        load(obj(MAPPED + "usemtl b\nf 1 2 3\n", library + "newmtl unused\nmap_Ks e.png"))
    assert len(caught) == 1


def test_vertex_alpha(obj):
    draw = only_draw(obj(POINTS.replace("\n", " 1 0 0 0.2\n") + "f 1 2 3\n"))
    assert (draw.colors.tolist(), draw.material.blends) == ([[255, 0, 0, 51]] * 3, True)


def test_unknown_statements_warn(obj):
    with pytest.warns(LoadWarning, match='not supported: 2, such as "vc 1 0 0"'):
        assert only_draw(obj(POINTS + "vc 1 0 0\nvc 0 1 0\nmg 0\ng\nf 1 2 3\n")).primitive_count == 1
