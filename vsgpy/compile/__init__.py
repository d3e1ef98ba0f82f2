"""From a scene graph to ranges of device memory, and tables of what to draw."""

from vsgpy.compile.compiled_scene import CompiledScene
from vsgpy.compile.context import Context
from vsgpy.compile.manager import CompileManager
from vsgpy.compile.requirements import ResourceRequirements
from vsgpy.compile.resources import DeviceResources, MemoryOptions
from vsgpy.compile.traversal import CompileTraversal

__all__ = [
    "CompileManager",
    "CompileTraversal",
    "CompiledScene",
    "Context",
    "DeviceResources",
    "MemoryOptions",
    "ResourceRequirements",
]
