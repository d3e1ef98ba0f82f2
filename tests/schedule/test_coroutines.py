import asyncio
import math
import threading

import pytest

from vsgpy.schedule import ForeignAwaitError, System, in_background, next_frame, noop, sleep


def start(schedule, function, **options):
    schedule.register(System(function.__name__, run=function, **options))
    return schedule.start(function.__name__)


def guarded(log):
    async def guard(tick):
        log.append("begin")
        try:
            await sleep(60)
        except Exception:
            log.append("swallowed")
        finally:
            log.append("finally")

    return guard


def test_it_resumes_in_its_place_and_sees_current_data(schedule):
    data, log = {"x": 0}, []

    async def watch(tick):
        while True:
            log.append((tick.frame, data["x"]))
            await next_frame()

    schedule.add(System("before", writes="x", run=lambda tick: data.update(x=tick.frame * 10)))
    schedule.add(System("watch", reads="x", run=watch))
    schedule.add(System("behind", writes="x", run=lambda tick: data.update(x=-1)))
    for _ in range(3):
        schedule.run_frame()
    assert log == [(0, 0), (1, 10), (2, 20)]


def test_an_added_coroutine_starts_again_in_the_frame_after_it_ends(schedule):
    log = []

    async def blink(tick, label):
        log.append((tick.frame, label))
        await next_frame()
        log.append((tick.frame, "off"))

    schedule.add(System("blink", run=lambda tick: blink(tick, "on")))
    for _ in range(4):
        schedule.run_frame()
    assert log == [(0, "on"), (1, "off"), (2, "on"), (3, "off")]


def test_a_registered_coroutine_runs_once_for_each_start(schedule):
    async def once(tick):
        await next_frame()
        return tick.frame

    schedule.register(System("once", run=once))
    schedule.run_frame()
    assert schedule.idle_time() == math.inf
    handle = schedule.start("once")
    assert schedule.idle_time() == 0
    schedule.run_frame()
    same_run = schedule.start("once")
    assert not handle.done
    with pytest.raises(RuntimeError, match="not finished"):
        _ = handle.result
    schedule.run_frame()
    schedule.run_frame()
    assert (handle.done, handle.result, same_run.result, schedule.idle_time()) == (True, 2, 2, math.inf)

    again = schedule.start("once")
    handle.cancel()
    schedule.run_frame()
    schedule.run_frame()
    assert (handle.result, again.result) == (2, 5)


def test_a_plain_function_can_be_registered(schedule):
    def answer(tick):
        return 42

    handle = start(schedule, answer)
    schedule.run_frame()
    assert handle.result == 42


def test_noop_does_not_wait(schedule):
    async def quick(tick):
        await noop()
        return tick.frame

    handle = start(schedule, quick)
    schedule.run_frame()
    assert handle.result == 0


def test_sleep_returns_the_time_of_waking_and_holds_nothing(schedule, clock):
    frames = []

    async def nap(tick):
        return await sleep(1)

    handle = start(schedule, nap, writes="x")
    schedule.add(System("rival", writes="x", passive=True, run=lambda tick: frames.append(tick.frame)))
    schedule.run_frame()
    clock.advance(0.75)
    schedule.run_frame()
    assert (handle.done, schedule.idle_time()) == (False, 0.25)
    clock.advance(0.75)
    assert schedule.idle_time() == 0
    schedule.run_frame()
    assert (handle.result, frames) == (1.5, [0, 1, 2])


def test_rounding_does_not_make_a_sleep_a_frame_late(schedule, clock):
    async def nap(tick):
        await sleep(1)

    handle = start(schedule, nap)
    for _ in range(11):
        assert not handle.done
        schedule.run_frame()
        clock.advance(0.1)
    assert handle.done


@pytest.mark.parametrize(("seconds", "error"), [(-1, ValueError), (math.nan, ValueError), ("1", TypeError)])
def test_bad_sleep(schedule, seconds, error):
    schedule.add(System("nap", run=lambda tick: sleep(seconds)))
    with pytest.raises(error, match="a sleep must be"):
        schedule.run_frame()


def test_a_passive_coroutine_wants_a_frame_only_for_its_sleep(schedule):
    async def patient(tick):
        await next_frame()
        await sleep(2)

    schedule.add(System("patient", run=patient, passive=True))
    schedule.run_frame()
    assert schedule.idle_time() == math.inf
    schedule.run_frame()
    assert schedule.idle_time() == 2


def test_frames_go_on_during_a_background_call(schedule, wait_until):
    release = threading.Event()

    def block(first, second):
        assert release.wait(30)
        return first + second, threading.current_thread()

    async def load(tick):
        return *await in_background(block, 1, second=2), threading.current_thread()

    handle = start(schedule, load)
    for _ in range(3):
        schedule.run_frame()
    assert (handle.done, schedule.idle_time()) == (False, math.inf)
    release.set()
    wait_until(lambda: schedule.idle_time() == 0)
    schedule.run_frame()
    total, called_on, resumed_on = handle.result
    assert total == 3
    assert called_on is not resumed_on is threading.current_thread()


