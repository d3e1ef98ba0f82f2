"""The many short batches of a scene with many textures, in segments that outlast an edit.

Python takes a few microseconds to record each batch, so thousands of them cannot be recorded at every change. Here
the rows of short, plain, opaque batches are divided into segments of a few dozen batches, in drawing order. Each row
has an indirect command, which stays where it is for as long as its segment lasts. A view culls a row by emptying its
command, so it can record a segment once and use that recording until one of the segment's rows comes or goes.

A row gets a ticket when it is first met, and loses it when it is released. A segment is known by its tickets, and the
tickets also say where segments begin. So neither an edit elsewhere nor sorting all the rows again changes a segment.
"""

from dataclasses import dataclass
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from vsgpy.compile.batches import Batch, Batches
from vsgpy.compile.render_state import PipelineKey
from vsgpy.gpu.types import Array
from vsgpy.memory.allocator import RangeAllocator
from vsgpy.runs import run_lengths, run_starts

FEWEST_BATCHES = 128  # fewer are quick to record
_FEWEST_IN_A_STRETCH = 16  # batches. Going from other draws to segments and back costs as much as so many
_BATCHES_IN_A_SEGMENT = 32  # on average
_MOST_ROWS = 32  # in a short batch. A longer one gains more from having only its visible rows listed
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples are spread evenly, even if only every nth of them is taken


@dataclass(eq=False)
class Segment:
    first_command: int


class Stretches(NamedTuple):
    """Runs of segments with no other draw between them, and how many of each kind of thing come before each."""

    segments: Array
    settled: Array  # entries of that layer
    loose: Array


class Candidates(NamedTuple):
    """The entries of one layer that may be in a segment."""

    batches: Batches
    entries: Array

    @classmethod
    def of(cls, batches: Batches) -> "Candidates":
        """Each of its rows must still be live."""
        may_be = ((np.bincount(batches.batch) <= _MOST_ROWS) & batches.are_plain())[batches.batch]
        may_be[batches.large] = False
        return cls(batches, may_be.nonzero()[0])


class _Members(NamedTuple):
    """Rows of both layers, in drawing order."""

    rows: Array
    entries: Array  # counting on from the settled layer's to the loose layer's
    begins_batch: Array
    stretch_starts: Array


class Segments:
    """They serve for as long as the layers that they were made from.

    rows: those of all the segments, in drawing order
    starts, lengths: of each segment, in `rows`
    commands: (n, 5) uint32. Those that belong to no segment are zero
    """

    segments: list[Segment]
    starts: Array
    lengths: Array
    stretches: Stretches
    commands: Array

    def __init__(
        self, layers: list[Batches], members: _Members, tickets: Array, bound: dict[int, Batch]
    ) -> None:
        self.rows, self.begins_batch = members.rows, members.begins_batch
        (self.batch_starts,) = self.begins_batch.nonzero()
        self._layers, self._entries, self._tickets, self._bound = layers, members.entries, tickets, bound

    def bound(self, places: Array) -> list[Batch]:
        """What the rows at these places bind."""
        tickets = self._tickets[places].tolist()
        if missing := [index for index, ticket in enumerate(tickets) if ticket not in self._bound]:
            for layer, own, entries in self.by_layer(places[missing]):
                batches = layer.bound(layer.batch[entries].tolist())
                self._bound.update(zip(self._tickets[own].tolist(), batches, strict=True))
        return list(map(self._bound.__getitem__, tickets))

    def by_layer(self, places: Array) -> list[tuple[Batches, Array, Array]]:
        """Each layer that has some of these places, with those places and their entries in it."""
        found, entries = [], self._entries[places]
        for layer in self._layers:
            if (is_own := (entries >= 0) & (entries < len(layer.rows))).any():
                found.append((layer, places[is_own], entries[is_own]))
            entries = entries - len(layer.rows)
        return found


