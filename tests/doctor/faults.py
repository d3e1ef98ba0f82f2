"""Jobs for a worker's process: ones that go wrong as drivers do, and one that watches the window's check."""

import ctypes
import os
import resource
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import vsgpy as vsg
from vsgpy.doctor.checks import overlays, window
from vsgpy.doctor.results import Fact, Finding
from vsgpy.gpu.vulkan.adapter import Adapter
from vsgpy.gpu.vulkan.api import create, lib, struct
from vsgpy.gpu.vulkan.device import VulkanDevice
from vsgpy.gpu.vulkan.instance import Instance
from vsgpy.record.graph import Plan
from vsgpy.record.passes.highlight import _Tint
from vsgpy.record.passes.opaque import OpaquePass


@contextmanager
def passes_recorded():
    """A list of the passes of each plan that is recorded."""
    passes, record = [], Plan.record
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Plan, "record", lambda plan, *rest: (passes.extend(plan.passes), record(plan, *rest)))
        yield passes


def window_and_its_passes(rig):
    with passes_recorded() as passes:
        yield from window(rig)
    yield from (Fact("pass", type(each).__name__) for each in passes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OpaquePass, "record", lambda *arguments: None)
        yield from window(rig)


def window_with_no_swapchain(rig):
    def refuse(*arguments):
        raise vsg.DeviceError("the swapchain was refused")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(VulkanDevice, "create_swapchain", refuse)
        yield from window(rig)


def window_on_an_unconnected_device(rig):
    describe = Adapter.__init__

    def unconnected(adapter, *arguments):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Instance, "function", lambda *_: lambda *_: 0)  # no queue says that it presents
            describe(adapter, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Adapter, "__init__", unconnected)
        yield from window(rig)


def wrong_picture(rig):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_Tint, "record", lambda *arguments: None)
        yield from overlays.highlight(rig)


def invalid_calls(rig):
    for _ in range(2):
        info = struct("VkFenceCreateInfo", flags=0x40)
        lib.vkDestroyFence(
            rig.device.handle, create(lib.vkCreateFence, rig.device.handle, info, "VkFence"), info.pNext
        )
    yield from ()


def advice(rig):
    """As MoltenVK gives it."""
    instance = Instance(validation=True)
    instance.function("vkSubmitDebugUtilsMessageEXT")(
        instance.handle,
        lib.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
        lib.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        struct("VkDebugUtilsMessengerCallbackDataEXT", pMessage="this is slow"),
    )
    instance.destroy()
    yield from ()


def lose_the_device(rig):
    rig.device.close()  # as good as lost, for whatever job came next in this process
    yield Finding("before", 0)
    raise vsg.DeviceError(f"the device was lost in {Path.home()}/模型/\x1b[31mcafé.so")


def crash(rig):
    yield Finding("before", 0)
    os.write(2, b"the driver's last words\n")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)


def hang(rig):
    yield Finding("before", 0)
    ctypes.PyDLL(None).sleep(1000)  # which keeps the interpreter's lock


def freeze(rig):
    """Not even its watchdog can run."""
    yield Finding("before", 0)
    os.kill(os.getpid(), signal.SIGSTOP)


def interrupt(rig):
    yield Finding("before", 0)
    os.kill(os.getppid(), signal.SIGINT)
    time.sleep(1000)


def broken_layer(rig):
    if os.environ["VSGPY_VALIDATION"] == "1":
        yield from crash(rig)


def nothing(rig):
    yield Finding("nothing", 0)
