"""From Qt's names for keys to those of KeyPress."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from vsgpy.ui.events import SIGN_KEYS

# What a US keyboard has at each of the system's codes. A space is a key that prints nothing.
_PC = "  1234567890-=  qwertyuiop[]  asdfghjkl;'` \\zxcvbnm,./"
_MAC = "asdfhgzxcv bqweryt123465=97-80]ou[ip lj'k;\\,/nm.  `"
_US_LAYOUT = {"win32": _PC, "darwin": _MAC}.get(sys.platform, " " * 8 + _PC)

_SIGNS = SIGN_KEYS | {
    " ": "space",
    "=": "equal",
    "*": "multiply",
    "/": "slash",
    "\\": "backslash",
    "[": "left_bracket",
    "]": "right_bracket",
    ";": "semicolon",
    "'": "apostrophe",
    "`": "grave_accent",
    ",": "comma",
    ".": "period",
}
_RENAMED = {
    "Return": "enter",
    "Backtab": "tab",
    "PageUp": "page_up",
    "PageDown": "page_down",
    "CapsLock": "caps_lock",
    "Shift": "left_shift",
    "Control": "left_control",
    "Alt": "left_alt",
    "Meta": "left_super",
}
_NAMES = {key.value: _RENAMED.get(key.name[4:], key.name[4:].lower()) for key in Qt.Key}


def key_code(event: QKeyEvent) -> int:
    """The same whatever the layout and the modifiers. It is 0 for an event that a program made."""
    return event.nativeVirtualKey() if sys.platform == "darwin" else event.nativeScanCode()


def key_name(event: QKeyEvent) -> str:
    """As in a window, Latin letters, + and - go by the user's layout, and the rest by where a US keyboard has them."""
    if not 0 < event.key() < Qt.Key.Key_Escape:
        return _NAMES.get(event.key(), "")
    printed, code = chr(event.key()).lower(), key_code(event)
    on_us_keyboard = _US_LAYOUT[code : code + 1].strip() if code or not printed.isascii() else ""
    goes_by_layout = printed.isascii() and (
        printed.isalpha() or (printed in SIGN_KEYS and not on_us_keyboard.isdigit())
    )
    name = printed if goes_by_layout else on_us_keyboard or printed
    return _SIGNS.get(name, name)
