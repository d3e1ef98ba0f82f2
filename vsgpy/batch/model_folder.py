"""One model's folder in the output, and the record that says what in it is the batch's own."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from vsgpy.batch.fingerprint import Fingerprint, digest, still_holds
from vsgpy.batch.settings import Settings
from vsgpy.batch.view_files import FORMAT_VERSION, VIEW_FILE, file_names, write_json
from vsgpy.errors import Error
from vsgpy.io.printable import plain

Record = dict[str, Any]

_RECORD = "record.json"
_LONGEST_NAME = 48  # characters, of up to 4 bytes each


def new_record(
    model: Path, fingerprint: Fingerprint, settings: Settings, warnings: list[str], folder: Path
) -> Record:
    """Of the files in `folder`."""
    files = {path.name: {"bytes": path.stat().st_size, "sha256": digest(path)} for path in folder.iterdir()}
    return {
        "version": FORMAT_VERSION,
        "input": str(model),
        "fingerprint": fingerprint,
        "settings": settings.as_json,
        "warnings": warnings,
        "files": dict(sorted(files.items())),
    }


def recorded_input(folder: Path) -> Path | None:
    """The model whose folder this is. A copy that a user has made under another name is nobody's."""
    with suppress(Error):
        if record := _read(folder / _RECORD):
            model = Path(record["input"])
            return model if ModelFolder(model, folder.parent).path == folder else None
    return None


class ModelFolder:
    def __init__(self, model: Path, output: Path) -> None:
        self._model, self._output = model, output
        name = re.sub(r"^\.|[^\w.-]", "_", model.name[:_LONGEST_NAME])
        self.path = output / f"{name}-{hashlib.sha256(os.fsencode(model)).hexdigest()[:16]}"

    def work_left(self, settings: Settings, root: Path | None) -> tuple[list[int], Fingerprint | None]:
        """The views to draw, and the fingerprint under which the others are good; None if none is."""
        views, record = range(settings.view_count), _read(self.path / _RECORD)
        with suppress(
            LookupError, TypeError, AttributeError, OSError
        ):  # a damaged record vouches for nothing
            if (
                record
                and record["settings"] == settings.as_json
                and still_holds(record["fingerprint"], self._model, root, self._output)
            ):
                whole = {name for name, entry in record["files"].items() if self._is_whole(name, entry)}
                missing = [
                    view for view in views if not whole.issuperset(file_names(view, settings).values())
                ]
                return missing, record["fingerprint"]
        return list(views), None

    def publish(self, staged: Path, record: Record) -> None:
        """Move in the files of `staged`. Wherever this is stopped, the next run finds what is missing."""
        old, moving = _read(self.path / _RECORD), record["files"]
        if old and all(old.get(field) == record[field] for field in ("fingerprint", "settings")):
            record = record | {"files": old["files"] | moving}
            moving = [
                name
                for name, entry in moving.items()
                if not (old["files"].get(name) == entry and self._is_whole(name, entry))
            ]
        else:
            self.clear()
        write_json(record, staged / _RECORD)
        if not self.path.exists():
            staged.rename(self.path)
            return
        for name in (_RECORD, *moving):  # the record first, so that no file is ever here unrecorded
            (staged / name).replace(self.path / name)

    def clear(self) -> None:
        """Remove the files that are still as the batch wrote them, and the folder if that empties it."""
        if not (record := _read(self.path / _RECORD)):
            return
        for name, entry in record["files"].items():
            if digest(self.path / name) == entry["sha256"]:
                (self.path / name).unlink()
        (self.path / _RECORD).unlink()
        with suppress(OSError):
            self.path.rmdir()

    def _is_whole(self, name: str, entry: dict[str, Any]) -> bool:
        try:
            return bool((self.path / name).stat().st_size == entry["bytes"])
        except OSError:
            return False


def _read(path: Path) -> Record | None:
    """None if it is absent or damaged. Raises Error if it is of a later version."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        record: Record = json.loads(path.read_bytes())
        if record["version"] > FORMAT_VERSION:
            cause = f"its version is {record['version']}, and this vsgpy knows {FORMAT_VERSION}"
            raise Error(plain(f"{path}: {cause}. Upgrade vsgpy, or choose another output folder."))
        if isinstance(record["input"], str) and all(
            VIEW_FILE.fullmatch(name) and entry["bytes"] and entry["sha256"]
            for name, entry in record["files"].items()
        ):
            return record
    return None
