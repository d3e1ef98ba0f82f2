"""XML files as elements, safely; and the numbers in their text."""

import re
from contextlib import suppress
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from vsgpy.io.printable import quoted
from vsgpy.io.source import CUT_SHORT, EXPORT_AGAIN, Source
from vsgpy.scene.arrays import Array

_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_LATE_DECLARATION = re.compile(rb"\A(\xef\xbb\xbf)?(\s+)(<\?xml[^>]*>)")
_CODES = expat.errors.codes
_ENDS_EARLY = {_CODES[expat.errors.XML_ERROR_NO_ELEMENTS], _CODES[expat.errors.XML_ERROR_UNCLOSED_TOKEN]}


def parse(
    source: Source, root_tag: str, kind: str, data: bytes | None = None, builder: TreeBuilder | None = None
) -> Element:
    """The file's root. Tags are as written: namespaces are not resolved, since many files leave theirs undeclared.

    data: in place of the file's own bytes
    """

    def check_doctype(name: str, system_id: str | None, public_id: str | None, has_subset: int) -> None:
        if system_id or has_subset:  # entities could name other files, or expand without bound
            cause = "a DOCTYPE that defines entities, or names another file, is not allowed"
            raise source.error(
                f"line {parser.CurrentLineNumber}", cause, "Remove it, and write its entities out"
            )

    data = _as_ros_reads_it(source.read() if data is None else data)
    builder, parser = builder or TreeBuilder(), expat.ParserCreate()
    parser.buffer_text, parser.buffer_size = True, 2**20
    parser.StartDoctypeDeclHandler, parser.CharacterDataHandler = check_doctype, builder.data
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        if error.code == _CODES[expat.errors.XML_ERROR_NO_MEMORY]:
            raise MemoryError(f"memory ran out while reading {source.label}") from None
        cause = f"it is not well-formed XML ({expat.ErrorString(error.code)})"
        remedy = CUT_SHORT if error.code in _ENDS_EARLY else f"{EXPORT_AGAIN}, as UTF-8"
        raise source.error(f"line {error.lineno}", cause, remedy) from None
    except (LookupError, ValueError):
        if parser.ErrorCode != _CODES[expat.errors.XML_ERROR_UNKNOWN_ENCODING]:
            raise  # from the caller's `progress`
        raise source.error("line 1", "its encoding is not supported", "Save it as UTF-8") from None
    finally:
        parser.StartDoctypeDeclHandler = None  # it refers to the parser, which would keep the tree in memory
    root = builder.close()
    prefix, colon, tag = root.tag.rpartition(":")
    if tag != root_tag:
        cause = f"this is not a {kind} file: its root element is {quoted(root.tag)}, not {quoted(root_tag)}"
        raise source.error("", cause, "Check its extension")
    if prefix:
        for element in root.iter():
            element.tag = element.tag.removeprefix(prefix + colon)
    return root


def _as_ros_reads_it(data: bytes) -> bytes:
    """Its parser lets a comment hold anything, and come before the declaration. Lines keep their numbers."""
    if b"<!--" in data:
        data = _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), data)
    return _LATE_DECLARATION.sub(rb"\1\3\2", data) if _LATE_DECLARATION.match(data) else data


def with_decimal_points(text: str) -> str:
    """Numbers that were written under a locale with a decimal comma."""
    return text.replace(",", ".") if "," in text and "." not in text else text


def numbers_in(text: str | None, what: str, *counts: int) -> Array:
    """A few numbers, as float64. Raises ValueError, which names `what`, unless there are one of `counts`."""
    with suppress(ValueError):
        if len(numbers := [*map(float, with_decimal_points(text or "").split())]) in counts:
            return np.array(numbers)
    wanted = "a number" if counts == (1,) else f"{' or '.join(map(str, counts))} numbers with spaces between"
    raise ValueError(f"{what} must be {wanted}, not {quoted((text or '').strip())}")
