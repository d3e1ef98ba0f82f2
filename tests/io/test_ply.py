import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import corners, draws_of, only_draw, refusal, triangle_areas
from tests.io.writers import BLUE, GREEN, PLY_ENCODINGS, RED, TRIANGLE, mesh_ply, picture, ply
from vsgpy.errors import LoadWarning
from vsgpy.io import load

XYZ, INDICES = "float x, float y, float z", "list uchar int vertex_indices"
RGB = "uchar red, uchar green, uchar blue"
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
TEXT = mesh_ply("ascii", TRIANGLE, [[0, 1, 2]]).decode()


@pytest.fixture(params=PLY_ENCODINGS)
def encoding(request):
    return request.param


@pytest.fixture
def save(tmp_path, encoding):
    def save(comments=(), **elements):
        return write(tmp_path / "scan.ply", ply(encoding, {"vertex": (XYZ, SQUARE)} | elements, comments))

    return save


@pytest.mark.parametrize("newline", ["\n", "\r", "\r\n"])
def test_any_line_end_even_before_data_that_begins_with_a_line_feed(tmp_path, encoding, newline):
    vertex = ("uchar x, uchar y, uchar z", [[10, 13, 10]])
    path = write(tmp_path / "scan.ply", ply(encoding, {"vertex": vertex}, newline=newline))
    assert only_draw(path).positions.tolist() == [[10, 13, 10]]


def test_other_names_orders_elements_and_properties(tmp_path, encoding):
    elements = {
        "camera": ("list ushort double view, short id", [[[1.5, 2.5], 1], [[], 2]]),
        "face": ("uint8 flags, list uint8 int32 vertex_index, float32 area", [[7, [0, 1, 2], 0.5]]),
        "vertex": (
            "float32 z, list uchar uint seen, short y, double x",
            [[0, [1] * y, y, x] for x, y, _ in SQUARE],
        ),
        "empty": ("float a", []),
    }
    assert corners(only_draw(write(tmp_path / "a.ply", ply(encoding, elements)))).tolist() == [
        SQUARE[:3].tolist()
    ]


def test_a_point_cloud_of_doubles_keeps_its_millimetres(save):
    far = [4201234.567, 168123.456, 4780123.891]
    declarations = "double x, double y, double z, float nx, float ny, float nz"
    draw = only_draw(save(vertex=(declarations, [[*(far + row), 0, 0, 1] for row in SQUARE * 0.001])))
    assert (draw.topology, draw.normals.tolist()) == ("points", [[0, 0, 1]] * 4)
    np.testing.assert_allclose(draw.positions, far + SQUARE * 0.001, rtol=0, atol=1e-6)


def test_normals_that_are_all_zero_are_dropped(save):
    assert (
        only_draw(save(vertex=(XYZ + ", float nx, float ny, float nz", [[1, 2, 3, 0, 0, 0]]))).normals is None
    )


@pytest.mark.parametrize(
    ("declarations", "values", "expected"),
    [
        (RGB, [1, 0, 1], [1, 0, 1, 255]),
        ("uchar blue, uchar green, uchar red, uchar alpha", [10, 20, 30, 40], [30, 20, 10, 40]),
        (RGB + ", uchar alpha", [10, 20, 30, 0], [10, 20, 30, 255]),
        ("uchar diffuse_red, uchar diffuse_green, uchar diffuse_blue", [10, 20, 30], [10, 20, 30, 255]),
        ("float r, float g, float b", [1, 0.2, 0], [255, 51, 0, 255]),
        ("float Red, float Green, float Blue", [255, 51, 0], [255, 51, 0, 255]),
        ("ushort red, ushort green, ushort blue", [65535, 51 * 257, 0], [255, 51, 0, 255]),
        ("uint rgb", [0x0A141E], [10, 20, 30, 255]),
        ("float rgb", [np.uint32(0x8A141E).view(np.float32)], [138, 20, 30, 255]),
        ("uint rgba", [0x280A141E], [10, 20, 30, 40]),
        ("float scalar_Red, float scalar_Green, float scalar_Blue", [10, 20, 30], [10, 20, 30, 255]),
        ("uchar r, uchar g, uchar b, uchar a", [10, 20, 30, 40], [10, 20, 30, 40]),
        ("float f_dc_0, float f_dc_1, float f_dc_2", [9, 0, -9], [255, 128, 0, 255]),
    ],
)
def test_vertex_colours(save, declarations, values, expected):
    draw = only_draw(save(vertex=(f"{XYZ}, {declarations}", [[0, 0, 0, *values]])))
    assert (draw.colors.tolist(), draw.material.color) == ([expected], (1, 1, 1, 1))
    assert draw.material.blends == (expected[3] < 255)


