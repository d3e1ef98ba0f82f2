"""All the point records of a LAS or LAZ file, a piece at a time, however many its header counts."""

from collections.abc import Generator
from contextlib import closing

import numpy as np

from vsgpy.io.las.header import Header, integer_columns
from vsgpy.io.las.laz import Laz
from vsgpy.io.ranges import Ranges
from vsgpy.io.source import Source
from vsgpy.runs import slices
from vsgpy.scene.arrays import Array

_BYTES_AT_ONCE = 2**22


class Records:
    """count: how many there are. A header that says otherwise is a warning, or a LoadError if some may be lost"""

    def __init__(self, source: Source, file: Ranges, header: Header) -> None:
        self._source, self._file, self._header = source, file, header
        self._laz = Laz(file, header) if header.is_compressed else None
        self._chunks = self._laz.chunks(self._poll) if self._laz else []
        self.count = sum(chunk.points for chunk in self._chunks) if self._laz else self._stored_count()
        if self.count != header.counts[0]:
            cause = f"its header counts {header.counts[0]:,} points, but it holds {self.count:,}, which were all read"
            source.warn(cause, "Repair the header, or export it again")

    def first(self) -> Array:
        """A few from the start. There must be one."""
        with closing(self.pieces(0, 0)) as pieces:
            return next(pieces)[:1024]

    def pieces(self, start: float, end: float) -> Generator[Array]:
        """start, end: their share of the progress"""
        done = 0
        with closing(self._laz.decode(self._chunks, self._poll) if self._laz else self._stored()) as blocks:
            for block in blocks:
                for run in slices(len(block)):
                    yield block[run]
                    done += run.stop - run.start
                    self._source.progress(start + (end - start) * done / self.count)

    def _poll(self) -> None:
        self._source.progress(0)

    def _stored(self) -> Generator[Array]:
        for run in slices(self.count, _BYTES_AT_ONCE // self._header.point_bytes):
            yield self._read(run.start, run.stop)

    def _read(self, start: int, stop: int) -> Array:
        header = self._header
        first, size = header.points_start + start * header.point_bytes, (stop - start) * header.point_bytes
        return np.frombuffer(self._file.read(first, size, self._poll), header.dtype)

    def _stored_count(self) -> int:
        header, claimed = self._header, self._header.counts[0]
        room, loose = divmod(header.points_end - header.points_start, header.point_bytes)
        if claimed > room:
            remedy = "The file is cut short, or the count is wrong: copy or export it again"
            raise self._source.error(
                "", f"its header counts {claimed:,} points, but it holds {room:,}", remedy
            )
        if claimed == room:
            return claimed
        following = self._read(claimed, min(room, claimed + 4096))
        if not following.view(np.uint8).any():
            if room - claimed <= 4096:
                return claimed  # padding
        elif room in header.counts or (not claimed and not loose) or self._is_near(following[:1], claimed):
            if loose:
                cause = f"its header counts {claimed:,} points, but it goes on, and ends inside point {room + 1:,}"
                raise self._source.error(
                    "", cause, "The file is cut short or damaged: copy or export it again"
                )
            return room
        surplus = (room - claimed) * header.point_bytes + loose
        cause = f"the {surplus:,} bytes after its {claimed:,} points were not read"
        self._source.warn(
            f"{cause}: they do not look like points", "If points are missing, repair the header's count"
        )
        return claimed

    def _is_near(self, record: Array, claimed: int) -> bool:
        """Whether it lies about where the header, or the last of the points that it counts, are."""
        header, known = self._header, self._read(max(claimed - 4096, 0), claimed)
        places, point = (
            np.transpose(integer_columns(each)) * header.scale + header.offset for each in (known, record)
        )
        return any(
            len(each) and np.abs(point - each.mean(axis=0)).max() <= 4 * np.ptp(each, axis=0).max()
            for each in (places, header.bounds)
        )
