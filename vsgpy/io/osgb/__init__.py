"""OpenSceneGraph's binary format, and the photogrammetry surveys that are trees of such files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vsgpy.errors import LoadError
from vsgpy.io.osgb import layout
from vsgpy.io.osgb.blocks import block_matrix, find_blocks
from vsgpy.io.osgb.looks import Looks
from vsgpy.io.osgb.metadata import Metadata, read_metadata
from vsgpy.io.osgb.node_fields import parse
from vsgpy.io.osgb.pages import Fence, build_tile
from vsgpy.io.osgb.placement import OnEarth, OwnCoordinates
from vsgpy.io.osgb.survey import survey_nodes
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.scene import MatrixTransform, Model, Node, summarize

__all__ = ["read"]


def read(source: Source) -> Model:
    """From one tile, or from a survey's folder, its Data folder or its metadata.xml; or from a folder of those."""
    if source.url is not None:
        raise source.error("", "OSGB is read from disk only", "Download the survey, or serve it as 3D Tiles")
    is_folder = source.path.is_dir()
    folder = (source.path if is_folder else source.path.parent).resolve()
    with _listing(source):
        blocks = find_blocks(folder) if is_folder else []
    if blocks:
        return _blocks(source, folder, blocks)
    is_metadata = not is_folder and source.path.name.lower() == "metadata.xml"
    metadata_path = folder / source.path.name if is_metadata else layout.find_metadata(folder)
    metadata = read_metadata(source, metadata_path)
    placement = OnEarth.checked(source, metadata) if source.earth_centred else None
    fence = Fence(_survey_folder(folder, metadata_path), source.root and source.root.absolute())
    if is_folder or is_metadata:
        model = _survey(source, folder, fence, placement)
    else:
        model = Model([_tile(source, fence, placement)])
    _georeference(model, metadata, placement)
    return model


@contextmanager
def _listing(source: Source) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise source.error("", f"it cannot be listed ({error.strerror})", "Check its permissions") from None


def _blocks(source: Source, folder: Path, metadata_paths: list[Path]) -> Model:
    """In the coordinates of the first block, unless they are placed on the Earth."""
    described = [read_metadata(source, path) for path in metadata_paths]
    placements = [OnEarth.checked(source, each) if source.earth_centred else None for each in described]
    model, roots = Model(name=plain(folder.name)), 0
    failures: dict[str, LoadError] = {}
    for path, metadata, placement in zip(metadata_paths, described, placements, strict=True):
        matrix = np.eye(4) if placement else block_matrix(source, metadata, described[0])
        fence = Fence(path.parent.resolve(), source.root and source.root.absolute())
        try:
            block = _survey(source, fence.folder, fence, placement)
        except LoadError as error:
            failures[plain(path.parent.name)] = error
            continue
        model.add(MatrixTransform(matrix, block.children, name=block.name))
        roots += block.facts["root_tiles"]
    if not roots:
        raise next(iter(failures.values()))
    for name in failures:
        source.warn(f"shown without {name}, which has no readable root tile", "Open it alone to see why")
    model.facts |= {"blocks": len(model.children), "root_tiles": roots}
    _georeference(model, described[0], placements[0])
    return model


def _survey_folder(folder: Path, metadata_path: Path | None) -> Path:
    if metadata_path is not None:
        return metadata_path.parent
    return folder.parent if layout.is_data_folder(folder.parent) else folder


def _tile(source: Source, fence: Fence, placement: OnEarth | None) -> Node:
    tile = Source(source.path, source.root, tree=fence.folder)  # its images may lie anywhere in the survey
    record = parse(tile)
    node = build_tile(tile, record, Looks(tile, None), fence)
    source.warnings += tile.warnings
    if placement is None:
        return node
    with source.blaming("it cannot be placed on the Earth"):
        return MatrixTransform(placement.matrix_for(record.sphere), [node])


def _survey(source: Source, folder: Path, fence: Fence, placement: OnEarth | None) -> Model:
    with _listing(source):
        roots = layout.find_roots(folder, fence.folder)
    if not roots:
        raise source.error(
            "",
            "the folder holds no OSGB tiles and no tileset.json",
            "Give a model file, or the folder that has a survey's Data folder",
        )
    model = Model(survey_nodes(source, fence, roots, placement), name=plain(folder.name))
    model.facts["root_tiles"] = len(roots)
    return model


def _georeference(model: Model, metadata: Metadata, placement: OnEarth | None) -> None:
    model.facts = metadata.facts() | model.facts
    model.georeference = placement or OwnCoordinates(metadata)
    if placement is None:
        model.up = model.georeference.up_at(np.zeros(3))
    else:
        extent = summarize(model).extent
        middle = placement.matrix_for(None)[:3, 3] if extent is None else extent.mean(axis=0)
        model.up = placement.up_at(middle)
