import pickle

import numpy as np
import pytest

from vsgpy.compile.tables.poses import Poses
from vsgpy.scene import (
    Deformation,
    Group,
    MatrixTransform,
    MorphWeights,
    Skin,
    VertexIndexDraw,
    rotate,
    scale,
    summarize,
    translate,
)

ALONG_X = [[0, 0, 0], [2, 0, 0], [2, 0, 0]]
QUARTER_TURN = rotate(90, [0, 0, 1])


def bent_arm(**morphs):
    """A shoulder at the origin and an elbow at x = 1. The last vertex follows both."""
    elbow = MatrixTransform(translate([1, 0, 0]))
    shoulder = MatrixTransform(children=[elbow])
    skin = Skin(shoulder, [shoulder, elbow], translate([[0, 0, 0], [-1, 0, 0]]))
    deformation = Deformation(skin=skin, joints=[[0, 1]] * 3, weights=[[1, 0], [0, 1], [3, 1]], **morphs)
    elbow.matrix = translate([1, 0, 0]) @ QUARTER_TURN
    return Group([shoulder, VertexIndexDraw(ALONG_X, deformation=deformation)])


def box_of(deformation):
    """The one that a compiled scene culls it by, about its vertices' origin."""
    poses = Poses()
    poses.add([deformation])
    poses.apply_edits()
    middle, half = poses.box[0]
    return np.array([middle - half, middle + half]) + poses.offset[0]


def random_matrix(rng):
    return (
        translate(rng.normal(size=3))
        @ rotate(rng.uniform(0, 360), rng.normal(size=3))
        @ scale(rng.normal(size=3))
    )


def test_vertices_blend_their_joints_and_follow_every_ancestor():
    root = bent_arm()
    shoulder, draw = root.children
    np.testing.assert_allclose(draw.deformation.posed_positions(), [[0, 0, 0], [1, 1, 0], [1.75, 0.25, 0]])
    shoulder.matrix = translate([0, 0, 5]) @ QUARTER_TURN
    np.testing.assert_allclose(summarize(root).bounds, [[-1, 0, 5], [0, 1.75, 5]], atol=1e-12)


def test_morph_targets_are_added_before_the_skin():
    weights = MorphWeights([0, 0])
    offsets = np.repeat([[[4, 0, 0]], [[0, 0, 1]]], 3, axis=1)
    draw = bent_arm(morph_weights=weights, morph_positions=offsets, morph_normals=offsets * 9).children[1]
    weights.values = [0.5, -2]
    np.testing.assert_allclose(draw.deformation.posed_positions()[:2], [[2, 0, -2], [1, 3, -2]])


def test_a_long_skeleton_with_links_that_are_not_joints():
    rng, chain = np.random.default_rng(1), [MatrixTransform()]
    for _ in range(20):
        chain.insert(0, MatrixTransform(random_matrix(rng), [Group([chain[0]])]))
    worlds = [np.linalg.multi_dot([np.eye(4), *(link.matrix for link in chain[: n + 1])]) for n in (19, 3, 8)]
    np.testing.assert_allclose(Skin(chain[0], [chain[19], chain[3], chain[8]]).matrices(), worlds, atol=1e-9)


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize(("skinned", "morphed"), [(True, False), (False, True), (True, True)])
def test_the_box_holds_every_random_pose(skinned, morphed, offset):
    rng, joints, parts = np.random.default_rng(2), [MatrixTransform()], {}
    for _ in range(8):
        joints.append(MatrixTransform())
        joints[rng.integers(len(joints) - 1)].add(joints[-1])
    if skinned:
        shares = rng.random((50, 6)) * (rng.random((50, 6)) < 0.3)
        skin = Skin(joints[0], joints, [random_matrix(rng) @ translate([-offset] * 3) for _ in joints])
        parts |= {"skin": skin, "joints": rng.integers(0, 8, (50, 6)), "weights": shares}
    if morphed:
        parts |= {"morph_weights": MorphWeights([0, 0, 0]), "morph_positions": rng.normal(size=(3, 50, 3))}
    deformation = Deformation(**parts)
    draw = VertexIndexDraw(rng.normal(size=(50, 3)) + offset, topology="points", deformation=deformation)
    for _ in range(30):
        joints[rng.integers(len(joints))].matrix = random_matrix(rng)
        if morphed:
            deformation.morph_weights.values = rng.normal(size=3)
        if rng.random() < 0.3:
            draw.update(rng.integers(50), positions=rng.normal(size=(1, 3)) * 9 + offset)
        (low, high), positions = box_of(deformation) + draw.vertices.origin, deformation.posed_positions()
        slack = 1e-5 + 1e-6 * np.abs(positions).max() * skinned
        assert (low - slack <= positions).all() and (positions <= high + slack).all()
        assert (high - low).max() < 20 * np.ptp(positions, axis=0).max()


def test_the_box_follows_a_joint_even_in_a_pickled_copy():
    original = bent_arm()
    shoulder, draw = pickle.loads(pickle.dumps(original)).children
    before = box_of(draw.deformation)
    shoulder.matrix = translate([0, 0, 5])
    np.testing.assert_allclose(box_of(draw.deformation) - before, [[0, 0, 5]] * 2)
    np.testing.assert_allclose(box_of(original.children[1].deformation), before)


def test_wrong_uses_are_refused():
    shoulder, draw = bent_arm().children
    with pytest.raises(ValueError, match="indices into the skin's 2 joints"):
        Deformation(skin=draw.deformation.skin, joints=[[2]], weights=[[1]])
    with pytest.raises(ValueError, match="one set of vertices"):
        VertexIndexDraw(ALONG_X, deformation=draw.deformation)
    with pytest.raises(ValueError, match="cannot change"):
        draw.positions = ALONG_X * 2
    with pytest.raises(ValueError, match="is not a MatrixTransform under"):
        Skin(shoulder, [MatrixTransform()])
    with pytest.raises(ValueError, match="one a target"):
        MorphWeights([0]).values = [0, 1]
