"""Telling a picture that shows nothing."""

from collections.abc import Sequence

import numpy as np

from vsgpy.app.frame import Frame


def shows_nothing(frame: Frame, background: Sequence[float]) -> bool:
    if any(output is not None and output.any() for output in (frame.depth, frame.normal, frame.id)):
        return False
    if frame.color is None:
        return frame.linear is None or bool((frame.linear == frame.linear[0, 0]).all())
    first, behind = frame.color[0, 0], 255 * np.array([*background, 1.0][:4])
    is_background = first[3] == 0 or np.abs(first - behind).max() <= 1
    return bool(is_background and (frame.color == first).all())
