"""The materials of a compiled scene.

A row of this table is a material instance: a material under the inherited state of one Scope. A draw that is deformed,
or coloured by a scale, has an instance of its own. Each instance reaches the device in three parts:

- its factors, such as its colour and roughness, are copied into every row of the draw table that uses it;
- its record holds rarer values that those rows have no room for, and they point to it;
- its render state chooses the pipeline and the textures. Only this part splits a batch.
"""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from vsgpy.compile.interface import FACTORS, MATERIAL_WORDS, Record, pack_materials
from vsgpy.compile.looks import Look, look_of
from vsgpy.compile.placements import Placement, Scope
from vsgpy.compile.registry import Registry
from vsgpy.compile.render_state import TRANSMITS, RenderState
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.tables.device_table import DeviceTable
from vsgpy.compile.tables.poses import Poses
from vsgpy.compile.tables.readers import Readers
from vsgpy.compile.tables.render_states import RenderStates
from vsgpy.errors import DeviceError
from vsgpy.gpu.types import Array, BufferUsage
from vsgpy.memory.columns import column, distinct
from vsgpy.scene import ClipPlane, ColorScale, Deformation, Material, Texture, VertexIndexDraw, Vertices
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.draw import gather
from vsgpy.scene.fields import Fields
from vsgpy.scene.material import COLORS, FACTOR
from vsgpy.scene.state_group import State

MaterialInstance = tuple[Material | None, Scope, Deformation | None, Vertices | None]

DEFAULT_MATERIAL = Material()

_ONLY_MATERIAL = "only material"  # a Scope's news, if draws with materials of their own may ignore it
_NONE = np.empty(0, np.intp)
_plain_factors = attrgetter("_metallic", "_roughness", "_normal_scale", "_emissive_strength")


class MaterialEdits(NamedTuple):
    """The ids of the instances in which each of these has changed."""

    factors: Array
    record: Array
    state: Array
    holes: Array  # where an alpha map or a clip plane cuts it, which its shadow must follow
    scope: Array  # the state that it inherits


class Records(Registry[Record]):
    uploaded: Array = column(bool)


