"""What a pass is, and what it is given to record with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple, cast

from vsgpy.compile.stores.pipelines import PipelineStore
from vsgpy.gpu.descriptors import (
    BindGroupLayout,
    Binding,
    Blend,
    Bound,
    BufferRange,
    ComputeSpec,
    FramebufferSpec,
    PassSpec,
    PipelineSpec,
    SampledImage,
)
from vsgpy.gpu.protocol import Buffer, CommandBuffer, Device, Image
from vsgpy.gpu.types import NEAREST, STORAGE_BYTES, Rect
from vsgpy.record.graph.bind_groups import BindGroups
from vsgpy.record.graph.screen_shader import check_screen_shader
from vsgpy.record.graph.transients import TransientBuffer, TransientImage, Transients
from vsgpy.shaders import spirv


class Pass:
    """One step of a frame. Subclass it, name what it reads and writes, and give it `record`.

    The names are those of the outputs, or of what some pass `creates`. The graph gives each name its image or
    buffer, puts the barriers round the pass, and leaves out a pass whose results nothing uses.

    colors: the images that it draws to, by location. The first pass to draw to one finds it cleared
    depth: its depth buffer, which it leaves as it is unless it `writes_depth`
    reads: the images that it samples, and the buffers that it reads
    writes: the buffers that it writes
    copies: the images that it copies from
    """

    name = "pass"
    colors: tuple[str | None, ...] = ()
    depth: str | None = None
    writes_depth = True
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    copies: tuple[str, ...] = ()
    creates: Mapping[str, TransientImage | TransientBuffer] = MappingProxyType({})
    _drops_colors = False  # whether it can do without some of its colors, if nothing uses them
    _on_background = False  # whether its first colour is cleared to the background's

    def record(self, recording: "PassRecording") -> None:
        """A pass with `colors` or `depth` is inside a render pass on them; any other is outside."""
        raise NotImplementedError(f"{type(self).__name__} needs a record(recording) method")

    def state(self) -> object:
        """Return all the values that `record` depends on, so that its commands can be reused while they stay equal.

        They may be numbers, strings, bytes, arrays, containers and dataclasses, and may be changed in place. Any
        other object counts as changed in every frame. The default returns one, so `record` is called each time.
        """
        return object()


def joint_name(passes: Sequence[Pass]) -> str:
    return " + ".join(dict.fromkeys(each.name for each in passes))


class TilePlace(NamedTuple):
    """Where a target lies in a larger picture, in pixels."""

    origin: tuple[int, int]
    picture_size: tuple[int, int]


@dataclass
class PassRecording:
    """What `Pass.record` is given: the command buffer, and the images and buffers that the pass named.

    `resources` has the image or buffer for each name. `pass_spec` is None outside a render pass.

    `size` is the target's. When that is one tile of a picture, its top-left pixel is the picture's `origin`.
    """

    commands: CommandBuffer
    device: Device
    pipelines: PipelineStore
    bind_groups: BindGroups
    size: tuple[int, int] = 0, 0
    resources: Mapping[str, Any] = field(default_factory=dict)
    current: Pass = field(default_factory=Pass)
    pass_spec: PassSpec | None = None
    draw_calls: int = 0  # of scenes
    tile: TilePlace | None = None

    @property
    def origin(self) -> tuple[int, int]:
        """Where this target starts in the whole picture: (0, 0), unless that is drawn in tiles."""
        return (0, 0) if self.tile is None else self.tile.origin

    @property
    def picture_size(self) -> tuple[int, int]:
        """The (width, height) of the whole picture, of which this target may be one tile."""
        return self.size if self.tile is None else self.tile.picture_size

    def bound(self, name: str) -> Bound:
        """All of an image or buffer, as an entry of a bind group."""
        resource = self.resources[name]
        if hasattr(resource, "spec"):
            return SampledImage(cast(Image, resource), NEAREST)
        return BufferRange(cast(Buffer, resource), 0, min(resource.size, STORAGE_BYTES))

    def begin_pass(
        self,
        transients: Transients,
        spec: FramebufferSpec,
        clear_color: Sequence[float],
        passes: Sequence[Pass],
    ) -> None:
        """For the graph, which calls it before the `record` of the passes that share a render pass."""
        self.commands.begin_pass(transients.framebuffer(spec), clear_color, joint_name(passes))

    def end_pass(self) -> None:
        self.commands.end_pass()

    def draw_screen(
        self,
        fragment: bytes,
        push_constants: bytes = b"",
        *,
        blend: bool = False,
        constants: tuple[int, ...] = (),
        area: Rect | None = None,
    ) -> None:
        """Run a fragment shader for each pixel. Set 0 has what the pass `reads`, in order.

        With a `depth`, it is tested: at 0, the far plane, unless it sets gl_FragDepth.

        blend: lay the shader's premultiplied colour over what is there, in place of replacing it
        constants: 32-bit specialisation constants, by id
        """
        if self.pass_spec is None:
            raise ValueError(f"the pass {self.current.name!r} has no colors to draw to")
        current, entries = self.current, list(map(self.bound, self.current.reads))
        reads = tuple((name, getattr(self.resources[name], "spec", None)) for name in current.reads)
        colors = tuple(zip(current.colors, self.pass_spec.colors, strict=False))
        check_screen_shader(current.name, fragment, push_constants, reads, colors, bool(blend))
        kinds = (
            Binding.TEXTURE if isinstance(each, SampledImage) else Binding.READ_ONLY_STORAGE
            for each in entries
        )
        layout = (BindGroupLayout(tuple(kinds)),) if entries else ()
        spec = PipelineSpec(
            self.pass_spec,
            spirv("screen.vert"),
            fragment,
            layout,
            constants=constants,
            depth_test=current.depth is not None,
            depth_write=current.depth is not None and current.writes_depth,
            blend=Blend(bool(blend)),
        )
        self._bind(spec, entries, push_constants)
        self.commands.set_viewport(area or Rect(0, 0, *self.size))
        self.commands.draw(3)

    def compute(
        self, spec: ComputeSpec, entries: Sequence[Bound], push_constants: bytes, work_groups: int
    ) -> None:
        """Run a compute shader whose one set has these entries."""
        self._bind(spec, entries, push_constants)
        self.commands.dispatch(work_groups, name=self.current.name)

    def _bind(
        self, spec: PipelineSpec | ComputeSpec, entries: Sequence[Bound], push_constants: bytes
    ) -> None:
        self.commands.bind_pipeline(self.pipelines.get(spec))
        if entries:
            self.commands.bind_group(0, self.bind_groups.get(spec.layout[0], entries))
        if push_constants:
            self.commands.push_constants(push_constants)
