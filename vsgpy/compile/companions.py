"""Rows that no node asks for by itself: the caps of a cut solid, a mesh's edges, and the strips of wide lines.

Each is an ordinary row with a mesh that was made on the host, so every pass and output takes it as it takes any
other. It has the transform, the level and the id of its `owner`, and goes when that does. A row of lines is
`replaced` by its strips, and draws nothing itself.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from vsgpy.compile.caps import Caps, Companion
from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import distinct
from vsgpy.runs import run_starts
from vsgpy.scene import Edges, Material, VertexIndexDraw
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.creases import creases
from vsgpy.scene.state_group import Form, State
from vsgpy.scene.strips import arc_steps, strips_of

_Recipe = tuple[VertexIndexDraw, float | None, int]  # its source, any crease angle, and its arc steps


class Companions:
    """Those of one compiled scene. A draw that has dropped its host copy gets no new ones."""

    def __init__(self) -> None:
        self._caps = Caps()
        self._strips: dict[_Recipe, VertexIndexDraw] = {}
        self._creases: dict[tuple[VertexIndexDraw, float], Array] = {}
        self._users: dict[object, set[VertexIndexDraw]] = {}  # the sources that each watched thing is part of
        self._log = ChangeLog(self._users)
        self._clock, self._structure = -1, -1

    def update(self, scene: CompiledScene) -> bool:
        """After the rows' own update. True if any have come or gone."""
        rows, edited = scene.rows, self._edited_sources()
        if self._clock == rows.clock and not edited:
            return False
        before, is_restructured = scene.structure, scene.structure != self._structure
        (owners,) = (rows.live[: rows.size] & (rows.owner[: rows.size] < 0)).nonzero()
        changed = owners[rows.stamp[owners] > self._clock]
        # A solid may be several draws, so what happens to one of them bears on the caps of the others.
        recut = owners if edited or is_restructured else changed
        _drop(scene, Form.CAP, recut)
        _drop_outdated_strips(scene, owners, changed, edited)
        self._add(scene, self._caps.of(scene, recut, is_restructured))
        self._add(scene, self._missing_strips(scene))
        self._follow_owners(scene)
        if is_restructured or before != scene.structure:
            self._forget_unused(scene)
        self._clock, self._structure = rows.clock, scene.structure
        return before != scene.structure

    def _edited_sources(self) -> set[VertexIndexDraw]:
        edited = {
            draw
            for subject, changes in self._log.take().items()
            if not isinstance(subject, VertexIndexDraw) or "indices" in changes
            for draw in self._users.get(subject, ())
        }
        if edited:
            self._strips = {key: strips for key, strips in self._strips.items() if key[0] not in edited}
            self._creases = {key: found for key, found in self._creases.items() if key[0] not in edited}
            self._caps.forget(edited)
        return edited

    def _missing_strips(self, scene: CompiledScene) -> list[Companion]:
        rows, materials, meshes = scene.rows, scene.materials, scene.resources.geometry.meshes
        live, states = rows.live[: rows.size].copy(), materials.states
        live[rows.owner[np.concatenate([_of_form(scene, Form.EDGES), _of_form(scene, Form.WIDE_LINES)])]] = (
            False
        )
        (ids,) = live.nonzero()
        state, corners = materials.state[rows.material[ids]], meshes.corners[rows.mesh[ids]]
        ids = ids[
            np.where(corners == 3, states.has_edges[state], (corners == 2) & (states.arc_steps[state] > 0))
        ]
        ids = ids[scene.resources.geometry.element_counts(rows.mesh[ids]) > 0]
        # The instances of a draw are one piece of work.
        ids = ids[np.lexsort((rows.material[ids], rows.mesh[ids]))]
        starts = run_starts(rows.mesh[ids], rows.material[ids])
        jobs = []
        for owners, draw, number in zip(
            np.split(ids, starts[1:]),
            meshes.keys_of(rows.mesh[ids[starts]]),
            rows.material[ids[starts]].tolist(),
            strict=False,
        ):
            material, inherited = materials.keys[number][:2]
            if draw.corners == 3 and (edges := inherited.edges):
                own = State(
                    depth_test=inherited.depth_test, annotation=True, clip_planes=inherited.clip_planes
                )
                recipe: _Recipe = draw, edges.angle, arc_steps(edges.width)
                material, inherited = _material_of(edges), own._replace(form=Form.EDGES)
            else:
                recipe = draw, None, int(states.arc_steps[materials.state[number]])
                inherited = inherited._replace(form=Form.WIDE_LINES, cast_shadows=False, edges=False)
            if draw.has_host_copy or (recipe in self._strips and draw.deformation is None):
                jobs.append((owners, recipe, material, inherited._replace(cull="none")))
        self._make([recipe for _, recipe, _, _ in jobs])
        return [
            Companion(owners, self._strips[recipe], material, state, state.form == Form.EDGES)
            for owners, recipe, material, state in jobs
        ]

    def _make(self, recipes: list[_Recipe]) -> None:
        recipes = [each for each in dict.fromkeys(recipes) if each not in self._strips or each[0].deformation]
        by_angle: dict[float, list[VertexIndexDraw]] = {}
        for draw, angle, _ in recipes:
            if angle is not None and (draw, angle) not in self._creases:
                by_angle.setdefault(angle, []).append(draw)
        for angle, draws in by_angle.items():
            found = creases([(draw.vertices.local_positions(), draw.primitives) for draw in draws], angle)
            self._creases.update(zip([(draw, angle) for draw in draws], found, strict=True))
        for recipe in recipes:
            draw, angle, steps = recipe
            segments = draw.primitives if angle is None else self._creases[draw, angle]
            self._strips[recipe] = strips_of(draw, segments, steps, with_arrays=angle is None)

    def _add(self, scene: CompiledScene, companions: Sequence[Companion]) -> None:
        if not companions:
            return
        rows, geometry, materials = scene.rows, scene.resources.geometry, scene.materials
        counts, owners = (
            [len(each.owners) for each in companions],
            np.concatenate([each.owners for each in companions]),
        )
        keys = [
            (
                material,
                state,
                None,
                draw.vertices if state.color_scale or state.override_color_scale else None,
            )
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
        rows.replaced[
            owners[materials.states.form[materials.state[columns["material"]]] == Form.WIDE_LINES]
        ] = True
        rows.any_companions = True
        scene.draw_order.outdate()
        scene.restructured()

    def _follow_owners(self, scene: CompiledScene) -> None:
        """In their instances' colours."""
        rows = scene.rows
        if rows.any_tinted:
            ids = np.flatnonzero((rows.owner[: rows.size] >= 0) > rows.has_own_color[: rows.size])
            if len(ids := ids[(rows.tint[ids] != rows.tint[rows.owner[ids]]).any(axis=1)]):
                rows.set_tints(ids, rows.tint[rows.owner[ids]], scene.draw_order.release)
                scene.restructured()

    def _forget_unused(self, scene: CompiledScene) -> None:
        meshes = scene.resources.geometry.meshes
        used = set(
            meshes.keys_of(
                distinct(scene.rows.mesh[np.flatnonzero(scene.rows.owner[: scene.rows.size] >= 0)])
            )
        )
        self._strips = {key: strips for key, strips in self._strips.items() if strips in used}
        sources = {key[:2] for key in self._strips}
        self._creases = {key: found for key, found in self._creases.items() if key in sources}
        self._users.clear()
        for draw in {key[0] for key in self._strips} | self._caps.sources:
            for subject in draw, draw.vertices, draw.fields:
                self._users.setdefault(subject, set()).add(draw)


def _drop_outdated_strips(
    scene: CompiledScene, owners: Array, changed: Array, edited: set[VertexIndexDraw]
) -> None:
    rows, materials, states, geometry = (
        scene.rows,
        scene.materials,
        scene.materials.states,
        scene.resources.geometry,
    )
    posed = changed[materials.pose[rows.material[changed]] >= 0]
    reshaped = owners[np.isin(rows.mesh[owners], [geometry.meshes.ids.get(draw, -1) for draw in edited])]
    edged = rows.owner[_of_form(scene, Form.EDGES)]
    unwanted = edged[~states.has_edges[materials.state[rows.material[edged]]]]
    _drop(scene, Form.EDGES, np.concatenate([posed, reshaped, unwanted]))
    lines = rows.owner[strips := _of_form(scene, Form.WIDE_LINES)]
    corners, ends = geometry.element_counts(rows.mesh[strips]), geometry.element_counts(rows.mesh[lines])
    resized = lines[corners != 3 * states.arc_steps[materials.state[rows.material[lines]]] * ends]
    _drop(scene, Form.WIDE_LINES, np.concatenate([posed, reshaped, resized]))


def _drop(scene: CompiledScene, form: Form, owners: Array) -> None:
    """Their companions of one form."""
    rows, ids = scene.rows, _of_form(scene, form)
    if len(ids := ids[np.isin(rows.owner[ids], owners)]):
        if form == Form.WIDE_LINES:
            rows.replaced[rows.owner[ids]] = False
        scene.remove_rows(ids, [])
        scene.restructured()


def _of_form(scene: CompiledScene, form: Form) -> Array:
    rows, materials = scene.rows, scene.materials
    ids = np.flatnonzero(rows.owner[: rows.size] >= 0)
    return ids.compress(materials.states.form[materials.state[rows.material[ids]]] == form)


@lru_cache(maxsize=16)
def _material_of(edges: Edges) -> Material:
    return Material(edges.color, unlit=True, line_width=edges.width)
