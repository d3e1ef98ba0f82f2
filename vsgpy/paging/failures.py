"""Telling the user about pages that failed: each cause once, with a count."""

import logging
import re
from dataclasses import dataclass, field

from vsgpy.errors import Error
from vsgpy.io.printable import plain

_log = logging.getLogger("vsgpy.paging")
_PARTICULARS = re.compile(r"\S*[/\\]\S*|\S+\.\w+\S*|\S*\d\S*")


@dataclass
class Failure:
    example: str
    tiles: set[str] = field(default_factory=set)
    reported: bool = False


class Failures:
    def __init__(self) -> None:
        self.by_cause: dict[str, Failure] = {}

    def add(self, tile: str, error: BaseException) -> None:
        message = plain(
            str(error) if isinstance(error, Error) else f"{tile}: {type(error).__name__}: {error}"
        )
        self.by_cause.setdefault(_cause_in(message), Failure(message)).tiles.add(tile)

    def report(self) -> None:
        for failure in self.by_cause.values():
            if not failure.reported:
                failure.reported, count = True, len(failure.tiles)
                tiles = "1 tile" if count == 1 else f"{count:,} tiles, such as this one,"
                _log.warning(
                    "%s could not be loaded; any coarser level shows instead. %s", tiles, failure.example
                )


def _cause_in(message: str) -> str:
    """The last clause of "file: place: cause", without names and numbers. An HTTP status stays."""
    clause = re.sub(r'"[^"]*"', "", message).rpartition(": ")[2]
    return " ".join(_PARTICULARS.sub(_status_or_nothing, clause).split())


def _status_or_nothing(match: re.Match[str]) -> str:
    return match[0] if match.string.endswith("HTTP ", 0, match.start()) else ""
