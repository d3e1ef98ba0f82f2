"""From a scene to its files."""

import math
import os
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module

from numpy.typing import ArrayLike

from vsgpy.app import Renderer
from vsgpy.errors import Error, LoadWarning
from vsgpy.gpu.opening import DeviceChoice
from vsgpy.ortho.finest import finest_parts
from vsgpy.ortho.mosaic import Mosaic, Window, lay
from vsgpy.paging.failures import Failures
from vsgpy.scene import Node
from vsgpy.scene.arrays import Array

_DRAWING_SHARE = 0.7  # of the time; the rest goes on the files


@dataclass(frozen=True)
class Report:
    """What `write_ortho` wrote.

    size: (width, height) in pixels
    crs: the name of the files' reference system. If they have none it is empty, and `why_no_crs` says why
    up: the direction in the model that was taken as up, if the model has no reference system of its own
    failed_tiles: how many tiles could not be loaded. In their place, the map shows the finest level that did load
    limited_by_memory: a texture was too large for the budget or the device, so it is less sharp in the photo
    """

    size: tuple[int, int]
    crs: str
    why_no_crs: str
    up: tuple[float, ...] | None
    failed_tiles: int
    limited_by_memory: bool


def require_libraries() -> None:
    try:
        import_module("rasterio"), import_module("pyproj")
    except ImportError:
        raise Error("an orthophoto needs rasterio and pyproj: pip install 'vsgpy[ortho]'") from None


def write_ortho(
    model: Node,
    photo: str | os.PathLike[str],
    heights: str | os.PathLike[str] | None = None,
    *,
    resolution: float,
    crs: object = None,
    up: ArrayLike | None = None,
    device: DeviceChoice = None,
    memory_budget: int | None = None,
    progress: Callable[[float], object] = lambda fraction: None,
) -> Report:
    """Write a model's orthophoto, and optionally its height map, as GeoTIFFs. Returns a Report.

    Existing files are replaced only when both new files are complete.
    Raises ValueError if the model cannot be mapped as asked, and Error if a file cannot be written.

    photo, heights: the paths to write. With no `heights`, only the photo is written
    resolution: the side of a pixel, in metres
    crs: a projected reference system, in any form that pyproj takes. A model with none is assumed to be in it
    up: replaces the model's up direction, if the model has no reference system
    device, memory_budget: as for a Renderer
    progress: called now and then with a fraction from 0 to 1; raise from it to cancel
    """
    require_libraries()
    from vsgpy.ortho.clouds import Clouds
    from vsgpy.ortho.geotiff import write_geotiffs
    from vsgpy.ortho.outputs import Outputs
    from vsgpy.ortho.piece import SIDE
    from vsgpy.ortho.planning import grid_for
    from vsgpy.ortho.projection import projected_crs
    from vsgpy.ortho.surfaces import Surfaces

    if not 0 < resolution < math.inf:
        raise ValueError(f"resolution must be a positive number of metres, not {resolution}")
    outputs, failures, done = Outputs(photo, heights), Failures(), 0.0
    grid = grid_for(model, resolution, None if crs is None else projected_crs(crs), up, outputs)

    def advance(share: float) -> None:
        nonlocal done
        progress(done := min(done + share, 1.0))

    def drawn(share: float) -> None:
        advance(share * _DRAWING_SHARE)

    with outputs.scratch() as mesh_file, outputs.scratch() as cloud_file:
        meshes, points = Mosaic(mesh_file), Mosaic(cloud_file)
        clouds, surfaces = Clouds(grid, points, drawn), None
        with ExitStack() as drawing:
            drawing.callback(failures.report)
            for part in finest_parts(model, failures):
                if part.draw.topology == "points":
                    clouds.add(part)
                    continue
                if surfaces is None:
                    renderer = drawing.enter_context(
                        Renderer(SIDE, SIDE, 4, (0, 0, 0, 0), device, memory_budget)
                    )
                    budget = memory_budget or renderer.device.info.local_bytes // 2
                    surfaces = Surfaces(renderer, budget, grid, meshes, drawn)
                surfaces.add(part)
            if surfaces is not None:
                surfaces.flush()
        if clouds.strays:
            warnings.warn(
                LoadWarning(f"left out {clouds.strays:,} stray points, far from all the rest"), stacklevel=2
            )
        if (extent := meshes.extent.union(points.extent) if meshes.extent else points.extent) is None:
            cause = (
                "its tiles could not be loaded"
                if failures.by_cause
                else "give a finer resolution, or another up"
            )
            raise ValueError(f"nothing of it lies under the centre of any pixel: {cause}")

        def read(window: Window) -> Array:
            cells = meshes.read(window)
            if points.extent:
                lay(cells, clouds.read(window))
            return cells

        rest = 1 - done
        with outputs.staged() as files:
            write_geotiffs(
                files,
                grid,
                extent,
                meshes.windows + clouds.windows,
                read,
                lambda share: advance(share * rest),
            )
    return Report(
        extent.shape[::-1],
        grid.projection.label,
        grid.projection.why_no_crs,
        grid.projection.up,
        len(set().union(*(failure.tiles for failure in failures.by_cause.values()))),
        surfaces is not None and surfaces.limited_by_memory,
    )
