"""Taking a block out of a scene: the pages that a box needs, at one level of detail, as a scene with no LOD.

Each page is trimmed as soon as it is read, so what is held is the result and a few pages more. Whether the result
will fit is judged early, by Knuth's estimate of a tree's size: a few random descents to a leaf, in which each
page stands for all that were passed over on the way. The pages that they read count as read.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vsgpy.errors import Error, LoadError
from vsgpy.io.concurrency import AT_ONCE, concurrently
from vsgpy.io.export.draws import posed, trimmed, with_instances
from vsgpy.io.export.output import Output, counted
from vsgpy.io.export.parts import POSES, report_extras
from vsgpy.io.export.region import Region
from vsgpy.io.export.shown import HIDDEN, PLAIN_STATE
from vsgpy.io.levels import levels_at
from vsgpy.io.printable import plain
from vsgpy.io.references import DiskError, NetworkError
from vsgpy.scene import (
    LOD,
    Group,
    IfcElement,
    Level,
    MatrixTransform,
    Model,
    Node,
    PagedLOD,
    StateGroup,
    Switch,
    VertexIndexDraw,
    Volume,
)
from vsgpy.scene.arrays import Array, corners_of
from vsgpy.scene.label import Labels
from vsgpy.scene.matrices import largest_scale, translate
from vsgpy.scene.sprites import Sprites

_VOTES = 4  # descents that must agree on whether it fits
_SURELY = 2  # times the budget; an estimate under that is not trusted
_NODE_BYTES = 2048
_STATE_SETTINGS = "material", "override_material", "shader", "cull", "depth_test", "wireframe", "point_scale"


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
    cutter = _Cutter(scene, choice, output.progress)
    block = Model(cutter.cut())
    if not cutter.has_geometry and choice.region:
        raise EmptyBoxError("nothing of it lies in the box")
    block.up = scene.up
    if isinstance(scene, Model):
        block.name, block.cameras, block.facts = scene.name, scene.cameras, scene.facts
        block.georeference, block.unit = scene.georeference, scene.unit
    report_extras([node for node in nodes if isinstance(node, Model)], output, kept_cameras=block.cameras)
    if cutter.has_poses:
        output.left_out(POSES)
    if cutter.has_hidden:
        output.left_out(HIDDEN)
    if cutter.failures:
        example = plain(str(cutter.failures[0])).rstrip(".")
        tiles = counted(len(cutter.failures), "tile")
        output.left_out(
            f"{tiles} that could not be loaded, so any coarser level is there instead ({example})"
        )
    return block


@dataclass(slots=True, eq=False)
class _Branch:
    """A group of the result. `shell` is the group with no children yet; None adds them to the parent."""

    shell: Group | None
    items: list["Node | _Branch"] = field(default_factory=list)
    built: list[Node] = field(default_factory=list)


class _Page(NamedTuple):
    """A level that is yet to be read. The last of `coarser` stands in if it fails, and so on."""

    level: Level
    coarser: tuple[Level, ...]
    branch: _Branch
    matrix: Array
    share: float = 1.0  # of the whole work


class _Cutter:
    def __init__(self, scene: Node, choice: Choice, progress: Callable[[float], object]) -> None:
        self.failures: list[Exception] = []
        self.has_geometry = self.has_poses = self.has_hidden = False
        self._scene, self._choice, self._progress = scene, choice, progress
        self._branches = [_Branch(None)]
        self._waiting: list[_Page] = []
        self._counted: set[object] = set()
        self._bytes, self._done = 0, 0.0

    def cut(self) -> list[Node]:
        self._waiting = self._shared_out(self._take(self._scene, self._branches[0], np.eye(4)), 1.0)
        self._bytes = 0  # what the scene itself holds is in memory already
        self._refuse_if_far_too_large()
        while self._waiting:
            for found in self._opened([self._waiting.pop() for _ in self._waiting[:AT_ONCE]]):
                self._waiting += found
        for branch in reversed(self._branches):
            for item in branch.items:
                branch.built += item.built if isinstance(item, _Branch) else [item]
            if branch.shell is not None and branch.built:
                for child in branch.built:
                    branch.shell.add(child)
                branch.built = [branch.shell]
        return self._branches[0].built

    def _refuse_if_far_too_large(self) -> None:
        chance, too_large, fitting = random.Random(0), list[float](), 0
        while self._waiting and fitting < _VOTES:
            estimate, odds = float(self._bytes), 1.0
            pages, self._waiting = self._waiting, []
            while pages:
                shares = [max(page.share, 1e-300) for page in pages]
                (number,) = chance.choices(range(len(pages)), shares)
                page, odds, before = pages.pop(number), odds * sum(shares) / shares[number], self._bytes
                self._waiting += pages
                (pages,) = self._opened([page])
                estimate += odds * (self._bytes - before)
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

    def _opened(self, pages: list[_Page]) -> list[list[_Page]]:
        """Takes what the pages hold. Returns the further pages of each."""
        further = []
        for page, content in zip(
            pages, concurrently(_read, pages, lambda: self._progress(self._done)), strict=True
        ):
            found = (
                self._take(content, page.branch, page.matrix)
                if isinstance(content, Node)
                else self._stand_in(page, content)
            )
            further.append(self._shared_out(found, page.share))
            self._bytes += _NODE_BYTES
            if self._bytes > self._choice.memory_budget:
                raise self._too_large("more than")
        return further

    def _shared_out(self, pages: list[_Page], share: float) -> list[_Page]:
        if not pages:
            self._done = min(self._done + share, 1.0)
            self._progress(self._done)
        return [page._replace(share=share / len(pages)) for page in pages]

    def _stand_in(self, page: _Page, error: Exception) -> list[_Page]:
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
        return self._take(level, page.branch, page.matrix)

    def _take(self, root: Node, branch: _Branch, matrix: Array) -> list[_Page]:
        """Adds what a node holds to a branch. Returns the pages that hold the rest."""
        pages, waiting = [], [(root, branch, matrix)]
        stills: dict[VertexIndexDraw, VertexIndexDraw] = {}
        while waiting:
            node, parent, matrix = waiting.pop()
            if isinstance(node, Labels | Sprites) or not isinstance(node, Group | VertexIndexDraw):
                parent.items.append(node)
                continue
            if isinstance(node, VertexIndexDraw):
                if node not in stills:
                    self.has_poses |= node.deformation is not None
                    stills[node] = trimmed(posed(node))
                self._add_draw(stills[node], parent, matrix)
                continue
            children = self._shown(node, matrix)
            branch = _Branch(
                _shell_of(node, "" if node is self._scene and isinstance(node, Model) else node.name)
            )
            parent.items.append(branch)
            self._branches.append(branch)
            if isinstance(node, MatrixTransform):
                matrix = matrix @ node.matrix
            for child in reversed(children):
                if isinstance(node, LOD) and isinstance(child, Level) and child.source:
                    before = node.levels[: node.levels.index(child)]
                    pages.append(
                        _Page(child, () if before and before[-1] in children else before, branch, matrix)
                    )
                else:
                    waiting.append((child, branch, matrix))
        return pages

    def _shown(self, group: Group, matrix: Array) -> list[Node]:
        if isinstance(group, Switch):
            shown = list(filter(group.is_enabled, group.children))
            self.has_hidden |= len(shown) < len(group.children)
            return shown
        if not isinstance(group, LOD):
            return list(group.children)
        region, is_bounded = self._choice.region, group.metric != "inside"
        if region and group.volume and is_bounded and not region.may_touch(group.volume, matrix):
            return []
        return [*levels_at(group, (self._choice.resolution or 0.0) / (largest_scale(matrix) or 1.0))]

    def _add_draw(self, draw: VertexIndexDraw, parent: _Branch, matrix: Array) -> None:
        region = self._choice.region
        kept = draw if region is None or not draw.primitive_count else _inside(draw, matrix, region)
        if kept is None or not kept.primitive_count:
            return
        parent.items.append(kept)
        self.has_geometry = True
        self._bytes += (
            _NODE_BYTES
            + 4 * (kept.index_count or 0)
            + (0 if kept.instances is None else kept.instances.nbytes)
        )
        sizes: dict[object, int] = {kept.vertices: kept.vertices.packed.nbytes + kept.fields.nbytes}
        for texture in filter(None, kept.material.textures if kept.material else ()):
            sizes[texture] = 4 * texture.size[0] * texture.size[1] + len(texture.jpeg or b"")
        self._bytes += sum(size for item, size in sizes.items() if item not in self._counted)
        self._counted.update(sizes)


def _inside(draw: VertexIndexDraw, matrix: Array, region: Region) -> VertexIndexDraw | None:
    """The primitives that touch the region; or of a draw with instances, the instances whose boxes do."""
    vertices = draw.vertices
    box = vertices.local_box() + vertices.origin
    if draw.instances is not None:
        matrices = matrix @ draw.instances
        kept = region.touched_by_hulls(corners_of(box) @ matrices[:, :3, :3].mT + matrices[:, None, :3, 3])
        return with_instances(draw, kept) if kept.any() else None
    if not region.may_touch(Volume.of_box(box), matrix):
        return None
    kept = region.touched_by(vertices.local_positions(), matrix @ translate(vertices.origin), draw.primitives)
    return draw if kept.all() else trimmed(draw, kept) if kept.any() else None


def _shell_of(group: Group, name: str) -> Group | None:
    if isinstance(group, IfcElement):
        shell: Group = IfcElement(group.matrix, name=name, guid=group.guid, ifc_class=group.ifc_class)
    elif isinstance(group, MatrixTransform):
        shell = MatrixTransform(group.matrix, name=name)
    elif isinstance(group, StateGroup):
        shell = StateGroup(name=name, **{setting: getattr(group, setting) for setting in _STATE_SETTINGS})
    elif name or PLAIN_STATE.at(group) is not PLAIN_STATE:
        shell = Group(name=name)
    else:
        return None
    shell.take_settings(group)
    return shell


def _read(page: _Page, progress: Callable[[float], object]) -> Node | Exception:
    assert page.level.source is not None
    try:
        content = page.level.source()
        if not isinstance(content, Node):
            raise TypeError(f"a page must be a Node, not {type(content).__name__}")
    except (MemoryError, Warning):  # a warning is raised only if the caller has asked for that
        raise
    except Error as error:
        return error
    except Exception as error:  # a user's function may raise anything
        return LoadError(plain(f"{page.level.source}: {type(error).__name__}: {error}."))
    return content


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