def test_face_colours_and_materials(save):
    colored = save(face=(f"{INDICES}, {RGB}", [[[0, 1, 2, 3], 255, 0, 0], [[0, 2, 1], 0, 0, 255]]))
    assert corners(only_draw(colored), "colors").tolist() == [[RED] * 3, [RED] * 3, [BLUE] * 3]
    indexed = save(
        face=(f"{INDICES}, int material_index", [[[0, 1, 2], 1], [[0, 2, 3], 0]]),
        material=(RGB, [RED[:3], GREEN[:3]]),
    )
    assert corners(only_draw(indexed), "colors").tolist() == [[GREEN] * 3, [RED] * 3]


@pytest.mark.parametrize("names", ["s t", "u v", "texture_u texture_v"])
def test_a_texture_with_vertex_uvs(tmp_path, save, names):
    write(tmp_path / "my scan.png", picture([[RED]]))
    vertex = (XYZ + ", float {}, float {}".format(*names.split()), [[0, 0, 0, 0.25, 0.25]])
    draw = only_draw(save(["TextureFile my scan.png"], vertex=vertex))
    assert (draw.uvs.tolist(), draw.material.texture.pixels.tolist()) == ([[0.25, 0.75]], [[RED]])


def test_faces_with_their_own_uvs_and_textures(tmp_path, save):
    write(tmp_path / "a.png", picture([[RED]]))
    write(tmp_path / "b.png", picture([[GREEN]]))
    faces = [[[0, 1, 2, 3], [0, 0, 1, 0, 1, 1, 0, 1], 1], [[0, 1, 2], [0.5] * 6, 0], [[0, 1, 2], [], -1]]
    face = (f"{INDICES}, list uchar float texcoord, int texnumber", faces)
    bare, first, second = draws_of(load(save(["TextureFile a.png", "TextureFile b.png"], face=face)))
    assert bare.material.texture is None
    assert (first.material.texture.name, first.uvs.tolist()) == ("a.png", [[0.5, 0.5]] * 3)
    assert second.material.texture.name == "b.png"
    assert corners(second, "uvs").tolist() == [[[0, 1], [1, 1], [1, 0]], [[0, 1], [1, 0], [0, 0]]]


def test_a_missing_texture_leaves_the_vertex_colours(save):
    vertex = (f"{XYZ}, float s, float t, {RGB}", [[0, 0, 0, 0, 0, 255, 0, 0]])
    with pytest.warns(LoadWarning, match="gone.png"):
        assert only_draw(save(["TextureFile gone.png"], vertex=vertex)).colors.tolist() == [RED]


def test_strips_restart_and_keep_their_winding(save):
    strips = ("list int int vertex_indices", [[[0, 1, 3, 2, -1, 0, 1, 2]], [[1, 2, 3, -1]]])
    assert triangle_areas(only_draw(save(tristrips=strips)))[:, 2].tolist() == [0.5] * 4


def test_edges(save):
    draw = only_draw(save(edge=(f"int vertex1, int vertex2, {RGB}", [[0, 2, 255, 0, 0], [2, 1, 0, 0, 255]])))
    assert corners(draw).tolist() == SQUARE[[[0, 2], [2, 1]]].tolist()
    assert corners(draw, "colors").tolist() == [[RED] * 2, [BLUE] * 2]


