from contextlib import nullcontext

import numpy as np
import pytest

from tests.mock.rig import TRIANGLE, misuse, regions
from vsgpy.gpu.types import BufferUsage, MemoryFlags

WHOLE = regions((0, 0, 36))


def outcome(rule):
    return misuse(rule) if rule else nullcontext()


@pytest.mark.parametrize(
    ("rows", "rule"),
    [
        ([(250, 0, 7)], "out of range: a copy's source"),
        ([(0, 0, 1), (0, 250, 7)], "out of range: a copy's destination"),
        ([(0, 0, 1), (2**64 - 4, 8, 8)], "out of range"),
        ([(0, 8, 8), (16, 0, 9)], "overlapping regions"),
        ([(0, 0, 0)], "region is empty"),
        ([], "one or more"),
        ([(0, 248, 8), (0, 240, 8)], None),
    ],
)
def test_regions(rig, rows, rule):
    with outcome(rule):
        rig.begin().copy_buffer(rig.buffer(), rig.buffer(), regions(*rows))


def test_a_copy_within_one_buffer(rig):
    buffer = rig.buffer()
    rig.begin().copy_buffer(buffer, buffer, regions((0, 8, 8), (16, 24, 8)))
    with misuse("overlapping regions"):
        rig.begin().copy_buffer(buffer, buffer, regions((0, 8, 8), (15, 24, 8)))


def test_usage_flags(rig):
    commands, source, other = rig.begin(), rig.buffer(usage=BufferUsage.TRANSFER_SRC), rig.buffer()
    with misuse("needs TRANSFER_DST"):
        commands.copy_buffer(other, source, WHOLE)
    with misuse("needs VERTEX"):
        commands.bind_vertex_buffers([other, source], [0, 0])
    with misuse("needs INDEX"):
        commands.bind_index_buffer(source)


@pytest.mark.parametrize(
    ("script", "rule"),
    [
        ("write draw", "barrier_after_transfer"),
        ("write before draw", "barrier_after_transfer"),
        ("write submit draw", "barrier_after_transfer"),
        ("after write draw", "barrier_after_transfer"),
        ("write submit wait write submit draw", "barrier_after_transfer"),
        ("write after draw", None),
        ("write submit after submit draw", None),
        ("write submit wait draw", None),
        ("write read", "barrier_after_transfer"),
        ("write before read", None),
        ("write after read", None),
        ("draw write", "barrier_before_transfer"),
        ("draw submit write", "barrier_before_transfer"),
        ("draw after write", "barrier_before_transfer"),
        ("read write", "barrier_before_transfer"),
        ("write write", "barrier_before_transfer"),
        ("draw submit write submit wait_first", "barrier_before_transfer"),
        ("draw submit before write", None),
        ("draw submit wait write", None),
        ("draw elsewhere draw read", None),
    ],
)
def test_barriers(rig, script, rule):
    staging, buffer = rig.filled(TRIANGLE), rig.buffer()
    commands, fences = rig.begin(), []
    for word in script.split():
        match word:
            case "write":
                commands.copy_buffer(staging, buffer, WHOLE)
            case "elsewhere":
                commands.copy_buffer(staging, buffer, regions((0, 36, 36)))
            case "read":
                commands.copy_buffer(buffer, rig.buffer(), WHOLE)
            case "draw":
                rig.draw(commands, buffer)
            case "before" | "after":
                getattr(commands, f"barrier_{word}_transfer")()
            case "wait":
                fences[-1].wait()
            case "wait_first":
                fences[0].wait()
            case "submit":
                commands.end()
                fences.append(rig.device.queue.submit(commands))
                commands = rig.begin()
    commands.end()
    with outcome(rule):
        rig.device.queue.submit(commands).wait()


@pytest.mark.parametrize("mapped_first", [True, False])
def test_the_host_needs_a_barrier(rig, mapped_first):
    readback = rig.unbound(usage=BufferUsage.TRANSFER_DST)
    memory = rig.back(readback, MemoryFlags.HOST_CACHED)
    if mapped_first:
        memory.map()
    with rig.submitting() as commands:
        commands.copy_buffer(rig.buffer(), readback, WHOLE)
    with misuse("the host reads"):
        rig.device.wait_idle()
        memory.map()


