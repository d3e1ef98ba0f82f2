from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.mock.rig import ANY_USE, PASS, misuse, regions
from vsgpy.errors import DeviceError, OutOfMemoryError
from vsgpy.gpu.mock import MockDevice

ONE_BYTE = regions((0, 0, 1))


def test_staging_that_is_reused_too_early_gives_wrong_data(rig):
    staging, _, view = rig.mapped()
    buffer = rig.buffer()
    view[0] = 1
    with rig.submitting() as commands:
        commands.copy_buffer(staging, buffer, ONE_BYTE)
    view[0] = 2
    assert rig.read(buffer)[0] == 2


def test_polling_runs_work_up_to_the_fence_and_no_further(rig):
    fences = []
    for _ in range(3):
        with rig.submitting() as commands, rig.drawing(commands):
            pass
        fences.append(rig.device.queue.last_fence)
    assert [fences[1].done(), fences[1].done(), len(rig.device.passes)] == [False, False, 0]
    assert [fences[1].done(), len(rig.device.passes)] == [True, 2]
    assert [fences[0].done(), fences[2].done(), rig.device.submit_count] == [True, False, 3]


def test_nothing_is_destroyed_or_restarted_while_in_use(rig):
    source, memory, _ = rig.mapped()

    pool = rig.keep(rig.device.create_command_pool(rig.device.queue))
    commands, semaphore = pool.allocate(), rig.semaphore()
    commands.begin(timed=True)
    commands.copy_buffer(source, rig.buffer(), ONE_BYTE)
    framebuffer, color = rig.target(commands)
    commands.begin_pass(framebuffer)
    commands.end_pass()
    commands.end()
    fence = rig.device.queue.submit(commands, signal=[semaphore])
    actions = [commands.gpu_seconds, lambda: rig.device.queue.submit(commands).wait(), commands.begin]
    actions += [resource.destroy for resource in (source, memory, framebuffer, color, pool, semaphore)]
    for action in actions:
        with misuse("in use"):
            action()
    fence.wait()
    assert commands.gpu_seconds() >= 0
    for action in actions:
        action()


@pytest.mark.parametrize("victim", [0, 1], ids=["buffer", "memory"])
def test_use_after_free(rig, victim):
    mapped = rig.mapped()
    recorded = rig.begin()
    recorded.copy_buffer(mapped[0], rig.buffer(), ONE_BYTE)
    recorded.end()
    mapped[victim].destroy()
    with misuse("use after free"):
        rig.device.queue.submit(recorded)
    with misuse("use after free"):
        rig.begin().bind_index_buffer(mapped[0])
    with misuse("use after free"):
        mapped[victim].destroy()


def test_unbound_and_foreign_buffers(rig, make_rig):
    with misuse("not bound"):
        rig.begin().bind_index_buffer(rig.unbound())
    with misuse("foreign object"):
        rig.begin().bind_index_buffer(make_rig().buffer())


def test_recording_states(rig):
    commands = rig.begin()
    with misuse("not ended"):
        rig.device.queue.submit(commands)
    with misuse("outside a pass"):
        commands.end_pass()
    with rig.drawing(commands):
        for action in (commands.end, commands.barrier_before_transfer):
            with misuse("inside a pass"):
                action()
    commands.end()
    with misuse("not recording"):
        commands.barrier_before_transfer()
    with misuse("wrong queue"):
        rig.device.transfer_queue.submit(commands)
    with misuse("wrong queue"):
        rig.begin(rig.device.transfer_queue).barrier_after_transfer()


def test_a_pool_is_used_by_one_thread_at_a_time(rig):
    pool = rig.keep(rig.device.create_command_pool(rig.device.queue))
    first, second = pool.allocate(), pool.allocate()
    with ThreadPoolExecutor(1) as other:
        first.begin()
        with misuse("two threads"):
            other.submit(second.begin).result()
        first.end()
        other.submit(second.begin).result()


def test_any_thread_may_submit(rig):
    def submit_many(commands):
        for _ in range(50):
            rig.device.queue.submit(commands).wait()

    buffers = [rig.begin() for _ in range(4)]
    for commands in buffers:
        commands.end()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(submit_many, buffers))
    assert rig.device.submit_count == 200


def test_leaks_are_listed_at_close():
    device = MockDevice()
    device.create_buffer(4, ANY_USE)
    device.create_buffer(4, ANY_USE)
    device.render_pass(PASS)
    device.create_command_pool(device.queue).allocate()
    assert device.live_objects() == {"buffer": 2, "command pool": 1}
    with misuse(r"leak.*\(buffer: 2, command pool: 1\)"), device:
        pass
    assert device.closed
    device.close()
    with misuse("device is closed"):
        device.create_semaphore()


def test_a_leak_does_not_mask_an_exception():
    with pytest.raises(KeyError), MockDevice() as device:
        device.create_semaphore()
        raise KeyError
    assert device.closed


@pytest.mark.parametrize(("persistent", "expected"), [(False, "+-++"), (True, "+---")])
def test_failing_an_allocation(rig, persistent, expected):
    def attempt():
        try:
            rig.memory(16, 2)
        except OutOfMemoryError:
            return "-"
        return "+"

    attempt()
    rig.device.fail_allocation(2, persistent=persistent)
    assert "".join(attempt() for _ in range(4)) == expected
    rig.device.heal()
    assert attempt() == "+"


def test_a_lost_device_raises_and_can_be_cleaned_up(rig):
    source = rig.filled(np.uint8([1]))
    with rig.submitting() as commands:
        commands.copy_buffer(source, rig.buffer(), ONE_BYTE)
    device, fence = rig.device, rig.device.queue.last_fence
    device.lose()
    for action in (fence.wait, fence.done, device.wait_idle, lambda: device.queue.submit(commands)):
        with pytest.raises(DeviceError, match="lost") as raised:
            action()
        assert raised.type is DeviceError
    source.destroy()
