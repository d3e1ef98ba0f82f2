"""The one pipeline layout, and the descriptor sets that bind textures to it."""

import threading
from typing import Any

from vsgpy.gpu.types import PUSH_CONSTANT_BYTES, Layout, SamplerSpec
from vsgpy.gpu.vulkan.api import NULL, check, ffi, lib, struct, vk
from vsgpy.gpu.vulkan.owner import Owned, Owner
from vsgpy.gpu.vulkan.resources import VulkanImage

BOTH_STAGES = vk.VK_SHADER_STAGE_VERTEX_BIT | vk.VK_SHADER_STAGE_FRAGMENT_BIT

_TEXTURE = vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
_SETS_PER_POOL = 256
_WRAPS = {
    "repeat": vk.VK_SAMPLER_ADDRESS_MODE_REPEAT,
    "mirror": vk.VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
    "clamp": vk.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
}
_FILTERS = {"linear": vk.VK_FILTER_LINEAR, "nearest": vk.VK_FILTER_NEAREST}


class Bindings:
    def __init__(self, owner: Owner) -> None:
        self._owner = owner
        self._samplers: dict[SamplerSpec, Any] = {}
        self._spare_sets: list[Any] = []  # all have one layout, so a used set is rewritten, never freed
        self._lock = threading.Lock()
        binding = {"binding": 0, "descriptorType": _TEXTURE, "descriptorCount": 1, "stageFlags": BOTH_STAGES}
        self._set_layout = owner.make("DescriptorSetLayout", bindingCount=1, pBindings=[binding]).handle
        self.pipeline_layout = owner.make(
            "PipelineLayout",
            setLayoutCount=1,
            pSetLayouts=[self._set_layout],
            pushConstantRangeCount=1,
            pPushConstantRanges=[(BOTH_STAGES, 0, PUSH_CONSTANT_BYTES)],
        ).handle

    def bind(self, image: VulkanImage, sampler: SamplerSpec) -> Owned:
        with self._lock:
            source = self._sampler(sampler), image.view, Layout.SHADER_READ
            if not self._spare_sets:
                self._add_pool()
            descriptor_set = self._spare_sets.pop()
        write = struct(
            "VkWriteDescriptorSet",
            dstSet=descriptor_set,
            descriptorCount=1,
            descriptorType=_TEXTURE,
            pImageInfo=[source],
        )
        lib.vkUpdateDescriptorSets(self._owner.handle, 1, write, 0, NULL)
        return Owned(self._owner, descriptor_set, lambda _, handle, __: self._spare_sets.append(handle))

    def _add_pool(self) -> None:
        pool = self._owner.make(
            "DescriptorPool", maxSets=_SETS_PER_POOL, poolSizeCount=1, pPoolSizes=[(_TEXTURE, _SETS_PER_POOL)]
        )
        info = struct(
            "VkDescriptorSetAllocateInfo",
            descriptorPool=pool.handle,
            descriptorSetCount=_SETS_PER_POOL,
            pSetLayouts=[self._set_layout] * _SETS_PER_POOL,
        )
        sets = ffi.new("VkDescriptorSet[]", _SETS_PER_POOL)
        check(lib.vkAllocateDescriptorSets(self._owner.handle, info, sets), "allocating descriptor sets")
        self._spare_sets.extend(sets)

    def _sampler(self, spec: SamplerSpec) -> Any:
        if spec not in self._samplers:
            self._samplers[spec] = self._owner.make(
                "Sampler",
                magFilter=_FILTERS[spec.filter],
                minFilter=_FILTERS[spec.filter],
                mipmapMode=vk.VK_SAMPLER_MIPMAP_MODE_LINEAR,
                addressModeU=_WRAPS[spec.wrap_u],
                addressModeV=_WRAPS[spec.wrap_v],
                maxLod=vk.VK_LOD_CLAMP_NONE,
            ).handle
        return self._samplers[spec]
