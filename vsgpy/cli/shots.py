"""From `vsgpy render`'s options to its cameras and poses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import click
import numpy as np

from vsgpy import Animation, Camera, Model, Node, Renderer, summarize
from vsgpy.app.model_extent import extent_of
from vsgpy.cli.motion import Motion
from vsgpy.cli.options import option_group
from vsgpy.cli.parameters import DIRECTION, POSITIVE, Vector, number_between
from vsgpy.cli.points import POINT, GivenPoint
from vsgpy.io.choosing import place_among
from vsgpy.scene.arrays import Array, corners_of
from vsgpy.scene.ground import ground_under, ground_under_box
from vsgpy.scene.pose import three_quarter_direction
from vsgpy.scene.viewpoints import FOV_Y, framing, framing_turntable, picture_up, side_direction, turntable


@dataclass(frozen=True)
class Shots:
    """Iterating poses the model for each camera just before it is yielded."""

    cameras: Sequence[Camera | None]
    bounds: Array | None  # round every pose, if the cameras needed them
    animation: Animation | None
    times: Sequence[float]

    def __iter__(self) -> Iterator[Camera | None]:
        for number, camera in enumerate(self.cameras):
            if self.animation is not None and len(self.times) > 1:
                self.animation.apply(self.times[number])
            yield camera

    def ground(self, model: Model) -> Node:
        """Under every pose."""
        return ground_under_box(self.bounds, model.up) if len(self.times) > 1 else ground_under(model)

    def farthest(self, model: Model) -> float:
        """A depth that no surface is beyond, in any shot. Strays lie outside `bounds`, and are drawn too."""
        if not (boxes := [box for box in (self.bounds, summarize(model).bounds) if box is not None]):
            return 0.0
        corners = np.concatenate([corners_of(box) for box in boxes])
        return max(
            float(((camera.eye - corners) @ camera.rotation[2]).max()) for camera in self.cameras if camera
        )


@dataclass(frozen=True)
class ShotOptions:
    eye: GivenPoint | None
    target: GivenPoint | None
    direction: Vector | str | None
    fov: float | None
    orthographic: bool
    height: float | None
    camera: str | None

    def __post_init__(self) -> None:
        if self.camera is not None and (self.eye or self.target or self.direction or self._sets_lens):
            raise click.UsageError("--camera takes the place of the other camera options")
        if self.direction and (self.eye or self.target):
            raise click.UsageError("give --direction, or --eye and --target, but not both")
        if self.target and not self.eye:
            raise click.UsageError("--target needs --eye")
        if self.eye and self.eye == self.target:
            raise click.UsageError("--eye and --target are the same point")
        if self.fov and (self.orthographic or self.height):
            raise click.UsageError("an orthographic camera has no --fov; give --height")

    @property
    def is_given(self) -> bool:
        return bool(self.camera is not None or self.eye or self.direction or self._sets_lens)

    def shots_of(self, model: Model, renderer: Renderer, motion: Motion) -> Shots:
        """Raises ValueError if the model lacks what the options name."""
        animation, times = motion.animation, motion.times
        if animation is not None:
            animation.apply(times[0])
        moves = motion.turns or len(times) > 1
        if motion.flight is not None:
            bounds = _bounds_over(model, animation, times, renderer)
            return Shots(motion.flight, bounds, animation, times)
        if not (self.is_given or moves):
            return Shots([None], None, animation, times)  # the renderer frames it, with no walk of the scene
        placed = self.camera is not None or self.target is not None
        bounds = None if placed and not moves else _bounds_over(model, animation, times, renderer)
        centre = np.zeros(3) if bounds is None else bounds.mean(axis=0)
        count = motion.count if motion.turns else 1
        if self.camera is not None:
            camera = list(model.cameras.values())[place_among("camera", self.camera, list(model.cameras))]
            free = replace(camera, near=None, far=None) if count > 1 else camera
            cameras = turntable(free, centre, model.up, count)
        elif self.eye is not None:
            target = centre if self.target is None else self.target.in_space_of(model)
            cameras = turntable(
                self._aimed(self.eye.in_space_of(model), target, model), target, model.up, count
            )
        else:
            cameras = self._framing(model, bounds, renderer.size[0] / renderer.size[1], count)
        if self.height:
            cameras = [replace(camera, height=self.height) for camera in cameras]
        return Shots(cameras * (motion.count // count), bounds, animation, times)

    @property
    def _sets_lens(self) -> bool:
        return bool(self.fov or self.orthographic or self.height)

    def _aimed(self, eye: Array, target: Array, model: Model) -> Camera:
        if not (distance := float(np.linalg.norm(eye - target))):
            raise ValueError("--eye is at the model's centre; give a --target")
        up, fov_y = picture_up(eye - target, model.up), self.fov or FOV_Y
        if self.orthographic or self.height:
            return Camera.orthographic(eye, target, up, 2 * distance * math.tan(math.radians(fov_y) / 2))
        return Camera.look_at(eye, target, up, fov_y)

    def _framing(self, model: Model, bounds: Array | None, aspect: float, count: int) -> list[Camera]:
        if isinstance(self.direction, str):
            direction = side_direction(self.direction, model.up)
        else:
            direction = np.array(self.direction or three_quarter_direction(np.array(model.up)))
        orthographic = self.orthographic or self.height is not None
        first = framing(bounds, direction, model.up, aspect, self.fov or FOV_Y, orthographic)
        return framing_turntable(first, bounds, model.up, aspect, count)


def _bounds_over(
    model: Model, animation: Animation | None, times: Sequence[float], renderer: Renderer
) -> Array | None:
    """It leaves the model in one of the poses."""
    if animation is None:
        return extent_of(model, renderer)
    boxes = []
    for seconds in dict.fromkeys(times):
        animation.apply(seconds)
        if (box := extent_of(model, renderer)) is not None:
            boxes.append(box)
    return np.array([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))]) if boxes else None


shot_options = option_group(
    "shot",
    ShotOptions,
    click.option("--eye", type=POINT, help="Where the camera is. By default it frames the model."),
    click.option(
        "--target",
        type=POINT,
        help="What --eye looks at. By default the model's centre. Both take map coordinates as a click prints them.",
    ),
    click.option(
        "--direction",
        type=DIRECTION,
        help="Frame the model from front, back, left, right, top, bottom, an axis such as -y, or X,Y,Z.",
    ),
    click.option(
        "--fov",
        type=number_between(0, 180, "DEGREES", "an angle between 0 and 180"),
        help=f"The vertical field of view.  [default: {FOV_Y:g}]",
    ),
    click.option("--orthographic", is_flag=True, help="Draw without perspective."),
    click.option("--height", type=POSITIVE, help="Orthographic, seeing this many scene units vertically."),
    click.option("--camera", metavar="NAME", help="A camera of the file, by name or by number from 0."),
)
