"""A text file as arrays of lines, so that a million of them are sorted and parsed with no loop over each.

The text stays bytes: keywords and numbers are ASCII, whatever encoding the names and comments have.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.numbers import BLANK, parse_numbers, word_edges
from vsgpy.io.printable import quoted
from vsgpy.io.source import EXPORT_AGAIN, Source
from vsgpy.runs import starts_of
from vsgpy.scene.arrays import Array

PADDING = b" \t\n\0"  # around a name; a field of fixed width leaves NULs
WINDOWS_NAN = re.compile(rb"1[.,]#(?:QNAN|SNAN|IND|INF)\w*")

_NEWLINE, _LOWER_CASE = ord("\n"), 0x20
_LINES_AT_ONCE = 2**13  # keeps the temporary arrays in cache
_DEEPEST_INDENT = 64  # found with arrays; beyond it, line by line
_SHARE_OF_LOAD = 0.9

_END_MARKS = b"\0\x1a"  # of C and of DOS
_NO_BREAK_SPACE = "\xa0".encode()  # in text pasted from a web page
_COMMENT = re.compile(rb"#[^\n]*")


def unix_text(data: bytes) -> bytes:
    """With plain spaces, a line feed alone after each line, and no mark at the start or the end."""
    text = data.removeprefix(codecs.BOM_UTF8).rstrip(_END_MARKS)
    if _NO_BREAK_SPACE[-1] in text:  # looking for one byte is many times quicker
        text = text.replace(_NO_BREAK_SPACE, b" ")
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


class Table(NamedTuple):
    """The numbers on some lines, end to end, and how many each line has."""

    values: Array
    counts: Array

    def columns(self, first: int, stop: int, default: float = 0) -> Array:
        """(lines, stop - first) numbers, with `default` where a line is too short."""
        if len(self.counts) and self.counts[0] >= stop and (self.counts == self.counts[0]).all():
            return self.values.reshape(len(self.counts), -1)[:, first:stop]
        wanted = np.arange(first, stop)
        present = wanted < self.counts[:, None]
        result = np.full(present.shape, default, np.float64)
        result[present] = self.values[(starts_of(self.counts)[:, None] + wanted)[present]]
        return result


class Block(NamedTuple):
    """Some lines without their keywords and comments. `text` begins and ends with a blank."""

    rows: Array
    text: bytes
    line_ends: Array


class Lines:
    """The lines that are not blank, as rows counted from 0.

    reflow: moves line breaks, keeping every other byte in its place, so that errors name the file's own lines
    """

    def __init__(
        self,
        source: Source,
        data: bytes,
        first_number: int = 1,
        reflow: Callable[[bytes], bytes] | None = None,
    ) -> None:
        self._source, self._first_number, self._parsed = source, first_number, 0
        self._as_written = unix_text(data)
        self.text = reflow(self._as_written) if reflow else self._as_written
        if not self.text.endswith(b"\n"):
            self.text += b"\n"
        self._bytes = np.frombuffer(self.text, np.uint8)
        ends = np.flatnonzero(self._bytes == _NEWLINE) + 1
        starts = self._past_indents(np.concatenate([[0], ends[:-1]]), ends)
        initials = self._bytes[starts]
        if not (filled := initials != _NEWLINE).all():
            starts, ends, initials = starts[filled], ends[filled], initials[filled]
        self._starts, self._ends = starts, ends
        self.initials: Array = initials | _LOWER_CASE  # leaves digits, signs and "#" as they are
        self._by_initial: dict[int, tuple[Array, Array]] = {}  # rows, and their second bytes

    def __len__(self) -> int:
        return len(self._starts)

    def beginning_with(self, keyword: bytes) -> Array:
        """The rows whose first word is the lower-case `keyword`, in any case."""
        if keyword[0] not in self._by_initial:
            rows = np.flatnonzero(self.initials == keyword[0])
            self._by_initial[keyword[0]] = rows, self._bytes[1:][self._starts[rows]]
        rows, seconds = self._by_initial[keyword[0]]
        if len(keyword) == 1:
            return rows[seconds <= BLANK]
        rows = rows[seconds | _LOWER_CASE == keyword[1]]
        for offset, letter in enumerate(keyword[2:], start=2):
            rows = rows[self._bytes[offset:][self._starts[rows]] | _LOWER_CASE == letter]
        matching: Array = rows[self._bytes[len(keyword) :][self._starts[rows]] <= BLANK]
        return matching

    def offset(self, row: int) -> int:
        """Where the row starts in `text`."""
        return int(self._starts[row])

    def after_keyword(self, row: int) -> bytes:
        return b"".join(self.text[self._starts[row] : self._ends[row]].split(None, 1)[1:]).strip(PADDING)

    def table(self, rows: Array, skip: int = 0) -> Table:
        """The numbers on `rows`, after a keyword of `skip` letters."""
        values, counts = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for block in self.blocks(rows, skip):
            numbers, starts = self.numbers(block)
            values.append(numbers)
            counts.append(np.diff(np.searchsorted(starts, block.line_ends), prepend=0))
        return Table(np.concatenate(values), np.concatenate(counts))

    def blocks(self, rows: Array, skip: int) -> Iterator[Block]:
        for first in range(0, len(rows), _LINES_AT_ONCE):
            block = self._block(rows[first : first + _LINES_AT_ONCE], skip)
            yield block
            self._parsed += len(block.text)
            self._source.progress(_SHARE_OF_LOAD * min(self._parsed / len(self.text), 1))

    def numbers(self, block: Block) -> tuple[Array, Array]:
        """A block's words as numbers, and where in its text each starts."""
        if b"\0" in block.text:
            raise self.error_at(
                block, block.text.index(0), "it holds a NUL byte", "Save the file as UTF-8 text"
            )
        starts, ends = word_edges(block.text)
        values = parse_numbers(block.text, starts, ends)
        if values is not None:
            return values, starts
        good, bad = 0, len(starts)  # bisect for the shortest run of words that fails
        while bad - good > 1:
            middle = (good + bad) // 2
            fails = parse_numbers(block.text[: starts[middle]], starts[:middle], ends[:middle]) is None
            good, bad = (good, middle) if fails else (middle, bad)
        word = block.text[starts[good] : ends[good]]
        remedy = "Write numbers as 1234.5, with spaces between them" if b"," in block.text else EXPORT_AGAIN
        raise self.error_at(block, starts[good], f"{quoted(word)} is not a number", remedy)

    def error(self, row: int, cause: str, remedy: str = EXPORT_AGAIN) -> LoadError:
        number = self._first_number + self._as_written.count(b"\n", 0, self._starts[row])
        return self._source.error(f"line {number}", cause, remedy)

    def error_at(self, block: Block, offset: int, cause: str, remedy: str = EXPORT_AGAIN) -> LoadError:
        return self.error(block.rows[np.searchsorted(block.line_ends, offset, "right")], cause, remedy)

    def _past_indents(self, starts: Array, ends: Array) -> Array:
        rows = np.flatnonzero(self._bytes[starts] <= BLANK)
        for _ in range(_DEEPEST_INDENT):
            rows = rows[(self._bytes[starts[rows]] <= BLANK) & (starts[rows] < ends[rows] - 1)]
            if not len(rows):
                break
            starts[rows] += 1
        for row in rows:
            starts[row] = ends[row] - 1 - len(self.text[starts[row] : ends[row] - 1].lstrip())
        return starts

    def _block(self, rows: Array, skip: int) -> Block:
        starts, ends = self._starts[rows], self._ends[rows]
        lengths, gaps = ends - starts, np.append(starts[1:] - ends[:-1], 0)
        chosen = self._bytes[starts[0] : ends[-1]]
        if gaps.any():
            runs = np.stack([lengths, gaps], axis=1).ravel()
            chosen = chosen[np.repeat(np.tile([True, False], len(rows)), runs)]
        joined = np.concatenate([np.array([BLANK], np.uint8), chosen])
        line_ends = np.cumsum(lengths) + 1
        for letter in range(skip):
            joined[line_ends - lengths + letter] = BLANK
        text = joined.tobytes()
        if b"#" in text:
            text = _COMMENT.sub(b"", WINDOWS_NAN.sub(b"nan", text))
            line_ends = np.flatnonzero(np.frombuffer(text, np.uint8) == _NEWLINE) + 1
        return Block(rows, text, line_ends)