class Segmenter:
    """It lasts until meshes or textures move on the device."""

    def __init__(self) -> None:
        self._tickets = np.zeros(0, np.int64)  # by row; 0 is none, and an odd one begins a segment
        self._ticket_count = self._batch_count = 0
        self._bound: dict[int, Batch] = {}  # by ticket
        self._segments: dict[bytes, Segment] = {}  # by their tickets
        self._allocator, self._commands = RangeAllocator(2**32), np.zeros((0, 5), np.uint32)
        self._newest: list[tuple[Batches, Array, Array]] = []

    def lacks(self, ids: Array) -> Array:
        """A mask of the rows that have no ticket."""
        lacking: Array = self._tickets[ids] == 0
        return lacking

    def newest_pipeline_keys(self) -> set[PipelineKey]:
        """Of the rows that got their tickets in the last update."""
        return {key for layer, _, entries in self._newest for key in layer.opaque_pipeline_keys(entries)}

    def release(self, ids: Array) -> None:
        ids = ids[ids < len(self._tickets)]
        for ticket in self._bound.keys() & self._tickets[ids].tolist():
            del self._bound[ticket]
        self._tickets[ids] = 0

    def update(
        self, settled: Candidates | None, remain: Array | None, loose: Candidates, cuts: Array | None
    ) -> Segments | None:
        """None if there are too few short batches. `remain` is a mask over the settled candidates."""
        if (members := _members(settled, remain, loose, cuts)) is None:
            return None
        layers = [each.batches for each in (settled, loose) if each is not None]
        if (lacking := max(layer.row_limit for layer in layers) - len(self._tickets)) > 0:
            self._tickets = np.append(self._tickets, np.zeros(lacking + len(self._tickets) // 2, np.int64))
        (new,) = self.lacks(members.rows).nonzero()
        self._give_tickets(members.rows[new], members.begins_batch[new])
        tickets = self._tickets.take(members.rows)
        made = Segments(layers, members, tickets, self._bound)
        self._newest = made.by_layer(new)
        begins_segment = (tickets & 1).astype(bool) & members.begins_batch
        begins_segment[members.stretch_starts] = True
        (made.starts,) = begins_segment.nonzero()
        made.lengths = run_lengths(made.starts, len(tickets))
        made.segments, made.commands = self._segments_of(made, tickets), self._commands
        made.stretches = _stretches(made.starts, members, settled, cuts)
        return made

    def _give_tickets(self, ids: Array, begins_batch: Array) -> None:
        numbers = self._batch_count + begins_batch.cumsum()
        begins_segment = begins_batch & (numbers * _GOLDEN_RATIO % 1 < 1 / _BATCHES_IN_A_SEGMENT)
        self._tickets[ids] = 2 * (self._ticket_count + 1 + np.arange(len(ids))) + begins_segment
        self._ticket_count += len(ids)
        self._batch_count += int(begins_batch.sum())

    def _segments_of(self, made: Segments, tickets: Array) -> list[Segment]:
        """Python does nothing for a segment that is as it was."""
        edges = [*(made.starts * tickets.itemsize).tolist(), tickets.nbytes]
        names = map(tickets.tobytes().__getitem__, map(slice, edges, edges[1:]))
        numbers, segments = dict(zip(names, range(len(edges)), strict=False)), self._segments
        for name in segments.keys() - numbers.keys():
            first = segments.pop(name).first_command
            self._allocator.free(first)
            self._commands[first : first + len(name) // tickets.itemsize] = 0
        for name in list(filterfalse(segments.__contains__, numbers)):
            segments[name] = self._new_segment(made, numbers[name])
        return list(map(segments.__getitem__, numbers))

    def _new_segment(self, made: Segments, number: int) -> Segment:
        start, length = int(made.starts[number]), int(made.lengths[number])
        first = self._allocator.allocate(length)
        assert first is not None
        if first + length > len(self._commands):  # in long steps, since what follows them in a buffer moves
            room = (first + length) * 5 // 4
            self._commands = np.pad(self._commands, ((0, room - len(self._commands)), (0, 0)))
        for layer, places, entries in made.by_layer(np.arange(start, start + length)):
            self._commands[places + (first - start)] = layer.commands[entries]
        return Segment(first)


def have_many_batches(*layers: Batches | None) -> bool:
    return sum(layer.batch_count for layer in layers if layer) >= FEWEST_BATCHES


def _members(
    settled: Candidates | None, remain: Array | None, loose: Candidates, cuts: Array | None
) -> _Members | None:
    """The candidates of both layers, but for those in short stretches. None if they have too few batches."""
    entries = loose.entries
    rows, batch = loose.batches.rows[entries], loose.batches.batch[entries]
    others = entries - np.arange(len(entries))  # how many entries that are no candidates come before each
    if settled is not None:
        assert cuts is not None and remain is not None
        (layer, own), count = settled, len(settled.entries)
        places = own.searchsorted(cuts[entries])
        order = np.insert(np.arange(count), places, count + np.arange(len(entries)))
        order = order.compress(np.append(remain, np.ones(len(entries), bool)).take(order))
        own_others = own - np.arange(count)
        if len(entries) < len(cuts):
            own_others += np.delete(cuts, entries).searchsorted(own, "right")
        rows, batch, others, entries = (
            np.concatenate(both).take(order)
            for both in (
                (layer.rows.take(own), rows),
                (layer.batch.take(own), batch + len(layer.rows)),
                (own_others, others + cuts[entries] - places),
                (own, entries + len(layer.rows)),
            )
        )
    if len(rows) < FEWEST_BATCHES:
        return None
    begins_batch, starts = np.zeros(len(rows), bool), run_starts(others)
    begins_batch[run_starts(batch)] = begins_batch[starts] = True
    counts = np.add.reduceat(begins_batch, starts, dtype=np.intp)
    if counts[is_long := counts >= _FEWEST_IN_A_STRETCH].sum() < FEWEST_BATCHES:
        return None
    if is_long.all():
        return _Members(rows, entries, begins_batch, starts)
    kept = is_long.repeat(run_lengths(starts, len(rows)))
    return _Members(rows[kept], entries[kept], begins_batch[kept], run_starts(others[kept]))


def _stretches(starts: Array, members: _Members, settled: Candidates | None, cuts: Array | None) -> Stretches:
    segments, entries = starts.searchsorted(members.stretch_starts), members.entries[members.stretch_starts]
    if settled is None or cuts is None:
        return Stretches(segments, np.zeros_like(entries), entries)
    in_settled, in_loose = entries.copy(), entries - len(settled.batches.rows)
    is_loose = in_loose >= 0
    in_settled[is_loose] = cuts[in_loose[is_loose]]
    return Stretches(segments, in_settled, np.where(is_loose, in_loose, cuts.searchsorted(entries, "right")))
