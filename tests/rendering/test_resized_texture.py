"""Materials that sample a Framebuffer follow it when it is resized."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import FRONT, GREEN, QUAD_UVS, RED, quad, unlit


def screen_of(source):
    return quad(uvs=QUAD_UVS, material=unlit(texture=source.texture))


def halves():
    return vsg.Group([quad(RED, (-1, -1, 0, 1)), quad(GREEN, (0, -1, 1, 1))])


def test_in_one_viewer(vulkan):
    with vsg.Framebuffer(2, 2, device=vulkan) as source, vsg.Framebuffer(32, 32, device=vulkan) as target:
        views = vsg.View(screen_of(source), FRONT), vsg.View(halves(), FRONT)
        with vsg.Viewer(map(vsg.CommandGraph, (target, source), views)) as viewer:
            viewer.frame()
            blurred = target.read()
            source.resize(32, 32)
            viewer.frame()
            assert source.texture.size == (32, 32)
            assert (target.read() != blurred).any()
            np.testing.assert_array_equal(target.read(), source.read())


def test_in_another_renderer(vulkan):
    with vsg.Renderer(2, 2, device=vulkan) as source, vsg.Renderer(32, 32, device=vulkan) as other:
        screen = screen_of(source.framebuffer)
        source.render(halves(), FRONT)
        other.render(screen, FRONT)
        source.resize(32, 32)
        with pytest.raises(ValueError, match="nothing has drawn to"):
            other.render(screen, FRONT)
        picture = source.render(halves(), FRONT).color
        np.testing.assert_array_equal(other.render(screen, FRONT).color, picture)
