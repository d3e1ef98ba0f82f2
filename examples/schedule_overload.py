"""Overload a schedule for a few frames: low classes are shed, move up, and run in the end.

The clock is simulated, so the output is the same on any machine.
"""

import logging
import sys

from vsgpy.schedule import Schedule, System, Tick

HEAVY_FRAMES = range(2, 6)
JOBS = [("upload", 1), ("compile", 2), ("compact", 4)]  # a name and a class


class SimulatedClock:
    def __init__(self) -> None:
        self.now = 0.0

    def __call__(self) -> float:
        return self.now

    def spend(self, milliseconds: float) -> None:
        self.now += milliseconds / 1000


def main() -> None:
    logging.basicConfig(stream=sys.stdout, format="    log: %(message)s")
    clock = SimulatedClock()
    ran: list[str] = []

    def draw(tick: Tick) -> None:
        clock.spend(18 if tick.frame in HEAVY_FRAMES else 5)

    def keep_queued(name: str, priority: int) -> None:
        def job(seconds_left: float) -> None:
            clock.spend(3)
            ran.append(name)
            keep_queued(name, priority)

        schedule.jobs.add(name, job, priority, owner="housekeeping")

    with Schedule(clock, frame_budget=1 / 60) as schedule:
        schedule.profiler.start()
        schedule.add(System("draw", run=draw))
        for name, priority in JOBS:
            keep_queued(name, priority)

        for frame in range(8):
            ran.clear()
            schedule.run_frame()
            print(f"frame {frame} ({'heavy' if frame in HEAVY_FRAMES else 'light'}): {', '.join(ran)}")
        print(f"\n{schedule.profiler.report()}")


if __name__ == "__main__":
    main()
