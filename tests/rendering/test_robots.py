import numpy as np

import vsgpy as vsg
from tests.files import write
from tests.io.robot_writers import CORNER, colored, dae, joint, link, mesh, robot_file, row_of, source

ABOVE = vsg.Camera.orthographic((1, 0.5, 5), (1, 0.5, 0), (0, 1, 0), height=4)


def twins(folder):
    """One square in red, and mirrored in blue."""
    normals = '<input semantic="NORMAL" source="#n" offset="0"/>'
    square = f"<triangles>{CORNER}{normals}<p>0 1 2 0 2 3</p></triangles>"
    write(folder / "a.dae", dae(square, sources=source("n", "0 0 1 " * 4)))
    return vsg.load(
        row_of(folder, (mesh("a.dae"), colored("1 0 0 1")), (mesh("a.dae", "-1 1 1"), colored("0 0 1 1")))
    )


def test_links_that_share_a_mesh_have_their_own_colours_and_masks(tmp_path, renderer):
    robot = twins(tmp_path)
    frame = renderer.render(robot, ABOVE, ("color", "id", "normal"))
    for name, channel in ("l0", 0), ("l1", 2):
        mask = frame.mask(robot.find(name))
        assert mask.sum() == 16 * 16 and (frame.color[mask][:, :3].argmax(axis=1) == channel).all()
        assert np.allclose(frame.normal[mask], (0, 0, 1), atol=0.01)


def test_worlds_colour_one_of_the_links_that_share_a_mesh(tmp_path, renderer):
    worlds = vsg.Worlds(robot := twins(tmp_path), 2)
    worlds.set_colors(robot.visuals("l1"), [[(0, 1, 0)], [(1, 0, 0)]])
    colors = renderer.render_views(worlds, vsg.Cameras.of([ABOVE] * 2)).color
    assert colors[:, 32, (24, 40), :3].argmax(axis=2).tolist() == [[0, 1], [0, 0]]


def test_each_world_is_drawn_with_its_own_joints(tmp_path, renderer):
    slide = joint("lift", "base", "plate", "prismatic", '<axis xyz="0 0 1"/>')
    robot = vsg.load(robot_file(tmp_path, link("base"), link("plate", '<box size="9 9 2"/>'), slide))
    robot.set_joints([[0], [1], [2.5]], worlds := vsg.Worlds(robot, 3))
    frames = renderer.render_views(worlds, vsg.Cameras.of([ABOVE] * 3), ("depth",))
    assert np.allclose(frames.depth[:, 32, 32], [4, 3, 1.5], rtol=1e-3)
