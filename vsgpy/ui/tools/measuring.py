"""The tool that measures between clicked points."""

from collections.abc import Callable

import numpy as np
from slimgui import imgui

from vsgpy.app.viewer import Viewer
from vsgpy.scene import View
from vsgpy.scene.arrays import Array
from vsgpy.ui.events import Click, Event, KeyPress
from vsgpy.ui.gui import ACCENT, Gui
from vsgpy.ui.tools.data_space import DataSpace
from vsgpy.ui.tools.measurement import FEWEST, Kind, Measurement, written
from vsgpy.ui.tools.messages import Messages
from vsgpy.ui.tools.sketch import SHADE, WHITE, Sketch, stroke
from vsgpy.ui.tools.snapping import Feature, Snap, snap
from vsgpy.ui.tools.toolbox import Tool, Toolbox

_LINE, _SNAPPED, _GUIDE = 0xFF40D0FF, 0xFF70F070, 0xFFE0E0E0
_MARKS = {  # the outlines of the markers, in screen units
    "vertex": 5 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]),
    "edge": 6.5 * np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]),
}
_NAMES: dict[Feature, str] = {
    "vertex": "snapped to a vertex",
    "edge": "snapped to an edge",
    "point": "snapped to a point",
    "surface": "on the surface",
}
_ABOVE = 0, 22  # from a label to its point
_MARKER_REACH = 7
_MOST_LISTED = 4  # points in the panel


class Measuring(Tool):
    """measurements: those that are drawn. Clicks add to the last"""

    label, tip = "Measure", "Distances, heights and areas between clicked points (M)"
    takes_clicks = True

    def __init__(
        self,
        viewer: Viewer,
        view: View,
        gui: Gui,
        toolbox: Toolbox,
        messages: Messages,
        space: Callable[[], DataSpace],
    ) -> None:
        self._viewer, self._view, self._gui, self._toolbox = viewer, view, gui, toolbox
        self._messages, self._space = messages, space
        self.measurements = [Measurement("distance")]

    @property
    def current(self) -> Measurement:
        return self.measurements[-1]

    def start(self, kind: Kind) -> None:
        """Another measurement. The current one stays in view, if it has a result."""
        if not self.current.has_result:
            self.measurements.pop()
        self.measurements.append(Measurement(kind))

    def next_kind(self) -> None:
        kinds = list(FEWEST)
        if self.is_on:
            self.start(kinds[(kinds.index(self.current.kind) + 1) % len(kinds)])
        self._toolbox.switch(self, True)

    def undo(self) -> None:
        if not self.current.snaps and len(self.measurements) > 1:
            self.measurements.pop()
        del self.current.snaps[-1:]

    def clear(self) -> None:
        self.measurements = [Measurement(self.current.kind)]

    def switched(self) -> None:
        self.start(self.current.kind)

    def handle(self, event: Event) -> bool:
        match event:
            case KeyPress("escape") if self.is_on:
                self._toolbox.switch(self, False)
            case KeyPress("backspace") if self.is_on:
                self.undo()
            case KeyPress("delete") if self.is_on:
                self.clear()
            case KeyPress("enter") | Click(button="right") if self.is_on:
                self.start(self.current.kind)
            case Click(button="left", double=True) if self.is_on:
                pass  # two quick clicks must not move the camera from under the next
            case _:
                return False
        return True

    def click(self, click: Click) -> None:
        if click.shift:
            hit = self._viewer.hit(self._view, click.x, click.y)
            found = None if hit is None else Snap(hit.point, "surface")
        else:
            found = snap(self._viewer, self._view, click.x, click.y, self._gui.scale)
        if found is None:
            return self._messages.say("There is nothing there to measure")
        if self.current.kind == "height" and self.current.has_result:
            self.start("height")
        current, space = self.current, self._space()
        if current.snaps and np.array_equal(found.point, current.snaps[-1].point):
            return None
        if current.kind == "area" and current.has_result and np.array_equal(found.point, current.points[0]):
            return self.start("area")
        current.snaps.append(found)
        self._messages.report(
            f"Point {len(current.snaps)}: {space.describe(found.point)}, {_NAMES[found.feature]}"
        )
        if results := [f"{name} {text}" for name, text in self._results(space).items()]:
            self._messages.report((line := ", ".join(results))[0].upper() + line[1:])
        return None

    def draw(self) -> None:
        if self.is_on:
            self._toolbox.show_panel("Measuring", self._draw_panel, len(self.current.snaps))

    def draw_in_world(self) -> None:
        if drawn := [each for each in self.measurements if each.snaps]:
            sketch, space = self._toolbox.sketch, self._space()
            labels = [label for each in reversed(drawn) for label in _draw_lines(sketch, each, space)]
            for point, feature in (found for each in drawn for found in each.snaps):
                if (place := sketch.place(point)) is not None:
                    _draw_marker(place, feature)
                    sketch.keep_clear(place, _MARKER_REACH)
            for place, text, color in labels:
                if place is not None:
                    sketch.label(place, text, color)

    def _results(self, space: DataSpace) -> dict[str, str]:
        current = self.current
        results = current.results(space)
        if current.kind == "distance" and len(legs := current.legs(space)) > 1:
            results["last leg"] = written(legs[-1]) + space.suffix
        return results

    def _draw_panel(self) -> None:
        gui, space = self._gui, self._space()
        for number, kind in enumerate(FEWEST):
            if gui.button(kind.capitalize(), "Shift+M", is_on=kind == self.current.kind, beside=number > 0):
                self.start(kind)
        for name, text in self._results(space).items():
            imgui.text(name.capitalize())
            imgui.same_line(100)
            imgui.text_colored(ACCENT, gui.text(text))
        is_brief = self._toolbox.is_cramped
        if not self.current.has_result:
            imgui.text_disabled("Click points" if is_brief else "Click points. Shift+click does not snap")
        for number, (point, _) in [] if is_brief else list(enumerate(self.current.snaps, 1))[-_MOST_LISTED:]:
            place = space.describe(point).partition(" (")[0]  # a system's name can be as wide as the window
            imgui.text_disabled(gui.shortened(f"{number}: {place}", self._toolbox.room))
        if gui.button("New", "Keep this one, and start another (Enter, or right click)"):
            self.start(self.current.kind)
        if gui.button("Undo", "Take back the last point (Backspace)", beside=True):
            self.undo()
        if gui.button("Clear", "Remove all measurements (Delete)", beside=True):
            self.clear()