def upload_on_transfer_queue(rig, buffer, missing=None, wait=()):
    graphics, transfer, semaphore = rig.device.queue, rig.device.transfer_queue, rig.semaphore()
    with rig.submitting(transfer, wait, signal=[semaphore]) as commands:
        commands.copy_buffer(rig.filled(TRIANGLE), buffer, WHOLE)
        if missing not in ("release", "both"):
            commands.transfer_ownership(buffer, WHOLE, transfer, graphics)
    with rig.submitting(wait=[] if missing == "semaphore" else [semaphore]) as commands:
        if missing not in ("acquire", "both"):
            rows = regions((0, 0, 24)) if missing == "match" else WHOLE
            commands.transfer_ownership(buffer, rows, transfer, graphics)
        rig.draw(commands, buffer)


def test_a_fence_runs_the_transfer_that_its_semaphore_waits_for(rig):
    buffer = rig.buffer()
    for _ in range(2):
        upload_on_transfer_queue(rig, buffer)
        rig.device.queue.last_fence.wait()
        np.testing.assert_array_equal(rig.device.passes[-1].draws[0].positions, TRIANGLE)


@pytest.mark.parametrize("missing", ["release", "acquire", "both", "semaphore", "match"])
def test_ownership_needs_release_semaphore_and_acquire(rig, missing):
    upload_on_transfer_queue(rig, rig.buffer(), missing)
    with misuse("missing ownership transfer"):
        rig.device.wait_idle()


def test_ownership_is_by_range(rig):
    buffer = rig.buffer()
    with rig.submitting(rig.device.transfer_queue) as commands:
        commands.copy_buffer(rig.filled(TRIANGLE), buffer, regions((0, 36, 36)))
    rig.device.wait_idle()
    with rig.submitting() as commands:
        rig.draw(commands, buffer)
    assert len(rig.device.drawn()) == 1
    with misuse("did not release"):
        rig.read(buffer)


@pytest.mark.parametrize("first", ["queue", "transfer_queue"])
def test_a_transfer_into_what_unfinished_draws_read(rig, first):
    buffer = rig.buffer()
    with rig.submitting() as commands:
        rig.draw(commands, buffer)
    with rig.submitting(rig.device.transfer_queue) as commands:
        commands.barrier_before_transfer()
        commands.copy_buffer(rig.filled(TRIANGLE), buffer, WHOLE)
    getattr(rig.device, first).last_fence.wait()
    with misuse("race between queues" if first == "queue" else "did not release"):
        rig.device.wait_idle()


def test_a_semaphore_orders_a_transfer_after_draws(rig):
    buffer, semaphore = rig.buffer(), rig.semaphore()
    with rig.submitting(signal=[semaphore]) as commands:
        rig.draw(commands, buffer)
    upload_on_transfer_queue(rig, buffer, wait=[semaphore])
    rig.device.wait_idle()
    assert [drawn.draws[0].positions.sum() for drawn in rig.device.passes] == [0, 2]


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("order", [1, -1])
def test_staging_for_both_queues_must_be_shared(rig, shared, order):
    staging = rig.filled(TRIANGLE, shared=shared)
    for queue, rule in zip(
        [rig.device.queue, rig.device.transfer_queue][::order],
        [None, None if shared else "make the buffer shared"],
        strict=True,
    ):
        with rig.submitting(queue) as commands:
            commands.copy_buffer(staging, rig.buffer(), WHOLE)
        with outcome(rule):
            rig.device.wait_idle()


def test_binary_semaphores(rig):
    semaphore, commands, queue = rig.semaphore(), rig.begin(), rig.device.queue
    commands.end()
    for _ in range(2):
        with misuse("not signalled"):
            queue.submit(commands, wait=[semaphore])
        queue.submit(commands, signal=[semaphore]).wait()
        with misuse("signalled twice"):
            queue.submit(commands, signal=[semaphore])
        queue.submit(commands, wait=[semaphore]).wait()
