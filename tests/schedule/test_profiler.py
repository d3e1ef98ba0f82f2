import io
import json
import math

import pytest

from vsgpy.schedule import Schedule, System, sleep
from vsgpy.schedule.timings import MOST_ROWS


def add_load(schedule, clock, *seconds):
    """A system that takes `seconds[n]` in frame n."""
    schedule.add(System("cull", owner="viewer", run=lambda tick: clock.advance(seconds[tick.frame])))


def totals(profiler):
    return {
        row.name: (row.owner, row.calls, row.total, row.mean, row.worst, row.deferrals)
        for row in profiler.timings
    }


def exported(profiler, folder):
    profiler.export_chrome_trace(folder / "trace.json")
    return json.loads((folder / "trace.json").read_text())["traceEvents"]


def test_totals_for_systems_jobs_and_external_times(schedule, clock):
    add_load(schedule, clock, 2, 3.5, 0.5)
    schedule.add(System("nap", run=lambda tick: sleep(60)))
    schedule.jobs.add("compact", lambda seconds_left: clock.advance(0.25), 4, owner="memory")
    schedule.profiler.start()
    for _ in range(3):
        schedule.run_frame()
    schedule.profiler.record("shadows", 0.125, "gpu")
    assert totals(schedule.profiler) == {
        "cull": ("viewer", 3, 6, 2, 3.5, 0),
        "nap": ("user", 1, 0, 0, 0, 0),
        "compact": ("memory", 1, 0.25, 0.25, 0.25, 2),
        "shadows": ("gpu", 1, 0.125, 0.125, 0.125, 0),
    }
    assert [" ".join(line.split()) for line in schedule.profiler.report().splitlines()[:6]] == [
        "Profile: frames 3, over budget 2",
        "calls total ms mean ms worst ms deferrals",
        "viewer",
        "cull 3 6000.000 2000.000 3500.000 0",
        "memory",
        "compact (job) 1 250.000 250.000 250.000 2",
    ]


def test_switched_off_it_keeps_nothing_and_reads_no_clock(schedule, clock):
    schedule.declare([System(f"s{index}", run=lambda tick: None) for index in range(8)])
    schedule.run_frame()
    schedule.profiler.record("shadows", 1, "gpu")
    assert not schedule.profiler.enabled
    assert (schedule.profiler.timings, clock.readings) == ([], 1)


def test_stop_keeps_the_totals_and_start_clears_them(schedule, clock, capsys):
    add_load(schedule, clock, 1, 9)
    schedule.profiler.start(dump_after=5)
    schedule.run_frame()
    schedule.profiler.stop()
    schedule.run_frame()
    assert totals(schedule.profiler)["cull"][1] == 1
    assert capsys.readouterr().err == ""
    schedule.profiler.start()
    assert schedule.profiler.timings == []


def test_it_dumps_once_after_the_given_time(schedule, clock, capsys):
    add_load(schedule, clock, 1, 1, 1, 1)
    schedule.profiler.start(dump_after=2)
    dumps = []
    for _ in range(4):
        schedule.run_frame()
        dumps.append(capsys.readouterr().err)
    schedule.close()
    assert ["cull" in dump for dump in dumps] == [False, True, False, False]
    assert capsys.readouterr().err == ""


def test_an_owed_dump_wakes_an_idle_loop_and_is_printed_on_close(schedule):
    output = io.StringIO()
    schedule.profiler.start(dump_after=5, output=output)
    assert schedule.idle_time() == 5
    schedule.close()
    schedule.close()
    assert output.getvalue().count("Profile") == 1


def test_live_mode_prints_each_overloaded_frame_by_itself(schedule, clock):
    output = io.StringIO()
    add_load(schedule, clock, 0.5, 2, 1, 3)
    schedule.profiler.start(0, output)
    for _ in range(4):
        schedule.run_frame()
    lines = output.getvalue().splitlines()
    assert [line for line in lines if "took" in line] == [
        "Frame 1 took 2000.0 ms of 1000.0",
        "Frame 3 took 3000.0 ms of 1000.0",
    ]
    assert [line.split()[1:3] for line in lines if "cull" in line] == [["1", "2000.000"], ["1", "3000.000"]]


def test_the_environment_starts_it(clock, monkeypatch, capsys):
    monkeypatch.setenv("VSGPY_PROFILE", "1.5")
    with Schedule(clock) as schedule:
        add_load(schedule, clock, 2)
        schedule.run_frame()
        assert "cull" in capsys.readouterr().err


@pytest.mark.parametrize("value", ["yes", "-1", "nan"])
def test_a_bad_environment_value_is_named(monkeypatch, value):
    monkeypatch.setenv("VSGPY_PROFILE", value)
    with pytest.raises(ValueError, match=f"VSGPY_PROFILE.*{value}"):
        Schedule()


def test_a_bad_external_time_is_refused(schedule):
    schedule.profiler.start()
    with pytest.raises(ValueError, match="shadows"):
        schedule.profiler.record("shadows", math.nan, "gpu")


def test_chrome_trace(schedule, clock, tmp_path):
    add_load(schedule, clock, 0.25)
    schedule.jobs.add("compact", lambda seconds_left: clock.advance(0.5), 1)
    schedule.profiler.start()
    schedule.run_frame()
    schedule.profiler.record("shadows", 0.125, "gpu")
    schedule.profiler.record("shadows", 0.25, "gpu")
    events = exported(schedule.profiler, tmp_path)
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    spans = [(tracks[e["tid"]], e["name"], e["ts"], e["dur"]) for e in events if e["ph"] == "X"]
    assert spans == [
        ("MainThread", "frame 0", 0, 750_000),
        ("MainThread", "cull", 0, 250_000),
        ("MainThread", "compact", 250_000, 500_000),
        ("gpu: shadows", "shadows", 500_000, 250_000),
        ("gpu: shadows", "shadows", 750_000, 125_000),
    ]


def test_memory_is_bounded(schedule, tmp_path):
    count = MOST_ROWS + 100
    schedule.profiler.start(trace_length=10)
    for index in range(count):
        schedule.jobs.add(f"tile {index}", lambda seconds_left: None, 1)
    schedule.run_frame()
    rows = schedule.profiler.timings
    assert (len(rows), sum(row.calls for row in rows)) == (MOST_ROWS + 1, count)
    assert sum(event["ph"] == "X" for event in exported(schedule.profiler, tmp_path)) == 10
