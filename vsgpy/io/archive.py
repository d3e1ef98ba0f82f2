"""Zip files, read in memory and under the limit on unpacked size."""

import io
import posixpath
import zipfile
import zlib
from urllib.parse import unquote

from vsgpy.io import unpacking
from vsgpy.io.printable import quoted
from vsgpy.io.source import Source

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    OverflowError,
    NotImplementedError,
    RuntimeError,
)


def is_zip(data: bytes) -> bool:
    return data.startswith(b"PK")


class Archive:
    """kind: what the file should be, for messages"""

    def __init__(self, source: Source, data: bytes, kind: str) -> None:
        self._source, self._left = source, unpacking.LARGEST_UNPACKED
        if not is_zip(data):
            raise source.error(
                "", f"this is not a {kind} file, which is a zip archive", "Check its extension"
            )
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE:
            raise source.error("", "the archive is damaged or cut short", "Copy it again") from None
        self._members = {
            _key(each.filename): each for each in self._zip.infolist() if not each.filename.endswith("/")
        }

    def ending_in(self, suffix: str) -> list[str]:
        """Names, outermost first, and without the files that macOS adds."""
        names = (name for name in self._members if name.endswith(suffix) and "/." not in f"/{name}")
        return sorted(names, key=lambda name: name.count("/"))

    def find(self, name: str, beside: str = "") -> str | None:
        """The member that a URI or a path means, in any letter case. It is relative to the member `beside`."""
        paths = (posixpath.join(posixpath.dirname(beside), each) for each in (name, unquote(name)))
        return next((key for key in map(_key, paths) if key in self._members), None)

    def read(self, name: str) -> bytes:
        """For a name that `find` or `ending_in` gave."""
        member, error = self._members[name], self._source.error
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            cause = "encryption, and compression other than deflate, are not supported"
            raise error(quoted(name), cause, "Unpack it, and zip it again")
        self._left -= member.file_size
        if self._left < 0:
            cause = f"it is compressed, and unpacks to more than {unpacking.LARGEST_UNPACKED / 2**20:g} MiB"
            raise error("", cause, "Split it into smaller files")
        try:
            with self._zip.open(member) as stream:
                return stream.read(member.file_size + 1)  # with a size, it inflates no more than that
        except _DAMAGE:
            raise error(quoted(name), "it is damaged or cut short", "Copy the file again") from None


def _key(name: str) -> str:
    return posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/").casefold()
