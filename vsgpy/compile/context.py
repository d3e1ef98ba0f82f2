"""One view on one target."""

from collections.abc import Iterable
from typing import Protocol

from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.compile.held_maps import HeldMaps
from vsgpy.compile.maps import Map
from vsgpy.compile.resources import DeviceResources
from vsgpy.compile.user_commands import UserCommands
from vsgpy.gpu.descriptors import PassSpec
from vsgpy.gpu.protocol import CommandPool, Image, Resource
from vsgpy.gpu.types import Array, Rect
from vsgpy.memory import MemoryBufferPools
from vsgpy.scene import Camera, Node, Part, Texture, View
from vsgpy.transfer import TransferTask


class Target(Protocol):
    """A Window or a Framebuffer, as far as compiling needs to know it."""

    @property
    def pass_spec(self) -> PassSpec:
        """Of the passes in which users' shaders and commands draw: one colour attachment, and depth."""

    @property
    def size(self) -> tuple[int, int]: ...
    @property
    def frame_time(self) -> float | None: ...


class Background(Protocol):
    """A CommandGraph, as far as compiling needs to know it."""

    picture: Texture | None
    hud_textures: tuple[Texture, ...]


class Context:
    """The link between one View and the device and target that it is drawn on.

    `Viewer.context` returns it, and `Command.compile` receives it.

    target: the Window or Framebuffer
    transfer_task: uploads wait in it until the next frame; with None, they are finished when compiling returns
    """

    def __init__(
        self,
        target: Target,
        view: View,
        resources: DeviceResources,
        command_pool: CommandPool,
        transfer_task: TransferTask | None,
        background: Background,
    ) -> None:
        self.target, self.view, self.resources = target, view, resources
        self.device, self.queue = resources.device, resources.device.queue
        self.command_pool, self.transfer_task = command_pool, transfer_task
        self.scene: CompiledScene | None = None  # None until compiled; views of one root share it
        self.commands = UserCommands()
        self.background_maps, self._hud_maps = HeldMaps(resources), HeldMaps(resources)
        self._hud_textures: tuple[Texture, ...] = ()
        self._background, self._picture = background, background.picture

    @property
    def render_pass(self) -> Resource:
        """A render pass that is compatible with the target's, for making pipelines."""
        return self.device.render_pass(self.target.pass_spec)

    @property
    def buffer_pools(self) -> MemoryBufferPools:
        """The device's pools for vertex and index data."""
        return self.resources.geometry.pools

    @property
    def samples(self) -> int:
        """The target's samples per pixel, which every pipeline that draws here must use."""
        return self.target.pass_spec.samples

    @property
    def viewport(self) -> Rect:
        """The part of the target that the view fills, in pixels."""
        (left, top, width, height), (columns, lines) = self.view.viewport, self.target.size
        x, y = round(left * columns), round(top * lines)
        return Rect(x, y, round((left + width) * columns) - x, round((top + height) * lines) - y)

    @property
    def aspect(self) -> float:
        """The viewport's width divided by its height."""
        _, _, width, height = self.viewport
        return max(width, 1) / max(height, 1)

    @property
    def is_compiled(self) -> bool:
        """Whether the view's scene and its commands, and the background and overlay pictures, are compiled."""
        scene = self.scene
        if self._picture is not self._background.picture or not self.background_maps.placed:
            return False
        if self._hud_textures != self._background.hud_textures or not self._hud_maps.placed:
            return False
        return scene is not None and scene.root is self.view.scene and self.commands.placed is scene.commands

    @property
    def background_image(self) -> Image | None:
        """On the device, if the background is a picture."""
        maps = self.background_maps.maps
        return self.resources.textures.image_of(maps[0]) if maps else None

    def hud_image(self, texture: Texture) -> Image:
        return self.resources.textures.image_of(Map(texture, True))

    def hold_pictures(self) -> None:
        """Its graph's background, and the textures of its head-up display, for `place_pictures` to upload."""
        if (textures := self._background.hud_textures) or self._hud_textures:
            self._hud_maps.hold(Map(texture, True) for texture in textures)
            self._hud_textures = textures
        if (picture := self._background.picture) or self._picture:
            self.background_maps.hold([Map(picture, True, picture.has_transparency)] if picture else ())
            self._picture = picture

    def place_pictures(self) -> None:
        self.background_maps.place()
        self._hud_maps.place()

    def extent(self) -> Array | None:
        """Return the (2, 3) box that a default camera frames, as of the last compile, or None."""
        return None if self.scene is None else self.scene.extent()

    def extent_of(self, parts: Iterable[Node | Part]) -> Array | None:
        """Return the (2, 3) box round some nodes or Parts of the scene, as of the last compile, or None."""
        return None if self.scene is None else self.scene.extent_of(parts)

    def camera(self, aspect: float | None = None) -> Camera:
        """Return the view's camera, or else one that frames the scene as last compiled.

        aspect: the width over the height to frame for; by default the viewport's
        """
        view = self.view
        return view.camera or Camera.framing(self.extent(), up=view.scene.up, aspect=aspect or self.aspect)

    def close(self) -> None:
        self.scene = None
        self.background_maps.hold(())
        self._hud_maps.hold(())
        self.commands.compile([], self, self.resources.retirement)
