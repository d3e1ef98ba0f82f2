import math
import random
import signal
import subprocess
import sys
import threading

import pytest

from vsgpy.schedule import Schedule, System, next_frame

PATIENCE = 30  # seconds; only turns a hang into a failure


def pool_threads():
    return {thread for thread in threading.enumerate() if thread.name.startswith("vsgpy-schedule")}


def test_a_group_really_runs_in_parallel_and_ends_at_a_barrier(pooled):
    meeting, threads, seen_behind = threading.Barrier(3, timeout=PATIENCE), {}, []

    def meet(name):
        meeting.wait()
        threads[name] = threading.current_thread()

    for name in ("a", "b", "window"):
        pooled.add(System(name, writes=name, threadsafe=name != "window", run=lambda _, n=name: meet(n)))
    pooled.add(System("behind", reads="a", run=lambda tick: seen_behind.extend(sorted(threads))))
    pooled.run_frame()
    assert seen_behind == ["a", "b", "window"]
    assert threads["window"] is threading.current_thread()
    pooled.close()
    assert not threads["a"].is_alive()
    assert not threads["b"].is_alive()


def test_the_pool_is_used_only_while_systems_are_slow(schedule, clock):
    meeting, threads = threading.Barrier(2, timeout=PATIENCE), set()
    seconds, must_meet = 0.01, False

    def work(tick):
        if must_meet:
            meeting.wait()
        clock.advance(seconds)
        threads.add(threading.current_thread())

    schedule.declare([System(name, run=work, threadsafe=True) for name in "ab"])
    schedule.run_frame()
    schedule.run_frame()
    assert threads == {threading.current_thread()}
    must_meet = True
    schedule.run_frame()
    seconds = 0
    schedule.run_frame()
    assert len(threads) > 1

    must_meet = False
    threads.clear()
    for _ in range(50):
        schedule.run_frame()
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize(
    ("threadsafe", "seconds"),
    [
        pytest.param(True, lambda name, frame: 1e-6, id="cheap"),
        pytest.param(True, lambda name, frame: 0.1 * (frame == 2), id="one hiccup"),
        pytest.param(True, lambda name, frame: 0.1 * (name == "a"), id="one slow system"),
        pytest.param(False, lambda name, frame: 0.1, id="not threadsafe"),
    ],
)
def test_no_thread_starts_where_none_would_gain(schedule, clock, threadsafe, seconds):
    before = pool_threads()
    for name in "abc":
        schedule.add(
            System(name, threadsafe=threadsafe, run=lambda t, n=name: clock.advance(seconds(n, t.frame)))
        )
    for _ in range(6):
        schedule.run_frame()
    assert pool_threads() <= before


@pytest.mark.parametrize("seed", range(10))
def test_results_equal_those_of_a_serial_run(clock, seed):
    def outcome(threshold):
        chance, data = random.Random(seed), list(range(12))

        def mixer(salt, reads, writes):
            async def mix(tick):
                for slot in writes:
                    data[slot] = hash((salt, data[slot], *(data[source] for source in reads)))
                if salt % 3 == 0:
                    await next_frame()

            return mix

        with Schedule(clock, parallel_threshold=threshold) as schedule:
            for index in range(25):
                reads, writes = chance.sample(range(12), 2), chance.sample(range(12), 1)
                run = mixer(index, reads, writes)
                schedule.add(System(f"s{index}", reads, writes, run=run, threadsafe=chance.random() < 0.8))
            for _ in range(5):
                schedule.run_frame()
        return data

    assert outcome(0) == outcome(math.inf)


def test_errors_on_the_pool_reach_the_caller_in_declaration_order(pooled):
    meeting = threading.Barrier(3, timeout=PATIENCE)

    def fail(error):
        meeting.wait()
        raise error

    pooled.add(System("a", threadsafe=True, run=lambda tick: fail(KeyError("first"))))
    pooled.add(System("b", threadsafe=True, run=lambda tick: fail(OSError("second"))))
    pooled.add(System("here", run=lambda tick: meeting.wait()))
    for _ in range(2):
        with pytest.raises(KeyError) as caught:
            pooled.run_frame()
        assert caught.value.__notes__ == ["in system 'a'", "also OSError('second') in system 'b'"]


@pytest.mark.parametrize("kind", [ValueError, KeyboardInterrupt])
def test_an_error_waits_for_the_pool(pooled, kind):
    running, returned, outlived = threading.Event(), threading.Event(), []

    def linger(tick):
        running.set()
        outlived.append(returned.wait(0.05))

    def fail(tick):
        assert running.wait(PATIENCE)
        raise kind

    pooled.declare([System("linger", run=linger, threadsafe=True), System("fail", run=fail)])
    with pytest.raises(kind):
        pooled.run_frame()
    returned.set()
    assert outlived == [False]


def test_ctrl_c_at_the_barrier_waits_for_the_pool(pooled):
    running, returned, outlived = threading.Event(), threading.Event(), []

    def interrupt(tick):
        running.set()
        returned.wait(0.05)
        signal.raise_signal(signal.SIGINT)
        outlived.append(returned.wait(0.05))

    pooled.add(System("interrupt", run=interrupt, threadsafe=True))
    pooled.add(System("here", run=lambda tick: running.wait(PATIENCE)))
    # A process started in the background inherits an ignored SIGINT.
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            pooled.run_frame()
    finally:
        signal.signal(signal.SIGINT, former)
    returned.set()
    assert outlived == [False]


def test_cancelled_from_the_pool_a_coroutine_unwinds_on_the_frames_thread(pooled):
    cancelled, threads = threading.Event(), []

    async def hold(tick):
        try:
            await next_frame()
        finally:
            threads.append(threading.current_thread())

    def cancel(tick):
        pooled.cancel("hold")
        cancelled.set()

    pooled.add(System("hold", writes="x", run=hold))
    pooled.add(System("cancel", reads="x", run=cancel, threadsafe=True))
    pooled.add(System("here", reads="x", run=lambda tick: cancelled.wait(PATIENCE)))
    pooled.run_frame()
    assert threads == [threading.current_thread()]


def run_program(source, root):
    done = subprocess.run(
        [sys.executable, "-c", source], cwd=root, capture_output=True, text=True, timeout=PATIENCE
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("ending", ["schedule.close()", ""])
def test_threads_do_not_keep_the_process_alive(pytestconfig, ending):
    source = f"""
import threading
from vsgpy.schedule import Schedule, System, in_background
schedule = Schedule(parallel_threshold=0)
schedule.add(System("stuck", run=lambda tick: in_background(threading.Event().wait)))
schedule.add(System("pooled", run=lambda tick: None, threadsafe=True))
schedule.run_frame()
print(threading.active_count())
{ending}
"""
    assert run_program(source, pytestconfig.rootpath) == "3\n"


def test_a_cheap_frame_imports_nothing_heavy(pytestconfig):
    source = """
import sys, vsgpy
before = set(sys.modules)
from vsgpy.schedule import Schedule, System
with Schedule() as schedule:
    schedule.add(System("a", run=lambda tick: None))
    schedule.run_frame()
print(*set(sys.modules) - before)
"""
    imported = run_program(source, pytestconfig.rootpath).split()
    others = {name.split(".")[0] for name in imported if not name.startswith("vsgpy.schedule")}
    assert others <= sys.stdlib_module_names - {"asyncio", "concurrent", "json", "logging"}
