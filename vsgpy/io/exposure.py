"""Fitting a file's lights to the renderer's fixed exposure, at which pi lux is white."""

import math

import numpy as np

from vsgpy.scene import (
    AmbientLight,
    DirectionalLight,
    Model,
    PointLight,
    SpotLight,
    VertexIndexDraw,
)
from vsgpy.scene.arrays import Array, unit
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.world_visitor import WorldVisitor

_DIMMEST, _BRIGHTEST = 1.0, math.pi  # lux on the well-lit part of a model
_WELL_LIT = 75  # a percentile, so that the shade round a bulb does not set the exposure
_FILL = 0.4
_DRAWS_SAMPLED, _SAMPLES_A_DRAW = 256, 16


def expose(model: Model, scale_lights: bool) -> None:
    """Scale the model's lights by one factor, if they need it and may be, and add soft light from all round."""
    survey = _Survey()
    survey.traverse(model)
    chosen = _spread(len(survey.draws), min(len(survey.draws), _DRAWS_SAMPLED))
    points = np.concatenate([np.empty((0, 3)), *(_surface_points(*survey.draws[n]) for n in chosen)])
    # What a surface gets that faces the strongest light, or all of them together if that is more.
    together, strongest = np.zeros_like(points), np.zeros(len(points))
    for light, matrix in survey.lights:
        lux, directions = _arriving(light, matrix, points)
        together += np.nan_to_num(lux[:, None] * directions)
        strongest = np.fmax(strongest, lux)
    levels = np.maximum(strongest, np.linalg.norm(together, axis=1))
    levels = levels[(levels > 1e-20) & np.isfinite(levels)]
    level = float(np.percentile(levels, _WELL_LIT)) if len(levels) else _DIMMEST
    factor = min(max(level, _DIMMEST), _BRIGHTEST) / level if scale_lights else 1.0
    for light in dict(survey.lights):
        light.intensity = min(light.intensity * factor, 1e30)
    model.add(AmbientLight(intensity=_FILL if len(levels) else 1.0, fill=True, name="fill"))
    model.facts["light_scale"] = factor


class _Survey(WorldVisitor):
    def __init__(self) -> None:
        super().__init__()
        self.draws: list[tuple[VertexIndexDraw, Array]] = []
        self.lights: list[tuple[DirectionalLight | PointLight, Array]] = []

    def visit_vertex_index_draw(self, node: VertexIndexDraw) -> None:
        if node.primitive_count and (node.instances is None or len(node.instances)):
            self.draws.append((node, self.matrix))

    def visit_point_light(self, node: DirectionalLight | PointLight) -> None:
        self.lights.append((node, self.matrix))

    visit_directional_light = visit_point_light


def _spread(count: int, wanted: int) -> Array:
    """`wanted` indices, evenly through `count` things."""
    return np.arange(wanted) * count // max(wanted, 1)


def _surface_points(draw: VertexIndexDraw, matrix: Array) -> Array:
    """The world-space centres of some of the draw's primitives."""
    rows = _spread(draw.primitive_count, _SAMPLES_A_DRAW)
    positions = draw.positions if draw.deformation is None else draw.deformation.posed_positions()
    corners = (
        rows[:, None] * draw.corners + np.arange(draw.corners) if draw.indices is None else draw.indices[rows]
    )
    if draw.instances is not None:
        matrix = matrix @ draw.instances[_spread(len(draw.instances), _SAMPLES_A_DRAW)]
    centres = positions[corners].mean(axis=1, dtype=np.float64)
    placed: Array = (matrix[..., :3, :3] @ centres[..., None])[..., 0] + matrix[..., :3, 3]
    return placed


def _arriving(light: DirectionalLight | PointLight, matrix: Array, points: Array) -> tuple[Array, Array]:
    """(n,) lux in the light's strongest channel, and the (n, 3) directions in which it travels."""
    lux = np.full(len(points), light.intensity * srgb_to_linear(max(light.color[:3])))
    if isinstance(light, DirectionalLight):
        return lux, unit(matrix[:3, :3] @ light.direction)
    offsets = points - (matrix[:3, :3] @ light.position + matrix[:3, 3])
    distances, directions = np.linalg.norm(offsets, axis=1), unit(offsets)
    lux *= np.clip(1 - (distances / (light.range or math.inf)) ** 4, 0, 1) / distances**2
    if isinstance(light, SpotLight):
        inner, outer = np.cos(np.radians([light.inner_angle, light.outer_angle]))
        cosines = directions @ unit(matrix[:3, :3] @ light.direction)
        lux *= np.clip((cosines - outer) / max(inner - outer, 1e-3), 0, 1) ** 2
    return lux, directions
