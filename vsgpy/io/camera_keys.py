"""The JSON file of a camera path's keys, which people write by hand."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.choosing import place_among
from vsgpy.io.printable import plain, quoted
from vsgpy.scene import Camera, Model
from vsgpy.scene.arrays import Array
from vsgpy.scene.camera_path import CameraKey, CameraPath

VERSION = 1

_MOST_BYTES = 16 * 2**20
_KEY_FIELDS = "eye", "target", "up", "fov", "time", "camera"
_ON_A_MAP, _ON_THE_GLOBE = ("x", "y", "z"), ("latitude", "longitude", "height")


def load_camera_path(path: str | os.PathLike[str], model: Model | None = None) -> CameraPath:
    """Read a JSON file of camera keys, and return its CameraPath. Raises LoadError.

    model: supplies the up axis, the cameras that keys may name, and the map coordinates
    """
    return KeysFile(path).path_through(Model() if model is None else model)


class KeysFile:
    """Reading it checks all that needs no model, so that a slip shows before a long load."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._name = plain(os.fspath(path))
        with self._explained():
            document = _document_in(Path(path))
            self._up = _vector(document["up"], '"up"') if "up" in document else None
            self._keys: list[dict[str, Any]] = document["keys"]
        for number, key in enumerate(self._keys, 1):
            with self._explained(f"key {number}: "):
                _check_key(key)

    def path_through(self, model: Model) -> CameraPath:
        keys = []
        for number, key in enumerate(self._keys, 1):
            with self._explained(f"key {number}: "):
                keys.append(_placed(key, model))
        with self._explained():
            times = [key.get("time") for key in self._keys]
            return CameraPath(keys, times, up=model.up if self._up is None else self._up)

    @contextmanager
    def _explained(self, place: str = "") -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LoadError(f"{self._name}: cannot read it: {error.strerror}") from None
        except ValueError as error:
            raise LoadError(f"{self._name}: {place}{error}") from None


def _document_in(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        if len(content := file.read(_MOST_BYTES + 1)) > _MOST_BYTES:
            raise ValueError(f"a file of camera keys may have at most {_MOST_BYTES >> 20} MiB")
    if not content.strip():
        raise ValueError("it is empty")
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats, parse_int=float)
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos :].partition("\n")[0][:30].rstrip()
        raise ValueError(
            f"it is not JSON: line {error.lineno}, column {error.colno}, at {quoted(rest) if rest else 'its end'}: "
            f"{error.msg}. JSON has names in double quotes, no comments, and no comma before a closing bracket"
        ) from None
    except UnicodeDecodeError:
        raise ValueError("it is not JSON: save it as UTF-8 text") from None
    except RecursionError:
        raise ValueError("it is nested too deeply to be a file of camera keys") from None
    if (
        isinstance(document, dict)
        and (version := _number(document.get("version", 1.0), '"version"')) != VERSION
    ):
        raise ValueError(f"its version is {version:g}, and this vsgpy reads only version {VERSION}")
    if not isinstance(document, dict) or not isinstance(document.get("keys"), list):
        raise ValueError('it must be of the form {"version": 1, "keys": [{"eye": ..., "target": ...}, ...]}')
    _require_known(document, ("version", "up", "keys"))
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A null is as good as no value."""
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{quoted(name)} is given twice between one pair of braces")
    return {name: value for name, value in pairs if value is not None}


def _require_known(fields: dict[str, Any], known: tuple[str, ...]) -> None:
    for name in fields:
        if name not in known:
            raise ValueError(
                f"{quoted(name)} means nothing here; choose from {', '.join(map(quoted, known))}"
            )


def _check_key(key: Any) -> None:
    if not isinstance(key, dict):
        raise ValueError(
            f'it must be of the form {{"eye": [0, 1, 5], "target": [0, 0, 0]}}, not {_shown(key)}'
        )
    _require_known(key, _KEY_FIELDS)
    if "time" in key:
        _number(key["time"], '"time"')
    if "camera" in key:
        if key.keys() - {"camera", "time"}:
            raise ValueError('"camera" takes the place of "eye", "target", "up" and "fov"')
        if not isinstance(key["camera"], str | float):
            raise ValueError(f'"camera" must be a name or a number, not {_shown(key["camera"])}')
        return
    for name in "eye", "target":
        if name not in key:
            raise ValueError(f'it has no "{name}"')
        _coordinates(key[name], f'"{name}"')
    if "up" in key:
        _vector(key["up"], '"up"')
    if "fov" in key and not 0 < _number(key["fov"], '"fov"') < 180:
        raise ValueError(f'"fov" must lie between 0 and 180 degrees, not {key["fov"]:g}')


def _placed(key: dict[str, Any], model: Model) -> CameraKey | Camera:
    if "camera" not in key:
        return CameraKey(
            _point(key["eye"], model), _point(key["target"], model), key.get("up"), key.get("fov")
        )
    wanted = key["camera"] if isinstance(key["camera"], str) else f"{key['camera']:g}"
    return list(model.cameras.values())[place_among("camera", wanted, list(model.cameras), "the model")]


def _point(value: Any, model: Model) -> Array:
    numbers, names = _coordinates(value, "a point")
    if model.georeference is None and names != _ON_THE_GLOBE:
        return numbers
    from vsgpy.io.geo.locating import locate  # here, since most models are on no map

    return locate(model, numbers, "" if names == _ON_A_MAP else None, names == _ON_THE_GLOBE)


def _coordinates(value: Any, name: str) -> tuple[Array, tuple[str, ...]]:
    """Three numbers, and their names if they have any."""
    if not isinstance(value, dict):
        return _vector(value, name), ()
    for names in _ON_A_MAP, _ON_THE_GLOBE:
        if value.keys() == set(names):
            return _vector([value[each] for each in names], name), names
    raise ValueError(f'{name} must have "x", "y" and "z", or "latitude", "longitude" and "height"')


def _vector(value: Any, name: str) -> Array:
    if not isinstance(value, list) or len(value) != 3:
        raise ValueError(f"{name} must be three numbers, such as [0, 1.5, -2], not {_shown(value)}")
    return np.array([_number(part, f"each part of {name}") for part in value])


def _number(value: Any, name: str) -> float:
    if not isinstance(value, float) or not math.fabs(value) < 1e30:
        raise ValueError(f"{name} must be a number, not {_shown(value)}")
    return value


def _shown(value: Any) -> str:
    text = plain(json.dumps(value, ensure_ascii=False))
    return text if len(text) <= 60 else f"{text[:60]}..."
