"""The distinct render states of a compiled scene, with what the array code asks of them as columns."""

import numpy as np

from vsgpy.compile.interface import MOST_TEXTURE_BINDINGS
from vsgpy.compile.maps import Map
from vsgpy.compile.registry import Registry
from vsgpy.compile.render_state import SIZED_IN_SCENE, TRANSMITS, RenderState
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import column


class RenderStates(Registry[RenderState]):
    maps: Array = column(np.int64, MOST_TEXTURE_BINDINGS, fill=-1)  # their ids on the device
    phase: Array = column(np.int64)
    custom: Array = column(bool)  # it has a user's shader
    plain: Array = column(bool)
    follows_vertex_alpha: Array = column(bool)
    wireframe: Array = column(bool)
    sizes_points_in_scene: Array = column(bool)
    casts_shadows: Array = column(bool)
    perforated: Array = column(bool)  # its maps decide where it casts them
    form: Array = column(np.int8)
    clipped: Array = column(bool)
    annotation: Array = column(bool)
    has_edges: Array = column(bool)
    arc_steps: Array = column(np.int64)

    def __init__(self, device_maps: Registry[Map]) -> None:
        super().__init__()
        self._device_maps = device_maps

    def describe(self, ids: Array, states: list[RenderState]) -> None:
        """Fill in rows that are new. Each is a user of its maps until it is forgotten."""
        self.phase[ids] = [state.phase for state in states]
        self.custom[ids] = [state.shader is not None for state in states]
        self.plain[ids] = [state.is_plain for state in states]
        self.follows_vertex_alpha[ids] = [state.follows_vertex_alpha for state in states]
        self.casts_shadows[ids] = [state.casts_shadows for state in states]
        self.perforated[ids] = [
            bool((state.alpha or state.layers & TRANSMITS) and state.maps.by_binding) for state in states
        ]
        self.sizes_points_in_scene[ids] = [state.points & SIZED_IN_SCENE for state in states]
        self.wireframe[ids] = [state.wireframe for state in states]
        self.form[ids] = [state.form for state in states]
        self.clipped[ids] = [state.clip_planes > 0 for state in states]
        self.annotation[ids] = [state.annotation for state in states]
        self.has_edges[ids] = [state.has_edges for state in states]
        self.arc_steps[ids] = [state.arc_steps for state in states]
        used = [
            (number, binding, item)
            for number, state in zip(ids.tolist(), states, strict=True)
            for binding, item in enumerate(state.maps.by_binding)
            if item
        ]
        if used:
            numbers, bindings, maps = zip(*used, strict=True)
            self.maps[numbers, bindings] = self._device_maps.acquire(maps)[0]

    def forget(self, ids: Array) -> None:
        maps = self.maps[ids]
        self._device_maps.release(maps[maps >= 0])
        super().forget(ids)
