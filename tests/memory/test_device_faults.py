"""A lost device, and a swapchain that goes out of date."""

import pytest

import vsgpy as vsg
from tests.memory.scenes import KIB, MIB, PROFILES, UPLOADS, mesh, textured
from tests.memory.walk import EVERYTHING, assert_draws, decoded, walked
from vsgpy.record.swapchain_target import SwapchainTarget


@pytest.mark.parametrize("upload", UPLOADS)
@pytest.mark.parametrize("warm", [False, True])
def test_a_lost_device_raises_and_the_scene_draws_on_a_new_renderer(mock, upload, warm):
    scene, memory = vsg.Group([mesh(KIB), textured(8)]), vsg.MemoryOptions(staging_bytes=64 * KIB)
    with vsg.MockDevice() as lost, vsg.Renderer(8, 8, device=lost, upload=upload, memory=memory) as renderer:
        if warm:
            renderer.render(scene)
        lost.lose()
        scene.add(mesh(MIB))
        for _ in range(3):
            with pytest.raises(vsg.DeviceError, match="lost"):
                renderer.render(scene)
    with vsg.Renderer(8, 8, device=mock) as renderer:
        assert_draws(renderer, scene)


def test_losing_the_device_at_each_submission_in_turn_leaks_nothing():
    scene, memory = vsg.Group([mesh(6 * KIB), textured(32)]), vsg.MemoryOptions(staging_bytes=4 * KIB)
    with vsg.MockDevice() as device, vsg.Renderer(8, 8, device=device, memory=memory) as renderer:
        renderer.render(scene)
        total = device.submit_count
    assert total > 8
    for last in range(total):
        with vsg.MockDevice() as device, vsg.Renderer(8, 8, device=device, memory=memory) as renderer:
            lose_after(device, last)
            with pytest.raises(vsg.DeviceError, match="lost"):
                renderer.render(scene)


def lose_after(device, submissions):
    for queue in (device.queue, device.transfer_queue):

        def submit(*arguments, submit=queue.submit, **options):
            if device.submit_count == submissions:
                device.lose()
            return submit(*arguments, **options)

        queue.submit = submit


class Surface:
    size = 32, 16

    def pixel_size(self):
        return self.size


@pytest.mark.parametrize("profile", PROFILES)
def test_edits_made_while_a_swapchain_is_out_of_date_or_minimised_are_drawn_afterwards(profile):
    surface, scene = Surface(), vsg.Group([mesh(KIB)])
    with (
        vsg.MockDevice(profile) as device,
        SwapchainTarget(surface, device=device) as target,
        vsg.Viewer(vsg.CommandGraph(target, vsg.View(scene, EVERYTHING))) as viewer,
    ):
        viewer.run(frames=3)
        for size in [(32, 16), (20, 40), (0, 0), (8, 8)]:
            surface.size, presented = size, device.presented
            device.expire_swapchains()
            for _ in range(4):
                scene.remove(scene.children[0])
                scene.add(textured(8))
                viewer.frame()
            if all(size):
                assert device.presented >= presented + 3
                assert decoded(device.drawn()) == walked(scene)
                assert device.passes[-1].size == size
            else:
                assert device.presented == presented


def test_a_device_that_is_lost_with_frames_in_flight_closes_cleanly(mock):
    scene = vsg.Group([mesh(KIB), textured(8)])
    with (
        SwapchainTarget(Surface(), device=mock) as target,
        vsg.Viewer(vsg.CommandGraph(target, vsg.View(scene))) as viewer,
    ):
        viewer.run(frames=3)
        scene.clear()
        viewer.frame()
        mock.lose()
        with pytest.raises(vsg.DeviceError, match="lost"):
            viewer.frame()
