"""From a glTF file's default scene to a scene graph."""

from collections.abc import Iterable

import numpy as np

from vsgpy.io.exposure import expose
from vsgpy.io.geo.map_frame import SAVED_FRAME, Y_UP_TO_Z_UP
from vsgpy.io.gltf.accessors import Accessors
from vsgpy.io.gltf.animations import Animations
from vsgpy.io.gltf.buffers import Buffers, buffer_files
from vsgpy.io.gltf.cameras import cameras_of
from vsgpy.io.gltf.container import ignored_extensions, open_document, require_support
from vsgpy.io.gltf.deformations import Rig
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.extras import GEOREFERENCE, IFC, extras_with
from vsgpy.io.gltf.hierarchy import Hierarchy
from vsgpy.io.gltf.instances import Instances, instance_nodes, instances_of
from vsgpy.io.gltf.lights import lights_of, saved_ambient_lights
from vsgpy.io.gltf.materials import Materials
from vsgpy.io.gltf.meshes import Meshes
from vsgpy.io.gltf.textures import Textures
from vsgpy.io.gltf.transforms import inverse_bind_matrices, is_misplaced
from vsgpy.io.gltf.variants import variant_names
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.scene import Group, IfcElement, MatrixTransform, Model, MorphWeights, Node, Skin, translate
from vsgpy.scene.arrays import Array
from vsgpy.scene.node import Y_UP
from vsgpy.scene.units import METRE
from vsgpy.scene.variants import VariantSet

_NODES_BETWEEN_REPORTS = 1024
# Tiles require these, but look right without them: shaders that only show a texture.
_TOLERATED_IN_TILES = ("KHR_blend", "KHR_techniques_webgl")


def read(source: Source) -> Model:
    return read_bytes(source, source.read(unpack=True))


def read_bytes(source: Source, data: bytes | memoryview) -> Model:
    """Read a GLB or glTF file from memory, and return its Model. Raises LoadError.

    source: names the file in messages, and finds the files that it refers to
    """
    return read_document(*open_document(source, memoryview(data)))


def read_document(document: Entry, binary_chunk: memoryview | None) -> Model:
    require_support(document)
    forgiving = document.forgiving()
    with np.errstate(all="ignore"):  # results are checked, so overflow on damaged data is only noise
        model = _Builder(forgiving, binary_chunk, variant_names(forgiving)).model()
    forgiving.repairs.report(document.source)
    x, y, z = rtc_center(document)
    if x or y or z:
        placed = MatrixTransform(translate((x, z, -y)), model.children)  # the centre is given with Z up
        model.clear()
        model.add(placed)
    return model


def read_geometry(document: Entry, binary_chunk: memoryview | None) -> tuple[Node, ...]:
    """For a tile: the scene's nodes at rest, with no lights, cameras or variants, and not moved to `rtc_center`."""
    require_support(document, _TOLERATED_IN_TILES)
    document = document.forgiving()
    nodes = _Builder(document, binary_chunk, []).geometry().children
    document.repairs.report(document.source)
    return nodes


def rtc_center(document: Entry) -> tuple[float, ...]:
    centred = document.extension("CESIUM_RTC")
    return centred.numbers("center", (0, 0, 0)) if centred else (0, 0, 0)


