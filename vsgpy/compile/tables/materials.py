"""The materials of a compiled scene.

A material instance is a material in some Scope of inherited state, with a draw's deformation if it has one, and its
vertices if they are under a colour scale. It comes apart into three. Its factors are attributes of each row. What
the attributes have no room for is a record in the material table, which each row points to. Neither splits a batch;
only its render state does.
"""

import copy
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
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
from vsgpy.compile.placements import Placement, Scope
from vsgpy.compile.registry import Registry
from vsgpy.compile.render_state import SIZED_IN_SCENE, TRANSMITS, RenderState, render_state_of
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.tables.device_table import DeviceTable
from vsgpy.compile.tables.poses import Poses
from vsgpy.errors import DeviceError
from vsgpy.gpu.types import Array, BufferUsage
from vsgpy.memory.columns import column, distinct
from vsgpy.scene import ClipPlane, ColorScale, Deformation, Material, Texture, VertexIndexDraw, Vertices
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.draw import gather
from vsgpy.scene.fields import Fields
from vsgpy.scene.material import COLORS, FACTOR
from vsgpy.scene.state_group import Form, State

MaterialInstance = tuple[Material | None, Scope, Deformation | None, Vertices | None]

DEFAULT_MATERIAL = Material()

_ONLY_MATERIAL = "only material"  # news of a Scope that is nothing to a draw with a material of its own
_NONE = np.empty(0, np.intp)
_plain_factors = attrgetter("_metallic", "_roughness", "_normal_scale", "_emissive_strength")


class MaterialEdits(NamedTuple):
    """The instances in which each part changed."""

    factors: Array
    record: Array
    state: Array
    holes: Array  # those in which a map may make some, and those that a clip plane now cuts elsewhere
    scope: Array  # those that inherit another state


