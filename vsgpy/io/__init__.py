"""A path in, a scene graph out."""

from vsgpy.io.loader import Reader, load, register_reader
from vsgpy.io.source import Source

__all__ = ["Reader", "Source", "load", "register_reader"]
