"""vsgpy view"""

import click

from vsgpy import Edges, Model, Node, Window
from vsgpy.app.data_options import DataOptions
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.cli.data import data_options
from vsgpy.cli.drafting import DraftingOptions, drafting_options
from vsgpy.cli.lighting import lighting_options
from vsgpy.cli.loading import Loader, loader_options
from vsgpy.cli.options import (
    SOURCE,
    background_option,
    device_option,
    memory_budget_option,
    samples_option,
    size_option,
    up_option,
    variant_option,
)
from vsgpy.cli.parameters import Vector
from vsgpy.io.names import short_names
from vsgpy.io.printable import plain
from vsgpy.scene.clip_plane import MOST_CLIP_PLANES
from vsgpy.ui.tools.bindings import BINDINGS

_KEYS = "\n".join(["\b", *(f"{binding.label:<16}{binding.meaning}" for binding in BINDINGS)])


@click.command(epilog=_KEYS)
@click.argument("paths", nargs=-1, required=True, type=SOURCE, metavar="PATH...")
@size_option
@up_option
@background_option
@samples_option
@lighting_options
@data_options
@drafting_options
@variant_option
@device_option
@memory_budget_option
@loader_options
@click.option(
    "--frames", type=click.IntRange(min=0), metavar="N", help="Load, draw N frames without idling, and exit."
)
@click.option(
    "--profile",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="Print where the time went after this long; with 0, on each overloaded frame.",
)
@click.option("--plan", is_flag=True, help="Print the frame's plan.")
def view(
    paths: tuple[str, ...],
    size: tuple[int, int],
    up: Vector | None,
    background: tuple[float, ...],
    samples: int,
    lighting: LightingOptions,
    data: DataOptions,
    drafting: DraftingOptions,
    variant: str | None,
    device: str | None,
    memory_budget: int | None,
    loader: Loader,
    frames: int | None,
    profile: float | None,
    plan: bool,
) -> None:
    """Show models in a window, in one frame. A PATH is a file, a survey's folder or a URL."""
    from vsgpy.ui.session import Session

    if len(drafting.clip) >= MOST_CLIP_PLANES:
        raise click.UsageError(
            f"--clip can be given at most {MOST_CLIP_PLANES - 1} times, as the section tool needs a plane"
        )
    lighting = lighting.decoded()
    try:
        window = Window(*size, samples=samples, device=device)
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    with (
        window,
        Session(
            window,
            up=up,
            background=background,
            memory_budget=memory_budget,
            load=loader,
            lighting=lighting,
            data=data,
        ) as session,
    ):
        session.opener.open(paths)
        if drafting.edges is not None:
            session.edges.edges = Edges(drafting.edges)
            session.tools.switch(session.edges, True)
        if plan:
            click.echo(session.viewer.schedule.plan)
        if profile is not None:
            session.viewer.schedule.profiler.start(profile)
        if frames is not None or variant is not None or drafting.clip or data.color_by is not None:
            session.run(until=lambda: session.opener.progress is None)
        if data.color_by is not None:
            session.run(until=lambda: not session.data.may_find_field)
        try:
            if drafting.clip and not window.should_close:
                _cut(session.root, drafting)
            if variant is not None and not window.should_close:
                session.choices.choose_variant(variant)
            if data.color_by is not None and not window.should_close:
                session.data.show_options_field()
        except ValueError as error:
            raise click.ClickException(plain(f"{short_names(paths)}: {error}")) from None
        session.run(frames)


def _cut(root: Node, drafting: DraftingOptions) -> None:
    """The planes go on the window's root, so that they also cut the files that are dropped later."""
    files = [node for node in root.children if isinstance(node, Model)]
    placed = next((model for model in files if model.georeference), files[0])
    placed.up = root.up
    root.clip_planes = [*root.clip_planes, *(plane.in_space_of(placed) for plane in drafting.clip)]
