"""Scans of root tiles, kept in the user's cache folder.

Each chunk of roots has a file of its own, so the threads and processes that scan need no lock. The cache only
saves time: a file that is damaged, or cannot be written, is the same as none.
"""

import hashlib
import json
import math
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs

from vsgpy.atomic import replacing
from vsgpy.io.osgb.layout import RootFile
from vsgpy.io.osgb.scanning import Scan
from vsgpy.io.osgb.spheres import Sphere

VERSION = 3


def cache_folder(opened: Path) -> Path:
    """For the survey whose roots lie under `opened`, which has its links resolved."""
    key = hashlib.sha256(os.fsencode(opened)).hexdigest()[:32]
    return platformdirs.user_cache_path("vsgpy", appauthor=False) / "osgb" / key


def read_scans(path: Path) -> dict[RootFile, Scan]:
    try:
        content = json.loads(path.read_bytes())
        if content["version"] != VERSION:
            return {}
        return {RootFile(*row[:3]): _scan_from(*row[3:]) for row in content["roots"]}
    except (OSError, ValueError, TypeError, LookupError, OverflowError):
        return {}


def write_scans(path: Path, scans: Mapping[RootFile, Scan]) -> None:
    rows = [
        [
            *root,
            sphere and [*sphere.center, sphere.radius],
            density,
            None if size == math.inf else size,
            count,
            box,
        ]
        for root, (sphere, density, size, count, box) in scans.items()
    ]
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(json.dumps({"version": VERSION, "roots": rows}).encode())


def _scan_from(
    bound: list[float] | None,
    pixels_per_texel: float,
    refines_at: float | None,
    triangles: int,
    corners: list[float] | None,
) -> Scan:
    sphere = None
    if bound is not None:
        x, y, z, radius = map(float, bound)
        sphere = Sphere((x, y, z), radius)
    box = None if corners is None else tuple(map(float, corners))
    scan = Scan(
        sphere,
        float(pixels_per_texel),
        math.inf if refines_at is None else float(refines_at),
        int(triangles),
        box,
    )
    box_is_sound = box is None or (len(box) == 6 and all(map(math.isfinite, box)))
    if not (
        box_is_sound and min(scan[1:4]) >= 0 and (sphere is None or (sphere.is_finite and sphere.radius >= 0))
    ):
        raise ValueError("no scan gives such numbers")
    return scan
