"""vsgpy info"""

import json
from dataclasses import asdict
from pathlib import Path

import click

from vsgpy import summarize
from vsgpy.cli.loading import load_showing_progress
from vsgpy.cli.options import PATH, root_option


@click.command()
@click.argument("path", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@root_option
def info(path: Path, as_json: bool, root: Path | None) -> None:
    """Say what a model draws. No device is needed."""
    scene = load_showing_progress(path, root)
    facts = asdict(summarize(scene))
    bounds, extent = facts.pop("bounds"), facts.pop("extent")
    bounds = extent if bounds is None else bounds
    facts["bounds_min"], facts["bounds_max"] = (None, None) if bounds is None else bounds.tolist()
    facts["up"] = scene.up
    if as_json:
        click.echo(json.dumps(facts))
        return
    for name, value in facts.items():
        text = (
            f"{value:,}" if isinstance(value, int) else " ".join(f"{x:.10g}" for x in value or ()) or "none"
        )
        click.echo(f"{name.replace('_', ' '):<12}{text}")
