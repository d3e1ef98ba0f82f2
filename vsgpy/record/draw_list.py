"""What one layer of a scene draws for one view: indirect commands, and the runs of them that bind alike."""

import copy
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from vsgpy.compile.batches import Batch, Batches
from vsgpy.gpu.types import Array
from vsgpy.record.parts import Manner, Parts
from vsgpy.runs import run_lengths, run_starts
from vsgpy.scene import Camera

SETTLED, LOOSE, SEGMENTS = range(3)
_MOST_STRUCK = 8  # in one frame; for more, a new list is quicker


class Run(NamedTuple):
    """Neighbouring commands of a layer's list. Among a view's runs, one of SEGMENTS stands for parts of that list."""

    batch: Batch
    layer: int
    first: int
    length: int

    def part(self, start: int, stop: int) -> "Run":
        """What it has of a range of commands. The length is 0 or less if that is nothing."""
        first = max(self.first, start)
        return self._replace(first=first, length=min(self.first + self.length, stop) - first)


class DrawList:
    """Rows keep their order, except that those of the sorted phases go back to front.

    visible: a mask over the table's rows
    boxes: (6, rows)
    sections: a number for each of the batches' rows. No command spans two sections, and in the loose layer no run
    """

    def __init__(
        self,
        batches: Batches,
        layer: int,
        visible: Array,
        boxes: Array,
        camera: Camera,
        sections: Array | None,
    ) -> None:
        self.batches, self.visible = batches, visible
        self.struck: list[int] = []  # the commands whose instance count has since been set to 0
        (picks,) = visible.take(batches.rows).nonzero()
        unsorted = int(picks.searchsorted(batches.unsorted_count))
        self.depends_on_camera = unsorted < len(picks)
        if self.depends_on_camera:
            late = picks[unsorted:]
            doubled_centres = boxes[:3, batches.rows[late]] + boxes[3:, batches.rows[late]]
            nearness = np.einsum("i,in->n", camera.rotation[2], doubled_centres)
            picks[unsorted:] = late[np.lexsort((nearness, batches.phase[late]))]

        # Neighbouring rows of one mesh become one instanced command, unless they were sorted.
        batch, rows = batches.batch.take(picks), batches.rows.take(picks)
        section = [] if sections is None else [sections.take(picks)]
        meshes = batches.mesh.take(picks)
        if len(batches.large):  # each has a command to itself, which a view may then divide
            meshes = np.where(np.isin(picks, batches.large), -1 - picks, meshes)
        starts = run_starts(batch, meshes, rows - np.arange(len(picks)), *section)
        if self.depends_on_camera:
            starts = np.concatenate([starts[starts < unsorted], np.arange(unsorted, len(picks))])
        self._entries = picks.take(starts)  # of each command's first row
        self.commands = batches.commands.take(self._entries, axis=0)  # (n, 5) uint32
        self.commands[:, 1] = run_lengths(starts, len(picks))
        self._picks, self._starts, self._first_rows = picks, starts, rows.take(starts).astype(np.int32)
        self.triangles = int(batches.triangles.take(picks).sum())
        self.points = self._count(1) if batches.has_points else 0

        batch, section = batch.take(starts), [each.take(starts) for each in section if layer == LOOSE]
        firsts = run_starts(batch, *section)
        self._firsts, self._drawing = firsts.tolist(), run_lengths(firsts, len(starts)).tolist()
        bound = batches.bound(batch[firsts].tolist())
        self.runs = list(map(Run, bound, [layer] * len(bound), self._firsts, self._drawing))
        self.sections = section[0][firsts] if section else None  # of each run

    def large_entries(self) -> Array:
        entries: Array = self._entries[np.isin(self._entries, self.batches.large)]
        return entries

    def divided(self, parts: Parts) -> "DrawList":
        """With these parts in place of the commands of its `large_entries`. It is only for drawing."""
        is_large, new = np.isin(self._entries, self.batches.large), copy.copy(self)
        counts = np.ones(len(is_large), np.intp)
        counts[is_large] = parts.counts
        new.commands = self.commands.repeat(counts, axis=0)
        new._starts, new._entries = self._starts.repeat(counts), self._entries.repeat(counts)
        changed, manners = is_large.repeat(counts), np.zeros(len(new.commands), np.intp)
        new.commands[changed, 0], manners[changed] = parts.spans.lengths, parts.spans.manners
        new.commands[changed, 2] += parts.spans.firsts.astype(np.uint32)
        old_runs = np.repeat(np.arange(len(self.runs)), [run.length for run in self.runs]).repeat(counts)
        firsts = run_starts(old_runs, manners)
        batches = [self.runs[number].batch for number in old_runs[firsts].tolist()]
        for number in np.flatnonzero(manners[firsts]).tolist():
            batches[number] = _drawn_in(batches[number], manners[firsts[number]])
        lengths = run_lengths(firsts, len(new.commands)).tolist()
        new.runs = list(map(Run, batches, [LOOSE] * len(batches), firsts.tolist(), lengths))
        new.sections = None if self.sections is None else self.sections[old_runs[firsts]]
        new.triangles, new.points = (new._count(corners, manners == Manner.AS_POINTS) for corners in (3, 1))
        return new

    def _count(self, corners: int, as_points: Array | bool = False) -> int:
        """Of the primitives that have so many."""
        own = self.commands[np.where(as_points, 1, self.batches.corners[self._entries]) == corners]
        return int(own[:, 0].astype(np.int64) @ own[:, 1]) // corners

    def serves(self, batches: Batches, visible: Array) -> bool:
        """Whether it can be drawn again as it is."""
        return (
            batches is self.batches and not self.depends_on_camera and np.array_equal(visible, self.visible)
        )

    def rows_of(self, runs: list[Run]) -> Array:
        """Those that these neighbouring runs of this list draw, in order."""
        stop = runs[-1].first + runs[-1].length
        picks = self._picks[
            self._starts[runs[0].first] : self._starts[stop] if stop < len(self._starts) else None
        ]
        rows: Array = self.batches.rows[picks]
        return rows

    def runs_before(self, entries: Array) -> Array:
        """For each place among the batches' rows, how many runs begin before it."""
        counts: Array = self._entries[[run.first for run in self.runs]].searchsorted(entries)
        return counts

    def commands_before(self, cuts: Array) -> Array | None:
        """For each place among the batches' rows, how many commands come before it; None if one spans it."""
        counts = self._entries.searchsorted(cuts)
        if len(self._starts) == len(self._picks):  # no command has two rows
            return counts
        starts = np.where(
            counts < len(self._starts), self._starts.take(counts, mode="clip"), len(self._picks)
        )
        return counts if (starts == self._picks.searchsorted(cuts)).all() else None

    def strike_out(self, batches: Batches, visible: Array) -> bool:
        """Make a list of triangles serve, if a few rows have gone from it and nothing else has changed.

        False leaves it unfit to draw. A run is never emptied, since the buffers that it binds may then go.
        """
        if batches is not self.batches or len(visible) != len(self.visible):
            return False
        changed = np.flatnonzero(visible != self.visible)
        if len(changed) > _MOST_STRUCK or visible[changed].any():
            return False
        self.visible = visible[:0]
        for row in changed.tolist():
            command = int((self._first_rows == row).argmax())
            run = bisect_right(self._firsts, command) - 1
            if self._first_rows[command] != row or self.commands[command, 1] != 1 or self._drawing[run] == 1:
                return False
            self._drawing[run] -= 1
            self.triangles -= int(self.commands[command, 0]) // 3
            self.commands[command, 1] = 0
            self.struck.append(command)
        self.visible = visible
        return True


def _drawn_in(batch: Batch, manner: Manner) -> Batch:
    if manner == Manner.AS_POINTS:
        return batch._replace(key=batch.key._replace(corners=1, mirrored=False, wireframe=False))
    return batch._replace(key=batch.key._replace(culls_small=not batch.key.wireframe))
