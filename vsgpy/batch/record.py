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

# Version 1 has no field for degraded outputs, so its warnings must tell. It took a lack of memory for a texture
# that "cannot be decoded", and recorded no searches for a paged model.
_DEGRADED_IN_VERSION_1 = (
    r"could not be loaded|cannot be (read \(|decoded)|memory ran short|no readable root tile"
)
_PAGED_AND_DEGRADED_IN_VERSION_1 = rf"{_DEGRADED_IN_VERSION_1}|is missing|is outside the folders"


def new_record(
    model: Path, fingerprint: Fingerprint, settings: Settings, warnings: list[str], folder: Path
) -> Record:
    """Of the files in `folder`."""
    files = {
        path.name: {"bytes": path.stat().st_size, "sha256": sha256_of(path)} for path in folder.iterdir()
    }
    return {
        "version": RECORD_VERSION,
        "input": str(model),
        "fingerprint": fingerprint,
        "settings": settings.as_json,
        "warnings": warnings,
        "files": dict(sorted(files.items())),
    }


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
            record = _from_version_1(record)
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


def _from_version_1(record: Record) -> Record:
    pattern = _PAGED_AND_DEGRADED_IN_VERSION_1 if is_paged(Path(record["input"])) else _DEGRADED_IN_VERSION_1
    causes = [warning for warning in record["warnings"] if re.search(pattern, warning)]
    return record | {"version": RECORD_VERSION} | ({"degraded": causes[0]} if causes else {})
