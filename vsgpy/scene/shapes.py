"""Ready-made draws: solids, a plane, arrows, axes and a camera's frustum.

Solids are closed and wound outwards. Every shape is placed in double precision, so map coordinates are exact.
"""

import math
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, nonzero_vector3, real_array, unit, vector3
from vsgpy.scene.camera import Camera, Size
from vsgpy.scene.distortion import Distortion
from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.material import Material
from vsgpy.scene.node import Y_UP
from vsgpy.scene.pose import TO_OPENCV
from vsgpy.scene.shape_meshes import (
    SEGMENTS,
    Mesh,
    arrow_mesh,
    box_mesh,
    capsule_mesh,
    cone_mesh,
    cylinder_mesh,
    joined,
    plane_mesh,
)
from vsgpy.scene.viewpoints import picture_up, upright_axes

_ORIGIN = (0.0, 0.0, 0.0)
_SMALLEST, _LARGEST, _MOST_SEGMENTS = 1e-30, 1e30, 1024
_ARROW_SEGMENTS = 24
_AXIS_COLORS = np.array([(230, 60, 60), (70, 190, 70), (60, 110, 240)], np.uint8)
_FRUSTUM_COLOR, _LINE_WIDTH = (1.0, 0.6, 0.1), 2.0
_UP_MARK = np.array([(0.42, 0.14), (0.5, 0), (0.58, 0.14)])  # as shares of the picture, from its top left


class ShapeOptions(TypedDict, total=False):
    """The keyword arguments that every shape takes.

    color: short for `material=Material(color)`. Give a colour or a material, not both
    material, instances, instance_colors, name: as for a VertexIndexDraw
    annotation: as for a Node
    """

    color: ArrayLike | None
    material: Material | None
    instances: ArrayLike | None
    instance_colors: ArrayLike | None
    annotation: bool | None
    name: str


def box(
    size: ArrayLike = 1.0,
    center: ArrayLike = _ORIGIN,
    *,
    up: ArrayLike = Y_UP,
    **options: Unpack[ShapeOptions],
) -> VertexIndexDraw:
    """Return a box whose sides lie along the axes.

    size: one length, or the lengths along X, Y and Z
    up: the axis along which a texture stands upright on the four sides
    """
    if np.count_nonzero(upward := vector3(up, "up")) != 1:
        raise ValueError(f"up must lie along X, Y or Z, not {upward.tolist()}; a MatrixTransform turns a box")
    turn = _rotation_to(upward, "up")
    mesh = box_mesh(np.abs(turn) @ _lengths(size, "size", 3))
    return _shape(mesh.placed(turn, vector3(center, "center")), options)


def plane(
    size: ArrayLike = 1.0,
    center: ArrayLike = _ORIGIN,
    *,
    normal: ArrayLike = Y_UP,
    up: ArrayLike = Y_UP,
    **options: Unpack[ShapeOptions],
) -> VertexIndexDraw:
    """Return a rectangle that faces along `normal`. To show from behind, it needs a `double_sided` material.

    size: one length, or its width and height
    up: its height, and the top of a texture, point as near to this as they can. On a floor, they point to the back
    """
    mesh = plane_mesh(_lengths(size, "size", 2)).placed(_facing(normal, up), vector3(center, "center"))
    return _shape(mesh, options)


def sphere(
    radius: float = 1.0,
    center: ArrayLike = _ORIGIN,
    *,
    axis: ArrayLike = Y_UP,
    segments: int = SEGMENTS,
    **options: Unpack[ShapeOptions],
) -> VertexIndexDraw:
    """Return a sphere.

    axis: points to the pole that has the top row of a texture
    segments: how many faces go round it, from 3 to 1024
    """
    mesh = capsule_mesh(_length(radius, "radius"), 0.0, _segments(segments))
    return _shape(mesh.placed(_rotation_to(axis, "axis"), vector3(center, "center")), options)


def cylinder(
    radius: float = 0.5,
    height: float | None = None,
    center: ArrayLike | None = None,
    *,
    axis: ArrayLike | None = None,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    segments: int = SEGMENTS,
    **options: Unpack[ShapeOptions],
) -> VertexIndexDraw:
    """Return a cylinder with closed ends. Give `height`, `center` and `axis`, or else `start` and `end`.

    height, center, axis: by default 1, the origin and +Y
    start, end: the centres of its two ends
    segments: how many faces go round it, from 3 to 1024
    """
    height, turn, middle = _stance(height, center, axis, start, end)
    mesh = cylinder_mesh(_length(radius, "radius"), _length(height, "height"), _segments(segments))
    return _shape(mesh.with_planar_caps().placed(turn, middle), options)


def cone(
    radius: float = 0.5,
    height: float | None = None,
    center: ArrayLike | None = None,
    *,
    axis: ArrayLike | None = None,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    segments: int = SEGMENTS,
    **options: Unpack[ShapeOptions],
) -> VertexIndexDraw:
    """Return a cone with a closed base. Its arguments are those of `cylinder`.

    It points along `axis`, or has its base at `start` and its tip at `end`.
    """
    height, turn, middle = _stance(height, center, axis, start, end)
    mesh = cone_mesh(_length(radius, "radius"), _length(height, "height"), _segments(segments))
    return _shape(mesh.with_planar_caps().placed(turn, middle), options)


