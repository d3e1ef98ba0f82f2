"""A plane that cuts the scene, and is dragged through it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from slimgui import imgui

from vsgpy.compile import Context
from vsgpy.scene import ClipPlane, Node
from vsgpy.scene.arrays import Array, unit
from vsgpy.scene.viewpoints import upright_axes
from vsgpy.ui.events import Click, Drag, Event
from vsgpy.ui.gui import Gui
from vsgpy.ui.tools.data_space import DataSpace
from vsgpy.ui.tools.measurement import written
from vsgpy.ui.tools.sketch import SHADE, Sketch, stroke
from vsgpy.ui.tools.toolbox import Tool, Toolbox
from vsgpy.ui.upright_box import upright_corners

CAP_COLOR = 0.80, 0.16, 0.12

_OUTLINE = 0xFFFFC060
_KNOB, _GRIP, _ARROW = 9, 16, 34  # in screen units
_END_ON = 0.3  # the sine of the angle to the eye's ray, under which a drag along the normal would run wild
_OVERHANG = 0.03  # of the outline past the scene, as a share of the scene's size
_WIDTH = 220


class Section(Tool):
    """plane: None until it is first turned on. It keeps its place while it is off"""

    label, tip = "Section", "Cut the scene with a plane (X)"

    def __init__(
        self, context: Context, root: Node, gui: Gui, toolbox: Toolbox, space: Callable[[], DataSpace]
    ) -> None:
        self._context, self._root, self._gui, self._toolbox, self._space = context, root, gui, toolbox, space
        self.plane: ClipPlane | None = None
        self._axis: int | None = None  # which of `axes` it is across; None if it faced the camera
        self._direction = np.zeros(3)  # in which its position counts, however it is flipped
        self._up: tuple[float, ...] = ()  # when it was last laid level
        self._box: tuple[object, Array] | None = None  # its corners, after what they were found for
        self._cap_color: tuple[float, float, float] = CAP_COLOR
        self._grabbed: Array | None = None  # the handle's point, while it is dragged

    @property
    def axes(self) -> dict[str, Array]:
        up = self._space().up_at(self._middle)
        if np.count_nonzero(np.abs(up) > 1e-9) == 1:
            return dict(zip("XYZ", np.eye(3), strict=True))
        east, _, south = upright_axes(up)
        return {"East": east, "North": -south, "Up": up}

    @property
    def position(self) -> float:
        """In the data's coordinates; across none of its axes, from the middle of the scene."""
        return self._position_of(self._centre)

    @position.setter
    def position(self, position: float) -> None:
        step = self._direction * self._reach
        rate = self._position_of(self._centre + step) - self.position
        if rate and np.isfinite(position):
            self._slide_to(self._offset + (position - self.position) / rate * self._reach)

    @property
    def handle_point(self) -> Array:
        """The middle of the plane; or if that is out of view, where the middle of the view meets it."""
        if Sketch(self._context, self._gui.scale).place(centre := self._centre, inset=_GRIP) is not None:
            return centre
        camera = self._context.camera()
        slope = float(camera.rotation[2] @ self._direction)
        met: Array = camera.eye + camera.rotation[2] * ((centre - camera.eye) @ self._direction) / (
            slope or 1
        )
        return met if slope else centre

    def switched(self) -> None:
        self.refit()
        others = [plane for plane in self._root.clip_planes if plane is not self.plane]
        self._root.clip_planes = [*others, self.plane] if self.is_on and self.plane else others

    def refit(self) -> None:
        """To the scene and its up as they are now. A plane that no longer suits them becomes a floor plan's."""
        if not self.is_on:
            return
        if self.plane is None or self._root.up != self._up or abs(self._offset) > 1.001 * self._reach:
            axes, self._up = np.array(list(self.axes.values())), self._root.up
            along = axes @ self._space().up_at(self._middle)
            axis = int(np.abs(along).argmax())
            self._place(axes[axis], along[axis], axis)

    def choose_axis(self, axis: int) -> None:
        """Through the middle of the scene, with the camera's side cut away."""
        direction = list(self.axes.values())[axis]
        self._place(direction, direction @ self._context.camera().rotation[2], axis)

    def face_camera(self) -> None:
        self._place(self._context.camera().rotation[2], 1, None)

    def flip(self) -> None:
        if self.is_on and self.plane is not None:
            self.plane.normal = np.negative(self.plane.normal)

    def handle(self, event: Event) -> bool:
        if not self.is_on:
            return False
        match event:
            case Drag(x, y, dx, dy, "left"):
                if event.first:
                    self._grabbed = self.handle_point if self._is_on_handle(x - dx, y - dy) else None
                if self._grabbed is not None:
                    self._drag(self._grabbed, event)
                return self._grabbed is not None
            case Click(x, y, "left"):
                return self._is_on_handle(x, y)
        return False

    def draw(self) -> None:
        if self.is_on and self.plane is not None:
            self._toolbox.show_panel("Plane", partial(self._draw_panel, self.plane))

    def draw_in_world(self) -> None:
        if self.is_on and self.plane is not None:
            self._draw_plane(self.plane)

    @property
    def _corners(self) -> Array:
        """Of the box round the scene."""
        extent, up = self._context.extent(), self._root.up
        key = None if extent is None else extent.tobytes(), up
        if self._box is None or self._box[0] != key:
            self._box = key, upright_corners(self._root, extent, unit(up))
        return self._box[1]

    @property
    def _middle(self) -> Array:
        middle: Array = self._corners.mean(axis=0)
        return middle

    @property
    def _offset(self) -> float:
        """From the middle of the scene."""
        assert self.plane is not None
        return float((self.plane.point - self._middle) @ self._direction)

    @property
    def _reach(self) -> float:
        """How far it goes each way: just clear of the scene."""
        return 1.002 * float(((self._corners - self._middle) @ self._direction).max()) or 1.0

    @property
    def _centre(self) -> Array:
        return self._middle + self._offset * self._direction

    def _position_of(self, point: Array) -> float:
        is_a_coordinate = self._axis == 2 or (self._axis is not None and "X" in self.axes)
        if self._axis is not None and is_a_coordinate:
            return self._space().coordinate(point, self._axis)
        return float((point - self._middle) @ self._direction)

    def _place(self, direction: Array, side: float, axis: int | None) -> None:
        self._direction, self._axis, normal = direction, axis, direction * (-1 if side < 0 else 1)
        if self.plane is None:
            self.plane = ClipPlane(self._middle, normal, cap_color=self._cap_color)
        self.plane.point, self.plane.normal = self._middle, normal

    def _slide_to(self, offset: float) -> None:
        assert self.plane is not None
        self.plane.point = self._middle + min(max(offset, -self._reach), self._reach) * self._direction

    def _is_on_handle(self, x: float, y: float) -> bool:
        place = Sketch(self._context, self._gui.scale).place(self.handle_point)
        return place is not None and bool(np.linalg.norm(np.divide((x, y), self._gui.scale) - place) <= _GRIP)

    def _is_end_on(self, point: Array) -> bool:
        camera = self._context.camera()
        ray = camera.rotation[2] if camera.is_orthographic else unit(point - camera.eye)
        return bool(np.linalg.norm(np.cross(ray, self._direction)) < _END_ON)

    def _drag(self, grabbed: Array, drag: Drag) -> None:
        camera, (left, top, width, height) = self._context.camera(), self._context.viewport
        if self._is_end_on(grabbed):  # then up the screen is towards the eye
            towards_eye = np.sign(self._direction @ camera.rotation[2])
            return self._slide_to(self._offset - towards_eye * drag.dy * 4 * self._reach / height)
        pixels = np.array([drag.x - left, drag.y - top]) - 0.5 - [(drag.dx, drag.dy), (0, 0)]
        origins = camera.unproject(pixels, [0, 0], (width, height))
        depth = abs((camera.eye - grabbed) @ camera.rotation[2]) or 1.0
        rays = unit(camera.unproject(pixels, [depth, depth], (width, height)) - origins)
        # Where each ray passes the handle's line. Past its vanishing point, the plane stays.
        across = self._direction - rays * (rays @ self._direction)[:, None]
        before, after = np.vecdot(origins - grabbed, across) / np.maximum(across @ self._direction, 1e-12)
        depths = (camera.eye - grabbed - np.outer((before, after), self._direction)) @ camera.rotation[2]
        if camera.is_orthographic or depths.min() > 0:
            self._slide_to(self._offset + after - before)
        return None

    def _draw_plane(self, plane: ClipPlane) -> None:
        sketch, centre, point = self._toolbox.sketch, self._centre, self.handle_point
        others = [each for number, each in enumerate(self.axes.values()) if number != self._axis]
        sides = upright_axes(self._direction)[::2] if self._axis is None else np.array(others)
        halves = ((self._corners - self._middle) @ sides.T).max(axis=0)
        square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        corners = centre + square * (halves + 2 * _OVERHANG * halves.max()) @ sides
        for start, end in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            sketch.line(start, end, _OUTLINE, 1.5)
        if (place := sketch.place(point)) is None:
            return
        sketch.keep_clear(place, _KNOB + 2)
        ends = None if self._is_end_on(point) else sketch.clipped(point, point + self._reach * plane.normal)
        along = np.array([0.0, -1.0]) if ends is None else unit(ends[1] - ends[0])
        across = along[::-1] * (1, -1)
        stroke(place + np.outer((-_ARROW, _ARROW), along), _OUTLINE)
        for tip in _ARROW * along, -_ARROW * along:
            stroke(place + np.array([0.8 * tip - 6 * across, tip, 0.8 * tip + 6 * across]), _OUTLINE)
        imgui.get_background_draw_list().add_circle_filled(place.tolist(), _KNOB + 1.5, SHADE)
        imgui.get_background_draw_list().add_circle_filled(place.tolist(), _KNOB, _OUTLINE)

    def _draw_panel(self, plane: ClipPlane) -> None:
        gui, width = self._gui, min(_WIDTH, self._toolbox.room)
        for axis, name in enumerate(self.axes):
            if gui.button(name, "Cut across this axis", is_on=axis == self._axis, beside=axis > 0):
                self.choose_axis(axis)
        if gui.button("View", "Face the camera", is_on=self._axis is None, beside=True):
            self.face_camera()
        if gui.button("Flip", "Cut away the other side (Shift+X)", beside=True):
            self.flip()
        # A slider has single precision, which cannot hold map coordinates.
        imgui.set_next_item_width(width * 0.5)
        flags = imgui.SliderFlags.NO_INPUT | imgui.SliderFlags.NO_ROUND_TO_FORMAT
        is_moved, share = imgui.slider_float("##share", self._offset / self._reach, -1, 1, "", flags)
        if is_moved:
            self._slide_to(share * self._reach)
        imgui.same_line(spacing=3)
        imgui.set_next_item_width(width * 0.5)
        decimals = len(written(2 * self._reach).partition(".")[2])
        is_typed, position = imgui.input_double("##position", self.position, format=f"%.{decimals}f")
        if is_typed:
            self.position = position
        is_changed, has_own = imgui.checkbox("Caps in own colours", plane.cap_color is None)
        if not has_own:
            imgui.same_line()
            is_picked, self._cap_color = imgui.color_edit3(
                "##cap", self._cap_color, imgui.ColorEditFlags.NO_INPUTS
            )
            is_changed |= is_picked
        if is_changed:
            plane.cap_color = None if has_own else self._cap_color
