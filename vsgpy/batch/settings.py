"""Everything but the model that decides what a batch's files hold."""

import hashlib
import json
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.record.outputs import checked_outputs
from vsgpy.record.target import checked_size
from vsgpy.scene import Camera
from vsgpy.scene.color import as_color

FileFormat = Literal["png", "npz"]


@dataclass(frozen=True)
class Settings:
    """What to draw of each model.

    views: how many cameras to spread round it, or the cameras themselves
    elevation: of cameras that are spread, in degrees above the horizon
    format: "png" writes a picture for each output, and "npz" their exact arrays
    depth_scale: levels of a depth PNG to a scene unit; None picks for each view a power of ten that fits
    """

    views: int | Sequence[Camera] = 1
    size: tuple[int, int] = (1024, 768)
    outputs: Sequence[str] = ("color",)
    background: Sequence[float] = DEFAULT_BACKGROUND
    samples: int = 4
    elevation: float = 25.0
    format: FileFormat = "png"
    depth_scale: float | None = None

    def __post_init__(self) -> None:
        if not -90 < self.elevation < 90:
            raise ValueError(f"elevation must lie between -90 and 90 degrees, not {self.elevation}")
        if self.format not in get_args(FileFormat):
            raise ValueError(f'format must be "png" or "npz", not {self.format!r}')
        if self.depth_scale is not None and not 0 < self.depth_scale < math.inf:
            raise ValueError(f"depth_scale must be a positive number, not {self.depth_scale}")
        checked = {
            "views": _checked_views(self.views),
            "size": checked_size(*self.size),
            "outputs": checked_outputs(self.outputs),
            "background": as_color(self.background, "background"),
            "samples": operator.index(self.samples),
            "elevation": float(self.elevation),
            "depth_scale": self.depth_scale and float(self.depth_scale),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def view_count(self) -> int:
        return self.views if isinstance(self.views, int) else len(self.views)

    @cached_property
    def as_json(self) -> dict[str, Any]:
        """A setting that has no effect is None, so that changing it redoes nothing."""
        return {
            "views": self.view_count,
            "cameras": None if isinstance(self.views, int) else _digest(self.views),
            "elevation": self.elevation if isinstance(self.views, int) else None,
            "size": list(self.size),
            "outputs": list(self.outputs),
            "background": list(self.background) if "color" in self.outputs else None,
            "samples": self.samples if "color" in self.outputs else None,
            "format": self.format,
            "depth_scale": self.depth_scale if self.format == "png" and "depth" in self.outputs else None,
        }


def described_change(name: str, before: Any, now: Any) -> str:
    """Of two values from `Settings.as_json`."""
    if name == "cameras" and before and now:
        return "cameras: another list"

    def shown(value: Any) -> str:
        if value is None:
            return "none"
        if isinstance(value, list):
            return ("x" if name == "size" else ",").join(map(shown, value))
        return "a list" if name == "cameras" else f"{value:.15g}" if isinstance(value, float) else str(value)

    return f"{name}: {shown(before)} before, {shown(now)} now"


def _checked_views(views: Any) -> int | tuple[Camera, ...]:
    if hasattr(views, "__index__"):
        if views >= 1:
            return operator.index(views)
    elif (cameras := tuple(views)) and all(isinstance(camera, Camera) for camera in cameras):
        return cameras
    raise ValueError("views must be a number, at least 1, or one or more Camera objects")


def _digest(cameras: Sequence[Camera]) -> str:
    # An aspect counts only where there is one, so that records of cameras without one stay current.
    fields = [{k: v for k, v in vars(camera).items() if k != "aspect" or v} for camera in cameras]
    text = json.dumps(fields, default=lambda array: np.asarray(array).tolist())
    return hashlib.sha256(text.encode()).hexdigest()
