"""From a file's records to a scene graph."""

from collections.abc import Callable, Sequence

from vsgpy.io.osgb.draws import draws_of
from vsgpy.io.osgb.looks import Looks, inherited
from vsgpy.io.osgb.records import Detail, NodeRecord, Slot, State
from vsgpy.io.osgb.steps import Steps, run
from vsgpy.io.source import Source
from vsgpy.scene import LOD, Group, Level, MatrixTransform, Node, PagedLOD, Volume
from vsgpy.scene.lod import PageSource

# From the names of the files that share a range, and their database path.
PageMaker = Callable[[tuple[str, ...], str], PageSource]

_BEYOND_ANY_SCREEN, _ENDLESS = 1e4, 1e30


def grouped(nodes: Sequence[Node], name: str = "") -> Node:
    """With no group where none is needed: a survey has tens of thousands of nodes to compile."""
    return nodes[0] if len(nodes) == 1 and not name else Group(nodes, name=name)


class Builder:
    """page_for: None keeps only the coarsest inline content of each LOD, and no LOD nodes"""

    def __init__(self, source: Source, looks: Looks, page_for: PageMaker | None) -> None:
        self._source, self._looks, self._page_for = source, looks, page_for
        # The state is kept beside the node so that its id stays its own.
        self._built: dict[tuple[NodeRecord, int], tuple[Node, State]] = {}

    def build(self, root: NodeRecord) -> Node:
        return grouped(run(self._nodes([root], {})))

    def _nodes(self, records: Sequence[NodeRecord], above: State) -> Steps[list[Node]]:
        nodes = []
        for record in records:
            if not record.hidden:
                key = record, id(above)
                if key not in self._built:
                    self._built[key] = (yield self._node(record, inherited(above, record.state))), above
                nodes.append(self._built[key][0])
        return nodes

    def _node(self, record: NodeRecord, state: State) -> Steps[Node]:
        if record.mesh is not None:
            look = self._looks.of(record.mesh, state)
            return grouped(draws_of(self._source, record.mesh, look, record.name))
        if record.detail is not None:
            return (yield from self._lod(record, record.detail, state))
        children = yield from self._nodes(record.children, state)
        if record.matrix is None:
            return grouped(children, record.name)
        with self._source.blaming("a transform"):
            return MatrixTransform(record.matrix, children, name=record.name)

    def _lod(self, record: NodeRecord, detail: Detail, state: State) -> Steps[Node]:
        if self._page_for is None:
            return grouped((yield from self._nodes(_inline(detail.coarsest()), state)), record.name)
        # A level replaces the one before it, so all that shares a range must arrive as one.
        alike: dict[tuple[float, float, bool], list[Slot]] = {}
        for slot in detail.slots:
            alike.setdefault((slot.low, slot.high, slot.child is None), []).append(slot)
        levels, top = [], max((slot.high for slot in detail.slots), default=0.0)
        for (low, high, paged), slots in alike.items():
            if detail.metric == "pixels" and _BEYOND_ANY_SCREEN <= high == top < _ENDLESS:
                high = _ENDLESS  # a tile beside the eye has any size at all, and must not vanish
            if paged:
                names = tuple(dict.fromkeys(slot.file_name for slot in slots))
                levels.append(Level(self._page_for(names, detail.database_path), low, high))
            else:
                levels.append(Level(grouped((yield from self._nodes(_inline(slots), state))), low, high))
        volume = None if record.sphere is None else Volume(*record.sphere)
        if not levels:
            return Group(name=record.name)
        kind = PagedLOD if volume is None or any(level.source for level in levels) else LOD
        return kind(levels, volume, detail.metric, name=record.name)


def _inline(slots: list[Slot]) -> list[NodeRecord]:
    return [slot.child for slot in slots if slot.child is not None]
