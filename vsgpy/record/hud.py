"""The head-up display: flat triangles over a finished picture, as Dear ImGui makes them."""

from typing import NamedTuple

import numpy as np

from vsgpy.gpu.types import Rect
from vsgpy.scene import Texture

# In pixels from the top left. Colours are sRGB, and they and the textures have straight alpha.
HUD_VERTEX = np.dtype([("position", np.float32, 2), ("uv", np.float32, 2), ("color", np.uint8, 4)])


class HudDraw(NamedTuple):
    texture: Texture
    clip: Rect
    vertex_count: int


class Hud(NamedTuple):
    """Each draw takes the next of the `vertices`, three to a triangle."""

    vertices: bytes
    draws: tuple[HudDraw, ...]
