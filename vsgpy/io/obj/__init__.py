"""Wavefront OBJ, with its MTL material libraries."""

from vsgpy.io.obj.reader import read

__all__ = ["read"]
