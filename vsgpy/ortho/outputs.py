"""Where the files go: checking that before any work, and replacing what is there only at the end."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from vsgpy.atomic import Staging, is_stream, writable_target
from vsgpy.errors import Error
from vsgpy.io.printable import plain
from vsgpy.ortho.geotiff import HEIGHTS, PHOTO, Layer
from vsgpy.ortho.mosaic import CELL

Location = str | os.PathLike[str]

_SUFFIXES = ".tif", ".tiff"


class Outputs:
    """Raises ValueError for a name that will not do, and Error for a place that cannot be written."""

    def __init__(self, photo: Location, heights: Location | None) -> None:
        self._layers: dict[Path, Layer] = {}
        for path, layer in [(photo, PHOTO), *([] if heights is None else [(heights, HEIGHTS)])]:
            if Path(path).suffix.lower() not in _SUFFIXES or is_stream(path):
                raise ValueError(f"{plain(os.fspath(path))} must be a file whose name ends in .tif or .tiff")
            with _explained(path):
                target = writable_target(path)
                tempfile.TemporaryFile(dir=target.parent).close()
            if target in self._layers or self.include(target):
                raise ValueError("the photo and the heights cannot go to the same file")
            self._layers[target] = layer
        self._photo = next(iter(self._layers))

    def include(self, path: Location) -> bool:
        """Whether one of them would replace that file."""
        return os.path.exists(path) and any(each.exists() and each.samefile(path) for each in self._layers)  # noqa: PTH110

    def shortage(self, pixels: float) -> tuple[float, int] | None:
        """The bytes that so many pixels need, and those that are free, on a disk where they do not fit."""
        needs, folders = Counter[int](), {}
        for target, layer in self._layers.items():
            folders[disk := target.parent.stat().st_dev] = target.parent
            needs[disk] += pixels * (layer.bytes_per_pixel + CELL.itemsize * (target == self._photo))  # type: ignore[assignment]
        disks = ((need, shutil.disk_usage(folders[disk]).free) for disk, need in needs.items())
        return next(((need, free) for need, free in disks if need > free), None)

    @contextmanager
    def scratch(self) -> Iterator[BinaryIO]:
        """A file with no name, which goes even if the program is killed. A temporary folder may be in memory."""
        with _explained(self._photo), tempfile.TemporaryFile(dir=self._photo.parent) as file:
            yield file

    @contextmanager
    def staged(self) -> Iterator[dict[Path, Layer]]:
        """Names to write under. All take their places if the block succeeds."""
        with _explained(" and ".join(map(str, self._layers))), Staging() as staging:
            yield {staging.stand_in(target): layer for target, layer in self._layers.items()}


@contextmanager
def _explained(path: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Error(f"cannot write {plain(os.fspath(path))}: {error.strerror or error}") from None
