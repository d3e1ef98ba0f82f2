"""Compiling: the order of its steps, over every context of a viewer."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from vsgpy.compile.context import Context
from vsgpy.compile.preload import Preload
from vsgpy.compile.programs import Map
from vsgpy.compile.requirements import ResourceRequirements
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.traversal import CompileTraversal
from vsgpy.gpu.types import Array
from vsgpy.scene import Node


class CompileManager:
    """Compiles a CompileTraversal's contexts. The caller holds the guard of each of their devices."""

    def __init__(self, traversal: CompileTraversal) -> None:
        self.traversal = traversal
        self._preloads: list[Preload] = []

    @property
    def devices(self) -> list[DeviceResources]:
        return list(dict.fromkeys(context.resources for context in self.traversal.contexts))

    def compile(self) -> dict[DeviceResources, ResourceRequirements]:
        """Bring every context up to date, and return what each device had to be asked for.

        Bookkeeping comes first and cannot run out of memory. What does is simply still missing at the next
        call, by which time the scene may be smaller.
        """
        try:
            return self._compile()
        finally:
            if self._preloads:
                self.release_preloads()

    def preload(self, subgraph: Node) -> None:
        """Put a subgraph's geometry and textures on every device, and hold them until the next compile."""
        for resources in self.devices:
            resources.recover()
            if resources.has_edits:
                self._apply_edits(resources)
        self._preloads.append(Preload(subgraph, self.devices))
        self._finish()

    def release_preloads(self) -> None:
        while self._preloads:
            self._preloads.pop().release()
        for resources in self.devices:
            resources.sweep()

    def _compile(self) -> dict[DeviceResources, ResourceRequirements]:
        contexts = self.traversal.contexts
        if not any(context.has_edits for context in contexts):
            return {}
        with _collector_paused():
            for resources in self.devices:
                resources.recover()
            for context in contexts:
                context.recover()
                with context.resources.changing():
                    self.traversal.flatten(context)
            for resources in self.devices:
                resources.sweep()
                self._apply_edits(resources)
                resources.collect()
            needs = {context: context.needs() for context in contexts if context.layers.outdated}
            requirements = {resources: _size_pools(resources, needs) for resources in self.devices}
            for context in contexts:
                context.upload(needs.get(context))
            for context in contexts:
                context.regroup()
        self._finish()
        return requirements

    def _apply_edits(self, resources: DeviceResources) -> None:
        resources.transfer.flush()  # an earlier compile's copies may be to the same ranges
        if resources.has_edits:
            with resources.changing():
                resources.geometry.apply_edits()
                resources.textures.apply_edits()

    def _finish(self) -> None:
        for resources in {c.resources for c in self.traversal.contexts if c.transfer_task is None}:
            resources.transfer.finish()
        for resources in self.devices:
            resources.geometry.drop_host_copies()
            resources.textures.drop_host_copies()


def _size_pools(
    resources: DeviceResources, needs: dict[Context, tuple[Array, list[Map]]]
) -> ResourceRequirements:
    own = [need for context, need in needs.items() if context.resources is resources]
    requirements = ResourceRequirements.of(resources, own)
    resources.geometry.pools.expect(requirements.buffer_bytes)
    resources.textures.pools.expect(requirements.image_bytes)
    return requirements


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A big compile makes many lasting objects, and the cycle collector would rescan them over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
