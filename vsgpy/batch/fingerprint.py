"""What a model was made from, in a form that can be checked later without loading it.

Besides the model's own digest, a fingerprint holds each search that its reader made for another file, with the
result. Making the searches again shows a file that was edited or removed, and also one that has appeared.
"""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from vsgpy.io.references import References, UnavailableError

Fingerprint = dict[str, Any]

_SEARCHES = {"part": "find_part", "asset": "find_asset"}


def digest(path: Path) -> str | None:
    """The SHA-256 of a regular file; None if there is none to read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


@contextmanager
def fingerprinting(model: Path, output: Path) -> Iterator[Fingerprint]:
    """Load the model inside this. It watches the whole process, which must load nothing else meanwhile.

    Each file is digested before it is read, so one that is edited during the load is done again next time.
    """
    searches: list[dict[str, Any]] = []
    fingerprint = {"sha256": _own_digest(model, output), "references": searches}
    originals = (
        {} if _is_paged(model) else {kind: getattr(References, name) for kind, name in _SEARCHES.items()}
    )
    for kind, search in originals.items():
        setattr(References, _SEARCHES[kind], _noting(kind, search, searches))
    try:
        yield fingerprint
    finally:
        for kind, search in originals.items():
            setattr(References, _SEARCHES[kind], search)


def still_holds(fingerprint: Fingerprint, model: Path, root: Path | None, output: Path) -> bool:
    if fingerprint["sha256"] != _own_digest(model, output):
        return False
    references = References(model.parent, root)
    for search in fingerprint["references"]:
        found = None
        with suppress(UnavailableError):
            if search["kind"] == "part":
                found = references.find_part(search["names"])
            else:
                found = references.find_asset(search["names"], search["beside"] and Path(search["beside"]))
        if (search["path"], search["sha256"]) != (found and str(found), found and digest(found)):
            return False
    return True


def _noting(kind: str, search: Callable[..., Path], searches: list[dict[str, Any]]) -> Callable[..., Path]:
    seen = set()

    def noting(references: References, spellings: Sequence[str], *beside: Path | None) -> Path:
        found = None
        try:
            found = search(references, spellings, *beside)
            return found
        finally:
            if (key := (tuple(spellings), beside)) not in seen:
                seen.add(key)
                searches.append(
                    {
                        "kind": kind,
                        "names": list(spellings),
                        "beside": str(beside[0]) if any(beside) else None,
                        "path": found and str(found),
                        "sha256": found and digest(found),
                    }
                )

    return noting


def _is_paged(model: Path) -> bool:
    return model.is_dir() or model.suffix.lower() in (".json", ".osgb", ".xml")


def _own_digest(model: Path, output: Path) -> str | None:
    """Tiles are too many to read, and are not all named until drawn: their folder's listing stands for them."""
    if not _is_paged(model):
        return digest(model)
    listing = hashlib.sha256()
    for name, subfolders, files in os.walk(model if model.is_dir() else model.parent):
        folder = Path(name)
        subfolders[:] = [] if folder == output else sorted(subfolders)
        for file in [] if folder == output else sorted(files):
            with suppress(OSError):
                status = (folder / file).stat()
                listing.update(repr((name, file, status.st_size, status.st_mtime_ns)).encode())
    return listing.hexdigest()
