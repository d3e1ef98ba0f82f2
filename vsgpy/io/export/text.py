"""Names, remarks and many numbers as the text of a file."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from vsgpy.io.attributes import up_remark
from vsgpy.io.export.companions import GENERATOR
from vsgpy.io.export.output import Output
from vsgpy.io.printable import plain
from vsgpy.scene import Model, Node
from vsgpy.scene.arrays import Array

MOST_DIGITS = 18  # that an int64 has room for

_LONGEST_NAME = 200  # characters; some readers have room for a line of 1,024 bytes
_BREAKS_A_WORD = re.compile(r'[\s#\\"]+')
_BREAKS_A_LINE = re.compile(r'[#\\"]|usemtl|mtllib')  # trimesh finds those two anywhere
# Four characters to an item. A zero byte is left out of the text.
_PADDED = np.frombuffer(b"".join(b"%04d" % number for number in range(10_000)), "<u4")
_BARE = np.frombuffer(b"".join((b"%d" % number).rjust(4, b"\0") for number in range(10_000)), "<u4")
_GROUPS = np.concatenate([_BARE, _PADDED])


class Names:
    """Each is unlike the others, by default even to a reader that ignores case."""

    def __init__(
        self, unnamed: str, reserved: Iterable[str] = (), key: Callable[[str], str] = str.casefold
    ) -> None:
        self._unnamed, self._key, self._taken = unnamed, key, set(map(key, reserved))
        self._numbers: dict[str, Iterator[int]] = {}

    def new(self, wanted: str) -> str:
        name = base = wanted or self._unnamed
        while self._key(name) in self._taken:
            name = f"{base}_{next(self._numbers.setdefault(base, itertools.count(2)))}"
        self._taken.add(self._key(name))
        return name


def one_line(text: str) -> str:
    """The text itself, if it can be the rest of a statement; or else as one word."""
    text = text.strip()[:_LONGEST_NAME].rstrip()
    return text if text.isprintable() and not _BREAKS_A_LINE.search(text) else one_word(text)


def one_word(text: str) -> str:
    """With "_" for whatever would end a name or a line, begin a comment, or join two lines."""
    text = text.strip()[:_LONGEST_NAME]
    if not text.isprintable():
        text = "".join(" " if unicodedata.category(each) in ("Cc", "Cs") else each for each in text)
    return _BREAKS_A_WORD.sub("_", text)


def remarks(scene: Node, output: Output) -> list[str]:
    """Lines for a header: what its numbers mean, which these formats have no place for."""
    lines = [f"Written by {GENERATOR}", up_remark(scene.up)]
    if isinstance(scene, Model) and scene.unit:
        lines.append(f"The unit is {scene.unit.metres!r} m")
    if output.reference_system:
        output.left_out(f"its reference system, {output.reference_system}")
    return [plain(line).rstrip("\\") for line in (*lines, *output.notes)]


def whole_numbers(values: Array) -> Array:
    """The (n, width) characters of n numbers, none of them negative."""
    groups = np.empty((len(values), (len(str(values.max(initial=0))) + 3) // 4), "<u4")
    for place in reversed(range(groups.shape[1])):
        rest = values // 10_000
        groups[:, place] = _GROUPS[values - 10_000 * rest + 10_000 * (rest > 0)]
        if place < groups.shape[1] - 1:
            groups[:, place] *= values > 0
        values = rest
    return groups.view(np.uint8)


def fractions(values: Array, decimals: int) -> Array:
    """The (n, width) characters of (n, k) numbers, with a space before each."""
    flat = values.astype(np.float64).ravel()
    if decimals >= MOST_DIGITS or np.abs(flat).max(initial=0) >= 10.0**MOST_DIGITS:
        words = np.strings.add(b" ", flat.astype("S32"))  # as Python writes them, with an exponent
        return words.view(np.uint8).reshape(len(values), -1)
    whole = np.floor(np.abs(flat))
    carried, parts = np.divmod(
        np.rint((np.abs(flat) - whole) * 10.0**decimals).astype(np.int64), 10**decimals
    )
    signs = np.where(flat < 0, ord("-"), 0).astype(np.uint8)[:, None]
    digits = (
        whole_numbers(whole.astype(np.int64) + carried),
        whole_numbers(parts + 10**decimals)[:, -decimals:],
    )
    return side_by_side(len(flat), b" ", signs, digits[0], b".", digits[1]).reshape(len(values), -1)


def side_by_side(count: int, *columns: Array | bytes) -> Array:
    """(count, width) characters, from such columns and from text that is the same in each row."""
    return np.hstack(
        [
            np.broadcast_to(np.frombuffer(each, np.uint8), (count, len(each)))
            if isinstance(each, bytes)
            else each
            for each in columns
        ]
    )


def as_text(characters: Array) -> bytes:
    return characters.tobytes().translate(None, b"\0")
