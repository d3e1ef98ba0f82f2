"""Everything but the model that decides what a batch's files hold."""

import hashlib
import json
import math
import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np

from vsgpy.app.data_options import DataOptions
from vsgpy.app.lighting_options import LightingOptions
from vsgpy.batch.fingerprint import digest
from vsgpy.record.command_graph import DEFAULT_BACKGROUND
from vsgpy.record.outputs import checked_outputs
from vsgpy.record.target import checked_size
from vsgpy.scene import Camera
from vsgpy.scene.color import as_color

FileFormat = Literal["png", "npz"]

ENVIRONMENT_CONTENT = "environment_sha256"

# A record leaves out those that have these values, as do the records that are older than the settings.
_UNRECORDED = (
    vars(LightingOptions())
    | vars(DataOptions())
    | {ENVIRONMENT_CONTENT: None, "scale_lights": True, "variant": None}
)
_OF_THE_SHAPE = "variant", "point_size", "point_diameter", "round_points"  # these change the measures too


@dataclass(frozen=True)
class Settings(LightingOptions, DataOptions):
    """How `render_batch` draws each model, and which files it writes.

    views: how many cameras to spread round the model, or the cameras themselves
    size: (width, height) in pixels
    outputs, background, samples: as for a Renderer
    elevation: of the cameras that are spread round the model, in degrees above the horizon
    format: "png" writes a picture for each output, and "npz" their exact arrays
    depth_scale: levels of a depth PNG to a scene unit; None picks for each view a power of ten that fits
    variant, scale_lights: as for `load`. A model that lacks the variant fails

    The lighting keywords are `environment`, which is a path, `environment_rotation`, `environment_background`,
    `exposure`, `shadows`, `ambient_occlusion`, `eye_dome_lighting` and `ground`. The keywords for fields and points are
    `color_by`, `color_range`, `colormap`, `point_size`, `point_diameter` and `round_points`.
    """

    views: int | Sequence[Camera] = 1
    size: tuple[int, int] = (1024, 768)
    outputs: Sequence[str] = ("color",)
    background: Sequence[float] = DEFAULT_BACKGROUND
    samples: int = 4
    elevation: float = 25.0
    format: FileFormat = "png"
    depth_scale: float | None = None
    variant: str | None = field(default=None, kw_only=True)
    scale_lights: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        LightingOptions.__post_init__(self)
        DataOptions.__post_init__(self)
        if not isinstance(self.environment, str | os.PathLike | None):
            raise TypeError(f"a batch's environment must be a path, not {type(self.environment).__name__}")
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
            "scale_lights": bool(self.scale_lights),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def view_count(self) -> int:
        """How many views are drawn of each model."""
        return self.views if isinstance(self.views, int) else len(self.views)

    def for_one_run(self) -> Self:
        """A copy that says what the environment holds now, and names it for any worker. Raises LoadError."""
        if self.environment is None:
            return self
        pinned = replace(self, environment=Path(self.environment).absolute())
        vars(pinned)["environment_digest"] = digest(pinned.environment)  # first, so that a later edit shows
        self.decoded()
        return pinned

    @cached_property
    def environment_digest(self) -> str | None:
        return self.environment and digest(Path(self.environment))

    @cached_property
    def as_json(self) -> dict[str, Any]:
        """A setting that has no effect is None, so that changing it redoes nothing."""
        is_shaded = not {"color", "linear"}.isdisjoint(self.outputs)
        looks = {name: getattr(self, name) for name in _UNRECORDED if name != ENVIRONMENT_CONTENT} | {
            "environment": self.environment and str(self.environment),
            ENVIRONMENT_CONTENT: self.environment_digest,
            "exposure": self.exposure if "color" in self.outputs else 1.0,
            "shadows": self.casts_shadows,
            "color_range": self.color_range and list(self.color_range),
        }
        optional = looks if is_shaded else {name: looks[name] for name in _OF_THE_SHAPE}
        return {
            "views": self.view_count,
            "cameras": None if isinstance(self.views, int) else _digest(self.views),
            "elevation": self.elevation if isinstance(self.views, int) else None,
            "size": list(self.size),
            "outputs": list(self.outputs),
            "background": list(self.background) if is_shaded else None,
            "samples": self.samples if is_shaded else None,
            "format": self.format,
            "depth_scale": self.depth_scale if self.format == "png" and "depth" in self.outputs else None,
        } | {name: value for name, value in optional.items() if value != _UNRECORDED[name]}


def changed_settings(before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    """Of two results of `Settings.as_json`: the earlier values that differ. An environment may have moved."""
    before, now = (
        _UNRECORDED | before,
        now | {name: now.get(name, value) for name, value in _UNRECORDED.items()},
    )
    changed = {name: before.get(name) for name, value in now.items() if before.get(name) != value}
    if ENVIRONMENT_CONTENT not in changed:
        changed.pop("environment", None)
    return changed


def described_change(name: str, before: Any, settings: Settings) -> str:
    """`before` is from `Settings.as_json`."""
    now = (_UNRECORDED | settings.as_json)[name]
    if name == "cameras" and before and now:
        return "cameras: another list"

    def shown(value: Any) -> str:
        if value is None:
            return "none"
        if isinstance(value, bool):
            return "on" if value else "off"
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
    # These count only where they are set, so that the records of cameras without them stay current.
    unset = {"aspect": None, "distortion": None, "fisheye": False}
    fields = [
        {k: v for k, v in vars(each).items() if k not in unset or v is not unset[k]} for each in cameras
    ]
    text = json.dumps(fields, default=lambda array: np.asarray(array).tolist())
    return hashlib.sha256(text.encode()).hexdigest()
