import gc
import math
import weakref

import pytest

from vsgpy.schedule import PlanError, Schedule, System, next_frame


def logging_system(log, name, *slots, **options):
    return System(name, *slots, run=lambda tick: log.append(name), **options)


def names(schedule):
    return [system.name for system in schedule.systems]


def test_systems_run_in_the_order_of_the_plan(schedule):
    log = []
    schedule.add(logging_system(log, "write", (), "x"))
    schedule.add(logging_system(log, "read", "x"))
    schedule.add(logging_system(log, "free"))
    schedule.add(System("placeholder"))
    schedule.run_frame()
    assert schedule.plan.groups == [["write", "free", "placeholder"], ["read"]]
    assert log == ["write", "free", "read"]


def test_ticks_count_from_the_first_frame(schedule, clock):
    seen = []
    schedule.add(System("watch", run=lambda tick: seen.append((tick.frame, tick.time, tick.delta))))
    for pause in (7, 0.5, 2):
        clock.advance(pause)
        schedule.run_frame()
    assert seen == [(0, 0, 0), (1, 0.5, 0.5), (2, 2.5, 2)]
    assert schedule.tick.frame == 2


def test_add_before_and_remove(schedule):
    schedule.add(System("cull", reads="scene"))
    schedule.add(System("edit", writes="scene"), before="cull")
    assert schedule.plan.groups == [["edit"], ["cull"]]
    schedule.remove("edit")
    assert schedule.plan.groups == [["cull"]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda schedule: schedule.add(System("a")), "'a'"),
        (lambda schedule: schedule.add(System("c"), before="ghost"), "'ghost'"),
        (lambda schedule: schedule.add(System("c", after="b"), before="a"), "declared later"),
        (lambda schedule: schedule.register(System("c", after="ghost")), "'ghost'"),
        (lambda schedule: schedule.declare([System("c"), System("c")]), "'c'"),
        (lambda schedule: schedule.declare(schedule.systems[::-1]), "declared later"),
        (lambda schedule: schedule.remove("a"), "'b' is after it"),
        (lambda schedule: schedule.remove("ghost"), "'ghost'"),
        (lambda schedule: schedule.cancel("ghost"), "'ghost'"),
        (lambda schedule: schedule.start("a"), "only a registered"),
    ],
)
def test_a_failed_change_changes_nothing(schedule, change, message):
    log = []
    schedule.declare([logging_system(log, "a"), logging_system(log, "b", after="a")])
    with pytest.raises(PlanError, match=message):
        change(schedule)
    schedule.run_frame()
    assert log == names(schedule) == ["a", "b"]


def test_declaring_during_a_frame_reorders_what_is_left(schedule):
    log = []
    first, second = logging_system(log, "first", (), "x"), logging_system(log, "second", (), "x")

    def reorder(tick):
        log.append("compile")
        schedule.declare([System("compile", writes="x", run=reorder), second, first])

    schedule.declare([System("compile", writes="x", run=reorder), first, second])
    schedule.run_frame()
    schedule.run_frame()
    assert log == ["compile", "second", "first"] * 2


def test_a_system_added_during_a_frame_runs_in_it_and_a_removed_one_does_not(schedule):
    log = []

    def edit(tick):
        schedule.add(logging_system(log, "new"), before="early")
        schedule.remove("beside")
        schedule.remove("late")

    schedule.add(logging_system(log, "early"))
    schedule.add(System("edit", writes="x", run=edit))
    schedule.add(logging_system(log, "beside"))
    schedule.add(logging_system(log, "late", "x"))
    schedule.add(logging_system(log, "last", "x"))
    schedule.run_frame()
    assert log == ["early", "new", "last"]


def test_only_active_systems_want_a_frame(schedule):
    log = []
    system = logging_system(log, "draw", passive=True)
    schedule.declare([system, System("placeholder")])
    assert schedule.idle_time() == math.inf
    schedule.run_frame()
    assert log == ["draw"]
    system.passive = False
    assert schedule.idle_time() == 0


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_is_named_and_the_schedule_goes_on(schedule, kind):
    log = []

    def fail_once(tick):
        if tick.frame == 0:
            raise kind

    schedule.declare([System("fragile", run=fail_once), logging_system(log, "next", after="fragile")])
    with pytest.raises(kind) as caught:
        schedule.run_frame()
    assert caught.value.__notes__ == ["in system 'fragile'"]
    assert log == []
    schedule.run_frame()
    assert log == ["next"]


def test_a_generator_is_refused_rather_than_ignored(schedule):
    def steps(tick):
        yield

    schedule.add(System("steps", run=steps))
    with pytest.raises(TypeError, match="async def"):
        schedule.run_frame()


def test_frames_do_not_nest(schedule):
    schedule.add(System("nested", run=lambda tick: schedule.run_frame()))
    with pytest.raises(RuntimeError, match="during a frame"):
        schedule.run_frame()


def test_a_closed_schedule_refuses_work(schedule):
    schedule.close()
    schedule.close()
    assert schedule.closed
    for attempt in (schedule.run_frame, lambda: schedule.add(System("a"))):
        with pytest.raises(RuntimeError, match="closed"):
            attempt()


def test_a_system_may_close_the_schedule(schedule):
    log = []

    async def hold(tick):
        try:
            await next_frame()
        finally:
            log.append("released")

    schedule.add(System("hold", run=hold))
    schedule.add(System("quit", run=lambda tick: schedule.close()))
    schedule.add(logging_system(log, "late", after="quit"))
    schedule.jobs.soon(log.append, 1)
    schedule.run_frame()
    assert log == ["released"]


def test_close_frees_everything_without_the_cycle_collector(clock):
    class Application:
        def __init__(self):
            self.schedule = Schedule(clock, parallel_threshold=0)
            self.schedule.profiler.start()
            self.schedule.add(System("step", run=self.step, threadsafe=True))
            self.schedule.register(System("wait", run=self.wait))
            self.schedule.add(System("jobs", run=self.schedule.jobs.run))
            self.schedule.jobs.later(9, self.step)
            self.handle = self.schedule.start("wait")

        def step(self, tick):
            pass

        async def wait(self, tick):
            await next_frame()

    gc.disable()
    try:
        application = Application()
        application.schedule.run_frame()
        application.schedule.close()
        held = [weakref.ref(application), weakref.ref(application.schedule)]
        del application
        assert [reference() for reference in held] == [None, None]
    finally:
        gc.enable()


@pytest.mark.parametrize("budget", [-1, math.nan])
def test_bad_budget(budget):
    with pytest.raises(ValueError, match="frame_budget"):
        Schedule(frame_budget=budget)
