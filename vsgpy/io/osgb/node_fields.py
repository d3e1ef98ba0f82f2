"""The fields of nodes, and so of a whole file."""

import math
import os
from typing import Any

import numpy as np

from vsgpy.io.osgb import geometry_fields, state_fields, user_data
from vsgpy.io.osgb.objects import UNFINISHED, ClassReader, Objects, Unknown
from vsgpy.io.osgb.records import Detail, NodeRecord, Slot
from vsgpy.io.osgb.spheres import Sphere, enclosing, moved, sphere_of_points
from vsgpy.io.osgb.steps import Steps, run
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import Source
from vsgpy.scene.arrays import Array, all_finite
from vsgpy.scene.lod import Metric
from vsgpy.scene.matrices import rotate, scale, translate

MOST_PLACEMENTS = 2**20  # sharing lets a few hundred bytes describe a graph that no walk would finish

_GIVEN_CENTER, _UNION = 1, 2
_PIXEL_SIZE = 1
_NEVER_LOAD = 2
_ENDLESS = 1e29  # writers end the last range at 1e30, or at the largest float


def parse(source: Source) -> NodeRecord:
    objects = Objects(source, _CLASSES)
    root = run(objects.object())
    if not isinstance(root, NodeRecord):
        kind = f"a {quoted(root)}, which is not read" if isinstance(root, Unknown) else "not a node"
        raise source.error("", f"its root is {kind}", "Export it with groups, transforms and LODs only")
    objects.repairs.report(source)
    return root


def _node_part(objects: Objects, name: bytes) -> Steps[NodeRecord]:
    if objects.flag():
        objects.block()
        objects.skip(32)  # initial bound
    yield from objects.skip_references(4)
    objects.flag()
    hidden = objects.u32() == 0
    return NodeRecord(plain(name), hidden, (yield from objects.reference(dict)))


def _children(objects: Objects, count: int) -> Steps[list[NodeRecord]]:
    """One for each, even if it shows nothing, since a LOD matches them with its ranges by position."""
    children = []
    for _ in range(count):
        child = yield objects.object()
        if child is UNFINISHED:
            raise objects.error("a node is under itself")
        if isinstance(child, Unknown):
            objects.source.warn(f"loaded without its {quoted(child)} nodes", "Export it without them")
        children.append(child if isinstance(child, NodeRecord) else NodeRecord(hidden=True))
    return children


def _group_part(objects: Objects, name: bytes) -> Steps[NodeRecord]:
    node = yield from _node_part(objects, name)
    node.children = yield from _children(objects, objects.optional_list_length())
    return node


def _finished(objects: Objects, node: NodeRecord, center_mode: int = 0, given: Any = None) -> NodeRecord:
    """With its bound and size, which its children have by now. `given` is a LOD's own sphere."""
    node.placements += sum(child.placements for child in node.children)
    if node.placements > MOST_PLACEMENTS:
        raise objects.error(f"it places more than {MOST_PLACEMENTS:,} nodes", "Split it into smaller files")
    if node.matrix is not None and not all_finite(node.matrix):
        objects.repairs.count("transform")
        node.matrix, node.hidden = None, True
    if given is not None and not given.is_finite:
        objects.repairs.count("bound")
        given = None
    parts = [child.sphere for child in node.children]
    if node.mesh is not None:
        parts.append(sphere_of_points(node.mesh.positions))
    if given is None or center_mode not in (_GIVEN_CENTER, _UNION):
        sphere = enclosing(parts)
    elif given.radius <= 0:  # only a centre was given
        sphere = enclosing(parts, given.center)
    else:
        sphere = given if center_mode == _GIVEN_CENTER else enclosing([given, *parts], given.center)
    if sphere is not None and node.matrix is not None:
        sphere = moved(sphere, node.matrix)
    if sphere is not None and not sphere.is_finite:
        raise objects.error("its transforms make its bounds too large to hold")
    node.sphere = None if node.hidden else sphere
    return node


def _group(objects: Objects, name: bytes) -> Steps[NodeRecord]:
    return _finished(objects, (yield from _group_part(objects, name)))


def _matrix_transform(objects: Objects, name: bytes) -> Steps[NodeRecord]:
    node = yield from _group_part(objects, name)
    objects.skip(4)  # reference frame
    node.matrix = objects.matrix().copy()
    return _finished(objects, node)


def _plain_transform(objects: Objects, name: bytes) -> Steps[NodeRecord]:
    node = yield from _group_part(objects, name)
    objects.skip(4)
    return _finished(objects, node)


def _position_attitude_transform(objects: Objects, name: bytes) -> Steps[NodeRecord]:
    node = yield from _group_part(objects, name)
    objects.skip(4)
    numbers = objects.array("f8", 13)[:, 0]
    if not all_finite(numbers):
        node.matrix = np.full((4, 4), np.nan)
        return _finished(objects, node)
    position, attitude, factors, pivot = np.split(numbers, [3, 7, 10])
    with objects.source.blaming("a transform"):
        node.matrix = translate(position) @ _rotation(attitude) @ scale(factors) @ translate(-pivot)
    return _finished(objects, node)


