"""Using ufbx's Python binding safely, and its values as arrays."""

import ctypes
import sys
from typing import Any

import numpy as np

from vsgpy.scene.arrays import Array

_MANY_REFERENCES = 2**30


def keep_alive(*objects: object) -> None:
    """Until the process ends.

    Version 0.0.5 does not count the reference when it hands out an element a second time, or a list's buffer, so
    those are freed while in use. And the garbage collector crashes on what is left of a freed scene.
    """
    for element in objects:
        if sys.version_info >= (3, 13):
            ctypes.pythonapi._Py_SetRefcnt(ctypes.py_object(element), ctypes.c_ssize_t(_MANY_REFERENCES))
        else:
            ctypes.c_ssize_t.from_address(id(element)).value = _MANY_REFERENCES


def integers(values: Any) -> Array:
    return np.fromiter(values, np.intp, len(values))


def numbers(values: Any) -> Array:
    """From a list of reals, vectors or faces."""
    keep_alive(values)
    return np.array(values)


def matrix_of(columns: Any) -> Array:
    matrix = np.eye(4)
    matrix[:3] = np.transpose(columns)
    return matrix
