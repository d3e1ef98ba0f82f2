"""The order of the jobs, and what is done when one of them cannot be."""

from collections.abc import Callable, Sequence
from contextlib import closing

from vsgpy.doctor import machine
from vsgpy.doctor.checks import CHECKS
from vsgpy.doctor.results import Outcome
from vsgpy.doctor.rig import Job
from vsgpy.doctor.timings import TIMINGS
from vsgpy.doctor.worker import Worker

PATIENCE = 60.0  # seconds; the slowest job takes a tenth of that on a software driver

_SURVEY = Job("list the devices", machine.hardware)
_OPEN, _CLOSE = Job("open the device", machine.open_device), Job("close the device", machine.close_device)


class Examination:
    """wanted: what `--device` says. progress: it is given each piece of a running commentary"""

    def __init__(self, wanted: str | None, progress: Callable[[str], object]) -> None:
        self.facts = list(machine.software())
        self.checks: list[Outcome] = []
        self.timings: list[Outcome] = []
        self.validates = self.was_interrupted = False
        self._wanted, self._progress = wanted, progress
        self._obstacle = ""  # why the remaining jobs cannot run

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self.checks, *self.timings]

    def run(self) -> None:
        """Ctrl+C ends it early, with the remaining jobs marked as not run."""
        with closing(Worker(self._wanted, PATIENCE)) as self._worker:
            self._prepare()
            self._run_all([*CHECKS, _CLOSE], self.checks, self.validates)
            self._run_all(TIMINGS, self.timings, validates=False)

    def _prepare(self) -> None:
        survey = self._run(_SURVEY, self.checks, validates=False)
        self.facts += survey.facts
        if survey.failed:
            self._obstacle = "no device could be chosen"
        if machine.HAS_LAYER in survey.facts and not self._obstacle:  # a layer can itself be what is broken
            opening = self._run(_OPEN._replace(name="open with validation"), self.checks, validates=True)
            self.validates = not (opening.failure or self._obstacle)
        if not self.validates and self._run(_OPEN, self.checks, validates=False).failure:
            self._obstacle = "the device could not be opened"

    def _run_all(self, jobs: Sequence[Job], outcomes: list[Outcome], validates: bool) -> None:
        for number, job in enumerate(jobs, start=1):
            self._run(job, outcomes, validates, f"{number}/{len(jobs)}")

    def _run(self, job: Job, outcomes: list[Outcome], validates: bool, place: str = "") -> Outcome:
        outcomes.append(outcome := Outcome(job.name, why_not_run=self._obstacle))
        if not self._obstacle:
            try:
                self._progress(f"{place:>5}  {job.name} ... ")  # first, in case the whole machine stops
                self._worker.run(job, outcome, validates)
                self._progress(f"{outcome.verdict}\n")
            except KeyboardInterrupt:
                self.was_interrupted, self._obstacle = True, "interrupted"
                outcome.why_not_run = "interrupted while it ran"
                self._progress("interrupted\n")
        return outcome
