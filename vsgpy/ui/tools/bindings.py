"""What the mouse and the keys do. The window's help and `vsgpy view --help` both print this."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from vsgpy.scene.viewpoints import SIDES


class Binding(NamedTuple):
    label: str
    meaning: str
    actions: Mapping[str, Callable[[Any], object]] = {}  # for each key, what it does to the Session


def calling(method: str, *arguments: object) -> Callable[[Any], object]:
    """The action that calls a method of the Session, or of one of its parts, as in "effects.expose"."""
    return lambda session: attrgetter(method)(session)(*arguments)


def toggling(tool: str) -> Callable[[Any], object]:
    """The action that turns on or off the Tool in that attribute of the Session."""
    return lambda session: session.tools.toggle(getattr(session, tool))


_DROP = Binding("Drop files", "add them to the scene; an .hdr or .exr lights it")
_ESCAPE = Binding("Esc", "stop walking or measuring")

_BINDINGS = (
    Binding("Left drag", "orbit; on terrain, pan"),
    Binding("Right drag", "pan; on terrain, orbit (also middle, or Shift+left)"),
    Binding("Wheel", "zoom towards the cursor"),
    Binding("Double click", "set the orbit centre"),
    Binding("Click", "select a part (Shift adds); on terrain, print the coordinates"),
    Binding("Up arrow", "select the parent", {"up": calling("selector.select_parents")}),
    Binding(
        "Delete", "hide what is selected", dict.fromkeys(("delete", "backspace"), calling("selector.hide"))
    ),
    Binding("I", "isolate what is selected", {"i": calling("selector.isolate")}),
    Binding("Z", "frame what is selected", {"z": calling("selector.frame")}),
    Binding("R", "show all parts again", {"r": calling("selector.show_all")}),
    Binding("T", "scene tree", {"t": toggling("tree")}),
    _DROP,
    Binding(
        "Home or F", "frame everything", dict.fromkeys(("home", "f"), calling("navigation.frame_everything"))
    ),
    Binding(
        "1 to 6",
        ", ".join(SIDES),
        {str(number): calling("navigation.controls.look_from", side) for number, side in enumerate(SIDES, 1)},
    ),
    Binding(
        "M, Shift+M",
        "measure; change between distance, height and area",
        {"m": toggling("measuring"), "shift+m": calling("measuring.next_kind")},
    ),
    Binding(
        "X, Shift+X",
        "section plane; flip it",
        {"x": toggling("section"), "shift+x": calling("section.flip")},
    ),
    Binding(
        "Tab, Shift+Tab",
        "walk or fly, with keys of its own",
        {
            "tab": calling("walking.toggle", False),
            "shift+tab": calling("walking.toggle", True),
        },
    ),
    Binding(
        "U, Shift+U",
        "next up axis; turn it over",
        {"u": calling("turn_up"), "shift+u": calling("turn_up", True)},
    ),
    Binding("O", "orthographic or perspective", {"o": calling("navigation.controls.toggle_orthographic")}),
    Binding("C", "the file's next camera", {"c": calling("choices.next_camera")}),
    Binding("W", "wireframe", {"w": calling("effects.toggle_wireframe")}),
    Binding("K", "edges", {"k": toggling("edges")}),
    Binding("G", "grid and axes", {"g": calling("toggle_grid")}),
    Binding("L", "shadows", {"l": calling("effects.toggle_shadows")}),
    Binding("A", "ambient occlusion", {"a": calling("effects.toggle_ambient_occlusion")}),
    Binding("E", "eye-dome lighting of point clouds", {"e": calling("effects.toggle_eye_dome_lighting")}),
    Binding(
        "+ and -",
        "exposure, by half a stop",
        dict.fromkeys(("equal", "add"), calling("effects.expose", 0.5))
        | dict.fromkeys(("minus", "subtract"), calling("effects.expose", -0.5)),
    ),
    Binding("B", "the environment as the background", {"b": calling("effects.toggle_background")}),
    Binding("V", "next material variant", {"v": calling("choices.next_variant")}),
    Binding(
        "D, Shift+D",
        "colour by the next or previous field",
        {"d": calling("next_field", 1), "shift+d": calling("next_field", -1)},
    ),
    Binding(
        "P, Shift+P",
        "larger or smaller points",
        {"p": calling("resize_points", 1), "shift+p": calling("resize_points", -1)},
    ),
    Binding("Space", "play or pause", {"space": calling("choices.toggle_playing")}),
    Binding("N", "next animation", {"n": calling("choices.next_animation")}),
    Binding("S", "save a screenshot in the current folder", {"s": calling("screenshots.save")}),
    Binding("H", "this help", {"h": toggling("help")}),
)


def bindings_for(takes_drops: bool, escape_action: str | None) -> tuple[Binding, ...]:
    """Those that apply in a host, which the arguments describe as an Input's attributes do."""
    escape = _ESCAPE.meaning + (f"; otherwise {escape_action}" if escape_action else "")
    return *(each for each in _BINDINGS if takes_drops or each is not _DROP), _ESCAPE._replace(meaning=escape)


BINDINGS = bindings_for(True, "close")  # a window's
ACTIONS = {key: action for binding in BINDINGS for key, action in binding.actions.items()}
MODE_KEYS = {"m", "tab"}  # Esc leaves what they start
