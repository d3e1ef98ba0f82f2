"""Rows that no node asks for by itself: the caps of a cut solid, a mesh's edges, and the strips of wide lines.

Each is an ordinary row with a mesh that was made on the host, so every pass and output takes it as it takes any
other. It has the transform, the level and the id of its `owner`, and goes when that does. A row of lines is
`replaced` by its strips, and draws nothing itself.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from vsgpy.compile.caps import Caps, Companion
from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.compile.download import with_host_copy
from vsgpy.compile.placements import Scope
from vsgpy.compile.tables.pages import LOADED, Pages
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import distinct
from vsgpy.runs import run_starts
from vsgpy.scene import Edges, Material, VertexIndexDraw
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.creases import creases
from vsgpy.scene.fields import Fields
from vsgpy.scene.state_group import Form, State
from vsgpy.scene.strips import arc_steps, strips_of


class _Style(NamedTuple):
    angle: float | None  # of the creases; None is for a draw's own lines
    steps: int  # of the arcs


class _Strips(NamedTuple):
    style: _Style
    segments: Array
    draw: VertexIndexDraw


class Companions:
    """Those of one compiled scene."""

    def __init__(self, scene: CompiledScene) -> None:
        geometry = scene.resources.geometry
        self._caps = Caps()
        self._strips: dict[VertexIndexDraw, _Strips] = {}  # the last that were made of each draw
        self._lines_with: dict[Fields, list[VertexIndexDraw]] = {}  # wide lines have copies of their fields
        self._logs = [
            ChangeLog(watched)
            for watched in (geometry.meshes.ids, geometry.vertex_sets.ids, self._lines_with)
        ]
        self._clock, self._structure = -1, -1

    def update(self, scene: CompiledScene) -> bool:
        """After the rows' own update. True if any have come or gone."""
        rows, (edited, moved) = scene.rows, self._take_edits(scene)
        if self._clock == rows.clock and not edited:
            return False
        before = scene.structure
        is_changed = (rows.stamp[: rows.size] > self._clock) & (rows.owner[: rows.size] < 0)
        (changed,) = (is_changed & rows.live[: rows.size]).nonzero()
        is_restructured = before != self._structure
        recut = distinct(np.append(changed, self._caps.outdated(edited, moved, is_restructured)))
        _drop(scene, Form.CAP, recut)
        _drop_outdated_strips(scene, changed, edited)
        _add(scene, self._caps.of(scene, recut))
        _add(scene, self._missing_strips(scene))
        _follow_tints(scene)
        if is_restructured or before != scene.structure:
            self._forget_unused(scene)
        self._clock, self._structure = rows.clock, scene.structure
        return before != scene.structure

    def _take_edits(self, scene: CompiledScene) -> tuple[set[VertexIndexDraw], set[VertexIndexDraw]]:
        """The draws whose arrays have changed, and those whose instances have."""
        meshes, sets = scene.resources.geometry.meshes, scene.resources.geometry.vertex_sets
        draws, vertices, fields = (log.take() for log in self._logs)
        edited = {draw for draw, changes in draws.items() if "indices" in changes}
        edited.update(draw for each in fields for draw in self._lines_with.get(each, ()))
        if numbers := [sets.ids[each] for each in vertices if each in sets.ids]:
            edited.update(meshes.keys_of(np.flatnonzero(meshes.live & np.isin(meshes.vertex_set, numbers))))
        for draw in edited:
            self._strips.pop(draw, None)
        return edited, {draw for draw, changes in draws.items() if "instances" in changes}

    def _missing_strips(self, scene: CompiledScene) -> list[Companion]:
        rows, materials, geometry = scene.rows, scene.materials, scene.resources.geometry
        is_bare, states = rows.live[: rows.size].copy(), materials.states
        is_bare[rows.owner[_of_form(scene, Form.EDGES)]] = False
        (ids,) = (is_bare > rows.replaced[: rows.size]).nonzero()
        state, corners = materials.state[rows.material[ids]], geometry.meshes.corners[rows.mesh[ids]]
        is_wide = (corners == 2) & (states.arc_steps[state] > 0)
        ids = ids[is_wide | (corners == 3) & states.has_edges[state]]
        if not len(ids := ids[geometry.element_counts(rows.mesh[ids]) > 0]):
            return []
        # The instances of a draw are one piece of work.
        ids = ids[np.lexsort((rows.material[ids], rows.mesh[ids]))]
        starts = run_starts(rows.mesh[ids], rows.material[ids])
        draws, numbers = geometry.meshes.keys_of(rows.mesh[ids[starts]]), rows.material[ids[starts]].tolist()
        kinds = [(number, draw.corners) for number, draw in zip(numbers, draws, strict=True)]
        looks = {kind: _look_of(scene, *kind) for kind in set(kinds)}
        wanted = [(draw, looks[kind][0]) for draw, kind in zip(draws, kinds, strict=True)]
        made = self._make(scene, set(wanted))
        return [
            Companion(owners, made[recipe], *looks[kind][1:], has_own_color=recipe[1].angle is not None)
            for owners, recipe, kind in zip(np.split(ids, starts[1:]), wanted, kinds, strict=True)
        ]

    def _make(
        self, scene: CompiledScene, recipes: set[tuple[VertexIndexDraw, _Style]]
    ) -> dict[tuple[VertexIndexDraw, _Style], VertexIndexDraw]:
        made, sources, segments = {}, {}, {}
        for draw, style in recipes:
            last = self._strips.get(draw)
            if last and last.style == style and not draw.deformation:
                made[draw, style] = last.draw
                continue
            sources[draw, style] = source = with_host_copy(scene.resources, draw)
            if style.angle is None:
                segments[draw, style] = source.primitives
            elif last and last.style.angle == style.angle:
                segments[draw, style] = last.segments
        for angle in {style.angle for _, style in sources.keys() - segments.keys()}:
            assert angle is not None
            alike = [each for each in sources.keys() - segments.keys() if each[1].angle == angle]
            meshes = [(sources[each].vertices.local_positions(), sources[each].primitives) for each in alike]
            segments.update(zip(alike, creases(meshes, angle), strict=True))
        for (draw, style), source in sources.items():
            own = segments[draw, style]
            made[draw, style] = strips_of(source, own, style.steps, with_arrays=style.angle is None)
            self._strips[draw] = _Strips(style, own, made[draw, style])
        return made

    def _forget_unused(self, scene: CompiledScene) -> None:
        rows, meshes = scene.rows, scene.resources.geometry.meshes
        edged, lines = (
            meshes.keys_of(distinct(rows.mesh[rows.owner[_of_form(scene, form)]]))
            for form in (Form.EDGES, Form.WIDE_LINES)
        )
        for draw in self._strips.keys() - {*edged, *lines}:
            del self._strips[draw]
        self._lines_with.clear()
        for draw in lines:
            self._lines_with.setdefault(draw.fields, []).append(draw)


