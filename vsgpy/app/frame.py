"""A finished picture, and what can be asked of it."""

import math
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from vsgpy.app.labels import Seen, checked_nodes
from vsgpy.app.stats import FrameStats
from vsgpy.compile.moment import Moment
from vsgpy.gpu.types import Array
from vsgpy.record.outputs import OUTPUTS
from vsgpy.scene import Camera, Node
from vsgpy.scene.color import as_rgba8, linear_to_srgb

NPZ_VERSION, LENS_NPZ_VERSION = (
    1,
    2,
)  # the second has a distortion, which a reader of the first would overlook

_TOP_LEVEL = 65535  # of a 16-bit PNG


@dataclass(frozen=True, eq=False)
class Frame:
    """One rendered picture, as `Renderer.render` returns it.

    Each output is an array with its top row first, or None if it was not asked for. The arrays are yours to keep and
    change. Methods that ask about nodes need the "id" output, and those that return points need "depth". They raise
    ValueError without it.

    size: (width, height) in pixels
    color: (h, w, 4) uint8, sRGB, straight alpha
    depth: (h, w) float32, the distance along the view axis in scene units; 0 where nothing was drawn
    normal: (h, w, 3) float32 unit vectors in world space; 0 where nothing was drawn
    id: (h, w) uint32, a different number for each path to a draw and each instance; 0 where nothing was drawn
    linear: (h, w, 4) float32, the light before exposure and tone mapping, with straight alpha
    """

    size: tuple[int, int]
    camera: Camera
    stats: FrameStats
    color: Any = field(default=None, repr=False)
    depth: Any = field(default=None, repr=False)
    normal: Any = field(default=None, repr=False)
    id: Any = field(default=None, repr=False)
    linear: Any = field(default=None, repr=False)
    _moment: Moment | None = field(default=None, repr=False)

    @property
    def intrinsics(self) -> Array:
        """OpenCV's (3, 3) camera matrix K for this picture. The pose is `camera.world_to_camera`."""
        return self.camera.intrinsics(self.size)

    def mask(self, node: Node) -> Array:
        """Return (h, w) bool: the pixels that show `node` or anything that was below it when this was drawn."""
        return self.labels({node: 1}).astype(bool)

    def labels(self, classes: Mapping[Node, int], background: int = 0) -> Array:
        """Return (h, w) int32: the class number of each pixel.

        classes: {node: number}. A pixel gets the number of the nearest of these nodes at or above its draw
        background: the number of all other pixels
        """
        return self._seen().labels(classes, background)

    def masks(self, nodes: Iterable[Node]) -> Array:
        """Return (len(nodes), h, w) bool: the `mask` of each node. One node may be below another."""
        return self._seen().masks(checked_nodes(nodes))

    def boxes(self, nodes: Iterable[Node]) -> Array:
        """Return (len(nodes), 4) int: the bounding box of each node's mask, in pixels.

        A box is (left, top, width, height), as in COCO. It is all zeros if the mask is empty.
        """
        return self._seen().boxes(checked_nodes(nodes))

    def instances(self) -> Array:
        """Return (h, w) int32: which instance of its draw each pixel shows, or -1 where there is none."""
        return self._seen().instances()

    def pose(self, node: Node | tuple[Node, ...]) -> Array:
        """Return the (4, 4) matrix from a node's space to the world, as it was when this was drawn.

        For a MatrixTransform, that includes its own matrix. If a node is in the scene more than once, say which use
        you mean with a node above it: `pose((parent, node))`.
        """
        pose: Array = self._scene().pose(node)[0]
        return pose

    def object_points(self, node: Node | None = None) -> Array:
        """Return (h, w, 3) float64: the point that each pixel shows, in the space of `node`.

        Pixels outside the node's `mask` are NaN. With no node, each point is in the space of its own mesh.
        """
        if node is None:
            seen, moment = self._seen(), self._scene()
            matrices = moment.matrices.of(np.pad(moment.owners.transforms, (0, 1))[seen.rows])[0]
            places = seen.per_pixel(np.arange(len(matrices)))
        else:
            matrices, places = (
                np.stack([np.full((4, 4), np.nan), self.pose(node)]),
                self.mask(node).astype(np.intp),
            )
        is_known = np.isfinite(matrices).all(axis=(1, 2))
        inverses = np.full((len(matrices), 3, 3), np.nan)
        inverses[is_known] = np.linalg.pinv(matrices[is_known, :3, :3])
        points: Array = np.einsum(
            "hwij,hwj->hwi", inverses[places], self.world_points() - matrices[:, :3, 3][places]
        )
        return points

    def path_at(self, x: int, y: int) -> tuple[Node, ...]:
        """Return the nodes from the root down to the draw at a pixel, or () if nothing is there."""
        owners = self._scene().owners
        (row,) = owners.rows_of(self.id[self._pixel(x, y)][None])
        return () if row < 0 else tuple(owners.placements[row].ancestry())[::-1]

    def node_at(self, x: int, y: int) -> Node | None:
        """Return the draw at a pixel, or None if nothing is there."""
        return (self.path_at(x, y) or [None])[-1]

    def point_at(self, x: int, y: int) -> Array | None:
        """Return the (3,) float64 world point at a pixel's centre, or None if nothing is there."""
        depth = self._output("depth")[self._pixel(x, y)]
        return self.camera.unproject((x, y), depth, self.size) if depth else None

    def world_points(self) -> Array:
        """Return (h, w, 3) float64: the world point that each pixel shows, or NaN where nothing was drawn."""
        depth = self._output("depth")
        pixels = np.stack(np.meshgrid(*map(np.arange, self.size)), axis=-1)
        return self.camera.unproject(pixels, np.where(depth != 0, depth, np.nan), self.size)

    def save(self, path: str | PathLike[str], *, quality: float | None = None) -> None:
        """Write the frame to a file, in the format that the path's suffix names.

        A .png, .jpg, .webp or .tif holds the colour. JPEG has no transparency, so there the colour is laid over
        white. An .exr holds the "linear" output and any depth. An .npz holds every output, and the camera.

        quality: from 1 to 100, for JPEG and WebP. By default JPEG's is 95, and WebP is lossless
        """
        from vsgpy.io.pictures import PICTURE_FORMATS, checked_quality, picture_bytes

        suffix = Path(path).suffix.lower()
        kind = PICTURE_FORMATS.get(suffix)
        if quality is not None:
            quality = checked_quality(quality, "quality")
            if kind is None or kind.is_exact:
                raise ValueError(f"only JPEG and WebP have a quality, not {suffix!r}")
        if kind is not None:
            _write(picture_bytes(self._output("color"), kind, quality), path)
        elif suffix == ".exr":
            from vsgpy.io.exr import exr_bytes

            _write(exr_bytes(self._output("linear"), {} if self.depth is None else {"Z": self.depth}), path)
        elif suffix == ".npz":
            arrays = {name: getattr(self, name) for name in OUTPUTS}
            if has_lens := self.camera.distortion is not None:
                arrays |= {"distortion": self.camera.distortion, "fisheye": self.camera.fisheye}
            with _replacing(path) as file:
                np.savez_compressed(
                    file,
                    version=LENS_NPZ_VERSION if has_lens else NPZ_VERSION,
                    K=self.intrinsics,
                    world_to_camera=self.camera.world_to_camera,
                    orthographic=self.camera.is_orthographic,
                    **{name: array for name, array in arrays.items() if array is not None},
                )
        else:
            raise ValueError(f"path must end in {', '.join(PICTURE_FORMATS)}, .exr or .npz, not {suffix!r}")

    def save_depth(
        self, path: str | PathLike[str], scale: float | None = 1000.0, *, farthest: float | None = None
    ) -> float:
        """Write depth times `scale` as a 16-bit PNG or TIFF, and return the scale.

        The file also records the scale, as "depth_scale". Raises ValueError if a scaled depth is outside 1 to 65535.

        scale: levels to a scene unit. None takes the largest power of ten at which `farthest` fits
        farthest: by default, this frame's largest depth
        """
        depth = self._output("depth")
        if scale is not None and not 0 < scale < np.inf:
            raise ValueError(f"scale must be a positive number, not {scale}")
        fitted = scale is None
        if scale is None:
            farthest = farthest or float(depth.max())
            scale = 10.0 ** math.floor(math.log10(_TOP_LEVEL / farthest)) if farthest > 0 else 1.0
        levels = np.rint(depth.astype(np.float64) * scale)
        if fitted:  # a surface at the eye takes the first level, since 0 would say that there is none
            levels[(depth > 0) & (levels == 0)] = 1
        drawn = levels[depth != 0]
        if drawn.size and not 1 <= drawn.min() <= drawn.max() <= _TOP_LEVEL:
            least, most = depth[depth != 0].min(), depth.max()
            raise ValueError(
                f"depths from {least:g} to {most:g} do not fit 1..65535 at scale {scale:g}; "
                f"choose a scale near {65000 / abs(most):.3g}, or save an .npz"
            )
        _write_exactly(levels.astype(np.uint16), path, depth_scale=repr(float(scale)))
        return scale

    def save_normal(self, path: str | PathLike[str]) -> None:
        """Write the normals as an RGB PNG or TIFF of 127.5 * (normal + 1). Black means no surface."""
        _write_exactly(self._normal_levels(), path)

    def save_id(self, path: str | PathLike[str]) -> None:
        """Write the ids as a 16-bit PNG or TIFF. Raises ValueError if an id is over 65535."""
        ids = self._output("id")
        if ids.max() > _TOP_LEVEL:
            raise ValueError(f"ids up to {ids.max():,} do not fit in 16 bits; save an .npz")
        _write_exactly(ids.astype(np.uint16), path)

    def _repr_png_(self) -> bytes:
        """For Jupyter: the colour, or else another output made visible."""
        from vsgpy.io.pictures import PNG, picture_bytes

        if self.color is not None:
            picture = self.color
        elif self.linear is not None:
            picture = as_rgba8(
                np.dstack([linear_to_srgb(self.linear[..., :3]), self.linear[..., 3]]), "linear"
            )
        elif self.normal is not None:
            picture = self._normal_levels()
        elif self.depth is not None:
            picture = ((self.depth != 0) * (255 - 200 * self.depth / (self.depth.max() or 1))).astype(
                np.uint8
            )
        else:
            picture = (self.id[..., None] * np.array([151, 83, 211], np.uint32)).astype(np.uint8)
        return picture_bytes(picture, PNG)

    def __getstate__(self) -> dict[str, Any]:
        """The arrays travel, but not the scene that `mask` needs."""
        return self.__dict__ | {"_moment": None}

    def _output(self, name: str) -> Array:
        array: Array | None = getattr(self, name)
        if array is None:
            raise ValueError(f'this frame has no {name}: put "{name}" in the outputs of render()')
        return array

    def _normal_levels(self) -> Array:
        normal = self._output("normal")
        levels: Array = np.rint(normal * 127.5 + 127.5) * normal.any(axis=2, keepdims=True)
        return levels.astype(np.uint8)

    def _scene(self) -> Moment:
        self._output("id")
        if self._moment is None:
            raise ValueError(
                "a frame that was pickled no longer knows its nodes; take masks and labels first"
            )
        return self._moment

    def _seen(self) -> Seen:
        return Seen(self._output("id"), self._scene())

    def _pixel(self, x: int, y: int) -> tuple[int, int]:
        if not (0 <= x < self.size[0] and 0 <= y < self.size[1]):
            raise ValueError(f"x and y must lie within {self.size[0]}x{self.size[1]}, not at ({x}, {y})")
        return y, x


def _write_exactly(levels: Array, path: str | PathLike[str], **text: str) -> None:
    from vsgpy.io.pictures import PICTURE_FORMATS, PNG, picture_bytes

    kind = PICTURE_FORMATS.get(Path(path).suffix.lower(), PNG)
    if not kind.is_exact:
        raise ValueError(f"{kind.name} is for colour, and could change these values; save a .png or a .tif")
    _write(picture_bytes(levels, kind, None, **text), path)


def _replacing(path: str | PathLike[str]) -> AbstractContextManager[BinaryIO]:
    from vsgpy.atomic import replacing  # here, since what it imports would slow `import vsgpy`

    return replacing(path)


def _write(encoded: bytes, path: str | PathLike[str]) -> None:
    with _replacing(path) as file:
        file.write(encoded)
