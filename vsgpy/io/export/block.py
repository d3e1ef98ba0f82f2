"""Taking a block out of a scene: the pages that a box needs, at one level of detail, as a scene with no LOD.

Each page is trimmed as soon as it is read, so what is held is the result and a few pages more. Whether the result
will fit is judged early, by Knuth's estimate of a tree's size: a few random descents to a leaf, in which each
page stands for all that were passed over on the way. The pages that they read count as read.
"""

import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vsgpy.errors import Error, LoadError
from vsgpy.io.concurrency import AT_ONCE, concurrently
from vsgpy.io.export.output import Output, counted
from vsgpy.io.export.parts import POSES, report_extras
from vsgpy.io.export.pruning import NODE_BYTES, Page, Pruner
from vsgpy.io.export.region import Region
from vsgpy.io.export.shown import HIDDEN
from vsgpy.io.printable import plain
from vsgpy.io.references import DiskError, NetworkError
from vsgpy.scene import (
    LOD,
    Level,
    Model,
    Node,
    PagedLOD,
    VertexIndexDraw,
)
from vsgpy.scene.lod import read_page

_VOTES = 4  # descents that must agree on whether it fits
_SURELY = 2  # times the budget; an estimate under that is not trusted


class EmptyBoxError(ValueError):
    pass


class Choice(NamedTuple):
    """What `save` was asked for."""

    region: Region | None
    resolution: float | None
    memory_budget: int
    allow_holes: bool


def nodes_of(scene: Node) -> list[Node]:
    """Each once, even those that are hidden."""
    nodes, seen = [scene], {scene}
    for node in nodes:
        if children := node.children:
            nodes += (fresh := [child for child in dict.fromkeys(children) if child not in seen])
            seen.update(fresh)
    return nodes


def block_of(scene: Node, choice: Choice, output: Output) -> Node:
    """The scene itself, if all of it is wanted and it has no pages. It shares what it can with the scene."""
    nodes = nodes_of(scene)
    is_paged = any(level.source for node in nodes if isinstance(node, PagedLOD) for level in node.levels)
    has_choice = choice.resolution and any(isinstance(node, LOD) for node in nodes)
    if not (is_paged or has_choice or choice.region):
        return scene
    pruner = Pruner(scene, choice.region, choice.resolution)
    reader = _Reader(pruner, choice, output.progress)
    reader.read_all()
    block = Model(pruner.result())
    if not pruner.has_geometry and choice.region:
        raise EmptyBoxError("nothing of it lies in the box")
    block.up = scene.up
    if isinstance(scene, Model):
        block.name, block.cameras, block.facts = scene.name, scene.cameras, scene.facts
        block.georeference, block.unit = scene.georeference, scene.unit
    report_extras([node for node in nodes if isinstance(node, Model)], output, kept_cameras=block.cameras)
    if pruner.has_poses:
        output.left_out(POSES)
    if pruner.has_hidden:
        output.left_out(HIDDEN)
    if reader.failures:
        example = plain(str(reader.failures[0])).rstrip(".")
        tiles = counted(len(reader.failures), "tile")
        output.left_out(
            f"{tiles} that could not be loaded, so any coarser level is there instead ({example})"
        )
    return block


class _Reader:
    """Gives a pruner the scene, and then each page that it asks for."""

    def __init__(self, pruner: Pruner, choice: Choice, progress: Callable[[float], object]) -> None:
        self.failures: list[Exception] = []
        self._pruner, self._choice, self._progress = pruner, choice, progress
        self._waiting: list[Page] = []
        self._done = 0.0

    def read_all(self) -> None:
        self._waiting = self._shared_out(self._pruner.take_scene(), 1.0)
        self._refuse_if_far_too_large()
        while self._waiting:
            for found in self._opened([self._waiting.pop() for _ in self._waiting[:AT_ONCE]]):
                self._waiting += found

    def _refuse_if_far_too_large(self) -> None:
        chance, too_large, fitting = random.Random(0), list[float](), 0
        while self._waiting and fitting < _VOTES:
            estimate, odds = float(self._pruner.bytes), 1.0
            pages, self._waiting = self._waiting, []
            while pages:
                shares = [max(page.share, 1e-300) for page in pages]
                (number,) = chance.choices(range(len(pages)), shares)
                page, odds, before = (
                    pages.pop(number),
                    odds * sum(shares) / shares[number],
                    self._pruner.bytes,
                )
                self._waiting += pages
                (pages,) = self._opened([page])
                estimate += odds * (self._pruner.bytes - before)
            if estimate <= _SURELY * self._choice.memory_budget:
                fitting += 1
            elif len(too_large := [*too_large, estimate]) == _VOTES:
                raise self._too_large(f"roughly {_size(float(np.median(too_large)))}, which is more than")

    def _too_large(self, amount: str) -> Error:
        box = "a smaller box" if self._choice.region else "a box with box= or --box (or map_box=, --map-box)"
        return Error(
            f"it would take {amount} the {_size(self._choice.memory_budget)} of memory that a save may hold. "
            f"Choose {box}, or less detail with resolution= or --resolution; "
            "or allow more with memory_budget= or --memory-budget"
        )

    def _opened(self, pages: list[Page]) -> list[list[Page]]:
        """Takes what the pages hold. Returns the further pages of each."""
        further = []
        for page, content in zip(
            pages, concurrently(_read, pages, lambda: self._progress(self._done)), strict=True
        ):
            found = (
                self._pruner.take_page(page, content)
                if isinstance(content, Node)
                else self._stand_in(page, content)
            )
            further.append(self._shared_out(found, page.share))
            self._pruner.bytes += NODE_BYTES
            if self._pruner.bytes > self._choice.memory_budget:
                raise self._too_large("more than")
        return further

    def _shared_out(self, pages: list[Page], share: float) -> list[Page]:
        if not pages:
            self._done = min(self._done + share, 1.0)
            self._progress(self._done)
        return [page._replace(share=share / len(pages)) for page in pages]

    def _stand_in(self, page: Page, error: Exception) -> list[Page]:
        """A file that is missing or damaged will stay so. But after an outage, a later save may be whole."""
        level = page.coarser[-1] if page.coarser else None
        covers = level is not None and level.range[0] < level.range[1] and _holds_geometry(level)
        if not self._choice.allow_holes and (not covers or _is_of_the_machine(error)):
            raise LoadError(f"{error} Nothing was saved; allow_holes=True or --allow-holes saves the rest.")
        self.failures.append(error)
        if level is None:
            return []
        if level.source:
            return [page._replace(level=level, coarser=page.coarser[:-1])]
        return self._pruner.take_page(page, level)


def _read(page: Page, progress: Callable[[float], object]) -> Node | Exception:
    try:
        return read_page(page.level)
    except (MemoryError, Warning):  # a warning is raised only if the caller has asked for that
        raise
    except Error as error:
        return error
    except Exception as error:  # a user's function may raise anything
        return LoadError(plain(f"{page.level.source}: {type(error).__name__}: {error}."))


def _holds_geometry(level: Level) -> bool:
    return level.source is not None or any(
        isinstance(node, VertexIndexDraw | PagedLOD) for node in nodes_of(level)
    )


def _is_of_the_machine(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, NetworkError | DiskError):
        error = error.__context__
    return error is not None


def _size(count: float) -> str:
    power = min(max(int(np.log2(max(count, 1)) // 10), 1), 4)
    return f"{count / 1024**power:,.1f} {'KMGT'[power - 1]}iB"
