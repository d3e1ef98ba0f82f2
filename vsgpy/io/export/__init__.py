"""A scene graph in, a file out.

`save` takes the chosen block out of the scene, places it, and hands it to the `write(scene, output)` of a format's
module. PLY, OBJ and STL start from a `Mesh` of the scene's `Part`s.
"""

import math
import os
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from numpy.typing import ArrayLike

from vsgpy.io.export.block import Choice, block_of
from vsgpy.io.export.output import Output, SaveWarning, staged_output
from vsgpy.io.export.placing import Origin, checked_origin, model_of, placed
from vsgpy.io.export.region import Region, checked_box
from vsgpy.io.pictures import checked_quality
from vsgpy.io.printable import plain
from vsgpy.scene import Node

__all__ = ["Output", "SaveWarning", "save"]

DEFAULT_MEMORY_BUDGET = 2**31

_WRITERS = {".glb": "gltf", ".gltf": "gltf", ".ply": "ply", ".obj": "obj", ".stl": "stl"}
_READING = 0.8  # of the whole work, where there are pages


def save(
    scene: Node,
    path: str | os.PathLike[str],
    *,
    box: ArrayLike | None = None,
    map_box: ArrayLike | None = None,
    resolution: float | None = None,
    origin: Origin = "auto",
    jpeg_quality: float | None = None,
    allow_holes: bool = False,
    memory_budget: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> None:
    """Write a scene as .glb, .gltf, .ply, .obj or .stl. One SaveWarning lists what was left out.

    What is at `path` is replaced only by a complete file, and the scene is not changed.

    box: two opposite corners, to save only what touches that box. With 2 numbers each, it has no top or bottom
    map_box: the same in map coordinates, as `georeference.to_map` gives them
    resolution: save the levels of detail that a view with pixels this wide would show; None saves the finest
    origin: the point that becomes the file's origin, or "centre" or "keep". "auto" is "centre" on the globe,
        where the result is also turned upright, and elsewhere "keep"
    jpeg_quality: from 1 to 100, for glTF: write opaque colour textures as JPEG in place of PNG
    allow_holes: save the rest, even if a tile fails to load and no coarser level can replace it
    memory_budget: the most bytes of paged tiles to hold, 2 GiB by default
    progress: called now and then with a fraction from 0 to 1; raise from it to cancel the save
    """
    if not isinstance(scene, Node):
        raise TypeError(f"save takes a node and then a path, not a {type(scene).__name__}")
    path, origin, source = Path(path), checked_origin(origin), model_of(scene)
    writer = writer_of(path)
    if resolution is not None and not 0 < resolution < math.inf:
        raise ValueError(f"resolution must be a positive length, or None, not {resolution}")
    if memory_budget is not None and not memory_budget > 0:
        raise ValueError(f"memory_budget must be a positive number of bytes, or None, not {memory_budget}")
    if jpeg_quality is not None:
        jpeg_quality = checked_quality(jpeg_quality, "jpeg_quality")
        if not writer.endswith("gltf"):
            raise ValueError("a JPEG quality is only for .glb and .gltf")
    if box is not None and map_box is not None:
        raise ValueError("give box or map_box, not both")
    region = None if box is None else Region.in_scene(checked_box(box, "box"), scene.up)
    if map_box is not None:
        region = Region.on_map(checked_box(map_box, "map_box"), source and source.georeference)
    choice = Choice(region, resolution, memory_budget or DEFAULT_MEMORY_BUDGET, allow_holes)
    report = progress or (lambda fraction: None)
    with staged_output(path) as output:
        output.jpeg_quality = jpeg_quality
        output.progress = lambda fraction: report(_READING * fraction)
        import_module(writer).write(placed(block_of(scene, choice, output), origin, source, output), output)
        report(1.0)
    if warning := output.warning():
        warnings.warn(warning, stacklevel=2)


def writer_of(path: Path) -> str:
    """The name of the module that writes such a file. Raises ValueError if none does."""
    if path.suffix.lower() not in _WRITERS:
        raise ValueError(f"the name of {plain(str(path))} must end in one of {', '.join(_WRITERS)}")
    return f"{__name__}.{_WRITERS[path.suffix.lower()]}"
