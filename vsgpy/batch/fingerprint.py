"""What a model was made from, in a form that can be checked later without loading it.

Besides the model's own digest, a fingerprint holds each search that its reader made for another file, with the
result. Making the searches again shows a file that was edited or removed, and also one that has appeared.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from vsgpy.io import Search, load
from vsgpy.io.references import References, UnavailableError
from vsgpy.scene import Model

Fingerprint = dict[str, Any]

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


def load_fingerprinted(path: Path, root: Path | None, output: Path) -> tuple[Model, Fingerprint]:
    """Each file is digested before it is read, so one that is edited during the load is done again next time."""
    searches: dict[Search, dict[str, Any]] = {}

    def note(search: Search) -> None:
        if search not in searches:
            searches[search] = {
                "kind": search.kind,
                "names": list(search.names),
                "folder": str(search.folder),
                "beside": search.beside and str(search.beside),
                "path": search.found and str(search.found),
                "sha256": search.found and digest(search.found),
            }

    own = _own_digest(path, output)
    model = load(path, root=root, on_search=None if is_paged(path) else note)
    return model, {"sha256": own, "references": list(searches.values())}


def still_holds(fingerprint: Fingerprint, model: Path, root: Path | None, output: Path) -> bool:
    if fingerprint["sha256"] is None or fingerprint["sha256"] != _own_digest(model, output):
        return False
    for search in fingerprint["references"]:
        found, references = None, References(Path(search["folder"]), root, model.parent.resolve())
        with suppress(UnavailableError):
            if search["kind"] == "part":
                found = references.find_part(search["names"])
            else:
                found = references.find_asset(search["names"], search["beside"] and Path(search["beside"]))
        if (search["path"], search["sha256"]) != (found and str(found), found and digest(found)):
            return False
    return True


def out_of_reach(old: Fingerprint, new: Fingerprint) -> Path | None:
    """A file that was found before and is not now, and that seems not deleted but away, as on an unmounted share."""
    lost = [search["names"] for search in new["references"] if search["path"] is None]
    with suppress(LookupError, TypeError):  # a damaged record
        paths = (Path(each["path"]) for each in old["references"] if each["path"] and each["names"] in lost)
        return next(filter(_is_away, paths), None)
    return None


def _is_away(path: Path) -> bool:
    try:
        return path.is_symlink() or not any(path.parent.iterdir())
    except OSError:
        return True


def is_paged(model: Path) -> bool:
    return os.path.isdir(model) or model.suffix.lower() in (".json", ".osgb", ".xml")  # noqa: PTH112


def _own_digest(model: Path, output: Path) -> str | None:
    """Tiles are too many to read, and are not all named until drawn: their folder's listing stands for them."""
    if not is_paged(model):
        return digest(model)
    listing = hashlib.sha256()
    top = model if model.is_dir() else model.parent
    for name, subfolders, files in os.walk(top):
        folder = Path(name)
        if folder == output:  # which may be the model's own folder
            for names in subfolders, files:
                names[:] = [each for each in names if folder == top and not _BATCHES_OWN.fullmatch(each)]
        subfolders.sort()
        for file in sorted(files):
            with suppress(OSError):
                status = (folder / file).stat()
                listing.update(repr((name, file, status.st_size, status.st_mtime_ns)).encode())
    return listing.hexdigest()
