"""A scene as the rows of a tree, which can be looked up by number.

A graph of shared nodes may have more paths than memory could hold, and a chain may be too deep for recursion or for a
path in each row. So a row is a `Place`, which links to the one above it, and is made only when it is looked at. The
list of rows is a short list of runs of siblings, broken where one of them is open. It is laid out again only when a row
opens or closes, or an open node's children change.
"""

from bisect import bisect_right
from collections.abc import Iterable

from vsgpy.scene import Node, Part
from vsgpy.scene.changes import ChangeLog


class Place:
    """One use of a node. The root's depth is -1, since it has no row."""

    __slots__ = ("below", "depth", "is_open", "node", "open_below", "parent")

    def __init__(self, node: Node, parent: "Place | None" = None) -> None:
        self.node, self.parent = node, parent
        self.depth: int = -1 if parent is None else parent.depth + 1
        self.is_open = parent is None
        self.below: dict[Node, Place] = {}
        self.open_below: set[Node] = set()

    def child(self, node: Node) -> "Place":
        if node not in self.below:
            self.below[node] = Place(node, self)
        return self.below[node]

    def ancestry(self) -> list["Place"]:
        """From this one up to the root."""
        places = [self]
        while (parent := places[-1].parent) is not None:
            places.append(parent)
        return places

    def part(self) -> Part:
        return Part(place.node for place in reversed(self.ancestry()))


class Outline:
    """Call `update` before reading its rows."""

    def __init__(self, root: Node) -> None:
        self.top = Place(root)
        self._children: dict[Node, tuple[Node, ...]] = {}  # of the open nodes
        self._log = ChangeLog(self._children)
        self._runs: list[tuple[Place, int]] = []  # a parent, and the first of its children in the run
        self._starts = [0]  # the first row of each run, and then the number of rows
        self._is_stale = True

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, row: int) -> Place:
        run = bisect_right(self._starts, row) - 1
        parent, first = self._runs[run]
        return parent.child(self._children[parent.node][first + row - self._starts[run]])

    def place_of(self, part: Part) -> Place:
        place = self.top
        for node in part.path[1:]:
            place = place.child(node)
        return place

    def set_open(self, place: Place, is_open: bool) -> None:
        if place.parent is not None and place.is_open != is_open:
            place.is_open, self._is_stale = is_open, True
            place.parent.open_below ^= {place.node}

    def reveal(self, place: Place) -> int | None:
        """Open all that is above it, and return its row."""
        for above in place.ancestry()[1:]:
            self.set_open(above, True)
        self.update()
        for run, (parent, first) in enumerate(self._runs):
            if parent is place.parent:
                start, stop = self._starts[run : run + 2]
                if place.node in (nodes := self._children[parent.node][first : first + stop - start]):
                    return start + nodes.index(place.node)
        return None

    def update(self) -> None:
        for node in _regrouped(self._log):
            self._children.pop(node, None)
            self._is_stale = True
        if self._is_stale:
            self._lay_out()

    def _lay_out(self) -> None:
        known, self._children, self._runs, self._starts = self._children, {}, [], [0]
        self._log.watched, self._is_stale = self._children, False

        def opened(place: Place) -> tuple[Place, int, list[int]]:
            """With the numbers of its open children, the last first."""
            node = place.node
            if node not in known:
                known[node] = tuple(dict.fromkeys(node.children))  # two uses by one parent are one part
            children = self._children[node] = known[node]
            wanted = place.open_below
            return (
                place,
                0,
                [at for at, child in enumerate(children) if child in wanted][::-1] if wanted else [],
            )

        waiting = [opened(self.top)]
        while waiting:
            place, first, stops = waiting.pop()
            children = self._children[place.node]
            end = stops[-1] + 1 if stops else len(children)
            if end > first:
                self._runs.append((place, first))
                self._starts.append(self._starts[-1] + end - first)
            if stops:
                child = place.child(children[stops.pop()])
                waiting += (place, end, stops), opened(child)


class Search:
    """The nodes whose names hold some text, in any case, nearest the root first. A shared node is at its first use."""

    def __init__(self, top: Place) -> None:
        self._places = {top.node: top}
        self._top, self._text = top, ""
        self._parents: dict[Node, Node] = {}
        self._log = ChangeLog(())
        self._found: list[Node] = []
        self._index()

    def __len__(self) -> int:
        return len(self._found)

    def __getitem__(self, row: int) -> Place:
        node, missing = self._found[row], []
        while node not in self._places:
            missing.append(node)
            node = self._parents[node]
        place = self._places[node]
        for node in reversed(missing):
            place = self._places[node] = place.child(node)
        return place

    def update(self, text: str) -> None:
        if is_edited := bool(_regrouped(self._log)):
            self._index()
        if is_edited or text != self._text:
            self._text, wanted, root = text, text.casefold(), self._top.node
            self._found = [
                node for node in self._parents if wanted in str(node.name).casefold() and node is not root
            ]

    def _index(self) -> None:
        root = self._top.node
        parents, waiting = {root: root}, [root]
        for parent in waiting:
            for child in parent.children:
                if child not in parents:
                    parents[child] = parent
                    waiting.append(child)
        self._parents = self._log.watched = parents
        self._places = {root: self._top}


class Visibility:
    """Which places the hidden and the isolated ones leave in sight, wholly or in part."""

    def __init__(self, hidden: Iterable[Place], isolated: Iterable[Place]) -> None:
        self._hidden, self._isolated = set(hidden), set(isolated)
        self._holding_isolated = {above for place in self._isolated for above in place.ancestry()}
        self._known: dict[
            Place, tuple[bool, bool]
        ] = {}  # whether it is under a hidden one, and an isolated one

    def is_shown(self, place: Place) -> bool:
        missing, above = [], place
        while above not in self._known and above.parent is not None:
            missing.append(above)
            above = above.parent
        is_hidden, is_included = self._known.get(above, (False, not self._isolated))
        for each in reversed(missing):
            is_hidden, is_included = is_hidden or each in self._hidden, is_included or each in self._isolated
            self._known[each] = is_hidden, is_included
        return not is_hidden and (is_included or place in self._holding_isolated)


def _regrouped(log: ChangeLog) -> list[Node]:
    """The nodes whose children have changed. A child that was taken out and put back has only moved to the end."""
    return [
        node
        for node, edits in log.take().items()
        if any(isinstance(what, Node) or (isinstance(what, tuple) and what[0] == "last") for what in edits)
    ]
