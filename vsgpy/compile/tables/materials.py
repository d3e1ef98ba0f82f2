"""The materials of a compiled scene.

A material instance is a material under some inherited state, with a draw's deformation if it has one, and its
vertices if they are under a colour scale. It comes apart into three. Its factors are attributes of each row. What
the attributes have no room for is a record in the material table, which each row points to. Neither splits a batch;
only its render state does.
"""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.compile.coloring import coloring_of
from vsgpy.compile.interface import (
    FACTORS,
    MATERIAL_WORDS,
    MOST_TEXTURE_BINDINGS,
    Record,
    pack_materials,
    record_of,
)
from vsgpy.compile.registry import Registry
from vsgpy.compile.render_state import SIZED_IN_SCENE, TRANSMITS, RenderState, render_state_of
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.tables.device_table import DeviceTable
from vsgpy.compile.tables.poses import Poses
from vsgpy.errors import DeviceError
from vsgpy.gpu.types import Array, BufferUsage
from vsgpy.memory.columns import column, distinct
from vsgpy.scene import ClipPlane, ColorScale, Deformation, Material, Vertices
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.state_group import Form, State

MaterialInstance = tuple[Material | None, State, Deformation | None, Vertices | None]

DEFAULT_MATERIAL = Material()


class MaterialEdits(NamedTuple):
    """The instances in which each part changed."""

    factors: Array
    record: Array
    state: Array
    holes: Array  # those in which a map may make some, and those that a clip plane now cuts elsewhere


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


class Records(Registry[Record]):
    uploaded: Array = column(bool)


