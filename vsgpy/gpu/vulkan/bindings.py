"""Pipeline layouts, and the descriptor sets that bind buffers and images to them."""

import threading
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple, cast

from vsgpy.gpu.descriptors import (
    BindGroupLayout,
    Binding,
    Bound,
    BufferRange,
    PipelineLayout,
    SampledImage,
    StorageImage,
    sampled_layout,
)
from vsgpy.gpu.types import PUSH_CONSTANT_BYTES, Layout, SamplerSpec
from vsgpy.gpu.vulkan.api import LOD_CLAMP_NONE, NULL, check, ffi, lib, struct
from vsgpy.gpu.vulkan.owner import Owned, Owner
from vsgpy.gpu.vulkan.resources import VulkanImage

_STAGES = {
    False: lib.VK_SHADER_STAGE_VERTEX_BIT | lib.VK_SHADER_STAGE_FRAGMENT_BIT,
    True: lib.VK_SHADER_STAGE_COMPUTE_BIT,
}
_TYPES = {
    Binding.UNIFORMS: lib.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    Binding.READ_ONLY_STORAGE: lib.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    Binding.STORAGE: lib.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    Binding.TEXTURE: lib.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
    Binding.STORAGE_IMAGE: lib.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
}
_WRAPS = {
    "repeat": lib.VK_SAMPLER_ADDRESS_MODE_REPEAT,
    "mirror": lib.VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
    "clamp": lib.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
}
_FILTERS = {"linear": lib.VK_FILTER_LINEAR, "nearest": lib.VK_FILTER_NEAREST}
_MIPMAP_MODES = {True: lib.VK_SAMPLER_MIPMAP_MODE_LINEAR, False: lib.VK_SAMPLER_MIPMAP_MODE_NEAREST}


class VulkanLayout(NamedTuple):
    handle: Any
    bind_point: int
    stages: int


class _Sets:
    """Descriptor sets of one layout. Being all alike, a used one is rewritten and never freed."""

    def __init__(self, owner: Owner, layout: BindGroupLayout) -> None:
        self._owner, self._types = owner, [_TYPES[binding] for binding in layout.bindings]
        self._runs = [(kind, len(list(run))) for kind, run in groupby(self._types)]
        self._spare: list[Any] = []
        self._pool_size = 2
        bindings = [(index, kind, 1, _STAGES[layout.compute]) for index, kind in enumerate(self._types)]
        self.layout = owner.make("DescriptorSetLayout", bindingCount=len(bindings), pBindings=bindings).handle

    def write(self, infos: list[tuple[Any, Any, int]]) -> Owned:
        """From the fields of a VkDescriptorBufferInfo or VkDescriptorImageInfo for each binding."""
        if not self._spare:
            self._add_pool()
        handle, writes, first = self._spare.pop(), [], 0
        for kind, count in self._runs:
            field = "pBufferInfo" if kind >= lib.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER else "pImageInfo"
            where = {"dstSet": handle, "dstBinding": first, field: infos[first : first + count]}
            writes.append(struct("VkWriteDescriptorSet", descriptorCount=count, descriptorType=kind, **where))
            first += count
        lib.vkUpdateDescriptorSets(self._owner.handle, len(writes), [each[0] for each in writes], 0, NULL)
        return Owned(self._owner, handle, lambda *_: self._spare.append(handle))

    def _add_pool(self) -> None:
        size = self._pool_size = min(2 * self._pool_size, 512)
        sizes = [(kind, size * count) for kind, count in Counter(self._types).items()]
        pool = self._owner.make("DescriptorPool", maxSets=size, poolSizeCount=len(sizes), pPoolSizes=sizes)
        info = struct(
            "VkDescriptorSetAllocateInfo",
            descriptorPool=pool.handle,
            descriptorSetCount=size,
            pSetLayouts=[self.layout] * size,
        )
        sets = ffi.new("VkDescriptorSet[]", size)
        check(lib.vkAllocateDescriptorSets(self._owner.handle, info, sets), "allocating descriptor sets")
        self._spare.extend(sets)


class Bindings:
    """Layouts and samplers are made on first use, and last as long as the device."""

    def __init__(self, owner: Owner, anisotropy: float | None) -> None:
        self._owner, adapter = owner, owner.adapter
        if anisotropy is None:  # it makes a software driver's frame up to ten times slower
            anisotropy = 1 if adapter.info.is_software else 16
        self._anisotropy = (
            min(anisotropy, adapter.max_anisotropy) if "anisotropy" in adapter.info.features else 1
        )
        self._samplers: dict[SamplerSpec, Any] = {}
        self._sets: dict[BindGroupLayout, _Sets] = {}
        self._layouts: dict[tuple[PipelineLayout, bool], VulkanLayout] = {}
        self._lock = threading.RLock()

    def pipeline_layout(self, layout: PipelineLayout, compute: bool) -> VulkanLayout:
        with self._lock:
            if (made := self._layouts.get((layout, compute))) is None:
                handle = self._owner.make(
                    "PipelineLayout",
                    setLayoutCount=len(layout),
                    pSetLayouts=[self._sets_of(group).layout for group in layout],
                    pushConstantRangeCount=1,
                    pPushConstantRanges=[(_STAGES[compute], 0, PUSH_CONSTANT_BYTES)],
                ).handle
                point = lib.VK_PIPELINE_BIND_POINT_COMPUTE if compute else lib.VK_PIPELINE_BIND_POINT_GRAPHICS
                made = self._layouts[layout, compute] = VulkanLayout(handle, point, _STAGES[compute])
            return made

    def create_group(self, layout: BindGroupLayout, entries: Sequence[Bound]) -> Owned:
        with self._lock:
            infos = {entry: self._info(entry) for entry in entries if entry is not None}
            stand_in: Any = next((entry for entry in infos if isinstance(entry, SampledImage)), None)
            return self._sets_of(layout).write([infos[entry or stand_in] for entry in entries])

    def _sets_of(self, layout: BindGroupLayout) -> _Sets:
        if (sets := self._sets.get(layout)) is None:
            sets = self._sets[layout] = _Sets(self._owner, layout)
        return sets

    def _info(self, entry: BufferRange | SampledImage | StorageImage) -> tuple[Any, Any, int]:
        if isinstance(entry, BufferRange):
            return entry.buffer.handle, entry.offset, entry.size
        image = cast(VulkanImage, entry.image)
        if isinstance(entry, StorageImage):
            return NULL, image.view(entry.level), Layout.STORAGE
        return self._sampler(entry.sampler), image.view(), sampled_layout(image.spec.format)

    def _sampler(self, spec: SamplerSpec) -> Any:
        if spec not in self._samplers:
            self._samplers[spec] = self._owner.make(
                "Sampler",
                magFilter=_FILTERS[spec.filter],
                minFilter=_FILTERS[spec.min_filter],
                mipmapMode=_MIPMAP_MODES[spec.mipmaps],
                addressModeU=_WRAPS[spec.wrap_u],
                addressModeV=_WRAPS[spec.wrap_v],
                anisotropyEnable=spec.anisotropic and self._anisotropy > 1,
                maxAnisotropy=self._anisotropy,
                compareEnable=spec.compares,
                compareOp=lib.VK_COMPARE_OP_GREATER_OR_EQUAL,
                maxLod=LOD_CLAMP_NONE,
            ).handle
        return self._samplers[spec]
