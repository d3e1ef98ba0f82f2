"""Render passes and framebuffers.

A pass has one subpass and changes no layout, so barriers are the caller's, and all passes whose attachments
have the same formats are compatible.
"""

import threading
from typing import Any, NamedTuple, cast

from vsgpy.gpu.descriptors import Access, Attachment, FramebufferSpec, PassSpec
from vsgpy.gpu.types import Format, Layout
from vsgpy.gpu.vulkan.api import NULL, create, lib, struct
from vsgpy.gpu.vulkan.owner import Owned, Owner
from vsgpy.gpu.vulkan.resources import VulkanImage

_UNUSED = 0xFFFFFFFF, Layout.UNDEFINED


class _Use(NamedTuple):
    layout: Layout
    load: int = lib.VK_ATTACHMENT_LOAD_OP_CLEAR
    store: bool = True


_RESOLVE = _Use(Layout.COLOR_ATTACHMENT, lib.VK_ATTACHMENT_LOAD_OP_DONT_CARE)


class RenderPasses:
    """Each is made on first use, and lasts as long as the device."""

    def __init__(self, owner: Owner) -> None:
        self._owner, self._lock = owner, threading.RLock()
        self._made: dict[object, Owned] = {}

    def compatible(self, spec: PassSpec) -> Owned:
        uses = [_Use(Layout.COLOR_ATTACHMENT) for format in spec.colors if format]
        uses += [_Use(Layout.DEPTH_ATTACHMENT)] if spec.depth else []
        return self._get(spec, tuple(uses), resolves=False)

    def exact(self, spec: FramebufferSpec) -> Owned:
        return self._get(spec.pass_spec, tuple(map(_use_of, spec.attachments)), spec.resolve is not None)

    def _get(self, spec: PassSpec, uses: tuple[_Use, ...], resolves: bool) -> Owned:
        with self._lock:
            if (key := (spec, uses, resolves)) not in self._made:
                self._made[key] = self._create(*key)
            return self._made[key]

    def _create(self, spec: PassSpec, uses: tuple[_Use, ...], resolves: bool) -> Owned:
        formats = [format for format in (*spec.colors, spec.depth) if format]
        attachments = [
            _describe(format, spec.samples, use) for format, use in zip(formats, uses, strict=True)
        ]
        references = iter([(index, use.layout) for index, use in enumerate(uses)])
        colors = [next(references) if format else _UNUSED for format in spec.colors]
        resolved = NULL
        if resolves:
            resolved = [(len(attachments), _RESOLVE.layout)] + [_UNUSED] * (len(colors) - 1)
            attachments.append(_describe(formats[0], 1, _RESOLVE))
        subpass = struct(
            "VkSubpassDescription",
            colorAttachmentCount=len(colors),
            pColorAttachments=colors,
            pResolveAttachments=resolved,
            pDepthStencilAttachment=[next(references)] if spec.depth else NULL,
        )
        return self._owner.make(
            "RenderPass",
            attachmentCount=len(attachments),
            pAttachments=attachments,
            subpassCount=1,
            pSubpasses=subpass,
        )


def _use_of(attachment: Attachment) -> _Use:
    clears = attachment.access is Access.CLEAR
    load = lib.VK_ATTACHMENT_LOAD_OP_CLEAR if clears else lib.VK_ATTACHMENT_LOAD_OP_LOAD
    return _Use(attachment.layout, load, attachment.store)


def _describe(format: Format, samples: int, use: _Use) -> dict[str, int]:
    return {
        "format": format,
        "samples": samples,
        "loadOp": use.load,
        "storeOp": lib.VK_ATTACHMENT_STORE_OP_STORE if use.store else lib.VK_ATTACHMENT_STORE_OP_DONT_CARE,
        "stencilLoadOp": lib.VK_ATTACHMENT_LOAD_OP_DONT_CARE,
        "stencilStoreOp": lib.VK_ATTACHMENT_STORE_OP_DONT_CARE,
        "initialLayout": use.layout,
        "finalLayout": use.layout,
    }


class VulkanFramebuffer(Owned):
    def __init__(self, owner: Owner, render_pass: Any, spec: FramebufferSpec) -> None:
        attachments = spec.attachments + ([] if spec.resolve is None else [Attachment(spec.resolve)])
        views = [cast(VulkanImage, each.image).view(each.level, each.layer) for each in attachments]
        width, height = attachments[0].size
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
        self.takes_clear_color = bool(spec.colors) and spec.colors[0] is not None
        self.begin_info = struct(
            "VkRenderPassBeginInfo",
            renderPass=render_pass,
            framebuffer=handle,
            renderArea=((0, 0), (width, height)),
            clearValueCount=len(views),
        )