class Materials(Registry[MaterialInstance]):
    factors: Array = column(np.float32, FACTORS)
    record: Array = column(np.int64, fill=-1)  # most need none
    state: Array = column(np.int64, fill=-1)
    pose: Array = column(np.int64, fill=-1)

    def __init__(self, resources: DeviceResources) -> None:
        super().__init__()
        self.states, self.poses = RenderStates(), Poses()
        self.on_device = DeviceTable(resources, BufferUsage.STORAGE, (4 * MATERIAL_WORDS,))
        self.glows = False  # whether any is emissive. If none is, no shader spends anything on it
        self.any_transmit = self.any_annotation = False
        self.needs_companions = False  # see companions.py
        self.scaled: dict[int, tuple[ColorScale, Vertices]] = {}  # the instances that a scale colours
        self.scaled_version = 0  # it goes on whenever those, or their fields, change
        self._info = resources.device.info
        self._records, self._maps = Records(), resources.textures.registry
        self._readers: dict[object, set[int]] = {}  # a texture's alpha decides whether it blends
        self._read_by: dict[int, list[object]] = {}
        self._log = ChangeLog(self._readers)

    @property
    def has_edits(self) -> bool:
        return bool(self._log.edits)

    def add(self, keys: Sequence[MaterialInstance]) -> Array:
        """Their ids, each with one more user."""
        ids, new, new_keys = self.acquire(keys)
        if len(new):
            self._resolve(new)
            if deformed := [(n, key[2]) for n, key in zip(new.tolist(), new_keys, strict=True) if key[2]]:
                numbers, deformations = zip(*deformed, strict=True)
                self.pose[list(numbers)] = self.poses.add(deformations)
        return ids

    def apply_edits(self) -> MaterialEdits:
        edited, recut = set[int](), set[int]()
        for subject in self._log.take():
            (recut if isinstance(subject, ClipPlane) else edited).update(self._readers.get(subject, ()))
        cut = np.fromiter(recut, np.intp, len(recut))
        self._records.uploaded[self.record[cut]] = False
        ids = np.array(sorted(edited), np.intp)
        factors, records, states = self.factors[ids], self.record[ids], self.state[ids]
        self._unwatch(ids)
        self._resolve(ids)
        self._records.release(records[records >= 0])
        self.states.release(states)
        recoloured = (self.factors[ids] != factors).any(axis=1)
        changes = recoloured, self.record[ids] != records, self.state[ids] != states
        holes = ids[self.states.perforated[self.state[ids]]]
        return MaterialEdits(
            ids[changes[0]],
            ids[changes[1]],
            ids[changes[2]],
            distinct(np.append(holes, cut)) if recut else holes,
        )

    def sweep(self) -> None:
        if len(dead := self.unused()):
            self._unwatch(dead)
            for table, ids in (
                (self.states, self.state),
                (self._records, self.record),
                (self.poses, self.pose),
            ):
                table.release(ids[dead][ids[dead] >= 0])
            self.forget(dead)
            self.poses.sweep()
            self._notice_glow()
        if len(dead := self.states.unused()):
            maps = self.states.maps[dead]
            self._maps.release(maps[maps >= 0])
            self.states.forget(dead)
            self._notice_states()
            self.any_transmit = self.any_transmit and any(
                state.layers & TRANSMITS for state in self.states.ids
            )
        if self._records.size:
            self._records.forget(self._records.unused())

    def planes_in(self, record: int) -> tuple[ClipPlane, ...]:
        return self._records.keys[record][3]

    def point_widths(self, ids: Array) -> Array:
        """In pixels or in scene units, as each one's state says."""
        widths: Array = self.factors[ids, 7]
        return widths

    def fit_capacity(self) -> None:
        self.on_device.fit(self._records.size)

    def upload(self) -> None:
        """Queue the upload of new records. Call `fit_capacity` first."""
        records = self._records
        if records.size and len(new := np.flatnonzero(records.live > records.uploaded)):
            self.on_device.write(0, new, pack_materials(records.keys_of(new)))
            records.uploaded[new] = True

    def _resolve(self, ids: Array) -> None:
        factors, states, records = [], [], {}
        for number, (own, inherited, deformation, vertices) in zip(
            ids.tolist(), self.keys_of(ids), strict=True
        ):
            material = inherited.override_material or own or inherited.material or DEFAULT_MATERIAL
            self._read_by[number] = [material] if material.texture is None else [material, material.texture]
            material, coloring = _with_inherited_points(material, inherited), None
            if vertices is not None:
                self._read_by[number] += vertices, vertices.fields
                if coloring := coloring_of(material, inherited, vertices):
                    material, self.scaled[number] = coloring.material, (coloring.scale, vertices)
                    self.scaled_version += 1
            factors.append(_settings(material, inherited))
            states.append(
                render_state_of(material, inherited, deformation, self._info.limits.max_textures, coloring)
            )
            planes = inherited.clip_planes[: states[-1].clip_planes]
            self._read_by[number] += planes
            if coloring:
                records[number] = record_of(material, planes, coloring.mapping)
            elif states[-1].tabled or states[-1].layers or planes:
                records[number] = record_of(material, planes)
            for subject in self._read_by[number]:
                self._readers.setdefault(subject, set()).add(number)
        values = np.array(factors).reshape(-1, FACTORS + 1)
        values[:, :3] = srgb_to_linear(values[:, :3])
        values[:, 8:11] = srgb_to_linear(values[:, 8:11]) * values[:, FACTORS:]
        self.factors[ids], self.record[ids] = values[:, :FACTORS], -1
        if records:
            self.record[list(records)] = self._records.acquire(list(records.values()))[0]
        self.state[ids], new, new_states = self.states.acquire(states)
        if new_states:
            self._describe_states(new, new_states)
        self._notice_glow()

    def _describe_states(self, ids: Array, states: list[RenderState]) -> None:
        self.states.phase[ids] = [state.phase for state in states]
        self.states.custom[ids] = [state.shader is not None for state in states]
        self.states.plain[ids] = [state.is_plain for state in states]
        self.states.follows_vertex_alpha[ids] = [state.follows_vertex_alpha for state in states]
        self.states.casts_shadows[ids] = [state.casts_shadows for state in states]
        self.states.perforated[ids] = [
            bool((state.alpha or state.layers & TRANSMITS) and state.maps.by_binding) for state in states
        ]
        self.states.sizes_points_in_scene[ids] = [state.points & SIZED_IN_SCENE for state in states]
        self.states.wireframe[ids] = [state.wireframe for state in states]
        self.states.form[ids] = [state.form for state in states]
        self.states.clipped[ids] = [state.clip_planes > 0 for state in states]
        self.states.annotation[ids] = [state.annotation for state in states]
        self.states.has_edges[ids] = [state.has_edges for state in states]
        self.states.arc_steps[ids] = [state.arc_steps for state in states]
        self._notice_states()
        if self.states.clipped[ids].any() and "clip distance" not in self._info.features:
            raise DeviceError(f"{self._info.name} cannot draw with clip planes")
        self.any_transmit |= any(state.layers & TRANSMITS for state in states)
        used = [
            (number, binding, item)
            for number, state in zip(ids.tolist(), states, strict=True)
            for binding, item in enumerate(state.maps.by_binding)
            if item
        ]
        if used:
            numbers, bindings, maps = zip(*used, strict=True)
            self.states.maps[numbers, bindings] = self._maps.acquire(maps)[0]

    def _notice_states(self) -> None:
        states = self.states
        self.any_annotation = bool(states.annotation.any())
        self.needs_companions = bool(states.clipped.any() or states.has_edges.any() or states.arc_steps.any())

    def _notice_glow(self) -> None:
        self.glows = bool(self.factors[: self.size, 8:11].any())

    def _unwatch(self, ids: Array) -> None:
        for number in ids.tolist():
            self.scaled_version += self.scaled.pop(number, None) is not None
            for subject in self._read_by.pop(number):
                self._readers[subject].remove(number)
                if not self._readers[subject]:
                    del self._readers[subject]


def _with_inherited_points(material: Material, state: State) -> Material:
    if state.point_size is None and state.point_diameter is None and state.round_points is None:
        return material
    material = copy.copy(material)
    if state.point_size or state.point_diameter:
        material.point_size, material.point_diameter = state.point_size or 1, state.point_diameter
    if state.round_points is not None:
        material.round_points = state.round_points
    return material


def _settings(material: Material, state: State) -> tuple[float, ...]:
    """The factors, with colours still in sRGB, and then the emissive strength."""
    size = material.point_size * (point_scale := state.point_scale)
    size = min(max(size, 1), 64) if material.point_diameter is None else material.point_diameter * point_scale
    if state.form >= Form.EDGES:
        size = material.line_width or 1
    surface = material.metallic, material.roughness, material.alpha_cutoff, size
    return (
        *material.color,
        *surface,
        *material.emissive[:3],
        material.normal_scale,
        material.emissive_strength,
    )
