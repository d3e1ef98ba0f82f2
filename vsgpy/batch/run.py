"""One batch, from its arguments to its report."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from vsgpy.batch.inputs import Inputs
from vsgpy.batch.jobs import Drawn, Job, Outcome, Setup
from vsgpy.batch.model_folder import ModelFolder, recorded_input
from vsgpy.batch.settings import Settings
from vsgpy.batch.staging import staging_in
from vsgpy.errors import Error
from vsgpy.io import registered_readers
from vsgpy.io.printable import plain

_PathLike = str | os.PathLike[str]

_MOST_DEFAULT_WORKERS = 4  # each opens a device, and a software driver has threads of its own


@dataclass
class Report:
    """Models are named by their absolute paths.

    folders: of every model whose outputs are complete
    rendered: those of them that were drawn by this run; the others were up to date
    failures: a message for each input that failed
    removed: models that no longer exist, whose outputs were removed
    """

    folders: dict[Path, Path] = field(default_factory=dict)
    rendered: list[Path] = field(default_factory=list)
    failures: dict[Path, str] = field(default_factory=dict)
    removed: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def render_batch(
    inputs: _PathLike | Iterable[_PathLike],
    output: _PathLike,
    settings: Settings | None = None,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    device: str | int | None = None,
    root: _PathLike | None = None,
    keep_orphans: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    """Bring a folder of pictures up to date with its models. A bad file goes into the report.

    Raises Error if the batch as a whole cannot go on: no Dask, no cluster, no device or nowhere to write.

    inputs: files, folders and globs
    scheduler: the address of a Dask scheduler; None starts a local cluster of `workers`
    keep_orphans: keep the outputs of models that have been deleted from the folders that are searched
    progress: called with the number of models done and the number to do
    """
    if workers is not None and (scheduler or workers < 1):
        raise ValueError("workers must be at least 1, and cannot be given with a scheduler")
    try:
        from vsgpy.batch.cluster import run_jobs
    except ImportError:
        raise Error("batch rendering needs Dask: pip install 'vsgpy[batch]'") from None
    output, root = Path(output).resolve(), None if root is None else Path(root).absolute()
    found = Inputs([inputs] if isinstance(inputs, str | os.PathLike) else inputs, output)
    report = Report(failures=dict(found.failures))
    if not found.models:
        return report
    try:
        with staging_in(output) as staging:
            setup = Setup(settings or Settings(), output, staging, root, device, registered_readers())
            if jobs := _jobs_for(found.models, setup):
                count = min(workers or min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS), len(jobs))
                progress(0, len(jobs))
                with closing(run_jobs(jobs, setup, scheduler, count)) as outcomes:
                    for done, (job, outcome) in enumerate(outcomes, 1):
                        _settle(job, outcome, output, report)
                        progress(done, len(jobs))
            complete = (model for model in found.models if model not in report.failures)
            report.folders = {model: ModelFolder(model, output).path for model in complete}
            if not keep_orphans:
                _remove_orphans(found, output, report)
    except OSError as error:
        raise Error(plain(f"cannot write to {output}: {error.strerror}")) from None
    report.rendered.sort()
    report.failures = dict(sorted(report.failures.items()))
    return report


def _jobs_for(models: list[Path], setup: Setup) -> list[Job]:
    def job_for(model: Path) -> Job:
        return Job(model, *ModelFolder(model, setup.output).work_left(setup.settings, setup.root))

    with ThreadPoolExecutor() as pool:  # reading and hashing release the GIL
        return [job for job in pool.map(job_for, models) if job.views]


def _settle(job: Job, outcome: Outcome, output: Path, report: Report) -> None:
    folder = ModelFolder(job.model, output)
    if isinstance(outcome, Drawn):
        try:
            folder.publish(outcome.folder, outcome.record)
        except OSError as error:
            report.failures[job.model] = plain(
                f"{job.model}: cannot write to {folder.path}: {error.strerror}"
            )
        else:
            report.rendered.append(job.model)
            report.warnings += outcome.warnings
    elif outcome.fatal:
        raise Error(outcome.message)
    else:
        report.failures[job.model] = outcome.message
        if job.expected is None:  # what is there shows another model, or other settings
            folder.clear()


def _remove_orphans(found: Inputs, output: Path, report: Report) -> None:
    for folder in sorted(set(output.iterdir()) - set(report.folders.values())):
        model = recorded_input(folder)
        if model and not found.searched.isdisjoint(model.parents) and _is_gone(model):
            ModelFolder(model, output).clear()
            report.removed.append(model)


def _is_gone(model: Path) -> bool:
    """One that merely cannot be reached is not."""
    try:
        model.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
