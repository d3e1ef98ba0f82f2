"""The box round a root tile. Its sphere is as high as it is wide, so that says little of where the ground is."""

from collections import deque

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.osgb.node_fields import parse
from vsgpy.io.osgb.primitives import assemble
from vsgpy.io.osgb.records import Detail, Mesh, NodeRecord
from vsgpy.io.source import Source
from vsgpy.scene import Volume
from vsgpy.scene.arrays import Array, all_finite, box_of
from vsgpy.scene.draw import Topology

Box = tuple[float, ...]  # the least x, y and z, then the greatest
Assembled = dict[Mesh, dict[Topology, Array]]

_MOST_FILES = 16  # read for a root that holds no mesh of its own, and only names other files
_UNMOVED = np.eye(4)


def box_of_tile(source: Source, root: NodeRecord, assembled: Assembled) -> Box | None:
    """Round its coarsest content. Where that is in a file that is not read, the sphere of its LOD stands in.

    assembled: the primitives of those meshes that have been through `assemble` already
    """
    parts: list[Array] = []
    waiting, files_left = deque([(source, root, _UNMOVED)]), _MOST_FILES
    while waiting:
        source, record, above = waiting.popleft()
        if record.hidden:
            continue
        matrix, children = above if record.matrix is None else above @ record.matrix, record.children
        if record.mesh is not None:
            parts += _mesh_boxes(source, record.mesh, matrix, assembled)
        if record.detail is not None:
            slots = [slot for slot in record.detail.slots if slot.file_name or _has_content(slot.child)]
            coarsest = Detail(record.detail.metric, slots).coarsest()
            children = [slot.child for slot in coarsest if slot.child is not None]
            for name in (slot.file_name for slot in coarsest if slot.child is None):
                files_left -= 1
                if files_left >= 0 and (page := _page(source, name, record.detail.database_path)):
                    waiting.append((*page, matrix))
                elif record.sphere is not None:
                    parts.append(Volume(*record.sphere).box(above))
        waiting += [(source, child, matrix) for child in children]
    if not parts or not all_finite(box := box_of(np.concatenate(parts))):
        return None
    return tuple(box.ravel().tolist())


def _has_content(record: NodeRecord | None) -> bool:
    return record is not None and record.sphere is not None


def _mesh_boxes(source: Source, mesh: Mesh, matrix: Array, assembled: Assembled) -> list[Array]:
    used = np.zeros(len(mesh.positions), bool)
    try:
        for indices in (assembled.get(mesh) or assemble(source, mesh.sets, mesh.positions)).values():
            used[indices] = True
    except LoadError:  # the pager reports it, if the mesh is ever wanted
        return []
    points = mesh.positions if used.all() else mesh.positions[used]
    if not all_finite(points):
        points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return []
    return [box_of(points if matrix is _UNMOVED else points @ matrix[:3, :3].T + matrix[:3, 3])]


def _page(source: Source, name: str, database_path: str) -> tuple[Source, NodeRecord] | None:
    for spelling in [f"{database_path}/{name}", name] if database_path else [name]:
        try:
            page = source.linked(spelling.replace("\\", "/"))
            return page, parse(page)
        except LoadError:
            continue
    return None
