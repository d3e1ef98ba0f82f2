"""Which passes run, and in what order. It needs no device."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from vsgpy.record.graph.passes import Pass
from vsgpy.record.graph.transients import TransientImage


class Needed(NamedTuple):
    """A pass, and those of its `colors` that it is to draw."""

    each: Pass
    colors: tuple[str | None, ...]


def needed_in_order(
    passes: Sequence[Pass], known: Mapping[str, object], wanted: Collection[str], loaded: Collection[str] = ()
) -> list[Needed]:
    """The passes that lead to `wanted`. They keep their order, but that each follows a writer of what it reads."""
    needed, read, kept = set(wanted), set[str](), []
    for each in reversed(_ordered(passes, known, loaded)):
        colors = [
            name if name in needed or _resolved(name, known) in needed else None for name in each.colors
        ]
        while colors and colors[-1] is None:
            colors.pop()
        if colors or needed.intersection(each.writes) or _depth_is_needed(each, needed, read, passes):
            drawn = tuple(colors if colors and each._drops_colors else each.colors)
            kept.append(Needed(each, drawn))
            needed.update(filter(None, (*drawn, each.depth, *each.reads, *each.copies, *each.writes)))
            read.update(each.reads, each.copies)
    return kept[::-1]


def _depth_is_needed(each: Pass, needed: set[str], read: set[str], passes: Sequence[Pass]) -> bool:
    """Passes that draw colours share the target's depth buffers, so to test against one asks for none of them."""
    if not each.writes_depth or each.depth not in needed:
        return False
    return not each.colors or each.depth in read or any(each.depth in other.creates for other in passes)


def _ordered(passes: Sequence[Pass], known: Mapping[str, object], loaded: Collection[str]) -> list[Pass]:
    ordered, waiting, written = [], list[Pass](), set[str | None]([None, *loaded])
    for arrival in passes:
        waiting.append(arrival)
        while ready := [index for index, each in enumerate(waiting) if written.issuperset(_inputs(each))]:
            ordered.append(each := waiting.pop(ready[0]))
            written.update(each.colors, each.writes, [each.depth])
            written.update(_resolved(name, known) for name in each.colors)
    for each in waiting:
        name = next(name for name in _inputs(each) if name not in written)
        raise ValueError(f"the pass {each.name!r} reads {name!r}, which no pass writes before it can")
    return ordered


def _inputs(each: Pass) -> tuple[str | None, ...]:
    return *each.reads, *each.copies, None if each.writes_depth else each.depth


def _resolved(name: str | None, known: Mapping[str, object]) -> str | None:
    image = known.get(name or "")
    return image.resolves_to if isinstance(image, TransientImage) else None
