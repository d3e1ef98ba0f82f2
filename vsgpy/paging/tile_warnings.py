"""The pager's log of failed tiles, for programs that show their users warnings and not logs."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from vsgpy.errors import LoadWarning


class _Warner(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warnings.warn(LoadWarning(record.getMessage(), transient=True), stacklevel=1)


@contextmanager
def failed_tiles_as_warnings() -> Iterator[None]:
    logger, handler = logging.getLogger("vsgpy.paging"), _Warner(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
