"""Saving a picture under a name that is free."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from vsgpy.app.frame import Frame


def save_new(frame: Frame, folder: Path) -> Path:
    """As the first of vsgpy-001.png, vsgpy-002.png and so on that does not exist."""
    for number in count(1):
        path = folder / f"vsgpy-{number:03}.png"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)  # claims the name, even against another viewer
            break
    try:
        frame.save(path)
    except BaseException:
        path.unlink()
        raise
    return path
