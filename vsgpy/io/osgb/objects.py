"""The object layer of the format: classes, ids and sharing, and the fields that every object has.

Fields carry no names, and the files of real surveys have no block sizes either, so nothing can be jumped
over: the readers of each class step through every field, wanted or not.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from vsgpy.io.osgb.records import ImageRecord
from vsgpy.io.osgb.steps import Steps
from vsgpy.io.osgb.stream import Stream
from vsgpy.io.printable import quoted
from vsgpy.io.repairs import Repairs
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array

T = TypeVar("T")

# Reads what follows an object's common fields, given its name.
ClassReader = Callable[["Objects", bytes], Steps[Any]]

UNFINISHED = object()  # what a reference to an object from inside itself gives


class Unknown(bytes):
    """The class name of an object that was jumped over."""


class Objects(Stream):
    def __init__(self, source: Source, classes: Mapping[bytes, ClassReader]) -> None:
        super().__init__(source)
        self.source, self.repairs = source, Repairs()
        self.images: dict[int, ImageRecord] = {}
        self.old_arrays: dict[int, Array] = {}
        self._classes = classes
        self._by_id: dict[int, Any] = {}

    def object(self) -> Steps[Any]:
        """Yield this, and never `yield from` it: that is what keeps the call stack flat."""
        class_name = self.text()
        if class_name == b"NULL":
            return None
        end, identity = self.block(), self.u32()
        if identity not in self._by_id:
            reader = self._classes.get(class_name)
            if reader is None and end is None:
                raise self.error(
                    f"the class {quoted(class_name)} is not read, and this file has no sizes to skip it by",
                    "If the file is sound, convert it with osgconv 3.6, which adds them",
                )
            if reader is None or end == self.offset:  # or it was defined inside a block that was skipped
                self._by_id[identity] = Unknown(class_name)
            else:
                self._by_id[identity] = UNFINISHED
                name = yield from self.common_fields()
                self._by_id[identity] = yield from reader(self, name)
        self.leave(end)
        return self._by_id[identity]

    def common_fields(self) -> Steps[bytes]:
        """Returns the name."""
        name = self.text()
        self.skip(4)  # data variance
        if self.flag():
            yield self.object()  # user data
        return name

    def reference(self, kind: type[T]) -> Steps[T | None]:
        """An optional object; None unless it is of that kind."""
        found = (yield self.object()) if self.flag() else None
        return found if isinstance(found, kind) else None

    def skip_references(self, count: int) -> Steps[None]:
        for _ in range(count):
            if self.flag():
                yield self.object()

    def matrix(self) -> Array:
        self.block()
        return self.array("f8", 4, 4).T
