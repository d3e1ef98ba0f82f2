"""What a reader is given: the file, the files that it may refer to, and the ways to report."""

import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vsgpy.errors import LoadError
from vsgpy.io.printable import plain, quoted
from vsgpy.io.references import References, UnavailableError

EXPORT_AGAIN = "Repair the file, or export it again"
CUT_SHORT = "The file is cut short: copy or export it again"

# A small file can name the same bytes many times, or hold pictures that are nearly all compression.
DECODED_ALLOWANCE = 2 * 2**30
DECODED_PER_BYTE_READ = 256

_LFS_POINTER = b"version https://git-lfs"


class Source:
    """One load in progress. It is path-like, so `open(source)` works."""

    def __init__(
        self, path: Path, root: Path | None = None, progress: Callable[[float], object] | None = None
    ) -> None:
        self.path = path
        self.root = root
        self.earth_centred = False
        self.warnings: list[str] = []
        self._references = References(path.parent, root)
        self._progress = progress
        self._fraction = 0.0
        self._allowance = DECODED_ALLOWANCE

    def __fspath__(self) -> str:
        return str(self.path)

    def require_file(self) -> None:
        try:
            mode = self.path.stat().st_mode
        except (FileNotFoundError, NotADirectoryError, ValueError):
            raise self.error("", "there is no such file", "Check the path") from None
        except OSError as error:
            raise self._unreadable("it", error) from None
        if not stat.S_ISREG(mode):
            kind = "a folder" if stat.S_ISDIR(mode) else "not a regular file"
            raise self.error("", f"it is {kind}", "Give the path of a model file")

    def read(self) -> bytes:
        """The model's own bytes, of which there is at least one."""
        try:
            data = self._read(self.path)
        except OSError as error:
            raise self._unreadable("it", error) from None
        if not data:
            raise self.error("", "the file is empty", "Copy or export it again")
        if data.startswith(_LFS_POINTER):
            raise self.error("", "it is a Git LFS pointer, not the model", "Run git lfs pull")
        return data

    def read_part(self, spellings: Sequence[str], place: str) -> bytes:
        """The bytes of a file that the model cannot do without, under the first spelling that exists."""
        try:
            return self._read(self._references.find_part(spellings))
        except UnavailableError as error:
            raise self.error(place, f"{quoted(spellings[0])} {error.cause}", error.remedy) from None
        except OSError as error:
            raise self._unreadable(quoted(spellings[0]), error) from None

    def find_asset(
        self, spellings: Sequence[str], kind: str | None, beside: Path | None = None
    ) -> Path | None:
        """An image or material library, looked for in `beside` first. With a `kind`, its absence warns."""
        try:
            return self._references.find_asset(spellings, beside)
        except UnavailableError as error:
            if kind:
                self.warn(f"loaded without the {kind} {quoted(spellings[0])}: it {error.cause}", error.remedy)
            return None

    def read_asset(self, path: Path, kind: str) -> bytes | None:
        """The bytes at a path from `find_asset`; None, with a warning, if they cannot be read."""
        try:
            return self._read(path)
        except OSError as error:
            cause = f"loaded without the {kind} {quoted(path.name)}: it cannot be read ({error.strerror})"
            self.warn(cause, "Check its permissions")
            return None

    def claim(self, size: int, place: str) -> None:
        """Count `size` bytes that are about to be decoded against the limit."""
        self._allowance -= size
        if self._allowance < 0:
            limit = f"{DECODED_ALLOWANCE / 2**30:g} GiB plus {DECODED_PER_BYTE_READ} times its size"
            raise self.error(place, f"the model decodes to more than {limit}", "Split it into smaller files")

    def progress(self, fraction: float) -> None:
        """Tell the caller how far the load is. Whatever this raises must be left to pass."""
        self._fraction = min(max(self._fraction, float(fraction)), 1.0)
        if self._progress is not None:
            self._progress(self._fraction)

    def error(self, place: str, cause: str, remedy: str = EXPORT_AGAIN) -> LoadError:
        return LoadError(self._message(f"{place}: {cause}" if place else cause, remedy))

    def warn(self, cause: str, remedy: str) -> None:
        """Have a LoadWarning issued, once, if the load succeeds."""
        if (message := self._message(cause, remedy)) not in self.warnings:
            self.warnings.append(message)

    @contextmanager
    def blaming(self, place: str) -> Iterator[None]:
        """Turn the scene graph's refusal of some data into a LoadError."""
        try:
            yield
        except ValueError as error:
            raise self.error(place, str(error)) from None

    def _read(self, path: Path) -> bytes:
        data = path.read_bytes()
        self._allowance += DECODED_PER_BYTE_READ * len(data)
        return data

    def _unreadable(self, subject: str, error: OSError) -> LoadError:
        return self.error("", f"{subject} cannot be read ({error.strerror})", "Check its permissions")

    def _message(self, cause: str, remedy: str) -> str:
        return plain(f"{self.path}: {cause}. {remedy}.")
