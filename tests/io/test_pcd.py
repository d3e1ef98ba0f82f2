import struct
import sys

import lzf
import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import only_draw, refusal
from vsgpy.errors import LoadError, LoadWarning
from vsgpy.io import load

POINTS = np.array([[0, 0.5, 1], [2, 3, 4], [-5, 6, 7], [8, 9, 1]], "f4")
WORDS = np.array([0xFF0000, 0x00FF00, 0xFF0080FF, 0x40102030], "u4")
COLORS = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 128, 255, 255], [16, 32, 48, 255]]


def pcd(encoding, points=POINTS, extra=(), newline="\n", **entries):
    """extra: (name, (n,) or (n, count) array) pairs. entries: header lines to replace, or with None to leave out."""
    fields = [
        (name, values.reshape(len(points), -1))
        for name, values in [*zip("xyz", points.T, strict=True), *extra]
    ]
    header = {
        "VERSION": "0.7",
        "FIELDS": " ".join(name for name, _ in fields),
        "SIZE": " ".join(str(values.itemsize) for _, values in fields),
        "TYPE": " ".join(values.dtype.kind.upper() for _, values in fields),
        "COUNT": " ".join(str(values.shape[1]) for _, values in fields),
        "WIDTH": len(points),
        "HEIGHT": 1,
        "VIEWPOINT": "0 0 0 1 0 0 0",
        "POINTS": len(points),
    } | entries
    lines = ["# .PCD v0.7", *(f"{key} {value}" for key, value in header.items() if value is not None)]
    text = newline.join([*lines, f"DATA {encoding}", ""]).encode()
    if encoding == "ascii":
        rows = (
            " ".join(str(each) for _, values in fields for each in values[row]) for row in range(len(points))
        )
        return text + "".join(row + newline for row in rows).encode()
    if encoding == "binary":
        return text + b"".join(values[row].tobytes() for row in range(len(points)) for _, values in fields)
    body = b"".join(values.tobytes() for name, values in fields if name != "_")
    packed = lzf.compress(body, 2 * len(body))
    return text + struct.pack("<II", len(packed), len(body)) + packed


@pytest.fixture(params=["ascii", "binary", "binary_compressed"])
def encoding(request):
    return request.param


@pytest.fixture
def save(tmp_path, encoding):
    return lambda *arguments, **options: write(tmp_path / "scan.pcd", pcd(encoding, *arguments, **options))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_line_end_even_before_data_that_begins_with_a_line_feed(save, newline):
    model = load(save(np.array([[10, 13, 10]], "u1"), newline=newline))
    (draw,) = model.children
    assert draw.positions.tolist() == [[10, 13, 10]] and model.up == (0, 0, 1)
    assert (draw.topology, draw.colors, draw.normals, model.facts) == ("points", None, None, {})


@pytest.mark.parametrize("name", ["rgb", "rgba"])
@pytest.mark.parametrize("kind", ["u4", "i4", "f4"])
def test_packed_colours_are_opaque(save, name, kind):
    draw = only_draw(save(extra=[(name, WORDS.view(kind))]))
    assert draw.colors.tolist() == COLORS and not draw.fields


def test_a_packed_colour_written_as_a_whole_number_though_declared_a_float(tmp_path):
    content = pcd("ascii", extra=[("rgb", WORDS)], TYPE="F F F F")
    assert only_draw(write(tmp_path / "a.pcd", content)).colors.tolist() == COLORS


def test_colours_that_were_never_set_are_none(save):
    assert only_draw(save(extra=[("rgba", np.full(4, 0xFF000000, "u4"))])).colors is None


def test_normals_fields_padding_and_descriptors(save):
    normals = np.eye(4, 3, dtype="f4")
    extra = [
        ("_", np.ones((4, 4), "u1")),
        *zip(("normal_x", "normal_y", "normal_z"), normals.T, strict=True),
        ("fpfh", np.ones((4, 33), "f4")),
        ("Intensity", np.arange(4, dtype="u2")),
        ("_", np.ones((4, 12), "u1")),
        ("flow", np.arange(8, dtype="f8").reshape(4, 2)),
    ]
    model = load(save(extra=extra))
    (draw,) = model.children
    np.testing.assert_array_equal([draw.positions, draw.normals], [POINTS, normals])
    fields = {name: values.tolist() for name, values in draw.fields.items()}
    assert fields == {"intensity": [0, 1, 2, 3], "flow_0": [0, 2, 4, 6], "flow_1": [1, 3, 5, 7]}
    assert draw.fields["intensity"].dtype == np.uint16 and model.facts == {"ignored_properties": ["fpfh"]}


def test_rays_that_met_nothing_are_dropped_with_no_warning(save):
    points = np.where([[False], [True], [False], [False]], np.nan, POINTS)
    draw = only_draw(save(points, [("ring", np.arange(4, dtype="u1"))], WIDTH=2, HEIGHT=2))
    assert (draw.positions.tolist(), draw.fields["ring"].tolist()) == (POINTS[[0, 2, 3]].tolist(), [0, 2, 3])
    assert "not a finite number" in refusal(save(POINTS * np.nan))
    with pytest.warns(LoadWarning, match="1 position"):
        assert len(only_draw(save(np.nan_to_num(points, nan=np.inf))).positions) == 3


