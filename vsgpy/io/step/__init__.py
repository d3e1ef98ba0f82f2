"""STEP parts and assemblies, which Open CASCADE cuts into triangles, through cascadio."""

from vsgpy.io.step.reader import read

__all__ = ["read"]
