"""One model's folder in the output: what is left to do in it, and the only code that changes it."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from vsgpy.atomic import replace_all
from vsgpy.batch.fingerprint import Fingerprint, Packages, digest, out_of_reach, still_holds
from vsgpy.batch.record import Record, own_files, read_record
from vsgpy.batch.settings import ENVIRONMENT_CONTENT, Settings, changed_settings
from vsgpy.batch.view_files import VIEW_FILE, file_names, settings_shown_by, write_json
from vsgpy.errors import Error

_RECORD = "record.json"
_LONGEST_NAME = 48  # characters, of up to 4 bytes each


class Work(NamedTuple):
    """views: those to draw
    expected: the fingerprint under which the other views are good; None if none is
    cause: why the outputs are stale; None if they are not
    other_settings: those of the existing outputs that differ from the wanted ones
    """

    views: list[int]
    expected: Fingerprint | None
    cause: str | None
    other_settings: dict[str, Any] | None = None


def recorded_input(folder: Path) -> Path | None:
    """The model whose folder this is. A copy that a user has made under another name is nobody's."""
    with suppress(Error, OSError):
        if record := read_record(folder / _RECORD):
            model = Path(record["input"])
            return model if ModelFolder(model, folder.parent).path == folder else None
    return None


class ModelFolder:
    def __init__(self, model: Path, output: Path) -> None:
        self._model, self._output = model, output
        name = re.sub(r"^\.|[^\w.-]", "_", model.name[:_LONGEST_NAME])
        self.path = output / f"{name}-{hashlib.sha256(os.fsencode(model)).hexdigest()[:16]}"

    def holds_outputs(self) -> bool:
        with suppress(OSError):
            return any(VIEW_FILE.fullmatch(path.name) for path in self.path.iterdir())
        return False

    def work_left(self, settings: Settings, root: Path | None, packages: Packages = None) -> Work:
        views, record, wanted = list(range(settings.view_count)), self._record(), settings.as_json
        if record is None:
            shown = settings_shown_by(self.path) if self.holds_outputs() else {}
            other = {name: value for name, value in shown.items() if not _covers(name, wanted[name], value)}
            return Work(views, None, "there is no record", other)
        other = changed_settings(record["settings"], wanted)
        if other.keys() == {ENVIRONMENT_CONTENT}:
            return Work(views, None, "the environment has changed")
        other.pop(ENVIRONMENT_CONTENT, None)
        if other:
            return Work(views, None, "other settings were asked for", other if self.holds_outputs() else None)
        if "degraded" in record:
            return Work(views, None, "the outputs are degraded")
        if not self._shows_the_model(record, root, packages):
            return Work(views, None, "the model, or a file that it refers to, has changed")
        whole = {
            name for name, entry in record["files"].items() if digest(self.path / name) == entry["sha256"]
        }
        views = [view for view in views if not whole.issuperset(file_names(view, settings).values())]
        return Work(views, record["fingerprint"], "outputs are missing or damaged" if views else None)

    def mark(self, cause: str | None) -> None:
        """Have the record say why the outputs are stale, or that they no longer are, if it can be written."""
        with suppress(OSError):
            if (record := self._record()) is None or record.get("stale") == cause:
                return
            if cause:
                write_json(record | {"stale": cause}, self.path / _RECORD)
            else:
                self._remove_own_files(record, but=record["files"])
                current = {name: value for name, value in record.items() if name not in ("stale", "incoming")}
                write_json(current, self.path / _RECORD)

    def loss_from(self, record: Record) -> str | None:
        """What the outputs of `record` lack, if those that they would overwrite may have it."""
        old = self._record() or {}
        if not self.holds_outputs():
            return None
        if "degraded" in record and "degraded" not in old:
            return str(record["degraded"])
        away = old and out_of_reach(old["fingerprint"], record["fingerprint"])
        return f"{away} is out of reach" if away else None

    def publish(self, staged: Path, record: Record) -> None:
        """Move in the files of `staged`. Old files go only once all new ones are in place.

        The record is stale until then, and lists both. So wherever this is stopped, no output is missing, none is
        called current, and none is taken for a user's file.
        """
        old, moving = self._record(), record["files"]
        if (
            old
            and old["fingerprint"] == record["fingerprint"]
            and not changed_settings(old["settings"], record["settings"])
        ):
            record = record | {"files": old["files"] | moving}
            moving = {
                name: entry for name, entry in moving.items() if digest(self.path / name) != entry["sha256"]
            }
        write_json(record, staged / _RECORD)
        if not self.path.exists():
            staged.rename(self.path)
            return
        interim: Record = {"stale": "the outputs were being replaced"} | (old or record)
        incoming = interim["incoming"] = dict(interim.get("incoming", {}))
        for name, entry in moving.items():
            incoming[name] = sorted({*incoming.get(name, ()), entry["sha256"]})
        write_json(interim, self.path / _RECORD)
        replace_all({self.path / name: staged / name for name in moving})
        self._remove_own_files(interim, but=record["files"])
        replace_all({self.path / _RECORD: staged / _RECORD})

    def clear(self) -> None:
        """Remove the files that are still as the batch wrote them, and the folder if that empties it."""
        if record := self._record():
            self.mark("the model has been deleted")
            self._remove_own_files(record, but={})
            (self.path / _RECORD).unlink()
            with suppress(OSError):
                self.path.rmdir()

    def _record(self) -> Record | None:
        return read_record(self.path / _RECORD)

    def _shows_the_model(self, record: Record, root: Path | None, packages: Packages) -> bool:
        try:
            return still_holds(record["fingerprint"], self._model, root, self._output, packages)
        except (LookupError, TypeError, AttributeError, OSError):  # a damaged record vouches for nothing
            return False

    def _remove_own_files(self, record: Record, but: dict[str, Any]) -> None:
        for name, hashes in own_files(record).items():
            if name not in but and (found := digest(self.path / name)) and found in hashes:
                (self.path / name).unlink()


def _covers(name: str, wanted: Any, shown: Any) -> bool:
    """Files may have been lost with the record, so more views or outputs than are there is no difference."""
    if name == "views":
        return bool(wanted >= shown)
    return set(wanted) >= set(shown) if name == "outputs" else bool(wanted == shown)
