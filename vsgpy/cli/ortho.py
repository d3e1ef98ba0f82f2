"""vsgpy ortho"""

import math
from dataclasses import replace
from pathlib import Path

import click

from vsgpy import OutOfMemoryError
from vsgpy.cli.loading import Loader, loader_options
from vsgpy.cli.options import PATH, SOURCE, device_option, memory_budget_option, up_option
from vsgpy.cli.parameters import Vector, number_between
from vsgpy.cli.progress import fraction_bar
from vsgpy.io.names import short_names
from vsgpy.io.printable import plain
from vsgpy.io.references import Search
from vsgpy.ortho import Report, write_ortho
from vsgpy.ortho.run import require_libraries

_METRES = number_between(0, math.inf, "METRES", "a positive number of metres")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=SOURCE, metavar="PATH...")
@click.option("-o", "--output", type=PATH, required=True, help="The orthophoto, a GeoTIFF.")
@click.option("--heights", type=PATH, help="Also write the height map, a GeoTIFF.")
@click.option("--resolution", type=_METRES, required=True, help="The side of a pixel.")
@click.option(
    "--crs",
    metavar="SYSTEM",
    help="A projected system, such as EPSG:25832. By default it is the data's own, or on the globe its UTM zone. "
    "Data that names none is taken to be in this one.",
)
@up_option
@device_option
@memory_budget_option
@loader_options
def ortho(
    paths: tuple[str, ...],
    output: Path,
    heights: Path | None,
    resolution: float,
    crs: str | None,
    up: Vector | None,
    device: str | None,
    memory_budget: int | None,
    loader: Loader,
) -> None:
    """Make an orthophoto and a height map, as GeoTIFFs."""
    require_libraries()
    from vsgpy.ortho.outputs import Outputs
    from vsgpy.ortho.projection import projected_crs

    try:
        outputs, system = Outputs(output, heights), None if crs is None else projected_crs(crs)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    at_risk = list(filter(outputs.include, paths))

    def note(search: Search) -> None:
        """A texture may be a TIFF too. Tiles name theirs late, and on other threads."""
        if search.found is not None and outputs.include(search.found):
            at_risk.append(str(search.found))

    def spare_inputs() -> None:
        if at_risk:
            raise click.UsageError(f"{plain(at_risk[0])} is an input, and cannot also be an output")

    def show(fraction: float) -> None:
        spare_inputs()
        bar.update(fraction - bar.n)

    spare_inputs()
    loader = replace(loader, on_search=note)
    name, model = short_names(paths), loader.together(paths)
    try:
        with fraction_bar(plain(output.name), delay=0) as bar:
            report = write_ortho(
                model,
                output,
                heights,
                resolution=resolution,
                crs=system,
                up=up,
                device=device,
                memory_budget=memory_budget,
                progress=show,
            )
    except (ValueError, OutOfMemoryError) as error:
        raise click.ClickException(f"{name}: {error}") from None
    files = " and ".join(plain(str(path)) for path in (output, heights) if path)
    where = f", in {report.crs}" if report.crs else ""
    click.echo(f"Wrote {files}: {report.size[0]:,} x {report.size[1]:,} pixels of {resolution:g} m{where}")
    if report.up and not report.crs:
        click.echo(
            f"Warning: {name}: {report.why_no_crs}, so the map has no reference system. Its units are taken to be "
            f"metres, with {_axis_name(report.up)} up (see --crs and --up)",
            err=True,
        )
    if shortfalls := _shortfalls(report):
        raise click.ClickException(f"{name}: {'; '.join(shortfalls)}")


def _axis_name(direction: tuple[float, ...]) -> str:
    along = [f"{'-' * (value < 0)}{name}" for name, value in zip("xyz", direction, strict=True) if value]
    return along[0] if len(along) == 1 else ",".join(f"{value:.3g}" for value in direction)


def _shortfalls(report: Report) -> list[str]:
    found = []
    if count := report.failed_tiles:
        tiles = "1 tile" if count == 1 else f"{count:,} tiles"
        found.append(f"{tiles} failed to load, so part of the map is from coarser tiles, or missing")
    if report.limited_by_memory:
        found.append(
            "detail was limited by memory, so the photo has some textures less sharp (see --memory-budget)"
        )
    return found
