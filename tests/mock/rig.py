"""Shorthand for driving a device through the protocol."""

from contextlib import contextmanager

import numpy as np
import pytest

from vsgpy.gpu.descriptors import (
    Attachment,
    Attribute,
    BindGroupLayout,
    Binding,
    BufferRange,
    FramebufferSpec,
    PassSpec,
    PipelineSpec,
    SampledImage,
)
from vsgpy.gpu.mock import MisuseError, MockDevice
from vsgpy.gpu.types import (
    REGION,
    UNIFORM_BYTES,
    BufferUsage,
    Format,
    ImageSpec,
    ImageUsage,
    Layout,
    MemoryFlags,
    Rect,
    SamplerSpec,
)

COPY = BufferUsage.TRANSFER_SRC | BufferUsage.TRANSFER_DST
ANY_USE = COPY | BufferUsage.VERTEX | BufferUsage.INDEX | BufferUsage.INDIRECT | BufferUsage.UNIFORM
TEXTURE = ImageUsage.TRANSFER_SRC | ImageUsage.TRANSFER_DST | ImageUsage.SAMPLED
PASS = PassSpec((Format.RGBA8_SRGB,), Format.DEPTH32_FLOAT)
UNIFORMS, TEXTURES = BindGroupLayout((Binding.UNIFORMS,)), BindGroupLayout((Binding.TEXTURE,))
SAMPLER = SamplerSpec("repeat", "repeat", "linear")
AREA = Rect(0, 0, 8, 4)
TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], np.float32)
PIPELINE = PipelineSpec(
    render_pass=PASS,
    vertex_shader=b"",
    fragment_shader=b"",
    layout=(UNIFORMS, TEXTURES),
    unused_groups=(1,),
    attributes=(Attribute(0, 0, Format.RGB32_FLOAT, 0), Attribute(8, 1, Format.RGBA32_FLOAT, 0)),
    strides=(12, 16),
)


def misuse(rule):
    return pytest.raises(MisuseError, match=rule)


def regions(*rows):
    """Rows of (source, destination, size)."""
    return np.array(list(rows), REGION)


def as_bytes(array):
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


