"""A COLLADA file's elements by their ids, and pycollada's decoding of them."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import collada

from vsgpy.io.archive import Archive, is_zip
from vsgpy.io.machine import raise_if_machine_failed
from vsgpy.io.printable import quoted
from vsgpy.io.source import Source
from vsgpy.io.xml_tree import parse


class Document:
    """library: pycollada's document, which is empty but for what `decode` needs to be in it"""

    def __init__(self, source: Source) -> None:
        self.source, self._archive, self._member = source, None, ""
        if is_zip(data := source.read()):
            self._archive = Archive(source, data, "ZAE")
            data = self._archive.read(member := _root_member(source, self._archive))
            self._member = member
        self.root = parse(source, "COLLADA", "COLLADA", data)
        self._unpacked: set[str] = set()
        # Exporters give a node and its geometry the same id, so the tag is part of the key.
        self._by_id = {(each.tag, each.get("id")): each for each in self.root.iterfind(".//*[@id]")}
        self.library = collada.Collada()
        self.library.tag = str  # the tags have no namespace

    def get(self, tag: str, url: str | None) -> Element | None:
        name = (url or "").strip().removeprefix("#")
        return self._by_id.get((tag, name), self._by_id.get((tag, unquote(name))))

    def require(self, tag: str, url: str | None) -> Element:
        if (element := self.get(tag, url)) is not None:
            return element
        if url and "#" in url[1:]:
            cause = f"a {tag} in another file, such as {quoted(url)}, is not supported"
            raise self.source.error("", cause, "Export it as one file")
        raise self.source.error("", f"it refers to the {tag} {quoted(url or '')}, which it does not have")

    def find_picture(self, file: str) -> Path | None:
        """As `Source.find_asset`, but first in the archive, if this is one."""
        if (archive := self._archive) is not None:
            last = unquote(file).replace("\\", "/").rpartition("/")[2].casefold()
            member = (
                archive.find(file, self._member)
                or archive.find(last)
                or next(iter(archive.ending_in(f"/{last}")), None)
            )
            if member is not None:
                if member not in self._unpacked:
                    self._unpacked.add(member)
                    self.source.embed(member, archive.read(member))
                return self.source.find_asset([member], "texture")
        return self.source.find_asset(list(dict.fromkeys([unquote(file), file])), "texture")

    def decode(self, kind: Any, element: Element) -> Any:
        """An element as an object of one of pycollada's classes. Raises ValueError."""
        try:
            with _numpy_hushed():
                return kind.load(self.library, {}, element)
        except Exception as error:  # it raises many kinds on damaged data
            cause = error.__context__
            while cause is not None:  # and turns anything at all into its own
                if isinstance(cause, KeyboardInterrupt | MemoryError):
                    raise cause from None
                cause = cause.__context__
            raise_if_machine_failed(error, f"reading {self.source.label}")
            raise ValueError(f"it cannot be decoded: {quoted(str(getattr(error, 'msg', error)))}") from None


def _root_member(source: Source, archive: Archive) -> str:
    named = None
    if (manifest := archive.find("manifest.xml")) is not None:
        root = parse(source, "dae_root", "ZAE", archive.read(manifest))
        named = archive.find((root.text or "").strip().partition("#")[0])
    if (member := named or next(iter(archive.ending_in(".dae")), None)) is None:
        raise source.error("", "the archive holds no COLLADA file", "Check its extension")
    return member


def place_of(element: Element) -> str:
    return f"{element.tag} {quoted(element.get('id') or element.get('name', ''))}"


@contextmanager
def _numpy_hushed() -> Iterator[None]:
    """pycollada sets arrays' shapes, which numpy 2.5 warns of. Before 2.3, a bad number is only a warning."""
    if threading.current_thread() is not threading.main_thread():  # the filters are global
        yield
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"collada\.")
        warnings.filterwarnings("error", "string or file could not be read", DeprecationWarning)
        yield
