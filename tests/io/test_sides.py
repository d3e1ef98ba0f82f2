"""Faces that lie back to back show each side's own look."""

import numpy as np
import pytest
import trimesh

import vsgpy as vsg
from tests.files import write
from tests.io.inspection import draws_of
from tests.io.writers import BLUE, RED, binary_stl, obj_text, picture, ply
from vsgpy.io import from_trimesh
from vsgpy.io.sides import HAND_MADE, back_to_back, may_be_backed

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
POINTS = obj_text([*SQUARE, *SQUARE], [])
FRONT, BACK = [[0, 1, 2], [0, 2, 3]], [[3, 2, 1], [3, 1, 0]]
XYZ, RGB, INDICES = (
    "float x, float y, float z",
    "uchar red, uchar green, uchar blue",
    "list uchar int vertex_indices",
)


def two_materials(folder, front, back):
    write(folder / "a.mtl", "newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 0 1\n")
    return write(folder / "a.obj", f"mtllib a.mtl\n{POINTS}usemtl a\n{front}\nusemtl b\n{back}\n")


def seen_from_both_sides(model):
    """The channel that is strongest in every covered pixel, from the front and from behind."""
    seen = []
    with vsg.Renderer(32, 32) as renderer:
        for z in 3, -3:
            middle = renderer.render(model, vsg.Camera.look_at((0.4, 0.3, z), (0, 0, 0))).color[
                9:23, 9:23, :3
            ]
            seen += np.unique(middle.argmax(axis=2)).tolist()
    return [["red", "green", "blue"][channel] for channel in seen]


@pytest.mark.parametrize(
    ("front", "back"),
    [
        ("f 1 2 3\nf 1 3 4", "f 3 2 1\nf 1 4 3"),
        ("f 1 2 3 4", "f 4 3 2 1"),
        ("o front\nf 1 2 3 4", "o back\nf 6 5 8 7"),
        ("f 1 2 3\nf 1 3 4", "f 4 3 2\nf 4 2 1"),
    ],
    ids=["triangles", "quads", "own vertices", "cut differently"],
)
def test_obj_materials(tmp_path, front, back):
    assert seen_from_both_sides(vsg.load(two_materials(tmp_path, front, back))) == ["red", "blue"]


def test_a_side_with_no_material_is_a_look_of_its_own(tmp_path):
    write(tmp_path / "a.mtl", "newmtl b\nKd 0 0 1\n")
    model = vsg.load(write(tmp_path / "a.obj", f"{POINTS}f 1 2 3 4\nusemtl b\nf 4 3 2 1\n"))
    assert [draw.material.double_sided for draw in draws_of(model)] == [False, False]


def test_two_parts_of_one_texture(tmp_path):
    write(tmp_path / "a.png", picture([[RED, BLUE]]))
    write(tmp_path / "a.mtl", "newmtl a\nmap_Kd a.png")
    text = POINTS + "vt 0.25 0\nvt 0.75 0\nusemtl a\nf 1/1 2/1 3/1 4/1\nf 4/2 3/2 2/2 1/2\n"
    assert seen_from_both_sides(vsg.load(write(tmp_path / "a.obj", text))) == ["red", "blue"]


def test_a_face_with_nothing_behind_it_keeps_both_sides(tmp_path):
    model = vsg.load(two_materials(tmp_path, "f 1 2 3\nv 0 0 5\nf 1 2 9", "f 3 2 1\nf 1 2 9"))
    sides = [(draw.material.double_sided, draw.positions.max()) for draw in draws_of(model)]
    assert sorted(sides) == [(False, 1), (False, 1), (True, 5), (True, 5)]


@pytest.mark.parametrize("kind", ["ply faces", "ply vertices", "stl", "trimesh faces", "trimesh scene"])
def test_other_readers(tmp_path, kind):
    if kind == "ply faces":
        faces = [[[0, 1, 2, 3], *RED[:3]], [[3, 2, 1, 0], *BLUE[:3]]]
        elements = {"vertex": (XYZ, SQUARE), "face": (f"{INDICES}, {RGB}", faces)}
        model = vsg.load(write(tmp_path / "a.ply", ply("ascii", elements)))
    elif kind == "ply vertices":
        vertices = [[*point, *color[:3]] for color in (RED, BLUE) for point in SQUARE]
        elements = {
            "vertex": (f"{XYZ}, {RGB}", vertices),
            "face": (INDICES, [[[0, 1, 2, 3]], [[7, 6, 5, 4]]]),
        }
        model = vsg.load(write(tmp_path / "a.ply", ply("ascii", elements)))
    elif kind == "stl":
        words = [0xFC00, 0xFC00, 0x801F, 0x801F]
        model = vsg.load(write(tmp_path / "a.stl", binary_stl(SQUARE[FRONT + BACK], attributes=words)))
    elif kind == "trimesh faces":
        model = from_trimesh(trimesh.Trimesh(SQUARE, FRONT + BACK, face_colors=[RED, RED, BLUE, BLUE]))
    else:
        model = from_trimesh(trimesh.load_scene(two_materials(tmp_path, "f 1 2 3 4", "f 4 3 2 1")))
    assert seen_from_both_sides(model) == ["red", "blue"]