def charge_for_strips(pages: Pages, scenes: Sequence[CompiledScene]) -> None:
    """Add to each loaded page's cost the most that its edges and wide lines take on one device."""
    taken = {scene.resources: np.zeros(pages.size + 1) for scene in scenes}  # the last is for no page
    for scene in scenes:
        rows, geometry = scene.rows, scene.resources.geometry
        ids = np.append(_of_form(scene, Form.EDGES), _of_form(scene, Form.WIDE_LINES))
        ids = ids[np.unique(rows.mesh[ids], return_index=True)[1]]
        sets, own = geometry.vertex_sets, rows.vertex_set[ids]
        sizes = sets.count[own] * sets.stride[own] + 4 * geometry.element_counts(rows.mesh[ids])
        np.add.at(taken[scene.resources], scene.levels.pages_holding(rows.level[ids]), sizes)
    loaded = np.flatnonzero(pages.state == LOADED)
    pages.charge_for_strips(loaded, np.max(list(taken.values()), axis=0)[loaded].astype(np.int64))


def _look_of(scene: CompiledScene, number: int, corners: int) -> tuple[_Style, Material | None, State]:
    """That of the strips for triangles or lines with this material."""
    materials = scene.materials
    material, state = materials.own_and_inherited(number)
    if corners == 3 and (edges := state.edges):
        own = State(depth_test=state.depth_test, annotation=True, clip_planes=state.clip_planes)
        style = _Style(edges.angle, arc_steps(edges.width))
        return style, _material_of(edges), own._replace(form=Form.EDGES, cull="none")
    style = _Style(None, int(materials.states.arc_steps[materials.state[number]]))
    return style, material, state._replace(form=Form.WIDE_LINES, cull="none", cast_shadows=False, edges=False)


