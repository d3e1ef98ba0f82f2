"""Command pools and command buffers."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, cast

import numpy as np

from vsgpy.gpu.descriptors import PipelineLayout
from vsgpy.gpu.protocol import Buffer, CommandBuffer, Image, Queue, Resource, Workload
from vsgpy.gpu.types import FORMAT_BYTES, INDIRECT_STRIDE, Array, Layout, Rect
from vsgpy.gpu.vulkan.api import NULL, QUEUE_FAMILY_IGNORED, array, check, create, ffi, lib, query, struct
from vsgpy.gpu.vulkan.bindings import Bindings, VulkanLayout
from vsgpy.gpu.vulkan.overlap import MOST_SLICES, Slices, slice_count
from vsgpy.gpu.vulkan.owner import Owned, Owner
from vsgpy.gpu.vulkan.pipeline import VulkanPipeline
from vsgpy.gpu.vulkan.render_pass import VulkanFramebuffer
from vsgpy.gpu.vulkan.resources import VulkanImage
from vsgpy.runs import starts_of

_ALL = lib.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
_TRANSFER = lib.VK_PIPELINE_STAGE_TRANSFER_BIT
_COPY_WRITE = lib.VK_ACCESS_TRANSFER_WRITE_BIT
_COPY_ACCESS = lib.VK_ACCESS_TRANSFER_READ_BIT | _COPY_WRITE
_SHADERS = (
    lib.VK_PIPELINE_STAGE_VERTEX_SHADER_BIT
    | lib.VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT
    | lib.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
)
_SHADER_READ = lib.VK_ACCESS_SHADER_READ_BIT
_SHADER_ACCESS = _SHADER_READ | lib.VK_ACCESS_SHADER_WRITE_BIT
_USE_STAGES = lib.VK_PIPELINE_STAGE_VERTEX_INPUT_BIT | _SHADERS | _TRANSFER
_USE_ACCESS = (
    lib.VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT | lib.VK_ACCESS_INDEX_READ_BIT | _SHADER_ACCESS | _COPY_ACCESS
)
_TESTS = lib.VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT | lib.VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT
_DEPTH_ACCESS = (
    lib.VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT | lib.VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT
)
_HOST, _HOST_READ = lib.VK_PIPELINE_STAGE_HOST_BIT, lib.VK_ACCESS_HOST_READ_BIT
_ANY_WRITE = lib.VK_ACCESS_MEMORY_WRITE_BIT
_COLOR = lib.VK_IMAGE_ASPECT_COLOR_BIT

# The stages and accesses that use an image in each layout.
_USES = {
    Layout.UNDEFINED: (_ALL, _ANY_WRITE),  # frames in flight share attachments, so the last may be drawing
    Layout.STORAGE: (_SHADERS, _SHADER_ACCESS),
    Layout.COLOR_ATTACHMENT: (
        lib.VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
        lib.VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | lib.VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
    ),
    Layout.DEPTH_ATTACHMENT: (_TESTS, _DEPTH_ACCESS),
    Layout.DEPTH_READ: (_TESTS | _SHADERS, _DEPTH_ACCESS | _SHADER_READ),  # storing it counts as a write
    Layout.SHADER_READ: (_SHADERS, _SHADER_READ),
    Layout.TRANSFER_SRC: (_TRANSFER, lib.VK_ACCESS_TRANSFER_READ_BIT),
    Layout.TRANSFER_DST: (_TRANSFER, _COPY_WRITE),
    Layout.PRESENT: (_ALL, 0),
}

_CONTENTS = lib.VK_SUBPASS_CONTENTS_INLINE, lib.VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
_BEGIN = struct("VkCommandBufferBeginInfo")
_BEFORE_TRANSFER = struct("VkMemoryBarrier", srcAccessMask=_COPY_WRITE, dstAccessMask=_COPY_ACCESS)
_AFTER_TRANSFER = struct("VkMemoryBarrier", srcAccessMask=_COPY_WRITE, dstAccessMask=_USE_ACCESS | _HOST_READ)
_EVERYTHING = struct(
    "VkMemoryBarrier",
    srcAccessMask=_ANY_WRITE,
    dstAccessMask=lib.VK_ACCESS_MEMORY_READ_BIT | _ANY_WRITE | _HOST_READ,
)


class VulkanCommandPool(Owned):
    def __init__(self, owner: Owner, family: int, bindings: Bindings) -> None:
        flags = lib.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT
        info = struct("VkCommandPoolCreateInfo", flags=flags, queueFamilyIndex=family)
        handle = create(lib.vkCreateCommandPool, owner.handle, info, "VkCommandPool")
        super().__init__(owner, handle, lib.vkDestroyCommandPool)
        self.family, self.bindings = family, bindings
        self._query_pools: list[Owned] = []

    def allocate(self, secondary: bool = False) -> "VulkanCommandBuffer":
        level = lib.VK_COMMAND_BUFFER_LEVEL_SECONDARY if secondary else lib.VK_COMMAND_BUFFER_LEVEL_PRIMARY
        info = struct(
            "VkCommandBufferAllocateInfo", commandPool=self.handle, level=level, commandBufferCount=1
        )
        return VulkanCommandBuffer(
            self, query(lib.vkAllocateCommandBuffers, "VkCommandBuffer", self.owner.handle, info)
        )

    def timestamps(self, count: int) -> Any:
        """A new VkQueryPool, which lasts as long as this pool."""
        queries = self.owner.make("QueryPool", queryType=lib.VK_QUERY_TYPE_TIMESTAMP, queryCount=count)
        self._query_pools.append(queries)
        return queries.handle

    def _release(self) -> None:
        super()._release()
        for queries in self._query_pools:
            queries.destroy()


class VulkanCommandBuffer:
    _layout: VulkanLayout

    def __init__(self, pool: VulkanCommandPool, handle: Any) -> None:
        self.handle, self._pool = handle, pool
        self._timestamp_bits = pool.owner.adapter.timestamp_bits[pool.family]
        self._timestamps: Any = None
        self._timed = False
        self._recording = False
        self._slices: Slices | None = None  # of the current pass, if it has several
        self._slice_queries: Any = None

    def begin(self, timed: bool = False) -> None:
        self._begin(_BEGIN)
        self._timed = timed and self._timestamp_bits > 0
        if self._timed:
            if self._timestamps is None:
                self._timestamps = self._pool.timestamps(2)
            lib.vkCmdResetQueryPool(self.handle, self._timestamps, 0, 2)
            lib.vkCmdWriteTimestamp(self.handle, lib.VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, self._timestamps, 0)

    def begin_secondary(self, render_pass: Resource) -> None:
        self._begin(_begin_inside(render_pass.handle))

    def end(self) -> None:
        if self._timed:
            lib.vkCmdWriteTimestamp(
                self.handle, lib.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, self._timestamps, 1
            )
        check(lib.vkEndCommandBuffer(self.handle), "recording commands")
        self._recording = False

    def gpu_seconds(self) -> float | None:
        if not self._timed:
            return None
        owner, ticks = self._pool.owner, ffi.new("uint64_t[2]")
        result = lib.vkGetQueryPoolResults(
            owner.handle, self._timestamps, 0, 2, 16, ticks, 8, lib.VK_QUERY_RESULT_64_BIT
        )
        if check(result, "reading timestamps") == lib.VK_NOT_READY:
            return None
        return float((ticks[1] - ticks[0]) % 2**self._timestamp_bits * owner.adapter.seconds_per_tick)

    def barrier_before_transfer(self) -> None:
        lib.vkCmdPipelineBarrier(self.handle, _ALL, _TRANSFER, 0, 1, _BEFORE_TRANSFER, 0, NULL, 0, NULL)

    def barrier_after_transfer(self) -> None:
        stages = _USE_STAGES | _HOST
        lib.vkCmdPipelineBarrier(self.handle, _TRANSFER, stages, 0, 1, _AFTER_TRANSFER, 0, NULL, 0, NULL)

    def memory_barrier(self) -> None:
        lib.vkCmdPipelineBarrier(self.handle, _ALL, _ALL | _HOST, 0, 1, _EVERYTHING, 0, NULL, 0, NULL)

    def transfer_ownership(self, buffer: Buffer, regions: Array, source: Queue, destination: Queue) -> None:
        if self._pool.family == source.family:
            stages, access = (_TRANSFER, lib.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT), (_COPY_WRITE, 0)
        else:
            stages, access = (_ALL, _USE_STAGES), (0, _USE_ACCESS)
        common = lib.VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER, NULL, *access, source.family, destination.family
        barriers = [(*common, buffer.handle, offset, size) for _, offset, size in regions.tolist()]
        lib.vkCmdPipelineBarrier(
            self.handle, *stages, 0, 0, NULL, len(barriers), array("VkBufferMemoryBarrier", barriers), 0, NULL
        )

    def transition(self, image: Image, old: Layout, new: Layout) -> None:
        self._transition(old, new, [(image, 0, image.spec.levels)])

    def copy_buffer(self, source: Buffer, destination: Buffer, regions: Array) -> None:
        rows = ffi.from_buffer("VkBufferCopy[]", regions)
        lib.vkCmdCopyBuffer(self.handle, source.handle, destination.handle, len(regions), rows)

    def fill_buffer(self, buffer: Buffer, size: int, word: int = 0) -> None:
        lib.vkCmdFillBuffer(self.handle, buffer.handle, 0, size, word)

    def copy_buffer_to_image(
        self, source: Buffer, offset: int, image: Image, area: Rect, level: int = 0
    ) -> None:
        region = _buffer_image_copy(offset, (_COLOR, level, 0, 1), area)
        lib.vkCmdCopyBufferToImage(self.handle, source.handle, image.handle, Layout.TRANSFER_DST, 1, region)

    def copy_image_to_buffer(self, image: Image, destination: Buffer, areas: Array | None = None) -> None:
        areas = np.array([[0, 0, *image.spec[:2]]]) if areas is None else areas
        sizes = areas[:, 2] * areas[:, 3] * FORMAT_BYTES[image.spec.format]
        regions = np.zeros((len(areas), 14), np.uint32)  # as VkBufferImageCopy
        regions.view(np.uint64)[:, 0] = starts_of(sizes)
        regions[:, 4:8], regions[:, 8:10], regions[:, 11:13], regions[:, 13] = (
            _level(image, 0),
            areas[:, :2],
            areas[:, 2:],
            1,
        )
        rows = ffi.from_buffer("VkBufferImageCopy[]", regions)
        lib.vkCmdCopyImageToBuffer(
            self.handle, image.handle, Layout.TRANSFER_SRC, destination.handle, len(areas), rows
        )

    def copy_image(self, source: Image, destination: Image) -> None:
        regions = [
            {
                "srcSubresource": _level(source, level),
                "dstSubresource": _level(source, level),
                "extent": _extent(source, level),
            }
            for level in range(source.spec.levels)
        ]
        ends = source.handle, Layout.TRANSFER_SRC, destination.handle, Layout.TRANSFER_DST
        lib.vkCmdCopyImage(self.handle, *ends, len(regions), array("VkImageCopy", regions))

    def generate_mipmaps(self, *images: Image) -> None:
        """Level by level, since each barrier stalls the device."""
        source, destination = Layout.TRANSFER_SRC, Layout.TRANSFER_DST
        for level in range(max(image.spec.levels for image in images) - 1):
            having = [image for image in images if image.spec.levels > level + 1]
            self._transition(destination, source, [(image, level, 1) for image in having])
            for image in having:
                blit = _blit(*(_extent(image, each) for each in (level, level + 1)), level, image.spec.layers)
                ends = image.handle, source, image.handle, destination
                lib.vkCmdBlitImage(self.handle, *ends, 1, blit, lib.VK_FILTER_LINEAR)
        if read := [(image, 0, image.spec.levels - 1) for image in images if image.spec.levels > 1]:
            self._transition(source, Layout.SHADER_READ, read)
        self._transition(
            destination, Layout.SHADER_READ, [(image, image.spec.levels - 1, 1) for image in images]
        )

    def begin_pass(
        self,
        framebuffer: Resource,
        clear_color: Sequence[float] = (0, 0, 0, 0),
        name: str = "",
        secondaries: bool = False,
        workload: Workload | None = None,
    ) -> None:
        target = cast(VulkanFramebuffer, framebuffer)
        clear_values = ffi.new("VkClearValue[]", target.begin_info.clearValueCount)  # depth 0 is farthest
        if target.takes_clear_color:
            clear_values[0].color.float32 = clear_color
        target.begin_info.pClearValues = clear_values
        self._slices = None
        if (
            workload
            and not secondaries
            and (count := slice_count(self._pool.owner.adapter.info, workload)) > 1
        ):
            self._slice_queries = self._slice_queries or self._pool.timestamps(MOST_SLICES)
            self._slices = Slices(self.handle, self._slice_queries, count, workload)
        lib.vkCmdBeginRenderPass(self.handle, target.begin_info, _CONTENTS[secondaries])

    def execute(self, secondaries: Sequence[CommandBuffer]) -> None:
        lib.vkCmdExecuteCommands(self.handle, len(secondaries), list(map(attrgetter("handle"), secondaries)))

    def end_pass(self) -> None:
        lib.vkCmdEndRenderPass(self.handle)

    def set_viewport(self, area: Rect, scissor: Rect | None = None) -> None:
        scissor = scissor or area
        lib.vkCmdSetViewport(self.handle, 0, 1, ffi.new("VkViewport*", (*area, 0, 1)))
        lib.vkCmdSetScissor(self.handle, 0, 1, ffi.new("VkRect2D*", (scissor[:2], scissor[2:])))

    def clear(self, area: Rect, color: Sequence[float] | None = None) -> None:
        attachment = struct("VkClearAttachment", aspectMask=lib.VK_IMAGE_ASPECT_DEPTH_BIT)
        if color is not None:
            attachment.aspectMask, attachment.clearValue.color.float32 = _COLOR, color
        rectangle = struct("VkClearRect", rect=(area[:2], area[2:]), layerCount=1)
        lib.vkCmdClearAttachments(self.handle, 1, attachment, 1, rectangle)

    def bind_pipeline(self, pipeline: Resource) -> None:
        self._layout = cast(VulkanPipeline, pipeline).layout
        lib.vkCmdBindPipeline(self.handle, self._layout.bind_point, pipeline.handle)

    def set_layout(self, layout: PipelineLayout) -> None:
        self._layout = self._pool.bindings.pipeline_layout(layout, any(group.compute for group in layout))

    def bind_group(self, index: int, group: Resource) -> None:
        layout, point, _ = self._layout
        lib.vkCmdBindDescriptorSets(self.handle, point, layout, index, 1, [group.handle], 0, NULL)

    def push_constants(self, data: bytes, offset: int = 0) -> None:
        layout, _, stages = self._layout
        lib.vkCmdPushConstants(self.handle, layout, stages, offset, len(data), data)

    def bind_vertex_buffers(self, buffers: Sequence[Buffer], offsets: Sequence[int], first: int = 0) -> None:
        handles = [buffer.handle for buffer in buffers]
        lib.vkCmdBindVertexBuffers(self.handle, first, len(handles), handles, offsets)

    def bind_index_buffer(self, buffer: Buffer) -> None:
        lib.vkCmdBindIndexBuffer(self.handle, buffer.handle, 0, lib.VK_INDEX_TYPE_UINT32)

    def draw(self, vertices: int, instances: int = 1) -> None:
        lib.vkCmdDraw(self.handle, vertices, instances, 0, 0)

    def dispatch(self, x: int, y: int = 1, z: int = 1, name: str = "") -> None:
        lib.vkCmdDispatch(self.handle, x, y, z)

    def draw_indirect(self, buffer: Buffer, offset: int, count: int, indexed: bool) -> None:
        draw = lib.vkCmdDrawIndexedIndirect if indexed else lib.vkCmdDrawIndirect
        for first, length in [(0, count)] if self._slices is None else self._slices.cut(count):
            draw(self.handle, buffer.handle, offset + first * INDIRECT_STRIDE, length, INDIRECT_STRIDE)

    def _begin(self, info: Any) -> None:
        if self._recording:  # an exception cut the last recording short
            check(lib.vkResetCommandBuffer(self.handle, 0), "recording commands")
        check(lib.vkBeginCommandBuffer(self.handle, info), "recording commands")
        self._recording = True

    def _transition(self, old: Layout, new: Layout, ranges: Sequence[tuple[Image, int, int]]) -> None:
        """Each range is an image, its first level, and how many."""
        (old_stages, old_access), (new_stages, new_access) = _USES[old], _USES[new]
        header, ignored = (lib.VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, NULL), QUEUE_FAMILY_IGNORED
        common = *header, old_access, new_access, old, new, ignored, ignored
        barriers = [
            (*common, image.handle, (cast(VulkanImage, image).aspect, first, count, 0, image.spec.layers))
            for image, first, count in ranges
        ]
        rows = ffi.new("VkImageMemoryBarrier[]", barriers)
        lib.vkCmdPipelineBarrier(
            self.handle, old_stages, new_stages, 0, 0, NULL, 0, NULL, len(barriers), rows
        )


@lru_cache(maxsize=64)
def _begin_inside(render_pass: Any) -> Any:
    return struct(
        "VkCommandBufferBeginInfo",
        flags=lib.VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
        pInheritanceInfo=struct("VkCommandBufferInheritanceInfo", renderPass=render_pass),
    )


@lru_cache(maxsize=256)
def _blit(source: tuple[int, int, int], destination: tuple[int, int, int], level: int, layers: int) -> Any:
    corner = 0, 0, 0
    ends = (_COLOR, level, 0, layers), (corner, source), (_COLOR, level + 1, 0, layers), (corner, destination)
    return ffi.new("VkImageBlit*", ends)


def _level(image: Image, level: int) -> tuple[int, int, int, int]:
    return cast(VulkanImage, image).aspect, level, 0, image.spec.layers


def _extent(image: Image, level: int) -> tuple[int, int, int]:
    return *image.spec.size_at(level), 1


def _buffer_image_copy(offset: int, subresource: tuple[int, ...], area: Rect) -> Any:
    return ffi.new("VkBufferImageCopy*", (offset, 0, 0, subresource, (*area[:2], 0), (*area[2:], 1)))
