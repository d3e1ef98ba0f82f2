"""From a scene graph to ranges of device memory, pipelines and a draw table."""

from vsgpy.compile.context import Context
from vsgpy.compile.manager import CompileManager
from vsgpy.compile.requirements import ResourceRequirements
from vsgpy.compile.resources import DeviceResources, MemoryOptions
from vsgpy.compile.traversal import CompileTraversal

__all__ = [
    "CompileManager",
    "CompileTraversal",
    "Context",
    "DeviceResources",
    "MemoryOptions",
    "ResourceRequirements",
]
