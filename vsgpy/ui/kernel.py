"""Whether this program is a notebook's kernel, and what it is running. It needs no extra."""

import re
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_CONSOLE = re.compile(r"jupyter-(qt)?console(\.exe|-script\.pyw?)?|qtconsole|jupyter_console")


class CellRun(NamedTuple):
    cell: str | None  # its id, or else its code; None for what is no cell, such as a button's callback
    request: str
    is_attended: bool  # not so under nbconvert, which ends the kernel after the last cell


def notebook_shell() -> Any:
    """IPython's shell, or None. Spyder and Jupyter's consoles have kernels too, but cannot show a widget."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(getattr(shell, "kernel", None), "io_loop"):
        return None
    return None if type(shell).__module__.startswith("spyder_kernels") or _started_by_console() else shell


def running_cell(shell: Any) -> CellRun:
    request = shell.get_parent()
    content = request.get("content", {})
    cell = request.get("metadata", {}).get("cellId") or content.get("code")
    return CellRun(cell, request.get("msg_id", ""), content.get("allow_stdin", True))


@cache
def _started_by_console() -> bool:
    """Nothing in a console's messages tells it from a notebook."""
    try:
        import psutil  # nearly every version of IPython or of its kernel brings it
    except ImportError:
        return False
    try:
        # On Windows, a virtual environment's launcher comes between the two.
        words = [word for parent in psutil.Process().parents()[:2] for word in parent.cmdline()[:3]]
    except psutil.Error:
        return False
    return any(_CONSOLE.fullmatch(Path(word).name) for word in words)
