import runpy
import shutil
import zipfile

import vsgpy as vsg
from tests.programs import ROOT, python, succeeded


def test_the_wheel_alone_renders(tmp_path):
    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT).check_returncode()
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    program = """
import vsgpy as vsg
from vsgpy.scene.fonts import default_font
with vsg.Renderer(8, 8) as renderer:
    assert b"view_position" in (vsg.shader_include_dir() / "vsgpy.glsl").read_bytes()
    assert default_font().is_file() and default_font().with_name("LICENSE").is_file()
    print(vsg.__file__, renderer.render(vsg.VertexIndexDraw([[0, 0, 0], [1, 0, 0], [0, 1, 0]])).stats.triangles)
"""
    assert succeeded(python("-c", program, cwd=tmp_path)).strip() == f"{tmp_path / 'vsgpy' / '__init__.py'} 1"


def test_the_shader_check_notices_an_edit(tmp_path):
    stale = runpy.run_path(str(ROOT / "scripts/build_shaders.py"))["stale"]
    for folder in "shaders", "examples/shaders", "vsgpy/shaders":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    assert stale(tmp_path) == []
    with (tmp_path / "examples/shaders/contours.frag").open("a") as source:
        source.write("\n")
    assert stale(tmp_path) == ["examples/shaders/contours.frag.spv"]
    (tmp_path / "vsgpy/shaders/vsgpy.glsl").write_text("")
    assert "vsgpy.glsl" in stale(tmp_path)


def test_every_public_name_exists():
    assert all(hasattr(vsg, name) for name in vsg.__all__) and "MockDevice" in vsg.__all__
