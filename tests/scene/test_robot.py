"""Posing a robot, against forward kinematics that scipy works out joint by joint."""

import copy
import pickle
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import vsgpy as vsg
from tests.files import write
from tests.io.robot_writers import BOX, dae, joint, link, mesh, robot_file

# child: (joint, parent, type, the joint that it mimics), with a follower before its leader
JOINTS = {
    "tip": ("curl", "finger", "revolute", "grip"),
    "upper": ("shoulder", "base", "continuous", None),
    "lower": ("elbow", "upper", "revolute", None),
    "hand": ("wrist", "lower", "fixed", None),
    "finger": ("grip", "hand", "prismatic", "slide"),
    "thumb": ("slide", "hand", "prismatic", None),
    "drone": ("free", "base", "floating", None),
}
NAMES = ["shoulder", "elbow", "slide", "free"]
NUMBERS = dict(zip(JOINTS, np.random.default_rng(1).uniform(-2, 2, (len(JOINTS), 3, 3)), strict=True))


@pytest.fixture
def robot(tmp_path):
    elements = [link("base")]
    for child, (name, parent, kind, leader) in JOINTS.items():
        xyz, rpy, axis = (" ".join(map(repr, row)) for row in NUMBERS[child].tolist())
        more = f'<origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/><limit lower="-0.1" upper="0.2"/>'
        more += f'<mimic joint="{leader}" multiplier="-2" offset="0.3"/>' if leader else ""
        elements += [link(child, BOX), joint(name, parent, child, kind, more)]
    return vsg.load(robot_file(tmp_path, *elements))


def expected(name, values):
    if name == "base":
        return np.eye(4)
    values = dict.fromkeys([*NAMES, "wrist"], 0) | values
    values["grip"] = -2 * values["slide"] + 0.3
    values["curl"] = -2 * values["grip"] + 0.3
    (own, parent, kind, _), (xyz, rpy, axis) = JOINTS[name], NUMBERS[name]
    origin, motion, step = vsg.translate(xyz), np.eye(4), values[own] * axis / np.linalg.norm(axis)
    origin[:3, :3] = Rotation.from_euler("xyz", rpy).as_matrix()
    if kind == "prismatic":
        motion[:3, 3] = step
    elif kind != "floating":
        motion[:3, :3] = Rotation.from_rotvec(step).as_matrix()
    return expected(parent, values) @ origin @ motion


def assert_posed(robot, values):
    for name in JOINTS:
        assert np.allclose(vsg.pose_in(robot, robot.find(name)), expected(name, values), atol=1e-12), name


def assert_worlds_posed(robot, worlds, table):
    for name in JOINTS:
        poses = [expected(name, dict(zip(NAMES, row, strict=True))) for row in table]
        assert np.allclose(worlds.pose(robot.find(name)), poses, atol=1e-12), name


def test_it_loads_at_zero_with_its_limits(robot):
    assert isinstance(robot, vsg.Robot) and robot.joint_names == NAMES
    assert robot.joint_limits.tolist() == [[-np.inf, np.inf], [-0.1, 0.2], [-0.1, 0.2], [-np.inf, np.inf]]
    assert_posed(robot, {})


def test_values_are_never_clamped_and_those_not_named_stay(robot):
    robot.set_joints(values := np.array([7.0, -3, 2, 1]))
    values[:] = 0
    assert_posed(robot, {"shoulder": 7, "elbow": -3, "slide": 2})
    robot.set_joints({"slide": np.float32(-0.5)})
    robot.set_joints({})
    assert_posed(robot, {"shoulder": 7, "elbow": -3, "slide": -0.5})
    assert robot.joint_values.tolist() == [7, -3, -0.5, 1]


def test_the_links_of_fixed_and_floating_joints_stay_where_they_are_put(robot):
    for name in "base", "hand", "drone":
        robot.find(name).matrix = vsg.translate((1, 2, 3))
    robot.set_joints([1, 1, 1, 1])
    assert all(robot.find(name).matrix[2, 3] == 3 for name in ("base", "hand", "drone"))


def test_each_world_has_its_own_values_and_the_robot_keeps_its_own(robot):
    worlds, table = vsg.Worlds(vsg.Group([robot]), 5), np.random.default_rng(2).uniform(-4, 4, (5, 4))
    robot.set_joints(table, worlds)
    assert_worlds_posed(robot, worlds, table)
    table[:, 2], table[:, 0] = np.arange(5), 0.5
    robot.set_joints({"slide": np.arange(5), "shoulder": 0.5}, worlds)
    assert_worlds_posed(robot, worlds, table)
    assert_posed(robot, {})


def test_a_joint_that_the_worlds_were_not_given_follows_the_robot(robot):
    robot.set_joints({"elbow": [1, 2]}, worlds := vsg.Worlds(robot, 2))
    robot.set_joints({"elbow": 9, "slide": 3})
    assert_worlds_posed(robot, worlds, [[0, 1, 3, 0], [0, 2, 3, 0]])


