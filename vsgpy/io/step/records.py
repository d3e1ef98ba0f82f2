"""What cascadio does not tell of a STEP file: its unit, its products' names, their exact places, and its other files.

Open CASCADE itself opens any file that a string names. So it is given `Records.text`, in which no string can be a path:
one that is more than plain words is replaced by its number.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vsgpy.io.exchange import decoded
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.scene import Unit
from vsgpy.scene.arrays import Array

# Some exporters leave an apostrophe single, so a string ends only before a comma, a bracket or a comment.
_STRING_OR_COMMENT = re.compile(rb"'((?:[^']++|''|'(?!\s*+[,)/]))*+)('?)|/\*.*?(?:\*/|\Z)", re.DOTALL)
_WORDS = re.compile(rb"[\w {}-]*")
_RECORD = re.compile(rb"\s*#(\d+)\s*=\s*(\w*)\s*\((.*)\)\s*", re.DOTALL)
_REFERENCE, _STRING = re.compile(rb"#(\d+)"), re.compile(rb"'([^']*)'")
_TRIPLE = rb"\(([^,()]+),([^,()]+),([^,()]+)\)"
_POINT = re.compile(rb"(CARTESIAN_POINT\s*\([^,]*,\s*)" + _TRIPLE, re.IGNORECASE)
_MADE_UP = re.compile(
    r"(?:NAUO)?\d*|=>.*|\?|none|unknown|next assembly \w+|Open CASCADE STEP .*", re.IGNORECASE
)
_PREFIXES = {b"$": 1.0, b".KILO.": 1e3, b".DECI.": 0.1, b".CENTI.": 0.01, b".MILLI.": 1e-3, b".MICRO.": 1e-6}
_PREFIXES |= {b".NANO.": 1e-9}
_USE, _DEFINITION = b"NEXT_ASSEMBLY_USAGE_OCCURRENCE", b"PRODUCT_DEFINITION"
_SHAPE, _SOLIDS = b"SHAPE_REPRESENTATION", (b"_BREP", b"BREP_WITH_VOIDS", b"SHELL_BASED_SURFACE_MODEL")
_GEOMETRY = frozenset(
    b"CARTESIAN_POINT DIRECTION VECTOR LINE ORIENTED_EDGE EDGE_CURVE VERTEX_POINT AXIS2_PLACEMENT_3D".split()
)
STEP_FILE = re.compile(r".*\.(?:stp|step|stpz)", re.IGNORECASE)


class Record(NamedTuple):
    """kind: empty for a complex record, whose kinds are in its `body`"""

    kind: bytes
    body: bytes

    @property
    def references(self) -> list[int]:
        return [*map(int, _REFERENCE.findall(self.body))]


class Use(NamedTuple):
    """One placement of a product.

    file: the one that holds its shape, if that is another
    transformation: the number of the record that places it
    """

    name: str
    product: str
    file: str
    transformation: int = 0


class Records:
    """uses: by what `text` calls each product and each placement
    missing: how many records are referred to, and are not there
    """

    def __init__(self, source: Source, data: bytes) -> None:
        self._strings: list[bytes] = []
        self._records: dict[int, Record] = {}
        self._by_kind: dict[bytes, list[int]] = {}
        text = _STRING_OR_COMMENT.sub(self._harmless, data)
        statements, self._statements = text.split(b";"), dict[int, bytes]()
        for place, statement in enumerate(statements):
            match = _RECORD.fullmatch(statement)
            if statement.count(b"(") != statement.count(b")") or statement.count(b"=") != bool(match):
                line = text.count(b"\n", 0, sum(map(len, statements[: place + 1])) + place) + 1
                raise source.error(f"line {line}", "a record is damaged")
            if match:
                self._statements[number := int(match[1])] = statement
                if (kind := match[2].upper()) not in _GEOMETRY:
                    self._records[number] = Record(kind, match[3])
                    self._by_kind.setdefault(kind, []).append(number)
                if kind in (_USE, b"PRODUCT"):
                    labelled = re.sub(rb"^(\s*(?:'[^']*'|\$)\s*,){3}", b"'%b'," % match[1] * 3, match[3])
                    statements[place] = b"\n#%b=%b(%b)" % (match[1], kind, labelled)
        self.missing = len(
            {int(match[1]) for match in _REFERENCE.finditer(text)} - self._statements.keys() - {0}
        )
        self.text = b";".join(statements)
        self.uses = self._uses()

    @cached_property
    def unit(self) -> Unit | None:
        """That of the first shape."""
        for record in self._all(b""):
            if match := re.search(rb"GLOBAL_UNIT_ASSIGNED_CONTEXT\s*\(([^)]*)", record.body, re.IGNORECASE):
                for number in _REFERENCE.findall(match[1]):
                    if metres := self._metres(int(number)):
                        return Unit.of(metres)
        return None

    @property
    def faces(self) -> int:
        """How many its shapes have. Exporters leave others lying about."""
        shapes = (number for kind, own in self._by_kind.items() if kind.endswith(_SHAPE) for number in own)
        found = set(shapes)
        for endings in _SOLIDS, (b"_SHELL",), (b"_FACE", b"FACE_SURFACE"):
            below = {
                each for number in found for each in self._records[number].references
            } & self._records.keys()
            found = {number for number in below if self._records[number].kind.endswith(endings)}
        return len(found)

    @property
    def files(self) -> set[str]:
        """All the STEP files that it names."""
        names = (self._texts(record)[0] for record in self._all(b"DOCUMENT_FILE"))
        return {name for name in names if STEP_FILE.fullmatch(name)}

    def text_measured_from(self, origin: Array) -> bytes:
        def moved(match: re.Match[bytes]) -> bytes:
            with suppress(ValueError):
                return match[1] + b"(%.15E,%.15E,%.15E)" % tuple(_reals(match.groups()[1:]) - origin)
            return match[0]

        return _POINT.sub(moved, self.text)

    def placements(self, transformation: int) -> Iterator[Array]:
        """The matrices that Open CASCADE may make of it: exporters disagree on the order of its two frames."""
        with suppress(LookupError, ValueError, TypeError):  # it is of another kind, or damaged
            one, other = map(self._frame, self._records[transformation].references)
            yield np.linalg.inv(one) @ other
            yield np.linalg.inv(other) @ one

    def _frame(self, number: int) -> Array:
        fields = re.findall(rb"#(\d+)|\$", self._statements[number].partition(b",")[2])
        point, z, x = (
            _reals(re.findall(_TRIPLE, self._statements[int(field)])[0]) if field else np.array(default)
            for field, default in zip(fields, [(0, 0, 0), (0, 0, 1), (1, 0, 0)], strict=True)
        )
        axes = np.array([np.cross(y := np.cross(z, x), z), y, z])
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = axes.T / np.linalg.norm(axes, axis=1), point
        return matrix

    def _harmless(self, match: re.Match[bytes]) -> bytes:
        if match[1] is not None and match[2] and _WORDS.fullmatch(match[1]):
            return match[0]
        breaks = b"\n" * match[0].count(b"\n")  # so that lines keep their numbers
        if match[1] is None:
            return b" " + breaks
        self._strings.append(match[1])
        return b"'%%%d'%b" % (len(self._strings) - 1, breaks)

    def _uses(self) -> dict[str, Use]:
        files, uses = self._files_by_definition(), dict[str, Use]()
        for number in self._by_kind.get(b"PRODUCT", ()):
            uses[str(number)] = Use(name := self._product_name(number), name, "")
        transformations = {
            self._link(self._link(number, -1), -1): self._link(self._link(number), -1)
            for number in self._by_kind.get(b"CONTEXT_DEPENDENT_SHAPE_REPRESENTATION", ())
        }
        for number in self._by_kind.get(_USE, ()):
            definition = self._link(number, -1)
            product = self._product_name(self._link(self._link(definition)))
            _, name, description, *_ = self._texts(self._records[number])
            given = (each for each in (name, description) if not _MADE_UP.fullmatch(each))
            uses[str(number)] = Use(
                plain(next(given, product)),
                product,
                files.get(definition, ""),
                transformations.get(number, 0),
            )
        return uses

    def _product_name(self, number: int) -> str:
        identifier, name, *_ = self._texts(self._records.get(number, Record(b"", b"")))
        return plain(name or identifier)

    def _files_by_definition(self) -> dict[int, str]:
        """A definition has documents of its own, or they are applied to it: as files, or as products that are files."""
        holders = self._by_kind.get(_DEFINITION + b"_WITH_ASSOCIATED_DOCUMENTS", [])
        documents = {number: self._link(number, -1) for number in holders}
        by_version = {self._link(number): documents[number] for number in holders}
        equivalents = {
            self._link(number): by_version.get(self._link(number, -1), 0)
            for number in self._by_kind.get(b"DOCUMENT_PRODUCT_EQUIVALENCE", ())
        }
        pairs = list(documents.items())
        for record in self._all(b"APPLIED_DOCUMENT_REFERENCE", b"CC_DESIGN_SPECIFICATION_REFERENCE"):
            document, *definitions = record.references or [0]
            pairs += [(definition, equivalents.get(document, document)) for definition in definitions]
        return {
            definition: name
            for definition, document in pairs
            if document in self._records
            for name in reversed(self._texts(self._records[document]))
            if STEP_FILE.fullmatch(name)
        }

    def _metres(self, unit: int, depth: int = 0) -> float | None:
        """None unless it is a unit of length."""
        body = re.sub(rb"\s", b"", self._records[unit].body.upper()) if unit in self._records else b""
        if match := re.search(rb"SI_UNIT\(([^,]*),\.METRE\.", body):
            return _PREFIXES.get(match[1])
        if depth < 4 and (match := re.search(rb"CONVERSION_BASED_UNIT\([^#]*#(\d+)", body)):
            measure = self._records.get(int(match[1]), Record(b"", b"")).body
            if found := re.search(rb"(\d+\.?\d*(?:[eE][-+]?\d+)?)\s*\)?\s*,\s*#(\d+)", measure):
                return float(found[1]) * (self._metres(int(found[2]), depth + 1) or 0) or None
        return None

    def _all(self, *kinds: bytes) -> Iterator[Record]:
        return (self._records[number] for kind in kinds for number in self._by_kind.get(kind, ()))

    def _link(self, number: int, place: int = 0) -> int:
        """A record's first or last reference; 0 if it has none."""
        references = self._records[number].references if number in self._records else []
        return references[place] if references else 0

    def _texts(self, record: Record) -> list[str]:
        """Three or more."""
        found = [
            self._strings[int(each[1:])] if each[:1] == b"%" else each
            for each in _STRING.findall(record.body)
        ]
        return [decoded(each).strip() for each in found] + ["", "", ""]


def _reals(texts: Iterable[bytes]) -> Array:
    """A line may break in the middle of one."""
    return np.array([float(b"".join(text.split())) for text in texts])
