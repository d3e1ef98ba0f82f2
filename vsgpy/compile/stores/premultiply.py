"""Multiplying a texture's colour by its alpha, on the device, before its mipmaps are made.

Filtering then gives no weight to the colour of clear texels. It is done in linear light, by blending.
"""

from collections.abc import Callable, Sequence

from vsgpy.compile.stores.pipelines import PipelineStore
from vsgpy.gpu.descriptors import Access, Attachment, Blend, FramebufferSpec, PipelineSpec
from vsgpy.gpu.protocol import CommandBuffer, Device, Image
from vsgpy.gpu.types import Layout, Rect
from vsgpy.memory import Retirement
from vsgpy.shaders import spirv


def premultiplying(
    image: Image, areas: Sequence[Rect], device: Device, pipelines: PipelineStore, retirement: Retirement
) -> Callable[[CommandBuffer], None]:
    """A step for a TransferTask, on separate areas of an image that is in TRANSFER_DST before and after it."""
    spec = FramebufferSpec((Attachment(image, Access.LOAD),))
    shaders = spirv("screen.vert"), spirv("premultiply.frag")
    pipeline = pipelines.get(PipelineSpec(spec.pass_spec, *shaders, blend=Blend.PREMULTIPLY))
    framebuffer = device.create_framebuffer(spec)
    retirement.defer(framebuffer.destroy)

    def record(commands: CommandBuffer) -> None:
        commands.transition(image, Layout.TRANSFER_DST, Layout.COLOR_ATTACHMENT)
        commands.begin_pass(framebuffer, name="premultiply")
        commands.bind_pipeline(pipeline)
        for area in areas:
            commands.set_viewport(area)
            commands.draw(3)
        commands.end_pass()
        commands.transition(image, Layout.COLOR_ATTACHMENT, Layout.TRANSFER_DST)

    return record
