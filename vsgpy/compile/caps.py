"""The caps that clip planes put on a compiled scene's closed solids."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.gpu.types import Array
from vsgpy.scene import ClipPlane, Material, VertexIndexDraw
from vsgpy.scene.color import Color
from vsgpy.scene.solids import Cap, Solids, cut_all
from vsgpy.scene.state_group import Form, State

_MOST_SIBLINGS = (
    64  # more draws side by side are taken to be parts of their own, and not one part's materials
)
# A cap lies so much of the coordinates' size inside its plane. Then the walls, which the device cuts in single
# precision, leave no gap round it, and a face that lies in the plane has a cap whether the device keeps it or not.
_INSET = 1e-6

Draws = tuple[VertexIndexDraw, ...]


class Companion(NamedTuple):
    """A draw for each of some rows. See companions.py."""

    owners: Array
    draw: VertexIndexDraw
    material: Material | None
    state: State
    has_own_color: bool


class Caps:
    """It remembers which draws are solids, so that moving a plane only cuts them."""

    def __init__(self) -> None:
        self._solids: dict[Draws, Solids] = {}

    @property
    def sources(self) -> set[VertexIndexDraw]:
        return {draw for draws in self._solids for draw in draws}

    def forget(self, edited: set[VertexIndexDraw]) -> None:
        self._solids = {draws: solids for draws, solids in self._solids.items() if edited.isdisjoint(draws)}

    def of(self, scene: CompiledScene, ids: Array, is_restructured: bool) -> list[Companion]:
        """For those of some rows that a plane passes through."""
        rows, materials, placed = scene.rows, scene.materials, scene.placements.of
        if is_restructured:
            self._solids = {
                draws: solids
                for draws, solids in self._solids.items()
                if any(each.state.clip_planes for draw in draws for each in placed.get(draw, ()))
            }
        jobs, cut = [], []
        for plane, own in scene.capping_planes(ids).items():
            boxes = rows.boxes.array[:, own]
            middles, halves = (boxes[:3] + boxes[3:]) / 2 - plane.point[:, None], (boxes[3:] - boxes[:3]) / 2
            slack = 4 * _INSET * (np.abs(middles) + halves).sum(axis=0)
            wanted = set(
                own[np.abs(plane.normal @ middles) <= np.abs(plane.normal) @ halves + slack].tolist()
            )
            for members in dict.fromkeys(_siblings(scene, row) for row in sorted(wanted)):
                if (solids := self._solids_of(scene, members)) and (
                    local := _in_space_of(scene, members, plane)
                ):
                    jobs.append((solids, *local))
                    cut.append((plane, local[1], [row if row in wanted else -1 for row in members]))
        found = []
        for (plane, normal, owners), caps in zip(cut, cut_all(jobs), strict=True):
            for row, cap in zip(owners, caps, strict=True):
                if cap is not None and row >= 0:
                    material, state = materials.keys[int(rows.material[row])][:2]
                    others = tuple(each for each in state.clip_planes if each is not plane)
                    state = state._replace(form=Form.CAP, clip_planes=others)
                    source: VertexIndexDraw | None = rows.placement[row].node
                    if plane.cap_color is not None:
                        source, material = None, _material_of(plane.cap_color)
                        state = state._replace(
                            override_material=None, color_scale=None, override_color_scale=None
                        )
                    found.append(
                        Companion(np.array([row]), _draw_of(cap, normal, source), material, state, not source)
                    )
        return found

    def _solids_of(self, scene: CompiledScene, members: tuple[int, ...]) -> Solids | None:
        draws: Draws = tuple(scene.rows.placement[row].node for row in members)
        if draws not in self._solids or any(draw.deformation for draw in draws):
            if not all(draw.has_host_copy for draw in draws):
                return None
            self._solids[draws] = Solids([(_posed_positions(draw), draw.primitives) for draw in draws])
        return self._solids[draws]


def _siblings(scene: CompiledScene, row: int) -> tuple[int, ...]:
    """The rows of the draws that may make up one solid with this row's, in the graph's order."""
    placement, position = scene.rows.placement[row], scene.graph_order.position
    if placement.row < 0 or not 1 < len(placement.parent.children) <= _MOST_SIBLINGS:
        return (row,)
    return tuple(
        each.row
        for each in sorted(placement.parent.children, key=lambda each: position[each.order])
        if each.row >= 0 and each.transform == placement.transform and each.node.corners == 3
    )


def _in_space_of(
    scene: CompiledScene, members: tuple[int, ...], plane: ClipPlane
) -> tuple[Array, Array] | None:
    """A point of the plane and its unit normal, where those rows have their vertices. None if they are flattened."""
    rows = scene.rows
    matrix, box = scene.transforms.world[rows.transform[members[0]]], rows.boxes.array[:, members[0]]
    normal, size = plane.normal @ matrix[:3, :3], np.abs(box.reshape(2, 3) - plane.point).max()
    if not (length := np.linalg.norm(normal)) or not np.isfinite(size):
        return None
    height = plane.normal @ (plane.point - matrix[:3, 3]) - _INSET * size
    return normal * (height / length**2), normal / length


def _posed_positions(draw: VertexIndexDraw) -> Array:
    return draw.positions if draw.deformation is None else draw.deformation.posed_positions()


def _draw_of(cap: Cap, normal: Array, source: VertexIndexDraw | None) -> VertexIndexDraw:
    """With a `source`, it has the mean colour of that one's vertices round the cut, and one texel of its textures."""
    count, uvs, colors = len(cap.positions), None, None
    if source is not None and source.has_host_copy:
        if (own := source.uvs) is not None:
            uvs = np.broadcast_to(own[cap.sources[0]], (count, 2))
        if (own := source.colors) is not None:
            colors = np.broadcast_to(own[cap.sources].mean(axis=0).round().astype(np.uint8), (count, 4))
    return VertexIndexDraw(cap.positions, cap.triangles, np.broadcast_to(normal, (count, 3)), uvs, colors)


@lru_cache(maxsize=16)
def _material_of(color: Color) -> Material:
    return Material(color, roughness=1)
