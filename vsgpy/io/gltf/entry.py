"""Checked access to a glTF file's JSON."""

import json
import math
import sys
from typing import Any

from vsgpy.errors import LoadError
from vsgpy.io.printable import plain
from vsgpy.io.repairs import Repairs
from vsgpy.io.source import EXPORT_AGAIN, Source


class Entry:
    """A JSON object that knows its place in the file, so that every wrong value is named. Null is absent."""

    __slots__ = ("_document", "_fields", "_repairs", "index", "place", "source")

    def __init__(
        self, source: Source, fields: Any, place: str = "", document: "Entry | None" = None, index: int = 0
    ) -> None:
        self.source, self.place, self.index, self._document = source, place, index, document
        if not isinstance(fields, dict):
            raise source.error(place or "JSON", "it must be an object")
        self._fields: dict[str, Any] = fields
        self._repairs: Repairs | None = None

    def __contains__(self, key: str) -> bool:
        return self._fields.get(key) is not None

    @property
    def fields(self) -> dict[str, Any]:
        """Unchecked."""
        return self._fields

    @property
    def name(self) -> str:
        name = self._fields.get("name")
        return plain(name) if isinstance(name, str) else ""

    @property
    def repairs(self) -> Repairs:
        """Those of a document that `forgiving` gave, or of any object in it."""
        repairs = (self._document or self)._repairs
        assert repairs is not None
        return repairs

    def forgiving(self) -> "Entry":
        """This document, in which a number that is not finite is counted, and reads as its default."""
        document = Entry(self.source, self._fields, self.place)
        document._repairs = Repairs()
        return document

    def is_spoilt(self, key: str) -> bool:
        """Whether `key` holds NaN or infinity. In a list, JavaScript writes null for those."""
        value = self._fields.get(key)
        if isinstance(value, list):
            return any(each is None or (type(each) is float and not math.isfinite(each)) for each in value)
        return type(value) is float and not math.isfinite(value)

    def error(self, cause: str, remedy: str = EXPORT_AGAIN) -> LoadError:
        return self.source.error(self.place, cause, remedy)

    def flag(self, key: str) -> bool:
        return bool(self._fields.get(key))

    def text(self, key: str, default: str | None = None) -> str:
        value = self._value(key, default)
        if not isinstance(value, str):
            raise self._wrong(key, "a string")
        return value

    def texts(self, key: str) -> list[str]:
        values = self._list(key)
        if not all(isinstance(value, str) for value in values):
            raise self._wrong(key, "a list of strings")
        return values

    def integer(self, key: str, default: int | None = None) -> int:
        value = self._value(key, default)
        if not _is_count(value):
            raise self._wrong(key, "a whole number, 0 or more")
        return int(value)

    def integers(self, key: str) -> list[int]:
        values = self._list(key)
        if not all(map(_is_count, values)):
            raise self._wrong(key, "a list of whole numbers, 0 or more")
        return list(map(int, values))

    def number(self, key: str, default: float) -> float:
        value = self._value(key, default)
        if not _is_finite(value):
            if self._forgives(key):
                return default
            raise self._wrong(key, "a finite number")
        return float(value)

    def numbers(self, key: str, default: tuple[float, ...] = ()) -> tuple[float, ...]:
        """As many numbers as `default` has; any number of them if it is empty."""
        if key not in self:
            return default
        values = self._list(key)
        if not all(map(_is_finite, values)) or (default and len(values) != len(default)):
            if self._forgives(key):
                return default
            raise self._wrong(key, f"{len(default) or 'a list of'} finite numbers")
        return tuple(map(float, values))

    def child(self, key: str) -> "Entry":
        """The object under `key`; an empty one if there is none."""
        return self._entry(self._value(key, {}), self._place_of(key))

    def children(self, key: str) -> list["Entry"]:
        place = self._place_of(key)
        return [self._entry(fields, f"{place}[{n}]", n) for n, fields in enumerate(self._list(key))]

    def extension(self, name: str) -> "Entry | None":
        if "extensions" not in self:
            return None
        extensions = self.child("extensions")
        return extensions.child(name) if name in extensions else None

    def target(self, key: str, collection: str) -> "Entry":
        """The member of a top-level `collection` whose index is under `key`."""
        return self._member(key, self._value(key, None), collection)

    def targets(self, key: str, collection: str) -> list["Entry"]:
        return [self._member(key, index, collection) for index in self._list(key)]

    def _forgives(self, key: str) -> bool:
        if (self._document or self)._repairs is None or not self.is_spoilt(key):
            return False
        self.repairs.count_once("number", self._place_of(key))
        return True

    def _member(self, key: str, index: Any, collection: str) -> "Entry":
        members = (self._document or self)._list(collection)
        if not _is_count(index):
            raise self._wrong(key, f"an index into {collection}")
        if index >= len(members):
            cause = f"there is no {collection}[{index}]: the file has {len(members)}"
            raise self.source.error(self._place_of(key), cause)
        return self._entry(members[int(index)], f"{collection}[{int(index)}]", int(index))

    def _entry(self, fields: Any, place: str, index: int = 0) -> "Entry":
        return Entry(self.source, fields, place, self._document or self, index)

    def _value(self, key: str, default: Any) -> Any:
        value = self._fields.get(key)
        if value is None and default is None:
            raise self.source.error(self._place_of(key), "it is missing")
        return default if value is None else value

    def _list(self, key: str) -> list[Any]:
        values = self._value(key, [])
        if not isinstance(values, list):
            raise self._wrong(key, "a list")
        return values

    def _place_of(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key

    def _wrong(self, key: str, wanted: str) -> LoadError:
        return self.source.error(self._place_of(key), f"it must be {wanted}")


def parse_json(source: Source, text: bytes | memoryview, kind: str) -> Entry:
    """The top-level object of what should be a whole `kind`."""
    try:
        return Entry(source, json.loads(str(text, "utf-8-sig", "replace").rstrip("\0"), strict=False))
    except json.JSONDecodeError as error:
        raise source.error(
            f"JSON line {error.lineno}, column {error.colno}",
            error.msg.removesuffix(" at").lower(),
            f"Check that it is a whole {kind}, saved as UTF-8",
        ) from None
    except (RecursionError, ValueError):
        raise source.error("JSON", "it is nested too deeply, or holds a number that is too long") from None


def _is_finite(value: Any) -> bool:
    return type(value) in (int, float) and bool(abs(value) <= sys.float_info.max)


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) and bool(0 <= value < 2**53 and value == int(value))
