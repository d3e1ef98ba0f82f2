"""vsgpy view"""

from pathlib import Path

import click

from vsgpy import Group, View, Viewer
from vsgpy.app.show import orbit_viewer
from vsgpy.cli.loading import load_showing_progress
from vsgpy.cli.options import PATH, device_option, root_option, size_option
from vsgpy.schedule import Cancelled, System, Tick, in_background, next_frame, sleep

_TITLE_SECONDS = 0.1


class _Opener:
    """Loads files into a scene on a background thread, while the window goes on answering."""

    def __init__(self, viewer: Viewer, scene: Group, paths: tuple[Path, ...], root: Path | None) -> None:
        self._viewer, self._scene, self._paths, self._root = viewer, scene, paths, root
        self._fraction = 0.0
        self._loading = paths[0]
        viewer.register(System("load", writes=["scene"], run=self._load))
        viewer.register(System("show progress", run=self._show_progress))
        self.handle = viewer.schedule.start("load")
        viewer.schedule.start("show progress")

    async def _load(self, tick: Tick) -> None:
        for path in self._paths:
            self._loading, self._fraction = path, 0.0
            model = await in_background(load_showing_progress, self._loading, self._root, self._hear)
            self._viewer.attach(self._scene, model)
            while not self._scene.count(model):
                await next_frame()
        self._viewer.schedule.cancel("show progress")
        self._viewer.windows[0].title = f"{', '.join(path.name for path in self._paths)} - vsgpy"

    async def _show_progress(self, tick: Tick) -> None:
        while not self.handle.done:
            self._viewer.windows[0].title = f"Loading {self._loading.name} {self._fraction:.0%} - vsgpy"
            await sleep(_TITLE_SECONDS)

    def _hear(self, fraction: float) -> None:
        if self._viewer.closed:
            raise Cancelled
        self._fraction = fraction


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
@click.option(
    "--frames", type=click.IntRange(min=0), metavar="N", help="Load, draw N frames without idling, and exit."
)
@size_option
@device_option
@root_option
@click.option(
    "--profile",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="Print where the time went after this long; with 0, on each overloaded frame.",
)
@click.option("--plan", is_flag=True, help="Print the frame's plan.")
def view(
    paths: tuple[Path, ...],
    frames: int | None,
    size: tuple[int, int],
    device: str | None,
    root: Path | None,
    profile: float | None,
    plan: bool,
) -> None:
    """Show models in a window.

    \b
    Left drag               orbit
    Middle or Shift+drag    pan
    Wheel                   zoom
    Home                    frame everything
    Esc                     close
    """
    scene = Group()
    with orbit_viewer(View(scene), size, device=device) as viewer:
        opener = _Opener(viewer, scene, paths, root)
        if plan:
            click.echo(viewer.schedule.plan)
        if profile is not None:
            viewer.schedule.profiler.start(profile)
        if frames is not None:
            viewer.run(until=lambda: opener.handle.done)
        viewer.run(frames)
