"""Walking a scene down to its finest levels, with only the pages on the way there in memory."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from vsgpy.io.concurrency import concurrently
from vsgpy.io.levels import levels_at
from vsgpy.ortho.part import Part, Place
from vsgpy.paging.failures import Failures
from vsgpy.scene import LOD, Level, MatrixTransform, Node, Switch, VertexIndexDraw
from vsgpy.scene.lod import read_page

_PAGES_AT_ONCE = 4


class Page(NamedTuple):
    """A level that is yet to load. The last of `coarser` stands in if it fails, and so on."""

    level: Level
    place: Place
    coarser: tuple[Level, ...]


def finest_parts(root: Node, failures: Failures) -> Iterator[Part]:
    """Every draw of the finest levels that load, in an order that depends on the scene alone."""
    waiting: list[Page] = []
    found = contents_of(root, Place(np.eye(4)))
    while True:
        for item in found:
            if isinstance(item, Part):
                yield item
            else:
                waiting.append(item)
        if not waiting:
            return
        found = opened([waiting.pop() for _ in waiting[:_PAGES_AT_ONCE]], failures)


def opened(pages: list[Page], failures: Failures) -> Iterator[Part | Page]:
    """What the pages hold, or what stands in for them."""
    for (level, place, coarser), content in zip(pages, concurrently(_read, pages), strict=True):
        if isinstance(content, Node):
            yield from contents_of(content, place)
            continue
        failures.add(str(level.source), content)
        if coarser and coarser[-1].source:
            yield Page(coarser[-1], place, coarser[:-1])
        elif coarser:
            yield from contents_of(coarser[-1], place)


def contents_of(root: Node, place: Place) -> Iterator[Part | Page]:
    """The triangles and points that a node holds at its finest, and the pages that hold the rest."""
    waiting = [(root, place)]
    while waiting:
        node, place = waiting.pop()
        place = _inside(node, place)
        children = node.children
        if isinstance(node, VertexIndexDraw):
            part = Part(node, place)
            is_left_out = node.topology == "lines" or part.material.shadow_catcher or place.state.annotation
            if node.primitive_count and not is_left_out:
                yield part
        elif isinstance(node, Switch):
            children = node.enabled_children
        elif isinstance(node, LOD):
            finest, place = levels_at(node), place._replace(lod=node)
            paged = [level for level in finest if level.source]
            for level in paged:
                before = node.levels[: node.levels.index(level)]
                coarser = () if before and before[-1] in finest else before
                yield Page(level, place._replace(share=place.share / len(paged)), coarser)
            children = tuple(level for level in finest if not level.source)
            place = place._replace(share=0.0) if paged else place
        if children:
            shared = place._replace(share=place.share / len(children))
            waiting += ((child, shared) for child in reversed(children))


def _inside(node: Node, place: Place) -> Place:
    if isinstance(node, MatrixTransform):
        place = place._replace(matrix=place.matrix @ node.matrix)
    return place._replace(state=place.state.at(node))


def _read(page: Page, progress: Callable[[float], object]) -> Node | Exception:
    try:
        return read_page(page.level)
    except MemoryError:
        raise
    except Exception as error:  # whatever is wrong with one tile, the rest must be mapped
        return error.with_traceback(None)
