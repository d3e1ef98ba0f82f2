"""Saving the pictures of failed checks."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from vsgpy.atomic import replacing
from vsgpy.doctor.results import Outcome, Pictures
from vsgpy.gpu.types import Array

_ZOOM = 4


def save_pictures(outcomes: Iterable[Outcome], folder: Path) -> list[Path]:
    """One PNG for each wrong output: what was drawn, what was expected, and the wrong pixels in white."""
    sheets: dict[Path, Pictures] = {}
    for outcome in outcomes:
        for finding in outcome.findings:
            if finding.pictures:
                name = re.sub(r"\W+", "-", f"{outcome.name} {finding.name}")
                sheets.setdefault(folder / f"{name}.png", finding.pictures)
    for path, pictures in sheets.items():
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            Image.fromarray(_side_by_side(pictures)).save(file, "PNG")
    return list(sheets)


def _side_by_side(pictures: Pictures) -> Array:
    """Drawn and expected share one scale. Where there is alpha, a second row shows it."""
    drawn, expected, wrong = pictures
    low = min(expected.min(), 0)
    pair = (np.nan_to_num(np.hstack([drawn, expected])) - low) / (expected.max() - low or 1)
    rows = [pair[..., :3], *[pair[..., 3:]] * (pair.shape[2] == 4)]
    sheet = np.vstack([np.hstack([row * np.ones(3), np.dstack([wrong] * 3)]) for row in rows])
    return np.asarray((sheet.clip(0, 1) * 255).round().astype(np.uint8).repeat(_ZOOM, 0).repeat(_ZOOM, 1))
