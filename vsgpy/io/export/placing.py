"""Where a file's origin lies in the scene."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.io import earth
from vsgpy.io.export.output import Output
from vsgpy.io.geo.georeference import MapReference
from vsgpy.io.geo.map_frame import MapFrame
from vsgpy.scene import Group, MatrixTransform, Model, Node, summarize, translate
from vsgpy.scene.arrays import Array, vector3
from vsgpy.scene.node import Z_UP
from vsgpy.scene.summary import extent_along

Origin = Literal["auto", "keep", "centre"] | ArrayLike


def checked_origin(origin: Origin) -> Array | str:
    if not isinstance(origin, str):
        return vector3(origin, "origin")
    if origin not in ("auto", "keep", "centre"):
        raise ValueError(f'origin must be "auto", "keep", "centre" or a point, not {origin!r}')
    return origin


def model_of(scene: Node) -> Model | None:
    """The first that is under no transform, and so has the scene's coordinates; a georeferenced one if any is."""
    groups, seen, models = [scene], {scene}, []
    for group in groups:
        if isinstance(group, Model):
            models.append(group)
        if not isinstance(group, Model | MatrixTransform):
            below = dict.fromkeys(child for child in group.children if isinstance(child, Group))
            groups += (child for child in below if child not in seen)
            seen.update(below)
    return max(models, key=lambda model: model.georeference is not None, default=None)


def placed(scene: Node, origin: Array | str, source: Model | None, output: Output) -> Node:
    """The scene, or a model that holds it and whose origin is that point. On the globe, that model is upright.

    source: the model whose georeference holds for the scene
    """
    reference = source.georeference if source and isinstance(source.georeference, MapReference) else None
    is_on_globe = reference is not None and reference.space.is_earth_centred
    if isinstance(origin, str):
        extent = summarize(scene).extent if origin == "centre" or (origin == "auto" and is_on_globe) else None
        # Much of the Earth has its centre far underground, and no one way up.
        if extent is None or (is_on_globe and np.linalg.norm(extent.mean(axis=0)) < earth.RADIUS / 2):
            if reference is not None:
                _note_system(reference.space, output)
            return scene
        origin = _upright_centre(scene, extent.mean(axis=0)) if is_on_globe else extent.mean(axis=0)
    model, output.frame = Model(name=scene.name), translate(origin)
    model.up, model.unit, model.facts = (
        scene.up,
        source.unit if source else None,
        source.facts if source else {},
    )
    if reference is None:
        output.notes.append("The origin is at x {!r}, y {!r}, z {!r} of the scene".format(*origin.tolist()))
    elif is_on_globe:
        longitude, latitude, height = map(float, earth.geodetic(origin + reference.space.origin))
        output.frame[:3, :3], model.up = earth.east_north_up(longitude, latitude), Z_UP
        plane = MapFrame(f"ENU:{math.degrees(latitude)!r},{math.degrees(longitude)!r}", (0.0, 0.0, height))
        model.georeference = MapReference(plane, None)
        place = model.georeference.describe(np.zeros(3))
        output.left_out(f"its place on the globe: it stands upright, with its origin at {place}")
        output.notes.append(f"x is east and y is north, from {place}")
    else:
        space = replace(reference.space, origin=tuple((origin + reference.space.origin).tolist()))
        model.georeference = replace(reference, space=space)
        _note_system(space, output)
    inverse = np.eye(4)
    inverse[:3, :3] = output.frame[:3, :3].T
    model.add(MatrixTransform(inverse @ translate(-origin), [scene]))
    return model


def _upright_centre(scene: Node, near: Array) -> Array:
    """That of its box along east, north and up."""
    axes = earth.axes_at(near)
    extent = extent_along(axes.T, [scene])
    return near if extent is None else axes @ extent.mean(axis=0)


def _note_system(space: MapFrame, output: Output) -> None:
    start = (
        ", measured from x {:.15g}, y {:.15g}, z {:.15g}".format(*space.origin) if any(space.origin) else ""
    )
    if start or not space.why_local:
        output.reference_system = space.label + start
        output.notes.append(f"The reference system is {output.reference_system}")
