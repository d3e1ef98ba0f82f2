"""A batch's cameras: spread round a model, or read from a file."""

import json
import math
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from vsgpy.errors import LoadError
from vsgpy.io.printable import plain
from vsgpy.scene import Camera
from vsgpy.scene.arrays import Array
from vsgpy.scene.node import Y_UP
from vsgpy.scene.viewpoints import framing, framing_turntable, upright_axes

_FIRST_AZIMUTH = math.radians(33)


def cameras_round(
    box: Array | None, up: ArrayLike, count: int, elevation: float, aspect: float
) -> list[Camera]:
    """Evenly round the up axis, from a three-quarter view, all at the least distance that frames it in each."""
    angle = math.radians(elevation)
    right, up, front = upright_axes(up)
    level = math.cos(_FIRST_AZIMUTH) * front + math.sin(_FIRST_AZIMUTH) * right
    first = framing(box, math.cos(angle) * level + math.sin(angle) * up, up, aspect)
    return framing_turntable(first, box, up, aspect, count)


def read_cameras(path: str | PathLike[str]) -> list[Camera]:
    """Read a JSON file of cameras, and return them as a list. Raises LoadError.

    The file holds a list of objects. Each has the arguments of `Camera.from_opencv`, `Camera.orthographic` or
    `Camera.look_at`.
    """
    place = str(path)
    try:
        entries = json.loads(Path(path).read_bytes())
        if not (isinstance(entries, list) and entries and all(isinstance(entry, dict) for entry in entries)):
            raise ValueError("it must hold a list of one or more objects, each a camera")
        cameras = []
        for index, entry in enumerate(entries):
            place = f"{path}: camera {index}"
            cameras.append(_camera(entry))
    except OSError as error:
        raise LoadError(plain(f"{place}: it cannot be read ({error.strerror})")) from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise LoadError(plain(f"{place}: {error}")) from None
    return cameras


def _camera(entry: dict[str, Any]) -> Camera:
    if "K" in entry or "world_to_camera" in entry:
        return Camera.from_opencv(**entry)
    make: Callable[..., Camera] = Camera.orthographic if "height" in entry else Camera.look_at
    return make(**{"up": Y_UP} | entry)
