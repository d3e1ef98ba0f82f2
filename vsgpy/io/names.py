"""What to call a file in a title or a message."""

from collections.abc import Iterable
from pathlib import PurePath

from vsgpy.io.printable import plain


def short_name(path: str) -> str:
    """The last part of a path or URL. A URL's query and user are left out, since they may hold a key."""
    if not path.lower().startswith(("http://", "https://")):
        return plain(PurePath(path).name or path)
    address = path.partition("#")[0].partition("?")[0].rstrip("/")
    return plain(address.rpartition("/")[2].rpartition("@")[2])


def short_names(paths: Iterable[str]) -> str:
    return ", ".join(map(short_name, paths))
