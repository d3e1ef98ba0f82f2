"""PLY meshes and point clouds: ASCII, and binary in either byte order."""

from vsgpy.io.ply.reader import read

__all__ = ["read"]