def test_a_depth_image_stands_as_its_camera_saw_it(save):
    rows, columns = np.mgrid[:6, :8].reshape(2, -1)
    depths = np.random.default_rng(0).uniform(1, 3, 48)
    pixels = np.stack([(columns - 3.5) / 5 * depths, (rows - 2.5) / 5 * depths, depths], axis=1)
    assert load(save(pixels, WIDTH=8, HEIGHT=6)).up == (0, -1, 0)
    assert load(save(np.stack([columns, rows, depths], axis=1), WIDTH=8, HEIGHT=6)).up == (0, 0, 1)


def test_doubles_keep_their_millimetres(save):
    far = POINTS + np.array([500_000.001, 5_400_000.002, 0])
    np.testing.assert_allclose(only_draw(save(far)).positions, far, rtol=0, atol=1e-5)


def test_the_viewpoint_is_reported_and_moves_nothing(save):
    model = load(save(VIEWPOINT="1 2 3 0 1 0 0"))
    assert model.facts == {"viewpoint": [1, 2, 3, 0, 1, 0, 0]}
    np.testing.assert_array_equal(model.children[0].positions, POINTS)


def test_the_oldest_header(save):
    gone = dict.fromkeys(["VERSION", "FIELDS", "SIZE", "TYPE", "COUNT", "WIDTH", "HEIGHT", "VIEWPOINT"])
    np.testing.assert_array_equal(only_draw(save(**gone, COLUMNS="x y z")).positions, POINTS)


@pytest.mark.parametrize("lie", [{"POINTS": 9}, {"POINTS": 2}, {"WIDTH": 9}, {"POINTS": None}, {"WIDTH": 0}])
def test_one_count_that_lies(save, lie):
    np.testing.assert_array_equal(only_draw(save(**lie)).positions, POINTS)


def test_both_counts_too_small(save, encoding):
    if encoding == "ascii":
        np.testing.assert_array_equal(only_draw(save(POINTS=2, WIDTH=2)).positions, POINTS)
    else:  # the header may as well lack a field
        assert "its header declares 2" in refusal(save(POINTS=2, WIDTH=2))


def test_both_counts_too_large(save):
    assert "1,000,000,000,000" in refusal(save(POINTS=10**12, WIDTH=10**12))


def test_zeros_after_binary_points_are_no_points(tmp_path):
    assert len(only_draw(write(tmp_path / "a.pcd", pcd("binary") + bytes(4092))).positions) == 4


def test_a_cloud_of_no_points(tmp_path, encoding):
    assert not load(write(tmp_path / "a.pcd", f"FIELDS x y z\nWIDTH 0\nPOINTS 0\nDATA {encoding}\n")).children


def test_a_file_cut_anywhere_is_refused(tmp_path, encoding):
    content = pcd(encoding)
    for size in range(1, len(content) - 4 * (encoding == "ascii")):  # a last number may be any
        refusal(write(tmp_path / "a.pcd", content[:size]))


def test_any_damaged_byte_gives_points_or_a_load_error(tmp_path, encoding, recwarn):
    content, random, refused = pcd(encoding, extra=[("rgb", WORDS)]), np.random.default_rng(0), 0
    for place in range(len(content)):
        damaged = content[:place] + bytes([random.choice(list(b'09 \n\0\xff-x"#'))]) + content[place + 1 :]
        try:
            load(write(tmp_path / "a.pcd", damaged))
        except LoadError:
            refused += 1
    assert refused > 20 and all(each.category is LoadWarning for each in recwarn)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pcd("ascii", FIELDS="a b c"), "x, y and z are not supported"),
        (pcd("ascii", SIZE="4 4"), 'SIZE must be a whole number for each field, not "4 4"'),
        (pcd("ascii", SIZE="4 4 3"), '"z" has TYPE F and SIZE 3'),
        (pcd("ascii", POINTS=-4), "POINTS must be a whole number"),
        (pcd("ascii").replace(b"ascii", b"zstd"), '"zstd" is not supported'),
        (pcd("ascii").replace(b"3.0", b"three"), 'line 13: "three" is not a number'),
        (pcd("ascii").replace(b"3.0 ", b""), "line 13: it has 2 values"),
        (pcd("binary_compressed")[:-20] + b"\xff" * 20, "damaged"),
        (b"PCD_IPI" + bytes(99), "Check that it is a PCD point cloud"),
    ],
)
def test_faults_are_named(tmp_path, content, cause):
    assert cause in refusal(write(tmp_path / "a.pcd", content))


def test_without_the_lzf_library(tmp_path, monkeypatch):
    path = write(tmp_path / "a.pcd", pcd("binary_compressed"))
    monkeypatch.setitem(sys.modules, "lzf", None)
    assert "pip install python-neo-lzf" in refusal(path)
