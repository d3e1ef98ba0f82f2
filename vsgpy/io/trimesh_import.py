"""From trimesh's objects to a scene graph. They are known by their attributes, so trimesh is never imported."""

from typing import Any

import numpy as np

from vsgpy.io.attributes import GREY, WHITE, top_left_uvs, usable_normals
from vsgpy.io.images import rgba_of
from vsgpy.io.polygons import segments
from vsgpy.io.surfaces import alpha_mode_for, roughness_for
from vsgpy.io.welding import groups
from vsgpy.scene import Group, Material, MatrixTransform, Model, Node, Texture, VertexIndexDraw, Vertices
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb


def from_trimesh(mesh_or_scene: Any) -> Model:
    """A copy of a `Trimesh`, `PointCloud`, `Path2D`, `Path3D` or `Scene`."""
    converter = _Converter()
    if not hasattr(mesh_or_scene, "graph"):
        return Model([converter.node(mesh_or_scene, "")])
    shared = {name: converter.node(geometry, str(name)) for name, geometry in mesh_or_scene.geometry.items()}
    placed = {name: mesh_or_scene.graph[name] for name in mesh_or_scene.graph.nodes_geometry}
    return Model(
        MatrixTransform(matrix, [shared[geometry]], name=str(name))
        for name, (matrix, geometry) in placed.items()
        if geometry in shared
    )


class _Converter:
    def __init__(self) -> None:
        # By id: trimesh's materials hash their content, and Pillow's images do not hash.
        self._materials: dict[int, Material] = {}
        self._textures: dict[int, Texture] = {}

    def node(self, geometry: Any, name: str) -> Node:
        if hasattr(geometry, "faces") and hasattr(geometry, "visual"):
            return self._mesh(geometry, name)
        if hasattr(geometry, "entities"):
            return _path(geometry, name)
        if hasattr(geometry, "vertices") and hasattr(geometry, "colors"):
            colors = geometry.colors if np.size(geometry.colors) else None
            return VertexIndexDraw(
                geometry.vertices, colors=colors, material=_plain(colors), topology="points", name=name
            )
        raise TypeError(f"expected a trimesh mesh, point cloud, path or scene, not {type(geometry).__name__}")

    def _mesh(self, mesh: Any, name: str) -> Node:
        positions, faces, visual = np.asarray(mesh.vertices), np.asarray(mesh.faces), mesh.visual
        # Asked for normals that it lacks, trimesh makes smooth ones, which would round off a box's edges.
        has_normals = "vertex_normals" in getattr(mesh, "_cache", ())
        normals = usable_normals(np.asarray(mesh.vertex_normals)) if has_normals else None
        if visual.kind == "texture":
            uvs = None if visual.uv is None or not len(visual.uv) else top_left_uvs(np.asarray(visual.uv))
            vertices = Vertices(positions, normals, uvs, visual.vertex_attributes.data.get("color"))
            return self._with_materials(vertices, faces, visual, name)
        if visual.kind == "face":
            corners, colors = faces.ravel(), np.repeat(visual.face_colors, 3, axis=0)
            vertices = Vertices(
                positions[corners], None if normals is None else normals[corners], None, colors
            )
            return VertexIndexDraw(vertices, material=_plain(colors), name=name)
        own = visual.vertex_colors if visual.kind == "vertex" else None
        return VertexIndexDraw(positions, faces, normals, colors=own, material=_plain(own), name=name)

    def _with_materials(self, vertices: Vertices, faces: Array, visual: Any, name: str) -> Node:
        choices = getattr(visual.material, "materials", [visual.material])
        numbers = (
            np.zeros(len(faces), int) if visual.face_materials is None else np.asarray(visual.face_materials)
        )
        draws = [
            VertexIndexDraw(vertices, faces[rows], material=self._material(choices[number]), name=name)
            for number, rows in groups(numbers)
        ]
        return draws[0] if len(draws) == 1 else Group(draws, name=name)

    def _material(self, given: Any) -> Material:
        if id(given) not in self._materials:
            self._materials[id(given)] = (
                self._pbr(given) if hasattr(given, "metallicFactor") else self._simple(given)
            )
        return self._materials[id(given)]

    def _simple(self, given: Any) -> Material:
        texture, (*color, alpha) = self._texture(given.image), (given.diffuse / 255).tolist()
        if texture is not None and len(set(color)) == 1:  # trimesh's default grey is not meant to darken it
            color = list(WHITE)
        return Material(
            (*color, alpha),
            texture,
            roughness=roughness_for(given.glossiness),
            double_sided=True,
            alpha_mode=alpha_mode_for(texture, alpha),
            name=given.name or "",
        )

    def _pbr(self, given: Any) -> Material:
        *linear, alpha = np.divide(_or(given.baseColorFactor, [255] * 4), 255).tolist()
        emission = np.asarray(_or(given.emissiveFactor, [0] * 3))
        strength = max(1.0, float(emission.max()))
        return Material(
            (*linear_to_srgb(linear), alpha),
            self._texture(given.baseColorTexture),
            np.clip(_or(given.metallicFactor, 1), 0, 1),
            np.clip(_or(given.roughnessFactor, 1), 0, 1),
            double_sided=bool(given.doubleSided),
            alpha_mode=_or(given.alphaMode, "OPAQUE").lower(),
            alpha_cutoff=_or(given.alphaCutoff, 0.5),
            emissive=linear_to_srgb(emission / strength),
            emissive_strength=strength,
            emissive_texture=self._texture(given.emissiveTexture),
            metallic_roughness_texture=self._texture(given.metallicRoughnessTexture),
            normal_texture=self._texture(given.normalTexture),
            occlusion_texture=self._texture(given.occlusionTexture),
            name=given.name or "",
        )

    def _texture(self, image: Any) -> Texture | None:
        if image is None:
            return None
        if id(image) not in self._textures:
            self._textures[id(image)] = Texture(rgba_of(image))
        return self._textures[id(image)]


def _path(path: Any, name: str) -> Node:
    vertices = np.asarray(path.vertices)
    width = vertices.shape[-1]
    curves = [np.reshape(entity.discrete(vertices), (-1, width)) for entity in path.entities]
    counts = np.array([len(curve) for curve in curves], np.intp)
    positions = np.pad(np.concatenate([np.empty((0, width)), *curves]), ((0, 0), (0, 3 - width)))
    colors = None if path.colors is None else np.repeat(path.colors, counts, axis=0)
    indices = segments(counts[counts > 0])
    return VertexIndexDraw(
        positions, indices, colors=colors, material=_plain(colors), topology="lines", name=name
    )


def _plain(colors: Array | None) -> Material:
    if colors is None:
        return Material(GREY, double_sided=True)
    return Material(WHITE, double_sided=True, alpha_mode="blend" if (colors[:, 3:] < 255).any() else "auto")


def _or(value: Any, default: Any) -> Any:
    return default if value is None else value
