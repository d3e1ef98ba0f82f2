"""The node tree, checked and ordered with no recursion."""

from collections.abc import Callable
from functools import cached_property

from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.transforms import local_matrices
from vsgpy.scene.arrays import Array


class Hierarchy:
    def __init__(self, document: Entry) -> None:
        self.nodes = document.children("nodes")
        self.children = [
            list(dict.fromkeys(child.index for child in node.targets("children", "nodes")))
            for node in self.nodes
        ]
        self.local = local_matrices(self.nodes)
        self._parents: dict[int, int] = {}
        for parent, children in enumerate(self.children):
            for child in children:
                if (other := self._parents.setdefault(child, parent)) != parent:
                    raise self.nodes[child].error(
                        f"it is a child of both nodes[{other}] and nodes[{parent}], "
                        "but nodes must form trees, with no cycle and one parent each"
                    )
        self.roots = [node.index for node in self.nodes if node.index not in self._parents]
        self._order = self.parents_first(self.roots)
        if len(self._order) < len(self.nodes):
            unreached = min(set(range(len(self.nodes))).difference(self._order))
            for _ in self.nodes:  # climbing this far must end on the cycle itself
                unreached = self._parents[unreached]
            raise self.nodes[unreached].error("it is its own ancestor: the nodes form a cycle")

    def parents_first(self, roots: list[int]) -> list[int]:
        """`roots`, of which none is under another, and all under them."""
        order = list(roots)
        for index in order:
            order += self.children[index]
        return order

    def without(self, nodes: list[Entry], is_cut: Callable[[Entry], bool]) -> list[Entry]:
        """`nodes`, less those that are cut and all under them."""
        cut = [node.index for node in nodes if is_cut(node)]
        gone = set(self.parents_first(self.outermost(cut)) if cut else ())
        return [node for node in nodes if node.index not in gone]

    def outermost(self, listed: list[int]) -> list[int]:
        """Without repeats, and without the nodes that are under others: some exporters list every node."""
        chosen, covered = set(listed), set[int]()
        for index in self._order:
            if index in chosen or index in covered:
                covered.update(self.children[index])
        return [index for index in dict.fromkeys(listed) if index not in covered]

    def tops_of(self, nodes: list[int], scene_roots: list[int]) -> list[int]:
        """Where the climbs from `nodes` end: at a root of the scene, or else at a node with no parent."""
        tops, seen, ends = [], set(), set(scene_roots)
        for index in nodes:
            while index not in seen:
                seen.add(index)
                if index in ends or index not in self._parents:
                    tops.append(index)
                else:
                    index = self._parents[index]
        return tops

    @cached_property
    def world(self) -> Array:
        """(nodes, 4, 4)"""
        world = self.local.copy()
        for index in self._order:
            if index in self._parents:
                world[index] = world[self._parents[index]] @ self.local[index]
        return world
