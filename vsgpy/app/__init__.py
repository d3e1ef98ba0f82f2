"""The frame, and the ways to run it: in a window or into numpy."""

from vsgpy.app.controls import OrbitControls
from vsgpy.app.frame import Frame
from vsgpy.app.renderer import Renderer
from vsgpy.app.show import show
from vsgpy.app.stats import FrameStats
from vsgpy.app.terrain_controls import TerrainControls
from vsgpy.app.viewer import Viewer
from vsgpy.app.window import Window

__all__ = ["Frame", "FrameStats", "OrbitControls", "Renderer", "TerrainControls", "Viewer", "Window", "show"]
