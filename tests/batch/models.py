"""Small inputs, readers that misbehave, and ways to look at an output folder."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import trimesh

import vsgpy as vsg
from tests.files import write
from tests.io.writers import picture
from tests.programs import ROOT
from tests.shapes import moved, quad
from vsgpy.batch import Settings, render_batch

# The command, with the readers below.
COMMAND = ["-c", "from tests.batch.models import main; main()", "batch"]
IMPORTABLE = {"PYTHONPATH": os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", str(ROOT))])}
SMALL = Settings(views=2, size=(48, 32), outputs=("color", "depth"))
SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nusemtl paint\nf 1/1 2/1 3/1 4/1\n"


def run(folder, settings=SMALL, output="out", **options):
    return render_batch(folder / "models", folder / output, settings, workers=1, **options)


def box(path, extents=(1, 2, 3)):
    return write(path, trimesh.creation.box(extents).export(file_type=path.suffix[1:]))


def textured(folder):
    write(folder / "paint.mtl", "newmtl paint\nmap_Kd paint.png\n")
    write(folder / "paint.png", picture([[(255, 0, 0)]]))
    return write(folder / "square.obj", "mtllib paint.mtl\n" + SQUARE)


def contents(folder):
    """Every file's bytes, and None for every folder."""
    return {
        path.relative_to(folder): path.read_bytes() if path.is_file() else None for path in folder.rglob("*")
    }


def views_in(folder):
    """The bytes of the files of every view."""
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[0-9][0-9][0-9][0-9].*")}


def stamps(folder):
    """They change when a file is written again."""
    return {
        path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def json_of(path):
    return json.loads(path.read_text())


def wait_for(condition):
    """The suite's timeout ends a wait that is in vain."""
    while not (result := condition()):
        time.sleep(0.02)
    return result


def with_a_failing_tile(model):
    """It also looks different."""

    def tile():
        raise OSError("the share does not answer")

    return vsg.Model([model, moved(quad(), 1, 1, 1), vsg.PagedLOD([vsg.Level(tile)], None)])


def read_script(source):
    """A box, after doing what the file says."""
    order, marker = source.read().decode(), Path(f"{source.path}.reached")
    if order == "crash":
        print("the decoder is confused", file=sys.stderr, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    elif order == "raise":
        raise KeyError("a reader's own fault")
    elif order == "kill the worker":
        os.kill(os.getppid(), signal.SIGKILL)
        signal.pause()
    elif order.endswith("once") and not marker.exists():
        write(marker.with_suffix(".part"), f"{os.getpid()} {os.getppid()}").rename(marker)
        if order == "exit once":
            os._exit(3)
        signal.pause()
    return vsg.from_trimesh(trimesh.creation.box((1, 2, len(source.path.name))))


def held(script):
    """Wait until a "hang once" script is being read. Returns the ids of the drawing process and its worker."""
    marker = Path(f"{script}.reached")
    wait_for(marker.exists)
    return tuple(map(int, marker.read_text().split()))


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def main():
    from vsgpy.cli import main

    vsg.register_reader(".script", read_script)
    main()
