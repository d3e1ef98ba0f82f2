"""What a camera sees of large meshes and clouds: their chunks that are in view, and which of those are tiny."""

from typing import NamedTuple

import numpy as np

from vsgpy.compile import CompiledScene
from vsgpy.compile.batches import Batches
from vsgpy.compile.chunks import CHUNK_SIZE
from vsgpy.compile.stores.chunks import WORTH_CULLING, Progress
from vsgpy.gpu.types import Array, DeviceInfo
from vsgpy.record.cull import planes_of
from vsgpy.record.parts import Manner, Parts, Spans, in_order, merged
from vsgpy.runs import run_lengths, run_starts, spread
from vsgpy.scene import Camera

_MOST_CHUNKS = 2**18  # in one view. Past that, as with thousands of instances, only whole meshes are culled
_MARGIN = 1e-5  # of a chunk's distance: the device rounds
_TINY = 1.9  # rows or columns of samples that a triangle spans; small_primitives.glsl takes under 2
_WIDEST_POINT = 64  # screen units, as in shaders/mesh.vert
_CUT_POINTS = 256  # in a command that a software driver must clip: its time grows with the square of that
_MOST_TINY_RUNS = 32  # each costs two draw calls


class Raster(NamedTuple):
    """How a view is put on its target."""

    projection: Array
    size: tuple[float, float]  # in screen units
    grid: tuple[int, int] | None = None  # its columns and rows of samples, if tiny triangles are to be culled
    may_measure: bool = False  # a mesh with no chunks, on the spot


def grid_of(device: DeviceInfo, size: tuple[int, ...], samples: int) -> tuple[int, int] | None:
    """A GPU drops a triangle that covers no sample at no cost. A software driver bins and rasterises it."""
    gains = device.is_software and "cull distance" in device.features and device.limits.subpixel_bits >= 8
    return (size[0] * samples, size[1] * samples) if gains and samples <= 8 else None


