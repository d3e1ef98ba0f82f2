"""The one pipeline layout, and the descriptor sets that bind uniforms and textures to it."""

import threading
from collections.abc import Sequence
from typing import Any, cast

from vsgpy.gpu.protocol import Buffer, Image
from vsgpy.gpu.types import PUSH_CONSTANT_BYTES, TEXTURE_BINDINGS, UNIFORM_BYTES, Layout, SamplerSpec
from vsgpy.gpu.vulkan.api import NULL, check, ffi, lib, struct, vk
from vsgpy.gpu.vulkan.owner import Owned, Owner
from vsgpy.gpu.vulkan.resources import VulkanImage

BOTH_STAGES = vk.VK_SHADER_STAGE_VERTEX_BIT | vk.VK_SHADER_STAGE_FRAGMENT_BIT

_WRAPS = {
    "repeat": vk.VK_SAMPLER_ADDRESS_MODE_REPEAT,
    "mirror": vk.VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
    "clamp": vk.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
}
_FILTERS = {"linear": vk.VK_FILTER_LINEAR, "nearest": vk.VK_FILTER_NEAREST}
_MIPMAP_MODES = {True: vk.VK_SAMPLER_MIPMAP_MODE_LINEAR, False: vk.VK_SAMPLER_MIPMAP_MODE_NEAREST}


class _Sets:
    """Descriptor sets of one layout. Being all alike, a used one is rewritten and never freed."""

    def __init__(self, owner: Owner, kind: int, count: int) -> None:
        self._owner, self._kind, self._count = owner, kind, count
        self._spare: list[Any] = []
        self._pool_size = 4
        bindings = [(index, kind, 1, BOTH_STAGES) for index in range(count)]
        self.layout = owner.make("DescriptorSetLayout", bindingCount=count, pBindings=bindings).handle

    def write(self, **contents: Any) -> Owned:
        if not self._spare:
            self._add_pool()
        handle = self._spare.pop()
        write = struct(
            "VkWriteDescriptorSet",
            dstSet=handle,
            descriptorCount=self._count,
            descriptorType=self._kind,
            **contents,
        )
        lib.vkUpdateDescriptorSets(self._owner.handle, 1, write, 0, NULL)
        return Owned(self._owner, handle, lambda *_: self._spare.append(handle))

    def _add_pool(self) -> None:
        size = self._pool_size = min(2 * self._pool_size, 512)
        pool = self._owner.make(
            "DescriptorPool", maxSets=size, poolSizeCount=1, pPoolSizes=[(self._kind, size * self._count)]
        )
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
    def __init__(self, owner: Owner, anisotropy: float | None) -> None:
        self._owner, adapter = owner, owner.adapter
        if anisotropy is None:  # it makes a software driver's frame up to ten times slower
            anisotropy = 1 if adapter.info.kind == "software" else 16
        self._anisotropy = (
            min(anisotropy, adapter.max_anisotropy) if "samplerAnisotropy" in adapter.features else 1
        )
        self._samplers: dict[SamplerSpec, Any] = {}
        self._lock = threading.RLock()
        self._uniforms = _Sets(owner, vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1)
        self._textures = _Sets(owner, vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, TEXTURE_BINDINGS)
        self.pipeline_layout = owner.make(
            "PipelineLayout",
            setLayoutCount=2,
            pSetLayouts=[self._uniforms.layout, self._textures.layout],
            pushConstantRangeCount=1,
            pPushConstantRanges=[(BOTH_STAGES, 0, PUSH_CONSTANT_BYTES)],
        ).handle

    def bind_uniforms(self, buffer: Buffer) -> Owned:
        with self._lock:
            return self._uniforms.write(pBufferInfo=[(buffer.handle, 0, UNIFORM_BYTES)])

    def bind_textures(self, textures: Sequence[tuple[Image, SamplerSpec] | None]) -> Owned:
        stand_in = next(filter(None, textures))
        filled = [
            texture or stand_in for texture in (*textures, *[None] * (TEXTURE_BINDINGS - len(textures)))
        ]
        with self._lock:
            images = [
                (self._sampler(sampler), cast(VulkanImage, image).view, Layout.SHADER_READ)
                for image, sampler in filled
            ]
            return self._textures.write(pImageInfo=images)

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
                maxLod=vk.VK_LOD_CLAMP_NONE,
            ).handle
        return self._samplers[spec]
