"""From ufbx's scene to nodes, in the file's own unit and axes. It runs in the library's process."""

from typing import Any

import numpy as np
import ufbx

from vsgpy.io.fbx.animations import animations_of
from vsgpy.io.fbx.binding import keep_alive, matrix_of
from vsgpy.io.fbx.deformations import Deformers
from vsgpy.io.fbx.materials import Materials
from vsgpy.io.fbx.meshes import Meshes
from vsgpy.io.fbx.reader import Picture
from vsgpy.io.printable import plain, quoted
from vsgpy.io.repairs import Repairs, finite_rows
from vsgpy.io.source import CUT_SHORT, PLACEMENT_BYTES, Source
from vsgpy.scene import Group, Material, MatrixTransform, Model, Node, Switch, Unit

_UP_AXES = (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0)  # by CoordinateAxis
_IGNORED = {"cameras": "cameras", "lights": "lights", "line_curves": "curves", "nurbs_curves": "curves"}
_IGNORED |= {"constraints": "constraints", "cache_deformers": "vertex caches"}
_DAMAGE = {"TRUNCATED_ARRAY", "MISSING_GEOMETRY_DATA", "INDEX_CLAMPED", "BAD_BASE64_CONTENT"}


def convert(source: Source, data: bytes) -> tuple[Model, dict[Material, dict[str, Picture]]]:
    try:
        scene = ufbx.load_memory(
            data,
            file_format=ufbx.FileFormat.FBX,
            load_external_files=False,
            use_blender_pbr_material=True,
            inherit_mode_handling=ufbx.InheritModeHandling.COMPENSATE,  # so that matrices only multiply
        )
    except ufbx.TruncatedFileError:
        raise source.error("", "it ends in the middle of its data", CUT_SHORT) from None
    except ufbx.UnsupportedVersionError:
        raise source.error("", "its version of FBX is not supported", "Export it as FBX 2020") from None
    keep_alive(scene, *scene.elements)
    source.progress(0.3)
    materials = Materials(source, scene)
    model = _model(source, scene, materials)
    model.up, model.unit = _UP_AXES[scene.settings.axes.up], Unit.of(scene.settings.unit_meters)
    model.facts["format"] = (
        f"FBX {scene.metadata.version / 1000:g}, {'ASCII' if scene.metadata.ascii else 'binary'}"
    )
    model.facts["ignored"] = sorted({name for kind, name in _IGNORED.items() if len(getattr(scene, kind))})
    if len(scene.nurbs_surfaces):
        source.warn("loaded without its NURBS surfaces, which are not supported", "Export them as polygons")
    if faults := [each for each in scene.metadata.warnings if each.type.name in _DAMAGE]:
        cause = f"{sum(each.count for each in faults):,} values are missing or out of range"
        source.warn(f"{cause}: the first fault is {quoted(faults[0].description)}", "Export it again")
    return model, materials.pictures


def _model(source: Source, scene: Any, materials: Materials) -> Model:
    repairs, model = Repairs(), Model()
    source.claim(PLACEMENT_BYTES * len(scene.nodes), "nodes")
    transforms: dict[int, MatrixTransform] = {}
    nodes, misplaced = [scene.root_node], set[int]()
    for node in nodes:
        nodes += node.children
        if finite_rows(matrix := matrix_of(node.node_to_parent)) is not None:
            repairs.count("transform")
            matrix = np.eye(4)
            misplaced.add(node.typed_id)
        transforms[node.typed_id] = transform = MatrixTransform(matrix, name=plain(node.name))
        if not node.is_root:
            (model if node.parent.is_root else transforms[node.parent.typed_id]).add(transform)
            if node.parent.typed_id in misplaced:
                misplaced.add(node.typed_id)
    deformers = Deformers(
        source, repairs, Group([*model.children, transforms[scene.root_node.typed_id]]), transforms
    )
    meshes = Meshes(source, repairs, materials, deformers)
    for done, node in enumerate(nodes):
        if (
            node.mesh is not None
            and node.typed_id not in misplaced
            and (shape := meshes.of(node)) is not None
        ):
            if Deformers.is_skinned(node.mesh):  # its joints alone place it, so it must be under no transform
                model.add(_shown(node, Group([shape], name=plain(node.name))))
            elif node.has_geometry_transform:
                transforms[node.typed_id].add(
                    _shown(node, MatrixTransform(matrix_of(node.geometry_to_node), [shape]))
                )
            else:
                transforms[node.typed_id].add(_shown(node, shape))
        source.progress(0.3 + 0.5 * done / len(nodes))
    model.animations = animations_of(source, repairs, scene, transforms, deformers.morphs)
    repairs.report(source)
    return model


def _shown(node: Any, shape: Node) -> Node:
    if node.visible:
        return shape
    switch = Switch()
    switch.add(shape, enabled=False)
    return switch
