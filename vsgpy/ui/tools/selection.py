"""Which parts of a window's scene are selected, hidden and isolated."""

from collections.abc import Iterable

from vsgpy.scene import Node, Part, View
from vsgpy.scene.changes import ChangeLog
from vsgpy.ui.tools.parts import is_in_scene, parent_of


class Selection:
    """It sets only `view`, and never the scene. Every part's path starts at the window's root.

    version: counts its changes
    """

    def __init__(self, view: View) -> None:
        self._view = view
        self.parts: tuple[Part, ...] = ()
        self.hidden: tuple[Part, ...] = ()
        self.isolated: tuple[Part, ...] = ()
        self.version = 0
        self._log = ChangeLog(set[Node]())

    def select(self, part: Part | None, adding: bool = False) -> None:
        """With `adding`, the others stay, and a part that is selected already is taken out."""
        new = () if part is None else (part,)
        if not adding:
            self._set(parts=new)
        elif part in self.parts:
            self._set(parts=(each for each in self.parts if each != part))
        else:
            self._set(parts=self.parts + new)

    def select_parents(self) -> None:
        self._set(parts=map(parent_of, self.parts))

    def hide(self, parts: Iterable[Part]) -> None:
        gone = tuple(parts)
        kept = (part for part in self.parts if not any(_holds(each, part) for each in gone))
        self._set(parts=kept, hidden=self.hidden + gone)

    def show(self, part: Part) -> None:
        """All of it, and whatever it was hidden with."""
        hidden = (each for each in self.hidden if not (_holds(each, part) or _holds(part, each)))
        is_left_out = self.isolated and not any(_holds(each, part) for each in self.isolated)
        self._set(hidden=hidden, isolated=(*self.isolated, part) if is_left_out else None)

    def isolate(self) -> None:
        """Show only what is selected, in its own colours."""
        hidden = (each for each in self.hidden if not any(_holds(each, part) for part in self.parts))
        self._set(hidden=hidden, isolated=self.parts)

    def show_all(self) -> None:
        self._set(hidden=(), isolated=())

    def follow_scene(self) -> None:
        """Forget the parts that an edit has taken out of it."""
        if self._log.take():
            self._set(*(filter(is_in_scene, parts) for parts in (self.parts, self.hidden, self.isolated)))

    def _set(
        self,
        parts: Iterable[Part] | None = None,
        hidden: Iterable[Part] | None = None,
        isolated: Iterable[Part] | None = None,
    ) -> None:
        """The view hears only of real changes, since any news makes a large scene refine again."""
        old = self.parts, self.hidden, self.isolated
        new = tuple(
            was if given is None else tuple(dict.fromkeys(given))
            for was, given in zip(old, (parts, hidden, isolated), strict=True)
        )
        if new == old:
            return
        self.parts, self.hidden, self.isolated = new
        self.version += 1
        self._log.watched = {node for each in new for part in each for node in part.path}
        if self.hidden != old[1]:
            self._view.hidden = self.hidden
        if self.isolated != old[2]:
            self._view.only = self.isolated or None
        if (lit := () if self.parts == self.isolated else self.parts) != self._view.highlighted:
            self._view.highlighted = lit


def _holds(outer: Part, inner: Part) -> bool:
    return outer == inner or (outer.instance is None and inner.path[: len(outer.path)] == outer.path)