def test_a_background_error_is_raised_at_the_await(schedule, wait_until):
    log = []

    async def load(tick):
        try:
            await in_background(int, "not a number")
        except ValueError:
            log.append("seen")
            raise

    handle = start(schedule, load)
    schedule.run_frame()
    wait_until(lambda: schedule.idle_time() == 0)
    with pytest.raises(ValueError, match="in system 'load'"):
        schedule.run_frame()
    assert (log, handle.done) == (["seen"], True)
    with pytest.raises(ValueError, match="not a number"):
        _ = handle.result
    schedule.run_frame()


@pytest.mark.parametrize(
    "end",
    [
        lambda schedule, handle: handle.cancel(),
        lambda schedule, handle: schedule.cancel("guard"),
        lambda schedule, handle: schedule.remove("guard"),
        lambda schedule, handle: schedule.declare([]),
        lambda schedule, handle: schedule.close(),
    ],
)
def test_cancelling_runs_finally_blocks(schedule, end):
    log = []
    handle = start(schedule, guarded(log))
    schedule.run_frame()
    end(schedule, handle)
    assert log == ["begin", "finally"]
    assert (handle.done, handle.cancelled, schedule.idle_time()) == (True, True, math.inf)
    with pytest.raises(RuntimeError, match="cancelled"):
        _ = handle.result


def test_cancelled_before_its_first_turn_it_never_runs(schedule):
    log = []
    start(schedule, guarded(log)).cancel()
    schedule.run_frame()
    assert log == []


def test_a_cancelled_added_coroutine_starts_afresh(schedule):
    log = []
    schedule.add(System("guard", run=guarded(log)))
    schedule.run_frame()
    schedule.cancel("guard")
    schedule.run_frame()
    assert log == ["begin", "finally", "begin"]


def test_a_coroutine_may_remove_itself(schedule):
    log = []

    async def leave(tick):
        schedule.remove("leave")
        await guarded(log)(tick)

    schedule.add(System("leave", run=leave))
    schedule.add(System("next", writes="x"))
    schedule.add(System("last", reads="x", run=lambda tick: log.append("last")))
    schedule.run_frame()
    assert log == ["begin", "finally", "last"]


def test_a_restart_during_a_frame_ends_the_old_run_first(schedule):
    log = []

    def restart(tick):
        if tick.frame == 1:
            schedule.cancel("guard")
            schedule.start("guard")

    schedule.add(System("restart", run=restart))
    start(schedule, guarded(log))
    for _ in range(3):
        schedule.run_frame()
    assert log == ["begin", "finally", "begin"]


def test_declare_keeps_the_state_of_systems_that_stay(schedule, clock):
    log = []
    handle = start(schedule, guarded(log))
    schedule.run_frame()
    schedule.declare([System("new"), *schedule.systems])
    clock.advance(60)
    schedule.run_frame()
    schedule.run_frame()
    assert log == ["begin", "finally"]
    assert handle.result is None


def test_a_failing_finally_is_named_and_spares_the_others(schedule):
    log = []

    async def clumsy(tick):
        try:
            await next_frame()
        finally:
            raise OSError("disk")

    start(schedule, clumsy)
    start(schedule, guarded(log))
    schedule.run_frame()
    with pytest.raises(OSError, match="in system 'clumsy'"):
        schedule.close()
    assert log == ["begin", "finally"]


def test_a_failing_finally_does_not_hide_the_error_that_ended_the_frame(schedule):
    async def clumsy(tick):
        try:
            await next_frame()
        finally:
            raise OSError("disk")

    def fail(tick):
        schedule.cancel("clumsy")
        raise KeyError

    start(schedule, clumsy)
    schedule.add(System("fail", run=fail))
    with pytest.raises(KeyError, match=r"also OSError.* in system 'clumsy'"):
        schedule.run_frame()


def test_awaiting_while_cancelled_is_an_error_that_still_unwinds(schedule):
    log = []

    async def stubborn(tick):
        try:
            try:
                await next_frame()
            finally:
                await next_frame()
        finally:
            log.append("outer")

    handle = start(schedule, stubborn)
    schedule.run_frame()
    with pytest.raises(RuntimeError, match="cannot await"):
        handle.cancel()
    assert (log, handle.done) == (["outer"], True)


@pytest.mark.parametrize("seconds", [0, 1])
def test_a_foreign_await_is_a_clear_error(schedule, seconds):
    async def confused(tick):
        await asyncio.sleep(seconds)

    handle = start(schedule, confused)
    with pytest.raises(ForeignAwaitError, match=r"(?s)next_frame\(\).*in system 'confused'"):
        schedule.run_frame()
    assert handle.done


def test_a_foreign_await_is_caught_inside_a_running_event_loop(schedule):
    async def main():
        schedule.run_frame()

    schedule.add(System("confused", run=lambda tick: asyncio.sleep(60)))
    with pytest.raises(ForeignAwaitError, match="Future"):
        asyncio.run(main())
