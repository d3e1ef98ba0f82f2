"""A batch's cameras: spread round a model, or read from a file."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.printable import plain
from vsgpy.scene import Camera, Node, rotate, summarize
from vsgpy.scene.arrays import read_only
from vsgpy.scene.node import Y_UP
from vsgpy.scene.pose import three_quarter_direction


def cameras_round(model: Node, count: int, elevation: float, aspect: float) -> list[Camera]:
    """Evenly round its up axis, from a three-quarter view, all at the least distance that frames it in each."""
    box, up = summarize(model).extent, np.array(model.up, np.float64)
    level, angle = three_quarter_direction(up, above=0), math.radians(elevation)
    first = math.cos(angle) * level / np.linalg.norm(level) + math.sin(angle) * up / np.linalg.norm(up)
    directions = (rotate(360 * view / count, up)[:3, :3] @ first for view in range(count))
    cameras = [Camera.framing(box, direction, up, aspect) for direction in directions]
    centre = np.zeros(3) if box is None else box.mean(axis=0)
    distance = max(math.dist(camera.eye, centre) for camera in cameras)
    return [replace(camera, eye=read_only(centre + distance * camera.rotation[2])) for camera in cameras]


def read_cameras(path: str | PathLike[str]) -> list[Camera]:
    """From a JSON list of objects: the arguments of `Camera.from_opencv`, `orthographic` or `look_at`."""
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
