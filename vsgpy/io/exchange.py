"""The text of ISO 10303-21, in which both STEP and IFC are written."""

import codecs
import re

from vsgpy.io.source import CUT_SHORT, Source

_START = re.compile(rb"(?:\s++|/\*.*?\*/)*+(?=ISO-10303-21\s*;)", re.DOTALL | re.IGNORECASE)
_END = re.compile(rb"END-ISO-10303-21\s*;?", re.IGNORECASE)
_TRAILER = 2**16  # bytes; a signature or padding may follow the end mark
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_ESCAPE = re.compile(
    r"''|\\\\|\\X\\[0-9A-F]{2}|\\X2\\(?:[0-9A-F]{4})*\\X0\\|\\X4\\(?:[0-9A-F]{8})*\\X0\\|\\S\\.|\\P[A-I]\\",
    re.IGNORECASE,
)


def whole_text(source: Source, data: bytes, kind: str) -> bytes:
    """From the start mark to the end mark, in ASCII. The libraries would take a cut file for a small one."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise source.error("", "UTF-16 is not supported", "Save it as UTF-8")
    if (start := _START.match(data := data.removeprefix(codecs.BOM_UTF8))) is None:
        if data.lstrip().startswith(b"<"):
            raise source.error("", f"{kind} in XML is not supported", f"Export it as plain {kind}")
        raise source.error(
            "", f'this is not {kind}: it does not begin with "ISO-10303-21;"', "Check its extension"
        )
    if not (ends := list(_END.finditer(data, max(len(data) - _TRAILER, 0)))):
        raise source.error("", 'it does not end with "END-ISO-10303-21;"', CUT_SHORT)
    text = data[start.end() : ends[-1].start()] + b"END-ISO-10303-21;\n"
    if (zero := text.find(b"\0")) >= 0:  # a hole, as a failed copy leaves
        raise source.error(f"line {len(text[:zero].splitlines())}", "it holds zero bytes", "Copy it again")
    return text if text.isascii() else _NOT_ASCII.sub(_escaped, text)


def decoded(literal: bytes) -> str:
    """What is between the quotes of a string, as text."""
    page = 1

    def character(match: re.Match[str]) -> str:
        nonlocal page
        escape = match[0].upper()
        if escape.startswith("\\P"):
            page = ord(escape[2]) - ord("A") + 1
            return ""
        if escape.startswith("\\S"):
            return bytes([ord(match[0][3]) | 128]).decode(f"iso8859-{page}", "replace")
        if escape.startswith("\\X\\"):
            return chr(int(escape[3:], 16))
        if escape.startswith("\\X"):
            return bytes.fromhex(escape[4:-4]).decode(
                "utf-16-be" if escape[2] == "2" else "utf-32-be", "replace"
            )
        return escape[0]

    return _ESCAPE.sub(character, literal.translate(None, b"\r\n").decode("ascii"))


def _escaped(match: re.Match[bytes]) -> bytes:
    """Exporters write UTF-8 where the older editions have only escapes."""
    return b"\\X4\\%b\\X0\\" % match[0].decode(errors="replace").encode("utf-32-be").hex().upper().encode()
