"""vsgpy bench"""

from contextlib import ExitStack
from pathlib import Path

import click
from tqdm import tqdm

import vsgpy as vsg
from vsgpy.bench import as_json, as_table, cases, measure, new_figure, save_plot

_MOCK = "mock"


def _counts(ctx: click.Context, param: click.Parameter, value: str) -> list[int]:
    parts = [part.strip() for part in value.split(",")]
    if not all(part.isdecimal() and int(part) > 0 for part in parts):
        raise click.BadParameter(f"{value!r} is not a list of positive numbers such as 100,1000")
    return sorted(set(map(int, parts)))


def _open(name: str | None) -> vsg.Device:
    kind, _, profile = (name or "").partition(":")
    if kind != _MOCK:
        return vsg.open_device(name)
    try:
        return vsg.MockDevice(profile or "minimal")
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--device") from None


@click.group()
def bench() -> None:
    """Measure this machine."""


@bench.command()
@click.option(
    "--counts",
    default="100,1000,10000,100000",
    show_default=True,
    callback=_counts,
    help="Numbers of meshes.",
)
@click.option(
    "--device",
    "names",
    multiple=True,
    help="An index, a kind, part of a name, or mock[:PROFILE]. It can be repeated. "
    "By default the best real device, then mock:minimal.",
)
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True, help="Runs for each median.")
@click.option("--json", "wants_json", is_flag=True, help="Print JSON instead of a table.")
@click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="Also save a plot to this file."
)
def allocation(
    counts: list[int], names: tuple[str, ...], repeats: int, wants_json: bool, plot: Path | None
) -> None:
    """Compare pooled with per-object allocation, and deferred with immediate upload."""
    figure = new_figure() if plot else None
    with ExitStack() as owner:
        devices = [owner.enter_context(_open(name)) for name in names or (None, _MOCK)]
        work = [(device, case) for device in devices for case in cases(counts)]
        progress = tqdm(work, unit="case", leave=False, disable=None)
        results = [measure(device, case, repeats) for device, case in progress]
    click.echo(as_json(results) if wants_json else as_table(results))
    if plot:
        try:
            save_plot(figure, results, plot)
        except (OSError, ValueError) as error:
            raise click.ClickException(f"cannot write {plot}: {error}") from None
