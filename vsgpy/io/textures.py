"""Textures from files, each decoded once for a model and all the files that it includes."""

from pathlib import Path

from vsgpy.io.images import read_image
from vsgpy.io.printable import plain
from vsgpy.io.source import Source
from vsgpy.io.surfaces import never_invisible
from vsgpy.scene import Texture
from vsgpy.scene.texture import Wrap


def texture_at(
    source: Source, path: Path | None, wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
) -> Texture | None:
    """For the result of `Source.find_asset`. None has had its warning."""
    if path is not None and (path, wrap) not in source.textures:
        pixels = read_image(source, path)
        source.textures[path, wrap] = (
            None
            if pixels is None
            else Texture(
                never_invisible(pixels), wrap=wrap, name=plain(path.name), jpeg=source.jpegs.get(path)
            )
        )
    return source.textures.get((path, wrap))
