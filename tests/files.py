"""Writing files for a test, and looking at those that it made."""

import numpy as np
from PIL import Image


def write(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def pixels(path):
    with Image.open(path) as picture:
        return np.asarray(picture)
