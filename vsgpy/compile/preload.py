"""Geometry and textures held on devices for a subgraph that is in no scene yet."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from vsgpy.compile.maps import Map, maps_of
from vsgpy.compile.registry import Registry
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.tables.materials import DEFAULT_MATERIAL
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import distinct
from vsgpy.scene import Node, PointCloud, StateGroup, VertexIndexDraw, Visitor
from vsgpy.scene.state_group import State

_ANY_NUMBER = 2**16  # of textures: what a device has no room for is let go by the next compile


class Preload:
    """Holds until `release`. Attach the subgraph first, and its next compile finds everything there."""

    def __init__(self, subgraph: Node, devices: Sequence[DeviceResources]) -> None:
        contents = Contents(subgraph)
        maps = list(contents.maps)
        # A cloud waits for the compile that finds out whether it fits.
        contents.draws = [draw for draw in contents.draws if not isinstance(draw, PointCloud)]
        self._held: list[tuple[Registry[Any], Array]] = []
        try:
            for resources in devices:
                with resources.changing():
                    meshes, registry = resources.geometry.acquire(contents.draws), resources.textures.registry
                    self._held += (resources.geometry.meshes, meshes), (registry, registry.acquire(maps)[0])
                resources.with_room(partial(resources.geometry.place, distinct(meshes)))
                resources.with_room(partial(resources.textures.place, maps))
        except BaseException:
            self.release()
            for resources in devices:
                resources.sweep()
            raise

    def release(self) -> None:
        while self._held:
            registry, ids = self._held.pop()
            registry.release(ids)


class Contents(Visitor):
    """The distinct nodes, draws and maps of a subgraph."""

    def __init__(self, subgraph: Node) -> None:
        self.nodes: set[Node] = set()
        self.draws: list[VertexIndexDraw] = []
        self.maps: dict[Map, None] = {}
        self.traverse(subgraph)

    def visit_node(self, node: Node) -> bool:
        if node in self.nodes:
            return False
        self.nodes.add(node)
        if isinstance(node, VertexIndexDraw):
            self.draws.append(node)
        if isinstance(node, VertexIndexDraw | StateGroup):
            material, deformation = node.material or DEFAULT_MATERIAL, getattr(node, "deformation", None)
            maps = maps_of(material, State(), (deformation.table,) if deformation else (), _ANY_NUMBER)
            self.maps |= dict.fromkeys(filter(None, maps.by_binding))
        return True
