"""The font that vsgpy ships, and the system's fonts for the characters that it lacks.

Pillow draws the text, but cannot say which characters a font has, so that one table (`cmap`) is read here.
"""

import os
import re
import struct
import sys
import unicodedata
from bisect import bisect_right
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO

_UNICODE_ENCODINGS = (
    (3, 10),
    (0, 4),
    (3, 1),
    (0, 3),
    (0, 2),
    (0, 1),
    (0, 0),
)  # (platform, encoding), widest first
_OUTLINES, _COLOR_PICTURES = {b"glyf", b"CFF ", b"CFF2"}, {b"sbix", b"CBDT", b"COLR"}
_STYLED = re.compile(
    "bold|black|heavy|light|thin|medium|italic|oblique|condensed|narrow|mono|serif|math|unifont"
)
_SANS = re.compile("sans|gothic|segoe|arial|msyh|malgun|nirmala|pingfang|hei")


def default_font() -> Path:
    """DejaVu Sans: Latin, Greek, Cyrillic, Hebrew, Arabic, Armenian and Georgian letters, and many signs."""
    return Path(__file__).parent / "font" / "DejaVuSans.ttf"


def fallback_fonts(text: str) -> list[Path]:
    """The system's font files that have those characters of `text` that the default font lacks."""
    if text.isascii():
        return []
    first = default_font()
    return [font for font in dict.fromkeys(font_for(c, first) for c in dict.fromkeys(text)) if font != first]


@lru_cache(maxsize=2**16)
def font_for(character: str, first: Path) -> Path:
    """`first`, unless it lacks that character and the default font or one of the system's has it."""
    # Controls and formats have no shape, and a private-use character means something else in each font.
    if unicodedata.category(character).startswith("C") or not _ranges_in(first) or has(first, character):
        return first
    if has(default_font(), character):
        return default_font()
    return next((font for font in _system_fonts() if has(font, character)), first)


def has(font: Path, character: str) -> bool:
    return bisect_right(_ranges_in(font), ord(character)) % 2 == 1


@cache
def _system_fonts() -> list[Path]:
    """Plain sans-serif faces come first, as they go best with the default font."""
    files = {
        Path(folder, name)
        for root in _font_folders()
        for folder, _, names in os.walk(root)
        for name in names
        # The last resort of macOS claims every character, and draws a box for each.
        if name.lower().endswith((".ttf", ".otf", ".ttc", ".otc")) and not name.startswith("LastResort")
    }
    return sorted(files, key=_preference)


def _preference(font: Path) -> tuple[int, bool, int, Path]:
    name = font.stem.lower()
    return len(_STYLED.findall(name)), not _SANS.search(name), len(name), font


def _font_folders() -> list[str]:
    home = os.path.expanduser("~")  # noqa: PTH111 (Path.home raises for a user who has none)
    if sys.platform == "win32":
        system, user = os.environ.get("WINDIR", "C:/Windows"), os.environ.get("LOCALAPPDATA", home)
        return [f"{system}/Fonts", f"{user}/Microsoft/Windows/Fonts"]
    if sys.platform == "darwin":
        return ["/System/Library/Fonts", "/Library/Fonts", f"{home}/Library/Fonts"]
    shared = (os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
    own = os.environ.get("XDG_DATA_HOME") or f"{home}/.local/share"
    return [f"{home}/.fonts", *(f"{folder}/fonts" for folder in (own, *shared) if folder)]


@cache
def _ranges_in(font: Path) -> list[int]:
    """[start, stop, start, stop, ...] of the code points that the file's first face has outlines for."""
    try:
        with font.open("rb") as file:
            table = _character_table(file)
        found = [struct.unpack_from(">HHI", table, 4 + 8 * i) for i in range(int.from_bytes(table[2:4]))]
        offsets = {(platform, encoding): offset for platform, encoding, offset in found}
        offset = next((offsets[encoding] for encoding in _UNICODE_ENCODINGS if encoding in offsets), None)
        return [] if offset is None else _ranges_of(table[offset:])
    except (OSError, struct.error):  # a font that cannot be read has nothing to offer
        return []


def _character_table(file: BinaryIO) -> bytes:
    tag, _, _, first_face = struct.unpack(">4sIII", file.read(16))
    file.seek(first_face if tag == b"ttcf" else 0)
    (count,) = struct.unpack(">4xH6x", file.read(12))
    tables = {tag: (start, size) for tag, start, size in struct.iter_unpack(">4s4xII", file.read(16 * count))}
    if b"cmap" not in tables or _OUTLINES.isdisjoint(tables) or not _COLOR_PICTURES.isdisjoint(tables):
        return b""
    start, size = tables[b"cmap"]
    file.seek(start)
    return file.read(size)


def _ranges_of(subtable: bytes) -> list[int]:
    form, ranges = int.from_bytes(subtable[:2]), list[int]()
    if form == 12:
        groups = subtable[16 : 16 + 12 * int.from_bytes(subtable[12:16])]
        for first, last in struct.iter_unpack(">II4x", groups):
            ranges += first, last + 1
    elif form == 4:
        count = int.from_bytes(subtable[6:8]) // 2
        places = 14, 16 + 2 * count, 16 + 6 * count
        lasts, firsts, jumps = (struct.unpack_from(f">{count}H", subtable, place) for place in places)
        for segment, (first, last, jump) in enumerate(zip(firsts, lasts, jumps, strict=True)):
            if first == 0xFFFF:  # ends the table
                break
            if not jump:
                ranges += first, last + 1
                continue
            glyphs = struct.unpack_from(f">{last + 1 - first}H", subtable, places[2] + 2 * segment + jump)
            ranges += (end for code, glyph in enumerate(glyphs, first) if glyph for end in (code, code + 1))
    return ranges