def _rotation(quaternion: Array) -> Array:
    sine = math.hypot(*quaternion[:3])
    return rotate(math.degrees(2 * math.atan2(sine, quaternion[3])), quaternion[:3]) if sine else np.eye(4)


def _center_part(objects: Objects) -> tuple[int, Sphere | None]:
    mode = objects.u32()
    given = objects.unpack("<4d") if objects.flag() else None
    return mode, Sphere(given[:3], given[3]) if given else None


def _range_part(objects: Objects) -> tuple[Metric, list[tuple[float, float]]]:
    metric: Metric = "pixels" if objects.u32() == _PIXEL_SIZE else "distance"
    ranges = [objects.unpack("<2f") for _ in range(objects.optional_list_length())]
    return metric, [(low, math.inf if high > _ENDLESS else high) for low, high in ranges]


def _file_names(objects: Objects, count: int) -> list[str]:
    return [os.fsdecode(objects.text()) for _ in range(count)]


def _slots(ranges: list[tuple[float, float]], names: list[str], children: list[NodeRecord]) -> list[Slot]:
    """Without those that could never show."""
    inline = iter(children)
    padded = names + [""] * (len(ranges) - len(names))
    slots = [
        Slot(low, high, None if name else next(inline, None), name)
        for (low, high), name in zip(ranges, padded, strict=False)
    ]
    return [slot for slot in slots if slot.low < slot.high and (slot.child or slot.file_name)]


def _lod(objects: Objects, name: bytes) -> Steps[NodeRecord]:
    node = yield from _group_part(objects, name)
    center = _center_part(objects)
    metric, ranges = _range_part(objects)
    node.detail = Detail(metric, _slots(ranges, [], node.children))
    return _finished(objects, node, *center)


def _paged_lod(objects: Objects, name: bytes) -> Steps[NodeRecord]:
    node = yield from _node_part(objects, name)
    center = _center_part(objects)
    metric, ranges = _range_part(objects)
    database_path = os.fsdecode(objects.text()) if objects.flag() and objects.flag() else ""
    objects.skip(5)  # pinned children, paging disabled
    names = []
    if objects.flag():
        names = _file_names(objects, objects.list_length())
        objects.skip(8 * objects.list_length())  # priorities
    node.children = yield from _children(objects, objects.bare_list_length() if objects.flag() else 0)
    node.detail = Detail(metric, _slots(ranges, names, node.children), database_path)
    return _finished(objects, node, *center)


def _proxy_node(objects: Objects, name: bytes) -> Steps[NodeRecord]:
    """A group with a PagedLOD for each file, so that one which fails does not hide the others."""
    node = yield from _node_part(objects, name)
    names = _file_names(objects, objects.optional_list_length())
    node.children = yield from _children(objects, objects.bare_list_length() if objects.flag() else 0)
    database_path, load_mode = os.fsdecode(objects.text()), objects.u32()
    center = _center_part(objects)
    for file_name in filter(None, names if load_mode != _NEVER_LOAD else ()):
        detail = Detail("distance", [Slot(0, math.inf, None, file_name)], database_path)
        node.children.append(_finished(objects, NodeRecord(detail=detail), *center))
    return _finished(objects, node)


def _geometry(objects: Objects, name: bytes) -> Steps[NodeRecord]:
    version = objects.version
    node = (yield from _node_part(objects, name)) if version >= 154 else NodeRecord(plain(name))
    if version <= 155:
        node.state = (yield from objects.reference(dict)) or node.state
    if objects.flag():
        objects.block()
        objects.skip(48)  # initial box
    yield from objects.skip_references(2)
    objects.skip(3)  # display lists and buffers
    if version <= 155:
        yield from objects.skip_references(4)
    if version >= 142:
        node.hidden = objects.u32() == 0
    if version >= 145:
        objects.flag()
    node.mesh = yield from geometry_fields.read_mesh(objects)
    return _finished(objects, node)


_CLASSES: dict[bytes, ClassReader] = {
    b"osg::Node": _node_part,
    b"osg::Group": _group,
    b"osg::Geode": _group,
    b"osg::Transform": _plain_transform,
    b"osg::MatrixTransform": _matrix_transform,
    b"osg::PositionAttitudeTransform": _position_attitude_transform,
    b"osg::LOD": _lod,
    b"osg::PagedLOD": _paged_lod,
    b"osg::ProxyNode": _proxy_node,
    b"osg::Geometry": _geometry,
    **geometry_fields.CLASSES,
    **state_fields.CLASSES,
    **user_data.CLASSES,
}
