"""Taking what names a person or a machine out of text that drivers and libraries wrote."""

import getpass
import os
import platform
import re
from contextlib import suppress
from pathlib import Path

_ROOT = r"(?<![\w:/.])~?/|\b[A-Za-z]:[\\/]+|~\\+|\\\\"
_WORD = r"""(?:[^\\/\s"':]|(?<=\w)'(?=\w))+"""
# A folder's name may be a person's, with spaces and apostrophes. A colon and a space end a path in a message.
_FOLDERS = re.compile(rf"(?:{_ROOT})(?:{_WORD}(?:[ :]{_WORD})*:?[\\/]+)+")


def anonymous(text: str) -> str:
    """A path keeps only its last part, or its place inside vsgpy."""
    text = re.sub(_either_slash(Path(__file__).parents[2]) + r"[\\/]+(?=vsgpy[\\/])", "", text)
    with suppress(RuntimeError):  # a process need not have a home folder
        if (home := Path.home()).name:
            text = re.sub(_either_slash(home) + r"(?!\w)", "~", text, flags=re.IGNORECASE)
    text = _FOLDERS.sub(".../", text)
    host = platform.node()
    names = dict.fromkeys(
        (host, host.partition(".")[0], os.environ.get("DISPLAY", "").partition(":")[0]), "HOST"
    )
    with suppress(KeyError, OSError, ImportError):  # nor a user's name
        names[getpass.getuser()] = "USER"
    for name in filter(None, names):
        text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", names[name], text, flags=re.IGNORECASE)
    return text


def _either_slash(path: Path) -> str:
    """A pattern. Python doubles the backslashes of a path that it quotes."""
    return r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(path))))
