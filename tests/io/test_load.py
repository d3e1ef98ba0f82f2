"""What holds for every format: choosing a reader, progress, plain messages, text as people save it."""

import codecs
import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.files import write
from tests.io.inspection import corners, only_draw, refusal
from tests.io.writers import TRIANGLE, Gltf, ascii_stl, binary_stl, mesh_ply, obj_text
from vsgpy.errors import LoadWarning
from vsgpy.io import load, loader, readable_suffixes, register_reader
from vsgpy.scene import Model, VertexIndexDraw, summarize

TEXTS = {
    "obj": "# NAME\no NAME\n" + obj_text(TRIANGLE, [[0, 1, 2]]),
    "ply": mesh_ply("ascii", TRIANGLE, [[0, 1, 2]], comments=["NAME"]).decode(),
    "stl": ascii_stl([TRIANGLE], "NAME"),
    "gltf": Gltf().show(name="NAME").text(),
}
RESAVES = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: codecs.BOM_UTF8 + text,
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "blank lines": lambda text: b"\n" + text.replace(b"\n", b"\n\n \t\n"),
    "indents and trailing blanks": lambda text: text.replace(b"\n", b" \n" + b" " * 70),
    "no-break spaces": lambda text: text.replace(b"0 ", "0\xa0".encode()).replace(b"f ", "f\xa0".encode()),
    "no last newline": bytes.rstrip,
    "latin-1": lambda text: text.replace(b"NAME", "Würfel à".encode("latin-1")),
    "gbk": lambda text: text.replace(b"NAME", "月球".encode("gbk")),
}


@pytest.fixture
def own_registry(monkeypatch):
    monkeypatch.setattr(loader, "_readers", dict(loader._readers))


@pytest.mark.parametrize("resave", RESAVES)
@pytest.mark.parametrize("suffix", TEXTS)
def test_text_reads_the_same_however_it_was_saved(tmp_path, suffix, resave):
    path = write(tmp_path / f"model.{suffix}", RESAVES[resave](TEXTS[suffix].encode()))
    np.testing.assert_array_equal(corners(only_draw(path)), [TRIANGLE])


@pytest.mark.parametrize("suffix", TEXTS)
def test_utf16_is_refused_with_the_remedy(tmp_path, suffix):
    assert "UTF-8" in refusal(write(tmp_path / f"model.{suffix}", TEXTS[suffix].encode("utf-16")))


@pytest.mark.parametrize(("suffix", "up"), [("obj", 1), ("ply", 1), ("stl", 2), ("gltf", 1)])
def test_the_root_has_a_name_and_an_up_axis_whatever_the_case_of_the_extension(tmp_path, suffix, up):
    root = load(str(write(tmp_path / f"Model.{suffix.upper()}", TEXTS[suffix])))
    assert isinstance(root, Model)
    assert (root.name, root.up) == (f"Model.{suffix.upper()}", tuple(np.eye(3)[up]))


@pytest.mark.parametrize("suffix", ["obj", "ply", "stl"])
def test_a_bare_mesh_is_grey_and_flat_and_double_sided(tmp_path, suffix):
    draw = only_draw(write(tmp_path / f"model.{suffix}", TEXTS[suffix]))
    assert (draw.material.color, draw.material.metallic) == ((0.8, 0.8, 0.8, 1), 0)
    assert draw.normals is None
    assert draw.material.double_sided


@pytest.mark.parametrize("suffix", ["obj", "stl", "ply"])
def test_map_coordinates_keep_their_millimetres(tmp_path, suffix):
    far = TRIANGLE * np.float64(10.001) + [512345.678, 5412345.123, 301.002]
    text = {
        "obj": obj_text(far, [[0, 1, 2]]),
        "stl": ascii_stl([far]),
        "ply": mesh_ply("ascii", far, [[0, 1, 2]]),
    }
    draw = only_draw(write(tmp_path / f"site.{suffix}", text[suffix]))
    np.testing.assert_allclose(corners(draw), [far], rtol=0, atol=1e-5)


def test_paths_that_are_not_models_say_why(tmp_path):
    assert "no such file" in refusal(tmp_path / "gone.obj")
    assert "empty" in refusal(write(tmp_path / "empty.stl", ""))
    assert "git lfs pull" in refusal(
        write(tmp_path / "a.glb", "version https://git-lfs.github.com/spec/v1\n")
    )
    assert "no extension" in refusal(write(tmp_path / "model", "x"))
    message = refusal(write(tmp_path / "model.max", "x"))
    assert '".max"' in message
    assert ", ".join(readable_suffixes()) in message and ".glb, .gltf" in message