class _Builder:
    def __init__(self, document: Entry, binary_chunk: memoryview | None, variants: list[str]) -> None:
        buffers = Buffers(binary_chunk)
        document.source.expect(buffer_files(document))
        self._document, self._hierarchy = document, Hierarchy(document)
        self._accessors = Accessors(buffers)
        self._animations = Animations(document, self._accessors)
        self._variants = VariantSet(variants)
        self._materials = Materials(Textures(buffers), self._variants.names)
        self._meshes = Meshes(
            self._accessors, buffers, self._materials, self._variants, len(document.children("meshes"))
        )
        self._scene, self._roots = _default_scene(document), self._hierarchy.roots
        if self._scene is not None:
            self._roots = self._hierarchy.outermost(
                [node.index for node in self._scene.targets("nodes", "nodes")]
            )
        in_scene = [self._hierarchy.nodes[n] for n in sorted(self._hierarchy.parents_first(self._roots))]
        self._placed = self._hierarchy.without(in_scene, is_misplaced) if document.repairs else in_scene
        self._shown = self._hierarchy.without(self._placed, _is_hidden)
        self._transforms = self._node_tree()
        self._skins: dict[int, Skin] = {}
        self._node_weights: dict[int, MorphWeights] = {}
        self._mesh_weights: dict[int, MorphWeights | None] = {}

    def model(self) -> Model:
        lights, cameras = lights_of(self._document, self._shown), cameras_of(self._hierarchy, self._placed)
        model = self.geometry()
        model.up, model.facts["ignored_extensions"] = Y_UP, ignored_extensions(self._document)
        model.unit = METRE
        model.facts |= {} if self._scene is None else _saved_frame(self._scene)
        model.cameras, model.variant_sets = cameras, [self._variants] if self._variants.names else []
        model.animations = self._animations.bound_to(self._transforms, self._node_weights)
        for index, light in lights.items():
            self._transforms[index].add(light)
        if self._scene is not None and (ambient := saved_ambient_lights(self._scene)) is not None:
            model.facts["light_scale"] = 1.0
            for light in ambient:
                model.add(light)
        elif lights:
            expose(model, self._document.source.scale_lights)
        return model

    def geometry(self) -> Model:
        model = Model(self._transforms[index] for index in self._roots)
        holders = [node for node in self._shown if "mesh" in node]
        library = [] if self._hierarchy.nodes else self._document.children("meshes")
        used = {mesh.index: mesh for mesh in (node.target("mesh", "meshes") for node in holders)}
        self._materials.decode_images([*used.values(), *library])
        for mesh in library:
            model.add(self._meshes.subgraphs(mesh, Rig(None, _morph_weights(mesh, mesh))).rigid or Group())
        gathered = self._gather_instances(model)
        for node in holders:
            if node.index not in gathered:
                self._add_mesh(node, node, instances_of(node, self._accessors), model)
        return model

    def _gather_instances(self, model: Model) -> set[int]:
        """Make one draw again of the instances that were saved as nodes, and return those nodes."""
        gathered = set[int]()
        for node in self._shown:
            if "extras" in node and not self._document.repairs and (children := instance_nodes(node)):
                indices = [child.index for child in children]
                if self._animations.moved_nodes.isdisjoint(indices):
                    self._transforms[node.index].clear()
                    self._add_mesh(node, children[0], Instances(self._hierarchy.local[indices]), model)
                    gathered.update(indices)
        return gathered

    def _node_tree(self) -> list[MatrixTransform]:
        """Of every node, since exporters leave joints out of the scene."""
        hierarchy, built = self._hierarchy, dict[int, MatrixTransform]()
        for done, index in enumerate(reversed(hierarchy.parents_first(hierarchy.roots))):
            node, children = hierarchy.nodes[index], (built[child] for child in hierarchy.children[index])
            with node.source.blaming(node.place):
                built[index] = _transform(node, hierarchy.local[index], children)
            if done % _NODES_BETWEEN_REPORTS == 0:
                node.source.progress(0.1 * done / len(hierarchy.nodes))
        return [built[node.index] for node in hierarchy.nodes]

    def _add_mesh(self, parent: Entry, node: Entry, instances: Instances | None, model: Model) -> None:
        mesh = node.target("mesh", "meshes")
        skin = self._skin(node.target("skin", "skins")) if "skin" in node else None
        rigid, skinned = self._meshes.subgraphs(mesh, Rig(skin, self._weights(node, mesh)), instances)
        if rigid:
            self._transforms[parent.index].add(rigid)
        if skinned:  # its joints alone place it, so it must be under no transform
            model.add(Group([skinned], name=node.name))

    def _weights(self, node: Entry, mesh: Entry) -> MorphWeights | None:
        """Nodes that leave a mesh's weights alone share them, and so its morph targets on the device."""
        if "weights" in node or node.index in self._animations.morphed_nodes:
            if own := _morph_weights(mesh, node):
                self._node_weights[node.index] = own
            return own
        if mesh.index not in self._mesh_weights:
            self._mesh_weights[mesh.index] = _morph_weights(mesh, mesh)
        return self._mesh_weights[mesh.index]

    def _skin(self, entry: Entry) -> Skin:
        if entry.index not in self._skins:
            joints = [joint.index for joint in entry.targets("joints", "nodes")]
            binds = inverse_bind_matrices(entry, self._hierarchy.world[joints], self._accessors)
            tops: list[Node] = [self._transforms[n] for n in self._hierarchy.tops_of(joints, self._roots)]
            with entry.source.blaming(entry.place):
                self._skins[entry.index] = Skin(
                    Group(tops), [self._transforms[n] for n in joints], binds, name=entry.name
                )
        return self._skins[entry.index]


def _default_scene(document: Entry) -> Entry | None:
    if not (scenes := document.children("scenes")):
        return None
    if "scene" in document:
        return document.target("scene", "scenes")
    return next((each for each in scenes if each.targets("nodes", "nodes")), scenes[0])


def _transform(node: Entry, matrix: Array, children: Iterable[Node]) -> MatrixTransform:
    if (extras := extras_with(node, IFC)) is None:
        return MatrixTransform(matrix, children, name=node.name)
    guid, ifc_class = (plain(extras.child(IFC).text(key, "")) for key in ("guid", "class"))
    return IfcElement(matrix, children, name=node.name, guid=guid, ifc_class=ifc_class)


def _saved_frame(scene: Entry) -> dict[str, object]:
    """The facts that say where on a map vsgpy saved it from, if its axes are that map's east, up and south."""
    if (extras := extras_with(scene, GEOREFERENCE)) is None:
        return {}
    saved = extras.child(GEOREFERENCE)
    matrix = np.reshape(saved.numbers("matrix", (0.0,) * 16), (4, 4)).T
    if not np.allclose(matrix[:3, :3], Y_UP_TO_Z_UP[:3, :3], rtol=0, atol=1e-12):
        return {}
    return {SAVED_FRAME: {"system": saved.text("system"), "origin": matrix[:3, 3].tolist()}}


def _is_hidden(node: Entry) -> bool:
    visibility = node.extension("KHR_node_visibility")
    return visibility is not None and "visible" in visibility and not visibility.flag("visible")


def _morph_weights(mesh: Entry, holder: Entry) -> MorphWeights | None:
    count = max((len(primitive.children("targets")) for primitive in mesh.children("primitives")), default=0)
    given = holder.numbers("weights") or mesh.numbers("weights")
    return MorphWeights((*given, *[0.0] * count)[:count]) if count else None