def test_a_small_doubled_part_of_a_textured_group(tmp_path):
    write(tmp_path / "a.png", picture([[RED, BLUE]]))
    write(tmp_path / "a.mtl", "newmtl a\nmap_Kd a.png")
    aside = "".join(f"v {x} 0 0\nv {x} 1 0\nv {x} 0 1\nf -1/1 -2/1 -3/1\n" for x in range(9, 19))
    text = POINTS + "vt 0.25 0\nvt 0.75 0\nusemtl a\nf 1/1 2/1 3/1 4/1\nf 4/2 3/2 2/2 1/2\n" + aside
    assert seen_from_both_sides(vsg.load(write(tmp_path / "a.obj", text))) == ["red", "blue"]


def fine_sheet(cells=130):
    """Its positions, the triangles of its front, and those of its back, which are cut the other way."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, cells + 1)] * 2)
    quads = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1) + np.array(
        [0, 1, cells + 2, cells + 1]
    )
    positions = np.stack([x, y, 0 * x], axis=-1).reshape(-1, 3)
    return positions, quads[:, FRONT].reshape(-1, 3), quads[:, BACK].reshape(-1, 3)


@pytest.mark.parametrize("kind", ["obj materials", "obj texture", "obj colours", "ply", "trimesh"])
def test_a_large_mesh_whose_sides_are_cut_differently(tmp_path, kind):
    positions, front, back = fine_sheet()
    assert len(front) + len(back) > HAND_MADE
    faces, colors = np.vstack([front, back + len(positions)]), np.repeat([RED, BLUE], len(positions), axis=0)
    mesh = trimesh.Trimesh(np.vstack([positions] * 2), faces, vertex_colors=colors, process=False)
    if kind in ("obj materials", "obj texture"):
        write(tmp_path / "a.png", picture([[RED, BLUE]]))
        write(tmp_path / "a.mtl", "newmtl 1\nKd 1 0 0\nnewmtl 2\nKd 0 0 1\nnewmtl both\nmap_Kd a.png")
        text = obj_text(positions, []) + "vt 0.25 0\nvt 0.75 0\n"
        for n, side in (1, front), (2, back):
            text += f"usemtl {n if kind == 'obj materials' else 'both'}\n"
            text += "".join(f"f {a}/{n} {b}/{n} {c}/{n}\n" for a, b, c in (side + 1).tolist())
        model = vsg.load(write(tmp_path / "a.obj", text))
    elif kind == "trimesh":
        model = from_trimesh(mesh)
    else:
        mesh.export(path := tmp_path / f"a.{kind[:3]}")
        model = vsg.load(path)
    assert seen_from_both_sides(model) == ["red", "blue"]


def test_a_scan_is_spared_the_search():
    ball = trimesh.creation.icosphere(6)
    assert not may_be_backed(ball.vertices, ball.faces)
    assert not may_be_backed(ball.triangles.reshape(-1, 3), np.arange(ball.faces.size).reshape(-1, 3), True)


@pytest.mark.parametrize("divisions", [1, 6])
def test_exactly_the_doubled_faces_of_a_solid_are_found(divisions):
    ball = trimesh.creation.icosphere(divisions)
    positions = ball.vertices + np.array([4e6, 5e6, 0])
    assert back_to_back(positions, ball.faces) is None
    assert (len(ball.faces) > HAND_MADE) == (divisions == 6)
    doubled = np.random.default_rng(1).random(len(ball.faces)) < 0.3
    backed = back_to_back(positions, np.concatenate([ball.faces, ball.faces[doubled][:, [1, 0, 2]]]))
    assert backed.tolist() == [*doubled, *[True] * doubled.sum()]
