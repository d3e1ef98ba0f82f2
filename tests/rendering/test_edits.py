"""No stale pictures: each kind of edit shows in the next frame."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.shapes import (
    BLACK,
    BLUE,
    FRONT,
    GREEN,
    QUAD_UVS,
    RED,
    WHITE,
    as_bytes,
    corners,
    moved,
    quad,
    rgb,
    unlit,
)

LEFT = (-1, -1, 0, 1)


@pytest.fixture
def halves(renderer):
    """halves(scene) is the colour left of centre and right of it."""

    def look(scene):
        frame = renderer.render(scene, FRONT)
        return tuple(tuple(round(channel / 255, 2) for channel in rgb(frame, x, 0.1)) for x in (-0.5, 0.5))

    return look


def test_moving(halves):
    node = moved(quad(RED, LEFT))
    scene = moved(node)
    assert halves(scene) == (RED, BLACK)
    node.matrix = vsg.translate((1, 0, 0))
    assert halves(scene) == (BLACK, RED)
    vsg.TransformSet([scene]).matrices = [vsg.scale((-1, 1, 1))]
    assert halves(scene) == (RED, BLACK)


def test_vertices_that_move_into_view(halves):
    draw = quad(RED, (5, -1, 6, 1))
    assert halves(draw) == (BLACK, BLACK)
    draw.update(0, positions=[[0, -1, 0]])
    draw.update(3, positions=[[0, 1, 0]])
    assert halves(draw) == (BLACK, RED)
    draw.positions = corners(*LEFT)
    assert halves(draw) == (RED, BLACK)
    draw.material, draw.colors = unlit(), [BLUE] * 4
    assert halves(draw) == (BLUE, BLACK)
    draw.indices = []
    assert halves(draw) == (BLACK, BLACK)


def test_materials_and_textures(halves):
    material = unlit(RED)
    draw = quad(material=material, uvs=QUAD_UVS)
    assert halves(draw) == (RED, RED)
    material.color = WHITE
    material.texture = texture = vsg.Texture([[GREEN, BLUE]], filter="nearest")
    assert halves(draw) == (GREEN, BLUE)
    texture.update(1, 0, [[RED]])
    assert halves(draw) == (GREEN, RED)
    texture.pixels = [[(*BLUE, 0), (*BLUE, 0), (*BLUE, 1), (*BLUE, 1)]]
    assert halves(draw) == (BLACK, BLUE)


def test_a_switch_uploads_no_geometry(halves, renderer):
    red, green = quad(RED), moved(quad(GREEN, LEFT), 1)
    switch = vsg.Switch([red, green])
    switch.select(red)
    assert halves(switch) == (RED, RED)
    used = renderer.viewer.stats.used_bytes
    switch.select(green)
    assert halves(switch) == (BLACK, GREEN)
    assert renderer.viewer.stats.used_bytes == used and renderer.viewer.stats.triangles == 2


def test_the_nearest_state_wins(halves):
    inner = vsg.StateGroup([quad(extent=LEFT, material=None)], material=unlit(GREEN))
    outer = vsg.StateGroup([inner, moved(quad(BLUE, LEFT), 1)], material=unlit(RED))
    assert halves(outer) == (GREEN, BLUE)
    inner.material = None
    assert halves(outer) == (RED, BLUE)
    outer.cull, inner.cull = "front", "back"
    assert halves(outer) == (RED, BLACK)
    inner.wireframe = True
    assert halves(outer) == (BLACK, BLACK)


def test_depth_test_off_draws_over_everything(halves):
    behind = vsg.StateGroup([quad(RED, LEFT, z=-1)])
    scene = vsg.Group([behind, quad(BLUE)])
    assert halves(scene) == (BLUE, BLUE)
    behind.depth_test = False
    assert halves(scene) == (RED, BLUE)


def test_instances(halves):
    draw = quad(RED, LEFT, instances=[np.eye(4)])
    assert halves(draw) == (RED, BLACK)
    draw.instances = vsg.translate([[1, 0, 0]])
    assert halves(draw) == (BLACK, RED)
    draw.instances = vsg.translate([[1, 0, 0], [0, 0, 0]])
    assert halves(draw) == (RED, RED)


def test_two_renderers_follow_one_scene_and_frames_are_kept(renderer, vulkan):
    draw = quad(RED)
    with vsg.Renderer(8, 8, device=vulkan) as other:
        old = [each.render(draw, FRONT) for each in (renderer, other)]
        draw.material.color = GREEN
        assert [rgb(each.render(draw, FRONT), 0, 0) for each in (renderer, other)] == [as_bytes(GREEN)] * 2
    assert [rgb(frame, 0, 0) for frame in old] == [as_bytes(RED)] * 2


def test_a_tie_in_depth_does_not_depend_on_earlier_scenes(halves):
    under, over = quad(RED), quad(material=unlit(BLUE, double_sided=True))
    for earlier in under, over:
        halves(vsg.Group())
        halves(earlier)
        assert halves(vsg.Group([under, over])) == (BLUE, BLUE)


def test_vertices_streamed_into_zeros_far_away(renderer):
    far = np.array([500_000.3, 5_400_000.2, 300.1])
    camera = vsg.Camera.orthographic(np.add(far, (0, 0, 1)), far, (0, 1, 0), 0.02)
    draw = vsg.VertexIndexDraw(np.zeros((8, 3)), [[0, 1, 2], [0, 2, 3], [4, 5, 6]], material=unlit(RED))
    renderer.render(draw, camera)
    draw.update(0, positions=far + corners(*LEFT) / 100)
    red = renderer.render(draw, camera).color[..., 0] == 255
    assert red[:, :32].all() and not red[:, 32:].any()
