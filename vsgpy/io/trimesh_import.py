"""From trimesh's objects to a scene graph. They are known by their attributes, so trimesh is never imported."""

import warnings
from typing import Any

import numpy as np

from vsgpy.errors import LoadWarning
from vsgpy.io.attributes import GREY, WHITE, top_left_uvs
from vsgpy.io.images import rgba_of
from vsgpy.io.polygons import segments
from vsgpy.io.repairs import Repairs, finite_rows, intact
from vsgpy.io.sides import FrontSides, back_to_back, may_be_backed
from vsgpy.io.surfaces import alpha_mode_for, roughness_for
from vsgpy.io.welding import groups
from vsgpy.runs import starts_of
from vsgpy.scene import Group, Material, MatrixTransform, Model, Node, Texture, VertexIndexDraw, Vertices
from vsgpy.scene.arrays import Array
from vsgpy.scene.color import linear_to_srgb


def from_trimesh(mesh_or_scene: Any) -> Model:
    """Convert a trimesh `Trimesh`, `PointCloud`, `Path2D`, `Path3D` or `Scene` to a Model. The data is copied."""
    converter = _Converter()
    if hasattr(mesh_or_scene, "graph"):
        model = Model(converter.placed(mesh_or_scene))
    else:
        model = Model(converter.nodes({"": mesh_or_scene}).values())
    if converter.repairs:
        warnings.warn(f"from_trimesh: {converter.repairs}.", LoadWarning, stacklevel=2)
    return model


