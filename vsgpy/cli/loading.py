"""Loading with a progress bar on a terminal."""

import sys
from collections.abc import Callable
from pathlib import Path

from vsgpy import Node, load
from vsgpy.io.printable import plain

_QUIET_SECONDS = 0.5  # a quicker load shows no bar


def load_showing_progress(
    path: Path, root: Path | None, listener: Callable[[float], object] = lambda fraction: None
) -> Node:
    if not sys.stderr.isatty():
        return load(path, root=root, progress=listener)
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1.0, desc=plain(path.name), delay=_QUIET_SECONDS, leave=False, bar_format=layout) as bar:

        def report(fraction: float) -> None:
            bar.update(fraction - bar.n)
            listener(fraction)

        return load(path, root=root, progress=report)
