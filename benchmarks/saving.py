"""Saving a million triangles, beside trimesh. Run it with `scripts/bench --saving`.

Both sides write the same positions, normals, colours and indices, to the same folder. trimesh's mesh has its
normals already, and its own checks are off. Each side is timed twice:

- to a new file, where neither side waits for the disk;
- over an old file, where vsgpy calls fsync before it lets go of the old one. trimesh's file gets an fsync too,
  since only then is it as safe. The row after that shows trimesh with none, which is not like for like.
"""

import argparse
import os
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import trimesh
from tables import table, verdicts

import vsgpy as vsg

CASES = "to a new file", "over an old file", "over an old file, trimesh with no fsync"


def terrain(triangles):
    """Positions, indices, normals and colours."""
    side = int(np.ceil(np.sqrt(triangles / 2))) + 1
    x, z = np.indices((side, side)).reshape(2, -1) / side
    positions = np.float32(np.column_stack([x, 0.05 * np.sin(20 * x) * np.cos(20 * z), z]))
    first = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    indices = np.add(first, [0, 1, side + 1, 0, side + 1, side]).reshape(-1, 3)[:triangles]
    normals = np.column_stack(
        [-np.cos(20 * x) * np.cos(20 * z), np.ones_like(x), np.sin(20 * x) * np.sin(20 * z)]
    )
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    colors = np.random.default_rng(0).integers(0, 256, (len(positions), 4), np.uint8)
    return positions, indices, np.float32(normals), colors


def save_with_trimesh(mesh, path, syncs):
    options = {"include_normals": True} if path.suffix == ".glb" else {"vertex_normal": True}
    with path.open("wb") as file:
        mesh.export(file, path.suffix[1:], **options)
        if syncs:
            file.flush()
            os.fsync(file.fileno())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--triangles", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--folder", help="where to write; by default, the temporary folder")
    parser.add_argument("--cpu-time", action="store_true", help="leave out waiting, as a busy machine needs")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    warnings.simplefilter("error", vsg.SaveWarning)

    positions, indices, normals, colors = terrain(arguments.triangles)
    draw = vsg.VertexIndexDraw(positions, indices, normals, colors=colors)
    mesh = trimesh.Trimesh(positions, indices, vertex_normals=normals, vertex_colors=colors, process=False)
    lines, goals = [], []
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        for suffix in ".glb", ".ply":
            paths = [Path(folder, name + suffix) for name in ("vsgpy", "trimesh")]
            for case in CASES:
                seconds = [], []
                for _ in range(arguments.repeats + 1):  # by turns; the first of each only warms up
                    for side, path in enumerate(paths):
                        if case == CASES[0]:
                            path.unlink(missing_ok=True)
                        start = clock()
                        save_with_trimesh(mesh, path, case == CASES[1]) if side else vsg.save(draw, path)
                        seconds[side].append(clock() - start)
                ours, theirs = (1000 * statistics.median(each[1:]) for each in seconds)
                name = f"{suffix[1:].upper()}, {case}"
                lines.append(
                    [name, ours, theirs, ours / theirs, *(path.stat().st_size / 1e6 for path in paths)]
                )
                if case != CASES[2]:
                    goals.append((f"{name}: time, over trimesh's", ours / theirs, "at most", 1))
            for path in paths:
                assert vsg.summarize(vsg.load(path)).triangles == len(indices), path
    table(["Save", "vsgpy, ms", "trimesh, ms", "Ratio", "vsgpy, MB", "trimesh, MB"], lines)
    verdicts(goals)


if __name__ == "__main__":
    main()
