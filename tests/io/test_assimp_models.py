"""The models of Debian's assimp-testmodels, against what its `assimp` program makes of them."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.inspection import draws_of, refusal, triangle_areas

MODELS = Path("/usr/share/assimp/models")
NO_REFERENCE = {
    *("cameras.dae", "lights.dae"),  # they have no mesh, and assimp makes one up
    *("cube_UTF16LE.dae", "library_animation_clips.dae"),  # assimp 5.2 cannot read them
    "transparentTest.fbx",  # damaged: its zero bytes have become spaces
}
MESHES = [
    path
    for folder in ("3MF", "Collada", "FBX")
    for path in sorted((MODELS / folder).rglob("*"))
    if path.suffix.lower() in (".3mf", ".dae", ".zae", ".fbx") and path.name not in NO_REFERENCE
]


def triangles_by_assimp(path, folder):
    """From its polygons, since its versions differ in whether they keep triangles of no area."""
    subprocess.run(["assimp", "dump", path, folder / "a.assxml"], check=True, capture_output=True)
    text = (folder / "a.assxml").read_text("latin-1")
    meshes = [re.findall(r'<Face num="(\d+)"', mesh) for mesh in text.split("<Mesh ")[1:]]
    placed = " ".join(re.findall(r"<MeshRefs[^>]*>([^<]*)", text)).split()
    return sum(max(int(corners) - 2, 0) for number in placed for corners in meshes[int(number)])


def test_the_models_are_installed():
    assert len(MESHES) > 40


@pytest.mark.filterwarnings("ignore:.*loaded without the (texture|material):vsgpy.LoadWarning")
@pytest.mark.parametrize("path", MESHES, ids=lambda path: path.name)
def test_triangle_counts(path, tmp_path):
    assert vsg.summarize(vsg.load(path)).triangles == triangles_by_assimp(path, tmp_path) > 0


def test_the_house_has_every_element():
    path = MODELS / "IFC/AC14-FZK-Haus.ifc"
    kinds = "WALLSTANDARDCASE|SLAB|BEAM|COLUMN|DOOR|WINDOW|STAIR|RAILING|FURNISHINGELEMENT"
    elements, model = (
        re.findall(rf"= ?(IFC(?:{kinds}))\('([^']+)'", path.read_text("latin-1")),
        vsg.load(path),
    )
    assert len(elements) > 100
    for ifc_class, guid in elements:
        element = model.find(guid)
        assert element.ifc_class.upper() == ifc_class
        assert sum(np.abs(triangle_areas(draw)).sum() for draw in draws_of(element)) > 0.01


def test_a_cut_binary_fbx_is_refused(tmp_path):
    data = (MODELS / "FBX/box.fbx").read_bytes()
    for end in 30, len(data) // 2, data.rindex(b"\x0bConnections") - 12:
        refusal(write(tmp_path / "a.fbx", data[:end]))