class Materials(Registry[MaterialInstance]):
    factors: Array = column(np.float32, FACTORS)
    record: Array = column(np.int64, fill=-1)  # most need none
    state: Array = column(np.int64, fill=-1)
    pose: Array = column(np.int64, fill=-1)
    source: Array = column(object, fill=None)  # the Material that wins: overriding, own or inherited
    color_slot: Array = column(np.int32)  # where COLORS has that material's colour
    has_alpha: Array = column(bool)
    is_scaled: Array = column(bool)
    is_recolored: Array = column(bool)  # since the last `apply_edits`

    def __init__(self, resources: DeviceResources) -> None:
        super().__init__()
        self.states, self.poses = RenderStates(resources.textures.registry), Poses()
        self.on_device = DeviceTable(resources, BufferUsage.STORAGE, (4 * MATERIAL_WORDS,))
        self.glows = False  # whether any is emissive. If none is, no shader spends anything on it
        self.any_transmit = self.any_annotation = False
        self.needs_companions = False  # see companions.py
        self.scaled: dict[int, tuple[ColorScale, Vertices]] = {}  # the instances that a scale colours
        self.scaled_version = 0  # it goes on whenever those, or their fields, change
        self._info = resources.device.info
        self._records, self._readers = Records(), Readers()
        self._log = ChangeLog(self._readers.rows, (Material, Texture, Vertices, Fields, ClipPlane))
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
        restyled, adjusted, cut, rescoped = self._take_log()
        self._records.uploaded[self.record[cut]] = False
        recolored = np.flatnonzero(self.is_recolored[: self.size]) if self._any_recolored else _NONE
        self.is_recolored[recolored] = self._any_recolored = False
        ids = distinct(np.concatenate([restyled, adjusted, recolored]))
        factors, records, states = self.factors[ids], self.record[ids], self.state[ids]
        if len(recolored):
            had_alpha = self.has_alpha[recolored]
            self._read_colors(recolored)
            restyled = distinct(np.append(restyled, recolored[self.has_alpha[recolored] != had_alpha]))
        if len(adjusted):
            self._read_factors(adjusted)
        if len(restyled):
            old_records, old_states = self.record[restyled], self.state[restyled]
            self._forget_scales(restyled)
            self._resolve(restyled)
            self._records.release(old_records[old_records >= 0])
            self.states.release(old_states)
        if len(restyled) or len(adjusted):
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
            self._forget_scales(dead)
            for number in dead.tolist():
                self._readers.unwatch(number)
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
        """The instances to resolve again, those with new factors, with edited clip planes, and with new scopes."""
        restyled, adjusted, cut, rescoped = list[int](), list[int](), list[int](), list[int]()
        for subject, changes in self._log.take().items():
            readers = self._readers.of(subject)
            only = next(iter(changes)) if len(changes) == 1 else None
            if only == FACTOR:
                adjusted += readers
            elif only == _ONLY_MATERIAL:
                rescoped += (number for number in readers if self.keys[number][0] is None)
            elif isinstance(subject, Scope):
                rescoped += readers
            else:
                (cut if isinstance(subject, ClipPlane) else restyled).extend(readers)
        return [distinct(np.array(each, np.intp)) for each in (restyled + rescoped, adjusted, cut, rescoped)]

    def _resolve(self, ids: Array) -> None:
        """Work out all about these instances. Those that differ only in their scopes share one Look."""
        known: dict[tuple[object, ...], int] = {}
        max_textures = self._info.limits.max_textures
        looks, choices, sources = list[Look](), list[int](), list[Material]()
        for number, (own, scope, deformation, vertices) in zip(ids.tolist(), self.keys_of(ids), strict=True):
            inherited = scope.state
            material = inherited.override_material or own or inherited.material or DEFAULT_MATERIAL
            choice = known.setdefault((material, inherited, deformation, vertices), len(looks))
            if choice == len(looks):
                looks.append(look_of(material, inherited, deformation, vertices, self.poses, max_textures))
            look = looks[choice]
            self._readers.watch(number, (scope, *look.reads))
            if look.scale is not None and vertices is not None:
                self.scaled[number] = look.scale, vertices
                self.scaled_version += 1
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

    def _read_colors(self, ids: Array) -> None:
        colors = COLORS.values.take(self.color_slot[ids], axis=0)
        self.has_alpha[ids] = colors[:, 3] < 1
        colors[:, :3] = srgb_to_linear(colors[:, :3])
        if self.scaled:
            colors[self.is_scaled[ids], :3] = 1
        self.factors[ids, :4] = colors

    def _read_factors(self, ids: Array) -> None:
        """Those that a Material announces as FACTOR."""
        # Many instances may have one material, which is read once.
        _, firsts, picks = np.unique(self.color_slot[ids], return_index=True, return_inverse=True)
        sources = self.source[ids[firsts]].tolist()
        plain, emissive = (
            np.fromiter(chain.from_iterable(map(four, sources)), float, 4 * len(sources)).reshape(-1, 4)
            for four in (_plain_factors, attrgetter("_emissive"))
        )
        glow = srgb_to_linear(emissive[:, :3]) * plain[:, 3:]
        self.factors[ids, 4:6], self.factors[ids, 11] = plain[picks, :2], plain[picks, 2]
        self.factors[ids, 8:11] = glow[picks]

    def _describe_states(self, ids: Array, states: list[RenderState]) -> None:
        self.states.describe(ids, states)
        self._notice_states()
        if self.states.clipped[ids].any() and "clip distance" not in self._info.features:
            raise DeviceError(f"{self._info.name} cannot draw with clip planes")
        self.any_transmit |= any(state.layers & TRANSMITS for state in states)

    def _notice_states(self) -> None:
        states = self.states
        self.any_annotation = bool(states.annotation.any())
        self.needs_companions = bool(states.clipped.any() or states.has_edges.any() or states.arc_steps.any())

    def _notice_glow(self) -> None:
        self.glows = bool(self.factors[: self.size, 8:11].any())

    def _forget_scales(self, ids: Array) -> None:
        for number in ids[self.is_scaled[ids]].tolist():
            del self.scaled[number]
            self.scaled_version += 1
