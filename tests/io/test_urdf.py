import re
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.inspection import corners, draws_of, only_draw, refusal, triangle_areas
from tests.io.robot_writers import (
    BOX,
    CORNER,
    QUAD,
    colored,
    dae,
    diffuse,
    effect,
    joint,
    link,
    mesh,
    robot_file,
    row_of,
    textured_dae,
    urdf,
)
from tests.io.writers import RED, TRIANGLE, Gltf, binary_stl, mesh_ply, obj_text, picture

STL, OBJ = binary_stl([TRIANGLE]), obj_text(TRIANGLE, [[0, 1, 2]])
BLUE = colored("0 0 1 1")


def bounds(path, **options):
    return vsg.summarize(vsg.load(path, **options)).bounds


def colors(robot):
    return [
        material.color for name in list(robot.links)[1:] for material in vsg.materials_of(robot.find(name))
    ]


@pytest.mark.parametrize(
    ("shape", "half", "volume"),
    [
        ('<box size="1 2 3"/>', [0.5, 1, 1.5], 6),
        ('<cylinder radius="2" length="3"/>', [2, 2, 1.5], 12 * np.pi),
        ('<sphere radius="3"/>', [3, 3, 3], 36 * np.pi),
        ('<capsule radius="3" length="2"/>', [3, 3, 4], 54 * np.pi),
    ],
)
def test_primitives_are_closed_centred_and_face_outwards(tmp_path, shape, half, volume):
    draw = only_draw(robot_file(tmp_path, link("a", shape)))
    areas = triangle_areas(draw)
    assert np.allclose(vsg.summarize(draw).bounds, [np.negative(half), half])
    assert np.allclose(areas.sum(axis=0), 0, atol=1e-5)
    assert (areas * corners(draw)[:, 0]).sum() / 3 == pytest.approx(volume, rel=0.01)
    facing = areas / np.linalg.norm(areas, axis=1, keepdims=True)
    assert (corners(draw, "normals") * facing[:, None]).sum(axis=2).min() > 0.99


def test_a_mesh_has_its_unit_then_its_scale_then_its_origin_but_not_its_up_axis(tmp_path):
    write(tmp_path / "a.dae", dae(asset='<unit meter="0.1"/><up_axis>Y_UP</up_axis>'))
    origin = '<origin xyz="0 0 5" rpy="0 0 1.5707963268"/>'
    path = robot_file(tmp_path, link("a", mesh("a.dae", "-2 3 1"), origin))
    assert np.allclose(bounds(path), [[-0.3, -0.2, 5], [0, 0, 5]]) and vsg.load(path).up == (0, 0, 1)


def test_only_visuals_are_read_and_of_a_mesh_only_its_surfaces(tmp_path):
    write(tmp_path / "a.dae", dae(QUAD + f"<lines>{CORNER}<p>0 1</p></lines>"))
    gltf = Gltf()
    gltf.show()
    gltf.light(type="point")
    write(tmp_path / "b.glb", gltf.glb())
    collision = f"</visual><collision><geometry>{mesh('lost.stl')}</geometry></collision><visual>"
    robot = vsg.load(row_of(tmp_path, (mesh("a.dae"), collision), (mesh("b.glb", "2"),)))
    assert [draw.primitive_count for draw in draws_of(robot)] == [2, 1]
    with pytest.raises(ValueError, match="no node named 'fill'"):
        robot.find("fill")


def test_materials_are_inline_or_named_anywhere(tmp_path):
    uses = [colored("0 1 0 0.5", "steel"), '<material name="steel"/>', '<material name="late"/>']
    uses += [colored("255 0 255 1", "late"), colored("1 1 0 1"), BLUE, '<material name="lost"/>']
    path = row_of(tmp_path, *((BOX, use) for use in uses))
    robot = vsg.load(
        write(path, path.read_text().replace("</robot>", colored("1 0 0 1", "steel") + "</robot>"))
    )
    magenta, grey = (1, 0, 1, 1), (0.8, 0.8, 0.8, 1)
    assert colors(robot) == [(0, 1, 0, 0.5), (1, 0, 0, 1), magenta, magenta, (1, 1, 0, 1), (0, 0, 1, 1), grey]
    assert robot.facts["undefined_materials"] == ["lost"]


