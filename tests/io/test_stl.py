import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import corners, draws_of, only_draw, refusal, triangle_areas
from tests.io.writers import BLUE, RED, TRIANGLE, ascii_stl, binary_stl
from vsgpy.errors import LoadWarning
from vsgpy.io import load

TWO = np.array([TRIANGLE, TRIANGLE + 2])
TEXT = ascii_stl(TWO)


@pytest.fixture
def stl(tmp_path):
    return lambda content: write(tmp_path / "part.stl", content)


@pytest.mark.parametrize(
    "content",
    [
        binary_stl(TWO, b"solid part"),
        binary_stl(TWO, b"solid part\n facet normal 0 0 1\n") + b"\n",
        binary_stl(TWO) + bytes(100),
        binary_stl(TWO, count=0),
        binary_stl(TWO, attributes=0x2020),
        TEXT.upper(),
        TEXT.replace("\n", " "),
        TEXT.replace(".", ","),
        TEXT.replace("2.0", "+2.000000e+000"),
        TEXT.replace("normal 0 0 0", "normal -1.#IND00 nan nan"),
        TEXT.replace("end", "end "),
        TEXT.replace("part", "vertex 1 2 3"),
        TEXT.replace("part", "part\0\0") + "\x1a",
    ],
    ids=range(13),
)
def test_files_as_exporters_write_them(stl, content):
    draw = only_draw(stl(content))
    np.testing.assert_array_equal(corners(draw), TWO)
    assert draw.colors is None


def test_each_solid_is_a_named_draw(stl):
    left, right = draws_of(load(stl(ascii_stl(TWO, "left") + ascii_stl([TRIANGLE + 5], "right arm"))))
    assert (left.name, left.primitive_count, right.name) == ("left", 2, "right arm")
    np.testing.assert_array_equal(right.positions, TRIANGLE + 5)


def test_a_facet_may_be_a_polygon(stl):
    draw = only_draw(stl(ascii_stl([[[0, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0]], TRIANGLE])))
    assert triangle_areas(draw)[:, 2].tolist() == [2, 2, 0.5]


@pytest.mark.parametrize("content", [ascii_stl([]), binary_stl(TWO[:0])])
def test_no_facets_is_an_empty_scene(stl, content):
    assert load(stl(content)).children == ()


def test_viscam_colours(stl):
    draw = only_draw(stl(binary_stl(TWO, attributes=[0x8000 | 31 << 10, 0])))
    assert draw.colors.tolist() == [RED] * 3 + [[204, 204, 204, 255]] * 3
    assert draw.material.color == (1, 1, 1, 1)


def test_magics_colours(stl):
    title = b"COLOR=\x00\x00\xff\xff"
    assert only_draw(stl(binary_stl(TWO, title, [31, 0x8000]))).colors.tolist() == [RED] * 3 + [BLUE] * 3
    plain = only_draw(stl(binary_stl(TWO, title)))
    assert (plain.colors, plain.material.color) == (None, (0, 0, 1, 1))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (binary_stl(TWO)[:-1], "triangle 1: the file ends here"),
        (binary_stl(TWO, b"solid", count=2**32 - 1), "promises 4294967295 triangles"),
        (bytes(30), "header: it has 30 of 84 bytes"),
        (TEXT[: TEXT.index("endsolid")], 'line 15: the file ends without "endsolid"'),
        (TEXT + TEXT[:60], 'the file ends without "endsolid"'),
        (TEXT.replace("3.0 2.0 2.0", "3.0 2.0"), "line 12: a vertex needs 3 numbers, not 2"),
        (TEXT.replace("3.0 2.0 2.0", "3.0 2.0 two"), 'line 12: "two" is not a number'),
        (TEXT.replace("vertex 3.0 2.0 2.0", ""), "line 9: a facet needs 3 vertices, not 2"),
        ("<html></html>", "not an STL file"),
    ],
    ids=range(9),
)
def test_faults_are_named_with_their_place(stl, content, expected):
    assert expected in refusal(stl(content))


def test_the_facet_colours_of_meshlab(stl):
    title = b"COLOR=\x7f\x7f\x7f MATERIAL=" + b"\x7f\x7f\x7f " * 3
    draw = only_draw(stl(binary_stl(TWO, title, [0x8000 | 31, 0x8000 | 31 << 10])))
    assert draw.colors[::3, :3].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_the_colour_of_an_ascii_solid(stl):
    red, grey = draws_of(load(stl(TEXT.replace("\n", "\ncolor 1 0 0\n", 1) + TEXT)))
    assert (red.material.color, grey.material.color) == ((1, 0, 0, 1), (0.8, 0.8, 0.8, 1))


def test_triangles_past_the_count_in_the_header_warn(stl):
    with pytest.warns(LoadWarning, match="room for 2"):
        assert only_draw(stl(binary_stl(TWO, count=1))).primitive_count == 1