class Sight:
    """Of some large `entries` of a layer. Its arrays are by entry, but `owners`, `numbers` and `chunks`, which are by
    chunk in view: its entry, its place in its mesh, and its row of the `table`."""

    def __init__(
        self, scene: CompiledScene, batches: Batches, entries: Array, camera: Camera, raster: Raster
    ) -> None:
        self._store, meshes = scene.resources.geometry.chunks, scene.resources.geometry.meshes
        self.table, self._mesh, rows = self._store.table, batches.mesh[entries], batches.rows[entries]
        self.corners, self.elements = batches.corners[entries], batches.commands[entries, 0].astype(np.int64)
        self.is_orthographic, self._raster = bool(raster.projection[3, 3]), raster

        # From each mesh's own space to the world about the eye.
        origins, boxes = scene.rows.shapes(rows)
        world = scene.transforms.world[scene.rows.transform[rows]]
        self.boxes, self.linear = boxes.reshape(-1, 6), world[:, :3, :3]
        self.shift = np.einsum("nij,nj->ni", self.linear, origins) + world[:, :3, 3] - camera.eye
        planes = planes_of(camera.rotation[None], raster.projection[None])[0]
        self._normals, self._offsets = (
            planes[:, :3] @ self.linear,
            self.shift @ planes[:, :3].T + planes[:, 3],
        )
        if (self.corners < 3).any():
            self._widen(_widths(scene, rows, self.corners))

        counts, progress = meshes.chunk_count[self._mesh], meshes.progress[self._mesh]
        self.chunk_counts = counts * (counts.sum() <= _MOST_CHUNKS)
        self._is_measured = (
            (self.chunk_counts > 0) & (progress >= Progress.SPLIT) & (progress < Progress.GIVEN_UP)
        )
        self.owners, self.numbers = spread(self.chunk_counts)
        self.chunks = meshes.first_chunk[self._mesh][self.owners] + self.numbers
        self._cull()
        seen = np.bincount(self.owners, self.table.ranges[self.chunks, 0, 1], len(entries)).astype(np.int64)
        self.seen = np.where(self.chunk_counts > 0, seen, self.elements) // self.corners
        self.primitives = int(self.seen.sum())

    def everything(self, in_pieces: bool) -> Parts | None:
        """None if each entry's own command serves. `in_pieces` keeps every command small."""
        tiny_entries, tiny_chunks = self._tiny()
        is_short = self._is_cut & (self.corners[self.owners] == 1) & (self._raster.grid is not None)
        is_plain = not (in_pieces or tiny_entries.any() or tiny_chunks.any() or is_short.any())
        if is_plain and (self.seen * self.corners == self.elements).all():
            return None
        whole = np.flatnonzero(self.chunk_counts == 0)
        blocks = self.blocks(whole, self.seen[whole] // CHUNK_SIZE * in_pieces)
        blocks = blocks._replace(manners=Manner.CULLING_SMALL * tiny_entries[blocks.owners])
        manners = Manner.CULLING_SMALL * (tiny_chunks | tiny_entries[self.owners])
        firsts, lengths = self.table.ranges[self.chunks, 0].T
        among, numbers = spread(np.where(is_short, -(-lengths // _CUT_POINTS), 1))
        firsts, lengths = firsts[among] + _CUT_POINTS * numbers, lengths[among] - _CUT_POINTS * numbers
        lengths = np.where(is_short[among], lengths.clip(0, _CUT_POINTS), lengths)
        spans = in_order([blocks, Spans(self.owners[among], firsts, lengths, manners[among])], len(self.seen))
        spans = spans._replace(manners=_in_few_runs(spans))
        spans = spans if in_pieces or is_short.any() else merged(spans)
        return Parts(np.bincount(spans.owners), spans, 0.0)

    def blocks(self, entries: Array, counts: Array) -> Spans:
        """So many equal blocks of each of these entries, and at least one."""
        counts = np.maximum(counts, 1)
        among, numbers = spread(counts)
        owners = entries[among]
        start, stop = (
            self.corners[owners] * (self.seen[owners] * end // counts[among])
            for end in (numbers, numbers + 1)
        )
        return Spans(owners, start, stop - start, 0 * owners)

    def _widen(self, widths: Array) -> None:
        """Some drivers draw the part of a point that is in view, though its centre is not."""
        margins = widths[:, None] / np.repeat(self._raster.size, 2)
        self._normals[:, :4] += margins[..., None] * self._normals[:, :2].mean(axis=1, keepdims=True)
        self._offsets[:, :4] += margins * self._offsets[:, :2].mean(axis=1, keepdims=True)

    def _cull(self) -> None:
        """Only by the planes that cut a mesh."""
        self._is_cut = np.zeros(len(self.owners), bool)
        for plane in range(6):
            normals, offsets = self._normals[:, plane], self._offsets[:, plane]
            if (self._is_measured & (_least(normals, self.boxes) + offsets < 0)).any():
                boxes = self.table.boxes[self.chunks]
                normals, offsets = normals[self.owners], offsets[self.owners]
                slack = _MARGIN * (np.abs(offsets) + _dots(np.abs(normals), np.abs(boxes[:, :3])))
                kept = (_least(-normals, boxes) <= offsets + slack) | ~self._is_measured[self.owners]
                self._is_cut = (self._is_cut | (_least(normals, boxes) + offsets < 0))[kept]
                self.owners, self.numbers = self.owners[kept], self.numbers[kept]
                self.chunks = self.chunks[kept]

    def _tiny(self) -> tuple[Array, Array]:
        """Masks of the entries, and of the chunks, that have no triangle which spans two rows or columns of samples."""
        entries, chunks = np.zeros(len(self.seen), bool), np.zeros(len(self.owners), bool)
        is_dense = (self.corners == 3) & (self.elements >= 3 * WORTH_CULLING)
        if self._raster.grid is None or not is_dense.any():
            return entries, chunks
        chunks = self._are_tiny(self.owners, self.table.boxes[self.chunks], self.table.reaches[self.chunks])
        (others,) = (is_dense & ~self._is_measured & self._raster.may_measure).nonzero()
        for exactly in False, True:  # a sample spares measuring most meshes
            others = others[
                self._are_tiny(others, self.boxes[others], self._store.reaches(self._mesh[others], exactly))
            ]
        entries[others] = True
        return entries, chunks & (is_dense & self._is_measured)[self.owners]

    def _are_tiny(self, owners: Array, boxes: Array, reaches: Array) -> Array:
        """In the view, a step changes clip x / w by no more than it changes a side plane's value, over w."""
        assert self._raster.grid is not None
        sides, offsets = self._normals[owners, :4], self._offsets[owners]
        with np.errstate(invalid="ignore"):
            spans = np.einsum("npi,ni->np", np.abs(sides), reaches) * np.repeat(self._raster.grid, 2) / 2
        nearest = (_least(sides[:, 0] + sides[:, 1], boxes) + offsets[:, 0] + offsets[:, 1]) / 2
        tiny: Array = spans.max(axis=1) < _TINY * nearest
        return tiny


class LastSight:
    """It keeps a Sight for as long as that serves."""

    def __init__(self) -> None:
        self._made_from: object = None
        self._sight: Sight | None = None

    def of(
        self, scene: CompiledScene, batches: Batches, entries: Array, camera: Camera, raster: Raster
    ) -> Sight | None:
        """None if there are no entries."""
        pose = camera.eye.tobytes(), camera.rotation.tobytes(), raster.projection.tobytes(), raster[1:]
        made_from = batches, entries.tobytes(), scene.rows.clock, scene.resources.geometry.chunks.table, pose
        if made_from != self._made_from:
            self._made_from = None
            self._sight = Sight(scene, batches, entries, camera, raster) if len(entries) else None
            self._made_from = made_from
        return self._sight


def _widths(scene: CompiledScene, rows: Array, corners: Array) -> Array:
    """How many screen units each row's primitives may be wider than their vertices."""
    materials, ids = scene.materials, scene.rows.material[rows]
    in_scene = materials.states.sizes_points_in_scene[materials.state[ids]]
    of_points = np.where(in_scene, _WIDEST_POINT, materials.point_widths(ids))
    return np.asarray((np.where(corners == 1, of_points, 1) + 1) * (corners < 3))


def _dots(one: Array, other: Array) -> Array:
    dots: Array = np.einsum("ni,ni->n", one, other)
    return dots


def _least(normals: Array, boxes: Array) -> Array:
    """Of `normal @ point` in each (middle, half size)."""
    least: Array = _dots(normals, boxes[:, :3]) - _dots(np.abs(normals), boxes[:, 3:])
    return least


def _in_few_runs(spans: Spans) -> Array:
    """Their manners, with all but the longest runs of tiny ones drawn as ever."""
    starts = run_starts(spans.manners)
    manners = spans.manners[starts]
    sizes = np.add.reduceat(spans.lengths, starts) * (manners != Manner.AS_EVER)
    manners[np.argsort(sizes)[:-_MOST_TINY_RUNS]] = Manner.AS_EVER
    return manners.repeat(run_lengths(starts, len(spans.manners)))
