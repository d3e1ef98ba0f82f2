"""The scene graph unfolded into a tree: one placement for each path to a node.

It remembers what was compiled, which the graph itself no longer says once it has been edited.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from vsgpy.compile.tables.transforms import WORLD
from vsgpy.gpu.types import Array
from vsgpy.runs import starts_of
from vsgpy.scene import Node
from vsgpy.scene.sprites import Sprites
from vsgpy.scene.state_group import Form, State


class Scope:
    """The State that a node with settings hands down.

    The placements below that node share it, so a new setting reaches them without a visit. One whose node has
    settings too opens a scope of its own, and is listed in `inner`.
    """

    __slots__ = ("inner", "state")

    def __init__(self, state: State) -> None:
        self.state = state
        self.inner: set[Placement] = set()


def state_at(node: Node, inherited: State) -> State:
    state = inherited.at(node)
    if not isinstance(node, Sprites):
        return state
    # What the nodes above say of surfaces is not meant for these.
    return State(
        cull="none",
        depth_test=state.depth_test and not node.on_top,
        cast_shadows=False,
        annotation=state.annotation,
        clip_planes=state.clip_planes,
        form=Form.SPRITES,
    )


class Placement:
    """`transform`, `level` and `scope` are what its children inherit."""

    __slots__ = (
        "children",
        "gate",
        "instances",
        "level",
        "node",
        "order",
        "parent",
        "rank",
        "row",
        "scope",
        "transform",
        "twin_rank",
    )

    node: Node
    parent: "Placement"
    order: int  # its row of the GraphOrder
    transform: int
    level: int
    scope: Scope
    children: list["Placement"] | None
    rank: int  # its index in its parent's children; -1 once removed
    twin_rank: int  # its index among the placements of its node
    gate: int  # the transform that hides it, if its parent is a Switch; else 0
    row: int  # of a draw with no instances; else -1
    instances: tuple[Array, Array] | None  # the rows and transforms of an instanced draw

    @property
    def state(self) -> State:
        return self.scope.state

    @property
    def has_own_scope(self) -> bool:
        return self.scope is not self.parent.scope

    def open_scope(self) -> None:
        """Its node has settings. Call it before anything is placed below."""
        if not self.has_own_scope:
            self.scope.inner.add(self)
            self.scope = Scope(state_at(self.node, self.scope.state))

    def ancestry(self) -> Iterator[Node]:
        """Its node, and each above it up to the scene's root. It still answers after its removal."""
        placement = self
        while placement.parent is not placement:
            yield placement.node
            placement = placement.parent


def rows_of(placements: list[Placement]) -> tuple[Array, Array]:
    """Their rows, end to end, and how many each has."""
    singles = np.array([each.row for each in placements], np.intp)
    counts = (singles >= 0).astype(np.intp)
    instanced = {index: each.instances[0] for index, each in enumerate(placements) if each.instances}
    counts[list(instanced)] = list(map(len, instanced.values()))
    rows, starts = singles.repeat(counts), starts_of(counts)
    for index, own in instanced.items():
        rows[starts[index] : starts[index] + len(own)] = own
    return rows, counts


@dataclass
class Removal:
    """What placements held."""

    rows: list[int] = field(default_factory=list)
    transforms: list[int] = field(default_factory=list)
    instances: list[tuple[Array, Array]] = field(default_factory=list)
    placements: list[Placement] = field(default_factory=list)


class Placements:
    def __init__(self) -> None:
        self.of: dict[Node, list[Placement]] = {}
        self.top = Placement()  # above the scene's root
        self.top.node, self.top.transform, self.top.children = Node(), WORLD, []
        self.top.scope = Scope(State())
        self.top.parent, self.top.rank, self.top.level, self.top.order = self.top, 0, 0, 0

    def add(self, node: Node, parent: Placement, order: int) -> Placement:
        placement = Placement()
        placement.node, placement.parent, placement.order = node, parent, order
        placement.transform, placement.level, placement.scope = parent.transform, parent.level, parent.scope
        placement.children = placement.instances = None
        placement.gate, placement.row = 0, -1
        if parent.children is None:
            placement.rank, parent.children = 0, [placement]
        else:
            placement.rank = len(parent.children)
            parent.children.append(placement)
        if twins := self.of.get(node):
            placement.twin_rank = len(twins)
            twins.append(placement)
        else:
            placement.twin_rank, self.of[node] = 0, [placement]
        return placement

    def under(self, parent: Placement, node: Node) -> list[Placement]:
        """The placements of `node` directly under `parent`, found from whichever side has fewer."""
        children, twins = parent.children or [], self.of.get(node, [])
        return [
            found for found in min(children, twins, key=len) if found.parent is parent and found.node is node
        ]

    def is_live(self, placement: Placement) -> bool:
        return placement.rank >= 0

    def remove(self, root: Placement, removal: Removal) -> None:
        """Take out a placement and all below it."""
        siblings = root.parent.children or []
        last = siblings.pop()
        if last is not root:
            siblings[root.rank], last.rank = last, root.rank
        doomed = [root]
        for placement in doomed:
            doomed += placement.children or ()
            if placement.row >= 0:
                removal.rows.append(placement.row)
            elif placement.instances is not None:
                removal.instances.append(placement.instances)
            if placement.gate:
                removal.transforms.append(placement.gate)
            if placement.transform != (placement.gate or placement.parent.transform):
                removal.transforms.append(placement.transform)
            if placement.scope is not placement.parent.scope:
                placement.parent.scope.inner.remove(placement)
            twins = self.of[placement.node]
            last = twins.pop()
            if last is not placement:
                twins[placement.twin_rank], last.twin_rank = last, placement.twin_rank
            elif not twins:
                del self.of[placement.node]
            placement.children, placement.rank = None, -1  # with no cycle left, the subgraph is freed at once
        removal.placements += doomed
