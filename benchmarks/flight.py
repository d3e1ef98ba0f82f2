"""A scripted flight over a generated city, and the opening of a generated survey, inside a 128 MiB budget.

    python flight.py FOLDER

FOLDER keeps the generated data between runs. The survey needs osgconv. It prints a JSON line for each.
"""

import json
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from city_generator import write_city
from survey_generator import ROOT_SIDE, write_survey

import vsgpy as vsg

BUDGET = 128 * 2**20
SIZE = 960, 540
FRAMES_A_LAP, LAPS = 600, 3
ROOTS = 2000
MAGENTA = (1, 0, 1)


@contextmanager
def streaming(device):
    """Draws whatever has arrived, as a window does."""
    view = vsg.View(vsg.Group())
    with (
        vsg.Framebuffer(*SIZE, 1, device) as target,
        vsg.Viewer(vsg.CommandGraph(target, view, MAGENTA), memory=vsg.MemoryOptions(BUDGET)) as viewer,
    ):
        yield viewer, view, target


def background_of(color):
    return (color[..., 0] == 255) & (color[..., 1] == 0) & (color[..., 2] == 255)


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def city(folder, levels):
    facts = folder / f"city{levels}.json"
    if not facts.exists():
        made = write_city(folder / f"city{levels}", levels)
        facts.write_text(json.dumps([made.tile_count, made.decoded_bytes, made.extent[1, 0]]))
    return folder / f"city{levels}" / "tileset.json", *json.loads(facts.read_text())


def camera_at(step, side):
    """A figure of eight, climbing and diving, steep enough that the ground fills the picture."""
    angles = 2 * np.pi * (step + np.array([0, 1])) / FRAMES_A_LAP
    here, ahead = side * (0.5 + 0.25 * np.stack([np.sin(angles), np.sin(2 * angles)], axis=1))
    height, heading = 260 + 140 * np.sin(3 * angles[0]), (ahead - here) / np.linalg.norm(ahead - here)
    return vsg.Camera.look_at((*here, height), (*here + heading * height * 0.9, 0), (0, 0, 1))


def first_picture_ms(device, path, camera=None):
    """From the path to a picture with something in it."""
    with streaming(device) as (viewer, view, target):
        start = time.perf_counter()
        view.scene, view.camera = vsg.load(path), camera
        while True:
            viewer.frame()
            if viewer.stats.triangles and not background_of(target.read()).all():
                return (time.perf_counter() - start) * 1e3
            viewer.pager.wait()


def fly(device, folder):
    tileset, tiles, decoded_bytes, side = city(folder, 8)
    row = {"tiles": tiles, "decoded_over_budget": decoded_bytes / BUDGET}
    for name, path in ("first_ms_small_city", city(folder, 6)[0]), ("first_ms", tileset):
        row[name] = np.median([first_picture_ms(device, path) for _ in range(7)])
    host, wall, reserved, holes, resident = [], [], [], 0, []
    with streaming(device) as (viewer, view, target):
        view.scene = vsg.load(tileset)
        for step in range(LAPS * FRAMES_A_LAP):
            view.camera = camera_at(step, side)
            began, cpu = time.perf_counter(), time.thread_time()
            viewer.frame()
            host.append(time.thread_time() - cpu)
            color = target.read()
            wall.append(time.perf_counter() - began)
            holes += bool(background_of(color).any())
            reserved.append(viewer.stats.reserved_bytes)
            if (step + 1) % FRAMES_A_LAP == 0:
                resident.append(round(resident_mib()))
        row |= {"pages_loaded": viewer.pager.loads, "pages_evicted": viewer.pager.evictions}
        viewer.frame(wait_for_tiles=True)
        loads = viewer.pager.loads
        viewer.run(100)
        row["loads_after_settling"] = viewer.pager.loads - loads + viewer.stats.pending_tiles
    row |= {
        "most_reserved_mib": max(reserved) / 2**20,
        "frames_with_holes": holes,
        "process_mib_by_lap": resident,
    }
    for name, seconds in ("host", host), ("wall", wall):
        row[f"{name}_median_ms"], row[f"{name}_p99_ms"] = np.percentile(seconds, [50, 99]) * 1e3
    return row


def open_survey(device, folder):
    survey = folder / f"survey{ROOTS}"
    if not survey.exists():
        write_survey(survey, ROOTS, texture=512)
    start = time.perf_counter()
    for path in survey.glob("Data/*/*.osgb"):
        vsg.load(path)
    row = {"roots": ROOTS, "read_all_ms": (time.perf_counter() - start) * 1e3}
    first_picture_ms(device, path)  # so that the pipeline, which every scene needs, is made

    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        row["first_ms"] = first_picture_ms(device, survey)
        columns = int(np.ceil(ROOTS**0.5))
        middle = columns * ROOT_SIDE / 2
        camera = vsg.Camera.orthographic((middle, middle, 1000), (middle, middle, 0), (0, 1, 0), 2 * middle)
        with streaming(device) as (viewer, view, target):
            start = time.perf_counter()
            view.scene, view.camera = vsg.load(survey), camera
            viewer.frame(wait_for_tiles=True)
            row["whole_extent_ms"] = (time.perf_counter() - start) * 1e3
            centres = (
                np.stack([*np.divmod(np.arange(ROOTS), columns), np.zeros(ROOTS)], axis=1) + 0.5
            ) * ROOT_SIDE
            x, y = np.rint(camera.project(centres, SIZE)).astype(int).T
            row["roots_shown"] = int((~background_of(target.read())[y, x]).sum())
            row["reserved_mib"] = viewer.stats.reserved_bytes / 2**20
        row["first_ms_cached"] = first_picture_ms(device, survey)
    return row


if __name__ == "__main__":
    data = Path(sys.argv[1])
    data.mkdir(parents=True, exist_ok=True)
    with vsg.open_device() as best, vsg.Renderer(1, 1, 1, device=best):  # it keeps pipelines between viewers
        for measure in fly, open_survey:
            figures = measure(best, data)
            print(
                json.dumps({key: round(x, 2) if isinstance(x, float) else x for key, x in figures.items()}),
                flush=True,
            )
