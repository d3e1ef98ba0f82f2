"""Moving a window's camera, with the controls and the up that suit the files in its scene."""

from functools import cached_property

import numpy as np

from vsgpy.app.viewer import Viewer
from vsgpy.compile import Context
from vsgpy.scene import Node
from vsgpy.scene.arrays import Array, unit
from vsgpy.scene.viewpoints import FOV_Y, framing
from vsgpy.ui.controls import OrbitControls
from vsgpy.ui.terrain_controls import TerrainControls
from vsgpy.ui.tools.data_space import DataSpace
from vsgpy.ui.tools.models import PlacedModel, models_in
from vsgpy.ui.tools.up_axis import next_up


class Navigation:
    """`models`, `space` and `controls` need a walk of the scene, so each waits until an event asks for it.

    up_is_given: the root's up is the user's choice, so no file changes it
    """

    def __init__(self, viewer: Viewer, context: Context, root: Node, up_is_given: bool) -> None:
        self._viewer, self._context, self._view, self._root = viewer, context, context.view, root
        self._up_is_fixed = self._up_is_given = up_is_given
        self._own_up: Array | None = None  # from before `turn_up`
        self._models_found_in: object = None

    @cached_property
    def models(self) -> list[PlacedModel]:
        self._models_found_in = self.scene_version
        return models_in(self._root)

    @cached_property
    def space(self) -> DataSpace:
        return DataSpace(self._root, self.models, self._up_is_fixed)

    @cached_property
    def controls(self) -> OrbitControls:
        if self.space.terrain is None:
            return OrbitControls(self._viewer, self._view)
        return TerrainControls(self._viewer, self._view, lambda point: self.space.up_at(point))

    @property
    def scene_version(self) -> object:
        scene = self._context.scene
        return scene and (scene.structure, scene.revision)

    def follow_models(self) -> None:
        """The program may have added, moved or removed one, and with it the unit and the map coordinates."""
        if "models" not in vars(self) or self._models_found_in == self.scene_version:
            return
        old = vars(self).pop("models")
        was_terrain = "space" in vars(self) and self.space.terrain is not None
        if [(model, matrix.tobytes()) for model, matrix in old] != [
            (model, matrix.tobytes()) for model, matrix in self.models
        ]:
            vars(self).pop("space", None)
            if was_terrain != (self.space.terrain is not None):
                vars(self).pop("controls", None)

    def refit(self) -> None:
        """To the files and the up that there are now."""
        for stale in "models", "space", "controls":
            vars(self).pop(stale, None)

    def take_files_up(self, up: tuple[float, ...] | None) -> None:
        """Unless the user has chosen another."""
        if not self._up_is_fixed and up is not None:
            self._root.up, self._own_up = up, None

    def turn_up(self, over: bool) -> Array:
        """To the next axis, or with `over` upside down. Return the new up."""
        before, orbit = unit(self._root.up), self.controls.orbit()
        own = self._own_up = before if self._own_up is None else self._own_up
        self._root.up = after = -before if over else next_up(before, own)
        self._up_is_fixed = self._up_is_given or not np.allclose(after, own)
        if self._view.camera is not None:
            self._view.camera = orbit.stood_up(before, after).clear_of(self._context.extent()).camera
        return after

    def frame_everything(self) -> None:
        self._view.camera = None

    def frame_box(self, box: Array) -> None:
        """From the same side as before. The box's middle becomes the orbit's centre."""
        old = self._context.camera()
        _, upward, backward = old.rotation
        camera = framing(box, backward, upward, self._context.aspect, old.fov_y or FOV_Y, old.is_orthographic)
        self._view.camera = camera
        self.controls.centre_ahead(float((camera.eye - box.mean(axis=0)) @ backward))