class _Converter:
    def __init__(self) -> None:
        self.repairs, self._fronts = Repairs(), FrontSides()
        # By id: trimesh's materials hash their content, and Pillow's images do not hash.
        self._materials: dict[int, Material] = {}
        self._textures: dict[int, Texture] = {}
        self._by_content: dict[tuple[object, ...], Texture] = {}  # trimesh copies an image for each mesh

    def placed(self, scene: Any) -> list[Node]:
        places, matrices = [], dict.fromkeys(scene.geometry, b"")
        for name in scene.graph.nodes_geometry:
            matrix, geometry = scene.graph[name]
            if finite_rows(matrix) is not None:
                self.repairs.count("transform")
            elif geometry in matrices:
                places.append((name, matrix, geometry))
                matrices[geometry] += matrix.tobytes()
        together: dict[bytes, dict[Any, Any]] = {}
        for name, key in matrices.items():
            together.setdefault(key, {})[name] = scene.geometry[name]
        shared = {name: node for alike in together.values() for name, node in self.nodes(alike).items()}
        return [
            MatrixTransform(matrix, [shared[geometry]], name=str(name)) for name, matrix, geometry in places
        ]

    def nodes(self, geometries: dict[Any, Any]) -> dict[Any, Node]:
        """For geometries in one space, by name. trimesh makes a mesh of each side's material."""
        meshes = {
            name: each
            for name, each in geometries.items()
            if hasattr(each, "faces") and hasattr(each, "visual")
        }
        backed = dict(zip(meshes, _backed_faces(list(meshes.values())), strict=True))
        return {
            name: self._mesh(each, backed[name], str(name))
            if name in meshes
            else self._other(each, str(name))
            for name, each in geometries.items()
        }

    def _other(self, geometry: Any, name: str) -> Node:
        if hasattr(geometry, "entities"):
            return _path(geometry, name, self.repairs)
        if hasattr(geometry, "vertices") and hasattr(geometry, "colors"):
            positions, usable = self.repairs.positions(np.asarray(geometry.vertices))
            rows = slice(None) if usable is None else usable
            colors = geometry.colors[rows] if np.size(geometry.colors) else None
            return VertexIndexDraw(
                positions[rows], colors=colors, material=_plain(colors), topology="points", name=name
            )
        raise TypeError(f"expected a trimesh mesh, point cloud, path or scene, not {type(geometry).__name__}")

    def _mesh(self, mesh: Any, backed: Array, name: str) -> Node:
        faces, visual = np.asarray(mesh.faces, np.int64).reshape(-1, 3), mesh.visual
        positions, usable = self.repairs.positions(np.asarray(mesh.vertices))
        kept = slice(None) if usable is None else usable[faces].all(axis=1)
        # Asked for normals that it lacks, trimesh makes smooth ones, which would round off a box's edges.
        has_normals = "vertex_normals" in getattr(mesh, "_cache", ())
        normals = self.repairs.normals(np.asarray(mesh.vertex_normals), usable) if has_normals else None
        numbers, choices = np.zeros(len(faces), int), None
        if visual.kind == "texture":
            uvs = None
            if visual.uv is not None and len(visual.uv):
                uvs = top_left_uvs(self.repairs.filled("uv", np.asarray(visual.uv), 0, usable))
            vertices = Vertices(positions, normals, uvs, visual.vertex_attributes.data.get("color"))
            choices = getattr(visual.material, "materials", [visual.material])
            numbers = numbers if visual.face_materials is None else np.asarray(visual.face_materials)
        elif visual.kind == "face":
            corners, colors = faces.ravel(), np.repeat(visual.face_colors, 3, axis=0)
            vertices = Vertices(
                positions[corners], None if normals is None else normals[corners], None, colors
            )
            faces = np.arange(len(corners)).reshape(-1, 3)
        else:
            vertices = Vertices(
                positions, normals, None, visual.vertex_colors if visual.kind == "vertex" else None
            )
        faces, draws = faces[kept], []
        for key, rows in groups((2 * numbers + backed)[kept]):
            material = self._material(choices[key // 2]) if choices else _plain(vertices.get("colors"))
            material = self._fronts.of(material) if key % 2 else material
            draws.append(VertexIndexDraw(vertices, faces[rows], material=material, name=name))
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
            import hashlib  # loading OpenSSL would slow the start of every program

            pixels = rgba_of(image)
            key = pixels.shape, hashlib.sha256(pixels.data).digest()
            if key not in self._by_content:
                self._by_content[key] = Texture(pixels)
            self._textures[id(image)] = self._by_content[key]
        return self._textures[id(image)]


def _backed_faces(meshes: list[Any]) -> list[Array]:
    """For each mesh, flags for the faces that lie back to back with one of any of them."""
    counts, backed = [len(mesh.faces) for mesh in meshes], None
    filled = [mesh for mesh in meshes if len(mesh.faces)]
    kinds = [mesh.visual.kind for mesh in filled if mesh.visual.kind]
    if kinds:
        starts = starts_of(np.array([len(mesh.vertices) for mesh in filled]))
        faces = np.concatenate([mesh.faces + start for mesh, start in zip(filled, starts, strict=True)])
        positions = np.concatenate([mesh.vertices for mesh in filled])
        with np.errstate(all="ignore"):
            if len(kinds) > 1 or "face" in kinds or may_be_backed(positions, faces, own_vertices=True):
                backed = back_to_back(positions, faces)
    flags = np.zeros(sum(counts), bool) if backed is None else backed
    return np.split(flags, np.cumsum(counts, dtype=int))[:-1]


def _path(path: Any, name: str, repairs: Repairs) -> Node:
    vertices = np.asarray(path.vertices)
    width = vertices.shape[-1]
    curves = [np.reshape(entity.discrete(vertices), (-1, width)) for entity in path.entities]
    counts = np.array([len(curve) for curve in curves], np.intp)
    positions = np.pad(np.concatenate([np.empty((0, width)), *curves]), ((0, 0), (0, 3 - width)))
    colors = None if path.colors is None else np.repeat(path.colors, counts, axis=0)
    indices, (positions, usable) = segments(counts[counts > 0]), repairs.positions(positions)
    indices = indices if usable is None else intact(indices, usable, 2)
    return VertexIndexDraw(
        positions, indices, colors=colors, material=_plain(colors), topology="lines", name=name
    )


def _plain(colors: Array | None) -> Material:
    if colors is None:
        return Material(GREY, double_sided=True)
    return Material(WHITE, double_sided=True, alpha_mode="blend" if (colors[:, 3:] < 255).any() else "auto")


def _or(value: Any, default: Any) -> Any:
    return default if value is None else value
