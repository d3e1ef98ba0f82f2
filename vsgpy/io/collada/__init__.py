"""COLLADA 1.4 and 1.5, through pycollada.

The library is pure Python, and is handed elements, never a path: it opens no file and parses no XML. It decodes
only the geometries and effects that the scene uses, one at a time, so a fault elsewhere in a file costs nothing.
"""

from vsgpy.io.collada.reader import read

__all__ = ["read"]
