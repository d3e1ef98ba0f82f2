"""Rebuilding a graph with only what shows in a region, at one level of detail. It reads no pages."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vsgpy.io.export.draws import posed, trimmed, with_instances
from vsgpy.io.export.region import Region
from vsgpy.io.export.shown import PLAIN_STATE
from vsgpy.io.levels import levels_at
from vsgpy.scene import (
    LOD,
    Group,
    IfcElement,
    Level,
    MatrixTransform,
    Model,
    Node,
    StateGroup,
    Switch,
    VertexIndexDraw,
    Volume,
)
from vsgpy.scene.arrays import Array, corners_of
from vsgpy.scene.label import Labels
from vsgpy.scene.matrices import largest_scale, translate
from vsgpy.scene.sprites import Sprites

NODE_BYTES = 2048

_STATE_SETTINGS = "material", "override_material", "shader", "cull", "depth_test", "wireframe", "point_scale"


@dataclass(slots=True, eq=False)
class _Branch:
    """A group of the result. `shell` is the group with no children yet; None adds them to the parent."""

    shell: Group | None
    items: list["Node | _Branch"] = field(default_factory=list)
    built: list[Node] = field(default_factory=list)


class Page(NamedTuple):
    """A level that is yet to be read. The last of `coarser` stands in if it fails, and so on."""

    level: Level
    coarser: tuple[Level, ...]
    branch: _Branch
    matrix: Array
    share: float = 1.0  # of the whole work


class Pruner:
    """bytes: an estimate of the memory that the result holds so far"""

    def __init__(self, scene: Node, region: Region | None, resolution: float | None) -> None:
        self.has_geometry = self.has_poses = self.has_hidden = False
        self.bytes = 0
        self._scene, self._region, self._resolution = scene, region, resolution
        self._branches = [_Branch(None)]
        self._counted: set[object] = set()

    def take_scene(self) -> list[Page]:
        pages = self._take(self._scene, self._branches[0], np.eye(4))
        self.bytes = 0  # what the scene itself holds is in memory already
        return pages

    def take_page(self, page: Page, content: Node) -> list[Page]:
        """Returns the pages that hold the rest of it."""
        return self._take(content, page.branch, page.matrix)

    def result(self) -> list[Node]:
        for branch in reversed(self._branches):
            for item in branch.items:
                branch.built += item.built if isinstance(item, _Branch) else [item]
            if branch.shell is not None and branch.built:
                for child in branch.built:
                    branch.shell.add(child)
                branch.built = [branch.shell]
        return self._branches[0].built

    def _take(self, root: Node, branch: _Branch, matrix: Array) -> list[Page]:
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
                        Page(child, () if before and before[-1] in children else before, branch, matrix)
                    )
                else:
                    waiting.append((child, branch, matrix))
        return pages

    def _shown(self, group: Group, matrix: Array) -> list[Node]:
        if isinstance(group, Switch):
            shown = list(group.enabled_children)
            self.has_hidden |= len(shown) < len(group.children)
            return shown
        if not isinstance(group, LOD):
            return list(group.children)
        region, is_bounded = self._region, group.metric != "inside"
        if region and group.volume and is_bounded and not region.may_touch(group.volume, matrix):
            return []
        return [*levels_at(group, (self._resolution or 0.0) / (largest_scale(matrix) or 1.0))]

    def _add_draw(self, draw: VertexIndexDraw, parent: _Branch, matrix: Array) -> None:
        region = self._region
        kept = draw if region is None or not draw.primitive_count else _inside(draw, matrix, region)
        if kept is None or not kept.primitive_count:
            return
        parent.items.append(kept)
        self.has_geometry = True
        self.bytes += (
            NODE_BYTES
            + 4 * (kept.index_count or 0)
            + (0 if kept.instances is None else kept.instances.nbytes)
        )
        sizes: dict[object, int] = {kept.vertices: kept.vertices.packed.nbytes + kept.fields.nbytes}
        for texture in filter(None, kept.material.textures if kept.material else ()):
            sizes[texture] = 4 * texture.size[0] * texture.size[1] + len(texture.jpeg or b"")
        self.bytes += sum(size for item, size in sizes.items() if item not in self._counted)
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
