"""Sorting rows into the order that draw_order.py describes, and finding a place for more among them."""

import numpy as np

from vsgpy.compile.tables.graph_order import Insertion
from vsgpy.gpu.types import Array
from vsgpy.runs import run_lengths, run_starts

# A row's key. GROUP, MESH and OWN are positions in the graph: of the first row of its group, of the first row
# of its mesh in that group, and of itself. The instances of one draw share a position; the other two part them.
GROUP, MIRRORED, MESH, OWN, ROW = range(5)
_COMPARABLE = np.dtype([("", np.int64)] * 5)
_MOST_REPAIRS = 16


class SortedRows:
    """Its arrays are in drawing order. Lower `layers` come first; the lowest bit of a group is MIRRORED.

    With `settled`, the groups and meshes that began there count from there.
    """

    def __init__(
        self,
        ids: Array,
        layers: Array,
        groups: Array,
        meshes: Array,
        positions: Array,
        settled: "SettledRows | None",
    ) -> None:
        keys = np.empty((5, len(ids)), np.int64)
        keys[GROUP] = keys[MESH] = keys[OWN] = positions
        keys[MIRRORED], keys[ROW] = groups & 1, ids
        self.precedes_settled = False  # a row comes before the first of its group or mesh there
        if settled is not None and len(ids):
            settled.lend_starts(groups, meshes, keys)
            self.precedes_settled = bool((keys[[GROUP, MESH]] > positions).any())
        if len(ids) > 1:
            keys[GROUP] = _least_by(groups, keys[GROUP])
            keys[MESH] = _least_by((keys[GROUP] << 1 | keys[MIRRORED]) << 32 | meshes, keys[MESH])
            order = np.lexsort((*keys[OWN::-1], layers))
            ids, layers, groups, meshes, keys = (
                ids[order],
                layers[order],
                groups[order],
                meshes[order],
                keys[:, order],
            )
        self.ids, self.layers, self.groups, self.meshes = ids, layers, groups, meshes
        self.keys = np.ascontiguousarray(keys.T)


class _NamedRuns:
    """Runs of sorted rows that each have one name. A run's lead is its first row that has not left."""

    def __init__(self, names: Array) -> None:
        self.starts = run_starts(names)
        self.stops, self.leads = np.append(self.starts[1:], len(names)), self.starts.copy()
        self._by_name = np.argsort(names[self.starts], kind="stable")
        self._names = names[self.starts][self._by_name]

    def find(self, names: Array) -> tuple[Array, Array]:
        """For each name, a run, and whether that is the one."""
        places = np.minimum(self._names.searchsorted(names), len(self._names) - 1)
        return self._by_name[places], self._names[places] == names

    def holding(self, entry: int) -> int:
        return int(self.starts.searchsorted(entry, "right")) - 1


class SettledRows:
    """Sorted rows of the lowest layer, whose keys are kept true as rows leave and the graph grows.

    is_settled: a mask over the draw table's rows. That array is replaced as the table grows, so `repair` takes it
    """

    def __init__(self, rows: SortedRows, is_settled: Array) -> None:
        self.sorted, self._keys = rows, rows.keys
        self._groups = _NamedRuns(rows.groups)
        numbers = np.repeat(np.arange(len(self._groups.starts)), self._groups.stops - self._groups.starts)
        self._meshes = _NamedRuns(numbers << 32 | rows.meshes)
        self._last_position = int(self._keys[:, OWN].max())
        self._is_settled = is_settled
        # The rows whose leaving changes the keys of others, and their places.
        entries = np.concatenate(
            [each.starts[each.stops - each.starts > 1] for each in (self._groups, self._meshes)]
        )
        self._leading = dict(zip(rows.ids[entries].tolist(), entries.tolist(), strict=True))
        self._gone_leads: list[int] = []

    def shift(self, insertion: Insertion) -> None:
        if insertion.anchors[0] < self._last_position:
            for column in GROUP, MESH, OWN:
                insertion.shift(self._keys[:, column])
            self._last_position += int(insertion.totals[-1])

    def release(self, ids: Array) -> None:
        self._gone_leads += map(self._leading.pop, self._leading.keys() & ids.tolist())

    def repair(self, is_settled: Array) -> bool:
        """Pass on the lead from rows that have left. False if that changes the order, or they are many."""
        self._is_settled, gone, self._gone_leads = is_settled, self._gone_leads, []
        return (
            len(gone) <= _MOST_REPAIRS
            and all(self._pass_lead(self._meshes, entry, MESH, OWN) for entry in gone)
            and all(self._pass_lead(self._groups, entry, GROUP, MESH) for entry in gone)
        )

    def lend_starts(self, groups: Array, meshes: Array, keys: Array) -> None:
        """Set the GROUP and MESH of (5, n) keys, for those groups and meshes that still have a row here."""
        group, has_group = self._groups.find(groups)
        mesh, has_mesh = self._meshes.find(group << 32 | meshes)
        for column, leads, found in (
            (GROUP, self._groups.leads[group], has_group),
            (MESH, self._meshes.leads[mesh], has_group & has_mesh),
        ):
            np.copyto(keys[column], self._keys[leads, column], where=found & self.remain(leads))

    def cuts_for(self, loose: SortedRows) -> Array:
        """For each loose row, how many of these come before it."""
        cuts = self._keys.view(_COMPARABLE)[:, 0].searchsorted(loose.keys.view(_COMPARABLE)[:, 0])
        cuts[loose.layers > 0] = len(self._keys)
        return cuts

    def remain(self, entries: Array | slice) -> Array:
        """A mask of those whose rows have not left."""
        ids = self.sorted.ids[entries]  # the table may have shrunk past them
        remain: Array = self._is_settled.take(ids, mode="clip") & (ids < len(self._is_settled))
        return remain

    def _pass_lead(self, runs: _NamedRuns, entry: int, column: int, source: int) -> bool:
        keys, run = self._keys, runs.holding(entry)
        start, stop = int(runs.starts[run]), int(runs.stops[run])
        remain = self.remain(slice(start, stop))
        lead = start + int(remain.argmax())
        if remain[lead - start]:
            runs.leads[run], keys[start:stop, column] = lead, keys[lead, source]
            self._leading[int(self.sorted.ids[lead])] = lead
        return stop == len(keys) or keys[stop - 1].tolist() < keys[stop].tolist()


def _least_by(names: Array, values: Array) -> Array:
    """For each item, the least value among the items with its name. It may need broadcasting."""
    if (names[1:] > names[:-1]).all():
        return values
    if (names == names[0]).all():
        return np.array([values.min()])
    order = np.argsort(names, kind="stable")
    starts, least = run_starts(names[order]), np.empty_like(values)
    least[order] = np.repeat(np.minimum.reduceat(values[order], starts), run_lengths(starts, len(names)))
    return least
