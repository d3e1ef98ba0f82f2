"""vsgpy render"""

from pathlib import Path

import click
from PIL import Image

from vsgpy import Renderer
from vsgpy.cli.loading import load_showing_progress
from vsgpy.cli.options import PATH, device_option, root_option, size_option
from vsgpy.io.printable import plain


@click.command()
@click.argument("path", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="OUT.png")
@size_option
@device_option
@root_option
def render(path: Path, output: Path, size: tuple[int, int], device: str | None, root: Path | None) -> None:
    """Draw a model to a PNG. No display is needed."""
    if output.suffix.lower() != ".png":
        raise click.BadParameter("its name must end in .png", param_hint="--output")
    scene = load_showing_progress(path, root)
    try:
        with Renderer(*size, device=device) as renderer:
            frame = renderer.render(scene)
    except ValueError as error:
        raise click.ClickException(f"{plain(str(path))}: {error}") from None
    try:
        Image.fromarray(frame.color).save(output, compress_level=3)
    except OSError as error:
        raise click.ClickException(f"cannot write {plain(str(output))}: {error.strerror}") from None
