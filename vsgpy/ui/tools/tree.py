"""The panel that lists a scene's nodes."""

import math

from slimgui import imgui

from vsgpy.scene import Node, Part
from vsgpy.ui.gui import BEHIND, MARGIN, Gui
from vsgpy.ui.tools.outline import Outline, Place, Search, Visibility
from vsgpy.ui.tools.selector import Selector
from vsgpy.ui.tools.toolbox import Tool

_WIDTH, _LEAST_WIDTH, _INDENT = 300, 120, 12
_LEFT_FREE = 220  # for the toolbar and the other panels
_PANEL = BEHIND | imgui.WindowFlags.NO_TITLE_BAR | imgui.WindowFlags.NO_MOVE | imgui.WindowFlags.NO_SCROLLBAR
_ROW = (
    imgui.TreeNodeFlags.NO_TREE_PUSH_ON_OPEN
    | imgui.TreeNodeFlags.OPEN_ON_ARROW
    | imgui.TreeNodeFlags.SPAN_AVAIL_WIDTH
    | imgui.TreeNodeFlags.FRAME_PADDING
)
_MOST_WRAPPERS = 4


class Tree(Tool):
    """It is at the right of the canvas. While it is closed it holds nothing, and costs nothing."""

    label, tip = "Tree", "The scene's nodes (T)"

    def __init__(self, root: Node, gui: Gui, selector: Selector) -> None:
        self._root, self._gui, self._selector = root, gui, selector
        self._listing: _Listing | None = None

    def switched(self) -> None:
        self._listing = _Listing(self._root, self._gui, self._selector) if self.is_on else None
        self._gui.right_inset = 0

    def draw(self) -> None:
        if self._listing is None:
            return
        width, height = self._gui.size
        widest = max(0.45 * width, width - _LEFT_FREE)
        tall = max(min(height - 2 * MARGIN, self._listing.height), 1)
        imgui.set_next_window_pos((width - MARGIN, MARGIN), pivot=(1, 0))
        imgui.set_next_window_size((min(_WIDTH, 0.45 * width), tall), imgui.Cond.FIRST_USE_EVER)
        imgui.set_next_window_size_constraints((min(_LEAST_WIDTH, widest), tall), (widest, tall))
        with self._gui.panel("tree", _PANEL):
            self._gui.right_inset = imgui.get_window_width() + MARGIN
            self._listing.draw()


class _Listing:
    def __init__(self, root: Node, gui: Gui, selector: Selector) -> None:
        self._gui, self._selector, self._selection = gui, selector, selector.selection
        self._outline = outline = Outline(root)
        self._search: Search | None = None
        self._text = ""
        self._selected: set[Place] = set()
        self._visibility, self._version = Visibility((), ()), -1
        self._followed: tuple[
            Part, ...
        ] = ()  # the selection that the list has scrolled to, or was clicked in
        self._in_sight = range(0)
        self.height = math.inf  # that a panel needs for all of its rows
        if len(root.children) == 1:
            outline.set_open(outline.top.child(root.children[0]), True)

    def draw(self) -> None:
        imgui.set_next_item_width(-1)
        is_edited, self._text = imgui.input_text_with_hint("##search", "Search names", self._text)
        if self._text:
            self._search = Search(self._outline.top) if self._search is None else self._search
            self._search.update(self._text)
            imgui.text_disabled(f"{len(self._search):,} found")
        elif is_edited:
            self._search, self._followed, self._in_sight = None, (), range(0)
        self._outline.update()
        self._mark_places()
        revealed = self._reveal_selection()
        rows = self._outline if self._search is None else self._search

        imgui.push_style_var(imgui.StyleVar.FRAME_PADDING, (2, 2))
        pitch, height = imgui.get_frame_height() + 1, imgui.get_content_region_avail()[1]
        self.height = imgui.get_cursor_pos_y() + len(rows) * pitch + 2 * MARGIN
        imgui.set_next_window_content_size((0, max(len(rows) * pitch, 1)))
        if revealed is not None and revealed not in self._in_sight:
            imgui.set_next_window_scroll((0, max(revealed * pitch - height / 2, 0)))
        elif is_edited:
            imgui.set_next_window_scroll((0, 0))
        if imgui.begin_child("rows"):
            top = imgui.get_scroll_y()
            self._in_sight = range(math.ceil(top / pitch), int((top + height) / pitch))
            drawn = range(int(top / pitch), min(self._in_sight.stop + 1, len(rows)))
            self._draw_rows({row: rows[row] for row in drawn}, pitch)
        imgui.end_child()
        imgui.pop_style_var()

    def _mark_places(self) -> None:
        selection, place_of = self._selection, self._outline.place_of
        if self._version != selection.version:
            self._version, self._selected = selection.version, set(map(place_of, selection.parts))
            whole = (part for part in selection.hidden if part.instance is None)
            self._visibility = Visibility(map(place_of, whole), map(place_of, selection.isolated))

    def _reveal_selection(self) -> int | None:
        """The row of a part that has been selected elsewhere."""
        if (parts := self._selection.parts) is self._followed or self._search is not None:
            return None
        self._followed = parts
        return self._outline.reveal(self._outline.place_of(parts[-1])) if parts else None

    def _draw_rows(self, places: dict[int, Place], pitch: float) -> None:
        """Deep rows give up the indent that they share, and then have smaller steps, so that names have room."""
        depths, room = (
            [place.depth for place in places.values()] or [0],
            imgui.get_content_region_avail()[0] / 2,
        )
        least = min(min(depths), max(max(depths) - int(room / _INDENT), 0))
        step = min(_INDENT, room / max(max(depths) - least, 1)) if self._search is None else 0
        for row, place in places.items():
            imgui.push_id(row)
            imgui.set_cursor_pos((0, row * pitch))
            self._draw_row(place, pitch + step * (place.depth - least))
            imgui.pop_id()

    def _draw_row(self, place: Place, indent: float) -> None:
        node = place.node
        is_toggled, is_shown = imgui.checkbox("##shown", self._visibility.is_shown(place))
        if is_toggled:
            self._selector.set_shown((place.part(),), is_shown)

        can_open = self._search is None and bool(node.children)
        flags = _ROW if can_open else _ROW | imgui.TreeNodeFlags.LEAF
        imgui.same_line(indent)
        imgui.set_next_item_open(place.is_open)
        is_open = imgui.tree_node(
            "##node", flags=flags | imgui.TreeNodeFlags.SELECTED if place in self._selected else flags
        )
        if can_open and is_open != place.is_open:
            self._outline.set_open(place, is_open)
        elif imgui.is_item_clicked():
            self._selection.select(place.part(), imgui.get_io().key_shift)
            self._followed = self._selection.parts
            if imgui.is_mouse_double_clicked(imgui.MouseButton.LEFT):
                self._selector.frame()

        imgui.same_line(indent + imgui.get_tree_node_to_label_spacing())
        text = self._gui.shortened(_name_of(node), imgui.get_content_region_avail()[0])
        (imgui.text if node.name and is_shown else imgui.text_disabled)(text)


def _name_of(node: Node) -> str:
    """One with no name that only places another, as most of a glTF file's do, goes by that one's."""
    below = node
    for _ in range(_MOST_WRAPPERS):
        if below.name or len(below.children) != 1:
            break
        (below,) = below.children
    return str(below.name or type(node).__name__)
