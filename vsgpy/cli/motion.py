"""What moves in `vsgpy render`, and for how many frames."""

import math
from dataclasses import dataclass
from pathlib import Path

import click

from vsgpy import Animation, Camera, Model
from vsgpy.cli.options import PATH, option_group
from vsgpy.cli.parameters import SECONDS, Parsed, number_between
from vsgpy.io.camera_keys import KeysFile
from vsgpy.io.choosing import place_among
from vsgpy.scene.camera_path import MOST_FRAMES, CameraPath, frames_in

TURN_SECONDS = 6.0
_AUTO = "auto"


@dataclass(frozen=True)
class Motion:
    """times: of the animation, for each frame; just one if it does not play, and none if there is none
    turns: the camera goes once round the model
    flight: a camera for each frame, if it follows a path
    """

    count: int
    animation: Animation | None
    times: list[float]
    turns: bool = False
    flight: list[Camera] | None = None


@dataclass(frozen=True)
class MotionOptions:
    animation: str | None
    time: float | None
    turntable: int | str | None
    camera_path: Path | None
    tour: bool
    play: bool
    duration: float | None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.turntable, self.camera_path, self.tour))) > 1:
            raise click.UsageError("give only one of --turntable, --camera-path and --tour")
        if self.duration and isinstance(self.turntable, int):
            raise click.UsageError("--turntable N sets the length already; with --duration, leave out the N")

    @property
    def flies(self) -> bool:
        return self.camera_path is not None or self.tour

    @property
    def asks_for_frames(self) -> bool:
        return bool(self.turntable or self.flies or self.play or self.duration)

    def motion_of(self, model: Model, keys: KeysFile | None, fps: float | None) -> Motion:
        """Raises ValueError if the model lacks what the options name.

        fps: None for a single picture
        """
        animation = self._animation_of(model, is_moving=fps is not None)
        held = [] if animation is None else [self.time or 0.0]
        if fps is None:
            return Motion(1, animation, held)
        period = animation.duration if animation is not None and self.time is None else 0.0
        if self.flies:
            flight = (_tour_of(model) if keys is None else keys.path_through(model)).cameras(
                fps, self.duration
            )
            times = [step / fps % period for step in range(len(flight))] if period else held
            if (
                len(times) > 1 and times[-1] < 0.5 / fps
            ):  # the last frame must not jump back to the first pose
                times[-1] = period
            return Motion(len(flight), animation, times, flight=flight)
        if isinstance(self.turntable, int):
            count, seconds = self.turntable, period
        else:
            seconds = self.duration or self._natural_length(period)
            count = frames_in(seconds, fps)
        times = [seconds * step / count % period for step in range(count)] if period else held
        return Motion(count, animation, times, turns=bool(self.turntable) or not period)

    def _animation_of(self, model: Model, is_moving: bool) -> Animation | None:
        """If nothing else is told to move, the first animation that does."""
        if self.animation is not None or self.time is not None:
            names = [animation.name for animation in model.animations]
            return model.animations[place_among("animation", self.animation, names)]
        if is_moving and (self.play or not (self.turntable or self.flies)):
            return next((animation for animation in model.animations if animation.duration), None)
        return None

    def _natural_length(self, period: float) -> float:
        """A turn takes whole plays of the animation, so that both loop."""
        if not period:
            return TURN_SECONDS
        return period * max(round(TURN_SECONDS / period), 1) if self.turntable else period


def _tour_of(model: Model) -> CameraPath:
    if len(model.cameras) < 2:
        raise ValueError(f"--tour needs at least two cameras, and it has {len(model.cameras)}")
    if len({camera.is_orthographic for camera in model.cameras.values()}) > 1:
        raise ValueError(
            "--tour cannot go between its perspective and its orthographic cameras; "
            "name those of one kind in a file for --camera-path"
        )
    return CameraPath(model.cameras.values(), up=model.up)


def _view_count(text: str) -> int | str:
    if text != _AUTO and not 1 <= int(text) <= MOST_FRAMES:
        raise ValueError
    return text if text == _AUTO else int(text)


motion_options = option_group(
    "moves",
    MotionOptions,
    click.option("--animation", metavar="NAME", help="An animation, by name or by number from 0."),
    click.option("--time", type=SECONDS, help="Hold this moment of that animation, or of the first."),
    click.option(
        "--turntable",
        type=Parsed("[N]", _view_count, f"a number of views from 1 to {MOST_FRAMES:,}"),
        is_flag=False,
        flag_value=_AUTO,
        help=f"Go round the up axis in {TURN_SECONDS:g} seconds; or in N views, over which --animation plays once.",
    ),
    click.option(
        "--camera-path", type=PATH, metavar="KEYS.json", help="Fly through the camera keys of a file."
    ),
    click.option("--tour", is_flag=True, help="Fly through the model's own cameras, in their order."),
    click.option(
        "--play", is_flag=True, help="Play the animation, or else turn, also for a GIF or numbered pictures."
    ),
    click.option(
        "--duration",
        type=number_between(0, math.inf, "SECONDS", "a positive number of seconds"),
        help="How long the motion takes. An animation repeats at its own speed.",
    ),
)
