"""What a reader is given: the file, the files that it may refer to, and the ways to report."""

import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING
from urllib.parse import unquote

from vsgpy.errors import LoadError, LoadWarning
from vsgpy.io.concurrency import concurrently
from vsgpy.io.data_uri import data_uri_bytes, is_data_uri
from vsgpy.io.downloads import Downloads, stand_in
from vsgpy.io.printable import plain, quoted, without_secrets
from vsgpy.io.references import (
    DiskError,
    NetworkError,
    References,
    SearchListener,
    UnavailableError,
    is_url,
    unreadable,
)
from vsgpy.io.unpacking import is_gzip, unpacked

if TYPE_CHECKING:
    from vsgpy.io.web import Network
    from vsgpy.scene import Material, Texture

EXPORT_AGAIN = "Repair the file, or export it again"
CUT_SHORT = "The file is cut short: copy or export it again"

# A small file can name the same bytes many times, or hold pictures that are nearly all compression.
DECODED_ALLOWANCE = 2 * 2**30
DECODED_PER_BYTE_READ = 256
PLACEMENT_BYTES = 1024  # what each path to a node counts as, since nested instances multiply

_DOWNLOAD_SHARE = 0.4  # of the progress of a load
_LFS_POINTER = b"version https://git-lfs"


@dataclass
class ScanOptions:
    """For the LAS files of one call of `load`. Each takes off `memory_left` what it holds."""

    memory_left: int = 4 * 2**30
    measure_only: bool = False


