"""The caps that clip planes put on a compiled scene's closed solids."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.compile.download import with_host_copy
from vsgpy.compile.placements import Placement
from vsgpy.gpu.types import Array
from vsgpy.scene import ClipPlane, Material, VertexIndexDraw
from vsgpy.scene.color import Color
from vsgpy.scene.skirts import skirted
from vsgpy.scene.solids import Cap, Job, Solids, cut_all, prepare
from vsgpy.scene.state_group import Form, State
from vsgpy.scene.vertices import HAS_COLORS, HAS_UVS, Vertices

_MOST_SIBLINGS = 64  # more draws side by side are taken to be parts, and not one part's materials
_SMALL = 2**16  # triangles; so few are soon examined by themselves, as well as with their siblings
# A cap lies so much of the coordinates' size inside its plane. Then the walls, which the device cuts in single
# precision, reach up to it, and a face that lies in the plane has a cap whether the device keeps it or not.
_INSET = 1e-6

_Surface = tuple[Array | None, Array | None]  # uvs and colours


class Companion(NamedTuple):
    """A draw for each of some rows. See companions.py."""

    owners: Sequence[int] | Array
    draw: VertexIndexDraw
    material: Material | None
    state: State
    has_own_color: bool


class _Family(NamedTuple):
    """Draws that may make up solids together."""

    members: tuple[Placement, ...]  # in the graph's order
    solids: Solids
    siblings: list[Placement]  # those that they were chosen from
    singles: list[Solids]  # of the small members, kept so that they are examined only once


class Caps:
    """It remembers which draws are solids, so that moving a plane only cuts them."""

    def __init__(self) -> None:
        self._families: dict[Placement, _Family] = {}
        self._solids = WeakValueDictionary[tuple[VertexIndexDraw, ...], Solids]()
        self._downloaded = WeakKeyDictionary[Solids, dict[VertexIndexDraw, _Surface]]()
        self._former: list[_Family] = []  # their solids may serve the families that take their place

    def outdated(
        self, edited: set[VertexIndexDraw], moved: set[VertexIndexDraw], is_restructured: bool
    ) -> Array:
        """Forget the families whose siblings have come, gone or changed, and return their rows.

        edited, moved: the draws that have new vertices or indices, and those that have new instances
        """
        changed = edited | moved
        if edited:
            for draws in [draws for draws in self._solids if not edited.isdisjoint(draws)]:
                del self._solids[draws]
        stale = [
            placement
            for placement, family in (self._families.items() if changed or is_restructured else ())
            if placement.rank < 0
            or family.siblings != _siblings(placement)
            or (changed and any(each.node in changed for each in family.siblings))
        ]
        self._former = [self._families.pop(placement) for placement in stale]
        return np.array([row for each in stale if each.rank >= 0 for row in _rows_of(each)], np.intp)

    def of(self, scene: CompiledScene, ids: Array) -> list[Companion]:
        """For those of some rows that a plane passes through."""
        jobs, cut = list[Job](), list[tuple[ClipPlane, Array, list[int]]]()
        for plane, under in scene.capping_planes(ids).items():
            if not len(crossed := under[_are_crossed(scene.rows.boxes.array[:, under], plane)]):
                continue
            solids, members = zip(*self._parts(scene, crossed), strict=True)
            points, normals = _in_spaces_of(scene, np.array([max(rows) for rows in members]), plane)
            for number in np.flatnonzero(np.isfinite(points).all(axis=1)).tolist():
                jobs.append((solids[number], points[number], normals[number]))
                cut.append((plane, normals[number], members[number]))
        self._former = []
        looks, found = dict[tuple[int, ClipPlane], tuple[Material | None, State]](), []
        wanted = [
            (cap, row, whole, plane, normal)
            for (whole, _, _), (plane, normal, owners), caps in zip(jobs, cut, cut_all(jobs), strict=True)
            for row, cap in zip(owners, caps, strict=True)
            if cap is not None and row >= 0
        ]
        meshes = skirted([cap for cap, *_ in wanted])
        for (cap, row, whole, plane, normal), mesh in zip(wanted, meshes, strict=True):
            if (key := (int(scene.rows.material[row]), plane)) not in looks:
                looks[key] = _look_of(*scene.materials.own_and_inherited(key[0]), plane)
            has_own_color, count = plane.cap_color is not None, len(mesh.positions)
            solid = scene.rows.placement[row].node
            arrays = () if has_own_color else _cap_surface(cap, count, *self._surface_of(scene, whole, solid))
            normals = normal[None].repeat(count, axis=0)
            vertices = Vertices(mesh.positions, normals, *arrays, tangents=mesh.tangents)
            draw = VertexIndexDraw(vertices, mesh.triangles)
            found.append(Companion([row], draw, *looks[key], has_own_color))
        return found

    def _parts(self, scene: CompiledScene, crossed: Array) -> Iterator[tuple[Solids, list[int]]]:
        """For each use of a family that has a `crossed` row: its solids, and its rows, with -1 for the others."""
        placements = dict.fromkeys(scene.rows.placement[crossed].tolist())
        self._find_families(scene, [each for each in placements if each not in self._families])
        is_crossed = np.zeros(scene.rows.size, bool)
        is_crossed[crossed] = True
        for members, solids in dict.fromkeys(self._families[each][:2] for each in placements):
            if _draw_at(members[0]).deformation:
                solids = _examined(scene, map(_draw_at, members))
            if members[0].instances is None:
                yield solids, [each.row if is_crossed[each.row] else -1 for each in members]
            else:
                table = np.column_stack([_rows_of(each) for each in members])
                table = np.where(is_crossed[table], table, -1)
                yield from ((solids, rows) for rows in table[table.max(axis=1) >= 0].tolist())

    def _find_families(self, scene: CompiledScene, placements: list[Placement]) -> None:
        """A small draw that is closed stands alone, so a marker that comes or goes leaves a large neighbour's be."""
        broods = {}
        for placement in placements:
            if (siblings := _siblings(placement))[0] not in broods:
                broods[siblings[0]] = list(siblings), [each for each in siblings if _is_mesh(each)]
        singles = {
            each: self._solids_of(scene, (each,))
            for _, meshes in broods.values()
            for each in meshes
            if len(meshes) > 1 and _draw_at(each).primitive_count <= _SMALL and not _draw_at(each).deformation
        }
        prepare(singles.values())
        for siblings, meshes in broods.values():
            alike: dict[object, list[Placement]] = {}
            for each in sorted(meshes, key=lambda each: scene.graph_order.position[each.order]):
                is_alone = len(meshes) == 1 or (each in singles and singles[each].is_whole)
                alike.setdefault(each if is_alone else _movement_of(each), []).append(each)
            for members in map(tuple, alike.values()):
                own = [singles[each] for each in members if each in singles]
                family = _Family(members, self._solids_of(scene, members), siblings, own)
                self._families.update(dict.fromkeys(members, family))

    def _solids_of(self, scene: CompiledScene, members: tuple[Placement, ...]) -> Solids:
        """Deformed draws have none that last."""
        if (solids := self._solids.get(draws := tuple(map(_draw_at, members)))) is None:
            solids = self._solids[draws] = _examined(scene, () if draws[0].deformation else draws)
        return solids

    def _surface_of(self, scene: CompiledScene, solids: Solids, draw: VertexIndexDraw) -> _Surface:
        """Of one with no host copy, it is read back once, and kept as long as its solids are."""
        if not draw.vertices.layout.flags & (HAS_UVS | HAS_COLORS):
            return None, None
        if draw.has_host_copy:
            return draw.uvs, draw.colors
        if draw not in (kept := self._downloaded.setdefault(solids, {})):
            source = with_host_copy(scene.resources, draw)
            uvs, colors = (None if own is None else own.copy() for own in (source.uvs, source.colors))
            kept[draw] = uvs, colors
        return kept[draw]


