"""3MF, the format of 3D printing: XML in a zip archive, which Python's own libraries read."""

from vsgpy.io.three_mf.reader import read

__all__ = ["read"]
