"""What a camera's view and a shadow map have in common: all that it takes to draw a scene."""

from collections.abc import Sequence

from vsgpy.compile import CompiledScene
from vsgpy.gpu.protocol import Buffer, Image
from vsgpy.gpu.types import Array, Rect
from vsgpy.record.lighting import STUDIO
from vsgpy.record.visible_set import VisibleSet


class DrawnView:
    """FrameData sets the offsets, and passes read it all."""

    scene: CompiledScene
    uniforms: Array

    def __init__(self, uses_segments: bool = False) -> None:
        self.viewport = self.scissor = Rect(0, 0, 0, 0)
        self.visible = VisibleSet(uses_segments)
        self.lights = STUDIO
        self.table: Array | None = None  # (n, 4) uint32: that of its lights, and shadow words that spill
        self.effects = 0
        self.effects_block: Array | None = None
        self.environment_images: tuple[Image | None, Image | None] = (
            None,
            None,
        )  # prefiltered, and as a background
        self.uniforms_offset = self.effects_offset = self.first_light = 0
        self.command_offsets: Sequence[int] = ()  # by layer

    @property
    def row_buffers(self) -> tuple[Buffer | None, Sequence[int]]:
        """Where the two parts of its rows are."""
        rows = self.scene.rows.on_device
        return rows.buffer, rows.offsets

    @property
    def listed(self) -> tuple[int, int]:
        """About how many indirect commands and triangles it draws."""
        return sum(len(each.commands) for each in self.visible.lists if each), self.visible.triangles

    def state(self) -> object:
        """Equal in two frames if the same draws would be recorded alike."""
        scene = self.scene
        tables = scene.rows.on_device.buffer, scene.materials.on_device.buffer
        offsets = self.uniforms_offset, self.first_light, self.command_offsets
        effects = self.effects and (self.effects_offset, self.environment_images)
        runs = self.visible.runs, self.visible.segment_list and self.visible.segment_list.parts
        return runs, tables, offsets, self.lights.lighting, scene.materials.glows, effects
