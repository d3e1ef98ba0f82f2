"""Choosing, validating and closing real devices."""

from dataclasses import replace

import numpy as np
import pytest

import vsgpy as vsg
from tests.programs import python, succeeded
from tests.shapes import quad
from vsgpy.gpu.choice import choose_device
from vsgpy.gpu.mock import PROFILES
from vsgpy.gpu.types import REGION, BufferUsage
from vsgpy.memory.allocation import OwnedBuffer


@pytest.mark.parametrize(
    ("size", "expected"), [(512, "VUID-vkCmdCopyBuffer"), (256, "SYNC-HAZARD-WRITE-AFTER-WRITE")]
)
def test_validation_catches_a_deliberate_error(vulkan, validation_messages, size, expected):
    source, destination = (
        OwnedBuffer(vulkan, 256, BufferUsage.TRANSFER_SRC | BufferUsage.TRANSFER_DST) for _ in "ab"
    )
    pool = vulkan.create_command_pool(vulkan.queue)
    commands = pool.allocate()
    commands.begin()
    for _ in range(2):
        commands.copy_buffer(source.buffer, destination.buffer, np.array([(0, 0, size)], REGION))
    commands.end()
    for resource in pool, source, destination:
        resource.destroy()
    text = " ".join(validation_messages)
    validation_messages.clear()
    assert expected in text or (size == 256 and "WRITE_AFTER_WRITE" in text)


def machine(*kinds):
    return [
        (replace(PROFILES["discrete"].info, name=f"Card {n}00", kind=kind), None)
        for n, kind in enumerate(kinds)
    ]


def test_the_best_device_is_chosen_unless_another_is_asked_for(monkeypatch):
    monkeypatch.delenv("VSGPY_DEVICE")
    devices = machine("software", "integrated", "discrete")
    assert [choose_device(devices), choose_device(devices[:2]), choose_device(devices[:1])] == [2, 1, 0]
    assert [choose_device(devices, wanted) for wanted in (0, "1", "Software", "card 1", "100")] == [
        0,
        1,
        0,
        1,
        1,
    ]
    assert choose_device([*devices[:2], (devices[2][0], "it lacks Vulkan 1.2")]) == 1
    monkeypatch.setenv("VSGPY_DEVICE", "integrated")
    assert (choose_device(devices), choose_device(devices, "software")) == (1, 0)
    with pytest.raises(vsg.DeviceError, match=r"no device matches 'radeon'.*2: Card 200 \(discrete\)"):
        choose_device(devices, "radeon")


def test_closing_a_renderer_closes_only_a_device_that_it_opened(vulkan):
    with vsg.Renderer(8, 8) as own, vsg.Renderer(8, 8, device=vulkan) as sharing:
        own.render(quad())
    assert own.device.closed and own.device.allocation_count == 0 and not vulkan.closed
    sharing.close()
    with pytest.raises(vsg.DeviceError, match="closed"):
        sharing.render(quad())


def test_a_device_closed_under_its_renderer_is_an_error_and_not_a_crash():
    device = vsg.open_device()
    with vsg.Renderer(8, 8, device=device) as renderer:
        renderer.render(quad())
        device.close()
        with pytest.raises(vsg.DeviceError, match="closed"):
            renderer.render(quad())


@pytest.mark.parametrize(
    "options", [{"width": 0}, {"height": 2.5}, {"tile_size": 5}, {"samples": 3}, {"background": (2, 0, 0)}]
)
def test_bad_renderer_arguments_are_named_and_leak_nothing(mock, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        vsg.Renderer(**{"width": 8, "height": 8, "device": mock} | options)


@pytest.mark.parametrize("ending", ["", "del renderer", "raise SystemExit"])
def test_headless_needs_nothing_and_a_forgetful_program_exits_cleanly(ending):
    program = f"""
import sys, vsgpy as vsg
renderer = vsg.Renderer(8, 8)
renderer.render(vsg.VertexIndexDraw([[0, 0, 0], [1, 0, 0], [0, 1, 0]]))
assert "glfw" not in sys.modules
{ending}
"""
    succeeded(python("-c", program, XDG_RUNTIME_DIR=None, VSGPY_DEVICE=None))
