"""What the GPU deforms looks just like the same shape posed on the host."""

import pickle

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import BLACK, FRONT, GREEN, QUAD_INDICES, RED, as_bytes, corners, quad, rgb, unlit

OUTPUTS = ("color", "depth", "normal")


def rigged(rng, influences, offset):
    """A sheet of 1,600 vertices, which takes several rows of a data texture, on a chain of three joints."""
    x, y = np.meshgrid(*[np.linspace(-0.6, 0.6, 40)] * 2)
    positions = np.stack([x, y, 0 * x], axis=-1).reshape(-1, 3)
    corner = (np.arange(39)[:, None] * 40 + np.arange(39)).reshape(-1, 1)
    joints = [vsg.MatrixTransform() for _ in range(3)]
    joints[0].add(joints[1])
    joints[1].add(joints[2])
    root = vsg.Group([quad(extent=(50, 50, 51, 51)), vsg.MatrixTransform(vsg.translate(offset), joints[:1])])
    weights = vsg.MorphWeights([0, 0])
    deformation = vsg.Deformation(
        skin=vsg.Skin(root, joints, [vsg.translate(-offset)] * 3),
        joints=np.tile(np.arange(influences) % 3, (1600, 1)),
        weights=1.5 + np.sin(positions @ rng.normal(size=(3, influences)) * 2),
        morph_weights=weights,
        morph_positions=[0.2 * np.sin(3 * positions[:, ::-1]), 0.3 * positions**2],
    )
    indices = (corner + np.array([0, 1, 41, 0, 41, 40])).ravel()
    draw = vsg.VertexIndexDraw(positions + offset, indices, deformation=deformation)
    root.add(draw)
    return root, draw, joints, weights


@pytest.mark.parametrize(("influences", "offset"), [(2, (0, 0, 0)), (7, (4e6, 5e5, 3e6))])
def test_skin_and_morph_targets(renderer, influences, offset):
    rng, offset = np.random.default_rng(influences), np.array(offset, float)
    root, draw, joints, weights = rigged(rng, influences, offset)
    camera = vsg.Camera.look_at(offset + np.array([0, 0, 3]), offset)
    renderer.render(root, camera)
    for _ in range(3):
        weights.values = rng.normal(size=2)
        for joint in joints:
            joint.matrix = vsg.translate(rng.normal(size=3) * 0.1) @ vsg.rotate(15, rng.normal(size=3))
        frame = renderer.render(root, camera, OUTPUTS)
        assert frame.stats.uploaded_bytes < 1024
        with vsg.Renderer(64, 64, background=BLACK, device=renderer.device) as other:
            expected = other.render(
                vsg.VertexIndexDraw(draw.deformation.posed_positions(), draw.indices), camera, OUTPUTS
            )
            copy = other.render(pickle.loads(pickle.dumps(root)), camera, OUTPUTS)
        assert (frame.depth > 0).mean() > 0.1 and np.array_equal(copy.color, frame.color)
        assert (np.abs(frame.depth - expected.depth) > 1e-4).mean() < 0.002
        assert (np.abs(frame.color.astype(int) - expected.color) > 2).mean() < 0.005


def test_normals_turn_with_the_joint_and_the_morph(renderer):
    joint, weights = vsg.MatrixTransform(vsg.rotate(30, (0, 1, 0))), vsg.MorphWeights([0])
    root = vsg.Group([joint])
    deformation = vsg.Deformation(
        skin=vsg.Skin(root, [joint]),
        joints=[[0]] * 4,
        weights=[[1]] * 4,
        morph_weights=weights,
        morph_positions=np.zeros((1, 4, 3)),
        morph_normals=[[[0, 1, 0]] * 4],
    )
    root.add(quad(normals=[[0, 0, 1]] * 4, deformation=deformation))
    turned = np.array([0.5, 0, 0.75**0.5])
    np.testing.assert_allclose(renderer.render(root, FRONT, ["normal"]).normal[32, 32], turned, atol=1e-5)
    weights.values = [1]
    expected = (turned + np.array([0, 1, 0])) / 2**0.5
    np.testing.assert_allclose(renderer.render(root, FRONT, ["normal"]).normal[32, 32], expected, atol=1e-5)


def test_bounds_follow_and_draws_of_one_mesh_deform_apart(renderer):
    vertices, all_weights = vsg.Vertices(corners(20, -1, 21, 1)), [vsg.MorphWeights([0]) for _ in range(2)]
    draws = [
        vsg.VertexIndexDraw(
            vertices,
            QUAD_INDICES,
            material=unlit(color),
            deformation=vsg.Deformation(morph_weights=weights, morph_positions=[[[-1, 0, 0]] * 4]),
        )
        for color, weights in zip((RED, GREEN), all_weights, strict=True)
    ]
    scene = vsg.Group(draws)
    assert renderer.render(scene, FRONT).stats.triangles == 0
    all_weights[0].values, all_weights[1].values = [21], [20]
    frame = renderer.render(scene, FRONT)
    assert (rgb(frame, -0.5, 0), rgb(frame, 0.5, 0)) == (as_bytes(RED), as_bytes(GREEN))
    with pytest.raises(ValueError, match="cannot change"):
        draws[0].positions = np.zeros((9, 3))


def test_its_float_textures_are_never_filtered(mock):
    deformation = vsg.Deformation(morph_weights=vsg.MorphWeights([1]), morph_positions=np.ones((1, 3, 3)))
    with vsg.Renderer(8, 8, device=mock) as renderer:
        assert renderer.render(vsg.VertexIndexDraw(np.eye(3), deformation=deformation)).stats.triangles == 1
