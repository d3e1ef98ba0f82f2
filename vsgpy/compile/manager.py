"""Compiling: the order of its steps, over every scene of a viewer."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from vsgpy.compile.compiled_scene import CompiledScene, Needs
from vsgpy.compile.preload import Preload
from vsgpy.compile.requirements import ResourceRequirements
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.tables.pages import Pages
from vsgpy.compile.traversal import CompileTraversal
from vsgpy.scene import Node

if TYPE_CHECKING:
    from vsgpy.compile.companions import Companions

_has_edits, _is_compiled = attrgetter("has_edits"), attrgetter("is_compiled")


class CompileManager:
    """Prepares a viewer's scenes for drawing: it flattens their graphs into tables and uploads their data.

    It compiles the contexts of a CompileTraversal, and keeps one CompiledScene for each root and device, however many
    contexts share them. The caller must hold each device's lock, `DeviceResources.guard`, as `Viewer.compile` does.
    """

    def __init__(self, traversal: CompileTraversal) -> None:
        self.traversal = traversal
        self.scenes: list[CompiledScene] = []
        self.pages = Pages()
        self._preloads: list[Preload] = []
        self._companions = WeakKeyDictionary[CompiledScene, "Companions"]()
        self._is_unfinished = False  # a compile has taken the news of edits, and was then interrupted

    @property
    def devices(self) -> list[DeviceResources]:
        """The resources of each device that the contexts use."""
        return list(dict.fromkeys(context.resources for context in self.traversal.contexts))

    @property
    def has_edits(self) -> bool:
        """Whether `compile` has anything to do."""
        return (
            self._is_unfinished
            or any(map(_has_edits, self.scenes))
            or not all(map(_is_compiled, self.traversal.contexts))
        )

    def compile(self) -> dict[DeviceResources, ResourceRequirements]:
        """Bring every context up to date, and return the ResourceRequirements of each device.

        The tables are updated first, which cannot run out of device memory. Data that then does not fit stays missing
        and is tried again at the next call, by which time the scene may be smaller.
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

    def close(self) -> None:
        """Release every context and compiled scene."""
        self.release_preloads()
        for context in self.traversal.contexts:
            context.close()
        while self.scenes:
            if (scene := self.scenes.pop()).resources.damaged:
                scene.resources.settle()
            scene.close()

    def _compile(self) -> dict[DeviceResources, ResourceRequirements]:
        for scene in self.scenes:
            scene.take_moves()
        if not self.has_edits:
            return {}
        self._is_unfinished = True
        for scene in self.scenes:
            scene.revision += scene.has_own_edits
        with _collector_paused():
            devices = self.devices
            for resources in devices:
                resources.recover()
            self._flatten()
            for resources in devices:
                resources.sweep()
                self._apply_edits(resources)
                if resources.geometry.chunks.has_edits:
                    with resources.changing():
                        resources.geometry.chunks.place()
                resources.collect()
            # Companions come second, so that those which did not fit can first give way to smaller ones.
            requirements = self._upload(with_companions=False)
            if [scene for scene in self.scenes if self._accompany(scene)]:
                if self.pages.size:
                    self._charge_pages()
                for resources in devices:
                    resources.sweep()
                self._upload(with_companions=True)
            for context in self.traversal.contexts:
                context.place_pictures()
            for scene in self.scenes:
                scene.finish()
            for context in self.traversal.contexts:
                assert context.scene is not None
                context.commands.compile(context.scene.commands, context, context.resources.retirement)
        self._finish()
        self._is_unfinished = False
        return requirements

    def _upload(self, with_companions: bool) -> dict[DeviceResources, ResourceRequirements]:
        needs = {scene: scene.needs(with_companions) for scene in self.scenes}
        requirements = {resources: _size_pools(resources, needs) for resources in self.devices}
        for scene in self.scenes:
            scene.upload(needs[scene])
        return requirements

    def _accompany(self, scene: CompiledScene) -> bool:
        """Bring its companion rows up to date, and return whether they need an upload."""
        if not (scene.materials.needs_companions or scene in self._companions):
            return False
        from vsgpy.compile.companions import Companions  # here, since most programs never need its geometry

        with scene.resources.changing():
            if scene not in self._companions:
                self._companions[scene] = Companions(scene)
            has_changed = self._companions[scene].update(scene)
            scene.materials.sweep()
        if not scene.materials.needs_companions:
            del self._companions[scene]
            scene.rows.any_companions = False
        if needs_upload := has_changed or scene.draw_order.loose is None:
            scene.resources.transfer.flush()  # the first upload's copies may be to the same rows
        return needs_upload

    def _charge_pages(self) -> None:
        from vsgpy.compile.companions import charge_for_strips

        charge_for_strips(self.pages, self.scenes)

    def _flatten(self) -> None:
        """A scene whose root no view has any more serves a new root, so that its nodes keep their ids."""
        contexts = self.traversal.contexts
        usable = [scene for scene in self.scenes if not scene.orphaned]
        kept = {(scene.resources, scene.root): scene for scene in usable}
        chosen = {(each.resources, each.view.scene): None for each in contexts}
        spare = [scene for scene in usable if (scene.resources, scene.root) not in chosen]
        for context in contexts:
            if (key := (context.resources, context.view.scene)) not in kept:
                if context.scene is not None and context.scene in spare:
                    kept[key] = spare.pop(spare.index(context.scene))
                else:
                    kept[key] = CompiledScene(context.resources, self.pages)
                    self.scenes.append(kept[key])
            context.scene = kept[key]
            context.hold_pictures()
        for resources, root in chosen:
            with resources.changing():
                self.traversal.flatten(kept[resources, root], root)
        for scene in [scene for scene in self.scenes if scene.orphaned or scene in spare]:
            scene.close()
            self.scenes.remove(scene)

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


def _size_pools(resources: DeviceResources, needs: dict[CompiledScene, Needs | None]) -> ResourceRequirements:
    own = [need for scene, need in needs.items() if need is not None and scene.resources is resources]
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
