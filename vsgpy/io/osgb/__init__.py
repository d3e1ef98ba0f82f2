"""OpenSceneGraph's binary format, and the photogrammetry surveys that are trees of such files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.geo.conversion import Conversion, ConversionError
from vsgpy.io.geo.georeference import MapReference
from vsgpy.io.geo.map_frame import EARTH, MapFrame
from vsgpy.io.geo.warping import warped
from vsgpy.io.osgb import layout
from vsgpy.io.osgb.looks import Looks
from vsgpy.io.osgb.metadata import facts_of, read_metadata
from vsgpy.io.osgb.node_fields import parse
from vsgpy.io.osgb.pages import Fence, build_tile
from vsgpy.io.osgb.survey import survey_nodes
from vsgpy.io.printable import plain, quoted
from vsgpy.io.source import Source
from vsgpy.scene import Group, Model, Node, summarize

__all__ = ["read"]


def read(source: Source) -> Model:
    """From one tile, or from a survey's folder, its Data folder or its metadata.xml; or from a folder of those."""
    if source.url is not None:
        raise source.error("", "OSGB is read from disk only", "Download the survey, or serve it as 3D Tiles")
    is_folder = source.path.is_dir()
    folder = (source.path if is_folder else source.path.parent).resolve()
    with _listing(source):
        blocks = layout.find_blocks(folder) if is_folder else []
    if blocks:
        return _blocks(source, folder, blocks)
    is_metadata = not is_folder and source.path.name.lower() == "metadata.xml"
    metadata_path = folder / source.path.name if is_metadata else layout.find_metadata(folder)
    frame = read_metadata(source, metadata_path)
    fence = _fence(source, _survey_folder(folder, metadata_path))
    model = _survey(source, folder, fence) if is_folder or is_metadata else Model([_tile(source, fence)])
    if source.earth_centred:
        own, model = model, Model(_placed(source, model, frame, EARTH), name=model.name)
        model.facts = own.facts
    return _georeferenced(source, model, frame)


@contextmanager
def _listing(source: Source) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise source.error("", f"it cannot be listed ({error.strerror})", "Check its permissions") from None


def _blocks(source: Source, folder: Path, metadata_paths: list[Path]) -> Model:
    """In the coordinates of the first block, unless they are placed on the Earth."""
    frames = [read_metadata(source, path) for path in metadata_paths]
    space = EARTH if source.earth_centred else frames[0]
    model, roots = Model(name=plain(folder.name)), 0
    failures: dict[str, LoadError] = {}
    for path, frame in zip(metadata_paths, frames, strict=True):
        fence = _fence(source, path.parent.resolve())
        try:
            block = _survey(source, fence.folder, fence)
        except LoadError as error:
            failures[plain(path.parent.name)] = error
            continue
        model.add(Group(_placed(source, block, frame, space), name=block.name))
        roots += block.facts["root_tiles"]
    if not roots:
        raise next(iter(failures.values()))
    for name in failures:
        cause = f"shown without {name}, which has no readable root tile"
        source.warn(cause, "Open it alone to see why", transient=True)
    model.facts |= {"blocks": len(model.children), "root_tiles": roots}
    return _georeferenced(source, model, frames[0])


def _fence(source: Source, folder: Path) -> Fence:
    return Fence(folder, source.root and source.root.absolute(), source.on_search)


def _survey_folder(folder: Path, metadata_path: Path | None) -> Path:
    if metadata_path is not None:
        return metadata_path.parent
    return folder.parent if layout.is_data_folder(folder.parent) else folder


def _tile(source: Source, fence: Fence) -> Node:
    # Its images may lie anywhere in the survey.
    tile = Source(source.path, source.root, tree=fence.folder, on_search=source.on_search)
    node = build_tile(tile, parse(tile), Looks(tile, None), fence)
    source.warnings |= tile.warnings
    return node


def _survey(source: Source, folder: Path, fence: Fence) -> Model:
    with _listing(source):
        roots = layout.find_roots(folder, fence.folder)
    if not roots:
        raise source.error(
            "",
            "the folder holds no OSGB tiles and no tileset.json",
            "Give a model file, or the folder that has a survey's Data folder",
        )
    model = Model(survey_nodes(source, fence, roots), name=plain(folder.name))
    model.facts["root_tiles"] = len(roots)
    return model


def _placed(source: Source, model: Model, frame: MapFrame, space: MapFrame) -> list[Node]:
    """The model's children, moved from its own frame."""
    conversion = Conversion(frame, space)
    try:
        conversion(np.zeros(3))  # so that a system that cannot be converted is refused now
        return [warped(node, conversion) for node in model.children]
    except ConversionError as error:
        if source.earth_centred:
            place, remedy = (
                "it cannot be placed on the Earth",
                "Correct metadata.xml, or load it without earth_centred",
            )
        else:
            systems = f"{quoted(space.label)} and {quoted(frame.label)}"
            place, remedy = f"its blocks are in different reference systems, {systems}", "Open one block"
        raise source.error(place, str(error), error.remedy or remedy) from None


def _georeferenced(source: Source, model: Model, frame: MapFrame) -> Model:
    model.facts = facts_of(frame) | model.facts
    model.georeference = MapReference(EARTH if source.earth_centred else frame, frame)
    extent = summarize(model).extent if source.earth_centred else None
    middle = model.georeference.from_map(frame.origin) if extent is None else extent.mean(axis=0)
    model.up = model.georeference.up_at(middle)
    return model
