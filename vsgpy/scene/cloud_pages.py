"""The paged form of a PointCloud that is in host memory. Only the nodes that a view asks for are ever sorted."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from vsgpy.runs import slices
from vsgpy.scene.arrays import Array
from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.group import Group
from vsgpy.scene.lod import PagedLOD
from vsgpy.scene.node import Node
from vsgpy.scene.octree import Pile, Sample, page_lod
from vsgpy.scene.point_cloud import PointCloud, vertices_about


def paged_form(cloud: PointCloud) -> PagedLOD:
    """For a cloud with at least one point. It is good until the cloud is edited."""
    vertices = cloud.vertices
    root = _Rows(cloud)
    root.count, root.box, root.is_root = vertices.count, vertices.local_box(), True
    return page_lod(_Page(root, 0), root.box + vertices.origin, None, cloud.bulk_box())


class _Rows(Pile):
    """Row numbers. Positions and boxes are relative to the cloud's origin."""

    def __init__(self, cloud: PointCloud) -> None:
        super().__init__()
        self.cloud, self.is_root = cloud, False
        self._pieces: list[Array] = []
        self._lock = threading.Lock()
        self._parts: tuple[list[Sample], list[Self]] | None = None

    def new(self) -> Self:
        return type(self)(self.cloud)

    def store(self, points: Array) -> None:
        self._pieces.append(points)

    def drain(self) -> Iterator[Array]:
        if self.is_root:
            return (np.arange(run.start, run.stop, dtype=np.uint32) for run in slices(self.count))
        rows = np.concatenate(self._pieces)
        self._pieces = [rows]  # kept until the split has succeeded, since a page that fails is tried again
        return (rows[run] for run in slices(self.count))

    def columns_of(self, points: Array) -> Array:
        words = self.cloud.vertices.packed.take(points, axis=0)
        return np.ascontiguousarray(words.view(np.float32)[:, :3].T, np.float64)

    def parts(self) -> tuple[list[Sample], list[Self]]:
        with self._lock:
            if self._parts is None:
                self._parts, self._pieces = self.split(self.is_root), []
            return self._parts


@dataclass(frozen=True)
class _Page:
    node: _Rows
    number: int

    def __call__(self) -> Node:
        samples, children = self.node.parts()
        cloud, (rows, gap) = self.node.cloud, samples[self.number]
        origin, colors = cloud.vertices.origin, cloud.colors
        vertices = vertices_about(
            origin,
            cloud.vertices.local_positions()[rows],
            None if colors is None else colors[rows],
            {name: values[rows] for name, values in cloud.fields.items()},
        )
        draw = VertexIndexDraw(vertices, material=cloud.material, topology="points")
        if self.number + 1 < len(samples):
            below = [_Page(self.node, self.number + 1)]
        else:
            below = [_Page(child, 0) for child in children]
        return Group([draw, *(page_lod(page, page.node.box + origin, gap) for page in below)])

    def __str__(self) -> str:
        return f"part of {self.node.cloud!r}"
