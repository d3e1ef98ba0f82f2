"""The mistakes that a user's pass can make. A driver would crash on them, or draw something undefined."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import cast

from vsgpy.gpu.types import DEPTH_FORMATS, Format
from vsgpy.record.graph.passes import Pass
from vsgpy.record.graph.transients import TransientBuffer, TransientImage

Known = Mapping[str, TransientImage | TransientBuffer]
_VERTEX_FORMATS = Format.RGB32_FLOAT, Format.RGB32_UINT  # few devices can draw to three channels


def check_declarations(passes: Sequence[Pass], built_in: Known, sample_counts: Collection[int]) -> None:
    """Raise a TypeError or ValueError for the first pass that declares something impossible."""
    known = dict(built_in)
    for each in passes:
        for fault in _wrong_types(each):
            raise TypeError(f"the pass {each.name!r}: {fault}")
        for name, kind in each.creates.items():
            if name in built_in or known.setdefault(name, kind) != kind:
                raise ValueError(f"the pass {each.name!r} creates {name!r}, but that name is taken")
    for each in passes:
        for faults in _in_creates(each, known, sample_counts), _in_names(each, known), _in_uses(each, known):
            for fault in faults:
                raise ValueError(f"the pass {each.name!r} {fault}")


def _wrong_types(each: Pass) -> Iterator[str]:
    if not isinstance(each.name, str):
        yield "name must be a string"
    for field in "colors", "reads", "writes", "copies":
        names, allowed = getattr(each, field), (str, type(None)) if field == "colors" else str
        if isinstance(names, str):
            yield f"{field} must be a tuple of names: write ({names!r},)"
        if not (isinstance(names, tuple | list) and all(isinstance(name, allowed) for name in names)):
            yield f"{field} must be a tuple of names, not {names!r}"
    if not isinstance(each.depth, str | None):
        yield f"depth must be one name or None, not {each.depth!r}"
    if not isinstance(each.creates, Mapping):
        yield f"creates must be a dict from names to TransientImage objects, not {each.creates!r}"
    for name, kind in each.creates.items():
        if not isinstance(kind, TransientImage | TransientBuffer):
            yield f"creates[{name!r}] must be a TransientImage, not {kind!r}"
        if isinstance(kind, TransientImage) and not isinstance(kind.format, Format):
            yield f"the format of {name!r} must be a vsg.Format, not {kind.format!r}"


def _in_creates(each: Pass, known: Known, sample_counts: Collection[int]) -> Iterator[str]:
    for name, kind in each.creates.items():
        if isinstance(kind, TransientBuffer):
            if kind.size < 1:
                yield f"creates {name!r} with a size of {kind.size}"
        elif kind != TransientImage(*kind[:3]):
            yield f"creates {name!r} with a size, mipmaps or kept, which are for the built-in passes"
        elif kind.format in _VERTEX_FORMATS:
            yield f"creates {name!r} as {kind.format.name}, which cannot be drawn to; use four channels"
        elif kind.samples not in sample_counts:
            yield f"creates {name!r} with {kind.samples!r} samples; the device offers {sample_counts}"
        elif kind.resolves_to is not None and known.get(kind.resolves_to) != TransientImage(kind.format):
            yield f"resolves {name!r} to {kind.resolves_to!r}, which is no image of its format with one sample"


def _in_names(each: Pass, known: Known) -> Iterator[str]:
    drawn = [name for name in (*each.colors, each.depth) if name is not None]
    for name in (*drawn, *each.reads, *each.writes, *each.copies):
        if name not in known:
            yield f"uses {name!r}, which is no output, and which no pass creates"
    for name in (*drawn, *each.copies):
        if not isinstance(known[name], TransientImage):
            yield f"uses {name!r} as an image, but it is a buffer"
    for name in each.writes:
        if isinstance(known[name], TransientImage):
            yield f"has the image {name!r} in writes, which is for buffers; put it in colors"
    if not (any(each.colors) or each.writes or (each.depth and each.writes_depth)):
        yield "has no colors, depth or writes to change, so it would never run"


def _in_uses(each: Pass, known: Known) -> Iterator[str]:
    """Its names are known to be those of images where they must be."""
    images, colors = cast(Mapping[str, TransientImage], known), list(filter(None, each.colors))
    for name in colors:
        if images[name].format in DEPTH_FORMATS:
            yield f"has {name!r} in colors, but its format is one of depth; give it as depth"
        if colors.count(name) > 1:
            yield f"has {name!r} in colors twice"
        if images[name].resolves_to and (images[name].samples == 1 or name != each.colors[0]):
            yield f"cannot resolve {name!r}: that takes several samples, and the first place in colors"
    if each.depth is not None and (format := images[each.depth].format) not in DEPTH_FORMATS:
        yield f"has {each.depth!r} as its depth, but {format.name} is no depth format"
    samples = {name: images[name].samples for name in filter(None, (*colors, each.depth))}
    if len(set(samples.values())) > 1:
        yield f"draws to images with different sample counts: {samples}"
    for name in each.reads:
        if name in colors or (name == each.depth and each.writes_depth):
            yield f"both reads and draws to {name!r}; blend onto it, or draw to an image of its own"
        image = known[name]
        if isinstance(image, TransientImage) and image.samples > 1 and image.format not in DEPTH_FORMATS:
            yield f"reads {name!r}, which has several samples; read the image that it resolves to"
    for name in each.copies:
        if samples or name in each.reads:
            yield f"copies {name!r}, which takes a pass that has no colors or depth and does not read it too"
        if images[name].samples > 1 or images[name].format in DEPTH_FORMATS:
            yield f"copies {name!r}, but only colour images with one sample can be copied"
