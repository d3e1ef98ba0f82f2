"""The viewer that runs frames, and the renderer that draws them into numpy."""

from vsgpy.app.frame import Frame
from vsgpy.app.frames import Frames
from vsgpy.app.renderer import Renderer
from vsgpy.app.stats import FrameStats
from vsgpy.app.viewer import Viewer

__all__ = ["Frame", "FrameStats", "Frames", "Renderer", "Viewer"]
