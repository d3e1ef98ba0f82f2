"""FBX, 3MF, STEP and IFC on a server."""

import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.cad_writers import Fbx, Step, ifc_room, step_table, three_mf
from tests.io.writers import RED, picture


def assembly_of(file):
    step = Step()
    step.place(step.product("whole"), step.elsewhere("part", file), (0, 0, 0))
    return step.text().encode()


def test_each_loads_with_what_it_refers_to(server):
    fbx = Fbx()
    fbx.square(node := fbx.node("square"))
    fbx.texture(fbx.material(node), r"maps\wood.png")
    server.files |= {"a.fbx": fbx.text().encode(), "maps/wood.png": picture([[RED]]), "a.3mf": three_mf()}
    server.files |= {"a.step": assembly_of(r"parts\\b.stp"), "parts/b.stp": step_table().encode()}
    server.files["a.ifc"] = ifc_room().text().encode()
    found = [
        vsg.summarize(vsg.load(f"{server.origin}/a.{suffix}")) for suffix in ("fbx", "3mf", "step", "ifc")
    ]
    assert [(each.triangles, each.textures) for each in found] == [(2, 1), (2, 0), (60, 0), (68, 0)]


def test_a_remote_assembly_never_reads_a_local_part(server, tmp_path):
    server.files["a.step"] = assembly_of(write(tmp_path / "b.stp", step_table()))
    with pytest.raises(vsg.LoadError, match=r"b\.stp"):
        vsg.load(f"{server.origin}/a.step", root=tmp_path)
