"""What must be known of a root tile before it is loaded. No picture is decoded for it."""

import math
from typing import NamedTuple

import numpy as np

from vsgpy.io.osgb.boxes import Assembled, Box, box_of_tile
from vsgpy.io.osgb.node_fields import parse
from vsgpy.io.osgb.primitives import assemble
from vsgpy.io.osgb.records import Detail, Mesh, NodeRecord
from vsgpy.io.osgb.spheres import Sphere
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array
from vsgpy.scene.matrices import largest_scale

_TRIANGLES_SAMPLED = 256
_PIXELS_AT_ONE_RADIUS = 2434  # the size of a sphere seen from that far, at 1920 x 1080 and 60 degrees


class Scan(NamedTuple):
    """Sizes on screen are of `sphere`, in pixels.

    sphere: None if the tile is empty, or if only its pages could tell
    pixels_per_texel: times the side of its textures, the size at which a texel covers a pixel; 0 if it has none
    refines_at: the size from which it shows more than its coarsest inline content
    triangles: in that content
    box: round that content, for cameras to frame
    """

    sphere: Sphere | None
    pixels_per_texel: float
    refines_at: float
    triangles: int
    box: Box | None

    @property
    def is_empty(self) -> bool:
        return self.sphere is None and self.refines_at == math.inf


def scan(source: Source) -> Scan:
    root = parse(source)
    radius = root.sphere.radius if root.sphere else 0.0
    surface, uv_surface, refines_at, count = 0.0, 0.0, math.inf, 0
    assembled: Assembled = {}
    waiting = [(root, 1.0)]
    while waiting:
        record, scale = waiting.pop()
        if record.hidden:
            continue
        children = record.children
        if record.matrix is not None:
            scale *= largest_scale(record.matrix)
        if (mesh := record.mesh) is not None:
            assembled[mesh] = assemble(source, mesh.sets, mesh.positions)
            triangles = assembled[mesh].get("triangles")
            if triangles is not None:
                area, uv_area = _areas(mesh, triangles)
                surface, uv_surface = surface + area * scale * scale, uv_surface + uv_area
                count += len(triangles)
        if record.detail is not None and record.detail.slots:
            children = [slot.child for slot in record.detail.coarsest() if slot.child is not None]
            refines_at = min(refines_at, _refinement(record, record.detail, scale, radius))
        waiting += [(child, scale) for child in children]
    density = 2 * radius * math.sqrt(uv_surface / surface) if surface > 0 else 0.0
    return Scan(
        root.sphere,
        density if math.isfinite(density) else 0.0,
        refines_at,
        count,
        box_of_tile(source, root, assembled),
    )


def _refinement(record: NodeRecord, detail: Detail, scale: float, root_radius: float) -> float:
    """The root's size on screen when this LOD first shows something that a reduced root would lack."""
    coarsest = detail.coarsest()
    if record.sphere is None or any(slot.file_name for slot in coarsest):
        return 0.0
    finer = [slot for slot in detail.slots if slot not in coarsest]
    if detail.metric == "pixels":
        size, reach = min((slot.low for slot in finer), default=math.inf), record.sphere.radius * scale
    else:
        size, reach = _PIXELS_AT_ONE_RADIUS, max((slot.high for slot in finer), default=0.0) * scale
    return max(size * root_radius / reach, 0.0) if reach > 0 and root_radius > 0 else math.inf


def _areas(mesh: Mesh, triangles: Array) -> tuple[float, float]:
    """Twice the area of its triangles, in space and in its texture, estimated from some of them."""
    uvs = next(iter(mesh.uvs.values()), None)
    if uvs is None or len(uvs) < len(mesh.positions):
        return 0.0, 0.0
    step = len(triangles) // _TRIANGLES_SAMPLED + 1
    corners = triangles[::step].T
    points = np.concatenate([mesh.positions[corners], uvs[corners][..., :2]], axis=2, dtype=np.float64)
    (x, y, z, u, v), (next_x, next_y, next_z, next_u, next_v) = (points[1:] - points[0]).transpose(0, 2, 1)
    areas = np.hypot(np.hypot(y * next_z - z * next_y, z * next_x - x * next_z), x * next_y - y * next_x)
    return step * float(areas.sum()), step * float(np.abs(u * next_v - v * next_u).sum())
