"""The picture that stands for a node in a notebook. Nobody asked for it, so it must be quick and change nothing."""

import math
import time

from vsgpy.app.frame import Frame
from vsgpy.app.renderer import Renderer
from vsgpy.errors import Error
from vsgpy.record.progressive import light_load
from vsgpy.scene import Commands, Level, Material, Node, StateGroup, Texture, VertexIndexDraw
from vsgpy.scene.lights import ImageBasedLight

_SIZE = 480, 360
_MOST_PATHS, _MOST_TEXELS = 100_000, 2**27
_MOST_LIGHT_LOADS = 8  # about a second's drawing
_PAGING_SECONDS = 3.0


def thumbnail_of(root: Node) -> bytes | None:
    """A PNG; or None if there is nothing to draw, no device, or too much."""
    if (primitives := _primitives_to_draw(root)) is None:
        return None
    try:
        with Renderer(*_SIZE, eye_dome_lighting="auto") as renderer:
            if primitives > _MOST_LIGHT_LOADS * light_load(renderer.device.info):
                return None
            renderer.view.scene, viewer = root, renderer.viewer
            deadline = time.monotonic() + _PAGING_SECONDS
            viewer.frame()
            while viewer.stats.pending_tiles and time.monotonic() < deadline:
                time.sleep(0.02)
                viewer.frame()
            if not viewer.stats.draw_calls:
                return None
            camera = viewer.context(renderer.view).camera()
            return Frame(_SIZE, camera, viewer.stats, renderer.framebuffer.read())._repr_png_()
    except Error:
        return None


def _primitives_to_draw(root: Node) -> int | None:
    """None if it is empty or too large, or if drawing would cost it a host copy or run a user's commands."""
    nodes, primitives, is_paged = [root], 0, False
    materials: set[Material | None] = set()
    textures: set[Texture | None] = set()
    for node in nodes:
        if len(nodes) > _MOST_PATHS or isinstance(node, Commands):
            return None
        nodes += node.children
        if isinstance(node, VertexIndexDraw):
            if not node.keep_host_copy:
                return None
            primitives += node.primitive_count * (1 if node.instances is None else len(node.instances))
            materials.add(node.material)
        elif isinstance(node, StateGroup):
            materials.update((node.material, node.override_material))
        elif isinstance(node, ImageBasedLight):
            textures.add(node.panorama)
        elif isinstance(node, Level):
            is_paged |= node.source is not None
    textures.update(texture for material in materials if material for texture in material.textures)
    texels = sum(math.prod(texture.size) for texture in textures if texture)
    is_fit = texels <= _MOST_TEXELS and all(texture.keep_host_copy for texture in textures if texture)
    return primitives if is_fit and (primitives or is_paged) else None
