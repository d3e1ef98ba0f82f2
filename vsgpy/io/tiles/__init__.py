"""3D Tiles 1.0 and 1.1."""

from vsgpy.io.tiles.reader import read

__all__ = ["read"]
