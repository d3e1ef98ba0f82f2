"""A scene graph in, a file out. Each format is a module with a function `write(scene, output)`."""

import os
import warnings
from importlib import import_module
from pathlib import Path

from vsgpy.io.export.output import Output, SaveWarning, staged_output
from vsgpy.io.printable import plain
from vsgpy.scene import Node

__all__ = ["Output", "SaveWarning", "save"]

_WRITERS = {".glb": "gltf", ".gltf": "gltf", ".ply": "ply", ".obj": "obj", ".stl": "stl"}


def save(scene: Node, path: str | os.PathLike[str]) -> None:
    """Write a scene as .glb, .gltf, .ply, .obj or .stl. What is at `path` is replaced only by a complete file."""
    if not isinstance(scene, Node):
        raise TypeError(f"save takes a node and then a path, not a {type(scene).__name__}")
    path = Path(path)
    if path.suffix.lower() not in _WRITERS:
        raise ValueError(f"the name of {plain(str(path))} must end in one of {', '.join(_WRITERS)}")
    with staged_output(path) as output:
        import_module(f"{__name__}.{_WRITERS[path.suffix.lower()]}").write(scene, output)
    if warning := output.warning():
        warnings.warn(warning, stacklevel=2)