class _Look(NamedTuple):
    """What a material comes to under some state, but for its colour and the factors that no state changes."""

    state: RenderState
    record: Record | None
    scale: ColorScale | None
    alpha_cutoff: float
    width: float  # of its points or lines
    reads: tuple[object, ...]  # all that it was worked out from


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
    source: Array = column(
        object, fill=None
    )  # the Material that wins: an override, its own or an inherited one
    color_slot: Array = column(np.int32)  # of that, in COLORS
    has_alpha: Array = column(bool)
    is_scaled: Array = column(bool)
    is_recolored: Array = column(bool)  # since the last `apply_edits`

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
        self._read_by: dict[int, tuple[object, ...]] = {}
        self._log = ChangeLog(self._readers, (Material, Texture, Vertices, Fields, ClipPlane))
        self._seen_clock, self._any_recolored = COLORS.clock, False

    @property
    def has_edits(self) -> bool:
        if self._log.edits or self._any_recolored:
            return True
        return COLORS.clock != self._seen_clock and bool(self._recolored()[0].any())

    def take_colors(self) -> None:
        """Mark those whose colours have been written since the last call."""
        if COLORS.clock != self._seen_clock:
            recolored, clock = self._recolored()
            if recolored.any():
                self.is_recolored[: self.size] |= recolored
                self._any_recolored = True
            self._seen_clock = clock

    def add_for(self, draws: Sequence[VertexIndexDraw], placements: Sequence[Placement]) -> Array:
        """`add` the instances of placed draws."""
        scopes: list[Scope] = list(map(attrgetter("scope"), placements))
        scaled: list[Vertices | None] = [None] * len(draws)
        if any(scope.state.has_scale for scope in set(scopes)):
            scaled = [
                draw.vertices if scope.state.has_scale else None
                for draw, scope in zip(draws, scopes, strict=True)
            ]
        return self.add(
            list(zip(gather(draws, "material"), scopes, gather(draws, "deformation"), scaled, strict=True))
        )

    def set_state(self, scope: Scope, state: State) -> None:
        """Its instances follow in the next `apply_edits`. It must neither gain nor lose a colour scale."""
        if state != scope.state:
            is_only_material = state._replace(material=scope.state.material) == scope.state
            scope.state = state
            self._log.note(scope, _ONLY_MATERIAL if is_only_material else "state")

    def own_and_inherited(self, number: int) -> tuple[Material | None, State]:
        own, scope = self.keys[number][:2]
        return own, scope.state

    def add(self, keys: Sequence[MaterialInstance]) -> Array:
        """Their ids, each with one more user."""
        ids, new, new_keys = self.acquire(keys)
        if len(new):
            if deformed := [(n, key[2]) for n, key in zip(new.tolist(), new_keys, strict=True) if key[2]]:
                numbers, deformations = zip(*deformed, strict=True)
                self.pose[list(numbers)] = self.poses.add(deformations)
            self._resolve(new)
            self._notice_glow()
        return ids

    def apply_edits(self) -> MaterialEdits:
        """Colours and plain factors are array work. Only another kind of edit has an instance resolved again."""
        restyled, rescaled, cut, rescoped = self._take_log()
        self._records.uploaded[self.record[cut]] = False
        recolored = np.flatnonzero(self.is_recolored[: self.size]) if self._any_recolored else _NONE
        self.is_recolored[recolored] = self._any_recolored = False
        ids = distinct(np.concatenate([restyled, rescaled, recolored]))
        factors, records, states = self.factors[ids], self.record[ids], self.state[ids]
        if len(recolored):
            had_alpha = self.has_alpha[recolored]
            self._read_colors(recolored)
            restyled = distinct(np.append(restyled, recolored[self.has_alpha[recolored] != had_alpha]))
        if len(rescaled):
            self._read_factors(rescaled)
        if len(restyled):
            old_records, old_states = self.record[restyled], self.state[restyled]
            self._unwatch(restyled)
            self._resolve(restyled)
            self._records.release(old_records[old_records >= 0])
            self.states.release(old_states)
        if len(restyled) or len(rescaled):
            self._notice_glow()
        holes = restyled[self.states.perforated[self.state[restyled]]]
        return MaterialEdits(
            ids[(self.factors[ids] != factors).any(axis=1)],
            ids[self.record[ids] != records],
            ids[self.state[ids] != states],
            distinct(np.append(holes, cut)) if len(cut) else holes,
            rescoped,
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

    def _recolored(self) -> tuple[Array, int]:
        return COLORS.written_since(self._seen_clock, self.color_slot[: self.size])

    def _take_log(self) -> list[Array]:
        """The instances to resolve again; and those with new plain factors, moved clip planes and a new state."""
        restyled, rescaled, cut, rescoped = list[int](), list[int](), list[int](), list[int]()
        for subject, changes in self._log.take().items():
            readers, only = self._readers.get(subject, ()), next(iter(changes)) if len(changes) == 1 else None
            if only == FACTOR:
                rescaled += readers
            elif only == _ONLY_MATERIAL:
                rescoped += (number for number in readers if self.keys[number][0] is None)
            elif isinstance(subject, Scope):
                rescoped += readers
            else:
                (cut if isinstance(subject, ClipPlane) else restyled).extend(readers)
        return [distinct(np.array(each, np.intp)) for each in (restyled + rescoped, rescaled, cut, rescoped)]

    def _resolve(self, ids: Array) -> None:
        known: dict[tuple[object, ...], int] = {}
        looks, choices, sources = list[_Look](), list[int](), list[Material]()
        for number, (own, scope, deformation, vertices) in zip(ids.tolist(), self.keys_of(ids), strict=True):
            inherited = scope.state
            material = inherited.override_material or own or inherited.material or DEFAULT_MATERIAL
            choice = known.setdefault((material, inherited, deformation, vertices), len(looks))
            if choice == len(looks):
                looks.append(self._look_of(material, inherited, deformation, vertices))
            self._watch(number, looks[choice], scope, vertices)
            choices.append(choice)
            sources.append(material)
        picks = np.array(choices)
        states, records, scales, cutoffs, widths, _ = zip(*looks, strict=True)
        self.source[ids] = np.fromiter(sources, object, len(ids))
        self.color_slot[ids] = list(map(attrgetter("color_slot"), sources))
        self.is_scaled[ids] = np.array([scale is not None for scale in scales])[picks]
        self.factors[ids, 6:8] = np.array([cutoffs, widths]).T[picks]
        self._read_colors(ids)
        self._read_factors(ids)
        self.record[ids] = -1
        if any(records):
            tabled = [index for index, choice in enumerate(choices) if records[choice]]
            self.record[ids[tabled]] = self._records.acquire([records[choices[index]] for index in tabled])[0]
        self.state[ids], new, new_states = self.states.acquire([states[choice] for choice in choices])
        if new_states:
            self._describe_states(new, new_states)

    def _look_of(
        self, material: Material, inherited: State, deformation: Deformation | None, vertices: Vertices | None
    ) -> _Look:
        reads: tuple[object, ...] = (material,) if material.texture is None else (material, material.texture)
        material, coloring = _with_inherited_points(material, inherited), None
        if vertices is not None:
            reads += vertices, vertices.fields
            if coloring := coloring_of(material, inherited, vertices):
                material = coloring.material
        deforming = (deformation.table, self.poses.texture) if deformation else ()
        state = render_state_of(material, inherited, deforming, self._info.limits.max_textures, coloring)
        planes, record = inherited.clip_planes[: state.clip_planes], None
        if coloring or state.tabled or state.layers or planes or deformation:
            pose = self.poses.ids[deformation] if deformation else 0
            record = record_of(material, planes, coloring.mapping if coloring else (0, 0), pose)
        scale = coloring.scale if coloring else None
        return _Look(state, record, scale, material.alpha_cutoff, _width(material, inherited), reads + planes)

    def _read_colors(self, ids: Array) -> None:
        colors = COLORS.values.take(self.color_slot[ids], axis=0)
        self.has_alpha[ids] = colors[:, 3] < 1
        colors[:, :3] = srgb_to_linear(colors[:, :3])
        if self.scaled:
            colors[self.is_scaled[ids], :3] = 1
        self.factors[ids, :4] = colors

    def _read_factors(self, ids: Array) -> None:
        """Those that a Material announces as FACTOR."""
        sources = self.source[ids].tolist()
        plain, emissive = (
            np.fromiter(chain.from_iterable(map(four, sources)), float, 4 * len(ids)).reshape(-1, 4)
            for four in (_plain_factors, attrgetter("_emissive"))
        )
        self.factors[ids, 4:6], self.factors[ids, 11] = plain[:, :2], plain[:, 2]
        self.factors[ids, 8:11] = srgb_to_linear(emissive[:, :3]) * plain[:, 3:]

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

    def _watch(self, number: int, look: _Look, scope: Scope, vertices: Vertices | None) -> None:
        self._read_by[number] = subjects = (scope, *look.reads)
        for subject in subjects:
            self._readers.setdefault(subject, set()).add(number)
        if look.scale is not None and vertices is not None:
            self.scaled[number] = look.scale, vertices
            self.scaled_version += 1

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


def _width(material: Material, state: State) -> float:
    if state.form >= Form.EDGES:
        return material.line_width or 1
    if material.point_diameter is not None:
        return material.point_diameter * state.point_scale
    return min(max(material.point_size * state.point_scale, 1), 64)
