"""Remake the pictures of the gallery, the tutorial and the guides, by running the programs that those pages show.

    xvfb-run -s "-screen 0 1280x900x24" python scripts/pictures/first_pages.py [gallery] [tutorial] [guides]

The tutorial's window needs an X display that is otherwise empty, and xdotool.
"""

import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageGrab

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
WIDEST, MOST_BYTES = 960, 80_000
NO_DISPLAY = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}


def python(folder, *arguments):
    subprocess.run([sys.executable, *arguments], cwd=folder, env=NO_DISPLAY, check=True)


def blocks_of(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL))


def publish(picture, name):
    """Save the best JPEG that is small enough. A very detailed picture is made smaller rather than blocky."""
    picture, path = picture.convert("RGB"), DOCS / f"images/{name}.jpg"
    path.parent.mkdir(exist_ok=True)
    for width in range(WIDEST, 0, -80):
        picture.thumbnail((width, width), Image.Resampling.LANCZOS)
        for quality in range(92, 59, -4):
            file = io.BytesIO()
            picture.save(file, "JPEG", quality=quality, subsampling=0 if quality > 75 else 2, optimize=True)
            if file.tell() <= MOST_BYTES:
                path.write_bytes(file.getvalue())
                print(f"{path.relative_to(ROOT)}: {picture.width} pixels wide, at quality {quality}")
                return


def gallery(folder):
    for name in re.findall(r"images/gallery/(\w+)\.jpg", (DOCS / "gallery.md").read_text()):
        python(folder, ROOT / f"examples/{name}.py")
        publish(Image.open(folder / f"{name.removeprefix('mujoco_')}.png"), f"gallery/{name}")


def xdotool(*arguments):
    return subprocess.run(["xdotool", *arguments], check=True, capture_output=True, text=True).stdout


def tutorial(folder):
    with subprocess.Popen([sys.executable, "-c", blocks_of("tutorial.md", "python")], cwd=folder) as program:
        try:
            window = xdotool("search", "--sync", "--onlyvisible", "--name", "vsgpy").strip()
            for action in ["mousemove", "--window", window, "230", "250"], ["click", "1"], ["key", "t"]:
                time.sleep(3)
                xdotool(*action)
            time.sleep(3)
            place = dict(line.split("=") for line in xdotool("getwindowgeometry", "--shell", window).split())
            left, top, width, height = (int(place[key]) for key in ("X", "Y", "WIDTH", "HEIGHT"))
            publish(ImageGrab.grab((left, top, left + width, top + height)), "tutorial/window")
        finally:
            program.terminate()
    for path in folder.glob("*.png"):
        publish(Image.open(path), f"tutorial/{path.stem}")


def guides(folder):
    (folder / "examples").symlink_to(ROOT / "examples")
    python(folder, "-c", blocks_of("guide-robot-learning.md", "python"))
    for page in "guide-viewing.md", "guide-surveying.md":
        for line in blocks_of(page, "sh").replace("\\\n", "").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "python":
                python(folder, *arguments)
            elif arguments[0] == "render" and ".png" in line:
                python(folder, "-m", "vsgpy", *arguments)
    house = np.hstack([Image.open(folder / name) for name in ("photo.png", "plan.png")])
    publish(Image.fromarray(house), "guides/house")
    for name in "hand_cameras", "classes":
        publish(Image.open(folder / f"{name}.png"), f"guides/{name}")


for remake in gallery, tutorial, guides:
    if remake.__name__ in sys.argv or not sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            remake(Path(scratch))
