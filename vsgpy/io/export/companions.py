"""Naming the files that go beside a saved model, and knowing them again at the next save.

The companions of `bridge.obj` are `bridge.mtl` and `bridge-obj-NAME.png`, with a number added where a name is
taken. A file counts as ours to replace only if it has such a name, and the model being replaced was written
by vsgpy and refers to it. So no list is kept beside the model, and a moved folder works as before.
"""

import itertools
import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from vsgpy.io.references import folded

GENERATOR = "vsgpy"

_LONGEST_PART = 100  # bytes; a file name has two parts, and at most 255 bytes
_HEADER_BYTES = 1 << 13
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]", re.IGNORECASE)


class CompanionNames:
    def __init__(self, target: Path) -> None:
        self._folder = target.parent
        self._stem = _portable(target.stem) or "model"
        if _WINDOWS_DEVICE.fullmatch(self._stem):
            self._stem += "_"
        self._prefix = f"{self._stem}-{target.suffix[1:].lower()}-"
        self._target = target
        self._earlier = self._companions_of(target)
        self._given: set[str] = set()
        self._taken: set[str] | None = None
        self._numbers: dict[str, Iterator[int]] = {}

    def new(self, wanted: str, suffix: str) -> str:
        if self._taken is None:
            self._taken = {
                folded(file.name) for file in self._folder.iterdir() if file.name not in self._earlier
            }
        if wanted in ("", self._target.stem) and suffix in (".bin", ".mtl"):
            base = self._stem
        else:
            own = re.sub(
                r"\.(png|jpe?g|webp|ktx2)$", "", wanted.removeprefix(self._prefix), flags=re.IGNORECASE
            )
            base = self._prefix + (_portable(own) or "1")
        numbers = self._numbers.setdefault(base + suffix, itertools.count(1))
        names = (f"{base}{suffix}" if number == 1 else f"{base}-{number}{suffix}" for number in numbers)
        name = next(name for name in names if folded(name) not in self._taken)
        self._taken.add(folded(name))
        self._given.add(name)
        return name

    def outdated(self) -> list[str]:
        """Those of the earlier save that this one has not replaced."""
        given = {folded(name): self._folder / name for name in self._given}

        def replaced(name: str) -> bool:  # some file systems ignore case
            old, new = self._folder / name, given.get(folded(name))
            return new is not None and old.exists() and old.samefile(new)

        return [name for name in self._earlier if not replaced(name)]

    def _companions_of(self, model: Path) -> set[str]:
        ours = re.compile(rf"{re.escape(self._stem)}(-\d+)?\.(bin|mtl)|{re.escape(self._prefix)}[^/\\:]+")
        try:
            names = filter(ours.fullmatch, _referred_to(model)) if model.is_file() else ()
            files = (self._folder / name for name in names)
            found = {file.name for file in files if file.is_file() and not file.is_symlink()}
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return set()  # it is not as we wrote it
        return found.union(
            *(self._companions_of(self._folder / name) for name in found if _is_library(model, name))
        )


def _is_library(model: Path, name: str) -> bool:
    return model.suffix.lower() == ".obj" and name.endswith(".mtl")


def _referred_to(model: Path) -> list[str]:
    """The files that it names, if vsgpy wrote it."""
    suffix = model.suffix.lower()
    if suffix == ".gltf":
        document = json.loads(model.read_bytes())
        entries = [*document.get("buffers", ()), *document.get("images", ())]
        is_ours = document["asset"]["generator"].startswith(GENERATOR)
        return [entry["uri"] for entry in entries if is_ours and "uri" in entry]
    if suffix not in (".obj", ".mtl", ".ply"):
        return []
    with model.open("rb") as file:
        text = file.read(-1 if suffix == ".mtl" else _HEADER_BYTES).decode(errors="replace")
    if f"Written by {GENERATOR}" not in text[:100]:
        return []
    return re.findall(
        r"^(?:mtllib|map_\w+|norm|comment TextureFile) (?:.* )?(?:\./)?(\S+)\r?$", text, re.MULTILINE
    )


def _portable(text: str) -> str:
    """Letters and digits of any script. Spaces would end the name in OBJ, MTL and PLY."""
    kept = (each if each == "-" or unicodedata.category(each)[0] in "LMN" else "_" for each in text[:400])
    name = re.sub("_+", "_", unicodedata.normalize("NFC", "".join(kept))).strip("_-")
    return name.encode()[:_LONGEST_PART].decode(errors="ignore")
