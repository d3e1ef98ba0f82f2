"""Drawing a CommandGraph's head-up display."""

import struct

import numpy as np

from vsgpy.compile import Context
from vsgpy.compile.stores.prefilter import SMOOTH
from vsgpy.gpu.descriptors import Attribute, BindGroupLayout, Binding, Blend, PipelineSpec, SampledImage
from vsgpy.gpu.protocol import Image
from vsgpy.gpu.types import INDIRECT_STRIDE, Format, Rect
from vsgpy.record.graph import Pass, PassRecording
from vsgpy.record.hud import HUD_VERTEX, Hud
from vsgpy.record.scene_pass import SceneRecording
from vsgpy.shaders import spirv

_GROUP = BindGroupLayout((Binding.TEXTURE,))
_ATTRIBUTES = (
    Attribute(0, 0, Format.RG32_FLOAT, 0),
    Attribute(1, 0, Format.RG32_FLOAT, 8),
    Attribute(2, 0, Format.RGBA8_UNORM, 16),
)


class HudPass(Pass):
    """FrameData copies `data`, which is its indirect commands and then its vertices, and sets `offset`."""

    name, colors = "hud", ("color",)

    def __init__(self) -> None:
        self.hud = Hud(b"", ())
        self.data, self.offset = np.empty(0, np.uint8), 0
        self._draws: list[tuple[Image, Rect]] = []

    def prepare(self, hud: Hud, context: Context) -> None:
        if hud is not self.hud:
            commands = np.zeros((len(hud.draws), INDIRECT_STRIDE // 4), np.uint32)
            commands[:, 0], commands[:, 1] = [draw.vertex_count for draw in hud.draws], 1
            commands[1:, 2] = commands[:-1, 0].cumsum()
            self.hud, self.data = hud, np.frombuffer(commands.tobytes() + hud.vertices, np.uint8)
        self._draws = [(context.hud_image(draw.texture), draw.clip) for draw in hud.draws]

    def state(self) -> object:
        return self.offset, self._draws

    def record(self, recording: PassRecording) -> None:
        assert isinstance(recording, SceneRecording) and recording.pass_spec is not None
        commands, buffer, (width, height) = recording.commands, recording.data.buffer, recording.size
        assert buffer is not None
        spec = PipelineSpec(
            recording.pass_spec,
            spirv("hud.vert"),
            spirv("hud.frag"),
            (_GROUP,),
            attributes=_ATTRIBUTES,
            strides=(HUD_VERTEX.itemsize,),
            blend=Blend.OVER,
            auxiliary=True,
        )
        commands.bind_pipeline(recording.pipelines.get(spec))
        commands.push_constants(struct.pack("2f", width, height))
        commands.bind_vertex_buffers([buffer], [self.offset + len(self._draws) * INDIRECT_STRIDE])
        for number, (image, (left, top, across, down)) in enumerate(self._draws):
            # The target may have shrunk since the display was laid out.
            clip = Rect(left, top, min(across, width - left), min(down, height - top))
            if min(clip[2:]) > 0:
                commands.bind_group(0, recording.bind_groups.get(_GROUP, [SampledImage(image, SMOOTH)]))
                commands.set_viewport(Rect(0, 0, width, height), clip)
                commands.draw_indirect(buffer, self.offset + number * INDIRECT_STRIDE, 1, False)
