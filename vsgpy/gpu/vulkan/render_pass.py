"""Render passes. The attachments are what is drawn to, depth, then the resolved colour or the further images."""

from typing import Any

from vsgpy.gpu.types import Format, Layout, PassSpec
from vsgpy.gpu.vulkan.api import create, lib, struct, vk
from vsgpy.gpu.vulkan.owner import Owned, Owner

_COLOR_LAYOUT = vk.VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL
_DEPTH_LAYOUT = vk.VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL

_DRAWING = (
    vk.VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT
    | vk.VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT
    | vk.VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT
)
_READING = (
    vk.VK_PIPELINE_STAGE_VERTEX_SHADER_BIT
    | vk.VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT
    | vk.VK_PIPELINE_STAGE_TRANSFER_BIT
)
_WRITES = vk.VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | vk.VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT
_READS = vk.VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | vk.VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT

_DEPENDENCIES = [
    # Frames in flight share attachments, so a pass waits for the last one and for whatever read its picture.
    {
        "srcSubpass": vk.VK_SUBPASS_EXTERNAL,
        "dstSubpass": 0,
        "srcStageMask": _DRAWING | _READING,
        "dstStageMask": _DRAWING,
        "srcAccessMask": _WRITES,
        "dstAccessMask": _WRITES | _READS,
    },
    {
        "srcSubpass": 0,
        "dstSubpass": vk.VK_SUBPASS_EXTERNAL,
        "srcStageMask": _DRAWING,
        "dstStageMask": _READING,
        "srcAccessMask": _WRITES,
        "dstAccessMask": vk.VK_ACCESS_SHADER_READ_BIT | vk.VK_ACCESS_TRANSFER_READ_BIT,
    },
]


def create_render_pass(owner: Owner, spec: PassSpec) -> Owned:
    result_layout = vk.VK_IMAGE_LAYOUT_PRESENT_SRC_KHR if spec.presents else Layout.SHADER_READ
    depth = _attachment(Format.DEPTH32_FLOAT, spec.samples, _DEPTH_LAYOUT, clear=True, keep=False)
    result = _attachment(spec.color_format, 1, result_layout, clear=spec.samples == 1, keep=True)
    resolve: dict[str, Any] = {}
    if spec.samples == 1:
        more = [_attachment(format, 1, result_layout, clear=True, keep=True) for format in spec.more_formats]
        attachments = [result, depth, *more]
    else:
        multisampled = _attachment(spec.color_format, spec.samples, _COLOR_LAYOUT, clear=True, keep=False)
        attachments = [multisampled, depth, result]
        resolve["pResolveAttachments"] = [(2, _COLOR_LAYOUT)]
    subpass = struct(
        "VkSubpassDescription",
        colorAttachmentCount=1 + len(spec.more_formats),
        pColorAttachments=[(index, _COLOR_LAYOUT) for index in (0, *range(2, 2 + len(spec.more_formats)))],
        pDepthStencilAttachment=[(1, _DEPTH_LAYOUT)],
        **resolve,
    )
    return owner.make(
        "RenderPass",
        attachmentCount=len(attachments),
        pAttachments=attachments,
        subpassCount=1,
        pSubpasses=subpass,
        dependencyCount=len(_DEPENDENCIES),
        pDependencies=_DEPENDENCIES,
    )


def _attachment(format: Format, samples: int, final_layout: int, clear: bool, keep: bool) -> dict[str, int]:
    return {
        "format": format,
        "samples": samples,
        "loadOp": vk.VK_ATTACHMENT_LOAD_OP_CLEAR if clear else vk.VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        "storeOp": vk.VK_ATTACHMENT_STORE_OP_STORE if keep else vk.VK_ATTACHMENT_STORE_OP_DONT_CARE,
        "stencilLoadOp": vk.VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        "stencilStoreOp": vk.VK_ATTACHMENT_STORE_OP_DONT_CARE,
        "finalLayout": final_layout,
    }


class VulkanFramebuffer(Owned):
    def __init__(self, owner: Owner, render_pass: Any, views: list[Any], width: int, height: int) -> None:
        info = struct(
            "VkFramebufferCreateInfo",
            renderPass=render_pass,
            attachmentCount=len(views),
            pAttachments=views,
            width=width,
            height=height,
            layers=1,
        )
        handle = create(lib.vkCreateFramebuffer, owner.handle, info, "VkFramebuffer")
        super().__init__(owner, handle, lib.vkDestroyFramebuffer)
        self.begin_info = struct(
            "VkRenderPassBeginInfo",
            renderPass=render_pass,
            framebuffer=handle,
            renderArea=((0, 0), (width, height)),
            clearValueCount=len(views),
        )