def test_thousands_of_faces_of_mixed_sizes(tmp_path, encoding):
    sizes = np.random.default_rng(1).integers(0, 5, 4000)
    faces = [np.roll(range(4), number)[:size] for number, size in enumerate(sizes)]
    draw = only_draw(write(tmp_path / "scan.ply", mesh_ply(encoding, SQUARE, faces)))
    fans = [[face[0], face[n], face[n + 1]] for face in faces for n in range(1, len(face) - 1)]
    np.testing.assert_array_equal(draw.indices, fans)


@pytest.mark.parametrize(
    ("comment", "axis"), [("Created by Blender 4.1", 2), ("VCGLIB generated", 1), ("by Rhinoceros 6", 2)]
)
def test_the_tool_tells_the_up_axis(save, comment, axis):
    assert load(save([comment])).up == tuple(np.eye(3)[axis])


def test_a_remark_without_the_word_comment(tmp_path):
    assert load(write(tmp_path / "a.ply", TEXT.replace("1.0\n", "1.0\nCreated by Blender3D\n", 1))).up == (
        0,
        0,
        1,
    )


def test_no_vertices_is_an_empty_scene(save):
    assert load(save(vertex=(XYZ, []), face=(INDICES, []))).children == ()


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        ({"face": (INDICES, [[[0, 1, 2]], [[0, 1, 4]]])}, "face 1: there is no vertex 4: the file has 4"),
        ({"face": (INDICES, [[[0, 1, 2, 3]], [[0, -1, 2]]])}, "face 1: there is no vertex -1"),
        ({"face": ("list uchar float vertex_indices", [[[0, 1, 1.5]]])}, "face 0: there is no vertex 1.5"),
        ({"face": ("int flags", [[1]])}, "needs the list vertex_indices"),
        ({"face": (f"{INDICES}, list uchar float texcoord", [[[0, 1, 2], [0, 1]]])}, "face 0: texcoord"),
        ({"edge": ("int vertex1, int vertex2", [[0, 9]])}, "edge 0: there is no vertex 9"),
        ({"tristrips": (INDICES, [[[0, 1, -2]]])}, "tristrips 0: there is no vertex -2"),
        ({"vertex": ("float x, float y", [[0, 0]])}, "x, y and z"),
    ],
)
def test_faults_are_named_with_their_record(save, elements, expected):
    assert expected in refusal(save(**elements))


@pytest.mark.parametrize("element", [b"vertex 3", b"face 1"])
def test_a_huge_count_is_refused_without_allocating_it(tmp_path, encoding, element):
    content = mesh_ply(encoding, TRIANGLE, [[0, 1, 2]]).replace(element, element + b"0" * 15)
    assert "cut short" in refusal(write(tmp_path / "scan.ply", content))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TEXT.replace("float y", "real y"), 'line 5: "property real y" is not a valid declaration'),
        (TEXT.replace("face 1", "face -1"), "line 7"),
        (TEXT.replace("property list", "propertx list"), "line 8"),
        (TEXT.replace("ascii", "zipped"), "line 2"),
        (TEXT.replace("end_header", ""), 'there is no "end_header"'),
        (TEXT.replace("element vertex", "element point"), 'no "vertex" element'),
        (TEXT.replace("1.0 0.0 0.0", "1.0 0.0"), "line 11: these are not the numbers"),
        (TEXT.replace("3 0 1 2", "4 0 1 2"), "line 13: these are not the numbers"),
        (TEXT + "3 0 1 2\n", "line 14: there are more records"),
    ],
    ids=range(9),
)
def test_faults_in_text_are_named_with_their_line(tmp_path, text, expected):
    assert expected in refusal(write(tmp_path / "scan.ply", text))


