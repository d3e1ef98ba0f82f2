"""Reserved memory follows used memory, and moving it changes no picture."""

import numpy as np
import pytest

import vsgpy as vsg
from tests.memory.scenes import KIB, MIB, cell, mesh, textured
from tests.memory.walk import assert_draws
from tests.shapes import FRONT
from vsgpy.gpu.mock.commands import MockCommandBuffer


def within_bound(stats):
    return stats.reserved_bytes <= 1.25 * stats.used_bytes + 64 * MIB


class Meshes:
    """From 1 KiB to 4 MiB. They keep no host copy, which halves the memory that a test takes."""

    def __init__(self):
        self.random = np.random.default_rng(0)
        self.zeros = np.zeros((4 * MIB // 12, 3), np.float32)

    def next(self):
        count = int(2 ** self.random.uniform(10, 22)) // 12
        return vsg.VertexIndexDraw(self.zeros[:count], [0, 1, 2], keep_host_copy=False)


def test_long_churn_and_then_removing_seven_in_eight_stay_within_the_bound(mock):
    meshes, scene, children = Meshes(), vsg.Group(), ()
    with vsg.Renderer(8, 8, device=mock) as renderer:
        for turn in range(120):
            if turn >= 20:
                for index in meshes.random.choice(400, 20, replace=False):
                    scene.remove(children[index])
            for _ in range(20):
                scene.add(meshes.next())
            children = scene.children
            assert within_bound(renderer.render(scene).stats)
        for index, child in enumerate(children):
            if index % 8:
                scene.remove(child)
        history = [renderer.render(scene).stats for _ in range(40)]
        assert not within_bound(history[0])
        assert within_bound(history[-1])
        assert history[-1].triangles == 50
        scene.clear()
        stats = renderer.render(scene).stats
        assert (stats.used_bytes, stats.reserved_bytes) == (0, 0)


def grid(kind):
    """32 MiB in 64 squares."""
    if kind == "geometry":
        return vsg.Group([mesh(512 * KIB, cell(index)) for index in range(64)])
    return vsg.Group([textured(310, cell(index)) for index in range(64)])


def thin_out(scene):
    for index, child in enumerate(scene.children):
        if index % 8 != index // 8:
            scene.remove(child)


@pytest.fixture
def moved_bytes(monkeypatch):
    """What each copy from one place in device memory to another holds."""
    sizes, copy_buffer, copy_image = [], MockCommandBuffer.copy_buffer, MockCommandBuffer.copy_image

    def record_buffer(commands, source, destination, regions):
        if not source.memory.host_visible:
            sizes.append(int(regions["size"].sum()))
        copy_buffer(commands, source, destination, regions)

    def record_image(commands, source, destination):
        sizes.append(source.requirements.size)
        copy_image(commands, source, destination)

    monkeypatch.setattr(MockCommandBuffer, "copy_buffer", record_buffer)
    monkeypatch.setattr(MockCommandBuffer, "copy_image", record_image)
    return sizes


@pytest.mark.parametrize("kind", ["geometry", "textures"])
@pytest.mark.parametrize("profile", ["discrete", "minimal"])
def test_compaction_moves_a_bounded_amount_a_frame_and_uploads_nothing(profile, kind, moved_bytes):
    scene, memory = grid(kind), vsg.MemoryOptions(compaction_bytes=1200 * KIB)
    with vsg.MockDevice(profile) as device, vsg.Renderer(8, 8, device=device, memory=memory) as renderer:
        before = renderer.render(scene).stats.reserved_bytes
        thin_out(scene)
        moved = []
        for _ in range(10):
            stats = assert_draws(renderer, scene)
            assert stats.uploaded_bytes == 0
            moved.append(sum(moved_bytes))
            moved_bytes.clear()
        assert max(moved) <= 1200 * KIB < 3 * MIB < sum(moved)
        assert moved[-1] == 0
        assert stats.reserved_bytes < before / 3


@pytest.mark.parametrize("kind", ["geometry", "textures"])
def test_on_vulkan_compaction_changes_no_pixel(vulkan, kind):
    scene = grid(kind)
    with vsg.Renderer(64, 64, device=vulkan, memory=vsg.MemoryOptions(compaction_bytes=2 * MIB)) as renderer:
        renderer.render(scene, FRONT)
        thin_out(scene)
        frames = [renderer.render(scene, FRONT) for _ in range(8)]
    assert frames[-1].stats.reserved_bytes < frames[0].stats.reserved_bytes / 3
    assert (frames[0].color != frames[0].color[0, 0]).any(axis=2).sum() > 8 * 20
    assert all((frame.color == frames[0].color).all() for frame in frames)
