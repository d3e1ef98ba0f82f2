"""Marking the rows of a compiled scene that new materials, inherited states and poses have outdated."""

from typing import Any

import numpy as np

from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.compile.placements import Placement, rows_of
from vsgpy.gpu.types import Array


def reassign_materials(scene: CompiledScene, placements: list[Placement]) -> None:
    """The draws of these have been given other materials. Their rows stay."""
    rows, materials = scene.rows, scene.materials
    draws: list[Any] = [placement.node for placement in placements]
    ids, counts = rows_of(placements)
    by_placement = materials.add_for(draws, placements)
    materials.retain(by_row := by_placement.repeat(counts))  # each row is one user
    materials.release(by_placement)
    order = ids.argsort()
    ids, new = ids[order], by_row[order]
    old, rows.material[ids] = rows.material[ids], new
    if len(changed := ids[materials.state[old] != materials.state[new]]):
        scene.draw_order.release(changed)
    rows.mark_undescribed(ids[materials.record[old] != materials.record[new]])
    stale = np.zeros(rows.size, bool)
    stale[ids] = True
    rows.mark_stale(stale)
    _drop_companions(scene, ids)
    materials.release(old)


def apply_material_edits(scene: CompiledScene) -> None:
    """Take the edits to its materials, scopes and poses."""
    materials, rows = scene.materials, scene.rows
    materials.sweep()
    if materials.has_edits:
        edits = materials.apply_edits()
        if len(edits.factors):
            rows.mark_stale(rows.using(rows.material, edits.factors))
        if len(edits.record):
            rows.mark_undescribed(ids := np.flatnonzero(rows.using(rows.material, edits.record)))
            rows.touch(ids)
        if len(edits.state):
            scene.draw_order.release(ids := np.flatnonzero(rows.using(rows.material, edits.state)))
            rows.touch(ids)
        if len(edits.holes):
            rows.touch(np.flatnonzero(rows.using(rows.material, edits.holes)))
        if len(edits.scope) and materials.needs_companions:
            _drop_companions(scene, np.flatnonzero(rows.using(rows.material, edits.scope)))
        materials.sweep()
    if materials.poses.has_edits:
        _apply_poses(scene)


def _drop_companions(scene: CompiledScene, owners: Array) -> None:
    """They were made for their owners' old material or state. Touching the owners has them made again."""
    rows = scene.rows
    rows.touch(owners)
    if rows.any_companions and len(ids := np.setdiff1d(rows.with_companions(owners), owners)):
        rows.replaced[owners] = False
        scene.remove_rows(ids, [])
        scene.restructured()


def _apply_poses(scene: CompiledScene) -> None:
    rows, poses = scene.rows, scene.materials.poses
    offsets, mirrored = poses.offset.copy(), poses.mirrored.copy()
    if len(posed := poses.apply_edits()):
        rows.mark_reshaped(_rows_posed_by(scene, posed))
        displaced = (poses.offset[posed] != offsets[posed]).any(axis=1)
        if len(moved := posed[displaced | (poses.mirrored[posed] != mirrored[posed])]):
            rows.mark_stale(_rows_posed_by(scene, moved))


def _rows_posed_by(scene: CompiledScene, poses: Array) -> Array:
    return scene.rows.using(scene.rows.material, np.flatnonzero(np.isin(scene.materials.pose, poses)))
