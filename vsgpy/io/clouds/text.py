"""XYZ, PTS and CSV: a point on each line, as programs and people save them."""

import codecs
from collections import Counter

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.clouds.cells import Cells, Column
from vsgpy.io.clouds.cloud import cloud_of
from vsgpy.io.clouds.coordinates import metres_in, placed
from vsgpy.io.clouds.layout import DECIMAL_COMMAS, Layout, is_label, layout_of
from vsgpy.io.clouds.pieces import Piece, pieces
from vsgpy.io.clouds.sample import Sample, is_number, sample_of
from vsgpy.io.clouds.unnamed import named_by_content
from vsgpy.io.field_names import gist
from vsgpy.io.printable import quoted
from vsgpy.io.source import CUT_SHORT, Source
from vsgpy.scene import Model, Unit
from vsgpy.scene.arrays import Array

_LARGEST_WHOLE = 2**32


def read(source: Source) -> Model:
    data = source.read()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # a spreadsheet's "Unicode text"
        data = data.decode("utf-16", "replace").encode()
    sample = sample_of(source, data)
    layout = layout_of(source, sample)
    table = _Table(source, sample, layout)
    for piece in pieces(source, data, sample.first.start, sample.first.number, sample.dialect):
        table.add(piece)
    table.check_count(ends_in_a_line=data.endswith((b"\n", b"\r")))
    del data
    positions, reference = placed(source, table.positions(), [layout.names[place] for place in layout.axes])
    columns, ignored = table.columns()
    if not layout.header:
        is_pts = sample.promised is not None or source.name.lower().endswith(".pts")
        columns = named_by_content(columns, is_pts)
    model = cloud_of(source, positions, columns, ignored)
    if reference is not None:
        model.georeference = reference
        model.facts["reference_system"] = reference.space.system
    elif metres := metres_in(layout.names[layout.axes[0]]):
        model.unit = Unit.of(metres)
    return model


