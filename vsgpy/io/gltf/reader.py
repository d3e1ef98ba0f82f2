"""From a glTF file's default scene to a scene graph."""

from vsgpy.io.attributes import Y_UP
from vsgpy.io.gltf.accessors import Accessors
from vsgpy.io.gltf.buffers import Buffers
from vsgpy.io.gltf.container import open_document
from vsgpy.io.gltf.entry import Entry
from vsgpy.io.gltf.hierarchy import Hierarchy
from vsgpy.io.gltf.materials import Materials
from vsgpy.io.gltf.meshes import Meshes
from vsgpy.io.gltf.textures import Textures
from vsgpy.io.gltf.transforms import instance_matrices, joint_matrices
from vsgpy.io.gltf.vertices import Pose, Skin
from vsgpy.io.source import Source
from vsgpy.scene import Group, MatrixTransform, Node

_NODES_BETWEEN_REPORTS = 1024


def read(source: Source) -> Node:
    root = Group(_Builder(*open_document(source)).top_nodes())
    root.up = Y_UP
    return root


class _Builder:
    def __init__(self, document: Entry, binary_chunk: memoryview | None) -> None:
        buffers = Buffers(binary_chunk)
        self._document, self._hierarchy = document, Hierarchy(document)
        self._accessors = Accessors(buffers)
        self._meshes = Meshes(self._accessors, Materials(Textures(buffers)), len(document.children("meshes")))

    def top_nodes(self) -> list[Node]:
        hierarchy, roots = self._hierarchy, self._scene_roots()
        if not hierarchy.nodes:  # a library of meshes
            meshes = self._document.children("meshes")
            return [self._meshes.subgraph(mesh, Pose(mesh.numbers("weights"))) for mesh in meshes]
        built: dict[int, Node] = {}
        for done, index in enumerate(reversed(hierarchy.parents_first(roots))):
            node = hierarchy.nodes[index]
            children = [self._mesh_of(node)] if "mesh" in node else []
            children += [built.pop(child) for child in hierarchy.children[index]]
            with node.source.blaming(node.place):
                built[index] = MatrixTransform(hierarchy.local[index], children, name=node.name)
            if done % _NODES_BETWEEN_REPORTS == 0:
                node.source.progress(0.95 * done / len(hierarchy.nodes))
        return [built[index] for index in roots]

    def _scene_roots(self) -> list[int]:
        scenes = self._document.children("scenes")
        if not scenes:
            return self._hierarchy.roots
        scene = self._document.target("scene", "scenes") if "scene" in self._document else scenes[0]
        return self._hierarchy.outermost([node.index for node in scene.targets("nodes", "nodes")])

    def _mesh_of(self, node: Entry) -> Node:
        mesh, skin, instances = node.target("mesh", "meshes"), None, None
        if "skin" in node:
            joints = joint_matrices(
                node.target("skin", "skins"), node, self._hierarchy.world, self._accessors
            )
            skin = Skin(node.index, joints)
        if instancing := node.extension("EXT_mesh_gpu_instancing"):
            instances = instance_matrices(instancing.child("attributes"), self._accessors)
        return self._meshes.subgraph(
            mesh, Pose(node.numbers("weights") or mesh.numbers("weights"), skin), instances
        )