@pytest.mark.parametrize(
    ("values", "count", "message"),
    [
        ({"elbow": 1, "knee": 1}, 0, "rig.urdf has no joint named 'knee': it has 'shoulder', 'elbow'"),
        ({"wrist": 1}, 0, "'wrist' is fixed"),
        ({"curl": 1}, 0, "'curl' mimics 'grip'"),
        ({"elbow": [1, 2]}, 0, "'elbow' must be one number"),
        ({"elbow": "1"}, 0, "'elbow' must hold real numbers"),
        ([1, np.nan, 1, 1], 0, "'elbow' is not a finite"),
        ([1, 2], 0, r"shape \(4,\).*not \(2,\)"),
        (np.ones((3, 4)), 0, "pass worlds"),
        (np.ones((4, 3)), 3, r"shape \(3, 4\).*not \(4, 3\)"),
        ({"elbow": [1, 2]}, 3, r"'elbow' must be one number or \(3,\)"),
        ({"slide": [0, 0, np.inf]}, 3, "'slide' in world 2"),
    ],
)
def test_bad_values_are_named_and_change_nothing(robot, values, count, message):
    worlds = vsg.Worlds(robot, count) if count else None
    with pytest.raises(ValueError, match=message):
        robot.set_joints(values, worlds)
    assert_posed(robot, {})
    assert not robot.joint_values.any() and not (worlds and worlds.matrices)


def test_worlds_of_another_scene_are_refused(robot):
    with pytest.raises(ValueError, match="is not in the scene"):
        robot.set_joints({"elbow": 1}, vsg.Worlds(vsg.Group(), 2))


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda robot: pickle.loads(pickle.dumps(robot))])
def test_a_copy_is_posed_by_itself(robot, copied):
    (twin := copied(robot)).set_joints({"slide": 1})
    assert_posed(twin, {"slide": 1})
    assert_posed(robot, {})


def test_a_robot_with_no_joints(tmp_path):
    robot = vsg.load(robot_file(tmp_path, link("a", BOX)))
    robot.set_joints([])
    robot.set_joints(np.zeros((2, 0)), vsg.Worlds(robot, 2))
    assert robot.joint_limits.shape == (0, 2)


def test_a_long_chain_of_mimics(tmp_path):
    mimics = ["", *(f'<mimic joint="j{n}"/>' for n in range(1499))]
    joints = [joint(f"j{n}", n, n + 1, "prismatic", mimic) for n, mimic in enumerate(mimics)]
    robot = vsg.load(robot_file(tmp_path, *map(link, range(1501)), *reversed(joints)))
    robot.set_joints([2])
    assert vsg.pose_in(robot, robot.find("1500"))[0, 3] == 3000
    with pytest.raises(ValueError, match="did you mean '1500'"):
        robot.find("1500x")


def test_cameras_follow_a_link(robot):
    hand, mounted = robot.find("hand"), vsg.Camera.look_at((0, 0, 0.1), (0, 0, 1))
    robot.set_joints({"elbow": [0, 1]}, worlds := vsg.Worlds(robot, 2))
    robot.set_joints({"elbow": 1})
    ahead = expected("hand", {"elbow": 1})[:3] @ (0, 0, 2, 1)
    for camera in (
        mounted.moved(vsg.pose_in(robot, hand)),
        vsg.Cameras.of([mounted]).moved(worlds.pose(hand))[1],
    ):
        assert np.allclose(camera.project(ahead, (9, 9)), 4)


def test_a_link_is_found_before_a_node_of_a_mesh(tmp_path):
    write(tmp_path / "a.dae", dae())
    names = ["a", *"bcdefg", "part"]
    joints = [joint(child, parent, child) for parent, child in pairwise(names)]
    path = robot_file(tmp_path, link("a", mesh("a.dae")), *map(link, names[1:]), *joints)
    both = vsg.load([tmp_path / "a.dae", path])
    robot = both.find("rig.urdf")
    assert both.find("part") is robot.find("part") is robot.links["part"]
    assert isinstance(robot.find("square"), vsg.VertexIndexDraw)
    assert vsg.summarize(vsg.Group(robot.visuals("a"))).triangles == 2 and robot.visuals("b") == []


def test_any_model_finds_a_transform_first_and_then_the_nearest():
    deep, near = vsg.MatrixTransform(name="wheel"), vsg.Group(name="axle")
    model = vsg.Model([vsg.Group([vsg.Group([deep], name="axle")], name="wheel"), near], name="car")
    assert model.find("wheel") is deep and model.find("axle") is near
    with pytest.raises(ValueError, match="car has no node named 'door': it has 'wheel', 'axle'"):
        model.find("door")
