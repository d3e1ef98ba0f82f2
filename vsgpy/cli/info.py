"""vsgpy info"""

import json
import math
from dataclasses import asdict, replace
from typing import Any

import click
import numpy as np

from vsgpy import Model, Unit, summarize
from vsgpy.cli.contents import MEASURED, Contents, sections
from vsgpy.cli.loading import Loader, loader_options
from vsgpy.cli.options import SOURCE
from vsgpy.io.loader import SCAN_SUFFIXES
from vsgpy.io.names import short_name


@click.command()
@click.argument("path", type=SOURCE)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@loader_options
def info(path: str, as_json: bool, loader: Loader) -> None:
    """Say what a model holds. No device is needed."""
    model = replace(loader, measure_only=short_name(path).lower().endswith(SCAN_SUFFIXES))(path)
    figures, contents = _figures(model), Contents(model)
    if as_json:
        animations = [{"name": each.name, "duration": each.duration} for each in model.animations]
        figures |= {"lights": len(contents.lights), "animations": animations, "cameras": list(model.cameras)}
        layers = {layer for material in contents.materials for layer in material.layers}
        figures["fields"] = model.facts.get("fields", contents.fields)
        figures["unit"] = model.unit and _unit_json(model.unit)
        figures["variants"] = model.variants
        figures["layers"] = [str(layer.name).lower() for layer in sorted(layers)]
        click.echo(
            json.dumps(figures | {name: fact for name, fact in model.facts.items() if name not in figures})
        )
        return
    low, high = figures["bounds_min"], figures["bounds_max"]
    size = 0.0 if low is None else float(np.subtract(high, low).max())
    for name, value in figures.items():
        scale = 1.0 if name == "up" else size
        text = (
            f"{value:,}" if isinstance(value, int) else " ".join(_coordinate(x, scale) for x in value or ())
        )
        click.echo(f"{name.replace('_', ' '):<12}{text or 'none'}")
    click.echo(f"{'unit':<12}{_unit_text(model.unit)}")
    for heading, lines in sections(model, contents).items():
        click.echo("\n  ".join([f"\n{heading}", *lines]))


def _coordinate(value: float, size: float) -> str:
    """To the seven digits that single precision gives a model of that size, and at least to a thousandth."""
    # A value that fits single precision was probably stored so. Any other has a double's origin added to it.
    with np.errstate(over="ignore"):
        is_single = float(np.float32(value)) == value
    scale = max(size, abs(value) * (1 if is_single else 1e-8))
    decimals = max(3, 6 - math.floor(math.log10(scale))) if 0 < scale < math.inf else 3
    return f"{round(value, decimals) + 0.0:.{7 if scale > 1e15 else 15}g}"  # the sum turns -0 into 0


def _unit_json(unit: Unit) -> dict[str, object]:
    vertical = {"vertical": _unit_json(unit.vertical)} if unit.vertical else {}
    return {"name": unit.name, "metres": unit.metres} | vertical


def _unit_text(unit: Unit | None) -> str:
    if unit is None:
        return "not stated"
    return unit.name + (f"; heights: {unit.vertical.name}" if unit.vertical else "")


def _figures(model: Model) -> dict[str, Any]:
    figures = asdict(summarize(model))
    bounds, extent = figures.pop("bounds"), figures.pop("extent")
    bounds = extent if bounds is None else bounds
    figures["bounds_min"], figures["bounds_max"] = (None, None) if bounds is None else bounds.tolist()
    figures |= {name: model.facts[name] for name in MEASURED if name in model.facts}
    return figures | {"up": model.up}