class Rig:
    """Owns a device, and destroys whatever the test did not."""

    def __init__(self, profile):
        self.device = MockDevice(profile)
        self._made = []

    def close(self):
        self.device.lose()
        for resource in reversed(self._made):
            if not resource.destroyed:
                resource.destroy()
        self.device.close()

    def keep(self, resource):
        self._made.append(resource)
        return resource

    def memory(self, size, type_index):
        return self.keep(self.device.allocate_memory(size, type_index))

    def back(self, resource, flags):
        needs = resource.requirements
        index = next(
            index
            for index, memory_type in enumerate(self.device.info.memory_types)
            if needs.type_bits >> index & 1 and flags in memory_type.flags
        )
        memory = self.memory(needs.size, index)
        resource.bind(memory, 0)
        return memory

    def unbound(self, size=256, usage=ANY_USE, shared=False):
        return self.keep(self.device.create_buffer(size, usage, shared))

    def buffer(self, size=256, usage=ANY_USE):
        buffer = self.unbound(size, usage)
        self.back(buffer, MemoryFlags.DEVICE_LOCAL)
        return buffer

    def mapped(self, size=256, usage=ANY_USE, shared=True):
        buffer = self.unbound(size, usage, shared)
        memory = self.back(buffer, MemoryFlags.HOST_VISIBLE)
        return buffer, memory, memory.map()

    def filled(self, array, usage=ANY_USE, shared=True):
        data = as_bytes(array)
        buffer, memory, view = self.mapped(len(data), usage, shared)
        view[: len(data)] = data
        memory.flush(0, memory.size)
        return buffer

    def image(self, usage=TEXTURE, format=Format.RGBA8_SRGB, levels=1, samples=1):
        image = self.keep(self.device.create_image(ImageSpec(8, 4, format, usage, levels, samples)))
        self.back(image, MemoryFlags.DEVICE_LOCAL)
        return image

    def target(self, commands, spec=PASS, color=None):
        """A framebuffer, with its images made ready, and its colour image."""
        (format,) = spec.colors
        drawn = color = color or self.image(TEXTURE | ImageUsage.COLOR_ATTACHMENT, format)
        depth = self.image(ImageUsage.DEPTH_ATTACHMENT, spec.depth, samples=spec.samples)
        if spec.samples > 1:
            drawn = self.image(ImageUsage.COLOR_ATTACHMENT, format, samples=spec.samples)
        for image in {color, drawn}:
            commands.transition(image, Layout.UNDEFINED, Layout.COLOR_ATTACHMENT)
        commands.transition(depth, Layout.UNDEFINED, Layout.DEPTH_ATTACHMENT)
        attachments = FramebufferSpec(
            (Attachment(drawn),), Attachment(depth), None if drawn is color else color
        )
        return self.keep(self.device.create_framebuffer(attachments)), color

    def pipeline(self, **changes):
        return self.keep(self.device.create_pipeline(PIPELINE._replace(**changes)))

    def semaphore(self):
        return self.keep(self.device.create_semaphore())

    def uniforms(self):
        block = BufferRange(self.filled(np.zeros(UNIFORM_BYTES, np.uint8)), 0, UNIFORM_BYTES)
        return self.keep(self.device.create_bind_group(UNIFORMS, [block]))

    def texture(self, image, sampler=SAMPLER):
        return self.keep(self.device.create_bind_group(TEXTURES, [SampledImage(image, sampler)]))

    def begin(self, queue=None, timed=False):
        commands = self.keep(self.device.create_command_pool(queue or self.device.queue)).allocate()
        commands.begin(timed)
        return commands

    @contextmanager
    def submitting(self, queue=None, wait=(), signal=()):
        commands = self.begin(queue)
        yield commands
        commands.end()
        (queue or self.device.queue).submit(commands, wait, signal)

    @contextmanager
    def drawing(self, commands, **changes):
        pipeline = self.pipeline(**changes)
        commands.begin_pass(self.target(commands, changes.get("render_pass", PASS))[0], (0, 0, 0, 1))
        commands.bind_pipeline(pipeline)
        commands.set_viewport(AREA)
        commands.push_constants(bytes(128))
        commands.bind_group(0, self.uniforms())
        yield
        commands.end_pass()

    def draw(self, commands, vertices, rows=((3, 1, 0, 0, 0),), indices=None, instances=None, **changes):
        """A pass with one multi-draw. `rows` are Vulkan's indirect commands."""
        with self.drawing(commands, **changes):
            commands.bind_vertex_buffers(
                [vertices, instances or self.filled(np.ones((4, 4), np.float32))], [0, 0]
            )
            if indices is not None:
                commands.bind_index_buffer(indices)
            commands.draw_indirect(self.filled(np.array(rows, np.int32)), 0, len(rows), indices is not None)

    def _read_back(self, size, record):
        readback, memory, view = self.mapped(size, BufferUsage.TRANSFER_DST)
        with self.submitting() as commands:
            record(commands, readback)
            commands.barrier_after_transfer()
        self.device.wait_idle()
        memory.invalidate(0, memory.size)
        return view[:size].copy()

    def read(self, buffer):
        def record(commands, readback):
            commands.barrier_before_transfer()
            commands.copy_buffer(buffer, readback, regions((0, 0, buffer.size)))

        return self._read_back(buffer.size, record)

    def read_image(self, image, layout=Layout.SHADER_READ):
        def record(commands, readback):
            commands.transition(image, layout, Layout.TRANSFER_SRC)
            commands.copy_image_to_buffer(image, readback)

        return self._read_back(128, record).reshape(4, 8, 4)
