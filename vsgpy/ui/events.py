"""What happens to a window. Positions are in pixels of the picture, from its top left."""

from dataclasses import dataclass
from typing import Literal

Button = Literal["left", "right", "middle"]

SIGN_KEYS = {"+": "add", "-": "minus"}  # as with letters, these go by what the user's layout prints


@dataclass(frozen=True)
class Drag:
    """The pointer moved while a button was down.

    x, y: its new position, in pixels from the top left of the picture
    dx, dy: how far it moved, in pixels to the right and down
    shift: whether Shift was down
    first: whether this is the first Drag since the button went down
    """

    x: float
    y: float
    dx: float
    dy: float
    button: Button
    shift: bool
    first: bool = False


@dataclass(frozen=True)
class Click:
    """A button was pressed and released with no drag between.

    x, y: in pixels from the top left of the picture
    double: whether this is the second click of a double click. The first has already come, as a single Click
    shift: whether Shift was down
    """

    x: float
    y: float
    button: Button = "left"
    double: bool = False
    shift: bool = False


@dataclass(frozen=True)
class Scroll:
    """The mouse wheel turned.

    x, y: the pointer's position, in pixels from the top left of the picture
    """

    x: float
    y: float
    steps: float  # how far the wheel turned; positive is away from the user


@dataclass(frozen=True)
class KeyPress:
    """A key went down. Holding the key does not repeat the event."""

    key: str  # "a", "1", or a name such as "home", "escape" or "space"
    shift: bool = False


@dataclass(frozen=True)
class Drop:
    """Files were dropped on the window. `paths` are their paths."""

    paths: tuple[str, ...]


Event = Drag | Click | Scroll | KeyPress | Drop