def capsule(
    radius: float = 0.5,
    height: float | None = None,
    center: ArrayLike | None = None,
    *,
    axis: ArrayLike | None = None,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    segments: int = SEGMENTS,
    **options: Unpack[ShapeOptions],
) -> VertexIndexDraw:
    """Return a `cylinder` with a half sphere added at each end. `height` leaves those out, and may be 0."""
    height, turn, middle = _stance(height, center, axis, start, end)
    straight = 0.0 if np.array_equal(height, 0) else _length(height, "height")
    mesh = capsule_mesh(_length(radius, "radius"), straight, _segments(segments))
    return _shape(mesh.placed(turn, middle), options)


def arrow(
    start: ArrayLike = _ORIGIN,
    end: ArrayLike = Y_UP,
    *,
    radius: float | None = None,
    head_radius: float | None = None,
    head_length: float | None = None,
    segments: int = _ARROW_SEGMENTS,
    **options: Unpack[ShapeOptions],
) -> VertexIndexDraw:
    """Return an arrow from `start` to its tip at `end`, as one solid.

    radius: of the shaft; by default a fortieth of the length
    head_radius: by default 2.5 times `radius`
    head_length: by default 3 times `head_radius`, but at most half the length
    """
    return _shape(_arrow(start, end, radius, head_radius, head_length, segments), options)


def axes(
    length: float = 1.0,
    origin: ArrayLike = _ORIGIN,
    *,
    radius: float | None = None,
    **options: Unpack[ShapeOptions],
) -> VertexIndexDraw:
    """Return three unlit arrows along X, Y and Z, in red, green and blue. By default it is an annotation.

    radius: of each shaft, as for `arrow`
    """
    ends, start = _length(length, "length") * np.eye(3), vector3(origin, "origin")
    mesh = joined([_arrow(_ORIGIN, end, radius, None, None, _ARROW_SEGMENTS) for end in ends])
    draw = _shape(mesh.placed(np.eye(3), start), {"annotation": True, **options}, Material(unlit=True))
    draw.colors = _AXIS_COLORS.repeat(len(mesh.positions) // 3, axis=0)
    return draw


def frustum(
    camera: Camera,
    size: Size | float | None = None,
    depth: float | None = None,
    **options: Unpack[ShapeOptions],
) -> VertexIndexDraw:
    """Return lines that outline what a camera sees, with a mark at the top of its picture.

    By default it is an annotation.

    size: the picture's (width, height), which is required for a camera that has a K. For other cameras, the width
        over the height is enough, and the default is the camera's `aspect`, or 4 / 3
    depth: how far the lines reach along the view, or from the eye for a fisheye; by default `camera.far`, or 1
    """
    if not isinstance(camera, Camera):
        raise TypeError(f"camera must be a Camera, not {type(camera).__name__}")
    picture = _picture_size(camera, size)
    far = _length((camera.far or 1.0) if depth is None else depth, "depth")
    near = camera.near if camera.near is not None and camera.near < far else 0.0
    steps = 1 if camera.distortion is None else 16  # a real lens bends the picture's sides
    corners, along = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]), np.arange(4 * steps)
    border = np.column_stack([np.interp(along / steps, range(5), each) for each in corners.T])
    outer, inner, apex = (_seen_at(camera, picture, border, each) for each in (far, near, min(near, 0.0)))
    mark = _seen_at(camera, picture, _UP_MARK, far)
    lines = [(apex[::steps], outer[::steps]), (outer, np.roll(outer, 1, axis=0)), (mark[:2], mark[1:])]
    if near or camera.is_orthographic:
        lines.append((inner, np.roll(inner, 1, axis=0)))
    ends = np.concatenate([np.stack(pair, axis=1) for pair in lines]).reshape(-1, 3)
    draw = VertexIndexDraw(ends, topology="lines")
    tint = _FRUSTUM_COLOR if options.get("instance_colors") is None else (1, 1, 1)
    return _dressed(draw, Material(tint, unlit=True, line_width=_LINE_WIDTH), {"annotation": True, **options})


def _picture_size(camera: Camera, size: Size | float | None) -> Array:
    if size is not None and np.ndim(size):
        return _lengths(size, "size", 2)
    if camera.K is not None:
        raise ValueError("size must be the picture's (width, height), since this camera's K is in pixels")
    return np.array([_length((camera.aspect or 4 / 3) if size is None else size, "size"), 1.0])