class _Table:
    """Gathers the columns of the pieces, and refuses a line that is no point."""

    def __init__(self, source: Source, sample: Sample, layout: Layout) -> None:
        self._source, self._sample, self._layout = source, sample, layout
        self._positions: list[Array] = []
        self._others: dict[int, list[Array]] = {place: [] for place in layout.others}
        # How a packed colour is written tells whether it is a whole number, or the bits of a float.
        self._packed_colors = [
            place for place in layout.others if gist(layout.names[place]) in ("rgb", "rgba")
        ]
        self._word_counts = Counter[int]()
        self._first_words: dict[int, str] = {}  # where each column first has text
        self._promised = sample.promised or 0
        self._footer: LoadError | None = None  # what to say of a line of text, if points follow it

    def add(self, piece: Piece) -> None:
        may_be_plain = self._footer is None and not self._packed_colors
        if may_be_plain and (table := piece.table(len(self._layout.names))) is not None:
            self._positions.append(table[:, self._layout.axes])
            for place, parts in self._others.items():
                parts.append(_narrowed(table[:, place].copy()))
        else:
            self._add_cells(piece.cells())

    def check_count(self, ends_in_a_line: bool) -> None:
        if (count := sum(map(len, self._positions))) < self._promised:
            cause = f"it has {count:,} points, but promises {self._promised:,}"
            if not ends_in_a_line:  # so the last number may have lost digits
                raise self._source.error("", cause, CUT_SHORT)
            self._source.warn(cause, "If it was cut short, copy or export it again")

    def positions(self) -> Array:
        if not any(map(len, self._positions)):
            raise self._source.error("", "it has no points")
        positions, self._positions = np.concatenate(self._positions), []
        return positions

    def columns(self) -> tuple[dict[str, Array], list[str]]:
        """Those that hold numbers, and the names of those that the header names and that do not."""
        names, columns, spoilt = self._layout.names, {}, []
        for place in self._layout.others:
            values, words = np.concatenate(self._others.pop(place)), self._word_counts[place]
            if np.count_nonzero(~np.isnan(values)) > words and not (words and is_label(names[place])):
                columns[names[place]] = values
                spoilt += [place] * bool(words)
        if spoilt:
            count = sum(self._word_counts[place] for place in spoilt)
            cause = f"loaded without {count:,} value{'s' * (count > 1)} of text among numbers"
            self._source.warn(
                f"{cause}, such as {self._first_words[spoilt[0]]}", "Correct it if that matters"
            )
        used = {*columns, *(names[place] for place in self._layout.axes)}
        return columns, [name for name in self._layout.header if name and name not in used]

    def _add_cells(self, cells: Cells) -> None:
        if self._sample.promised is not None:
            self._take_counts(cells)
        if not len(cells):
            return
        axes = [cells.column(place) for place in self._layout.axes]
        if not (is_point := self._points_among(cells, axes)).all():
            cells.keep(is_point)
            axes = [Column(values[is_point], is_text[is_point]) for values, is_text in axes]
        self._check(cells, axes)
        self._positions.append(np.stack([axis.values for axis in axes], axis=1, dtype=np.float64))
        for place, parts in self._others.items():
            values, is_text = cells.column(place)
            if is_text.any():
                self._word_counts[place] += int(is_text.sum())
                row = int(is_text.argmax())
                where = f"{quoted(cells.cell(row, place))} on line {cells.line_number(row)}"
                self._first_words.setdefault(place, where)
            parts.append(values if place in self._packed_colors else _narrowed(values))

    def _take_counts(self, cells: Cells) -> None:
        """Each scan of a PTS file begins with a line that counts its points."""
        keeps = cells.reaches > 1
        for row in np.flatnonzero(~keeps).tolist():
            if (cell := cells.cell(row, 0)).isdecimal() and len(cell) < 19:
                self._promised += int(cell)
            else:
                keeps[row] = True
        cells.keep(keeps)

    def _points_among(self, cells: Cells, axes: list[Column]) -> Array:
        """Flags for all but the headers of files that were joined, and text that follows the last point."""
        x, y, _ = axes
        is_point: Array = ~(np.isnan(x.values) & np.isnan(y.values))
        is_point |= ~(x.is_text | y.is_text) & (cells.counts >= self._layout.required)
        header = [gist(name) for name in self._layout.header]
        last_point = np.flatnonzero(is_point).max(initial=-1)
        if self._footer is not None and last_point >= 0:
            raise self._footer
        for row in np.flatnonzero(~is_point).tolist():
            if is_number(cells.cell(row, 0)):
                is_point[row] = True
            elif not header or header != [gist(cells.cell(row, place)) for place in range(len(header))]:
                cause = f"{quoted(cells.cell(row, 0))} begins a line among the points that is not one"
                self._footer = self._footer or cells.error(row, cause, 'Remove it, or begin it with "#"')
                if row < last_point:
                    raise self._footer
        return is_point

    def _check(self, cells: Cells, axes: list[Column]) -> None:
        layout, dialect = self._layout, self._sample.dialect
        is_misfit = cells.counts < layout.required
        if not layout.is_open:
            is_misfit |= cells.reaches > len(layout.names)
        if not (is_wrong := is_misfit | axes[0].is_text | axes[1].is_text | axes[2].is_text).any():
            return
        row = int(is_wrong.argmax())
        if is_misfit[row]:
            count, is_short = cells.reaches[row], cells.counts[row] < layout.required
            usual = layout.required if is_short else len(layout.names)
            cause = f"it has {count} value{'s' * int(count > 1)}, where a point of this file has {usual}"
            if dialect.separator == "," and not dialect.decimal:
                raise cells.error(row, cause, f"Correct that line. {DECIMAL_COMMAS}")
            if is_short and row == len(cells) - 1:
                raise cells.error(row, cause, "Correct that line; if the file is cut short, copy it again")
            raise cells.error(row, cause, "Correct that line")
        cell = cells.cell(row, layout.axes[[axis.is_text[row] for axis in axes].index(True)])
        if is_number(cell):
            cause = f"{quoted(cell)} is not written like the other numbers, so its decimal mark is unclear"
            raise cells.error(row, cause, "Write them all as 1234.5")
        raise cells.error(row, f"{quoted(cell)} is not a number", "Correct that line")


def _narrowed(values: Array) -> Array:
    """In the smallest type that holds them, if all are whole numbers."""
    low, high = values.min(initial=0), values.max(initial=0)
    if not -_LARGEST_WHOLE < low <= high < _LARGEST_WHOLE or (values != np.rint(values)).any():
        return values
    return values.astype(np.min_scalar_type(int(high) if low >= 0 else min(int(low), -int(high) - 1)))
