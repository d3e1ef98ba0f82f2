"""Names that the output's encoding lacks, as with a Windows code page, and names that are valid in none."""

import json
import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress

import pytest

from tests.programs import environment

TRIANGLE = "o café 模型\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
NAMES = {"模型": r"\u6a21\u578b", os.fsdecode(b"caf\xe9"): r"caf\udce9"}

SLOW_READER = """
import sys, time, vsgpy as vsg
from vsgpy.cli import main

def read(source):
    while not source.path.with_suffix(".seen").exists():
        source.progress(time.monotonic() % 1)
        time.sleep(0.01)
    return vsg.Group()

vsg.register_reader(".slow", read)
main(["info", sys.argv[1]])
"""


def vsgpy(*arguments, encoding="cp1252", **changes):
    """Its status, stdout and stderr, which must be valid in the encoding."""
    command = [sys.executable, "-m", "vsgpy", *map(str, arguments)]
    result = subprocess.run(
        command, env=environment(PYTHONIOENCODING=encoding, **changes), capture_output=True
    )
    return result.returncode, result.stdout.decode(encoding), result.stderr.decode(encoding)


@pytest.fixture(params=NAMES, ids=["chinese", "invalid"])
def model(request, tmp_path):
    path = tmp_path / f"{request.param}.obj"
    path.write_text(TRIANGLE, encoding="utf-8")
    return path


def test_info_escapes_only_what_the_code_page_lacks(model):
    status, output, errors = vsgpy("info", model)
    assert (status, errors) == (0, "")
    assert f'"{NAMES[model.stem]}.obj"' in output and r'"café \u6a21\u578b"' in output
    assert r"caf\xe9 模型" in vsgpy("info", model, encoding="cp932")[1]
    assert "café 模型" in vsgpy("info", model, encoding="utf-8")[1]


def test_json_keeps_every_character(tmp_path):
    camera = {"name": "相机 🎥", "type": "perspective", "perspective": {"yfov": 1, "znear": 1}}
    scene = {"scenes": [{"nodes": [0]}], "nodes": [{"camera": 0}], "cameras": [camera]}
    (tmp_path / "a.gltf").write_text(json.dumps(scene | {"asset": {"version": "2.0"}}))
    assert json.loads(vsgpy("info", tmp_path / "a.gltf", "--json")[1])["cameras"] == ["相机 🎥"]


def test_render_view_and_batch_take_such_names(model, tmp_path, display):
    picture = model.with_suffix(".png")
    assert vsgpy("render", model, "-o", picture, "--size", "8x8") == (0, "", "") and picture.exists()
    assert vsgpy("view", model, "--frames", 1, "--size", "64x64", DISPLAY=display) == (0, "", "")
    status, output, _ = vsgpy("batch", model, "-o", tmp_path / "out", "--size", "8x8", "--views", 1)
    assert status == 0 and output.startswith("1 rendered")


def test_warnings_and_errors_name_the_file(model):
    model.write_text("mtllib 材质.mtl\nusemtl a\n" + TRIANGLE, encoding="utf-8")
    status, _, warning = vsgpy("info", model)
    assert status == 0 and r"\u6750\u8d28.mtl" in warning and warning.count("\n") == 1
    model.unlink()
    status, _, error = vsgpy("info", model)
    assert status == 1 and NAMES[model.stem] in error and error.count("\n") == 1


def test_a_progress_bar_on_a_terminal(model):
    path = model.rename(model.with_suffix(".slow"))
    terminal, its_end = pty.openpty()
    termios.tcsetwinsize(its_end, (24, 100))
    command, variables = [sys.executable, "-c", SLOW_READER, path], environment(PYTHONIOENCODING="cp1252")
    shown = ""
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=its_end) as process:
        os.close(its_end)
        with os.fdopen(terminal, "rb", 0) as screen, suppress(OSError):  # which is how a terminal ends
            while printed := screen.read(4096):
                shown += printed.decode("cp1252")
                path.with_suffix(".seen").touch()
    assert process.returncode == 0 and NAMES[model.stem] in shown and "%" in shown
