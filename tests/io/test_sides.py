"""Faces that lie back to back show each side's own look."""

import numpy as np
import pytest
import trimesh

import vsgpy as vsg
from tests.io.inspection import draws_of
from tests.io.writers import BLUE, RED, binary_stl, obj_text, picture, ply, write
from vsgpy.io import from_trimesh
from vsgpy.io.sides import HAND_MADE, back_to_back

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


@pytest.mark.parametrize("divisions", [1, 6])
def test_exactly_the_doubled_faces_of_a_solid_are_found(divisions):
    ball = trimesh.creation.icosphere(divisions)
    positions = ball.vertices + np.array([4e6, 5e6, 0])
    assert back_to_back(positions, ball.faces) is None
    assert (len(ball.faces) > HAND_MADE) == (divisions == 6)
    doubled = np.random.default_rng(1).random(len(ball.faces)) < 0.3
    backed = back_to_back(positions, np.concatenate([ball.faces, ball.faces[doubled][:, [1, 0, 2]]]))
    assert backed.tolist() == [*doubled, *[True] * doubled.sum()]
