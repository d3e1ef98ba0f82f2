"""Finding the camera or the animation that someone named."""

from vsgpy.io.printable import quoted

_NAMES_LISTED = 12


def place_among(kind: str, wanted: str | None, names: list[str], owner: str = "it") -> int:
    """By name, or else by number from 0. None is the first. Raises ValueError if there is no such one."""
    if not names:
        raise ValueError(f"{owner} has no {kind}s")
    if wanted is None or wanted in names:
        return 0 if wanted is None else names.index(wanted)
    if wanted.isdecimal() and int(wanted) < len(names):
        return int(wanted)
    listed = ", ".join(f"{number} {quoted(name)}" for number, name in enumerate(names[:_NAMES_LISTED]))
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    raise ValueError(f"{owner} has no {kind} {quoted(wanted)}; choose from {listed}{more}")
