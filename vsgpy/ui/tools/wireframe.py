"""Finding out whether a device draws wireframes."""

import numpy as np

from vsgpy.app.renderer import Renderer
from vsgpy.gpu.protocol import Device
from vsgpy.scene import StateGroup, VertexIndexDraw


def require_wireframes(device: Device) -> None:
    """Raises DeviceError. It tries one off screen, since a failure in the middle of a window's frame ends it."""
    with Renderer(1, 1, 1, device=device) as renderer:
        renderer.render(StateGroup([VertexIndexDraw(np.eye(3))], cull="none", wireframe=True))
