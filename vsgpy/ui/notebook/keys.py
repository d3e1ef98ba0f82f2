"""From a browser's names for keys to those of KeyPress."""

import re

from vsgpy.ui.events import SIGN_KEYS

_RENAMED = {"Backquote": "grave_accent", "Quote": "apostrophe", "ContextMenu": "menu"}


def key_name(key: str, code: str) -> str:
    """As in a window, letters and signs go by the user's layout, and the rest by where a US keyboard has them.

    key, code: a KeyboardEvent's
    """
    if len(key) == 1 and key.isascii() and key.isalpha():
        return key.lower()
    place = re.sub(r"^(Key|Digit|Numpad|Arrow)", "", code or key).replace("Meta", "Super")
    if key in SIGN_KEYS and not place.isdigit():
        return SIGN_KEYS[key]
    place = re.sub(r"(.+)(Left|Right)$", r"\2\1", place)
    return _RENAMED.get(place) or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", place).lower()