def test_a_colour_goes_only_on_a_mesh_that_has_no_material(tmp_path):
    gltf = Gltf()
    gltf.show()
    bare = {"a.stl": STL, "a.obj": OBJ, "a.ply": mesh_ply("ascii", TRIANGLE, [[0, 1, 2]]), "a.dae": dae()}
    bare |= {"a.glb": gltf.glb(), "b.stl": binary_stl([TRIANGLE], attributes=0xFC00)}
    own = {"c.dae": dae(libraries=effect(diffuse("1 0 0 1"))), "c.obj": "mtllib c.mtl\nusemtl red\n" + OBJ}
    write(tmp_path / "c.mtl", "newmtl red\nKd 1 0 0\n")
    links = [(mesh(write(tmp_path / name, data).name), BLUE) for name, data in (bare | own).items()]
    robot = vsg.load(row_of(tmp_path, *links))
    assert colors(robot) == [(0, 0, 1, 1)] * len(bare) + [(1, 0, 0, 1)] * len(own)
    assert all(draw.colors is None for draw in draws_of(robot))


def test_the_colours_of_facets_show_where_the_urdf_has_none(tmp_path):
    write(tmp_path / "a.stl", binary_stl([TRIANGLE], attributes=0xFC00))
    painted, own = draws_of(vsg.load(row_of(tmp_path, (mesh("a.stl"), BLUE), (mesh("a.stl"),))))
    assert painted.colors is None and own.colors.tolist() == [RED] * 3


def test_a_texture_goes_on_what_has_uvs(tmp_path):
    write(tmp_path / "pkg/wood.png", picture([[RED]]))
    write(tmp_path / "pkg/a.stl", STL)
    wood = (
        '<material name="wood"><color rgba="0 0 1 1"/><texture filename="package://pkg/wood.png"/></material>'
    )
    path = row_of(tmp_path / "pkg", (BOX, wood), (mesh("a.stl"), wood))
    box, part = vsg.materials_of(vsg.load(path))
    assert (box.texture.pixels.tolist(), box.color) == ([[RED]], (1, 1, 1, 1))
    assert (part.texture, part.color) == (None, (0, 0, 1, 1))
    (tmp_path / "pkg/wood.png").unlink()
    with pytest.warns(vsg.LoadWarning, match="wood.png.*missing"):
        assert colors(vsg.load(path)) == [(0, 0, 1, 1)] * 2


def test_meshes_and_their_textures_are_read_once(tmp_path, monkeypatch):
    files = {"a.stl": STL, "b.dae": textured_dae(), "c.dae": textured_dae(), "wood.png": picture([[RED]])}
    for name, data in files.items():
        write(tmp_path / "pkg" / name, data)
    uses = (mesh("a.stl"), BLUE), (mesh("package://pkg/a.stl", "-1 1 1"),), (mesh("b.dae"),), (mesh("c.dae"),)
    read, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path.name) or read_bytes(path))
    summary = vsg.summarize(vsg.load(row_of(tmp_path / "pkg", *uses)))
    assert sorted(read) == sorted([*files, "rig.urdf"])
    assert (summary.triangles, summary.meshes, summary.textures) == (6, 3, 1)


@pytest.fixture
def naming(tmp_path):
    """Writes a robot, deep in the package "pkg", that names one mesh."""
    for name in "secret", "pkg/top", "pkg/arm/meshes/a b", "pkg/arm/urdf/own/c", "other/d":
        write(tmp_path / f"{name}.stl", STL)
    (tmp_path / "pkg/link.stl").symlink_to(tmp_path / "secret.stl")
    return lambda name: robot_file(tmp_path / "pkg/arm/urdf", link("hand", mesh(name.format(tmp_path))))


