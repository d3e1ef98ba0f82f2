"""Skins, morph targets and animations."""

import pickle

import numpy as np
import pytest

from tests.io.inspection import draws_of, only_draw, refusal
from tests.io.writers import TRIANGLE, Gltf
from vsgpy.io import load
from vsgpy.scene import rotate, scale, summarize, translate

STILL, QUARTER_TURN_ABOUT_Z = [0, 0, 0, 1], [0, 0, 0.5**0.5, 0.5**0.5]
HAND, ARM, BODY = range(3)
AT_REST = np.array([[0, 0, 5], [0, 1, 7], [-0.8, 0.2, 6.6]])


@pytest.fixture
def gltf():
    return Gltf()


def posed(node):
    return [draw.deformation.posed_positions() for draw in draws_of(node)]


def morphed(gltf):
    gltf.show(targets=[{"POSITION": gltf.accessor([offset] * 3)} for offset in ([2, 0, 0], [0, 0, 4])])
    gltf.json["meshes"][0]["weights"] = [0.5, 0.25]
    return gltf


def skinned(gltf, joint_numbers=(0, 1, 99, 99)):
    mesh = gltf.mesh(
        JOINTS_0=gltf.accessor([joint_numbers] * 3, np.uint8),
        WEIGHTS_0=gltf.accessor([[255, 0, 0, 0], [0, 255, 0, 0], [51, 204, 0, 0]], np.uint8),
    )
    gltf.add("nodes", rotation=QUARTER_TURN_ABOUT_Z)
    gltf.add("nodes", translation=[0, 0, 7], children=[HAND])
    binds = gltf.accessor([translate([0, 0, -2]).T, np.eye(4)])
    skin = gltf.add("skins", joints=[ARM, HAND], inverseBindMatrices=binds)
    gltf.add("nodes", mesh=mesh, skin=skin, translation=[100, 0, 0], scale=[2, 2, 2])
    return gltf


def test_morph_weights_of_the_node_override_those_of_the_mesh(tmp_path, gltf):
    morphed(gltf).add("nodes", mesh=0, weights=[0, 1])
    model = load(gltf.save(tmp_path))
    assert [positions[0].tolist() for positions in posed(model)] == [[1, 0, 1], [0, 0, 4]]
    by_mesh, by_node = draws_of(model)
    assert by_mesh.vertices is by_node.vertices
    np.testing.assert_array_equal(by_mesh.positions, TRIANGLE)


def test_a_target_may_leave_out_positions_or_normals(tmp_path, gltf):
    targets = [{"NORMAL": gltf.accessor([[7, 8, 9]] * 3)}, {"POSITION": gltf.accessor([[1, 2, 3]] * 3)}]
    draw = only_draw(gltf.show(NORMAL=gltf.accessor(TRIANGLE), targets=targets).save(tmp_path))
    assert draw.deformation.morph_weights.values.tolist() == [0, 0]
    assert draw.deformation.table.pixels[0, :4, :3].tolist() == [[0, 0, 0], [7, 8, 9], [1, 2, 3], [0, 0, 0]]


def test_animated_weights_move_their_node_alone(tmp_path, gltf):
    morphed(gltf).add("nodes", mesh=0)
    gltf.animate(1, "weights", [0, 2], [0, 0, 255, 51], dtype=np.uint8)
    model = load(gltf.save(tmp_path))
    model.animations[0].apply(1)
    np.testing.assert_allclose(np.array(posed(model))[:, 0], [[1, 0, 1], [1, 0, 0.4]], atol=1e-6)


@pytest.mark.parametrize("scene", [[ARM, BODY], [BODY]])
def test_a_skinned_mesh_follows_its_joints_and_not_its_node(tmp_path, gltf, scene):
    skinned(gltf).add("scenes", nodes=scene)
    model = load(gltf.save(tmp_path))
    np.testing.assert_allclose(posed(model)[0], AT_REST, atol=1e-6)
    np.testing.assert_allclose(summarize(model).bounds, [AT_REST.min(axis=0), AT_REST.max(axis=0)], atol=1e-6)
    np.testing.assert_array_equal(draws_of(model)[0].positions, TRIANGLE)