def _siblings(placement: Placement) -> list[Placement]:
    siblings = placement.parent.children
    return siblings if siblings and len(siblings) <= _MOST_SIBLINGS else [placement]


def _draw_at(placement: Placement) -> VertexIndexDraw:
    assert isinstance(placement.node, VertexIndexDraw)
    return placement.node


def _rows_of(placement: Placement) -> list[int] | Array:
    return [placement.row] if placement.instances is None else placement.instances[0]


def _is_mesh(placement: Placement) -> bool:
    draw = placement.node
    return isinstance(draw, VertexIndexDraw) and draw.corners == 3 and placement.state.form == Form.MESH


def _movement_of(placement: Placement) -> object:
    """Equal for siblings that always move together."""
    draw = _draw_at(placement)
    copies = None if draw.instances is None else draw.instances.tobytes()
    deformation = draw.deformation and (draw.deformation.skin, draw.deformation.morph_weights)
    return placement.transform, copies, deformation


def _examined(scene: CompiledScene, draws: Iterable[VertexIndexDraw]) -> Solids:
    return Solids(
        [
            (draw.deformation.posed_positions() if draw.deformation else draw.positions, draw.primitives)
            for draw in (with_host_copy(scene.resources, each) for each in draws)
        ]
    )


def _are_crossed(boxes: Array, plane: ClipPlane) -> Array:
    middles, halves = (boxes[:3] + boxes[3:]) / 2 - plane.point[:, None], (boxes[3:] - boxes[:3]) / 2
    slack = 4 * _INSET * (np.abs(middles) + halves).sum(axis=0)
    are_crossed: Array = np.abs(plane.normal @ middles) <= np.abs(plane.normal) @ halves + slack
    return are_crossed


def _in_spaces_of(scene: CompiledScene, ids: Array, plane: ClipPlane) -> tuple[Array, Array]:
    """(n, 3) points of the plane and unit normals, where these rows have their vertices. NaN if one is flattened."""
    matrices, boxes = scene.transforms.world[scene.rows.transform[ids]], scene.rows.boxes.array[:, ids]
    sizes = np.abs(boxes - np.tile(plane.point, 2)[:, None]).max(axis=0)
    heights = ((plane.point - matrices[:, :3, 3]) @ plane.normal - _INSET * sizes)[:, None]
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(normals := plane.normal @ matrices[:, :3, :3], axis=1, keepdims=True)
        return normals * (heights / lengths**2), normals / lengths


def _look_of(material: Material | None, state: State, plane: ClipPlane) -> tuple[Material | None, State]:
    """A cap's, from its solid's."""
    others = tuple(each for each in state.clip_planes if each is not plane)
    state = state._replace(form=Form.CAP, clip_planes=others)
    if plane.cap_color is None:
        return material, state
    plain = state._replace(override_material=None, color_scale=None, override_color_scale=None)
    return _material_of(plane.cap_color), plain


def _cap_surface(cap: Cap, count: int, uvs: Array | None, colors: Array | None) -> _Surface:
    """From its solid's: uvs for one texel of the textures, and the mean colour of the vertices round the cut."""
    if uvs is not None:
        uvs = uvs[cap.sources[:1]].repeat(count, axis=0)
    if colors is not None:
        colors = np.tile(colors[cap.sources].mean(axis=0).round().astype(np.uint8), (count, 1))
    return uvs, colors


@lru_cache(maxsize=16)
def _material_of(color: Color) -> Material:
    return Material(color, roughness=1)