@pytest.mark.parametrize(
    "name",
    [
        "package://pkg/top.stl",
        "package:///pkg/arm/meshes/a%20b.STL",
        "model://arm/meshes/a b.stl",
        "package://own/c.stl",
        r"..\meshes\a b.stl",
        "meshes/a b.stl",
        "file://{}/pkg/arm/meshes/a b.stl",
    ],
)
def test_names_of_a_mesh(naming, name):
    assert only_draw(naming(name)).primitive_count == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("package://pkg/lost.stl", "is missing"),
        ("package://other/d.stl", 'package "other".*packages='),
        ("package://pkg/../secret.stl", "outside"),
        ("package://../../../secret.stl", 'package ".."'),
        ("package://pkg/link.stl", "outside"),
        ("../../top.stl", "outside.*root="),
        ("file://{}/secret.stl", "outside"),
        ("http://127.0.0.1/a.stl", "does not use the network"),
    ],
)
def test_a_mesh_that_may_not_be_read_is_named(naming, name, message):
    text = refusal(naming(name))
    assert re.search(f'link "hand": the mesh .*{Path(name).name}.*{message}', text), text


def test_the_caller_may_allow_more(naming, tmp_path):
    assert only_draw(naming("../../top.stl"), root=tmp_path)
    for name in "package://other/d.stl", "package://pkg/d.stl", "{}/other/d.stl":
        assert only_draw(naming(name), packages=dict.fromkeys(("other", "pkg"), tmp_path / "other"))
    with pytest.raises(TypeError, match="packages must map"):
        vsg.load(naming("a.stl"), packages=[tmp_path])


def test_the_nearest_folder_of_that_name_is_the_package_also_from_inside_it(tmp_path, monkeypatch):
    write(tmp_path / "pkg/a.stl", binary_stl([2 * TRIANGLE]))
    write(tmp_path / "pkg/pkg/a.stl", STL)
    monkeypatch.chdir(robot_file(tmp_path / "pkg/pkg/urdf", link("a", mesh("package://pkg/a.stl"))).parent)
    assert bounds("rig.urdf").max() == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.stl", "promises"), ("a.mesh", "not supported"), ("rig.urdf", "not supported"), ("a.dae", "XML")],
)
def test_a_bad_mesh_is_named_with_its_link(tmp_path, name, message):
    write(tmp_path / name, STL[:-9])
    assert re.search(f'link "a": .*{name}: .*{message}', refusal(robot_file(tmp_path, link("a", mesh(name)))))


