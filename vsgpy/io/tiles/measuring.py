"""A box for a tileset that gives only spheres, which are as high as they are wide."""

from vsgpy.errors import LoadError
from vsgpy.scene import Group, Node, PagedLOD, Volume
from vsgpy.scene.arrays import Array
from vsgpy.scene.summary import extent_along

_MOST_PAGES = 16


def with_bounds(root: Node, axes: Array) -> Node:
    """If only a sphere tells the root's extent, a root that has a box as well, along the rows of `axes`.

    Pages are read a generation at a time, until they hold contents or boxes, or would be too many.
    """
    if not (isinstance(root, PagedLOD) and _is_only_a_sphere(root)):
        return root
    measured: list[Node] = []
    spheres, pages_left = [root], _MOST_PAGES
    while spheres and (pages_left := pages_left - len(spheres)) >= 0:
        waiting, spheres = [node for sphere in spheres for node in _contents(sphere, measured)], []
        for node in waiting:
            if type(node) is Group:
                waiting += node.children
            elif isinstance(node, PagedLOD) and _is_only_a_sphere(node):
                spheres.append(node)
            else:
                measured.append(node)
    if (box := extent_along(axes, [*measured, *spheres])) is None:
        return root
    upright = Volume.of_box(box)
    bounds = Volume(upright.center @ axes, half_axes=upright.half_axes @ axes)
    return PagedLOD(root.levels, root.volume, root.metric, root.error, name=root.name, bounds=bounds)


def _is_only_a_sphere(lod: PagedLOD) -> bool:
    return lod.is_hollow and lod.volume is not None and lod.volume.radius > 0


def _contents(lod: PagedLOD, unread: list[Node]) -> list[Node]:
    """Of all its levels. If one cannot be read, the LOD joins `unread`, and the pager will report it."""
    try:
        return [level.source() if level.source else Group(level.children) for level in lod.levels]
    except LoadError:
        unread.append(lod)
        return []
