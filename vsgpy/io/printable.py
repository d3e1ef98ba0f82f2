"""Text from files, made safe to print."""

import re
import unicodedata

_LONGEST_QUOTE = 200


def plain(text: str | bytes) -> str:
    """`text` with terminal codes and other invisible characters written as escapes."""
    if isinstance(text, bytes):
        text = text.decode("utf-8", "replace")
    return text if text.isprintable() else "".join(map(_visible, text))


def quoted(text: str | bytes) -> str:
    return f'"{plain(text[:_LONGEST_QUOTE])}{"..." if len(text) > _LONGEST_QUOTE else ""}"'


def without_secrets(url: str) -> str:
    """A URL, whole or relative, without its query string, user and password."""
    return re.sub(r"(?<=//)[^/]*@", "", url.partition("?")[0], count=1)


def _visible(character: str) -> str:
    if character.isprintable() or unicodedata.category(character) == "Zs":
        return character
    return character.encode("unicode_escape").decode()
