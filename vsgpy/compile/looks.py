"""What a material comes to under the state that a draw inherits."""

import copy
from typing import NamedTuple

from vsgpy.compile.coloring import coloring_of
from vsgpy.compile.interface import Record, record_of
from vsgpy.compile.render_state import RenderState, render_state_of
from vsgpy.compile.tables.poses import Poses
from vsgpy.scene import ColorScale, Deformation, Material, Vertices
from vsgpy.scene.state_group import Form, State


class Look(NamedTuple):
    """It leaves out the colour and the other factors, which no inherited state changes."""

    state: RenderState
    record: Record | None
    scale: ColorScale | None
    alpha_cutoff: float
    width: float  # of its points or lines
    reads: tuple[object, ...]  # the objects whose edits outdate it


def look_of(
    material: Material,
    inherited: State,
    deformation: Deformation | None,
    vertices: Vertices | None,
    poses: Poses,
    max_textures: int,
) -> Look:
    """`vertices` are the draw's, if it is under a colour scale. `max_textures` is the device's limit."""
    # A texture's alpha decides whether the material blends.
    reads: tuple[object, ...] = (material,) if material.texture is None else (material, material.texture)
    material, coloring = _with_inherited_points(material, inherited), None
    if vertices is not None:
        reads += vertices, vertices.fields
        if coloring := coloring_of(material, inherited, vertices):
            material = coloring.material
    deforming = (deformation.table, poses.texture) if deformation else ()
    state = render_state_of(material, inherited, deforming, max_textures, coloring)
    planes, record = inherited.clip_planes[: state.clip_planes], None
    if coloring or state.tabled or state.layers or planes or deformation:
        pose = poses.ids[deformation] if deformation else 0
        record = record_of(material, planes, coloring.mapping if coloring else (0, 0), pose)
    scale = coloring.scale if coloring else None
    return Look(state, record, scale, material.alpha_cutoff, _width(material, inherited), reads + planes)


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