def test_e57_is_refused_with_a_way_to_convert_it(tmp_path):
    message = refusal(write(tmp_path / "scan.E57", "ASTM-E57"))
    assert "E57 is not supported" in message and "pdal translate" in message


def test_a_pipe_is_refused_instead_of_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.stl")
    assert "not a regular file" in refusal(tmp_path / "pipe.stl")


def test_an_unreadable_file_says_so(tmp_path, monkeypatch):
    def deny(path):  # file modes would not stop a test that runs as root
        raise PermissionError(errno.EACCES, "Permission denied")

    path = write(tmp_path / "model.obj", TEXTS["obj"])
    monkeypatch.setattr(Path, "read_bytes", deny)
    assert "cannot be read (Permission denied). Check its permissions" in refusal(path)


def test_terminal_codes_from_a_file_are_escaped(tmp_path):
    with pytest.warns(LoadWarning) as caught:
        root = load(
            write(tmp_path / "a.obj", "mtllib \x1b[2J.mtl\no \x1b[31m\u202e\n" + obj_text(TRIANGLE, []))
        )
    assert "\\x1b[2J.mtl" in str(caught[0].message)
    root = load(write(tmp_path / "b.obj", "o \x1b[31m\u202e月\n" + obj_text(TRIANGLE, [[0, 1, 2]])))
    assert root.children[0].name == "\\x1b[31m\\u202e月"
    assert refusal(write(tmp_path / "c.obj", "v 1 2 \x9b31m\n")).isprintable()


@pytest.mark.parametrize("suffix", TEXTS)
def test_progress_rises_from_0_to_1(tmp_path, suffix):
    fractions = []
    load(write(tmp_path / f"model.{suffix}", TEXTS[suffix]), progress=fractions.append)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert fractions == sorted(fractions)
    assert any(0 < fraction < 1 for fraction in fractions)


@pytest.mark.parametrize("kind", [ValueError, OSError, KeyboardInterrupt])
@pytest.mark.parametrize("suffix", TEXTS)
def test_an_exception_from_progress_passes_unchanged_at_every_call(tmp_path, suffix, kind):
    path, fractions, cancel = write(tmp_path / f"model.{suffix}", TEXTS[suffix]), [], kind("cancelled")
    load(path, progress=fractions.append)
    for calls in range(len(fractions)):
        allowed = [None] * calls

        def progress(fraction, allowed=allowed):
            if not allowed:
                raise cancel
            allowed.pop()

        with pytest.raises(kind) as caught:
            load(path, progress=progress)
        assert caught.value is cancel


def test_a_registered_reader_is_used_and_listed(tmp_path, own_registry):
    register_reader("DOTS", lambda source: VertexIndexDraw(np.loadtxt(source), topology="points"))
    root = load(write(tmp_path / "scan.dots", "0 0 0\n1 2 3\n"))
    assert (type(root), root.name, summarize(root).points) == (Model, "scan.dots", 2)
    assert ".dots" in refusal(write(tmp_path / "model.max", "x"))


def test_the_longest_suffix_wins(tmp_path, own_registry):
    register_reader(".cloud.stl", lambda source: VertexIndexDraw(TRIANGLE, topology="points"))
    assert only_draw(write(tmp_path / "a.cloud.stl", "x")).topology == "points"
    assert only_draw(write(tmp_path / "a.stl", binary_stl([TRIANGLE]))).topology == "triangles"


def test_a_wrong_registration_is_refused(tmp_path, own_registry):
    with pytest.raises(ValueError, match="extension"):
        register_reader("*.xyz", print)
    with pytest.raises(TypeError, match="function"):
        register_reader(".xyz", "reader")
    register_reader(".xyz", lambda source: None)
    with pytest.raises(TypeError, match="must return a Node"):
        load(write(tmp_path / "scan.xyz", "x"))


def test_formats_and_their_libraries_are_imported_on_first_use():
    code = "import sys, vsgpy.io; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    lazy = {"PIL", "mapbox_earcut", "vsgpy.io.gltf", "vsgpy.io.obj", "vsgpy.io.ply", "vsgpy.io.stl"}
    lazy |= {"DracoPy", "meshopt", "trimesh", "httpx", "vsgpy.io.osgb", "vsgpy.io.tiles"}
    assert not lazy & set(loaded.split())


def test_an_open_file_is_not_taken_for_a_list_of_paths(tmp_path):
    with (
        write(tmp_path / "a.obj", "v 0 0 0\n").open() as file,
        pytest.raises(TypeError, match="an open file"),
    ):
        load(file)
