"""A path in, a scene graph out."""

from vsgpy.io.loader import Reader, load, readable_suffixes, register_reader, registered_readers
from vsgpy.io.references import Search
from vsgpy.io.source import Source
from vsgpy.io.trimesh_import import from_trimesh

__all__ = [
    "Reader",
    "Search",
    "Source",
    "from_trimesh",
    "load",
    "readable_suffixes",
    "register_reader",
    "registered_readers",
]
