import math
import random
import threading

import pytest

from vsgpy.schedule import System


@pytest.fixture
def ran():
    """The frame and name of each job that `queue` made, as they run."""
    return []


@pytest.fixture
def queue(schedule, clock, ran):
    def add(name, priority, seconds=0.0):
        def job(seconds_left):
            ran.append((schedule.tick.frame, name))
            clock.advance(seconds)

        schedule.jobs.add(name, job, priority)

    return add


def run_frames(schedule, count):
    for _ in range(count):
        schedule.run_frame()


def test_jobs_run_once_by_class_then_by_arrival(schedule, queue, ran):
    for name, priority in [("d", 3), ("b", 2), ("a", 1), ("c", 2)]:
        queue(name, priority)
    assert (schedule.jobs.pending, schedule.idle_time()) == (4, 0)
    run_frames(schedule, 2)
    assert ran == [(0, "a"), (0, "b"), (0, "c"), (0, "d")]
    assert (schedule.jobs.pending, schedule.idle_time()) == (0, math.inf)


def test_a_job_is_told_what_the_systems_and_other_jobs_left(schedule, clock):
    told = []

    def job(seconds_left):
        told.append(seconds_left)
        clock.advance(0.5)

    schedule.add(System("draw", run=lambda tick: clock.advance(0.25)))
    for _ in range(3):
        schedule.jobs.soon(job, 1)
    schedule.run_frame()
    assert told == [0.75, 0.25, 0]


def test_lower_classes_wait_when_time_runs_out(schedule, queue, ran):
    queue("fits", 2, 0.5)
    queue("overruns", 2, 0.75)
    queue("waits", 2)
    schedule.run_frame()
    assert schedule.idle_time() == 0
    schedule.run_frame()
    assert ran == [(0, "fits"), (0, "overruns"), (1, "waits")]


def test_with_no_time_at_all_class_n_runs_in_the_nth_frame(schedule, clock, queue, ran):
    schedule.add(System("hog", run=lambda tick: clock.advance(5)))
    for priority in (5, 3, 2, 1):
        queue(f"class {priority}", priority)
    run_frames(schedule, 5)
    assert ran == [(0, "class 1"), (1, "class 2"), (2, "class 3"), (4, "class 5")]


def test_a_promoted_job_goes_ahead_of_newcomers_to_its_class(schedule, queue, ran):
    queue("hog", 1, 2)
    queue("old", 3)
    schedule.run_frame()
    queue("new", 2)
    queue("urgent", 1)
    schedule.run_frame()
    assert [name for _, name in ran] == ["hog", "urgent", "old", "new"]


@pytest.mark.parametrize("seed", range(20))
def test_no_job_starves(schedule, clock, queue, ran, seed):
    chance, last_chance = random.Random(seed), {}
    schedule.add(System("load", run=lambda tick: clock.advance(chance.choice([0, 0.5, 3]))))
    for frame in range(40):
        for _ in range(chance.randint(0, 8)):
            name, priority = f"job {len(last_chance)}", chance.randint(1, 6)
            last_chance[name] = frame + priority - 1
            queue(name, priority, chance.random())
        schedule.run_frame()
    run_frames(schedule, 5)
    assert sorted(name for _, name in ran) == sorted(last_chance)
    assert all(frame <= last_chance[name] for frame, name in ran)


@pytest.mark.parametrize("declared", [False, True])
def test_a_job_that_queues_itself_waits_for_the_next_frame(schedule, declared):
    frames = []

    def again(seconds_left):
        frames.append(schedule.tick.frame)
        schedule.jobs.soon(again, 1)

    if declared:
        schedule.add(System("jobs", run=schedule.jobs.run, passive=True))
    schedule.jobs.soon(again, 1)
    run_frames(schedule, 3)
    assert frames == [0, 1, 2]


@pytest.mark.parametrize(("declared", "order"), [(False, ["present", "job"]), (True, ["job", "present"])])
def test_jobs_run_in_their_systems_place_or_else_last(schedule, declared, order):
    log = []
    schedule.add(
        System("queue", writes="x", run=lambda _: schedule.jobs.soon(lambda _: log.append("job"), 2))
    )
    if declared:
        schedule.add(System("jobs", writes="x", run=schedule.jobs.run))
    schedule.add(System("present", writes="x", run=lambda tick: log.append("present")))
    schedule.run_frame()
    assert log == order


def test_a_delayed_job_joins_class_four_when_it_is_due(schedule, clock):
    frames = []
    schedule.jobs.later(2, lambda seconds_left: frames.append(schedule.tick.frame))
    clock.advance(1.5)
    run_frames(schedule, 5)
    assert (frames, schedule.idle_time()) == ([], 0.5)
    schedule.add(System("hog", run=lambda tick: clock.advance(5)))
    run_frames(schedule, 6)
    assert frames == [8]


def test_other_threads_may_queue_jobs(schedule, queue, ran):
    def produce(prefix):
        for index in range(300):
            queue(f"{prefix}{index}", 1 + index % 3)

    threads = [threading.Thread(target=produce, args=[prefix]) for prefix in "ab"]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads) or schedule.jobs.pending:
        schedule.run_frame()
    assert len(ran) == len({name for _, name in ran}) == 600


def test_a_failing_job_is_named_and_the_rest_survive(schedule, queue, ran):
    schedule.jobs.add("compact", lambda seconds_left: 1 / 0, 1)
    queue("next", 1)
    with pytest.raises(ZeroDivisionError, match="in job 'compact'"):
        schedule.run_frame()
    schedule.run_frame()
    assert ran == [(1, "next")]


def test_an_async_job_is_refused(schedule):
    async def load(seconds_left):
        pass

    schedule.jobs.soon(load, 1)
    with pytest.raises(TypeError, match=r"(?s)async def.*in job 'load'"):
        schedule.run_frame()


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda jobs: jobs.soon(print, 0), ValueError, "start at 1"),
        (lambda jobs: jobs.soon(print, 1.5), TypeError, "integer"),
        (lambda jobs: jobs.add("a", None, 1), TypeError, "needs a function"),
        (lambda jobs: jobs.add(print, "a", 1), TypeError, "name"),
        (lambda jobs: jobs.later(-1, print), ValueError, "delay"),
    ],
)
def test_bad_jobs(schedule, attempt, error, message):
    with pytest.raises(error, match=message):
        attempt(schedule.jobs)
    assert schedule.jobs.pending == 0


def test_a_closed_schedule_keeps_no_jobs(schedule, queue):
    queue("early", 1)
    schedule.close()
    queue("late", 1)
    assert (schedule.jobs.pending, schedule.idle_time()) == (0, math.inf)


def test_overload_is_logged_at_most_once_a_second(schedule, queue, caplog):
    schedule.frame_budget = 0.125
    queue("fits", 2, 0.0625)
    schedule.run_frame()
    assert caplog.messages == []
    for _ in range(5):
        queue("compile", 1, 0.25)
        queue("compact", 9)
        schedule.run_frame()
    first, second = caplog.messages
    assert first == "frame 1 is 125.0 ms over budget; jobs run: compile 250.0 ms; deferred: 1"
    assert second.startswith("frame 5 ")
    assert second.endswith("since the last message: 3)")
