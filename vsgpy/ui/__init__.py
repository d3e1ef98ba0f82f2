"""What people see and touch: windows, mouse controls, and the interactive viewer."""

from vsgpy.ui.controls import OrbitControls
from vsgpy.ui.events import Click, Drag, Drop, KeyPress, Scroll
from vsgpy.ui.show import show
from vsgpy.ui.terrain_controls import TerrainControls
from vsgpy.ui.walk_controls import WalkControls
from vsgpy.ui.window import Window

__all__ = [
    "Click",
    "Drag",
    "Drop",
    "KeyPress",
    "OrbitControls",
    "Scroll",
    "TerrainControls",
    "WalkControls",
    "Window",
    "show",
]