A, B, C = map(link, "abc")
AB, BC = joint("ab", "a", "b"), joint("bc", "b", "c")
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (urdf(A, B, C, AB, BC, joint("ca", "c", "a")), 'cycle of links: "a" > "b" > "c" > "a"'),
        (urdf(A, B, C, AB, BC, joint("cb", "c", "b")), 'joint "cb": link "b" has two parents.*cycle'),
        (urdf(A, B, joint("bb", "b", "b")), 'cycle of links: "b" > "b"'),
        (urdf(A, AB), 'joint "ab": its child is "b"'),
        (urdf(A, A), 'two links are named "a"'),
        (urdf(A, B, AB, AB), 'two joints are named "ab"'),
        (urdf(), "no links"),
        (urdf("<link/>"), "link 1: <link> has no name"),
        (urdf(A, B, joint("j", "a", "b", "ball")), 'joint "j": the type "ball" is not supported'),
        (urdf(A, B, joint("j", "a", "b", "revolute", '<axis xyz="0 0 0"/>')), "axis of joint 'j' is zero"),
        (urdf(A, B, joint("j", "a", "b", "revolute", '<mimic joint="j"/>')), "'j' mimics itself"),
        (urdf(A, B, joint("j", "a", "b", more='<origin xyz="1 2"/>')), 'joint "j": the xyz .* not "1 2"'),
        (urdf(link("a", '<box size="1 nan 1"/>')), 'link "a": the size of <box> must be finite'),
        (urdf(link("a", '<sphere radius="-1"/>')), 'link "a": the radius of <sphere> is negative'),
        (urdf(link("a", "<mesh/>")), 'link "a": <mesh> has no filename'),
        (urdf(link("a", BOX, colored("red", "paint"))), 'material "paint": the rgba'),
        (urdf(A, '<xacro:include filename="b.xacro"/>'), "<xacro:include>.*expanded first"),
        (urdf(link("a", '<sphere radius="${r}"/>')), "xacro file.*expanded first"),
        (urdf(link("a", mesh("$(find pkg)/a.stl"))), "xacro file.*expanded first"),
        ('<robot xmlns:x="http://ros.org/wiki/xacro"><x:arm/></robot>', "expanded first"),
        (urdf(A)[:-5], "line 4: .*cut short"),
        ("<sdf/>", 'not a URDF file: its root element is "sdf"'),
        ('<?xml version="1.0" encoding="Shift_JIS"?><robot/>', "encoding is not supported"),
        (f'<!DOCTYPE robot [<!ENTITY e0 "ha">{LAUGHS}]><robot name="&e12;"/>', "DOCTYPE"),
        ('<!DOCTYPE robot [<!ENTITY e SYSTEM "rig.urdf">]><robot>&e;</robot>', "DOCTYPE"),
        ('<!DOCTYPE robot SYSTEM "rig.urdf"><robot/>', "DOCTYPE"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(tmp_path, text, message):
    assert re.search(message, refusal(write(tmp_path / "rig.urdf", text)))


def test_a_xacro_file_is_known_by_its_name(tmp_path):
    assert "expanded first" in refusal(write(tmp_path / "rig.urdf.xacro", urdf(A)))


def test_what_ros_lets_pass_loads(tmp_path):
    gazebo = '<gazebo><sensor:camera file="$(find pkg)"/><link name="x"/></gazebo>'
    text = urdf(link("a", '<box size="0,5 1 1"/>'), "<!-- ${r} -- caf\xe9 <xacro:if> -->", gazebo)
    text = "\n<!-- A licence -->\n" + text.replace("<robot", '<robot xmlns:xacro="http://ros.org/wiki/xacro"')
    assert bounds(write(tmp_path / "rig.urdf", text.encode("latin-1")))[1].tolist() == [0.25, 0.5, 0.5]


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        ([A, B], 'no joint connects the links "a", "b"'),
        ([A, B, joint("j", "a", "b", "revolute", '<mimic joint="lost"/>')], 'mimic "lost" stay still'),
        ([A, link("b", "<cone/>"), AB], '"cone", which is not supported'),
    ],
)
def test_warnings(tmp_path, elements, message):
    with pytest.warns(vsg.LoadWarning, match=message):
        robot = vsg.load(robot_file(tmp_path, *elements))
    assert np.array_equal(vsg.pose_in(robot, robot.find("b")), np.eye(4))


def test_the_warnings_of_many_meshes_are_cut_short(tmp_path):
    paths = [write(tmp_path / f"{n}.obj", "mtllib lost.mtl\n" + OBJ) for n in range(9)]
    with pytest.warns(vsg.LoadWarning) as caught:
        vsg.load(row_of(tmp_path, *((mesh(path.name),) for path in paths)))
    assert len(caught) == 6 and "0.obj" in str(caught[0].message) and "4 more" in str(caught[-1].message)


def test_progress_rises_through_the_meshes(tmp_path):
    fractions = []
    links = [(mesh(write(tmp_path / f"{n}.stl", STL).name),) for n in range(2)]
    vsg.load(row_of(tmp_path, *links), progress=fractions.append)
    assert fractions == sorted(fractions) and {0, 0.25, 0.5, 0.75, 1} == set(fractions)


def test_any_damaged_value_gives_a_robot_or_a_load_error(tmp_path):
    write(tmp_path / "a.stl", STL)
    more = '<origin xyz="1 0 0" rpy="0 1 0"/><axis xyz="0 0 1"/><limit lower="-1" upper="1"/>'
    follower = joint("k", "b", "c", "prismatic", '<mimic joint="j" multiplier="2" offset="1"/>')
    links = link("a", '<capsule radius="1" length="2"/>', BLUE), link("b", mesh("a.stl")), C
    text, loaded = urdf(*links, joint("j", "a", "b", "revolute", more), follower), 0
    for value in re.finditer(r'(?<==")[^"]*| \w+="[^"]*"', text), re.finditer(r"<\w+[^<>]*/>|\d", text):
        for each in value:
            for damage in "", "0", "nan", "9e29", "package://":
                path = write(tmp_path / "rig.urdf", text[: each.start()] + damage + text[each.end() :])
                with (
                    suppress(vsg.LoadError),
                    warnings.catch_warnings(action="ignore", category=vsg.LoadWarning),
                ):
                    loaded += bool(vsg.load(path))
    assert loaded > 20
