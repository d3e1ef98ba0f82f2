"""One batch, from its arguments to its report."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vsgpy.batch.inputs import Inputs
from vsgpy.batch.jobs import Drawn, Failed, Job, Outcome, Setup
from vsgpy.batch.model_folder import ModelFolder, Work, recorded_input
from vsgpy.batch.settings import Settings, described_change
from vsgpy.errors import Error
from vsgpy.io import registered_readers
from vsgpy.io.loader import package_folders
from vsgpy.io.printable import plain

_PathLike = str | os.PathLike[str]

_ACCEPT_ANYWAY = "To take them as they are, use replace=True or --replace."


@dataclass
class Report:
    """What `render_batch` did. Models are named by their absolute paths.

    folders: {model: its output folder}, for every model that did not fail
    rendered: the models that this run drew; the others in `folders` were up to date
    failures: {input: message}, for each input that failed
    removed: models that no longer exist, whose outputs were removed
    warnings: messages about problems that did not make a model fail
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
    memory_budget: int | None = None,
    root: _PathLike | None = None,
    packages: Mapping[str, _PathLike] | None = None,
    replace: bool = False,
    keep_orphans: bool = True,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    """Render many models into a folder, skipping those whose outputs are up to date, and return a Report.

    A model that fails is listed in the report. Raises Error if the batch as a whole cannot go on: no Dask, no
    cluster, no device, nowhere to write, a bad environment, or existing outputs that were made with other settings.

    inputs: files, folders and globs
    output: the folder to write to. Each model gets a folder inside it
    scheduler: the address of a Dask scheduler; None starts a local cluster of `workers`
    device: an index, a kind of device, or part of a device's name; None opens the best
    memory_budget: in bytes for each worker, as for a Renderer and for `load`
    root, packages: as for `load`
    replace: overwrite outputs that were made with other settings, and let incomplete outputs replace complete ones
    keep_orphans: False removes the outputs of models that have been deleted from the folders that are searched
    progress: called with the number of models done and the total number to do
    """
    if workers is not None and (scheduler or workers < 1):
        raise ValueError("workers must be at least 1, and cannot be given with a scheduler")
    try:
        from vsgpy.batch.cluster import run_jobs
        from vsgpy.batch.staging import staging_in
    except ImportError:
        raise Error("batch rendering needs Dask: pip install 'vsgpy[batch]'") from None
    settings = (settings or Settings()).for_one_run()
    output, root = Path(output).resolve(), None if root is None else Path(root).absolute()
    found = Inputs([inputs] if isinstance(inputs, str | os.PathLike) else inputs, output)
    report = Report(failures=dict(found.failures))
    if not found.models:
        return report
    try:
        with staging_in(output) as staging:
            readers, folders = registered_readers(), package_folders(packages)
            setup = Setup(settings, output, staging, root, device, readers, folders, memory_budget)
            if jobs := _jobs_for(found.models, setup, replace, report):
                progress(0, len(jobs))
                with (
                    _telling_of_stale_outputs(jobs, output, report),
                    closing(run_jobs(jobs, setup, scheduler, workers)) as outcomes,
                ):
                    for done, (job, outcome) in enumerate(outcomes, 1):
                        _settle(job, outcome, output, replace, report)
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


def _jobs_for(models: list[Path], setup: Setup, replace: bool, report: Report) -> list[Job]:
    """No record changes until all have been read, so a batch that is refused leaves the folder as it was."""

    def review(model: Path) -> Work | None:
        folder = ModelFolder(model, setup.output)
        try:
            return folder.work_left(setup.settings, setup.root, setup.packages)
        except OSError as error:
            report.failures[model] = plain(f"{model}: cannot read {folder.path}: {error.strerror}")
            return None

    with ThreadPoolExecutor() as pool:  # reading and hashing release the GIL
        works = {model: work for model, work in zip(models, pool.map(review, models), strict=True) if work}
    if not replace:
        _refuse_other_settings(works, setup)
    for model, work in works.items():
        if os.path.exists(model):  # noqa: PTH110 - nothing is known of one that is out of reach
            ModelFolder(model, setup.output).mark(work.cause)
    return [Job(model, work.views, work.expected) for model, work in works.items() if work.views]


def _refuse_other_settings(works: dict[Path, Work], setup: Setup) -> None:
    others = {model: work.other_settings for model, work in works.items() if work.other_settings}
    if others:
        example, had = next(iter(others.items()))
        changes = [described_change(name, value, setup.settings) for name, value in had.items()]
        cause = f"the outputs of {_models(len(others))}, such as {example.name}, have other settings"
        remedy = "Give the same settings, choose another folder, or go ahead with replace=True or --replace."
        raise Error(plain(f"{setup.output}: {cause} ({'; '.join(changes)}). {remedy}"))


@contextmanager
def _telling_of_stale_outputs(jobs: list[Job], output: Path, report: Report) -> Iterator[None]:
    try:
        yield
    except Error as error:
        undrawn = {job.model for job in jobs}.difference(report.rendered)
        if count := sum(ModelFolder(model, output).holds_outputs() for model in undrawn):
            raise Error(
                _followed_by(str(error), f"The earlier outputs of {_models(count)} stay, and are stale.")
            ) from None
        raise


def _settle(job: Job, outcome: Outcome, output: Path, replace: bool, report: Report) -> None:
    folder = ModelFolder(job.model, output)
    if isinstance(outcome, Drawn):
        outcome = _publish(job.model, outcome, folder, replace)
    if isinstance(outcome, Drawn):
        report.rendered.append(job.model)
        report.warnings += outcome.warnings
        if "degraded" in outcome.record:
            report.warnings.append(
                plain(f"{job.model}: its outputs are degraded, so the next run draws it again.")
            )
    elif outcome.fatal:
        raise Error(outcome.message)
    elif folder.holds_outputs():
        state = "are stale" if os.path.exists(job.model) else "may be stale"  # noqa: PTH110
        report.failures[job.model] = _followed_by(outcome.message, f"Its earlier outputs stay, and {state}.")
    else:
        report.failures[job.model] = outcome.message


def _publish(model: Path, drawn: Drawn, folder: ModelFolder, replace: bool) -> Outcome:
    try:
        if not replace and (loss := folder.loss_from(drawn.record)):
            cause = _followed_by(f"{model}: its new outputs are incomplete: {loss}", _ACCEPT_ANYWAY)
            return Failed(plain(cause))
        folder.publish(drawn.folder, drawn.record)
    except OSError as error:
        return Failed(plain(f"{model}: cannot write to {folder.path}: {error.strerror}"))
    finally:
        shutil.rmtree(drawn.folder, ignore_errors=True)  # or it would hold disk space until the batch ends
    return drawn


def _remove_orphans(found: Inputs, output: Path, report: Report) -> None:
    for folder in sorted(set(output.iterdir()) - set(report.folders.values())):
        model = recorded_input(folder)
        if model and not found.searched.isdisjoint(model.parents) and _is_gone(model):
            try:
                ModelFolder(model, output).clear()
            except OSError as error:
                report.failures[model] = plain(f"{model}: cannot remove {folder}: {error.strerror}")
            else:
                report.removed.append(model)


def _is_gone(model: Path) -> bool:
    """One that merely cannot be reached is not, nor is one behind a link whose target is away."""
    try:
        model.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return not any(folder.is_symlink() and not folder.exists() for folder in model.parents)
    except OSError:
        pass
    return False


def _followed_by(message: str, sentence: str) -> str:
    return f"{message.removesuffix('.')}. {sentence}"


def _models(count: int) -> str:
    return "1 model" if count == 1 else f"{count:,} models"
