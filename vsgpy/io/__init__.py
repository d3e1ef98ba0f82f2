"""A path in, a scene graph out."""

from vsgpy.io.loader import Reader, load, register_reader
from vsgpy.io.source import Source
from vsgpy.io.trimesh_import import from_trimesh

__all__ = ["Reader", "Source", "from_trimesh", "load", "register_reader"]
