"""A Session that browser pages watch and steer. widget.js is the other end.

A page sends batches: {page, serial, seen, views, visible, events}. It gets a receipt for each, and merges its input
while a few are unanswered. It also gets numbered updates, with a title and perhaps a picture and the printout;
`seen` confirms them.
"""

import io
import math
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
from PIL import Image

from vsgpy.app.frame import Frame
from vsgpy.errors import Error
from vsgpy.gpu.opening import DeviceChoice
from vsgpy.gpu.types import Array
from vsgpy.scene import Camera, Node
from vsgpy.ui.image_canvas import ImageCanvas
from vsgpy.ui.notebook.keys import key_name
from vsgpy.ui.notebook.link import Link
from vsgpy.ui.notebook.printout import Printout
from vsgpy.ui.session import Session

Message = dict[str, Any]

_LARGEST_SIDE = 4096  # in pixels; every device can draw that
_JPEG_QUALITY = 85


class Remote:
    """Any thread may `receive`. All else is for one thread at a time.

    options: the Session's
    send: takes a message, and a list with its picture, if it has one
    on_rest: called once a picture has stood still, and the browser has it without loss
    """

    def __init__(
        self,
        size: tuple[int, int],
        samples: int,
        device: DeviceChoice,
        scene: Node,
        camera: Camera | None,
        options: dict[str, Any],
        send: Callable[[Message, list[bytes]], object],
        on_rest: Callable[[], object],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._send, self._on_rest, self._clock = send, on_rest, clock
        self.scene, self._options = scene, options
        self._link, self._printout = Link(clock), Printout()
        self._batches: deque[Message] = deque()
        self._pages: dict[str, Message] = {}  # the last batch of each
        self._events: deque[list[Any]] = deque()
        self._held_keys: dict[str, str] = {}  # by code, since Shift may rename a key before it is released
        self._pixels: Array = np.zeros((0, 0, 4), np.uint8)
        self.pictures = 0  # how many different ones it has drawn
        self._owed: list[str] = []  # what is yet to be done for this picture, in order
        self._owed_since, self._printed, self._failure = 0.0, 0, ""
        with ExitStack() as owner:
            self.canvas = owner.enter_context(ImageCanvas(*size, self._keep, "vsgpy", samples, device))
            self.canvas.input.takes_drops = False
            self.canvas.input.escape_action = "give the keys back to the notebook"
            self.session = Session(self.canvas, scene, camera, **options)
            owner.callback(lambda: self.session.close())
            self.session.step()
            self._owner = owner.pop_all()

    @property
    def picture(self) -> Frame:
        """The last one that was drawn."""
        viewer, (height, width, _) = self.session.viewer, self._pixels.shape
        camera = viewer.context(self.session.view).camera()
        return Frame((width, height), camera, viewer.stats, self._pixels.copy())

    @property
    def was_cleared(self) -> bool:
        """Whether pages have shown it, and none does now."""
        return bool(self._pages) and not any(page["views"] for page in self._pages.values())

    def receive(self, batch: Message) -> None:
        self._batches.append(batch)

    def step(self) -> float:
        """Take input, and draw and send what is due. Return the seconds until the next, unless a batch comes."""
        while self._batches:
            self._take(self._batches.popleft())
        is_watched = any(page["visible"] for page in self._pages.values())
        with self._printout.capturing():
            seconds = self._step_session(is_watched)
        if self._events:
            seconds = 0.0
        if is_watched:
            return min(seconds, self._send_what_is_due())
        if not self._pages and self._owed and not self._is_rough:  # the still is all that anyone sees
            self._owed = []
            self._on_rest()
        return seconds

    def draw(self, whole: bool) -> None:
        """Bring `picture` up to date, whether or not anyone watches.

        whole: with all tiles and all of a large scene, however long that takes
        """
        self.canvas.wants_picture = True
        if whole:
            self.session.viewer.frame(wait_for_tiles=True)
        else:
            self.session.step()

    def show(self, scene: Node, name: str) -> None:
        """In a new session, with the same callbacks. If that fails, it shows nothing."""
        old = self.session
        options = self._options | {each: getattr(old, each) for each in ("on_frame", "on_pick", "on_key")}
        options["name"] = name
        old.close()
        self.scene, self.canvas.stale = scene, True
        try:
            self.session = Session(self.canvas, scene, **options)
        except BaseException:
            self.session = Session(self.canvas, **options)
            raise

    def close(self) -> None:
        self._owner.close()

    @property
    def _is_rough(self) -> bool:
        stats = self.session.viewer.stats
        return stats.refined < 1 or stats.pending_tiles > 0

    def _step_session(self, is_watched: bool) -> float:
        is_first_still = not self._pages and self._is_rough and self.session.on_frame is None
        self.canvas.wants_picture = self._link.has_room if is_watched else is_first_still
        try:
            self._pass_on_events()
            seconds = self.session.step()
        except (Exception, SystemExit) as error:  # the kernel would hide the first, and end on the second
            failure = f"Error: {error}\n" if isinstance(error, Error) else traceback.format_exc()
            if failure != self._failure:
                self._printout.write(failure, is_error=True)
            self._failure = failure
            return math.inf  # a cell or an event may mend it
        return seconds if self.canvas.wants_picture else math.inf

    def _take(self, batch: Message) -> None:
        self._pages[batch["page"]] = batch
        self._link.confirm(batch["seen"])
        self._events += batch["events"]
        receipt = {
            "kind": "receipt",
            "page": batch["page"],
            "serial": batch["serial"],
            "sent": self._link.sent,
        }
        self._send(receipt, [])

    def _pass_on_events(self) -> None:
        """Up to a click or a key, which needs a frame: it may change what the events after it mean."""
        mouse_and_keys, canvas = self.canvas.input, self.canvas
        while self._events:
            match self._events.popleft():
                case ["hello"]:
                    self._link.start_again()
                    self._owe("lossless")
                    self._printed, canvas.stale = -1, True
                case ["size", width, height, scale]:
                    canvas.fit((width, height), min(scale, _LARGEST_SIDE / max(width, height)))
                case ["move", across, down]:
                    mouse_and_keys.move(across * canvas.size[0], down * canvas.size[1])
                case ["leave"]:
                    mouse_and_keys.leave()
                case ["press", button, shift]:
                    mouse_and_keys.press(button, shift)
                case ["release", button]:
                    return mouse_and_keys.release(button)
                case ["wheel", steps]:
                    mouse_and_keys.scroll(steps)
                case ["keydown", key, code, shift, control, repeat]:
                    return self._press_key(key_name(key, code), code, shift, control, repeat)
                case ["keyup", code]:
                    mouse_and_keys.release_key(self._held_keys.pop(code, ""))
                case ["text", text]:
                    mouse_and_keys.type_text(text)
                case ["blur"]:
                    mouse_and_keys.lose_focus()
        return None

    def _press_key(self, name: str, code: str, shift: bool, control: bool, repeat: bool) -> None:
        panels = self.canvas.input.panels
        if control and not (panels and panels.is_typing):  # Ctrl+C is not C
            return
        self._held_keys.setdefault(code, name)
        if self.canvas.input.press_key(name, shift, control, repeat):
            self._send({"kind": "escape"}, [])  # where a window would close, the notebook gets the keys back

    def _keep(self, pixels: Array) -> None:
        self._failure = ""
        if not np.array_equal(pixels, self._pixels):
            self._pixels, self.pictures = pixels, self.pictures + 1
            # JPEG has no alpha.
            self._owe(*(("quick", "lossless") if pixels[..., 3].min() == 255 else ("lossless",)))

    def _owe(self, *pictures: str) -> None:
        self._owed, self._owed_since = [*pictures, "rest"], -math.inf

    def _send_what_is_due(self) -> float:
        link, is_new = self._link, self._owed_since == -math.inf
        if not link.has_room:
            return math.inf
        wait = self._owed_since + link.rest - self._clock() if self._owed else math.inf
        if self._owed and (is_new or (wait <= 0 and link.is_clear)):
            if (owed := self._owed.pop(0)) == "rest":
                self._on_rest()
            else:
                self._update(owed == "lossless")
            self._owed_since = self._clock()
            return link.rest
        if self._printed != self._printout.count:
            self._update(None)
        return wait if link.is_clear else math.inf

    def _update(self, lossless: bool | None) -> None:
        """None sends no picture."""
        update: Message = {"kind": "update", "title": self.canvas.title.encode(errors="replace").decode()}
        if self._printed != self._printout.count:
            update["printout"], self._printed = list(self._printout.writes), self._printout.count
        pictures = []
        if lossless is not None:
            update["type"] = "image/png" if lossless else "image/jpeg"
            pictures.append(encoded(self._pixels, lossless))
        self._send(update | {"number": self._link.number_next()}, pictures)


def encoded(pixels: Array, lossless: bool, size: tuple[int, int] | None = None) -> bytes:
    """A PNG or a JPEG of (h, w, 4) uint8 pixels, scaled to `size`."""
    picture, file = Image.fromarray(pixels), io.BytesIO()
    if pixels[..., 3].min() == 255:
        picture = picture.convert("RGB")
    if size is not None:
        picture = picture.resize(size)
    if lossless:
        picture.save(file, "PNG", compress_level=3)
    else:
        picture.save(file, "JPEG", quality=_JPEG_QUALITY)
    return file.getvalue()
