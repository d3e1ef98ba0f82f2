"""A list of passes, worked out into render passes, barriers and images. It is made once for many frames."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from vsgpy.gpu.descriptors import Access, Attachment, FramebufferSpec, sampled_layout
from vsgpy.gpu.types import Layout
from vsgpy.record.graph.ordering import needed_in_order
from vsgpy.record.graph.passes import Pass, PassRecording
from vsgpy.record.graph.transients import TransientBuffer, TransientImage, Transients

Known = Mapping[str, TransientImage | TransientBuffer]
_WRITTEN_IN = (Layout.COLOR_ATTACHMENT, Layout.DEPTH_ATTACHMENT)


class _Attached(NamedTuple):
    name: str
    access: Access
    store: bool


@dataclass
class _Step:
    """One render pass, which neighbouring passes on the same attachments share; or a pass outside any."""

    passes: list[Pass]
    colors: tuple[str | None, ...]
    resolve: str | None = None
    transitions: list[tuple[str, Layout, Layout]] = field(default_factory=list)
    waits_for_buffers: bool = False
    attached: dict[str | None, _Attached] = field(default_factory=dict)

    @property
    def depth(self) -> str | None:
        return self.passes[0].depth

    def takes(self, other: Pass, colors: tuple[str | None, ...]) -> bool:
        first = self.passes[0]
        same = (colors, other.depth, other.writes_depth) == (self.colors, first.depth, first.writes_depth)
        return same and bool(colors) and not other.writes and set(other.reads) <= set(first.reads)

    def layouts(self, known: Known) -> dict[str, Layout]:
        """Of the images that it uses."""
        first = self.passes[0]
        layouts = dict.fromkeys(first.copies, Layout.TRANSFER_SRC)
        for name in first.reads:
            if isinstance(image := known[name], TransientImage):
                layouts[name] = sampled_layout(image.format)
        layouts |= dict.fromkeys(filter(None, (*self.colors, self.resolve)), Layout.COLOR_ATTACHMENT)
        if first.depth is not None:
            layouts[first.depth] = Layout.DEPTH_ATTACHMENT if first.writes_depth else Layout.DEPTH_READ
        return layouts


class Plan:
    """known: every name that no pass creates
    results: the names that are wanted. The caller supplies their resources, and an image is left in its layout
    loaded: the kept images that an earlier frame has drawn and then read
    """

    def __init__(
        self,
        passes: Sequence[Pass],
        known: Known,
        results: Mapping[str, Layout | None],
        transients: Transients,
        loaded: Collection[str] = (),
    ) -> None:
        known = dict(known)
        for name, made in (item for each in passes for item in each.creates.items()):
            other = known.get(name)
            known[name] = max(made, other) if isinstance(other, TransientBuffer) else made
        self._steps: list[_Step] = []
        for each, colors in needed_in_order(passes, known, results, loaded):
            if self._steps and self._steps[-1].takes(each, colors):
                self._steps[-1].passes.append(each)
            else:
                self._steps.append(_Step([each], colors))
        self.passes = [each for step in self._steps for each in step.passes]
        self._place_resolves(known)
        lifetimes = self._lifetimes(known, results)
        self._last_transitions = self._place_transitions(known, results, lifetimes, loaded)
        self._ends_with_barrier = self._place_buffer_barriers(known)

        self._transients, lent = transients, lifetimes.keys() - results.keys()
        images = {
            name: (kind, lifetimes[name])
            for name in sorted(lent)
            if isinstance(kind := known[name], TransientImage)
        }
        self._lent = dict[str, Any](transients.lend_images(images))
        for name in lent:
            if isinstance(kind := known[name], TransientBuffer):
                self._lent[name] = transients.lend_buffer(name, kind.size)

    def uses(self, name: str) -> bool:
        """Whether it lends its passes an image or buffer of that name."""
        return name in self._lent

    def record(
        self, recording: PassRecording, results: Mapping[str, Any], background: Sequence[float]
    ) -> None:
        """`background` is what the first pass of each picture finds in its image."""
        commands, resources = recording.commands, self._lent | dict(results)
        recording.resources, recording.size = resources, self._transients.size
        for step in self._steps:
            if step.waits_for_buffers:
                commands.memory_barrier()
            for name, old, new in step.transitions:
                if new == Layout.SHADER_READ and resources[name].spec.levels > 1:
                    commands.transition(resources[name], old, Layout.TRANSFER_DST)
                    commands.generate_mipmaps(resources[name])
                else:
                    commands.transition(resources[name], old, new)
            recording.pass_spec = None
            if step.attached:
                spec = _framebuffer_spec(step, resources)
                clear_color = background if step.passes[0]._on_background else (0, 0, 0, 0)
                recording.begin_pass(self._transients, spec, clear_color, step.passes)
                recording.pass_spec = spec.pass_spec
            for recording.current in step.passes:
                recording.current.record(recording)
            if step.attached:
                recording.end_pass()
        for name, old, new in self._last_transitions:
            commands.transition(resources[name], old, new)
        if self._ends_with_barrier:
            commands.memory_barrier()

    def _place_resolves(self, known: Known) -> None:
        last = {step.colors[0]: step for step in self._steps if step.colors}
        for name, step in last.items():
            if name is not None and isinstance(image := known[name], TransientImage):
                step.resolve = image.resolves_to

    def _lifetimes(self, known: Known, results: Mapping[str, object]) -> dict[str, range]:
        lifetimes: dict[str, range] = {}
        for index, step in enumerate(self._steps):
            for name in (*step.layouts(known), *step.passes[0].reads, *step.passes[0].writes):
                start = lifetimes[name].start if name in lifetimes else index
                lifetimes[name] = range(start, len(self._steps) + 1 if name in results else index + 1)
        return lifetimes

    def _place_transitions(
        self,
        known: Known,
        results: Mapping[str, Layout | None],
        lifetimes: dict[str, range],
        loaded: Collection[str],
    ) -> list[tuple[str, Layout, Layout]]:
        """Return those that end the frame."""
        current = {name: sampled_layout(cast(TransientImage, known[name]).format) for name in loaded}
        for index, step in enumerate(self._steps):
            for name, layout in step.layouts(known).items():
                old = current.get(name, Layout.UNDEFINED)
                # Storing a depth buffer counts as a write, even after a pass that only tested against it.
                if old != layout or layout in (*_WRITTEN_IN, Layout.DEPTH_READ):
                    step.transitions.append((name, old, layout))
                if name in step.colors or name == step.depth:
                    access = (
                        Access.TEST if layout == Layout.DEPTH_READ else Access.LOAD if old else Access.CLEAR
                    )
                    step.attached[name] = _Attached(name, access, store=lifetimes[name].stop > index + 1)
                current[name] = layout
        return [
            (name, current[name], last) for name, last in results.items() if last and last != current[name]
        ]

    def _place_buffer_barriers(self, known: Known) -> bool:
        """Return whether the frame must end with one, for the host."""
        written = {
            name for name, kind in known.items() if isinstance(kind, TransientBuffer)
        }  # by the last frame
        read: set[str] = set()
        for step in self._steps:
            first = step.passes[0]
            if written.intersection(first.reads) or (written | read).intersection(first.writes):
                step.waits_for_buffers, written, read = True, set(), set()
            written.update(first.writes)
            read.update(first.reads)
        return any(step.passes[0].writes for step in self._steps)


def _framebuffer_spec(step: _Step, resources: Mapping[str, Any]) -> FramebufferSpec:
    attachments = {name: Attachment(resources[each.name], *each[1:]) for name, each in step.attached.items()}
    resolve = None if step.resolve is None else resources[step.resolve]
    return FramebufferSpec(tuple(map(attachments.get, step.colors)), attachments.get(step.depth), resolve)
