"""What a model was made from, in a form that can be checked later without loading it.

Besides the model's own digest, a fingerprint holds each search that its reader made for another file, with the
result. Making the searches again shows a file that was edited or removed, and also one that has appeared.
A paged model's digest is of its folder's listing, so only the searches that found nothing there are kept.
"""

import hashlib
import math
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from vsgpy.io import Search
from vsgpy.io.references import References, UnavailableError

Fingerprint = dict[str, Any]
Packages = dict[str, Path] | None

_BATCHES_OWN = re.compile(r"\.vsgpy-.*|.*-[0-9a-f]{16}")  # the names in an output folder


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(path: Path) -> str | None:
    """The SHA-256 of a regular file; None if there is none to read."""
    with suppress(OSError):
        if path.is_file():
            return sha256_of(path)
    return None


def is_paged(model: Path) -> bool:
    return os.path.isdir(model) or model.suffix.lower() in (".json", ".osgb", ".xml")  # noqa: PTH112


class Witness:
    """Makes the fingerprint of a model that is about to be loaded, with `note` as the load's `on_search`.

    Each file is digested before it is read, so one that is edited meanwhile is done again next time.
    """

    def __init__(self, model: Path, output: Path, packages: Packages = None) -> None:
        self._own = _own_fields(model, output)
        if given := _packages_of(model, packages):
            self._own["packages"] = given
        self._listed = _folder_of(model).resolve() if is_paged(model) else None
        self._searches: dict[Search, dict[str, Any]] = {}

    @property
    def fingerprint(self) -> Fingerprint:
        searches = list(self._searches.copy().values())
        if self._listed:  # tiles load in any order
            searches.sort(key=repr)
        return self._own | {"references": searches}

    def note(self, search: Search) -> None:
        is_listed = self._listed and search.found and search.found.resolve().is_relative_to(self._listed)
        if not is_listed and search not in self._searches:
            self._searches[search] = {
                "kind": search.kind,
                "names": list(search.names),
                "folder": str(search.folder),
                "beside": search.beside and str(search.beside),
                "path": search.found and str(search.found),
                "sha256": search.found and digest(search.found),
            } | ({"tree": str(search.tree)} if search.tree else {})


def still_holds(
    fingerprint: Fingerprint, model: Path, root: Path | None, output: Path, packages: Packages = None
) -> bool:
    if fingerprint.get("packages", {}) != _packages_of(model, packages):
        return False
    if fingerprint["sha256"] is None or fingerprint["sha256"] != _own_fields(model, output)["sha256"]:
        return False
    for search in fingerprint["references"]:
        tree = Path(search.get("tree", model.parent.resolve()))
        found, references = None, References(Path(search["folder"]), root, tree)
        with suppress(UnavailableError):
            if search["kind"] == "part":
                found = references.find_part(search["names"])
            else:
                found = references.find_asset(search["names"], search["beside"] and Path(search["beside"]))
        if (search["path"], search["sha256"]) != (found and str(found), found and digest(found)):
            return False
    return True


def out_of_reach(old: Fingerprint, new: Fingerprint) -> Path | None:
    """What was there before and is not now, and seems not deleted but away, as on an unmounted share."""
    lost = [search["names"] for search in new["references"] if search["path"] is None]
    with suppress(LookupError, TypeError):  # a damaged record
        # A survey's roots are whatever its folder holds, so no search misses one.
        emptied = [name for name in new.get("empty", ()) if name not in old.get("empty", ())]
        if emptied and old["sha256"] != new["sha256"] and new["entries"] < old.get("entries", math.inf):
            return Path(emptied[0])
        paths = (Path(each["path"]) for each in old["references"] if each["path"] and each["names"] in lost)
        return next((path for path in paths if os.path.islink(path) or _is_empty(path.parent)), None)  # noqa: PTH114
    return None


def _packages_of(model: Path, packages: Packages) -> dict[str, str]:
    """They decide where a robot's searches begin, so making the old searches again would not show a change."""
    is_robot = model.suffix.lower() == ".urdf"
    return {name: str(folder) for name, folder in (packages or {}).items() if is_robot}


def _is_empty(folder: Path) -> bool:
    """Or gone, or not to be listed."""
    with suppress(OSError), os.scandir(folder) as entries:
        return not any(entries)
    return True


def _folder_of(paged: Path) -> Path:
    return paged if paged.is_dir() else paged.parent


def _own_fields(model: Path, output: Path) -> Fingerprint:
    return _listing(_folder_of(model), output) if is_paged(model) else {"sha256": digest(model)}


def _listing(top: Path, output: Path) -> Fingerprint:
    """Tiles are too many to read, so the names, sizes and times of the files in their folder stand for them."""
    facts, entries, empty = hashlib.sha256(), 0, list[Path]()
    for name, subfolders, files in os.walk(top):
        folder = Path(name)
        if folder == output:  # which may be the model's own folder
            for names in subfolders, files:
                names[:] = [each for each in names if folder == top and not _BATCHES_OWN.fullmatch(each)]
        subfolders.sort()
        for path in (folder / each for each in subfolders if not output.is_relative_to(folder / each)):
            if _is_empty(path):
                empty.append(path)
            elif os.path.islink(path):  # noqa: PTH114 - it is not entered: the searches tell what is read there
                facts.update(os.fsencode(path))
                entries += 1
        for file in sorted(files):
            try:
                status = (folder / file).stat()
            except OSError:
                empty.append(folder / file)  # a dead link
            else:
                facts.update(repr((name, file, status.st_size, status.st_mtime_ns)).encode())
                entries += 1
    return {"sha256": facts.hexdigest(), "entries": entries, "empty": list(map(str, empty))}
