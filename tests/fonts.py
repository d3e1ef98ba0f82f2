"""Fonts made for tests, in which every character is a filled square."""

from contextlib import contextmanager

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from vsgpy.scene import fonts


def write_font(path, characters):
    """Each square stands on the baseline, and is 0.8 of the size high and wide."""
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    for corner in (100, 800), (900, 800), (900, 0):
        pen.lineTo(corner)
    pen.closePath()
    square, names = pen.glyph(), {ord(character): f"u{ord(character):X}" for character in characters}
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", *names.values()])
    builder.setupCharacterMap(names)
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), **dict.fromkeys(names.values(), square)})
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", *names.values()], (1000, 100)))
    builder.setupHorizontalHeader(ascent=900, descent=-200)
    builder.setupNameTable({"familyName": "Squares", "styleName": "Regular"})
    builder.setupPost()
    path.parent.mkdir(parents=True, exist_ok=True)
    builder.save(path)
    return path


@contextmanager
def install_fonts(home, monkeypatch):
    """Makes `home` the user's folder, and hides the fonts of a Linux system. Gives a folder for fonts."""
    for name in "HOME", "LOCALAPPDATA", "XDG_DATA_DIRS":
        monkeypatch.setenv(name, str(home))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    try:
        _forget()
        yield home / ".fonts"
    finally:
        _forget()


def _forget():
    fonts._system_fonts.cache_clear()
    fonts.font_for.cache_clear()
