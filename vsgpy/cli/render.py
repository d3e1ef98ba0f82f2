"""vsgpy render"""

import sys
from collections.abc import Iterable

import click

from vsgpy import Frame, Group, Model, Node, OutOfMemoryError, Renderer, summarize
from vsgpy.app.blank import shows_nothing
from vsgpy.app.data_options import DataOptions
from vsgpy.app.legend import ShownLegends
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.cli.data import data_options
from vsgpy.cli.drafting import DraftingOptions, drafting_options
from vsgpy.cli.lighting import lighting_options
from vsgpy.cli.loading import Loader, loader_options
from vsgpy.cli.motion import MotionOptions, motion_options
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
from vsgpy.cli.outputs import OutputOptions, Writer, output_options
from vsgpy.cli.parameters import Vector
from vsgpy.cli.shots import ShotOptions, shot_options
from vsgpy.cli.staged_files import StagedFiles
from vsgpy.io.camera_keys import KeysFile
from vsgpy.io.names import short_names
from vsgpy.io.printable import plain


@click.command()
@click.argument("paths", nargs=-1, required=True, type=SOURCE, metavar="PATH...")
@output_options
@size_option
@background_option
@samples_option
@up_option
@shot_options
@motion_options
@lighting_options
@data_options
@drafting_options
@variant_option
@device_option
@memory_budget_option
@loader_options
def render(
    paths: tuple[str, ...],
    outputs: OutputOptions,
    size: tuple[int, int],
    background: tuple[float, ...],
    samples: int,
    up: Vector | None,
    shot: ShotOptions,
    moves: MotionOptions,
    lighting: LightingOptions,
    data: DataOptions,
    drafting: DraftingOptions,
    variant: str | None,
    device: str | None,
    memory_budget: int | None,
    loader: Loader,
) -> None:
    """Draw models to pictures or a video, in one frame. No display is needed."""
    if moves.flies and shot.is_given:
        raise click.UsageError("--camera-path and --tour take the place of the other camera options")
    fps = outputs.frame_rate if outputs.is_video or moves.asks_for_frames else None
    is_opaque = (*background, 1)[3] == 1
    name, limited, blank = short_names(paths), False, 0
    with StagedFiles() as files:
        outputs.check(size, files)
        keys = None if moves.camera_path is None else KeysFile(moves.camera_path)
        lighting = lighting.decoded()
        model = loader.together(paths)
        if up is not None:
            model.up = up
        if variant is not None:
            try:
                model.variant = variant
            except ValueError as error:
                raise click.ClickException(plain(str(error))) from None
        for light in lighting.lights(model.up):
            model.add(light)
        try:
            motion = moves.motion_of(model, keys, fps)
            with Renderer(*size, samples, background, device, memory_budget) as renderer:
                lighting.apply_to(renderer.view)
                shots = shot.shots_of(model, renderer, motion)
                data.dress(model, renderer)
                farthest = shots.farthest(model) if fps and outputs.depth else 0.0
                drafting.apply_to(model)
                scene = _beside(model, shots.ground(model)) if lighting.ground else model
                context, legends_of = renderer.viewer.context(renderer.view), ShownLegends()
                frames = renderer.render_many(scene, shots, outputs.names)
                with Writer(outputs, files, motion.count if fps else None, farthest, is_opaque) as writer:
                    for frame in _with_progress(frames, motion.count):
                        writer.add(frame, legends_of(context.scene) if outputs.color_bar else ())
                        limited |= frame.stats.limited_by_memory
                        blank += shows_nothing(frame, background, lighting.environment_background)
        except (ValueError, OutOfMemoryError) as error:
            raise click.ClickException(f"{name}: {error}") from None
    if outputs.depth:
        click.echo(f"depth scale: {writer.depth_scale:g} levels to a scene unit")
    if limited:
        click.echo(f"Warning: {name}: detail was limited by memory (see --memory-budget)", err=True)
    if blank:
        pictures = f"{blank} of {motion.count} pictures show" if motion.count > 1 else "the picture shows"
        aim = "the camera keys" if moves.flies else "--eye and --target" if shot.eye else None
        click.echo(f"Warning: {name}: {pictures} nothing. {_whereabouts(model, aim)}", err=True)


def _beside(model: Model, ground: Node) -> Group:
    """Inside the model, the ground would be cut by its planes and given its edges."""
    scene = Group([model, ground])
    scene.up = model.up
    return scene


def _with_progress(frames: Iterable[Frame], count: int) -> Iterable[Frame]:
    if count == 1 or not sys.stderr.isatty():
        return frames
    from tqdm import tqdm

    return tqdm(frames, total=count, unit="frame", delay=0.5, leave=False)


def _whereabouts(model: Model, aim: str | None) -> str:
    """aim: what placed the camera, unless it framed the model"""
    if (extent := summarize(model).extent) is None:
        return "There is nothing in it to draw."
    if model.clip_planes:
        aim = "--clip" if aim is None else f"--clip, {aim}"
    if aim is None:
        return "Try another --direction or --background."
    centre = extent.mean(axis=0)
    own = ",".join(f"{value:.10g}" for value in centre.round(6) + 0.0)
    on_map = f', or "{model.georeference.describe(centre)}"' if model.georeference else ""
    return f"Check {aim}: the model's centre is at {own}{on_map}."