def _seen_at(camera: Camera, picture: Array, shares: Array, depth: float) -> Array:
    """The points at that depth behind (n, 2) places in the picture, which runs from 0 to 1 each way."""
    pixels, size = shares * picture - 0.5, tuple(picture.tolist())
    if camera.distortion is None:
        return camera.unproject(pixels, np.full(len(pixels), depth), size)
    # `unproject` has no answer where the picture goes past the lens's reach. The outline then follows that reach.
    lens = camera.intrinsics(size)
    across = (pixels - lens[:2, 2]) @ np.linalg.inv(lens[:2, :2]).T
    bending = Distortion.of(camera.distortion, camera.fisheye)
    rays, is_exact = bending.rays(*across.T)
    radial, _ = bending._replace(tangential=np.zeros(2)).rays(*across.T)
    points: Array = camera.eye + depth * np.where(is_exact[:, None], rays, radial) @ (
        camera.rotation * TO_OPENCV
    )
    return points


def _arrow(
    start: ArrayLike,
    end: ArrayLike,
    radius: float | None,
    head_radius: float | None,
    head_length: float | None,
    segments: int,
) -> Mesh:
    length, turn, middle = _stance(None, None, None, start, end)
    radius = length / 40 if radius is None else _length(radius, "radius")
    head_radius = 2.5 * radius if head_radius is None else _length(head_radius, "head_radius")
    head_length = (
        min(3 * head_radius, length / 2) if head_length is None else _length(head_length, "head_length")
    )
    if head_radius <= radius:
        raise ValueError(
            f"head_radius must be more than the shaft's radius of {radius:g}, not {head_radius:g}"
        )
    if head_length >= length:
        raise ValueError(
            f"head_length must be less than the arrow's length of {length:g}, not {head_length:g}"
        )
    return arrow_mesh(length, radius, head_radius, head_length, _segments(segments)).placed(turn, middle)


def _shape(mesh: Mesh, options: ShapeOptions, usual: Material | None = None) -> VertexIndexDraw:
    return _dressed(VertexIndexDraw(*mesh), usual, options)


def _dressed(draw: VertexIndexDraw, usual: Material | None, options: ShapeOptions) -> VertexIndexDraw:
    """`usual` is a new material, for when the options have none."""
    if unknown := options.keys() - ShapeOptions.__optional_keys__:
        raise TypeError(f"this shape has no argument named {min(unknown)!r}")
    material = options.get("material")
    if (color := options.get("color")) is not None:
        if material is not None:
            raise ValueError("give color or material, not both")
        usual = usual or Material()
        usual.color = color
    draw.material = usual if material is None else material
    for name in "instances", "instance_colors", "annotation", "name":
        if (value := options.get(name)) is not None:
            setattr(draw, name, value)
    return draw


def _stance(
    height: float | None,
    center: ArrayLike | None,
    axis: ArrayLike | None,
    start: ArrayLike | None,
    end: ArrayLike | None,
) -> tuple[float, Array, Array]:
    """The height, rotation and centre of a round shape, whichever way they were given."""
    if start is None and end is None:
        turn = _rotation_to(Y_UP if axis is None else axis, "axis")
        return (
            1.0 if height is None else height,
            turn,
            vector3(_ORIGIN if center is None else center, "center"),
        )
    if start is None or end is None or not (height is None and center is None and axis is None):
        raise ValueError("give both start and end, and then no height, center or axis")
    first, last = vector3(start, "start"), vector3(end, "end")
    if (first == last).all():
        raise ValueError(f"start and end must differ, but both are {first.tolist()}")
    length = _length(math.dist(first, last), "the distance from start to end")
    return length, _rotation_to(last - first, "end"), first / 2 + last / 2


def _rotation_to(direction: ArrayLike, name: str) -> Array:
    """Rows for a mesh's X, Y and Z, of which the last is that direction."""
    vector = nonzero_vector3(direction, name)
    right, up, front = upright_axes(vector / np.abs(vector).max())
    return np.array([right, -front, up])


def _facing(normal: ArrayLike, up: ArrayLike) -> Array:
    """Rows of right, up and the normal."""
    facing = _rotation_to(normal, "normal")[2]
    top = picture_up(facing, _rotation_to(up, "up")[2])
    right = unit(np.cross(top, facing))
    return np.array([right, np.cross(facing, right), facing])


def _lengths(value: ArrayLike, name: str, count: int) -> Array:
    lengths = real_array(value, name).astype(np.float64)
    if lengths.shape not in ((), (count,)):
        wanted = "one number" if count == 1 else f"one number or {count}"
        raise ValueError(f"{name} must be {wanted}, not an array of shape {lengths.shape}")
    if not ((lengths >= _SMALLEST) & (lengths <= _LARGEST)).all():
        raise ValueError(
            f"{name} must be positive, from {_SMALLEST:g} to {_LARGEST:g}, not {lengths.tolist()}"
        )
    return np.broadcast_to(lengths, count)


def _length(value: ArrayLike, name: str) -> float:
    return float(_lengths(value, name, 1)[0])


def _segments(count: int) -> int:
    if not isinstance(count, int | np.integer) or not 3 <= count <= _MOST_SEGMENTS:
        raise ValueError(f"segments must be a whole number from 3 to {_MOST_SEGMENTS}, not {count!r}")
    return int(count)
