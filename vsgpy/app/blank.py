"""Telling a picture that shows nothing."""

from collections.abc import Sequence

import numpy as np

from vsgpy.app.frame import Frame
from vsgpy.scene.color import linear_to_srgb


def shows_nothing(frame: Frame, background: Sequence[float], has_sky: bool) -> bool:
    """`has_sky` says that an environment is shown in place of `background`."""
    if any(output is not None and output.any() for output in (frame.depth, frame.normal, frame.id)):
        return False
    if has_sky:
        return not frame.stats.draw_calls
    if frame.color is None:
        if frame.linear is None:
            return True
        pixels = frame.linear
        first = 255 * np.append(linear_to_srgb(pixels[0, 0, :3]), pixels[0, 0, 3])
    else:
        pixels, first = frame.color, frame.color[0, 0]
    is_background = first[3] == 0 or np.abs(first - 255 * np.array([*background, 1.0][:4])).max() <= 1
    return bool(is_background and (pixels == pixels[0, 0]).all())
