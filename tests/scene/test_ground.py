import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import moved, quad


@pytest.mark.parametrize(
    ("up", "lowest"), [((0, 1, 0), 6), ((0, 0, 2), 3), ((-1, 0, 0), -500_001), ((0, 3, 4), 6)]
)
def test_it_faces_up_from_the_lowest_point_and_is_not_framed(up, lowest):
    scene, upward = vsg.Group([moved(quad(), 500_000, 7, 3)]), np.divide(up, np.linalg.norm(up))
    scene.up, extent = up, vsg.summarize(scene).extent
    ground = vsg.ground_under(scene)
    a, b, c = ground.positions[ground.indices[0]]
    normal = np.cross(b - a, c - a)
    np.testing.assert_allclose(ground.positions @ upward, lowest, atol=1e-3, rtol=0)
    np.testing.assert_allclose(normal / np.linalg.norm(normal), upward, atol=1e-6)
    np.testing.assert_array_equal(vsg.ground_under(scene.children[0], up).positions, ground.positions)
    scene.add(ground)
    np.testing.assert_array_equal(vsg.summarize(scene).extent, extent)


def test_it_holds_the_shadow_of_a_low_sun(vulkan):
    wall = quad(material=vsg.Material(double_sided=True))
    sun = vsg.DirectionalLight(direction=(0, -0.1, -1), shadows=True)  # the shadow is 20 long
    above = vsg.Camera.orthographic((0, 9, -15), (0, 0, -15), (0, 0, -1), 20)
    with vsg.Renderer(40, 40, background=(0, 0, 0, 0), device=vulkan) as renderer:
        alpha = renderer.render(vsg.Group([wall, sun, vsg.ground_under(wall)]), above).color[..., 3]
    assert (alpha[13:, 20] > 128).all() and not alpha[:8].any() and not alpha[:, :15].any()


def test_an_empty_scene_gets_one_and_bad_arguments_are_named():
    assert vsg.ground_under(vsg.Group()).material.shadow_catcher
    with pytest.raises(ValueError, match="up must not be zero"):
        vsg.ground_under(quad(), (0, 0, 0))
    with pytest.raises(TypeError, match="scene must be a Node"):
        vsg.ground_under("model.glb")
