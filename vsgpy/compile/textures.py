"""The textures that one device holds, shared by every context on it."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from vsgpy.compile.registry import Registry
from vsgpy.errors import DeviceError, HostCopyError
from vsgpy.gpu.protocol import Image, Resource
from vsgpy.gpu.types import Array, Format, ImageSpec, ImageUsage, Rect, SamplerSpec
from vsgpy.memory import ImagePools
from vsgpy.memory.compaction import Moves, ranges_of_partial_blocks
from vsgpy.scene import Texture
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.texture import RenderedTexture
from vsgpy.transfer import TransferTask
from vsgpy.transfer.moves import move_image

_USAGE = ImageUsage.SAMPLED | ImageUsage.TRANSFER_SRC | ImageUsage.TRANSFER_DST
_MOST_AREAS = 64  # past this many edits in a frame, their bounding rectangle is uploaded


@dataclass
class _Resident:
    image: Image
    binding: Resource
    reservation: int  # -1 for a framebuffer's image, which is not ours


class TextureStore:
    def __init__(self, pools: ImagePools, transfer: TransferTask) -> None:
        self.pools, self._transfer, self._device = pools, transfer, pools.device
        self.registry: Registry[Texture] = Registry()
        self.layout_clock = 0  # advances when a binding goes or is replaced
        self._uploaded_once: list[Texture] = []  # textures whose host copy may now go
        self._resident: dict[Texture, _Resident] = {}
        self._log = ChangeLog(self._resident)

    @property
    def has_edits(self) -> bool:
        return bool(self._log.edits)

    def binding(self, texture: Texture) -> Resource:
        return self._resident[texture].binding

    def missing_bytes(self, textures: Iterable[Texture]) -> int:
        """An estimate: only the driver knows how it pads an image."""
        specs = [
            self._spec(t) for t in textures if t not in self._resident and not isinstance(t, RenderedTexture)
        ]
        return sum(spec.width * spec.height * (16 if spec.levels > 1 else 12) // 3 for spec in specs)

    def place(self, textures: Iterable[Texture]) -> None:
        """Reserve for, and queue the upload of, distinct `textures` that are not here: all, or none."""
        wanted = []
        for texture in textures:
            if texture not in self._resident:
                if isinstance(texture, RenderedTexture):
                    self._borrow(texture)
                else:
                    wanted.append((texture, self._fitted_pixels(texture)))
        if not wanted:
            return
        self._transfer.prepare()
        with ExitStack() as undo:
            images = []
            for texture, _ in wanted:
                images.append(self._device.create_image(self._spec(texture)))
                undo.callback(self.pools.retirement.defer, images[-1].destroy)
            ids = self.pools.place(images)
            undo.callback(self.pools.release, ids)
            residents = {}
            for image, reservation, (texture, pixels) in zip(images, ids.tolist(), wanted, strict=True):
                residents[texture] = _Resident(image, self._bind(texture, image), reservation)
                undo.callback(self.pools.retirement.defer, residents[texture].binding.destroy)
                self._transfer.write_image(image, pixels, [Rect(0, 0, *image.spec[:2])], fresh=True)
            undo.pop_all()
        self._resident.update(residents)
        self._uploaded_once += [texture for texture in residents if not texture.keep_host_copy]

    def drop_host_copies(self) -> None:
        """Of the textures that asked for it, and that a failed compile has not since lost its hold on."""
        while self._uploaded_once:
            if (texture := self._uploaded_once.pop()) in self._resident:
                texture.drop_host_copy()

    def evict_partial_blocks(self) -> list[Texture]:
        """Vacate each block that is not full and can be uploaded again. Return what to `place`."""
        owners = {resident.reservation: texture for texture, resident in self._resident.items()}
        evicted = []
        for reservations in ranges_of_partial_blocks(self.pools):
            textures = [owners[reservation] for reservation in reservations.tolist()]
            if all(map(_has_host_copy, textures)):
                evicted += textures
        for texture in evicted:
            self._vacate(texture)
        return evicted

    def destroy(self) -> None:
        """The device must be idle."""
        while self._resident:
            self._retire(self._resident.popitem()[1])
        self.pools.destroy()

    def apply_edits(self) -> None:
        """Queue the upload of changed areas. What changed size is vacated, for `place` to upload afresh."""
        for texture, areas in self._log.take().items():
            if texture not in self._resident:
                continue
            image = self._resident[texture].image
            if "size" in areas or image.spec[:2] != texture.size:
                self._vacate(texture)
            else:
                self._transfer.write_image(image, texture.pixels, _separate(list(areas)), fresh=False)

    def sweep(self) -> None:
        if len(dead := self.registry.unused()):
            for texture in self.registry.keys_of(dead):
                if texture in self._resident:
                    self._vacate(texture)
            self.registry.forget(dead)

    def move(self, moves: Moves) -> None:
        """An image cannot be bound twice, so each is remade in its new range."""
        moved = set(moves.moved.tolist())
        for texture, old in self._resident.items():
            if old.reservation in moved:
                image = self._device.create_image(old.image.spec)
                self.pools.bind(image, old.reservation)
                move_image(self._transfer, old.image, image)
                self._resident[texture] = _Resident(image, self._bind(texture, image), old.reservation)
                self._retire(old)
        self.pools.release(moves.vacated)
        self._transfer.flush()

    def _borrow(self, texture: RenderedTexture) -> None:
        if texture.source.device is not self._device:
            raise DeviceError(
                f"{texture!r} is on another device than the view that samples it; share one device"
            )
        image = texture.source.color_image
        self._resident[texture] = _Resident(image, self._bind(texture, image), -1)

    def _vacate(self, texture: Texture) -> None:
        resident = self._resident.pop(texture)
        self._retire(resident)
        if resident.reservation >= 0:
            self.pools.release(np.array([resident.reservation]))

    def _retire(self, resident: _Resident) -> None:
        self.layout_clock += 1
        self.pools.retirement.defer(resident.binding.destroy)
        if resident.reservation >= 0:
            self.pools.retirement.defer(resident.image.destroy)

    def _bind(self, texture: Texture, image: Image) -> Resource:
        return self._device.create_texture_binding(image, SamplerSpec(*texture.wrap, texture.filter))

    def _spec(self, texture: Texture) -> ImageSpec:
        largest = self._device.info.limits.max_image_size
        width, height = (min(side, largest) for side in texture.size)
        levels = max(width, height).bit_length() if texture.mipmaps else 1
        return ImageSpec(width, height, Format.RGBA8_SRGB, _USAGE, levels)

    def _fitted_pixels(self, texture: Texture) -> Array:
        size = self._spec(texture)[:2]
        if size == texture.size:
            return texture.pixels
        from PIL import Image as Picture

        return np.asarray(Picture.fromarray(texture.pixels).resize(size, Picture.Resampling.BOX))


def _has_host_copy(texture: Texture) -> bool:
    try:
        return texture.pixels is not None
    except HostCopyError:
        return False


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
