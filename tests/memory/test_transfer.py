"""Uploads: the staging ring, the queues, and dynamic data."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

import vsgpy as vsg
from tests.memory.scenes import KIB, MIB, PROFILES, UPLOADS, mesh, pixels, textured
from tests.memory.walk import EVERYTHING, assert_draws, decoded, walked
from tests.shapes import FRONT
from vsgpy.gpu.mock import PROFILES as PROFILE_DATA
from vsgpy.gpu.mock.commands import MockCommandBuffer
from vsgpy.gpu.types import UNIFORM_BYTES
from vsgpy.transfer.staging_ring import StagingRing

SMALL_RING = vsg.MemoryOptions(staging_bytes=16 * KIB)
NEVER_COHERENT = replace(PROFILE_DATA["integrated"], buffer_type_bits=0b01110)


@contextmanager
def viewing(device, scene, upload="deferred", memory=None):
    with vsg.Framebuffer(8, 8, device=device) as target:
        graph = vsg.CommandGraph(target, vsg.View(scene, EVERYTHING))
        task = vsg.RecordAndSubmitTask(graph, upload=upload, frames_in_flight=4)
        with vsg.Viewer(task, memory=memory) as viewer:
            yield viewer


@pytest.fixture
def copies(monkeypatch):
    """The queue family and the number of regions of each buffer copy that is recorded."""
    recorded, copy_buffer = [], MockCommandBuffer.copy_buffer

    def record(commands, source, destination, regions):
        recorded.append((commands.pool.family, len(regions)))
        copy_buffer(commands, source, destination, regions)

    monkeypatch.setattr(MockCommandBuffer, "copy_buffer", record)
    return recorded


@pytest.mark.parametrize("upload", UPLOADS)
@pytest.mark.parametrize("profile", [*PROFILES, pytest.param(NEVER_COHERENT, id="never coherent")])
def test_what_is_larger_than_the_ring_streams_through_it(profile, upload):
    wide = textured(1)
    wide.material.texture.pixels = pixels(2000, 3)  # one row is more than a piece of the ring
    scene = vsg.Group([mesh(300 * KIB), mesh(100), textured(200), wide])
    with (
        vsg.MockDevice(profile) as device,
        vsg.Renderer(8, 8, device=device, upload=upload, memory=SMALL_RING) as renderer,
    ):
        before = device.allocated_bytes
        stats = assert_draws(renderer, scene)
        assert (
            device.allocated_bytes - before - stats.reserved_bytes < 32 * KIB + UNIFORM_BYTES
        )  # the ring and two tables


def test_on_vulkan_streaming_gives_the_same_picture(vulkan):
    scene = vsg.Group([mesh(300 * KIB, (-1, -1, 0, 1)), textured(200, (0, -1, 1, 1))])
    pictures = []
    for memory in (SMALL_RING, None):
        with vsg.Renderer(32, 32, device=vulkan, memory=memory) as renderer:
            pictures.append(renderer.render(scene, FRONT).color)
    assert len(np.unique(pictures[0].reshape(-1, 4), axis=0)) > 20
    assert (pictures[0] == pictures[1]).all()


class Fence:
    """Done when the test says, or once it is waited for."""

    def __init__(self):
        self.finished = False

    def done(self):
        return self.finished

    def wait(self):
        self.finished = True


def test_a_submission_that_staged_nothing_frees_no_later_bytes(mock):
    ring, first, empty, later = StagingRing(mock, 4096), Fence(), Fence(), Fence()
    ring.take(1024)
    ring.seal(first)
    ring.seal(empty)
    first.finished = True
    offset = ring.take(1024)
    ring.seal(later)
    empty.finished = True
    assert ring.take(1024) != offset
    assert not later.finished
    ring.destroy()


def test_a_thousand_meshes_are_one_region_of_one_copy_on_the_transfer_queue(mock, copies):
    with viewing(mock, vsg.Group([mesh(120) for _ in range(1000)])) as viewer:
        viewer.frame()
        assert copies == [
            (mock.transfer_queue.family, 1),
            (mock.queue.family, 2),
        ]  # then the draw table's two arrays
        assert mock.submit_count == 3


@pytest.mark.parametrize("make", [lambda: mesh(MIB), lambda: textured(512)], ids=["mesh", "texture"])
def test_an_unchanged_scene_uploads_nothing(mock, make):
    with vsg.Renderer(8, 8, device=mock) as renderer:
        assert renderer.render(scene := make()).stats.uploaded_bytes >= MIB - 12
        assert renderer.render(scene).stats.uploaded_bytes == 0


def test_edits_upload_their_own_size(mock):
    draw, picture = mesh(MIB), textured(256)
    scene, texture = vsg.Group([draw, picture]), picture.material.texture
    with vsg.Renderer(8, 8, device=mock) as renderer:
        renderer.render(scene)
        for start in (10, 60, 50_000):  # the first two overlap
            draw.update(start, positions=np.full((100, 3), start / 2**16))
        assert assert_draws(renderer, scene).uploaded_bytes == 250 * 12
        texture.update(3, 5, pixels(10, 20))
        texture.update(200, 200, pixels(8, 8))
        assert assert_draws(renderer, scene).uploaded_bytes == (200 + 64) * 4
        draw.indices = [2, 1, 0]
        assert assert_draws(renderer, scene).uploaded_bytes == 12


@pytest.mark.parametrize("upload", UPLOADS)
@pytest.mark.parametrize("profile", PROFILES)
def test_edits_never_reach_a_frame_that_is_already_submitted(profile, upload):
    draw, picture, leaving = mesh(12 * KIB), textured(32), mesh(KIB)
    mover = vsg.MatrixTransform(None, [draw])
    scene, walks = vsg.Group([mover, picture, leaving]), []
    with vsg.MockDevice(profile) as device, viewing(device, scene, upload, SMALL_RING) as viewer:
        for turn in range(12):
            draw.update(turn, positions=np.full((500, 3), turn))
            picture.material.texture.update(turn, turn, pixels(16))
            mover.matrix = vsg.translate((turn, 0, 0))
            scene.remove(leaving)
            scene.add(leaving := mesh(KIB))
            viewer.frame()
            walks.append(walked(scene))
        assert len(device.passes) < 12
        device.wait_idle()
        assert [decoded(done.draws) for done in device.passes] == walks


def test_two_tasks_share_dynamic_data_that_is_uploaded_once(mock):
    draw = mesh(12 * KIB)
    with vsg.Framebuffer(8, 8, device=mock) as one, vsg.Framebuffer(4, 4, device=mock) as two:
        graphs = [vsg.CommandGraph(target, vsg.View(draw, EVERYTHING)) for target in (one, two)]
        with vsg.Viewer(graphs) as viewer:
            viewer.frame()
            walks = [walked(draw)] * 2
            for turn in range(4):
                draw.update(turn, positions=np.full((100, 3), turn))
                viewer.frame()
                walks += [walked(draw)] * 2
                assert viewer.stats.uploaded_bytes == 1200
            mock.wait_idle()
            assert [decoded(done.draws) for done in mock.passes] == walks


def test_a_ring_too_small_to_work_is_refused(mock):
    with pytest.raises(ValueError, match="staging_bytes"):
        vsg.Renderer(8, 8, device=mock, memory=vsg.MemoryOptions(staging_bytes=100))
