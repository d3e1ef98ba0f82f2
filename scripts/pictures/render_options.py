"""Draw docs/images/render-options.jpg: one model under several options of `vsgpy render`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from strip import SIZE, save_strip, still_life

import vsgpy as vsg

OPTIONS = "", "--shadows --ambient-occlusion", "--clip y=0.6 --edges", "--direction top --orthographic"

pictures = {}
with tempfile.TemporaryDirectory() as folder:
    model, picture = Path(folder, "model.glb"), Path(folder, "picture.png")
    vsg.save(still_life(), model)
    command = sys.executable, "-m", "vsgpy", "render", model, "-o", picture, "--size", "{}x{}".format(*SIZE)
    for options in OPTIONS:
        subprocess.run([*command, *options.split()], check=True)
        with Image.open(picture) as image:
            pixels = np.asarray(image)
        pictures[options or "no options"] = np.pad(pixels, ((24, 0), (0, 0), (0, 0)), "edge")
save_strip("render-options.jpg", pictures)
