"""The mesh files of a robot, each read once, and the URDF's materials on them.

As in RViz, a URDF's material goes only on what has no material in its own file. Those draws are left with none,
so that the links which share them can each hand one down from a StateGroup.
"""

from dataclasses import dataclass

from vsgpy.io.attributes import GREY, WHITE
from vsgpy.io.loader import mesh_reader_for
from vsgpy.io.source import Source
from vsgpy.scene import Group, Light, Node, VertexIndexDraw


@dataclass(frozen=True)
class Mesh:
    """size: its nodes, counted once for each path. bare: its draws that take the URDF's material"""

    node: Node
    size: int
    bare: list[VertexIndexDraw]


class Meshes:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._meshes: dict[tuple[object, bool], Mesh] = {}

    def get(self, file: Source, is_painted: bool, place: str, share: tuple[float, float]) -> Mesh:
        """is_painted: the URDF gives it a material. share: where reading it begins and ends, in the progress"""
        identity = file.url or file.path
        if (identity, is_painted) not in self._meshes:
            with self._source.including(file, place, *share):
                root = Group([mesh_reader_for(file)(file)], name=file.name)
            draws, size = _tidied(root)
            bare = [draw for draw in draws if draw.material is None or draw.material in file.placeholders]
            # The colours of facets and vertices show unless the URDF has one, which takes a second set of vertices.
            has_colors = any(map(_has_colors, bare))
            if has_colors and not is_painted:
                bare = [draw for draw in bare if not _has_colors(draw)]
            for draw in bare:
                draw.material = None
                if draw.colors is not None:
                    draw.colors = None
            for use in [is_painted] if has_colors else [False, True]:
                self._meshes[identity, use] = Mesh(root, size, bare)
        return self._meshes[identity, is_painted]


def _has_colors(draw: VertexIndexDraw) -> bool:
    return draw.colors is not None or (
        draw.material is not None and draw.material.color[:3] not in (GREY, WHITE)
    )


def _tidied(root: Node) -> tuple[list[VertexIndexDraw], int]:
    """Remove lights, and the loose edges that exporters leave among triangles. Returns the draws, and a count."""
    visits = [root]
    for node in visits:
        visits += node.children
    nodes = dict.fromkeys(visits)
    draws = [node for node in nodes if isinstance(node, VertexIndexDraw)]
    draws = [draw for draw in draws if draw.topology == "triangles"] or draws
    unwanted = {node for node in nodes if isinstance(node, Light | VertexIndexDraw)}.difference(draws)
    for group in nodes:
        for child in group.children:
            if child in unwanted and isinstance(group, Group):
                group.remove(child)
    return draws, len(visits)
