"""The records of an ASCII PLY file, one on each line."""

import numpy as np

from vsgpy.io.lines import Lines
from vsgpy.io.ply.header import Element, Header
from vsgpy.io.ply.records import Lists, Records
from vsgpy.io.source import CUT_SHORT, Source
from vsgpy.runs import spans, starts_of
from vsgpy.scene.arrays import Array

_NUMBER_INITIALS = np.frombuffer(b"0123456789+-.", np.uint8)


def read_text_body(source: Source, data: bytes, header: Header, wanted: set[str]) -> dict[str, Records]:
    lines = Lines(source, data[header.byte_count :], header.line_count + 1)
    rows = np.setdiff1d(np.flatnonzero(lines.initials != ord("#")), lines.beginning_with(b"comment"), True)
    found = {}
    for element in header.elements:
        if not element.properties:
            continue
        if element.size > len(rows):
            cause = f"the file ends here, but its header promises {element.size}"
            raise source.error(f"{element.name} {len(rows)}", cause, CUT_SHORT)
        if element.name in wanted and element.size:
            found[element.name] = _records(lines, rows[: element.size], element)
        rows = rows[element.size :]
    if (surplus := np.isin(lines.initials[rows], _NUMBER_INITIALS)).any():
        raise lines.error(rows[surplus][0], "there are more records than the header declares")
    return found


def _records(lines: Lines, rows: Array, element: Element) -> Records:
    values, counts = lines.table(rows)
    records = Records(element)
    if not any(declared.length_dtype for declared in element.properties):
        _require(lines, rows, element, counts == len(element.properties))
        columns = values.reshape(len(rows), -1).T
        records.scalars = {
            name: column for (name, _, _), column in zip(element.properties, columns, strict=True)
        }
        return records
    cursors = starts_of(counts)
    ends = cursors + counts
    for declared in element.properties:
        _require(lines, rows, element, cursors < ends)
        first, cursors = values[cursors], cursors + 1
        if declared.length_dtype is None:
            records.scalars[declared.name] = first
            continue
        lengths = first.astype(np.int64)
        _require(lines, rows, element, (lengths == first) & (lengths >= 0) & (lengths <= ends - cursors))
        records.lists[declared.name] = Lists(lengths, values[spans(cursors, lengths)])
        cursors = cursors + lengths
    _require(lines, rows, element, cursors == ends)
    return records


def _require(lines: Lines, rows: Array, element: Element, fits: Array) -> None:
    if not fits.all():
        cause = f"these are not the numbers that the header declares for one {element.name}"
        raise lines.error(rows[fits.argmin()], cause)
