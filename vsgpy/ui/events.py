"""What happens to a window. Positions are in pixels of the picture, from its top left."""

from dataclasses import dataclass
from typing import Literal

Button = Literal["left", "right", "middle"]

SIGN_KEYS = {"+": "add", "-": "minus"}  # as with letters, these go by what the user's layout prints


@dataclass(frozen=True)
class Drag:
    x: float
    y: float
    dx: float
    dy: float
    button: Button
    shift: bool
    first: bool = False  # since the button went down


@dataclass(frozen=True)
class Click:
    """A press and release with no drag between. A double click follows the single one that began it."""

    x: float
    y: float
    button: Button = "left"
    double: bool = False
    shift: bool = False


@dataclass(frozen=True)
class Scroll:
    x: float
    y: float
    steps: float  # positive away from the user


@dataclass(frozen=True)
class KeyPress:
    key: str  # "a", "1", or a name such as "home", "escape" or "space"
    shift: bool = False


@dataclass(frozen=True)
class Drop:
    paths: tuple[str, ...]


Event = Drag | Click | Scroll | KeyPress | Drop
