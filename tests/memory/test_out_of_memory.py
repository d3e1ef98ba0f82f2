"""Failed allocations leak nothing, and leave a renderer that works."""

from contextlib import suppress
from dataclasses import replace

import pytest

import vsgpy as vsg
from tests.memory.scenes import KIB, MIB, PROFILES, UPLOADS, mesh, textured
from tests.memory.walk import EVERYTHING, assert_draws
from vsgpy.gpu.mock import PROFILES as PROFILE_DATA
from vsgpy.memory import PerObjectBuffers

SMALL_RING = vsg.MemoryOptions(staging_bytes=256 * KIB)


@pytest.fixture(scope="module")
def large():
    """It needs a shared block, a block of its own, image memory and a longer draw table."""
    many = mesh(KIB, instances=vsg.translate([[x, 0, 0] for x in range(80)]))
    huge = mesh(17 * MIB)
    huge.indices = [0, 1, 2]
    return vsg.Group([mesh(MIB), huge, textured(16), textured(512), many])


def allocations_made(device, action):
    before = device.total_allocations
    action()
    return device.total_allocations - before


def open_renderer(device, upload, warm):
    renderer = vsg.Renderer(8, 8, device=device, upload=upload, memory=SMALL_RING)
    if warm:
        renderer.render(mesh(KIB))
    return renderer


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize(
    ("profile", "upload", "warm"),
    [
        ("discrete", "deferred", False),
        ("apple", "immediate", False),
        ("apple", "deferred", True),
        ("minimal", "immediate", True),
    ],
)
def test_failing_each_allocation_of_a_frame_in_turn(large, profile, upload, warm, persistent):
    with vsg.MockDevice(profile) as device:
        with open_renderer(device, upload, warm) as renderer:
            total = allocations_made(device, lambda: renderer.render(large, EVERYTHING))
            used = assert_draws(renderer, large).used_bytes
        assert total >= 4
        for failing in range(1, total + 1):
            with open_renderer(device, upload, warm) as renderer:
                device.fail_allocation(failing, persistent)
                with pytest.raises(vsg.OutOfMemoryError) if persistent else suppress(vsg.OutOfMemoryError):
                    assert_draws(renderer, large)
                device.heal()
                if failing % 2:
                    assert assert_draws(renderer, mesh(1200)).used_bytes == 1200
                assert assert_draws(renderer, large).used_bytes == used
                assert assert_draws(renderer, vsg.Group()).reserved_bytes == 0
            assert device.live_objects() == {}


@pytest.mark.parametrize("profile", PROFILES)
def test_failing_each_allocation_of_the_constructor_in_turn(profile):
    with vsg.MockDevice(profile) as device:
        total = allocations_made(device, lambda: vsg.Renderer(8, 8, device=device).close())
        assert total >= 3
        for failing in range(1, total + 1):
            device.fail_allocation(failing, persistent=True)
            with pytest.raises(vsg.OutOfMemoryError):
                vsg.Renderer(8, 8, device=device)
            assert device.live_objects() == {}
            device.fail_allocation(failing)  # another heap may serve
            with suppress(vsg.OutOfMemoryError), vsg.Renderer(8, 8, device=device) as renderer:
                assert_draws(renderer, mesh(KIB))
            assert device.live_objects() == {}


@pytest.mark.parametrize("upload", UPLOADS)
def test_what_is_on_the_device_still_draws_while_every_allocation_fails(mock, upload):
    scene, extra = vsg.Group([mesh(KIB), textured(8)]), mesh(4 * MIB)
    with vsg.Renderer(8, 8, device=mock, upload=upload) as renderer:
        for _ in range(2):
            assert_draws(renderer, scene)
        mock.fail_allocation(1, persistent=True)
        scene.add(extra)
        for _ in range(2):
            with pytest.raises(vsg.OutOfMemoryError, match=r"4,194,300 more bytes.*no memory budget"):
                renderer.render(scene)
        scene.remove(extra)
        assert_draws(renderer, scene)


def test_one_renderers_failure_does_not_disturb_another_on_the_device(mock):
    scene = vsg.Group([mesh(KIB), textured(8)])
    with vsg.Renderer(8, 8, device=mock) as steady, vsg.Renderer(8, 8, device=mock) as failing:
        assert_draws(steady, scene)
        mock.fail_allocation(1, persistent=True)
        with pytest.raises(vsg.OutOfMemoryError):
            failing.render(vsg.Group([scene, mesh(4 * MIB)]))
        assert_draws(steady, scene)


def limited(heap_size=1024 * MIB, **limits):
    apple = PROFILE_DATA["apple"]
    info = replace(apple.info, heap_sizes=(heap_size,), limits=replace(apple.info.limits, **limits))
    return vsg.MockDevice(replace(apple, info=info))


def test_a_full_heap_is_emptied_of_the_last_scene_to_make_room_for_the_next():
    with limited(8 * MIB) as device, vsg.Renderer(8, 8, device=device, memory=SMALL_RING) as renderer:
        for _ in range(3):
            assert_draws(renderer, vsg.Group([mesh(MIB) for _ in range(7)]))
        with pytest.raises(vsg.OutOfMemoryError):
            renderer.render(vsg.Group([mesh(MIB) for _ in range(9)]))
        assert_draws(renderer, textured(512))


def test_no_block_is_larger_than_the_device_allows():
    device = limited(max_allocation_size=2 * MIB)
    with device, vsg.Renderer(8, 8, device=device) as renderer:
        assert_draws(renderer, vsg.Group([mesh(900 * KIB) for _ in range(7)]))
        with pytest.raises(vsg.OutOfMemoryError, match="2,097,152 in one piece"):
            renderer.render(mesh(3 * MIB))


def test_only_per_object_buffers_run_into_the_limit_on_allocations():
    scene = vsg.Group([mesh(KIB) for _ in range(40)])
    per_object = vsg.MemoryOptions(buffer_pools=PerObjectBuffers)
    with limited(max_allocation_count=32) as device:
        with vsg.Renderer(8, 8, device=device, memory=per_object) as renderer:
            with pytest.raises(vsg.OutOfMemoryError, match="only 32 allocations"):
                renderer.render(scene)
            assert_draws(renderer, scene.children[0])
        with vsg.Renderer(8, 8, device=device) as renderer:
            assert_draws(renderer, scene)
