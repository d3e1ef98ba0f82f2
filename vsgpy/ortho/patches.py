"""From a mesh to patches: bounded lists of loose triangles on the map's grid, with the mesh's own colours."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from vsgpy.ortho.grid import Grid
from vsgpy.ortho.part import Part, placed
from vsgpy.ortho.rays import areas_of
from vsgpy.runs import slices
from vsgpy.scene import Material
from vsgpy.scene.arrays import Array
from vsgpy.scene.material import AlphaMode

_LONGEST_EDGE = 150.0  # metres, over which the Earth leaves a straight line by half a millimetre
_LONGEST_OF_ANY = 2e6
_SMALLEST_AREA = 1e-12  # in pixels; less is upright


class Patch(NamedTuple):
    """corners: (n, 3, d): column, row and height; then u and v if it has a texture; then sRGB and alpha bytes if it
        has colours
    is_hidden: (n,), for those that a camera above would cull
    material: unlit, and double-sided
    share: of the whole work
    """

    corners: Array
    is_hidden: Array
    material: Material
    share: float

    @property
    def uvs(self) -> Array | None:
        return self.corners[..., 3:5] if self.material.texture else None

    @property
    def colors(self) -> Array | None:
        return self.corners[..., -4:] if self.corners.shape[2] > 5 else None

    @property
    def is_see_through(self) -> bool:
        return self.material.alpha_mode != "opaque"


def patches_of(part: Part, grid: Grid, most: int) -> Iterator[Patch]:
    """Each has at most `most` triangles."""
    material, uvs, uv_matrix = _look_of(part)
    count, indices = part.draw.primitive_count, part.draw.indices
    for start in range(0, count, most):
        stop = min(start + most, count)
        if indices is None:
            used, faces = np.arange(3 * start, 3 * stop), np.arange(3 * (stop - start)).reshape(-1, 3)
        elif len(part.positions) <= 3 * (stop - start):
            used, faces = _used_of_few(indices[start:stop], len(part.positions))
        else:
            used, faces = np.unique(indices[start:stop], return_inverse=True)
        mapped = None if uvs is None else uvs[used] @ uv_matrix[:, :2].T + uv_matrix[:, 2]
        for instances in slices(len(part.matrices), most // (stop - start)):
            matrices = part.matrices[instances]
            share = part.place.share * (stop - start) / count * len(matrices) / len(part.matrices)
            points = placed(part.positions[used], matrices)
            extras = [each for each in (mapped, part.colors_of(used, instances)) if each is not None]
            vertices = np.dstack(
                [points, *(np.broadcast_to(each, (*points.shape[:2], each.shape[-1])) for each in extras)]
            )
            triangles = faces.reshape(1, -1, 3) + len(used) * np.arange(len(points))[:, None, None]
            mirrored = np.linalg.det(matrices[:, :3, :3]) < 0
            triangles[mirrored] = triangles[mirrored][..., ::-1]
            vertices = vertices.reshape(-1, vertices.shape[2])
            for corners, fraction in _on_the_grid(vertices, triangles.reshape(-1, 3), grid, most):
                areas = areas_of(corners)
                kept = np.abs(areas) > _SMALLEST_AREA
                is_hidden = (areas[kept] > 0) & (not part.material.double_sided)  # rows run south
                yield Patch(corners[kept], is_hidden, material, share * fraction)


def _used_of_few(indices: Array, count: int) -> tuple[Array, Array]:
    """As np.unique with its inverse, without the sorting."""
    is_used = np.zeros(count, bool)
    is_used[indices] = True
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[indices]


def _look_of(part: Part) -> tuple[Material, Array | None, Array]:
    """Its material with no light in it, the uvs of that one's texture, and their (2, 3) transform."""
    own = part.material
    color, slot = own.color, "texture"
    if own.emissive_texture and any(own.emissive[:3]) and not (own.unlit or any(color[:3])):
        color, slot = (*own.emissive[:3], color[3]), "emissive_texture"  # how some scans do without lighting
    texture, mapping, vertices = getattr(own, slot), own.uv_mapping(slot), part.draw.vertices
    uvs = vertices.get("uvs2") if mapping.uv_set else None
    uvs = vertices.get("uvs") if uvs is None else uvs
    if part.scale is not None:
        color, texture = (1.0, 1.0, 1.0, color[3]), None
    if texture is None or uvs is None:
        texture = uvs = None
    has_alpha = color[3] < 1 or part.has_transparency or (texture is not None and texture.has_transparency)
    alpha_mode: AlphaMode = cast(AlphaMode, own.alpha_mode) if has_alpha else "opaque"
    material = Material(
        color, texture, unlit=True, double_sided=True, alpha_mode=alpha_mode, alpha_cutoff=own.alpha_cutoff
    )
    return material, uvs, np.array(mapping.matrix)


def _on_the_grid(vertices: Array, triangles: Array, grid: Grid, most: int) -> Iterator[tuple[Array, float]]:
    """Corners, and the fraction of the triangles that they come from. Long triangles are cut to follow a curve."""
    on_grid = np.hstack([grid(vertices[:, :3]), vertices[:, 3:]])
    if not grid.projection.is_curved or np.linalg.norm(np.ptp(vertices[:, :3], axis=0)) <= _LONGEST_EDGE:
        yield on_grid[triangles], 1.0
        return
    longest = _edge_lengths(vertices[:, :3][triangles]).max(axis=1)
    if longest.max() > _LONGEST_OF_ANY:
        raise ValueError(f"it has a triangle {longest.max() / 1000:,.0f} km long, which no map grid can hold")
    is_long = longest > _LONGEST_EDGE
    yield on_grid[triangles[~is_long]], 1 - is_long.mean()
    for corners, fraction in _bisected(vertices[triangles[is_long]], most):
        corners[..., :3] = grid(corners[..., :3])
        yield corners, fraction * is_long.mean()


def _bisected(whole: Array, most: int) -> Iterator[tuple[Array, float]]:
    """Only its length decides where an edge is cut, so the triangles on its two sides agree, and leave no crack."""
    waiting = [(whole, 1.0)]
    while waiting:
        corners, fraction = waiting.pop()
        lengths = _edge_lengths(corners)
        is_long = lengths.max(axis=1) > _LONGEST_EDGE
        if not is_long.any():
            yield corners, fraction
            continue
        turned = (lengths[is_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = corners[np.flatnonzero(is_long)[:, None], turned].transpose(1, 0, 2)
        middle = (a + b) / 2
        corners = np.concatenate(
            [corners[~is_long], np.stack([a, middle, c], 1), np.stack([middle, b, c], 1)]
        )
        halves = np.array_split(corners, 2 if len(corners) > most else 1)
        waiting += ((half, fraction / len(halves)) for half in halves)


def _edge_lengths(corners: Array) -> Array:
    """(n, 3), each from the corner of its number to the next."""
    lengths: Array = np.linalg.norm(np.roll(corners[..., :3], -1, axis=1) - corners[..., :3], axis=2)
    return lengths
