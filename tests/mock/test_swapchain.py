import pytest

from tests.mock.rig import misuse
from vsgpy.gpu.descriptors import Attachment, FramebufferSpec
from vsgpy.gpu.types import Layout


class Window:
    """A surface, and the loop that a program would run on it."""

    def __init__(self, rig):
        self.rig = rig
        self.size = (8, 4)
        self.swapchain = rig.keep(rig.device.create_swapchain(self))
        assert not self.swapchain.images
        assert self.swapchain.rebuild()
        self.framebuffers = [
            rig.keep(rig.device.create_framebuffer(FramebufferSpec((Attachment(image),))))
            for image in self.swapchain.images
        ]
        self.images = self.swapchain.images
        self.finished = [rig.semaphore() for _ in self.swapchain.images]

    def pixel_size(self):
        return self.size

    def acquire(self):
        self.ready = self.rig.semaphore()
        return self.swapchain.acquire(self.ready)

    def draw(self, index, signal, wait=True):
        with self.rig.submitting(wait=[self.ready] if wait else [], signal=[signal]) as commands:
            commands.transition(self.images[index], Layout.UNDEFINED, Layout.COLOR_ATTACHMENT)
            commands.begin_pass(self.framebuffers[index], (0, 0, 0, 1))
            commands.end_pass()

    def frame(self, signal=None):
        index = self.acquire()
        self.draw(index, signal or self.finished[index])
        return self.swapchain.present(index, signal or self.finished[index])


@pytest.fixture
def window(rig):
    return Window(rig)


def test_a_semaphore_for_each_image(rig, window):
    assert all(window.frame() for _ in range(10))
    assert (rig.device.presented, len(window.swapchain.images)) == (10, 3)
    with misuse("in use"):
        window.swapchain.rebuild()
    rig.device.queue.last_fence.wait()
    with misuse("a presentation waits"):
        window.finished[0].destroy()
    rig.device.wait_idle()
    window.finished[0].destroy()


@pytest.mark.parametrize("frames_in_flight", [1, 2, 3])
def test_a_semaphore_for_each_frame(rig, window, frames_in_flight):
    with misuse("present semaphore reused"):
        for frame in range(10):
            window.frame(window.finished[frame % frames_in_flight])
            rig.device.queue.last_fence.wait()


@pytest.mark.parametrize("cause", ["resize", "expire"])
def test_out_of_date_until_rebuilt(rig, window, cause):
    index = window.acquire()
    window.draw(index, window.finished[index])
    if cause == "resize":
        window.size = (16, 2)
    else:
        rig.device.expire_swapchains()
    assert not window.swapchain.present(index, window.finished[index])
    assert window.acquire() is None
    rig.device.wait_idle()
    assert window.swapchain.rebuild()
    assert window.swapchain.size == window.size
    index = window.swapchain.acquire(window.ready)
    with misuse("use after free"):
        window.draw(index, window.finished[index])


def test_minimised(window):
    window.size = (0, 4)
    assert not window.swapchain.rebuild()
    assert not window.swapchain.images
    assert window.acquire() is None


def test_an_image_is_acquired_waited_for_and_drawn(window):
    with misuse("before it is acquired"):
        window.draw(0, window.finished[0], wait=False)
    with misuse("before it is acquired"):
        window.swapchain.present(0, window.finished[0])
    index = window.acquire()
    with misuse("no wait for the semaphore"):
        window.draw(index, window.finished[index], wait=False)
    with misuse("not signalled"):
        window.swapchain.present(index, window.finished[index])
    with misuse("not drawn"):
        window.swapchain.present(index, window.ready)


def test_an_acquire_semaphore_must_be_idle(window):
    window.frame()
    with misuse("in use"):
        window.swapchain.acquire(window.ready)