def test_a_parent_of_both_skeleton_and_mesh_counts_once(tmp_path, gltf):
    skinned(gltf).add("nodes", children=[ARM, BODY], translation=[10, 0, 0])
    low = summarize(load(gltf.save(tmp_path))).bounds[0]
    np.testing.assert_allclose(low, [9.2, 0, 5], atol=1e-6)


def test_any_number_of_joint_sets(tmp_path, gltf):
    joints = [gltf.add("nodes", translation=[2**n, 0, 0]) for n in range(12)]
    attributes = {f"JOINTS_{n}": gltf.accessor([joints[4 * n : 4 * n + 4]] * 3, np.uint16) for n in range(3)}
    attributes |= {f"WEIGHTS_{n}": gltf.accessor(np.full((3, 4), 1 / 12)) for n in range(3)}
    gltf.add("nodes", mesh=gltf.mesh(**attributes), skin=gltf.add("skins", joints=joints))
    np.testing.assert_allclose(posed(load(gltf.save(tmp_path)))[0][0], [4095 / 12, 0, 0], rtol=1e-6)


def test_a_joint_past_the_skin_is_refused(tmp_path, gltf):
    assert "there is no joint 2" in refusal(skinned(gltf, [0, 2, 0, 0]).save(tmp_path))


def test_an_animated_skin_survives_pickling(tmp_path, gltf):
    skinned(gltf).animate(HAND, "rotation", [0, 3], [STILL, QUARTER_TURN_ABOUT_Z], name="wave")
    model = load(gltf.save(tmp_path))
    copy = pickle.loads(pickle.dumps(model))
    (wave,) = copy.animations
    wave.apply(1)
    assert (wave.name, wave.duration) == ("wave", 3)
    np.testing.assert_allclose(posed(copy)[0][1], [0.75**0.5, 0.5, 7], atol=1e-6)
    np.testing.assert_allclose(posed(model)[0], AT_REST, atol=1e-6)


@pytest.mark.parametrize(
    ("interpolation", "xs", "expected"),
    [("STEP", [2, 10], 2), ("LINEAR", [2, 10], 6), ("CUBICSPLINE", [99, 2, 4, -8, 10, 99], 9)],
)
def test_interpolations(tmp_path, gltf, interpolation, xs, expected):
    gltf.show().animate(0, "translation", [1, 3], np.outer(xs, [1, 0, 0]), interpolation)
    model = load(gltf.save(tmp_path))
    model.animations[0].apply(2)
    np.testing.assert_allclose(model.children[0].matrix, translate([expected, 0, 0]))


def test_the_parts_at_rest_are_those_of_the_file_though_its_matrix_hides_them(tmp_path, gltf):
    gltf.add("nodes", rotation=QUARTER_TURN_ABOUT_Z, scale=[0, 0, 0])
    gltf.add("nodes", scale=[1, -2, 1])
    gltf.animate(0, "scale", [0], [[3, 3, 3]])
    gltf.animate(1, "rotation", [0], [[0, 0, 90, 90]], dtype=np.int8)
    model = load(gltf.save(tmp_path))
    for animation, node, factors in zip(model.animations, model.children, (3, [1, -2, 1]), strict=True):
        animation.apply(0)
        np.testing.assert_allclose(node.matrix, rotate(90, [0, 0, 1]) @ scale(factors), atol=1e-9)


def test_channels_with_nothing_to_move_are_passed_over(tmp_path, gltf):
    for node, path in (None, "pointer"), (0, "weights"), (0, "scale"):
        gltf.show().animate(node, path, [0], [[1, 1, 1]])
    assert [animation.name for animation in load(gltf.save(tmp_path)).animations] == ["animation 2"]


@pytest.mark.parametrize(
    ("times", "values", "expected"),
    [
        ([1, 0], np.ones((2, 3)), "times must be one or more numbers that never decrease"),
        ([0, 1], np.ones((3, 3)), "its 2 keys need 6 numbers, but it has 9"),
    ],
)
def test_bad_keys_are_refused(tmp_path, gltf, times, values, expected):
    gltf.show().animate(0, "scale", times, values)
    assert f"animations[0].samplers[0]: {expected}" in refusal(gltf.save(tmp_path))
