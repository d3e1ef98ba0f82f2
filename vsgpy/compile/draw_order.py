"""The order in which rows are drawn, and the batches that it makes.

The later of two surfaces wins a tie in depth, so the order must depend on the scene alone: not on the ids of
rows, nor on where meshes lie in memory, since both follow the history of edits. Rows of one kind form a group.
Groups are drawn in the order in which the graph first has one of their rows; within a group its meshes are, in
the same way; and then the rows of each mesh. A mesh's rows stay together so that a change of pool block, which
costs a draw call, comes at most once a mesh.

So that adding or removing a few rows does not sort them all again, there are two layers. The settled layer
holds the bulk of a large scene's small, plain, opaque meshes, and is remade rarely: a row that leaves it is just
masked out. Every other row is loose. The loose layer is remade at each change, and each of its rows has a
`cut`: the place in the settled layer where it is drawn.

Where the two layers have many short batches, segments.py divides those into segments as well.
"""

import numpy as np

from vsgpy.compile.batches import CORNERS_SHIFT, PHASE_SHIFT, Batches, are_large, kinds_of
from vsgpy.compile.render_state import Phase, PipelineKey
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.segments import Candidates, Segmenter, Segments, have_many_batches
from vsgpy.compile.sorted_rows import SettledRows, SortedRows
from vsgpy.compile.tables.graph_order import GraphOrder, Insertion
from vsgpy.compile.tables.levels import Levels
from vsgpy.compile.tables.materials import Materials
from vsgpy.compile.tables.rows import Rows
from vsgpy.gpu.types import Array
from vsgpy.scene.state_group import Form

SETTLING_COUNT = 2048  # fewer rows than this are quick to sort
_SETTLING_WITH_SEGMENTS = 256
_MOST_CUTS = 64  # inside batches, where each costs two draw calls
_LEVEL_SHIFT = PHASE_SHIFT + 3


