"""vsgpy convert"""

import math
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from vsgpy import Error, LoadError, Model, summarize
from vsgpy.cli.loading import Loader, loader_options
from vsgpy.cli.options import PATH, SOURCE, variant_option
from vsgpy.cli.parameters import BYTE_COUNT, Parsed, number_between
from vsgpy.cli.points import POINT, GivenPoint
from vsgpy.cli.progress import fraction_bar
from vsgpy.cli.staged_files import StagedFiles, explained
from vsgpy.io.export import SaveWarning, save, writer_of
from vsgpy.io.export.block import EmptyBoxError
from vsgpy.io.export.region import checked_box
from vsgpy.io.names import short_names
from vsgpy.io.printable import plain
from vsgpy.io.references import Search
from vsgpy.scene.arrays import Array

_BOX = Parsed(
    "X,Y[,Z],X,Y[,Z]",
    lambda text: checked_box([float(word) for word in text.replace(",", " ").split()], "it"),
    "two opposite corners, such as 0,0,100,50 or 0,0,0,100,50,20",
)
_ORIGIN = Parsed[GivenPoint | str](
    "keep|centre|X,Y,Z",
    lambda text: text if text in ("auto", "keep", "centre") else POINT.parse(text),
    "keep, centre, or a point such as 1,2.5,-3",
)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=SOURCE, metavar="IN...")
@click.argument("output", type=PATH, metavar="OUT")
@click.option("--box", type=_BOX, help="Save only what touches this box, in the model's own coordinates.")
@click.option(
    "--map-box", type=_BOX, help="The same in map coordinates; on the globe, latitudes and longitudes."
)
@click.option(
    "--resolution",
    type=number_between(0, math.inf, "LENGTH", "a positive length"),
    help="Take the levels of detail that a view shows whose pixels are this wide. By default, the finest.",
)
@click.option(
    "--origin",
    type=_ORIGIN,
    default="auto",
    help="The point that becomes the file's origin. By default, the centre on the globe, and else the model's own.",
)
@click.option(
    "--jpeg-quality",
    type=click.IntRange(1, 100),
    help="For glTF, write opaque colour textures as JPEG of this quality, in place of PNG.",
)
@click.option(
    "--allow-holes", is_flag=True, help="Save the rest, even if a tile fails that nothing stands in for."
)
@click.option(
    "--memory-budget", type=BYTE_COUNT, help="The most memory for the tiles that are saved: 2G by default."
)
@variant_option
@loader_options
def convert(
    paths: tuple[str, ...],
    output: Path,
    box: Array | None,
    map_box: Array | None,
    resolution: float | None,
    origin: GivenPoint | str,
    jpeg_quality: int | None,
    allow_holes: bool,
    memory_budget: int | None,
    variant: str | None,
    loader: Loader,
) -> None:
    """Save models as one .glb, .gltf, .ply, .obj or .stl file."""
    if box is not None and map_box is not None:
        raise click.UsageError("give --box or --map-box, not both")
    inputs = _Inputs(output, paths)
    loader = replace(loader, on_search=inputs.note)
    name, model = short_names(paths), loader.together(paths)
    inputs.spare()
    bar = fraction_bar(plain(output.name))

    def show(fraction: float) -> None:
        inputs.spare()
        bar.update(fraction - bar.n)

    warnings.simplefilter("always", SaveWarning)
    with explained(output), bar:
        try:
            if variant is not None:
                model.variant = variant
            save(
                model,
                output,
                box=box,
                map_box=map_box,
                resolution=resolution,
                origin=origin if isinstance(origin, str) else origin.in_space_of(model),
                jpeg_quality=jpeg_quality,
                allow_holes=allow_holes,
                memory_budget=memory_budget,
                progress=show,
            )
        except LoadError:
            raise
        except (ValueError, Error) as error:
            advice = _whereabouts(model) if isinstance(error, EmptyBoxError) else ""
            raise click.ClickException(f"{name}: {error}{advice}") from None
    click.echo(f"Wrote {plain(str(output))}")


class _Inputs:
    """Refuses an output that will not do. What a file holds beyond its scene would be lost if it were replaced."""

    def __init__(self, output: Path, paths: tuple[str, ...]) -> None:
        try:
            writer_of(output)
        except ValueError as error:
            raise click.UsageError(str(error)) from None
        self._output, self._at_risk = output, list[Path]()
        for path in paths:
            self._check(Path(path))
        self.spare()
        with StagedFiles() as files:
            files.check(output)

    def note(self, search: Search) -> None:
        """A robot's mesh or a tile may be named as the output. Tiles are found late, and on other threads."""
        if search.found is not None:
            self._check(search.found)

    def spare(self) -> None:
        if self._at_risk:
            raise click.UsageError(
                f"{plain(str(self._at_risk[0]))} is an input, and cannot also be the output"
            )

    def _check(self, path: Path) -> None:
        with suppress(OSError, ValueError):
            if path.samefile(self._output):
                self._at_risk.append(path)


def _whereabouts(model: Model) -> str:
    if (extent := summarize(model).extent) is None:
        return ""
    corners = ",".join(f"{value:.10g}" for value in np.round(extent.ravel(), 3))
    centre = (
        f", and its centre is at {model.georeference.describe(extent.mean(axis=0))}"
        if model.georeference
        else ""
    )
    return f". All of it is in --box {corners}{centre}"
