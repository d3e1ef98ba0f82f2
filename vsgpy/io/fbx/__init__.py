"""FBX, binary and ASCII, through ufbx."""

from vsgpy.io.fbx.reader import read

__all__ = ["read"]
