"""One view, compiled for one target."""

from typing import Any

from vsgpy.compile.draw_table import DrawTable
from vsgpy.compile.layers import Layers
from vsgpy.compile.lights import Lights
from vsgpy.compile.pages import Pages
from vsgpy.compile.pipelines import Stage
from vsgpy.compile.placements import Placements, Removal
from vsgpy.compile.programs import Map
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.user_commands import UserCommands
from vsgpy.gpu.protocol import CommandPool, RenderTarget, Resource
from vsgpy.gpu.types import Array, PassSpec, Rect
from vsgpy.memory import MemoryBufferPools
from vsgpy.memory.columns import distinct
from vsgpy.scene import Camera, Node, View
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.texture import RenderedTexture
from vsgpy.transfer import TransferTask


class Context:
    """What compiling needs to know about a view's target, and the draw table that results.

    With a `transfer_task`, uploads wait in it until the frame; with None they are done when compile returns.
    """

    def __init__(
        self,
        target: RenderTarget,
        view: View,
        resources: DeviceResources,
        command_pool: CommandPool,
        transfer_task: TransferTask | None,
        pages: Pages,
    ) -> None:
        self.target, self.view, self.resources = target, view, resources
        self.device, self.queue = target.device, target.device.queue
        self.command_pool, self.transfer_task = command_pool, transfer_task
        self.commands, self.pages = UserCommands(), pages
        self.sampled_targets: tuple[Any, ...] = ()  # the framebuffers whose pictures it uses as textures
        self._start_empty()

    def _start_empty(self) -> None:
        self.placements, self.lights = Placements(), Lights()
        self.log = ChangeLog(self.placements.of)
        self.root: Node | None = None  # the scene that the table holds
        table = DrawTable(self.resources, self.pages)
        self.layers = Layers(table, self.resources)
        self.table = table  # last, since it is what tells `recover` that all is done

    @property
    def render_pass(self) -> Resource:
        return self.device.render_pass(self.target.pass_spec)

    @property
    def buffer_pools(self) -> MemoryBufferPools:
        return self.resources.geometry.pools

    @property
    def samples(self) -> int:
        """Overriding pipeline state: every pipeline here has the target's sample count."""
        return self.target.pass_spec.samples

    @property
    def viewport(self) -> Rect:
        """Default pipeline state: the view's share of the target, in pixels."""
        (left, top, width, height), (columns, lines) = self.view.viewport, self.target.size
        x, y = round(left * columns), round(top * lines)
        return Rect(x, y, round((left + width) * columns) - x, round((top + height) * lines) - y)

    @property
    def aspect(self) -> float:
        _, _, width, height = self.viewport
        return max(width, 1) / max(height, 1)

    @property
    def has_edits(self) -> bool:
        return (
            self.resources.damaged
            or self.table.orphaned
            or self.root is not self.view.scene
            or bool(self.log.edits)
            or self.commands.changed
            or self.table.has_edits
            or self.resources.has_edits
            or self.layers.outdated
        )

    def camera(self, aspect: float | None = None) -> Camera:
        """The view's camera, or else one that frames the scene as last compiled."""
        view = self.view
        return view.camera or Camera.framing(
            self.table.extent(), up=view.scene.up, aspect=aspect or self.aspect
        )

    def needs(self) -> tuple[Array, list[Map]]:
        """The distinct meshes and maps that may not be on the device yet."""
        rows, styles, loose = self.table.rows, self.table.styles, self.layers.loose_rows()
        maps = styles.programs.maps[distinct(styles.program[rows.style[loose]])]
        return distinct(rows.mesh[loose]), self.resources.textures.registry.keys_of(distinct(maps[maps >= 0]))

    def recover(self) -> None:
        """Start again if the device's resources have."""
        if self.table.orphaned:
            self.table.retire_buffer()
            self.table.levels.clear()
            self.commands.discard(list(self.commands.placed))
            self._start_empty()

    def remove(self, removal: Removal) -> None:
        self.table.remove(removal)
        self.commands.discard(removal.placements)
        self.lights.discard(removal.placements)

    def clear(self) -> None:
        """Forget the scene. Its memory is kept until the next sweep, in case a new scene shares it."""
        removal = Removal()
        for root in list(self.placements.top.children or ()):
            self.placements.remove(root, removal)
        self.remove(removal)
        self.log.take()
        self.root = None

    def upload(self, needs: tuple[Array, list[Map]] | None) -> None:
        """Put on the device what it `needs`, and its rows. After a failure, call it again."""
        resources = self.resources
        if needs is not None:
            meshes, textures = needs
            resources.with_room(lambda: resources.geometry.place(meshes))
            resources.with_room(lambda: resources.textures.place(textures))
            self.sampled_targets = tuple(t.source for t, _ in textures if isinstance(t, RenderedTexture))
        resources.with_room(self.table.fit_capacity)
        with resources.changing():
            self.table.update()
        self.commands.compile(self, resources.retirement)

    def regroup(self) -> None:
        """Remake the batches if need be. It comes last, since another context's upload can move ranges."""
        if self.layers.outdated:
            settled = self.layers.settled
            self.layers.regroup()
            for batches in (
                () if self.table.levels else filter(None, (self.layers.settled, self.layers.loose))
            ):
                if batches is not settled:  # made now, so that no later frame waits for a pipeline
                    for render_pass in self.target.passes:
                        batches.bound(self.stage(render_pass), list(range(batches.count)))
            self.layers.mark_current()

    def stage(self, render_pass: PassSpec) -> Stage:
        assert self.layers.loose is not None
        return Stage(render_pass, bool(self.lights.placed), self.layers.loose.glow)

    def close(self) -> None:
        if self.resources.damaged:
            self.resources.settle()
        self.recover()
        with self.resources.changing():
            self.clear()
            self.table.styles.sweep()
        self.table.retire_buffer()
        self.commands.compile(self, self.resources.retirement)
        self.layers.settled = self.layers.loose = None
