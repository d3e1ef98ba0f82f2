"""The commands' progress bar."""

from typing import Any

_QUIET_SECONDS = 0.5  # quicker work shows no bar


def fraction_bar(title: str, delay: float = _QUIET_SECONDS) -> Any:
    """A tqdm that goes from 0 to 1. It shows only on a terminal."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    return tqdm(total=1.0, desc=title, delay=delay, leave=False, disable=None, bar_format=layout)
