"""A robot on a server."""

import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.robot_writers import joint, link, mesh, robot_file, textured_dae, urdf
from tests.io.writers import RED, TRIANGLE, binary_stl, picture

STL = binary_stl([TRIANGLE])


def test_its_package_is_a_folder_of_its_url(server):
    links = link("a", mesh("package://pkg/meshes/a.dae")), link("b", mesh("../meshes/b.stl"))
    server.files["pkg/urdf/rig.urdf"] = urdf(*links, joint("j", "a", "b")).encode()
    meshes = {"a.dae": textured_dae().encode(), "wood.png": picture([[RED]]), "b.stl": STL}
    server.files |= {f"pkg/meshes/{name}": data for name, data in meshes.items()}
    summary = vsg.summarize(vsg.load(f"{server.origin}/pkg/urdf/rig.urdf"))
    assert (summary.triangles, summary.textures, len(server.requests)) == (3, 1, 4)


@pytest.mark.parametrize("name", ["package://pkg/a.stl", "file://{}/a.stl", "{}/a.stl"])
def test_it_never_reads_a_local_file(server, tmp_path, name):
    write(tmp_path / "a.stl", STL)
    server.files["rig.urdf"] = urdf(link("a", mesh(name.format(tmp_path)))).encode()
    with pytest.raises(vsg.LoadError, match=r"a\.stl"):
        vsg.load(f"{server.origin}/rig.urdf", root=tmp_path, packages={"pkg": tmp_path})


def test_a_local_one_reaches_only_an_origin_that_is_allowed(server, tmp_path):
    server.files["a.stl"] = STL
    path = robot_file(tmp_path, link("a", mesh(f"{server.origin}/a.stl")))
    with pytest.raises(vsg.LoadError, match="does not use the network"):
        vsg.load(path)
    assert not server.requests
    assert vsg.summarize(vsg.load(path, allow_origins=[server.origin])).triangles == 1
