"""Timing the parts and worlds workloads. A slow device gets fewer frames, and is spared the larger size."""

import time
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

import numpy as np

import vsgpy as vsg
from vsgpy.doctor.results import Fact, Finding
from vsgpy.doctor.rig import Job, Rig
from vsgpy.doctor.shading import BLACK
from vsgpy.doctor.workloads import BOX_INDICES, BOX_NORMALS, FOV_Y, Parts, Robots

PART_COUNTS, WORLD_COUNTS = (1_000, 10_000), (16, 256)
SECONDS = 3.0  # after which a run of frames is cut short, and the most that one frame is expected to take
_FRAMES, _STEPS = 21, 5

Measuring = Generator[Fact | Finding, None, float]  # it returns the seconds of a frame


class _Times(NamedTuple):
    """wall: the median, in seconds. host: the mean of this thread's time, which Windows counts in steps of 16 ms"""

    wall: float
    host: float
    frames: int

    def __str__(self) -> str:
        return f"{self.wall * 1e3:.2f} ms a frame, host {self.host * 1e3:.2f} ms, over {self.frames} frames"


def _timed(draw: Callable[[int], object], frames: int) -> _Times:
    marks, host = [time.perf_counter()], time.thread_time()
    for frame in range(1, frames + 1):
        draw(frame)
        marks.append(time.perf_counter())
        if marks[-1] - marks[0] >= SECONDS:
            break
    done = len(marks) - 1
    return _Times(float(np.median(np.diff(marks))), (time.thread_time() - host) / done, done)


def _parts(rig: Rig, count: int) -> Measuring:
    parts, subject, began = Parts(count), f"{count:,} parts", time.perf_counter()
    nodes = [
        vsg.MatrixTransform(matrix, [vsg.VertexIndexDraw(positions, BOX_INDICES.copy(), BOX_NORMALS.copy())])
        for positions, matrix in zip(parts.positions, parts.matrices(), strict=True)
    ]
    scene, moving = vsg.Group(nodes), vsg.TransformSet(nodes)
    with vsg.Renderer(Parts.SIZE, Parts.SIZE, 1, BLACK, rig.wanted) as renderer:

        def draw(frame: int) -> vsg.Frame:
            camera = vsg.Camera.look_at(parts.eye(frame), (0, 0, 0), (0, 1, 0), FOV_Y, parts.near, parts.far)
            return renderer.render(scene, camera)

        def move_and_draw(frame: int) -> None:
            moving.matrices = parts.matrices(frame)
            draw(frame)

        first = draw(0).color
        yield Fact(subject, f"first picture: {(time.perf_counter() - began) * 1e3:.0f} ms")
        yield Finding("coverage off a half", abs(first[..., :3].any(axis=2).mean() - 0.5), 0.1)
        yield Fact(subject, f"camera moves: {_timed(draw, _FRAMES)}")
        yield Fact(subject, f"all parts move: {(times := _timed(move_and_draw, _FRAMES))}")
    return times.wall


def _worlds(rig: Rig, count: int) -> Measuring:
    robots = Robots(count)
    nodes = [
        vsg.MatrixTransform(
            None, [vsg.VertexIndexDraw(positions, indices, normals, material=vsg.Material(color))]
        )
        for (positions, indices, normals), color in zip(robots.meshes, robots.colors, strict=True)
    ]
    floor = vsg.VertexIndexDraw(Robots.FLOOR, [[0, 1, 2], [0, 2, 3]], [[0, 0, 1]] * 4)
    worlds = vsg.Worlds(vsg.Group([floor, *nodes]), count)
    states = [(robots.matrices(step), robots.eyes(step)) for step in range(_STEPS + 1)]
    with vsg.Renderer(Robots.SIZE, Robots.SIZE, 1, BLACK, rig.wanted) as renderer:

        def draw(step: int) -> vsg.Frames:
            matrices, eyes = states[step]
            worlds.set_matrices(nodes, matrices)
            cameras = vsg.Cameras.look_at(eyes, Robots.TARGET, (0, 0, 1), FOV_Y, Robots.NEAR, Robots.FAR)
            return renderer.render_views(worlds, cameras, ("color", "depth"))

        yield Finding("empty views", count - int(draw(0).depth.any(axis=(1, 2)).sum()))
        wall, host, steps = _timed(draw, _STEPS)
    figures = (
        f"{count / wall:,.0f} views a second, host {host / count * 1e6:.1f} us a view, over {steps} steps"
    )
    yield Fact(f"{count:,} worlds", figures)
    return wall


def _growing(
    measure: Callable[[Rig, int], Measuring], rig: Rig, counts: tuple[int, int]
) -> Iterator[Fact | Finding]:
    few, many = counts
    seconds = yield from measure(rig, few)
    if seconds * many / few < SECONDS:
        yield from measure(rig, many)
    else:
        yield Fact("Left out", f"{many:,} of them would be too slow on this device")


def time_parts(rig: Rig) -> Iterator[Fact | Finding]:
    return _growing(_parts, rig, PART_COUNTS)


def time_worlds(rig: Rig) -> Iterator[Fact | Finding]:
    return _growing(_worlds, rig, WORLD_COUNTS)


TIMINGS = Job("parts workload", time_parts), Job("worlds workload", time_worlds)