class DrawOrder:
    """`loose` is None from an edit that outdates it until the next `update`."""

    def __init__(
        self, rows: Rows, materials: Materials, levels: Levels, graph: GraphOrder, resources: DeviceResources
    ) -> None:
        self.settled: Batches | None = None
        self.loose: Batches | None = None
        self.cuts: Array | None = None  # for each loose row, while there is a settled layer
        self.segments: Segments | None = None  # of both layers, if they have many short batches
        self.pipeline_keys: set[PipelineKey] = (
            set()
        )  # of its opaque rows, in view or not, unless it has levels
        self._rows, self._materials, self._levels, self._graph = rows, materials, levels, graph
        self._resources = resources
        self._settled_rows: SettledRows | None = None
        self._settled_candidates: Candidates | None = None
        self._settled_keys: set[PipelineKey] | None = None
        self._segmenter: Segmenter | None = None
        self._segment_keys: set[PipelineKey] = set()

    def outdate(self) -> None:
        """Rows have been added."""
        self.loose = None

    def shift(self, insertion: Insertion) -> None:
        if self._settled_rows is not None:
            self._settled_rows.shift(insertion)

    def release(self, ids: Array) -> None:
        """These rows are about to go, or to change their kind."""
        self.loose = None
        if self._segmenter is not None:
            self._segmenter.release(ids)
        if self._settled_rows is not None:
            self._rows.settled[ids] = False
            self._settled_rows.release(ids)

    def unsettle(self) -> None:
        """Meshes or textures have moved on the device."""
        self._loosen_all()
        self._forget_segments()

    def loose_rows(self) -> Array:
        """Those that draw something and are in no lasting batch. Only they can lack anything on the device."""
        rows = self._rows
        if self.settled is not None and 2 * rows.live_count < len(self.settled.rows):
            self.unsettle()
        (loose,) = (rows.live[: rows.size] > rows.settled[: rows.size]).nonzero()
        return self._drawing(loose)

    def update(self) -> None:
        """Every mesh and texture must be on the device."""
        if self._settled_rows is not None and not self._settled_rows.repair(self._rows.settled):
            self._loosen_all()
        ids = self.loose_rows()
        if self.settled is None or not self._cut_in(ids):
            if self.settled is not None:
                self._loosen_all()
                ids = self.loose_rows()
            self._sort_all(ids)

    def in_one_layer(self, blended: Array, flipped: Array) -> tuple[Batches, Array]:
        """All that draws, for worlds whose rows are not all as the scene's are; and which entries are mirrored.

        blended: a mask of the rows whose colour has some transparency in some world
        flipped: the rows that are mirrored in some world and not in the scene, or the reverse. Each is there twice
        """
        rows, materials = self._rows, self._materials
        ids = np.concatenate(
            [once := self._drawing(np.flatnonzero(rows.live[: rows.size])), self._drawing(flipped)]
        )
        kinds = kinds_of(ids, rows, materials, self._resources, blended[ids])
        kinds[len(once) :] ^= 1
        entries = self._sorted(ids, kinds=kinds)
        return self._batches(entries), entries.groups & 1 > 0

    def _loosen_all(self) -> None:
        self._rows.settled[:] = False
        self.settled = self.loose = self._settled_rows = self._settled_candidates = self._settled_keys = None

    def _forget_segments(self) -> None:
        self.segments, self._segmenter, self._segment_keys = None, None, set()

    def _drawing(self, ids: Array) -> Array:
        rows = self._rows
        return ids.compress(
            (self._resources.geometry.element_counts(rows.mesh[ids]) > 0) > rows.replaced[ids]
        )

    def _sort_all(self, ids: Array) -> None:
        if (settling := self._worth_settling(ids)) is not None:
            self._settled_rows = SettledRows(self._sorted(ids[settling]), self._rows.settled)
            self.settled = self._batches(self._settled_rows.sorted)
            self._rows.settled[ids[settling]], self._settled_keys = True, None
            self._cut_in(ids[~settling])
        else:
            self._set_loose(self._sorted(ids), None)

    def _cut_in(self, ids: Array) -> bool:
        """Place loose rows among the settled ones. False if it is time to sort all again."""
        assert self._settled_rows is not None and self.settled is not None
        if self._worth_settling(ids) is not None:
            return False
        loose = self._sorted(ids, self._settled_rows)
        if loose.precedes_settled:
            return False
        cuts = self._settled_rows.cuts_for(loose)
        if (
            len(ids) > _MOST_CUTS
            and self.settled.count_inside(cuts[self._may_settle(loose.ids)]) > _MOST_CUTS
        ):
            return False
        self._set_loose(loose, cuts)
        return True

    def _set_loose(self, loose: SortedRows, cuts: Array | None) -> None:
        batches = self._batches(loose)
        if batches.unsorted_count and batches.phase[batches.unsorted_count - 1] == Phase.TRANSLUCENT:
            self._rank(batches.rows[batches.phase == Phase.TRANSLUCENT])
        self._divide_into_segments(batches, cuts)
        if self._levels and self._settled_keys is None:
            self._settled_keys = set()
        self.pipeline_keys = set() if self._levels else self._opaque_pipeline_keys(batches)
        self.loose, self.cuts = batches, cuts

    def _divide_into_segments(self, loose: Batches, cuts: Array | None) -> None:
        settled, remain, self.segments = self.settled, None, None
        if have_many_batches(settled, loose):
            if settled is not None and self._settled_rows is not None:
                self._settled_candidates = self._settled_candidates or Candidates.of(settled)
                remain = self._settled_rows.remain(self._settled_candidates.entries)
            self._segmenter = self._segmenter or Segmenter()
            self.segments = self._segmenter.update(
                self._settled_candidates, remain, Candidates.of(loose), cuts
            )
        if self.segments is None:
            self._forget_segments()

    def _opaque_pipeline_keys(self, loose: Batches) -> set[PipelineKey]:
        """Those of settled rows, and of rows in segments, are found once and may outlast their rows."""
        segmenter = self._segmenter

        def keys_of(layer: Batches) -> set[PipelineKey]:
            unknown = None if segmenter is None else segmenter.lacks(layer.rows)
            return self._segment_keys | layer.opaque_pipeline_keys(unknown)

        if segmenter is not None:
            self._segment_keys |= segmenter.newest_pipeline_keys()
        if self._settled_keys is None:
            self._settled_keys = set() if self.settled is None else keys_of(self.settled)
        return self._settled_keys | keys_of(loose)

    def _rank(self, ids: Array) -> None:
        """Translucent surfaces are ordered by the device, so it must be told which of two comes later."""
        rows = self._rows
        ids = ids[np.lexsort((ids, self._graph.position[rows.order[ids]]))]
        ranks = np.arange(len(ids))
        rows.mark_undescribed(np.sort(ids[rows.rank[ids] != ranks]))
        rows.rank[ids] = ranks

    def _sorted(
        self, ids: Array, settled: SettledRows | None = None, kinds: Array | None = None
    ) -> SortedRows:
        rows, levels = self._rows, self._levels
        groups = kinds_of(ids, rows, self._materials, self._resources) if kinds is None else kinds
        layers, materials = groups >> CORNERS_SHIFT, self._materials
        if (
            rows.any_companions
        ):  # they have their owners' places in the graph, and must not alternate with them
            forms = materials.states.form[materials.state[rows.material[ids]]]
            layers = layers * len(Form) + forms * (rows.owner[ids] >= 0)
        if levels:  # which other pages happen to be loaded must make no difference
            groups |= (rows.level[ids] * levels.transient[rows.level[ids]]) << _LEVEL_SHIFT
        return SortedRows(ids, layers, groups, rows.mesh[ids], self._graph.position[rows.order[ids]], settled)

    def _batches(self, rows: SortedRows) -> Batches:
        kinds = rows.groups & (1 << _LEVEL_SHIFT) - 1
        return Batches(
            rows.ids, kinds, self._are_large(rows.ids), self._rows, self._materials, self._resources
        )

    def _are_large(self, ids: Array) -> Array:
        paged = self._levels.transient if self._levels else None
        return are_large(ids, self._rows, self._materials, self._resources, paged)

    def _worth_settling(self, ids: Array) -> Array | None:
        """A mask of the rows that may settle, if they are many."""
        least = SETTLING_COUNT
        if self.segments is not None:  # a compile looks for each loose row's textures, so fewer are let be
            least = min(least, max(_SETTLING_WITH_SEGMENTS, self._rows.live_count // 64))
        if len(ids) >= least and np.count_nonzero(settling := self._may_settle(ids)) >= least:
            return settling
        return None

    def _may_settle(self, ids: Array) -> Array:
        materials = self._materials
        opaque_triangles = kinds_of(ids, self._rows, materials, self._resources) >> CORNERS_SHIFT == 0
        plain: Array = materials.states.plain[materials.state[self._rows.material[ids]]] & opaque_triangles
        return plain & ~self._are_large(ids)