def _draw_lines(
    sketch: Sketch, measurement: Measurement, space: DataSpace
) -> list[tuple[Array | None, str, int]]:
    """Return its labels, the main one first, to be drawn over all lines."""
    path, results = measurement.path, measurement.results(space)
    labels = [
        (sketch.line(start, end, _LINE), written(length) + space.suffix, WHITE)
        for start, end, length in zip(path, path[1:], measurement.legs(space), strict=False)
    ]
    if "height" in results:
        up = space.up_at(path.mean(axis=0))
        low, high = path[np.argsort(path @ up)]
        foot = high - up * ((high - low) @ up)
        labels.append((sketch.line(low, foot, _GUIDE, 1), results["horizontal"], WHITE))
        if (place := sketch.line(foot, high, _GUIDE, 1)) is None and (top := sketch.place(high)) is not None:
            place = top - _ABOVE
        labels.insert(0, (place, f"height {results['height']}", _LINE))
    elif "area" in results:
        labels.insert(0, (sketch.place(measurement.points.mean(axis=0)), f"area {results['area']}", _LINE))
    elif len(labels) > 1 and (end := sketch.place(path[-1])) is not None:
        labels.insert(0, (end - _ABOVE, f"total {results['distance']}", _LINE))
    return labels


def _draw_marker(place: Array, feature: Feature) -> None:
    """Those that snapped are green, and have a shape for what they snapped to."""
    pen = imgui.get_background_draw_list()
    if feature in _MARKS:
        stroke(place + _MARKS[feature], _SNAPPED, closed=True)
    elif feature == "point":
        pen.add_circle(place.tolist(), 6, SHADE, thickness=4)
        pen.add_circle(place.tolist(), 6, _SNAPPED, thickness=2)
    else:
        pen.add_circle_filled(place.tolist(), 4.5, SHADE)
        pen.add_circle_filled(place.tolist(), 3, WHITE)
