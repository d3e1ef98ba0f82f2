"""The draw of a scan."""

from collections.abc import Mapping

from vsgpy.scene.arrays import Array, corners_of, read_only
from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.vertices import Vertices


class PointCloud(VertexIndexDraw):
    """A draw of points that may be thinned. If it does not fit in the memory budget, it is paged in parts.

    It takes the arguments of a VertexIndexDraw. Pass `topology="points"`.
    """

    __slots__ = ("_framed",)

    @property
    def is_pageable(self) -> bool:
        """Whether it can be paged: it has only positions, colours and fields, and keeps its host copy."""
        return is_bare_cloud(self) and self.keep_host_copy and self.vertices.has_host_copy

    @property
    def framed(self) -> Array | None:
        """The (2, 3) box that cameras frame, for one part of a scan: that of the whole. An edit ends it."""
        version, box = getattr(self, "_framed", (None, None))
        return box if version == self.vertices.version else None

    @framed.setter
    def framed(self, box: Array | None) -> None:
        self._framed = self.vertices.version, box

    def bulk_box(self) -> Array | None:
        return super().bulk_box() if self.framed is None else self.framed

    def bulk_of(self, positions: Array) -> Array:
        return super().bulk_of(positions) if self.framed is None else corners_of(self.framed)


def is_bare_cloud(draw: VertexIndexDraw) -> bool:
    """Whether it is just points, with perhaps colours and fields."""
    is_plain = draw.index_count is None and draw.instances is None and draw.deformation is None
    only_colored = draw.vertices.layout.columns.keys() <= {"positions", "colors"}
    return draw.corners == 1 and draw.vertices.count > 0 and is_plain and only_colored


def vertices_about(
    origin: Array, offsets: Array, colors: Array | None, fields: Mapping[str, Array]
) -> Vertices:
    """From (n, 3) float32 offsets, and fields that it takes over without a copy."""
    vertices = Vertices(offsets, colors=colors)
    vertices.fields.reset(dict(fields), vertices.count)
    if origin.any():
        vertices.origin = read_only(origin.copy())
    return vertices