def _add(scene: CompiledScene, companions: Sequence[Companion]) -> None:
    if not companions:
        return
    rows, geometry, materials = scene.rows, scene.resources.geometry, scene.materials
    counts = [len(each.owners) for each in companions]
    owners = np.concatenate([each.owners for each in companions])
    scopes = {state: Scope(state) for state in {each.state for each in companions}}
    keys = [
        (material, scopes[state], None, draw.vertices if state.has_scale else None)
        for _, draw, material, state, _ in companions
    ]
    columns: dict[str, Any] = {}
    for name, table, held in (
        ("mesh", geometry.meshes, geometry.acquire([each.draw for each in companions])),
        ("material", materials, materials.add(keys)),
    ):
        table.retain(held.repeat(np.subtract(counts, 1)))
        columns[name] = held.repeat(counts)
    columns |= {name: getattr(rows, name)[owners] for name in ("transform", "order", "level", "id")}
    own_colors = np.repeat([each.has_own_color for each in companions], counts)
    ids = rows.allocate(len(owners))
    rows.fill(ids, rows.placement[owners], owner=owners, has_own_color=own_colors, **columns)
    rows.replaced[owners[_forms_of(scene, ids) == Form.WIDE_LINES]] = True
    rows.any_companions = True
    scene.draw_order.outdate()
    scene.restructured()


def _follow_tints(scene: CompiledScene) -> None:
    """Give companions the colours of their owners' instances."""
    rows = scene.rows
    if rows.any_tinted:
        ids = np.flatnonzero((rows.owner[: rows.size] >= 0) > rows.has_own_color[: rows.size])
        if len(ids := ids[(rows.tint[ids] != rows.tint[rows.owner[ids]]).any(axis=1)]):
            rows.set_tints(ids, rows.tint[rows.owner[ids]], scene.draw_order.release)
            scene.restructured()


def _drop_outdated_strips(scene: CompiledScene, changed: Array, edited: set[VertexIndexDraw]) -> None:
    rows, materials, geometry = scene.rows, scene.materials, scene.resources.geometry
    states = materials.states
    reshaped = changed[materials.pose[rows.material[changed]] >= 0]
    if numbers := sorted(geometry.meshes.ids[draw] for draw in edited if draw in geometry.meshes.ids):
        reshaped = np.append(reshaped, np.flatnonzero(rows.using(rows.mesh, np.array(numbers))))
    unwanted = changed[~states.has_edges[materials.state[rows.material[changed]]]]
    _drop(scene, Form.EDGES, np.append(reshaped, unwanted))
    lines = rows.owner[strips := _of_form(scene, Form.WIDE_LINES)]
    corners, ends = geometry.element_counts(rows.mesh[strips]), geometry.element_counts(rows.mesh[lines])
    resized = lines[corners != 3 * states.arc_steps[materials.state[rows.material[lines]]] * ends]
    _drop(scene, Form.WIDE_LINES, np.append(reshaped, resized))


def _drop(scene: CompiledScene, form: Form, owners: Array) -> None:
    """Their companions of one form."""
    rows = scene.rows
    if len(owners) and len(ids := _of_form(scene, form)):
        is_given = np.zeros(rows.size, bool)
        is_given[owners] = True
        if len(ids := ids.compress(is_given[rows.owner[ids]])):
            if form == Form.WIDE_LINES:
                rows.replaced[rows.owner[ids]] = False
            scene.remove_rows(ids, [])
            scene.restructured()


def _of_form(scene: CompiledScene, form: Form) -> Array:
    ids = np.flatnonzero(scene.rows.owner[: scene.rows.size] >= 0)
    return ids.compress(_forms_of(scene, ids) == form)


def _forms_of(scene: CompiledScene, ids: Array) -> Array:
    return scene.materials.states.form.take(scene.materials.state[scene.rows.material[ids]])


@lru_cache(maxsize=16)
def _material_of(edges: Edges) -> Material:
    return Material(edges.color, unlit=True, line_width=edges.width)
