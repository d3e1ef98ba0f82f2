"""Memory goes when what it served has gone."""

import gc
import os
import subprocess
import sys
import weakref

import pytest

import vsgpy as vsg
from tests.memory.scenes import KIB, MIB, mesh, textured
from tests.memory.walk import assert_draws


def test_an_emptied_scene_uses_nothing(vulkan):
    scene = vsg.Group([mesh(MIB), textured(64)])
    with vsg.Renderer(8, 8, device=vulkan) as renderer:
        full = renderer.render(scene).stats
        scene.clear()
        empty = renderer.render(scene).stats
    assert (empty.used_bytes, empty.reserved_bytes) == (0, 0)
    assert empty.allocations == full.allocations - 3  # geometry, textures and the draw table


def test_a_renderer_that_is_garbage_collected_gives_everything_back(mock):
    scene = vsg.Group([mesh(KIB), textured(8)])
    vsg.Renderer(8, 8, device=mock).render(scene)
    gc.collect()
    assert mock.live_objects() == {}


def test_a_renderer_may_be_collected_in_the_middle_of_anothers_frame(mock):
    scene, doomed = mesh(1200), [vsg.Renderer(8, 8, device=mock)]
    doomed[0].render(vsg.Group([scene, mesh(MIB), textured(8)]))

    def drop(tick):
        doomed.clear()
        gc.collect()

    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.viewer.animations.append(drop)
        assert_draws(renderer, scene)
        assert renderer.viewer.stats.used_bytes == 1200


@pytest.mark.parametrize("how", ["removed", "another scene", "closed"])
def test_nothing_keeps_alive_what_is_no_longer_drawn(mock, how):
    draw = textured(8)
    scene = vsg.Group([vsg.MatrixTransform(None, [draw])])
    references = [weakref.ref(draw), weakref.ref(draw.material.texture)]
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene)
        if how == "closed":
            renderer.close()
            scene.clear()
        elif how == "removed":
            scene.clear()
            renderer.render(scene)
        else:
            renderer.render(scene := vsg.Group())
        del draw
        gc.collect()
        assert [reference() for reference in references] == [None, None]


HUNDRED_RENDERERS = """
import gc, resource, sys
import numpy as np
import vsgpy as vsg

random = np.random.default_rng(0)
material = vsg.Material(texture=vsg.Texture(random.random((256, 256, 3))), unlit=True)
positions = random.random((60_000, 3))
scene = vsg.VertexIndexDraw(positions, [0, 1, 2], uvs=positions[:, :2], material=material)
for count in (5, 100):
    for _ in range(count):
        with vsg.Renderer(64, 64, samples=1) as renderer:
            renderer.render(scene)
    gc.collect()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(peak, len(gc.get_objects()))
"""


def test_a_hundred_renderers_do_not_grow_the_process():
    environment = os.environ | {"VSGPY_VALIDATION": "0"}  # the layer keeps records of its own
    output = subprocess.check_output([sys.executable, "-c", HUNDRED_RENDERERS], env=environment, text=True)
    peak_before, objects_before, peak_after, objects_after = map(int, output.split())
    assert objects_after - objects_before < 100
    assert peak_after - peak_before < 16 * MIB  # each renderer holds over 2 MiB
