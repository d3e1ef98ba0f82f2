"""A model's record.json: what its outputs were made from, and which files are the batch's own.

Outputs are judged by the fingerprint, the settings and the hashes. The field `stale` only tells the verdict to
other programs, so a run that could not write it, or was killed first, misleads no later run.
"""

import json
import re
from pathlib import Path
from typing import Any

from vsgpy.batch.fingerprint import Fingerprint, is_paged, sha256_of
from vsgpy.batch.settings import Settings
from vsgpy.batch.view_files import VIEW_FILE
from vsgpy.errors import Error
from vsgpy.io.printable import plain

Record = dict[str, Any]

RECORD_VERSION = 2

# Warnings whose cause can pass with no change that the fingerprint would show.
_PASSING = re.compile(r"could not be loaded|cannot be read \(|memory ran short|no readable root tile")
# The fingerprint of a paged model does not hold the searches for its textures.
_PASSING_IF_PAGED = re.compile(r"is missing|is outside the folders|cannot be used \(")
# Version 1 took a lack of memory for a bad texture, and libjpeg calls it broken data.
_PASSING_IN_VERSION_1 = re.compile(r"cannot be decoded")


def new_record(
    model: Path, fingerprint: Fingerprint, settings: Settings, warnings: list[str], folder: Path
) -> Record:
    """Of the files in `folder`."""
    files = {
        path.name: {"bytes": path.stat().st_size, "sha256": sha256_of(path)} for path in folder.iterdir()
    }
    record = {
        "version": RECORD_VERSION,
        "input": str(model),
        "fingerprint": fingerprint,
        "settings": settings.as_json,
        "warnings": warnings,
        "files": dict(sorted(files.items())),
    }
    return _marked_if_degraded(record)


def read_record(path: Path) -> Record | None:
    """In the current version; None if it is absent or damaged.

    Raises Error if it is of a later version, and OSError if it is there but cannot be read.
    """
    try:
        record: Record = json.loads(path.read_bytes())
        if record["version"] > RECORD_VERSION:
            cause = f"its version is {record['version']}, and this vsgpy knows {RECORD_VERSION}"
            raise Error(plain(f"{path}: {cause}. Upgrade vsgpy, or choose another output folder."))
        if record["version"] == 1:
            record = _marked_if_degraded(record | {"version": RECORD_VERSION}, _PASSING_IN_VERSION_1)
        well_formed = (
            isinstance(record["input"], str)
            and isinstance(record["settings"], dict)
            and isinstance(record["fingerprint"], dict)
            and all(map(VIEW_FILE.fullmatch, own_files(record)))
        )
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return record if well_formed else None


def own_files(record: Record) -> dict[str, list[str]]:
    """For each name, the hashes under which that file is the batch's, and not a user's."""
    hashes = {name: [entry["sha256"]] for name, entry in record["files"].items()}
    for name, others in record.get("incoming", {}).items():
        hashes[name] = hashes.get(name, []) + others
    return hashes


def _marked_if_degraded(record: Record, *more: re.Pattern[str]) -> Record:
    patterns = [_PASSING, *more, *([_PASSING_IF_PAGED] if is_paged(Path(record["input"])) else [])]
    causes = [warning for warning in record["warnings"] if any(each.search(warning) for each in patterns)]
    return record | {"degraded": causes[0]} if causes else record
