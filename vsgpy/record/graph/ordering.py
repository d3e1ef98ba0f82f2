"""Which passes run, and in what order. It needs no device."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from vsgpy.record.graph.passes import Pass
from vsgpy.record.graph.transients import TransientImage


class Needed(NamedTuple):
    """A pass, and those of its `colors` that something uses."""

    each: Pass
    colors: tuple[str | None, ...]


def needed_in_order(
    passes: Sequence[Pass], known: Mapping[str, object], wanted: Collection[str]
) -> list[Needed]:
    """The passes that lead to `wanted`. They keep their order, but that each follows a writer of what it reads."""
    for each in passes:
        _check(each, known)
    needed, kept = set(wanted), []
    for each in reversed(_ordered(passes, known)):
        colors = [
            name if name in needed or _resolved(name, known) in needed else None for name in each.colors
        ]
        while colors and colors[-1] is None:
            colors.pop()
        # A pass that draws colours draws its depth buffer only for their sake.
        if (
            colors
            or needed.intersection(each.writes)
            or (not each.colors and each.writes_depth and each.depth in needed)
        ):
            kept.append(Needed(each, tuple(colors)))
            needed.update(filter(None, (*colors, each.depth, *each.reads, *each.copies, *each.writes)))
    return kept[::-1]


def _ordered(passes: Sequence[Pass], known: Mapping[str, object]) -> list[Pass]:
    ordered, waiting, written = [], list[Pass](), set[str | None]()
    for arrival in passes:
        waiting.append(arrival)
        while ready := [each for each in waiting if written.issuperset((*each.reads, *each.copies))]:
            ordered.append(ready[0])
            waiting.remove(ready[0])
            written.update(ready[0].colors, ready[0].writes, [ready[0].depth])
            written.update(_resolved(name, known) for name in ready[0].colors)
    for each in waiting:
        name = min({*each.reads, *each.copies} - written)
        raise ValueError(f"the pass {each.name!r} reads {name!r}, which no pass writes before it can")
    return ordered


def _resolved(name: str | None, known: Mapping[str, object]) -> str | None:
    image = known.get(name or "")
    return image.resolves_to if isinstance(image, TransientImage) else None


def _check(each: Pass, known: Mapping[str, object]) -> None:
    for field in "colors", "reads", "writes", "copies":
        if isinstance(names := getattr(each, field), str):
            raise TypeError(f"{field} of the pass {each.name!r} must be a tuple of names: write ({names!r},)")
    for name in (*each.colors, each.depth, *each.reads, *each.writes, *each.copies):
        if name is not None and name not in known:
            raise ValueError(
                f"the pass {each.name!r} uses {name!r}, which is no output, and which no pass creates"
            )
    if both := set(each.colors) & set(each.reads):
        raise ValueError(
            f"the pass {each.name!r} both reads and draws to {both.pop()!r}; "
            "blend onto it, or draw to an image of its own"
        )