@pytest.mark.parametrize("has_color_ranges", [True, False])
def test_compressed_splats(save, has_color_ranges):
    names = [
        "min_x",
        "min_y",
        "min_z",
        "max_x",
        "max_y",
        "max_z",
        "min_r",
        "min_g",
        "min_b",
        "max_r",
        "max_g",
        "max_b",
    ]
    chunks = np.array([[0, 0, 0, 1, 2, 3, 0, 0, 0, 1, 1, 1], [10, 20, 30, 11, 22, 33, 0, 0, 0.2, 0.4, 9, 1]])
    width = 12 if has_color_ranges else 6
    splats = [[0x7FF << 21, 0xFF0000FF]] * 256 + [[0x3FF << 11, 0xFFFF0000], [0x7FF, 0x0000FF00]]
    draw = only_draw(
        save(
            chunk=(", ".join(f"float {name}" for name in names[:width]), chunks[:, :width]),
            vertex=("uint packed_position, uint packed_color", splats),
        )
    )
    assert draw.positions[255:].tolist() == [[1, 0, 0], [10, 22, 30], [10, 20, 33]]
    second = [102, 255, 51, 255] if has_color_ranges else [255, 255, 0, 255]
    assert draw.colors[255:].tolist() == [RED, second, BLUE]


@pytest.mark.parametrize("vertex", ["uint packed_position", "float latitude"])
def test_a_valid_file_that_cannot_be_shown_is_not_called_damaged(save, vertex):
    message = refusal(save(vertex=(vertex, [[1]])))
    assert "not supported" in message and "Repair" not in message


def test_what_is_not_read_is_listed(save):
    vertex = XYZ + ", float quality, list uchar int seen", [[0, 0, 0, 7, [1]]]
    assert load(save(vertex=vertex, camera=("float focal", [[1]]))).facts == {
        "ignored_properties": ["camera", "seen"]
    }


def test_other_properties_are_fields_in_their_own_types(save):
    names = f"{XYZ}, {RGB}, float scalar_Intensity, uchar scalar_Classification, double GpsTime"
    rows = [
        [0, 0, 0, 1, 2, 3, 0.5, 2, 1e9 + 0.25],
        [np.nan, 0, 0, 1, 2, 3, 9, 9, 9],
        [1, 0, 0, 1, 2, 3, np.nan, 6, 0],
    ]
    with pytest.warns(LoadWarning, match="draw: 1 position\\."):
        fields = only_draw(save(vertex=(names, rows))).fields
    assert {name: values.dtype.name for name, values in fields.items()} == {
        "intensity": "float32",
        "classification": "uint8",
        "GpsTime": "float64",
    }
    np.testing.assert_array_equal(list(fields.values()), [[0.5, np.nan], [2, 6], [1e9 + 0.25, 0]])


def test_fields_follow_vertices_that_are_split(save):
    vertex = XYZ + ", float quality", [[*point, 10 * point[0] + point[1]] for point in SQUARE]
    face = f"{INDICES}, {RGB}", [[[3, 2, 0], 255, 0, 0], [[2, 1, 0], 0, 255, 0]]
    edge = "int vertex1, int vertex2", [[3, 1]]
    draws = draws_of(load(save(vertex=vertex, face=face, edge=edge)))
    assert [len(draw.positions) for draw in draws] == [6, 2]
    for draw in draws:
        np.testing.assert_array_equal(draw.fields["quality"], draw.positions @ [10, 1, 0])


def test_the_coefficients_of_splats_are_no_fields(save):
    shape = ["f_rest_0", "opacity", "scale_0", "rot_3"]
    names = ", ".join(
        f"float {name}" for name in ["x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2", *shape, "error"]
    )
    model = load(save(vertex=(names, [[0] * 11])))
    assert list(model.children[0].fields) == ["error"] and model.facts["ignored_properties"] == shape
    assert list(only_draw(save(vertex=(XYZ + ", float opacity", [[0] * 4]))).fields) == ["opacity"]


def test_elements_named_in_the_plural(save):
    assert only_draw(save(faces=(INDICES, [[[0, 1, 2]]]))).topology == "triangles"


def test_a_texture_with_no_uvs_warns(save):
    with pytest.warns(LoadWarning, match='"a.png": no uvs'):
        assert only_draw(save(["TextureFile a.png"])).material.texture is None
