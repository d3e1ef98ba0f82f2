"""Measuring one strategy on one scene."""

import gc
from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import median
from time import perf_counter
from typing import NamedTuple

from vsgpy.app import Viewer
from vsgpy.bench.workload import CAMERA, make_scene
from vsgpy.compile import MemoryOptions
from vsgpy.errors import OutOfMemoryError
from vsgpy.gpu.protocol import Device
from vsgpy.gpu.types import Array
from vsgpy.memory import MemoryBufferPools, PerObjectBuffers
from vsgpy.record import CommandGraph, Framebuffer, RecordAndSubmitTask
from vsgpy.record.task import Upload
from vsgpy.scene import Node, View

PICTURE_SIZE = 512
_TIMED_FRAMES = 3
_POOLS = {"pooled": MemoryBufferPools, "per-object": PerObjectBuffers}
_UPLOADS: tuple[Upload, ...] = ("deferred", "immediate")


class Strategy(NamedTuple):
    allocation: str
    upload: Upload

    def __str__(self) -> str:
        return f"{self.allocation}, {self.upload}"


STRATEGIES = tuple(Strategy(allocation, upload) for allocation in _POOLS for upload in _UPLOADS)


class Case(NamedTuple):
    meshes: int
    strategy: Strategy


@dataclass(frozen=True)
class Result:
    """With a `failure`, there are no figures."""

    device: str
    meshes: int
    allocation: str
    upload: Upload
    compile_ms: float | None = None  # Viewer.compile(), and the wait until its uploads are on the device
    frame_ms: float | None = None  # a later frame of the same scene, until its pixels are read back
    allocations: int | None = None  # those that compiling added: geometry, the staging ring, the draw table
    submits: int | None = None  # until the uploads are on the device
    reserved_bytes: int | None = None
    used_bytes: int | None = None
    failure: str | None = None


def cases(counts: Iterable[int]) -> list[Case]:
    return [Case(count, strategy) for count in counts for strategy in STRATEGIES]


def measure(device: Device, case: Case, repeats: int = 3) -> Result:
    """Times are the medians of `repeats` runs, each with a new scene and a new viewer."""
    if case.meshes < 1 or repeats < 1:
        raise ValueError(f"meshes and repeats must be at least 1, not {case.meshes} and {repeats}")
    try:
        runs = [run(device, case)[0] for _ in range(repeats)]
    except OutOfMemoryError as error:
        limit = device.info.limits.max_allocation_count
        past_limit = f"{limit:,} allocations" in str(error)
        failure = f"over the device's limit of {limit:,} allocations" if past_limit else "out of memory"
        return Result(device.info.name, case.meshes, *case.strategy, failure=failure)
    return replace(
        runs[0],
        compile_ms=median(result.compile_ms or 0 for result in runs),
        frame_ms=median(result.frame_ms or 0 for result in runs),
    )


def run(device: Device, case: Case) -> tuple[Result, Array]:
    """One run, and the picture that it drew."""
    scene, view = make_scene(case.meshes), View(make_scene(1), CAMERA)
    memory = MemoryOptions(buffer_pools=_POOLS[case.strategy.allocation])
    with Framebuffer(PICTURE_SIZE, PICTURE_SIZE, 1, device) as target:
        task = RecordAndSubmitTask(CommandGraph(target, view), upload=case.strategy.upload)
        with Viewer(task, memory=memory) as viewer:
            allocations = device.allocation_count
            _compile(viewer, view, view.scene)  # makes the pipeline, which no strategy affects
            _compile(viewer, view, Node())
            viewer.resources[device].settle()
            gc.collect()
            submits = device.submit_count
            compile_ms = _compile(viewer, view, scene)
            allocations, submits = device.allocation_count - allocations, device.submit_count - submits
            times, pictures = zip(*(_frame(viewer, target) for _ in range(1 + _TIMED_FRAMES)), strict=True)
            stats = viewer.stats
    result = Result(
        device.info.name,
        case.meshes,
        case.strategy.allocation,
        case.strategy.upload,
        compile_ms=compile_ms,
        frame_ms=median(times[1:]),
        allocations=allocations,
        submits=submits,
        reserved_bytes=stats.reserved_bytes,
        used_bytes=stats.used_bytes,
    )
    return result, pictures[-1]


def _compile(viewer: Viewer, view: View, scene: Node) -> float:
    view.scene = scene
    start = perf_counter()
    viewer.compile()
    for resources in viewer.resources.values():
        resources.transfer.finish()  # so that deferring an upload does not hide its cost
    return (perf_counter() - start) * 1000


def _frame(viewer: Viewer, target: Framebuffer) -> tuple[float, Array]:
    start = perf_counter()
    viewer.frame()
    picture = target.read()
    return (perf_counter() - start) * 1000, picture
