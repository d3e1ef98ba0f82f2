"""A path in, a scene graph out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vsgpy.io.environment import EnvironmentLight
from vsgpy.io.loader import Reader, load, readable_suffixes, register_reader, registered_readers
from vsgpy.io.references import Search
from vsgpy.io.source import Source

if TYPE_CHECKING:
    from vsgpy.io.trimesh_import import from_trimesh

__all__ = [
    "EnvironmentLight",
    "Reader",
    "Search",
    "Source",
    "from_trimesh",
    "load",
    "readable_suffixes",
    "register_reader",
    "registered_readers",
]


def __getattr__(name: str) -> Any:
    if name == "from_trimesh":  # imported on first use, as the readers are
        return import_module("vsgpy.io.trimesh_import").from_trimesh
    raise AttributeError(f"module 'vsgpy.io' has no attribute {name!r}")
