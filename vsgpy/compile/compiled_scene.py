"""One scene graph, flattened into tables for one device. All the views of it in a viewer share this."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from vsgpy.compile.batches import are_large
from vsgpy.compile.draw_order import DrawOrder
from vsgpy.compile.held_maps import HeldMaps
from vsgpy.compile.interface import TEXTURE_BINDINGS
from vsgpy.compile.maps import Map
from vsgpy.compile.moment import Moment, PlacedNodes, WorldMatrices
from vsgpy.compile.placements import Placement, Placements, Removal, rows_of
from vsgpy.compile.render_state import Phase
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.stores.geometry import MOVED, RESHAPED
from vsgpy.compile.tables.boxes import box_round
from vsgpy.compile.tables.graph_order import GraphOrder
from vsgpy.compile.tables.levels import Levels
from vsgpy.compile.tables.lights import light_columns
from vsgpy.compile.tables.materials import Materials
from vsgpy.compile.tables.pages import Pages
from vsgpy.compile.tables.rows import Rows
from vsgpy.compile.tables.transforms import Transforms
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import distinct
from vsgpy.scene import ClipPlane, Commands, ImageBasedLight, Light, Node, Part
from vsgpy.scene.bulk import bulk_of
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.state_group import Form
from vsgpy.scene.texture import RenderedTexture

Needs = tuple[Array, list[Map]]  # distinct meshes and maps
Leaf = TypeVar("Leaf", bound=Node)


class CompiledScene:
    """A CompileTraversal fills it, and a CompileManager calls its steps in order."""

    def __init__(self, resources: DeviceResources, pages: Pages) -> None:
        self.resources, self.pages = resources, pages
        self.root: Node | None = None
        self.placements, self.graph_order = Placements(), GraphOrder()
        self.graph_order.insert(np.zeros(1, np.intp), [0], [1])  # the placement above the root
        self.transforms, self.materials, self.levels = Transforms(), Materials(resources), Levels(pages)
        self.rows = Rows(resources, self.transforms, self.materials)
        self.draw_order = DrawOrder(self.rows, self.materials, self.levels, self.graph_order, resources)
        self.log = ChangeLog(self.placements.of, Node)
        self.sampled_targets: tuple[Any, ...] = ()  # the framebuffers whose pictures it uses as textures
        self.environments: dict[Placement, ImageBasedLight] = {}
        self._environment_maps = HeldMaps(resources)
        self.structure = 0  # it goes on whenever placements come or go
        self.revision = 0  # and this with any edit to what it draws
        self._placed: PlacedNodes | None = None
        self._light_placements: list[Placement] = []
        self._geometry = resources.geometry
        stores = resources.geometry, resources.textures
        self._store_log = ChangeLog(set(stores), tuple(map(type, stores)))
        self._vertex_clock = self._geometry.vertex_sets.clock
        self._lights: dict[Placement, Light] = {}
        self._commands: dict[Placement, Commands] = {}
        self._extent: tuple[Array | None] | None = None
        self._light_columns: Array | None = None
        self._ordered_commands: list[tuple[Placement, Commands]] | None = None

    @property
    def orphaned(self) -> bool:
        """Whether the stores that its ids refer to were destroyed."""
        return self._geometry is not self.resources.geometry

    @property
    def has_own_edits(self) -> bool:
        """To its nodes, matrices or materials."""
        materials = self.materials
        return (
            bool(self.log.edits)
            or self.transforms.has_edits
            or materials.has_edits
            or materials.poses.has_edits
        )

    @property
    def moment_shown(self) -> object:
        """Equal in two frames if it looks the same, wherever its data has moved to."""
        return self, self.structure, self.revision, self._environment_maps.edit_count

    @property
    def has_edits(self) -> bool:
        resources = self.resources
        return (
            self.has_own_edits
            or bool(self._store_log.edits)
            or self.draw_order.loose is None
            or self.rows.has_edits
            or resources.geometry.chunks.has_edits
            or not self._environment_maps.placed
            or resources.damaged
            or resources.has_edits
            or self.orphaned
        )

    @property
    def lights(self) -> Array:
        """As columns, in the graph's order."""
        if self._light_columns is None:
            placed = self._in_graph_order(self._lights)
            self._light_placements, self._light_columns = [each for each, _ in placed], light_columns(placed)
        return self._light_columns

    @property
    def light_placements(self) -> list[Placement]:
        """One for each of `lights`."""
        return self._light_placements if len(self.lights) else []

    @property
    def has_casting_lights(self) -> bool:
        if len(lights := self.lights) and lights["shadows"].any():
            return True
        return any(light.shadows for light in self.environments.values())

    @property
    def commands(self) -> list[tuple[Placement, Commands]]:
        """In the graph's order. It is the very same list until one comes or goes."""
        if self._ordered_commands is None:
            self._ordered_commands = self._in_graph_order(self._commands)
        return self._ordered_commands

    def extent(self) -> Array | None:
        """What to frame: the bulk of what is drawn, and the same whichever pages are loaded."""
        if self._extent is None:
            self._extent = (self._measure_extent(),)
        return self._extent[0]

    def _measure_extent(self) -> Array | None:
        rows, levels, meshes = self.rows, self.levels, self._geometry.meshes
        boxes, empty = rows.boxes.array[:, : rows.size], meshes.live & (meshes.index_count == 0)
        if levels or empty.any():
            ids = np.flatnonzero(rows.live[: rows.size])
            boxes = boxes.copy()
            boxes[:, ids[levels.transient[rows.level[ids]] | empty[rows.mesh[ids]]]] = np.nan
        if (catchers := self.materials.states.phase == Phase.SHADOW_CATCHER).any():
            unseen = rows.live[: rows.size] & catchers[self.materials.state[rows.material[: rows.size]]]
            boxes = np.where(unseen, np.nan, boxes)
        world = self.transforms.world
        bulk = bulk_of(boxes, lambda ids: (meshes.keys_of(rows.mesh[ids]), world[rows.transform[ids]]))
        return box_round(np.hstack([bulk, levels.hollow_boxes(self.transforms)]) if levels else bulk)

    def moment(self, worlds: WorldMatrices | None = None) -> Moment:
        if self._placed is None:
            self._placed = PlacedNodes(self.graph_order.placement[: self.graph_order.size].copy())
        return Moment(
            self.rows.owners(), self._placed, WorldMatrices(self.transforms.snapshot(), *(worlds or ())[1:])
        )

    def below(self, part: Node | Part) -> tuple[Array, set[Placement]]:
        """The rows and the placements of a Part, or of a node's subgraph by every path to it."""
        first, *path = part.path if isinstance(part, Part) else (part,)
        found = list(self.placements.of.get(first, ()))
        for node in path:
            found = [child for parent in found for child in self.placements.under(parent, node)]
        if isinstance(part, Part) and part.instance is not None:
            rows = [each.instances[0][part.instance : part.instance + 1] for each in found if each.instances]
            return self.rows.with_companions(np.concatenate([np.empty(0, np.intp), *rows])), set()
        for placement in found:
            found += placement.children or ()
        return self.rows.with_companions(rows_of(found)[0]), set(found)

    def extent_of(self, parts: Iterable[Node | Part]) -> Array | None:
        """The (2, 3) box round what is drawn of them."""
        ids = np.concatenate([np.empty(0, np.intp), *(self.below(part)[0] for part in parts)])
        return box_round(self.rows.boxes.array[:, ids])

    def capping_planes(self, ids: Array) -> dict[ClipPlane, Array]:
        """Each plane that caps, with those of some rows that are triangles under it."""
        rows, materials, states = self.rows, self.materials, self.materials.states
        state = materials.state[rows.material[ids]]
        is_mesh = (states.form[state] == Form.MESH) & (self._geometry.meshes.corners[rows.mesh[ids]] == 3)
        ids = ids[states.clipped[state] & is_mesh & ~states.wireframe[state]]
        records = materials.record[rows.material[ids]]
        under: dict[ClipPlane, list[int]] = {}
        for record in distinct(records).tolist():
            for plane in materials.planes_in(record):
                if plane.cap:
                    under.setdefault(plane, []).append(record)
        return {plane: ids[np.isin(records, numbers)] for plane, numbers in under.items()}

    def restructured(self) -> None:
        self.structure, self._placed = self.structure + 1, None

    def add_light(self, placement: Placement, light: Light) -> None:
        if isinstance(light, ImageBasedLight):
            self.environments[placement] = light
        else:
            self._lights[placement], self._light_columns = light, None

    def add_commands(self, placement: Placement, node: Commands) -> None:
        self._commands[placement], self._ordered_commands = node, None

    def remove(self, removal: Removal) -> None:
        gone = removal.placements
        if not gone:
            return
        self.restructured()
        ids = np.concatenate([np.array(removal.rows, np.intp), *(rows for rows, _ in removal.instances)])
        transforms = [np.array(removal.transforms, np.intp), *(each for _, each in removal.instances)]
        self.transforms.detach(np.concatenate(transforms))
        self.graph_order.free(np.array([placement.order for placement in gone]))
        self.levels.discard(gone)
        self.remove_rows(ids, gone)
        for placement in self._lights.keys() & gone if self._lights else ():
            del self._lights[placement]
            self._light_columns, self._light_placements = None, []
        for placement in self.environments.keys() & gone if self.environments else ():
            del self.environments[placement]
        for placement in self._commands.keys() & gone if self._commands else ():
            del self._commands[placement]
            self._ordered_commands = None

    def remove_rows(self, ids: Array, placements: list[Placement]) -> None:
        """With their companions. `placements` are those that go with them."""
        if len(ids := self.rows.with_companions(ids)):
            self.draw_order.release(ids)
            self.rows.remove(ids, placements)

    def clear(self) -> None:
        """Forget the scene. Its memory is kept until the next sweep, in case a new scene shares it."""
        removal = Removal()
        for root in list(self.placements.top.children or ()):
            self.placements.remove(root, removal)
        self.remove(removal)
        self.log.take()
        self.root = None

    def take_moves(self) -> None:
        """Find out which of its matrices and colours have been written."""
        self.transforms.take_moves()
        self.materials.take_colors()
        self.materials.poses.take_moves()

    def hold_environment_maps(self) -> None:
        if self.environments or self._environment_maps.maps:
            self._environment_maps.hold(_maps_of_environments(self.environments.values()))

    def needs(self, with_companions: bool) -> Needs | None:
        """What may not be on the device yet; None if no row has come or changed its kind.

        Without its companions, it needs all that they are made from.
        """
        self._take_store_news()
        if self.draw_order.loose is not None:
            return None
        rows, materials, loose = self.rows, self.materials, self.draw_order.loose_rows()
        if rows.any_companions and not with_companions:
            loose = np.append(loose.compress(rows.owner[loose] < 0), np.flatnonzero(rows.replaced))
        if self._geometry.chunks.sorted:
            self._unsort_for(loose)
        maps = materials.states.maps[distinct(materials.state[rows.material[loose]])]
        return distinct(rows.mesh[loose]), self.resources.textures.registry.keys_of(distinct(maps[maps >= 0]))

    def upload(self, needs: Needs | None) -> None:
        """Put on the device what it `needs`, and its rows. After a failure, call it again."""
        resources = self.resources
        if needs is not None:
            meshes, textures = needs
            resources.with_room(lambda: resources.geometry.place(meshes))
            resources.with_room(lambda: resources.textures.place(textures))
            self.sampled_targets = tuple(
                item[0].source for item in textures if isinstance(item[0], RenderedTexture)
            )
        self._environment_maps.place()
        resources.with_room(self._fit_capacity)
        with resources.changing():
            self.materials.upload()
            self.rows.update(self.draw_order.release)

    def finish(self) -> None:
        """Remake the batches if need be. It comes last, since another scene's upload can move ranges."""
        with self.resources.changing():
            self._extent = None
            self._take_store_news()
            if self.draw_order.loose is None:
                self.draw_order.update()
            self.rows.describe()

    def close(self) -> None:
        if not self.orphaned:
            with self.resources.changing():
                self.clear()
                self.materials.sweep()
        self._environment_maps.hold(())
        self.levels.clear()
        self.rows.on_device.retire()
        self.materials.on_device.retire()
        self.draw_order.unsettle()

    def _unsort_for(self, ids: Array) -> None:
        """Some of these rows may need a sorted cloud's vertices in the host's order."""
        rows, materials, chunks = self.rows, self.materials, self._geometry.chunks
        ids = ids[np.isin(rows.vertex_set[ids], list(chunks.sorted))]
        has_field = materials.states.maps[materials.state[rows.material[ids]], TEXTURE_BINDINGS] >= 0
        any_order = are_large(ids, rows, materials, self.resources, None) & ~has_field
        any_order &= np.isin(rows.mesh[ids], list(chunks.sorted.values()))
        with self.resources.changing():
            chunks.unsort(rows.vertex_set[ids[~any_order]])

    def _fit_capacity(self) -> None:
        self.rows.fit_capacity()
        self.materials.fit_capacity()

    def _take_store_news(self) -> None:
        if not self._store_log.edits:
            return
        news, rows = self._store_log.take(), self.rows
        if sum(each.pop(MOVED, 0) for each in news.values()):
            self.draw_order.unsettle()
        if RESHAPED in news.get(self._geometry, ()):
            sets, displaced = self._geometry.vertex_sets.edited_since(self._vertex_clock)
            self._vertex_clock = self._geometry.vertex_sets.clock
            rows.mark_reshaped(edited := rows.using(rows.vertex_set, sets))
            self.revision += bool(edited.any())
            if len(displaced):
                rows.mark_stale(rows.using(rows.vertex_set, displaced))
        if (painted := news.get(self.resources.textures)) and (states := self.materials.states).size:
            maps = states.maps[: states.size][states.live[: states.size]]
            self.revision += not painted.keys().isdisjoint(maps[maps >= 0].tolist())

    def _in_graph_order(self, placed: dict[Placement, Leaf]) -> list[tuple[Placement, Leaf]]:
        return sorted(placed.items(), key=lambda item: self.graph_order.position[item[0].order])


def _maps_of_environments(lights: Iterable[ImageBasedLight]) -> Iterator[Map]:
    for light in lights:
        yield Map(light.panorama, False, prefiltered=True)
        if light.background:
            yield Map(light.panorama, False)
