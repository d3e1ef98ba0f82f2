"""The files of one view."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vsgpy.app import Frame
from vsgpy.batch.settings import Settings

FORMAT_VERSION = 1
VIEW_FILE = re.compile(r"[0-9]{4,}\.(json|npz|[a-z]+\.png)")

_TOP_LEVEL = 65535  # of a 16-bit PNG


def file_names(view: int, settings: Settings) -> dict[str, str]:
    """By what each holds."""
    if settings.format == "npz":
        return {"arrays": f"{view:04}.npz", "camera": f"{view:04}.json"}
    return {name: f"{view:04}.{name}.png" for name in settings.outputs} | {"camera": f"{view:04}.json"}


def write_view(frame: Frame, view: int, settings: Settings, folder: Path) -> None:
    """Raises ValueError if an output does not fit its PNG."""
    names = file_names(view, settings)
    paths = {content: folder / name for content, name in names.items()}
    facts: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "view": view,
        "size": frame.size,
        "K": frame.intrinsics.tolist(),
        "world_to_camera": frame.camera.world_to_camera.tolist(),
        "orthographic": frame.camera.is_orthographic,
        "files": {content: name for content, name in names.items() if content != "camera"},
    }
    for content in paths.keys() & {"arrays", "color"}:
        frame.save(paths[content])
    if "depth" in paths:
        facts["depth_scale"] = _write_depth(frame, settings.depth_scale, paths["depth"])
    if "normal" in paths:
        levels = np.rint(frame.normal * 127.5 + 127.5) * frame.normal.any(axis=2, keepdims=True)
        Image.fromarray(levels.astype(np.uint8)).save(paths["normal"], compress_level=3)
    if "id" in paths:
        if frame.id.max() > _TOP_LEVEL:
            raise ValueError(f"its ids reach {frame.id.max()}, which a PNG cannot hold; use the npz format")
        Image.fromarray(frame.id.astype(np.uint16)).save(paths["id"], compress_level=3)
    if frame.id is not None:
        facts["ids"] = _names_by_id(frame)
    write_json(facts, paths["camera"])


def write_json(fields: dict[str, Any], path: Path) -> None:
    """A line for each field, so that a matrix can be read."""
    lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _write_depth(frame: Frame, scale: float | None, path: Path) -> float:
    if scale is None:
        farthest = float(frame.depth.max())
        scale = 10.0 ** math.floor(math.log10(_TOP_LEVEL / farthest)) if farthest > 0 else 1.0
        # A surface at the eye takes the first level, since 0 would say that there is none.
        frame = replace(
            frame, depth=np.where(frame.depth > 0, np.maximum(frame.depth, 1 / scale), frame.depth)
        )
    frame.save_depth(path, scale)
    return scale


def _names_by_id(frame: Frame) -> dict[int, list[str]]:
    """For each id in the picture, the names on the way from the model down to its draw."""
    ids, pixels = np.unique(frame.id, return_index=True)
    rows, columns = np.divmod(pixels, frame.size[0])
    return {
        number: [node.name for node in frame.path_at(x, y) if node.name]
        for number, x, y in zip(ids.tolist(), columns.tolist(), rows.tolist(), strict=True)
        if number
    }
