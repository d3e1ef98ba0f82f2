"""vsgpy render"""

import click

from vsgpy import OutOfMemoryError, Renderer
from vsgpy.cli.loading import Loader, loader_options
from vsgpy.cli.options import (
    SOURCE,
    background_option,
    device_option,
    memory_budget_option,
    samples_option,
    size_option,
    up_option,
)
from vsgpy.cli.outputs import OutputOptions, Writer, output_options
from vsgpy.cli.parameters import Vector
from vsgpy.cli.shots import ShotOptions, shot_options
from vsgpy.cli.staged_files import StagedFiles
from vsgpy.io.names import short_name


@click.command()
@click.argument("path", type=SOURCE)
@output_options
@size_option
@background_option
@samples_option
@up_option
@shot_options
@device_option
@memory_budget_option
@loader_options
def render(
    path: str,
    outputs: OutputOptions,
    size: tuple[int, int],
    background: tuple[float, ...],
    samples: int,
    up: Vector | None,
    shot: ShotOptions,
    device: str | None,
    memory_budget: int | None,
    loader: Loader,
) -> None:
    """Draw a model to pictures. No display is needed."""
    limited = False
    with StagedFiles() as files:
        for output in outputs.paths:
            files.check(output)
        model = loader(path)
        if up is not None:
            model.up = up
        try:
            with Renderer(*size, samples, background, device, memory_budget) as renderer:
                shots = shot.shots_of(model, renderer)
                writer = Writer(outputs, files, shot.turntable, shots.farthest if shot.turntable else 0.0)
                for frame in renderer.render_many(model, shots, outputs.names):
                    writer.add(frame)
                    limited |= frame.stats.limited_by_memory
        except (ValueError, OutOfMemoryError) as error:
            raise click.ClickException(f"{short_name(path)}: {error}") from None
        writer.finish()
    if outputs.depth:
        click.echo(f"depth scale: {writer.depth_scale:g} levels to a scene unit")
    if limited:
        click.echo(
            f"Warning: {short_name(path)}: detail was limited by memory (see --memory-budget)", err=True
        )
