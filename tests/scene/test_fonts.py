"""The default font, and finding the system's fonts for what it lacks."""

import pytest
from fontTools.ttLib import TTCollection, TTFont

from tests.fonts import install_fonts, write_font
from vsgpy.scene import fonts


def test_the_default_font_has_european_letters_and_signs_and_needs_no_search(monkeypatch):
    monkeypatch.setattr(fonts, "_system_fonts", None)
    text = "Straße Őrség Łódź Tiếng Việt Ελληνικά Кириллица ° ² ³ \N{MULTIPLICATION SIGN} Δ µ ±"
    assert all(fonts.has(fonts.default_font(), character) for character in text)
    assert fonts.fallback_fonts(text + "\n\0\ud800\ue000") == []


def test_the_characters_of_a_font_are_those_that_fonttools_finds(tmp_path):
    shuffled = "".join(
        chr(0x4E00 + i * 7 % 40) for i in range(35)
    )  # glyphs out of order need a table, with holes
    for path in fonts.default_font(), write_font(tmp_path / "a.ttf", shuffled):
        with TTFont(path) as font:
            assert {code for code in range(0x20000) if fonts.has(path, chr(code))} == set(font.getBestCmap())


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", ".local/share/fonts/deep"), ("darwin", "Library/Fonts"), ("win32", "Microsoft/Windows/Fonts")],
)
def test_each_system_is_searched_and_a_plain_face_is_preferred(tmp_path, monkeypatch, platform, folder):
    with install_fonts(tmp_path, monkeypatch):
        write_font(tmp_path / folder / "A-Bold.ttf", "𓀀𓀁")
        plain, other = write_font(tmp_path / folder / "B.TTF", "𓀀"), tmp_path / folder / "Collection.ttc"
        with TTCollection() as collection:
            collection.fonts = [TTFont(write_font(tmp_path / "face", "𒀀"))]
            collection.save(other)
        (tmp_path / folder / "0.ttf").write_bytes(plain.read_bytes()[:100])
        monkeypatch.setattr(fonts.sys, "platform", platform)
        assert fonts.fallback_fonts("a𓀀é𒀀𓀀\U00018b00") == [plain, other]
