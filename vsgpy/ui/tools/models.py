"""The files in a scene, and what they offer in world space."""

from typing import NamedTuple

import numpy as np

from vsgpy.scene import Camera, Model, Node
from vsgpy.scene.arrays import Array, unit
from vsgpy.scene.world_visitor import WorldVisitor


class PlacedModel(NamedTuple):
    model: Model
    matrix: Array

    def cameras(self) -> list[tuple[str, Camera]]:
        return [(name, camera.moved(self.matrix)) for name, camera in self.model.cameras.items()]

    def up_at(self, point: Array) -> Array:
        assert self.model.georeference is not None
        return unit(self.matrix[:3, :3] @ self.model.georeference.up_at(self._local(point)))

    def describe(self, point: Array) -> str:
        assert self.model.georeference is not None
        return self.model.georeference.describe(self._local(point))

    def _local(self, point: Array) -> Array:
        return np.linalg.solve(self.matrix[:3, :3], point - self.matrix[:3, 3])


def models_in(scene: Node) -> list[PlacedModel]:
    finder = _Finder()
    finder.traverse(scene)
    return finder.found


class _Finder(WorldVisitor):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[PlacedModel] = []

    def visit_model(self, node: Model) -> bool:
        if np.linalg.det(self.matrix):
            self.found.append(PlacedModel(node, self.matrix))
        return False
