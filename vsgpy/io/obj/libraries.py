"""Finding an OBJ file's MTL files, and its materials in them."""

import re
from pathlib import Path

from vsgpy.io.obj.mtl import Definition, parse_library, spellings_of
from vsgpy.io.printable import quoted
from vsgpy.io.source import Source

_NO_MATERIAL = {b"", b"none", b"(null)", b"default", b"off"}
_KIND = "material library"


class Libraries:
    """statements: what follows each `mtllib`. names_any: whether the model has a `usemtl`"""

    def __init__(self, source: Source, statements: list[bytes], names_any: bool) -> None:
        self._source = source
        self._definitions: dict[bytes, Definition] = {}
        self._undefined: dict[bytes, None] = {}
        source.expect(spellings_of(text) for text in statements if text)
        found = {name: path for text in dict.fromkeys(statements) if text for name, path in self._find(text)}
        paths, missing = list(found.values()), [name for name, path in found.items() if path is None]
        self._expects_all = bool(found) and not missing
        if missing:
            paths.append(self._stand_in(missing, paths))
        elif not found:
            paths = [source.find_asset([source.path.with_suffix(".mtl").name], None)]
        for path in reversed(dict.fromkeys(filter(None, paths))):  # the first library that has a name wins
            data = source.read_asset(path, _KIND)
            self._expects_all &= data is not None
            self._definitions |= parse_library(source, data or b"", path)
        if found and not names_any and len(self._definitions) == 1:  # scanners leave out the usemtl
            (self._definitions[b""],) = self._definitions.values()
        self._in_lower_case = {name.lower(): value for name, value in self._definitions.items()}

    @property
    def has_maps(self) -> bool:
        return any(definition.maps for definition in self._definitions.values())

    def definition(self, name: bytes) -> Definition:
        for spelling in (name, name.split(b" #")[0], name.strip(b'"'), b'"%b"' % name):
            if found := self._definitions.get(spelling) or self._in_lower_case.get(spelling.lower()):
                return found
        if name.lower() not in _NO_MATERIAL:
            self._undefined[name] = None
        return Definition()

    def finish(self) -> None:
        """Call once every definition has been asked for."""
        if self._undefined and self._expects_all:
            names = ", ".join(map(quoted, list(self._undefined)[:5]))
            self._source.warn(f"no material library defines {names}", "Add a newmtl, in UTF-8, for each")

    def _find(self, statement: bytes) -> list[tuple[bytes, Path | None]]:
        """One statement may name several libraries, and a name may hold spaces."""
        if whole := self._source.find_asset(spellings_of(statement), None):
            return [(statement, whole)]
        names = re.split(rb'(?i)(?:(?<=\.mtl)|(?<=\.mtl"))\s+', re.split(rb"\s#", statement)[0].strip())
        self._source.expect(map(spellings_of, names))
        return [(name, self._source.find_asset(spellings_of(name), None)) for name in names]

    def _stand_in(self, missing: list[bytes], found: list[Path | None]) -> Path | None:
        """The library with the model's name: renaming both files leaves the old name inside the model."""
        model = self._source.path
        candidates = model.with_suffix(".mtl").name, f"{model.name}.mtl"  # MeshLab writes the second
        own = next(filter(None, (self._source.find_asset([name], None) for name in candidates)), None)
        if own is not None and own not in found:
            cause = (
                f"used {quoted(own.name)} in place of the {_KIND} {quoted(missing[0])}, which was not found"
            )
            self._source.warn(cause, "Correct the mtllib statement")
            missing = missing[1:]
        for name in missing:
            self._source.find_asset(spellings_of(name), _KIND)  # for its warning, which gives the cause
        return own
