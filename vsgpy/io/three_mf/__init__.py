"""3MF, the format of 3D printing: XML in a zip archive, which Python's own libraries read.

No 3MF library will do: lib3mf has no wheels for Linux on Arm, trimesh drops colours and textures, and assimp-py
drops the objects' names and the unit.
"""

from vsgpy.io.three_mf.reader import read

__all__ = ["read"]
