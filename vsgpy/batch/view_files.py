"""The files of one view."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from vsgpy.app import Frame
from vsgpy.atomic import replacing
from vsgpy.batch.settings import Settings
from vsgpy.scene import ColorScale

_VIEW_VERSION = 1
VIEW_FILE = re.compile(r"[0-9]{4,}\.(json|npz|[a-z]+\.png|linear\.exr)")


def file_names(view: int, settings: Settings) -> dict[str, str]:
    """By what each holds."""
    if settings.format == "npz":
        return {"arrays": f"{view:04}.npz", "camera": f"{view:04}.json"}
    pictures = {name: f"{view:04}.{name}.{'exr' if name == 'linear' else 'png'}" for name in settings.outputs}
    return pictures | {"camera": f"{view:04}.json"}


def settings_shown_by(folder: Path) -> dict[str, Any]:
    """As much of `Settings.as_json` as the views' files tell, for a folder whose record is lost."""
    names = [path.name.split(".") for path in folder.iterdir() if VIEW_FILE.fullmatch(path.name)]
    shown: dict[str, Any] = {"views": 1 + max(int(number) for number, *_ in names)}
    if outputs := {parts[1] for parts in names if parts[-1] in ("png", "exr")}:
        shown |= {"format": "png", "outputs": sorted(outputs)}
    elif any(parts[-1] == "npz" for parts in names):
        shown["format"] = "npz"
    with suppress(OSError, ValueError, LookupError, TypeError):
        shown["size"] = json.loads((folder / "0000.json").read_bytes())["size"]
    return shown


def write_view(frame: Frame, view: int, settings: Settings, folder: Path, scale: ColorScale | None) -> None:
    """Raises ValueError if an output has no picture file, or does not fit its PNG."""
    names = file_names(view, settings)
    facts: dict[str, Any] = {
        "version": _VIEW_VERSION,
        "view": view,
        "size": frame.size,
        "K": frame.intrinsics.tolist(),
        "world_to_camera": frame.camera.world_to_camera.tolist(),
        "orthographic": frame.camera.is_orthographic,
        "files": {content: name for content, name in names.items() if content != "camera"},
    }
    for content, name in facts["files"].items():
        path = folder / name
        match content:
            case "arrays" | "color" | "linear":
                frame.save(path)
            case "depth":
                facts["depth_scale"] = frame.save_depth(path, settings.depth_scale)
            case "normal":
                frame.save_normal(path)
            case "id":
                frame.save_id(path)
            case _:
                raise ValueError(f'the {content} output has no picture file; use the "npz" format')
    if scale is not None and scale.range:
        facts["color_range"] = scale.range
    if frame.id is not None:
        facts["ids"] = _names_by_id(frame)
    write_json(facts, folder / names["camera"])


def write_json(fields: dict[str, Any], path: Path) -> None:
    """A line for each field, so that a matrix can be read."""
    lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
    with replacing(path) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def _names_by_id(frame: Frame) -> dict[int, list[str]]:
    """For each id in the picture, the names on the way from the model down to its draw."""
    ids, pixels = np.unique(frame.id, return_index=True)
    rows, columns = np.divmod(pixels, frame.size[0])
    return {
        number: [node.name for node in frame.path_at(x, y) if node.name]
        for number, x, y in zip(ids.tolist(), columns.tolist(), rows.tolist(), strict=True)
        if number
    }