class Source:
    """The file that a reader is asked to read, with methods to find related files and report problems.

    It is path-like, so `open(source)` works, unless `url` is set. A `place` argument says where in the file a problem
    is, such as "line 12", and goes into the message.

    path: a path, or a URL as a string. For a URL, the attribute `path` is only a stand-in
    root, progress, on_search: as for `load`
    network: the requests that are allowed; None allows no request
    tree: the resolved folder of the tileset that this file is part of

    If a reader makes up materials for faces that have none in the file, it adds them to the set `placeholders`.
    """

    kind = "model"  # what the file should be, for messages
    is_embedded = False  # it came from a data URI, and has the place of the file that holds that
    _is_linked = False
    _held: bytes | None = None  # its own bytes, if they came before `read`

    def __init__(
        self,
        path: Path | str,
        root: Path | None = None,
        progress: Callable[[float], object] | None = None,
        *,
        network: "Network | None" = None,
        tree: Path | None = None,
        on_search: SearchListener | None = None,
    ) -> None:
        self.url = path if isinstance(path, str) and is_url(path) else None
        self.path = Path(path) if self.url is None else stand_in(self.url)
        self.label = plain(str(path) if self.url is None else without_secrets(self.url))
        self.root = root
        self.earth_centred, self.scale_lights = False, True
        self.scans = ScanOptions()
        self.packages: dict[str, Path] = {}  # resolved
        self.placeholders: set[Material] = set()
        self.textures: dict[object, Texture | None] = {}  # see textures.py
        self.jpegs: dict[Path, bytes] = {}  # of the pictures read, for Texture's `jpeg`
        self.warnings: dict[str, LoadWarning] = {}  # by message
        self._references = References(self.path.parent, root, tree, on_search)
        self._network, self._tree, self.on_search = network, tree, on_search
        self._downloads = None if network is None else Downloads(network)
        self._progress = progress
        self._fraction = 0.0
        self._allowance = DECODED_ALLOWANCE
        self._embedded_paths: dict[str, Path] = {}
        self._embedded: dict[Path, bytes] = {}

    def __fspath__(self) -> str:
        if self.url is not None:
            raise self.error("", "the reader of this format needs a local file", "Download it first")
        return str(self.path)

    @property
    def name(self) -> str:
        """The file's name, without its folder."""
        return plain(self.path.name if self.url is None else unquote(self.path.name))

    @property
    def network(self) -> "Network | None":
        return self._network

    @property
    def may_fetch(self) -> bool:
        return self._network is not None

    def detached(self) -> "Source":
        """One to keep after the load, for `linked` and `error`: it can be pickled, and holds nothing read."""
        location = self.url or self.path.absolute()
        tree = self._tree or (None if self.url else self.path.parent.resolve())
        root = self.root and self.root.absolute()
        return Source(location, root, network=self._network, tree=tree, on_search=self.on_search)

    def apart(self, progress: Callable[[float], object]) -> "Source":
        """One for another process to report with, under the same limit. Hand it to `rejoin` afterwards."""
        other = Source(self.path, progress=progress)
        other.label, other._allowance = self.label, self._allowance
        return other

    def rejoin(self, other: "Source") -> None:
        self.warnings.update(other.warnings)
        self.placeholders |= other.placeholders
        self._allowance = other._allowance

    def embed(self, name: str, data: bytes) -> None:
        """Register a file that is stored inside the model's file, so that `find_asset` finds it by `name`."""
        if name not in self._embedded_paths:
            path = self.path / str(len(self._embedded)) / (PureWindowsPath(name).name or "picture")
            self._embedded_paths[name], self._embedded[path] = path, data

    def linked(self, uri: str) -> "Source":
        """Return a Source for a file that this one names by a URI. It may refer to the same files as this."""
        tree = self._tree or (None if self.url else self.path.parent.resolve())
        source = Source(
            self._located(uri), self.root, network=self._network, tree=tree, on_search=self.on_search
        )
        source._is_linked = True
        if is_data_uri(uri):
            with self.blaming("content"):
                source._held, source.is_embedded = data_uri_bytes(uri), True
        return source

    def linked_together(self, uris: Iterable[str]) -> "dict[str, Source]":
        """Return {uri: `linked(uri)`}. If several are on a server, they are fetched now, at the same time."""
        sources = {uri: self.linked(uri) for uri in uris}
        remote = [source for source in sources.values() if source.url and not source.is_embedded]
        if len(remote) > 1:
            for source, data in zip(remote, concurrently(Source._fetch, remote, self._poll), strict=True):
                source._held = data
        return sources

    def linked_file(self, path: Path, tree: Path) -> "Source":
        """Like `linked`, for the path of a local file. That file may also refer to files under `tree`."""
        return Source(path, self.root, network=self._network, tree=tree, on_search=self.on_search)

    @contextmanager
    def including(self, part: "Source", place: str, start: float, end: float) -> Iterator[None]:
        """Return a context manager in which a linked file is read as part of this load.

        The two files share one size limit and one set of warnings.

        part: the linked file's Source
        start, end: the range of this load's progress, from 0 to 1, that the linked file takes
        """
        part.warnings, part.textures, part._allowance = self.warnings, self.textures, self._allowance
        part._progress = lambda fraction: self.progress(start + fraction * (end - start))
        part._is_linked = self._is_linked
        try:
            yield
        except LoadError as error:
            raise LoadError(f"{self.label}: {place}: {error}") from None
        self._allowance = part._allowance
        self.progress(end)

    def expect(self, names: Iterable[Sequence[str]], beside: Path | None = None) -> None:
        """Name files that `read_part` or `find_asset` will be asked for, so that they are fetched together.

        names: the spellings of each file's name. A load that fetches nothing does not iterate over them
        beside: as for `find_asset`
        """
        if self._downloads is not None:
            with suppress(LoadError):  # the reader meets it again if it matters
                for spellings in names:
                    if (base := self._remote_base(spellings, beside)) is not None:
                        self._downloads.expect(spellings, base)

    def require_file(self) -> None:
        """Raise LoadError unless `path` is an existing, regular file."""
        try:
            mode = self.path.stat().st_mode
        except (FileNotFoundError, NotADirectoryError, ValueError):
            raise self.error("", "there is no such file", "Check the path") from None
        except OSError as error:
            raise self._unreadable("it", error) from None
        if not stat.S_ISREG(mode):
            kind = "a folder" if stat.S_ISDIR(mode) else "not a regular file"
            raise self.error("", f"it is {kind}", f"Give the path of a {self.kind} file")

    def read(self, unpack: bool = False) -> bytes:
        """Return the file's bytes. Raises LoadError if it cannot be read or is empty.

        unpack: decompress the file if it is gzipped
        """
        try:
            data = self._own_bytes()
            self._allowance += DECODED_PER_BYTE_READ * len(data)
            if unpack and is_gzip(data):
                data = unpacked(data)
        except UnavailableError as error:
            raise self.error("", f"it {error.cause}", error.remedy) from None
        except OSError as error:
            raise self._unreadable("it", error) from None
        self.require_content(data)
        return data

    def require_content(self, start: bytes) -> None:
        """Raise LoadError if `start`, the file's first bytes, shows that it is empty or a Git LFS pointer."""
        if not start:
            raise self.error("", "the file is empty", "Copy or export it again")
        if start.startswith(_LFS_POINTER):
            raise self.error("", f"it is a Git LFS pointer, not the {self.kind}", "Run git lfs pull")

    def read_part(self, spellings: Sequence[str], place: str) -> bytes:
        """Return the bytes of another file that the model needs. Raises LoadError if it cannot be read.

        spellings: names for the file; the first that exists is used
        """
        try:
            return self._read(self._download(spellings, None) or self._references.find_part(spellings))
        except UnavailableError as error:
            raise self.error(place, f"{_shown(spellings[0])} {error.cause}", error.remedy) from None
        except OSError as error:
            raise self._unreadable(_shown(spellings[0]), error) from None

    def find_asset(
        self, spellings: Sequence[str], kind: str | None, beside: Path | None = None
    ) -> Path | None:
        """Return the path of an image or a material library, for `read_asset`; None if it is missing.

        spellings: names for the file; the first that exists is used
        kind: what to call a missing file in the warning, such as "texture"; None gives no warning
        beside: a folder to look in first
        """
        if spellings[0] in self._embedded_paths:
            return self._embedded_paths[spellings[0]]
        try:
            return self._download(spellings, beside) or self._references.find_asset(spellings, beside)
        except UnavailableError as error:
            # A tile that fails is tried again, where one that loaded without its texture would stay grey.
            if isinstance(error, DiskError) or (isinstance(error, NetworkError) and self._is_linked):
                raise self.error("", f"{_shown(spellings[0])} {error.cause}", error.remedy) from None
            if kind:
                cause = f"loaded without the {kind} {_shown(spellings[0])}: it {error.cause}"
                self.warn(cause, error.remedy, transient=isinstance(error, NetworkError))
            return None

    def read_asset(self, path: Path, kind: str) -> bytes | None:
        """Return the bytes at a path from `find_asset`; or None, with a warning, if they may not be read."""
        try:
            return self._read(path)
        except OSError as error:
            if isinstance(refusal := unreadable(error), DiskError):
                raise self._unreadable(quoted(path.name), error) from None
            cause = f"loaded without the {kind} {quoted(path.name)}: it {refusal.cause}"
            self.warn(cause, refusal.remedy, transient=True)
            return None

    def claim(self, size: int, place: str) -> None:
        """Count `size` bytes, before decoding them, against the load's size limit. Raises LoadError past it."""
        self._allowance -= size
        if self._allowance < 0:
            limit = f"{DECODED_ALLOWANCE / 2**30:g} GiB plus {DECODED_PER_BYTE_READ} times its size"
            raise self.error(place, f"the model decodes to more than {limit}", "Split it into smaller files")

    def progress(self, fraction: float) -> None:
        """Report how far the load is, from 0 to 1. Do not catch what this raises: it cancels the load."""
        self._fraction = min(max(self._fraction, float(fraction)), 1.0)
        if self._progress is not None:
            self._progress(self._fraction)

    def error(self, place: str, cause: str, remedy: str = EXPORT_AGAIN) -> LoadError:
        """Return a LoadError for the reader to raise. Its message is "file: place: cause. remedy".

        place: "" if the problem is with the file as a whole
        """
        return LoadError(self._message(f"{place}: {cause}" if place else cause, remedy))

    def warn(self, cause: str, remedy: str, *, transient: bool = False) -> None:
        """Issue a LoadWarning once the load has succeeded. A repeated message is issued only once."""
        message = self._message(cause, remedy)
        self.warnings.setdefault(message, LoadWarning(message, transient=transient))

    @contextmanager
    def blaming(self, place: str) -> Iterator[None]:
        """Return a context manager that turns a ValueError, as a node raises for bad data, into a LoadError."""
        try:
            yield
        except ValueError as error:
            raise self.error(place, str(error)) from None

    def _located(self, uri: str) -> Path | str:
        if is_data_uri(uri):
            return self.url or self.path
        try:
            if self._network is not None and (self.url is not None or is_url(uri)):
                return self._network.resolved(uri, self.url or "")
            return self._references.find_part([unquote(uri), uri, unquote(uri.partition("?")[0])])
        except UnavailableError as error:
            raise self.error("", f"{_shown(uri)} {error.cause}", error.remedy) from None

    def _remote_base(self, spellings: Sequence[str], beside: Path | None) -> str | None:
        """None for a name to look for on disk, which one in a remote file never is."""
        assert self._downloads is not None
        return self._downloads.bases.get(beside, self.url) or ("" if is_url(spellings[0]) else None)

    def _download(self, spellings: Sequence[str], beside: Path | None) -> Path | None:
        if self._downloads is None or (base := self._remote_base(spellings, beside)) is None:
            return None
        return self._downloads.find(spellings, base, self._poll)

    def _poll(self) -> None:
        self.progress(0.0)  # so that the caller can cancel

    def _own_bytes(self) -> bytes:
        if self._held is not None:
            return self._held
        if self.url is None:
            return self.path.read_bytes()
        return self._fetch(lambda done: self.progress(_DOWNLOAD_SHARE * done))

    def _fetch(self, progress: Callable[[float], object]) -> bytes:
        assert self._network is not None and self.url is not None
        try:
            # Names in a file are relative to where it was found, after any redirects.
            data, self.url = self._network.fetch(self.url, progress)
        except UnavailableError as error:
            raise self.error("", f"it {error.cause}", error.remedy) from None
        return data

    def _read(self, path: Path) -> bytes:
        if path in self._embedded:
            return self._embedded[path]
        fetched = {} if self._downloads is None else self._downloads.files
        data = fetched[path] if path in fetched or self.url else path.read_bytes()
        self._allowance += DECODED_PER_BYTE_READ * len(data)
        return data

    def _unreadable(self, subject: str, error: OSError) -> LoadError:
        refusal = unreadable(error)
        return self.error("", f"{subject} {refusal.cause}", refusal.remedy)

    def _message(self, cause: str, remedy: str) -> str:
        stop = "" if cause.endswith((".", "?")) else "."
        return plain(f"{self.label}: {cause}{stop} {remedy}.")


def _shown(name: str) -> str:
    return quoted(without_secrets(name))
