"""The textures that one device holds, shared by every scene on it.

The store announces MOVED when a texture that is in use moves or is vacated, and the id of each map that is edited.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vsgpy.compile.interface import TEXTURE_BINDINGS, material_group
from vsgpy.compile.maps import Map
from vsgpy.compile.registry import Registry
from vsgpy.compile.stores.compressed import transcoding_of
from vsgpy.compile.stores.geometry import MOVED
from vsgpy.compile.stores.pipelines import PipelineStore
from vsgpy.compile.stores.prefilter import ATLAS_SIZE, as_half_texels, prefilter
from vsgpy.compile.stores.premultiply import premultiplying
from vsgpy.errors import DeviceError
from vsgpy.gpu.descriptors import SampledImage
from vsgpy.gpu.protocol import Image, Resource
from vsgpy.gpu.types import BLOCK_FORMATS, Array, Format, ImageSpec, ImageUsage, Rect, SamplerSpec
from vsgpy.memory import ImagePools
from vsgpy.memory.columns import column
from vsgpy.memory.compaction import Moves, ranges_of_partial_blocks
from vsgpy.scene import Panorama, Texture
from vsgpy.scene.changes import ChangeLog, announce
from vsgpy.scene.texture import DataTexture, RenderedTexture
from vsgpy.transfer import TransferTask
from vsgpy.transfer.moves import move_image

_USAGE = ImageUsage.SAMPLED | ImageUsage.TRANSFER_SRC | ImageUsage.TRANSFER_DST
_MOST_AREAS = 64  # past this many edits in a frame, their bounding rectangle is uploaded


Maps = tuple[Map | None, ...]


@dataclass
class _Resident:
    image: Image
    reservation: int  # -1 for a framebuffer's image, which is not ours
    bound_in: set[Maps] = field(default_factory=set)


class KnownMaps(Registry[Map]):
    edit_count: Array = column(np.int64)


class TextureStore:
    def __init__(self, pools: ImagePools, transfer: TransferTask, pipelines: PipelineStore) -> None:
        self._pipelines = pipelines
        self.pools, self._transfer, self._device = pools, transfer, pools.device
        self.registry = KnownMaps()
        self._uploaded_once: list[Map] = []  # whose host copy may now go
        self._resident: dict[Map, _Resident] = {}
        self._bindings: dict[Maps, Resource] = {}
        self._watched: Counter[Texture] = Counter()
        self._log = ChangeLog(self._watched, Texture)

    @property
    def has_edits(self) -> bool:
        return bool(self._log.edits)

    def binding(self, maps: Maps) -> Resource:
        """A descriptor set for maps that are here. It lasts until one of them goes or moves."""
        if maps not in self._bindings:
            padded = (*maps, *[None] * (TEXTURE_BINDINGS - len(maps)))
            entries = [
                item and SampledImage(self._resident[item].image, _sampler(item.texture)) for item in padded
            ]
            for item in filter(None, maps):  # first, so that Ctrl+C cannot leave a set that nothing retires
                self._resident[item].bound_in.add(maps)
            self._bindings[maps] = self._device.create_bind_group(material_group(len(entries)), entries)
        return self._bindings[maps]

    def image_of(self, item: Map) -> Image:
        """It lasts until the map goes or moves."""
        return self._resident[item].image

    def missing_bytes(self, maps: Iterable[Map]) -> int:
        """An estimate: only the driver knows how it pads an image."""
        wanted = (
            item
            for item in maps
            if item not in self._resident and not isinstance(item.texture, RenderedTexture)
        )
        return sum(self._spec(item).packed_bytes for item in wanted)

    def place(self, maps: Iterable[Map]) -> None:
        """Reserve for, and queue the upload of, distinct `maps` that are not here: all, or none."""
        wanted: dict[Map, Array | list[Array]] = {}  # its pixels, or all of its levels
        for item in maps:
            if item not in self._resident:
                if isinstance(item.texture, RenderedTexture):
                    self._borrow(item, item.texture.source)
                elif transcoding := transcoding_of(item, self._device.info):
                    wanted[item] = transcoding.arrays()
                else:
                    wanted[item] = self._fitted_pixels(item)
        if not wanted:
            return
        self._transfer.prepare()
        with ExitStack() as undo:
            images = []
            for item in wanted:
                images.append(self._device.create_image(self._spec(item)))
                undo.callback(self.pools.retirement.defer, images[-1].destroy)
            ids = self.pools.place(images)
            undo.callback(self.pools.release, ids)
            for image, (item, pixels) in zip(images, wanted.items(), strict=True):
                if isinstance(pixels, list):
                    self._transfer.write_levels(image, pixels)
                else:
                    self._write(item, image, pixels, [Rect(0, 0, *image.spec[:2])], fresh=True)
            undo.pop_all()
        self._resident.update(zip(wanted, map(_Resident, images, ids.tolist()), strict=True))
        self._watched.update(item.texture for item in wanted)
        self._uploaded_once += [item for item in wanted if not item.texture.keep_host_copy]

    def drop_host_copies(self) -> None:
        """Of the textures that asked for it, and that a failed compile has not since lost its hold on."""
        while self._uploaded_once:
            if (item := self._uploaded_once.pop()) in self._resident:
                item.texture.drop_host_copy()

    def evict_partial_blocks(self) -> list[Map]:
        """Vacate each block that is not full and can be uploaded again. Return what to `place`."""
        owners = {resident.reservation: item for item, resident in self._resident.items()}
        evicted = []
        for reservations in ranges_of_partial_blocks(self.pools):
            maps = [owners[reservation] for reservation in reservations.tolist()]
            if all(item.texture.has_host_copy for item in maps):
                evicted += maps
        for item in evicted:
            self._vacate(item)
            announce(self, MOVED)
        return evicted

    def destroy(self) -> None:
        """The device must be idle."""
        while self._bindings:
            self._bindings.popitem()[1].destroy()
        while self._resident:
            self._retire(self._resident.popitem()[1])
        self.pools.destroy()

    def apply_edits(self) -> None:
        """Queue the upload of changed areas. What changed size or format is vacated, for `place` to upload."""
        for texture, areas in self._log.take().items():
            for item in self._resident.keys() & {
                Map(texture, True),
                Map(texture, False),
                Map(texture, True, True),
            }:
                image, number = self._resident[item].image, self.registry.ids[item]
                self.registry.edit_count[number] += 1
                announce(self, number)
                if "size" in areas or image.spec[:2] != texture.size or image.spec.format in BLOCK_FORMATS:
                    self._vacate(item)
                    announce(self, MOVED)
                else:
                    self._write(item, image, texture.pixels, _separate(list(areas)), fresh=False)

    def sweep(self) -> None:
        if len(dead := self.registry.unused()):
            for item in self.registry.keys_of(dead):
                if item in self._resident:
                    self._vacate(item)
            self.registry.forget(dead)

    def move(self, moves: Moves) -> None:
        """An image cannot be bound twice, so each is remade in its new range."""
        moved = set(moves.moved.tolist())
        for item, old in self._resident.items():
            if old.reservation in moved:
                image = self._device.create_image(old.image.spec)
                self.pools.bind(image, old.reservation)
                move_image(self._transfer, old.image, image)
                self._retire(old)
                self._resident[item] = _Resident(image, old.reservation)
        announce(self, MOVED)
        self.pools.release(moves.vacated)
        self._transfer.flush()

    def _write(self, item: Map, image: Image, pixels: Array, areas: list[Rect], fresh: bool) -> None:
        if item.prefiltered:
            assert isinstance(item.texture, Panorama)
            prefilter(item.texture, image, self._transfer, self._pipelines, self.pools.retirement)
            return
        then = None
        if item.premultiplied:
            then = premultiplying(image, areas, self._device, self._pipelines, self.pools.retirement)
        self._transfer.write_image(image, pixels, areas, fresh, then)

    def _borrow(self, item: Map, source: Any) -> None:
        if source.device is not self._device:
            raise DeviceError(
                f"{item.texture!r} is on another device than the view that samples it; share one"
            )
        self._resident[item] = _Resident(source.color_image, -1)
        self._watched[item.texture] += 1

    def _vacate(self, item: Map) -> None:
        resident = self._resident.pop(item)
        self._retire(resident)
        if resident.reservation >= 0:
            self.pools.release(np.array([resident.reservation]))
        self._watched[item.texture] -= 1
        if not self._watched[item.texture]:
            del self._watched[item.texture]

    def _retire(self, resident: _Resident) -> None:
        for maps in list(resident.bound_in):
            if maps in self._bindings:
                self.pools.retirement.defer(self._bindings.pop(maps).destroy)
            for other in filter(None, map(self._resident.get, filter(None, maps))):
                other.bound_in.discard(maps)
        if resident.reservation >= 0:
            self.pools.retirement.defer(resident.image.destroy)

    def _spec(self, item: Map) -> ImageSpec:
        texture, largest = item.texture, self._device.info.limits.max_image_size
        if isinstance(texture, DataTexture):
            if max(texture.size) > largest:
                raise DeviceError(
                    f"a mesh's morph data or field is past this device's {largest * DataTexture.WIDTH * 16:,} bytes"
                )
            return ImageSpec(*texture.size, Format.RGBA32_FLOAT, _USAGE)
        if item.prefiltered:
            return ImageSpec(*ATLAS_SIZE, Format.RGBA16_FLOAT, _USAGE | ImageUsage.COLOR_ATTACHMENT)
        if isinstance(texture, Panorama):
            width, height = texture.size if max(texture.size) <= largest else (largest, largest // 2)
            return ImageSpec(width, height, Format.RGBA16_FLOAT, _USAGE, max(width, height).bit_length())
        if transcoding := transcoding_of(item, self._device.info):
            return transcoding.spec(_USAGE)
        width, height = (min(side, largest) for side in texture.size)
        levels = max(width, height).bit_length() if texture.mipmaps else 1
        usage = _USAGE | (ImageUsage.COLOR_ATTACHMENT if item.premultiplied else ImageUsage(0))
        return ImageSpec(width, height, Format.RGBA8_SRGB if item.srgb else Format.RGBA8_UNORM, usage, levels)

    def _fitted_pixels(self, item: Map) -> Array:
        size = self._spec(item)[:2]
        if size == item.texture.size or item.prefiltered:
            return item.texture.pixels
        if isinstance(item.texture, Panorama):
            return as_half_texels(item.texture.resampled(size[1]))
        from PIL import Image as Picture

        picture = Picture.fromarray(item.texture.pixels)
        # Channel by channel, since Pillow would weight the colours by alpha, which may be data.
        plain = np.dstack(
            [np.asarray(channel.resize(size, Picture.Resampling.BOX)) for channel in picture.split()]
        )
        if not item.premultiplied:
            return plain
        return np.where(plain[..., 3:] > 0, np.asarray(picture.resize(size, Picture.Resampling.BOX)), plain)


def _sampler(texture: Texture) -> SamplerSpec:
    smooth = texture.mipmaps and texture.filter == texture.min_filter == "linear"
    return SamplerSpec(*texture.wrap, texture.filter, texture.min_filter, smooth, texture.mipmaps)


def _separate(areas: list[tuple[int, int, int, int]]) -> list[Rect]:
    """Rectangles that cover these and do not overlap one another."""
    boxes: list[tuple[int, int, int, int]] = []
    for x, y, width, height in areas:
        box = x, y, x + width, y + height
        while clashes := [other for other in boxes if len(areas) > _MOST_AREAS or _overlap(box, other)]:
            boxes = [other for other in boxes if other not in clashes]
            lefts, tops, rights, bottoms = zip(box, *clashes, strict=True)
            box = min(lefts), min(tops), max(rights), max(bottoms)
        boxes.append(box)
    return [Rect(left, top, right - left, bottom - top) for left, top, right, bottom in boxes]


def _overlap(a: tuple[int, int, int, int], b: tuple[int, int, int, int]) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
