"""Loading files into a scene while its window goes on answering."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from vsgpy.app.viewer import Viewer
from vsgpy.errors import Error
from vsgpy.io.names import short_name
from vsgpy.scene import Group, Model
from vsgpy.schedule import Cancelled, System, Tick, in_background, next_frame, sleep

_PROGRESS_SECONDS = 0.1


class Load(Protocol):
    def __call__(self, path: str, /, *, progress: Callable[[float], object]) -> Model: ...


class Request(NamedTuple):
    path: str
    dropped: bool  # if so its failure is reported, and otherwise raised from the frame


class Opener:
    """Reads one file at a time on a background thread, and attaches it to `scene`."""

    def __init__(
        self,
        viewer: Viewer,
        scene: Group,
        load: Load,
        on_arrival: Callable[[Request], object],
        on_failure: Callable[[str], object],
    ) -> None:
        self._viewer, self._scene, self._load = viewer, scene, load
        self._on_arrival, self._on_failure = on_arrival, on_failure
        self._waiting: deque[Request] = deque()  # the first is being read
        self._fraction = 0.0
        self._attaching: Model | None = None
        viewer.register(System("load", writes=["scene"], run=self._open_waiting))
        viewer.register(System("show progress", run=self._keep_frames_coming))

    @property
    def progress(self) -> str | None:
        """What is being loaded, in words."""
        return f"Loading {short_name(self._waiting[0].path)} {self._fraction:.0%}" if self._waiting else None

    def open(self, paths: Iterable[str], dropped: bool = False) -> None:
        self._waiting.extend(Request(path, dropped) for path in paths)
        self._viewer.schedule.start("load")
        self._viewer.schedule.start("show progress")

    def give_up(self, error: Error) -> bool:
        """Blame an error from a frame on the dropped file being attached. False if there is none."""
        if self._attaching is None or not self._waiting[0].dropped:
            return False
        if self._scene.count(self._attaching):
            self._scene.remove(self._attaching)
        self._attaching = None
        self._on_failure(f"{short_name(self._waiting[0].path)}: {error}")
        return True

    async def _open_waiting(self, tick: Tick) -> None:
        while self._waiting:
            request = self._waiting[0]
            try:
                await self._open(request)
            except Error as error:
                if not request.dropped:
                    raise
                self._on_failure(str(error))
            finally:
                self._waiting.popleft()
                self._fraction = 0.0

    async def _open(self, request: Request) -> None:
        self._attaching = model = await in_background(self._load, request.path, progress=self._hear)
        self._viewer.attach(self._scene, model)
        while self._attaching is model and not self._scene.count(model):
            await next_frame()
        if self._attaching is model:
            self._attaching = None
            self._on_arrival(request)

    async def _keep_frames_coming(self, tick: Tick) -> None:
        while self._waiting:
            await sleep(_PROGRESS_SECONDS)

    def _hear(self, fraction: float) -> None:
        if self._viewer.closed:
            raise Cancelled
        self._fraction = fraction
