"""A resized Renderer draws what a new one would, and uploads nothing again."""

import struct

import numpy as np
import pytest

import vsgpy as vsg
from tests.programs import ROOT
from tests.rendering.table_top import ALL, circling, table_top
from tests.shapes import QUAD_UVS, quad

OUTLINE = (ROOT / "examples/shaders/outline.frag.spv").read_bytes()
CAMERAS = circling(6)
NOISE = np.random.default_rng(0).integers(0, 256, (16, 24, 3), np.uint8)
# With tiles of 100, they go from whole to tiled, to other tiles of the same size, and back.
SIZES = (40, 30), (130, 110), (150, 120), (63, 21)


class Outline(vsg.Pass):
    name, reads, colors = "outline", ("id",), ("color",)

    def record(self, recording):
        recording.draw_screen(OUTLINE, struct.pack("4f", 0, 0, 0, 1), blend=True)


@pytest.fixture
def scene():
    scene = table_top()[0]
    scene.add(
        quad(extent=(-1, 0, 1, 1), z=-1, uvs=QUAD_UVS, material=vsg.Material(texture=vsg.Texture(NOISE)))
    )
    return scene


def assert_same(one, other):
    assert one.size == other.size
    for name in ALL:
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), name)


def plainly(renderer, scene):
    return renderer.render(scene, CAMERAS[0], ALL)


def framed(renderer, scene):
    return renderer.render(scene, outputs=ALL)


def through_a_lens(renderer, scene):
    intrinsics = CAMERAS[0].intrinsics(renderer.size)
    camera = vsg.Camera.from_opencv(intrinsics, CAMERAS[0].world_to_camera[:3], (-0.05, 0, 0, 0))
    return renderer.render(scene, camera, ALL)


def from_all_round(renderer, scene):
    return renderer.render_views(scene, CAMERAS[:3], ALL)


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (framed, {"samples": 1}),
        (plainly, {"shadows": True, "ambient_occlusion": True}),
        (plainly, {"passes": [Outline()], "background": NOISE}),
        (through_a_lens, {}),
        (from_all_round, {"shadows": True, "background": NOISE}),
    ],
)
def test_it_draws_what_a_new_one_would_and_uploads_nothing(vulkan, scene, draw, options):
    options = options | {"tile_size": 100, "device": vulkan}
    with vsg.Renderer(*SIZES[0], **options) as renderer:
        assert draw(renderer, scene).stats.uploaded_bytes > NOISE.size
        frames = []
        for size in SIZES[1:]:
            renderer.size = size
            frames.append(draw(renderer, scene))
            assert (renderer.size, frames[-1].stats.uploaded_bytes) == (size, 0)
    for size, frame in zip(SIZES[1:], frames, strict=True):
        with vsg.Renderer(*size, **options) as new:
            assert_same(frame, draw(new, scene))


def test_each_frame_in_flight_has_the_size_of_when_its_camera_was_taken(vulkan, scene):
    sizes = (9, 9), (20, 10), (9, 9), (130, 50), (40, 30), (40, 30)

    def cameras():
        for size, camera in zip(sizes, CAMERAS, strict=True):
            renderer.resize(*size)
            yield camera

    with vsg.Renderer(8, 8, device=vulkan, tile_size=100) as renderer:
        frames = list(renderer.render_many(scene, cameras(), ALL))
        for size, camera, frame in zip(sizes, CAMERAS, frames, strict=True):
            with vsg.Renderer(*size, device=vulkan, tile_size=100) as new:
                assert_same(frame, new.render(scene, camera, ALL))


@pytest.mark.parametrize("size", [(0, 5), (5, -1), (2.5, 4), ("9", 9), (None, 1)])
def test_a_bad_size_changes_nothing(renderer, scene, size):
    before = plainly(renderer, scene)
    with pytest.raises(ValueError, match="whole number of pixels"):
        renderer.resize(*size)
    assert_same(plainly(renderer, scene), before)


def test_a_closed_renderer_refuses(renderer):
    renderer.close()
    with pytest.raises(vsg.DeviceError, match="closed"):
        renderer.resize(9, 9)


def test_a_framebuffer_refuses_more_than_the_device_takes(mock):
    with vsg.Framebuffer(8, 8, device=mock) as target:
        with pytest.raises(ValueError, match="at most"):
            target.resize(mock.info.limits.max_image_size + 1, 8)
        assert target.size == (8, 8)


@pytest.mark.parametrize("failing", [1, 2])
def test_running_out_of_memory_changes_nothing(mock, scene, failing):
    with vsg.Renderer(16, 8, device=mock) as renderer:
        renderer.render(scene)
        before = mock.live_objects()
        mock.fail_allocation(failing, persistent=True)
        with pytest.raises(vsg.OutOfMemoryError):
            renderer.resize(64, 64)
        assert mock.live_objects() == before
        assert renderer.render(scene).color.shape == (8, 16, 4)  # with no memory to be had
        mock.heal()
        renderer.resize(64, 64)
        assert renderer.render(scene).color.shape == (64, 64, 4)


def test_many_resizes_leak_nothing(mock, scene):
    def held_after(sizes):
        for size in sizes:
            abandoned = renderer.render_many(scene, CAMERAS, ALL)
            next(abandoned)
            renderer.size = size
            del abandoned
            from_all_round(renderer, scene)
            plainly(renderer, scene)
        return mock.allocated_bytes, mock.live_objects()

    with vsg.Renderer(8, 8, device=mock, shadows=True) as renderer:
        before = held_after([(20, 20), (30, 20), (32, 32)])
        assert held_after([*((9 + step, 40 - step) for step in range(15)), (32, 32)]) == before
