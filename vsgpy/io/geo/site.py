"""One frame for several files.

Surveys, tilesets and most scans name their systems, and are the landmarks. Any other file is taken to be in whichever
of the landmarks' coordinates puts it beside one of them. The first file does not move. Files that name
unlike units are scaled to the first one's, or to the landmarks'. A building that says where it is on a map goes there.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.geo.conversion import Conversion, ConversionError
from vsgpy.io.geo.georeference import MapReference
from vsgpy.io.geo.map_conversion import map_conversion_of
from vsgpy.io.geo.map_frame import EARTH, Y_UP_TO_Z_UP, MapFrame, saved_frame
from vsgpy.io.geo.warping import SMALL_RADIUS, bend, sphere_round, warped
from vsgpy.io.printable import plain, quoted, without_secrets
from vsgpy.scene import (
    Camera,
    IfcElement,
    MatrixTransform,
    Model,
    Node,
    PointCloud,
    Unit,
    scale,
    summarize,
)
from vsgpy.scene.arrays import Array
from vsgpy.scene.node import Y_UP
from vsgpy.scene.units import METRE

NEARBY = 100_000.0  # coordinates that miss a landmark by more than this are not in its system

_WIDEST_MAP = 500_000.0  # the radius beyond which a tileset is a globe, which no map grid can hold
_ZERO = (0.0, 0.0, 0.0)


class File:
    """A model, and its path or URL for messages. `reference` is None unless it says what its coordinates are.

    extent: its (2, 3) box, for a model that is being drawn, and so must not be walked on another thread
    """

    def __init__(self, path: str, model: Model, extent: Array | None = None) -> None:
        self.name, self.model, self._extent = plain(without_secrets(path)), model, extent
        self.map_conversion = map_conversion_of(model)
        self.reference: MapReference | None = None
        if isinstance(found := model.georeference, MapReference) and (
            found.space.system or any(found.space.origin)
        ):
            self.reference = found

    @cached_property
    def sphere(self) -> tuple[Array, float]:
        box = summarize(self.model).extent if self._extent is None else self._extent
        return (np.zeros(3), 0.0) if box is None else sphere_round(box)


class _Reading(NamedTuple):
    """One thing that the coordinates of a file with no system may be, and where a landmark lies in them."""

    frame: MapFrame
    centre: Array
    landmark: File
    y_is_up: bool = False


class Site:
    """Call `survey` with the files that arrive together, and then `place` for each.

    reference: of the common frame; None until there is a landmark, and fixed from then on
    """

    def __init__(self) -> None:
        self.reference: MapReference | None = None
        self._files: list[File] = []
        self._landmarks: list[File] = []
        self._base: File | None = None  # the landmark whose system the common frame has
        self._first_is_shown = False

    @property
    def facts(self) -> dict[str, object]:
        if self.reference is None or self._base is None:
            return {}
        system = self._base.model.facts.get("reference_system", self.reference.space.label)
        return {"reference_system": system, "origin": list(self.reference.space.origin)}

    @property
    def up(self) -> tuple[float, ...] | None:
        """Of the terrain, if there is any."""
        terrain = self._base or next((file for file in self._files if file.model.georeference), None)
        if terrain is None:
            return None
        if self.reference is None or terrain.reference in (None, self.reference):
            return terrain.model.up
        return tuple(self.reference.up_at(self._base_centre_in(self.reference.space)).tolist())

    def start_from(self, shown: File) -> None:
        """Take what is already being shown as the first file."""
        self._first_is_shown = True
        self.survey([shown])

    def survey(self, files: Sequence[File]) -> None:
        self._files += files
        self._landmarks += [file for file in files if file.reference]
        if self.reference is None and self._landmarks:
            self._choose_frame()

    def place(self, file: File) -> Model:
        """Its model in the common frame. The model itself may be changed. Raises LoadError."""
        file = self._in_common_unit(file)
        if self.reference is None or self._base is None:
            return file.model
        if file.reference is not None:
            frame, y_is_up = file.reference.space, False
        elif (reading := self._reading_of(file)) is not None:
            frame, y_is_up = reading.frame, reading.y_is_up
        elif np.linalg.norm(file.sphere[0]) - file.sphere[1] < NEARBY:
            frame, y_is_up = self.reference.space, False
        else:
            named = file.map_conversion and file.map_conversion.frame.system
            claim = f"it names {quoted(named)}" if named else "it names no system"
            raise self._refusal(file, f"{claim}, and in that one it would lie far away")
        try:
            return self._moved(file, Conversion(frame, self.reference.space), y_is_up)
        except ConversionError as error:
            if file in self._landmarks and file is not self._base:
                self._landmarks.remove(file)  # it tells nothing about later files
            raise self._refusal(file, f"it is in {_system_of(frame)}, and {error}", error.remedy) from None

    def _in_common_unit(self, file: File) -> File:
        model = file.model
        if model.georeference is not None or (own := model.unit) is None:
            return file
        if not self._landmarks:
            unscaled_first = sorted(self._files, key=lambda each: each.model.georeference is None)
            common = next(filter(None, (each.model.unit for each in unscaled_first)), own)
        elif own == METRE and not _is_building(model):
            return file  # glTF and COLLADA are said to be in metres even when they hold a map's feet
        else:
            stated = file.map_conversion and MapReference(file.map_conversion.frame, None).unit
            common = stated or self._landmarks[0].model.unit or METRE
        matrix = scale(own.metres / common.metres) @ self._onto_the_map(file)
        if np.array_equal(matrix, np.eye(4)):
            return file
        scaled = _standing_for(model, [MatrixTransform(matrix, [model])])
        scaled.unit, scaled.cameras = Unit(common.name, common.metres), _moved_cameras(model, matrix)
        return File(file.name, scaled)

    def _onto_the_map(self, file: File) -> Array:
        """For a building; or with no landmark, to its place beside the first building on that map."""
        if (own := file.map_conversion) is None:
            return np.eye(4)
        if self._landmarks:
            return own.matrix
        known = filter(None, (each.map_conversion for each in self._files))
        first = next((each for each in known if each.frame == own.frame), own)
        if np.array_equal(first.matrix, own.matrix):
            return np.eye(4)
        beside: Array = np.linalg.solve(first.matrix, own.matrix)
        return beside if np.linalg.norm(beside[:3, 3]) < NEARBY else np.eye(4)  # many are left at zero

    def _choose_frame(self) -> None:
        first = self._files[0] if self._first_is_shown else self._in_common_unit(self._files[0])
        reading = None if first.reference else self._reading_of(first)
        self._base = self._landmarks[0] if reading is None else reading.landmark
        self.reference = reference = self._base.reference
        assert reference is not None
        asked_for_earth = reference.native not in (None, reference.space) and reference.space == EARTH
        if reading is not None and (self._first_is_shown or not asked_for_earth):
            self.reference = replace(reference, space=reading.frame)

    def _reading_of(self, file: File) -> _Reading | None:
        """The likeliest of those that put it near a landmark, unless it was saved with its own."""
        centre, radius = file.sphere
        if (frame := saved_frame(file.model)) is not None:
            return _Reading(frame, centre, self._landmarks[0], y_is_up=True)
        readings = [*self._readings(), *self._stated_readings(file)]
        turned = [each._replace(y_is_up=True) for each in readings] if file.model.up == Y_UP else []
        for choices, place in (readings, centre), (turned, Y_UP_TO_Z_UP[:3, :3] @ centre):
            distances = [float(np.linalg.norm(each.centre - place)) for each in choices]
            near = [
                (distance, number)
                for number, (distance, each) in enumerate(zip(distances, choices, strict=True))
                if distance - radius - each.landmark.sphere[1] < NEARBY
            ]
            if near:
                return choices[min(near)[1]]
        return None

    def _readings(self) -> Iterator[_Reading]:
        """The first survey's own coordinates, which start from its origin; then each landmark's system."""
        has_own = False
        for landmark in self._landmarks:
            assert landmark.reference is not None
            space, native = landmark.reference.space, landmark.reference.native
            for frame in dict.fromkeys(filter(None, (space, native))):
                centre = Conversion(space, frame)(landmark.sphere[0])
                if not has_own and frame != EARTH and (any(frame.origin) or frame.tangent_point):
                    has_own = True
                    yield _Reading(frame, centre, landmark)
                yield _Reading(replace(frame, origin=_ZERO), centre + frame.origin, landmark)

    def _stated_readings(self, file: File) -> Iterator[_Reading]:
        if file.map_conversion is not None and not (frame := file.map_conversion.frame).why_local:
            for landmark in self._landmarks:
                assert landmark.reference is not None
                with suppress(ConversionError):
                    yield _Reading(
                        frame, Conversion(landmark.reference.space, frame)(landmark.sphere[0]), landmark
                    )

    def _moved(self, file: File, conversion: Conversion, y_is_up: bool) -> Model:
        model, (centre, radius) = file.model, file.sphere
        turn = Y_UP_TO_Z_UP if y_is_up else np.eye(4)
        if conversion.start == conversion.end and not y_is_up:
            if model.georeference in (None, self.reference):
                return model
            return self._holding(model, [model])
        if (matrix := conversion.exact_matrix) is None:
            if radius > _WIDEST_MAP:
                matrix = conversion.matrix_at(self._base_centre_in(conversion.start), SMALL_RADIUS)
            elif model.georeference is not None or (_is_scan(model) and not y_is_up):
                conversion(centre)  # so that a system that cannot be converted is refused now
                return self._holding(model, [warped(child, conversion) for child in model.children])
            else:
                matrix = conversion.matrix_at(turn[:3, :3] @ centre, radius)
                if radius > SMALL_RADIUS:
                    bend(MatrixTransform(turn, [model]), conversion, matrix)
        placed = self._holding(model, [MatrixTransform(matrix @ turn, [model])])
        placed.cameras = _moved_cameras(model, matrix @ turn)
        return placed

    def _base_centre_in(self, frame: MapFrame) -> Array:
        assert self._base is not None and self._base.reference is not None
        return Conversion(self._base.reference.space, frame)(self._base.sphere[0])

    def _holding(self, model: Model, children: list[Node]) -> Model:
        placed = _standing_for(model, children)
        placed.up, placed.georeference = self.up or model.up, self.reference
        return placed

    def _refusal(self, file: File, cause: str, remedy: str = "") -> LoadError:
        assert self._base is not None and self._base.reference is not None
        base = self._base.reference.native or self._base.reference.space
        beside = f"it cannot be placed beside {self._base.name}, which is in {_system_of(base)}"
        return LoadError(
            f"{file.name}: {beside}: {cause}. {remedy or 'Open it alone, or export both in one system'}."
        )


def together(files: Sequence[File]) -> Model:
    """One model, with a child for each file. Raises LoadError."""
    site = Site()
    site.survey(files)
    parts = [site.place(file) for file in files]
    model = Model(parts, name=", ".join(part.name for part in parts))
    model.georeference = site.reference or next(filter(None, (part.georeference for part in parts)), None)
    model.up, model.facts = site.up or model.up, site.facts | {"files": [part.name for part in parts]}
    if site.reference is None and len({part.unit for part in parts}) == 1:
        model.unit = parts[0].unit
    for number, part in enumerate(parts):
        model.animations += part.animations
        model.variant_sets += part.variant_sets
        for name, camera in part.cameras.items():
            model.cameras[f"{name} ({number})" if name in model.cameras else name] = camera
    return model


def _standing_for(model: Model, children: list[Node]) -> Model:
    other = Model(children, name=model.name)
    other.animations, other.facts, other.variant_sets = model.animations, model.facts, model.variant_sets
    other.up = model.up
    return other


def _moved_cameras(model: Model, matrix: Array) -> dict[str, Camera]:
    return {name: camera.moved(matrix) for name, camera in model.cameras.items()}


def _is_scan(model: Model) -> bool:
    return bool(model.children) and isinstance(model.children[0], PointCloud)


def _is_building(model: Model) -> bool:
    return bool(model.children) and isinstance(model.children[0], IfcElement)


def _system_of(frame: MapFrame) -> str:
    return quoted(frame.system if frame.why_local and frame.system else frame.label)
