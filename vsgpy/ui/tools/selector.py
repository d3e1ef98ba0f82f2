"""The tool that has the clicks when no other does: it selects parts, and hides, isolates and frames them."""

from collections.abc import Callable
from dataclasses import replace

from slimgui import imgui

from vsgpy.app.viewer import Viewer
from vsgpy.compile import Context
from vsgpy.scene import Hit, Node, Part
from vsgpy.scene.arrays import Array
from vsgpy.ui.events import Click
from vsgpy.ui.gui import ACCENT, Gui
from vsgpy.ui.tools.parts import identity_of, is_everything, name_of, part_for, path_of
from vsgpy.ui.tools.selection import Selection
from vsgpy.ui.tools.toolbox import Tool, Toolbox

_WIDEST = 460  # of its panel


class Selector(Tool):
    """root: the window's own, which holds the caller's scene and the opened files
    frame: moves the camera to a (2, 3) box
    on_pick: takes each click's hit, with a path that starts below `root`
    """

    takes_clicks = True

    def __init__(
        self,
        viewer: Viewer,
        context: Context,
        root: Node,
        gui: Gui,
        toolbox: Toolbox,
        *,
        say: Callable[[str], None],
        frame: Callable[[Array], object],
        on_pick: Callable[[Hit | None], object],
    ) -> None:
        self._viewer, self._context, self._root, self._gui, self._toolbox = (
            viewer,
            context,
            root,
            gui,
            toolbox,
        )
        self._say, self._frame, self._on_pick = say, frame, on_pick
        self.selection = Selection(context.view)
        self._caption, self._captioned = ("", ""), 0

    @property
    def caption(self) -> tuple[str, str]:
        """The name and the path of the part that was selected last."""
        if self._captioned != self.selection.version:
            parts, self._captioned = self.selection.parts, self.selection.version
            more = f" and {len(parts) - 1:,} more" if len(parts) > 1 else ""
            self._caption = (name_of(parts[-1]) + more, path_of(parts[-1])) if parts else ("", "")
        return self._caption

    def click(self, click: Click) -> None:
        roughly = self._viewer.stats.refined < 1  # as the picture is
        hit = self._viewer.hit(self._context.view, click.x, click.y, roughly=roughly)
        if hit is None or self._root not in hit.path:  # the window's ground is no part of the scene
            self.selection.select(None, click.shift)
            self._on_pick(None)
            return
        path = hit.path[hit.path.index(self._root) + 1 :]
        if (part := part_for(hit, self._root)) is None or is_everything(part):
            name, part = name_of(part or Part(path[:1])), None
            self._say(f"{name} at {', '.join(f'{value:.7g}' for value in hit.point)}")
        self.selection.select(part, click.shift)
        self._on_pick(replace(hit, path=path))

    def hide(self) -> None:
        if self._has_selection():
            self.set_shown(self.selection.parts, False)

    def isolate(self) -> None:
        if self._has_selection():
            self.selection.isolate()

    def frame(self) -> None:
        if self._has_selection():
            self._viewer.compile()
            if (box := self._context.extent_of(self.selection.parts)) is None:
                self._say("There is nothing to see in what is selected")
            else:
                self._frame(box)

    def select_parents(self) -> None:
        if self._has_selection():
            self.selection.select_parents()

    def show_all(self) -> None:
        self.selection.show_all()

    def set_shown(self, parts: tuple[Part, ...], is_shown: bool) -> None:
        if is_shown:
            for part in parts:
                self.selection.show(part)
        else:
            self.selection.hide(parts)

    def draw(self) -> None:
        selection = self.selection
        selection.follow_scene()
        if selection.parts or selection.hidden or selection.isolated:
            self._toolbox.show_panel("Selection", self._draw_panel, selection.version)

    def _draw_panel(self) -> None:
        gui, selection = self._gui, self.selection
        if selection.parts:
            (name, path), room = self.caption, min(self._toolbox.room, _WIDEST)
            imgui.text_colored(ACCENT, gui.shortened(name, room))
            if path and path != name:
                imgui.text_disabled(gui.shortened(path, room))
            if identity := identity_of(selection.parts[-1]):
                imgui.text(gui.shortened(identity, room))
            buttons = (
                ("Hide", "Delete", self.hide),
                ("Isolate", "I", self.isolate),
                ("Frame", "Z", self.frame),
                ("Parent", "Up arrow", self.select_parents),
            )
            for number, (label, key, action) in enumerate(buttons):
                if gui.button(label, key, beside=number > 0):
                    action()
        if selection.hidden or selection.isolated:
            if gui.button("Show all", "R"):
                self.show_all()
            counts = {"isolated": len(selection.isolated), "hidden": len(selection.hidden)}
            imgui.same_line()
            imgui.text_disabled(", ".join(f"{count:,} {state}" for state, count in counts.items() if count))

    def _has_selection(self) -> bool:
        if not self.selection.parts:
            self._say("Nothing is selected. Click a part, or choose one in the tree")
        return bool(self.selection.parts)
