"""Walking and flying through a scene with the keys."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.app.viewer import Viewer
from vsgpy.scene import Camera, VertexIndexDraw, View, rotate
from vsgpy.scene.arrays import Array, read_only, unit, vector3
from vsgpy.scene.viewpoints import FOV_Y, upright_axes
from vsgpy.schedule import Tick
from vsgpy.ui.canvas import InteractiveCanvas
from vsgpy.ui.events import Click, Drag, Event, KeyPress, Scroll
from vsgpy.ui.orbit import Orbit
from vsgpy.ui.upright_box import upright_corners

MOVES = {  # to the right, up and forward
    **dict.fromkeys(("w", "up"), (0, 0, 1)),
    **dict.fromkeys(("s", "down"), (0, 0, -1)),
    **dict.fromkeys(("a", "left"), (-1, 0, 0)),
    **dict.fromkeys(("d", "right"), (1, 0, 0)),
    "q": (0, -1, 0),
    "e": (0, 1, 0),
}
EYE_HEIGHT = 1.7  # metres

_WALKING_FOV_Y, _STEEPEST = 60.0, 89.0  # degrees
_HASTE, _SPEED_A_STEP = 4.0, 1.25
_KNEE = 0.3  # the highest step, as a share of the eye's height
_SETTLING = 0.08  # seconds, in which the eye makes most of a step up or down
_FIRST_FRAME, _LONGEST_FRAME = 1 / 60, 0.5  # seconds


class WalkControls:
    """First-person controls that walk or fly a view's camera. Append them to a Window's `handlers`.

    W, A, S and D or the arrow keys move, Q and E go down and up, and Shift moves faster. A drag looks round, the
    wheel changes the speed, and a double click goes to that spot. Walls do not stop the camera.

    flying: move in the direction that the camera looks. Otherwise the camera stays `eye_height` above the floor, and
        Q and E change that height
    eye_height: in scene units. None chooses one that suits the scene, when it is first needed
    speed: in scene units per second. None chooses likewise
    up_at: a function from a (3,) world point to the unit vector that points up there; by default the scene's up
    """

    def __init__(
        self,
        viewer: Viewer,
        view: View,
        *,
        flying: bool = False,
        eye_height: float | None = None,
        speed: float | None = None,
        up_at: Callable[[Array], Array] | None = None,
    ) -> None:
        for name, value in ("eye_height", eye_height), ("speed", speed):
            if value is not None and not 0 < value < math.inf:
                raise ValueError(f"{name} must be a positive number, or None to suit the scene, not {value}")
        self._viewer, self._view, self._context = viewer, view, viewer.context(view)
        self.flying, self._eye_height, self._speed = flying, eye_height, speed
        self._up_at = up_at or (lambda point: unit(view.scene.up))
        self._shown: Camera | None = None
        self._tapped: set[str] = set()  # since the last frame; they may be up again already
        self._lag = 0.0  # how far the eye has yet to rise
        self._is_starting = False

    @property
    def eye_height(self) -> float:
        if self._eye_height is None:
            self._eye_height = _likely_eye_height(*self._scene_size())
        return self._eye_height

    @eye_height.setter
    def eye_height(self, height: float) -> None:
        self._eye_height = height

    @property
    def speed(self) -> float:
        if self._speed is None:
            pace, width = 1.2 * self.eye_height, self._scene_size()[0]
            self._speed = max(pace, min(width / 100, 10 * pace))
            if self.flying:  # a whole city is crossed in seconds, but not if only a street is in view
                self._speed = max(self._speed, min(width / 8, (self.distance_ahead() or width) / 2))
        return self._speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._speed = speed

    @property
    def has_camera(self) -> bool:
        """Whether the view's camera is the one that these controls last set."""
        return self._shown is not None and self._view.camera is self._shown

    def __call__(self, event: Event) -> None:
        if not all(self._context.viewport[2:]):
            return
        match event:
            case KeyPress(key) if key in MOVES:
                self._tapped.add(key)
                if self._advance not in self._viewer.animations:  # only then, so that standing still idles
                    self._viewer.animations.append(self._advance)
                    self._is_starting = True
            case Drag(dx=dx, dy=dy):
                camera = self._camera()
                degrees = 1.5 * (camera.fov_y or FOV_Y) / self._context.viewport.height
                self._show(self._posed(camera, camera.eye, -dx * degrees, -dy * degrees))
            case Scroll(steps=steps):
                speed = self.speed * _SPEED_A_STEP ** min(max(steps, -100), 100)
                self.speed = min(max(speed, 1e-3 * self.eye_height), 1e6 * self.eye_height)
            case Click(x, y, "left", double=True):
                self.go_to_pixel(x, y)

    def start(self, x: float | None = None, y: float | None = None) -> None:
        """Take over the view's camera now.

        When walking, a camera that is not yet on a floor goes to the surface at the pixel (x, y), or else to the near
        side of the scene.
        """
        camera = self._camera()
        if not self.flying:
            floor = self._floor_under(camera.eye, 0)
            if floor is not None and np.linalg.norm(camera.eye - floor) < 1.5 * self.eye_height:
                return self.stand_at(floor)
            width = self._scene_size()[0]
            has_room = width > 3 * self.eye_height  # on top of a small thing, there is nothing to see
            if has_room and x is not None and y is not None and self.go_to_pixel(x, y):
                return None
            if width:
                return self.stand_at(self._near_side())
        return self._show(self._posed(camera, camera.eye))

    def stand_at(self, point: ArrayLike) -> None:
        """Put the camera `eye_height` above a (3,) world point, looking level and keeping its heading."""
        camera, feet = self._camera(), vector3(point, "point")
        eye, self._lag = feet + self.eye_height * self._up_at(feet), 0.0
        self._show(Camera(read_only(eye), self._posed(camera, eye, climb=None).rotation, _WALKING_FOV_Y))

    def go_to_pixel(self, x: float, y: float) -> bool:
        """Stand on the surface at a pixel of the window, or in front of it if it is a wall.

        Returns False if nothing is there.
        """
        if (hit := self._viewer.hit(self._view, x, y, roughly=True)) is None:
            return False
        feet, up = hit.point, self._up_at(hit.point)
        is_cloud = isinstance(hit.node, VertexIndexDraw) and hit.node.topology == "points"
        if not is_cloud and abs(hit.normal @ up) < 0.5:
            feet = feet - self.eye_height * self._heading(self._camera(), up)
            floor = self._floor_under(feet, _KNEE * self.eye_height)
            feet = feet - self.eye_height * up if floor is None else floor
        self.stand_at(feet)
        return True

    def distance_ahead(self) -> float | None:
        """Return the distance to the surface in the middle of the view, or None if nothing is there."""
        left, top, width, height = self._context.viewport
        point = self._viewer.pick(self._view, left + width / 2, top + height / 2, roughly=True)
        return None if point is None else float(np.linalg.norm(point - self._context.camera().eye))

    def stop(self) -> None:
        """Stop moving. Call it when you remove the controls, in case a key is still down."""
        if self._advance in self._viewer.animations:
            self._viewer.animations.remove(self._advance)
        self._tapped.clear()

    def _advance(self, tick: Tick) -> None:
        held = cast(InteractiveCanvas, self._context.target).input.held_keys
        moves, self._tapped = {MOVES[key] for key in (held | self._tapped) & MOVES.keys()}, set()
        if not (moves or self._lag) or not all(self._context.viewport[2:]):
            return self.stop()
        # The first frame's delta is the time that the window sat idle.
        seconds, self._is_starting = (
            _FIRST_FRAME if self._is_starting else min(tick.delta, _LONGEST_FRAME),
            False,
        )
        haste = _HASTE if any(key.endswith("shift") for key in held) else 1.0
        right, upward, forward = np.sum([(0, 0, 0), *moves], axis=0) * haste * seconds
        if right and forward:
            right, forward = right / math.sqrt(2), forward / math.sqrt(2)
        camera = self._camera()
        up = self._up_at(camera.eye)
        heading = self._heading(camera, up)
        ahead = -camera.rotation[2] if self.flying else heading
        step = self.speed * (forward * ahead + right * np.cross(heading, up))
        if self.flying:
            eye, self._lag = camera.eye + step + self.speed * upward * up, 0.0
        else:
            eye = camera.eye + step
            eye = eye + up * self._rise(eye, float(np.linalg.norm(step)), upward, seconds)
        return self._show(self._posed(camera, eye))

    def _rise(self, eye: Array, stride: float, upward: float, seconds: float) -> float:
        """How far a walker's eye goes up in this frame. Over nothing, it keeps its level."""
        up, height = self._up_at(eye), self.eye_height
        feet = eye + (self._lag - height) * up
        if stride and (floor := self._floor_under(feet, max(_KNEE * height, stride))) is not None:
            self._lag += float((floor - feet) @ up)
        self.eye_height *= math.exp(min(upward, 1) / 2)
        rise = self._lag if abs(self._lag) < 0.01 * height else -self._lag * math.expm1(-seconds / _SETTLING)
        self._lag -= rise
        return rise + self.eye_height - height

    def _floor_under(self, point: Array, above: float) -> Array | None:
        """The first surface below a place so far above the point. A pick needs a view, so ours looks down."""
        up, (left, top, width, height) = self._up_at(point), self._context.viewport
        right, _, front = upright_axes(up)
        # With pixels this coarse, the points of a scan close up into a floor.
        span = height * self.eye_height / 16
        shown = self._view.camera
        self._view.camera = Camera(read_only(point + above * up), np.array([right, -front, up]), height=span)
        try:
            return self._viewer.pick(self._view, left + width / 2, top + height / 2, roughly=True)
        finally:
            self._view.camera = shown

    def _near_side(self) -> Array:
        """A place to stand, from which the scene lies ahead."""
        middle = (corners := self._corners()).mean(axis=0)
        up, corners = self._up_at(middle), corners - middle
        heading, top = self._heading(self._camera(), up), float((corners @ up).max())
        edge = float((corners @ heading).min())
        for share in 0.9, 0.7, 0.5:  # terrain reaches out to the edge, and a building has a wall there
            floor = self._floor_under(middle + share * edge * heading, 1.01 * top)
            if floor is not None and (-edge > 15 * self.eye_height or (floor - middle) @ up < -0.5 * top):
                return floor
        outside: Array = middle + (edge - 2 * self.eye_height) * heading - top * up
        return outside

    def _scene_size(self) -> tuple[float, float]:
        """Its width and its height."""
        if self._context.extent() is None:
            return 0.0, 0.0
        corners = self._corners()
        across, upward, deep = np.ptp(corners @ upright_axes(self._up_at(corners.mean(axis=0))).T, axis=0)
        return float(max(across, deep)), float(upward)

    def _corners(self) -> Array:
        box = self._context.extent()
        up = self._up_at(np.zeros(3) if box is None else box.mean(axis=0))
        return upright_corners(self._view.scene, box, up)

    def _camera(self) -> Camera:
        """The view's, in perspective, and with near and far left to fit wherever it goes."""
        camera = self._context.camera()
        if camera is self._shown:
            return camera
        self._lag, orbit = 0.0, Orbit.round_scene(camera, self._context.extent())
        if camera.is_orthographic:
            return orbit.as_perspective(self._context.viewport[2:], FOV_Y).camera
        return orbit.camera

    def _show(self, camera: Camera) -> None:
        self._view.camera = self._shown = camera

    def _heading(self, camera: Camera, up: Array) -> Array:
        """The level direction that it faces. Looking straight down, that is the top of the picture."""
        _, upward, backward = camera.rotation
        facing = -backward if abs(backward @ up) < 0.9 else upward * np.sign(backward @ up)
        return unit(facing - up * (facing @ up))

    def _posed(self, camera: Camera, eye: Array, turn: float = 0.0, climb: float | None = 0.0) -> Camera:
        """At `eye`, upright there, and turned left and up by degrees. With no `climb` it looks level."""
        before, up = self._up_at(camera.eye), self._up_at(eye)
        pitch = math.degrees(math.asin(np.clip(-camera.rotation[2] @ before, -1, 1)))
        pitch = 0.0 if climb is None else math.radians(min(max(pitch + climb, -_STEEPEST), _STEEPEST))
        right = unit(np.cross(rotate(turn, up)[:3, :3] @ self._heading(camera, before), up))
        backward = np.cross(right, up) * math.cos(pitch) - up * math.sin(pitch)
        rotation = np.array([right, np.cross(backward, right), backward])
        return replace(camera, eye=read_only(eye), rotation=read_only(rotation))


def fitted_eye_height(metres: float, width: float) -> float:
    """A person's, in units of so many metres; or less, in a scene that is too small for one."""
    return min(EYE_HEIGHT / metres, width / 2 or math.inf)


def _likely_eye_height(width: float, height: float) -> float:
    """What is hundreds or thousands high, and not far wider, is a building in centimetres or millimetres."""
    is_terrain = width > 12 * height and height < 2000
    metres = 1.0 if is_terrain or height < 200 else 0.01 if height < 2000 else 0.001
    return fitted_eye_height(metres, width)
