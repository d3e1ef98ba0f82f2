"""Keeping the files of a window in one frame, in whatever order they arrive."""

from collections.abc import Callable, Sequence

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.geo.site import File, Site
from vsgpy.scene import Group, MatrixTransform, Model, Node, Volume
from vsgpy.scene.arrays import Array
from vsgpy.ui.tools.models import PlacedModel, models_in


class Arrangement:
    """What `scene` holds before the first file arrives is the caller's, and never moves.

    extent: gives the (2, 3) box of the scene as it is drawn
    """

    def __init__(self, scene: Group, extent: Callable[[], Array | None]) -> None:
        self._scene, self._extent = scene, extent
        self._site: Site | None = None
        self._terrain: PlacedModel | None = None  # the caller's
        self._loose: dict[
            File, Node
        ] = {}  # as each is shown, until a survey or a tileset tells where they belong

    @property
    def up(self) -> tuple[float, ...] | None:
        """Of the terrain that has arrived, unless the caller's scene has its own."""
        return self._site.up if self._site and self._terrain is None else None

    def expect(self, files: Sequence[File], on_failure: Callable[[str], object]) -> None:
        """Take note of the files that arrive together, and move the loose ones that they explain."""
        site = self._site = self._site or self._started()
        site.survey(files)
        if any(file.reference for file in files):
            for file, old in [each for each in self._loose.items() if self._scene.count(each[1])]:
                try:
                    node = self.node_for(file)
                except LoadError as error:
                    on_failure(str(error))
                    continue
                if node is not old:
                    self._scene.remove(old)
                    self._scene.add(node)

    def node_for(self, file: File) -> Node:
        """What to attach to the scene. It may take seconds, and raises LoadError."""
        assert self._site is not None
        node: Node = self._site.place(file)
        if self._terrain is not None and self._site.reference is not None:
            return MatrixTransform(self._terrain.matrix, [node])
        if file.reference is None and (node is file.model or self._site.reference is None):
            self._loose[file] = node
        return node

    def _started(self) -> Site:
        site = Site()
        if (box := self._extent()) is not None:
            self._terrain = next((each for each in models_in(self._scene) if each.model.georeference), None)
            model, matrix = self._terrain or (Model(self._scene.children), np.eye(4))
            site.start_from(
                File(model.name or "the scene", model, Volume.of_box(box).box(np.linalg.inv(matrix)))
            )
        return site
