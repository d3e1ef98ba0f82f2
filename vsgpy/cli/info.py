"""vsgpy info"""

import json
from dataclasses import asdict
from typing import Any

import click

from vsgpy import Model, summarize
from vsgpy.cli.contents import Contents, sections
from vsgpy.cli.loading import Loader, loader_options
from vsgpy.cli.options import SOURCE


@click.command()
@click.argument("path", type=SOURCE)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@loader_options
def info(path: str, as_json: bool, loader: Loader) -> None:
    """Say what a model holds. No device is needed."""
    model = loader(path)
    figures, contents = _figures(model), Contents(model)
    if as_json:
        animations = [{"name": each.name, "duration": each.duration} for each in model.animations]
        figures |= {"lights": len(contents.lights), "animations": animations, "cameras": list(model.cameras)}
        layers = {layer for material in contents.materials for layer in material.layers}
        figures["variants"] = model.variants
        figures["layers"] = [str(layer.name).lower() for layer in sorted(layers)]
        click.echo(
            json.dumps(figures | {name: fact for name, fact in model.facts.items() if name not in figures})
        )
        return
    for name, value in figures.items():
        text = f"{value:,}" if isinstance(value, int) else " ".join(f"{x:.10g}" for x in value or ())
        click.echo(f"{name.replace('_', ' '):<12}{text or 'none'}")
    for heading, lines in sections(model, contents).items():
        click.echo("\n  ".join([f"\n{heading}", *lines]))


def _figures(model: Model) -> dict[str, Any]:
    figures = asdict(summarize(model))
    bounds, extent = figures.pop("bounds"), figures.pop("extent")
    bounds = extent if bounds is None else bounds
    figures["bounds_min"], figures["bounds_max"] = (None, None) if bounds is None else bounds.tolist()
    return figures | {"up": model.up}
