"""Playing one animation at a time."""

from collections.abc import Sequence

from vsgpy.app.viewer import Viewer
from vsgpy.scene import Animation
from vsgpy.schedule import Tick


class Playback:
    """Loops an animation. It is among the viewer's animations only while it plays, so a pause idles."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self.animation: Animation | None = None
        self._seconds = 0.0
        self._resumed = False

    @property
    def playing(self) -> bool:
        return self._advance in self._viewer.animations

    def play(self) -> None:
        if not self.playing:
            self._viewer.animations.append(self._advance)
            self._resumed = True

    def pause(self) -> None:
        if self.playing:
            self._viewer.animations.remove(self._advance)

    def play_next(self, animations: Sequence[Animation]) -> Animation:
        """Start the one after the current, or else the first."""
        place = -1
        if self.animation is not None:
            self.animation.reset()
            place = animations.index(self.animation) if self.animation in animations else -1
        self.animation, self._seconds = animations[(place + 1) % len(animations)], 0.0
        self.pause()
        self.play()
        return self.animation

    def _advance(self, tick: Tick) -> None:
        assert self.animation is not None
        # The first frame's delta is the time that the window sat idle.
        self._seconds += 0.0 if self._resumed else tick.delta
        self._resumed = False
        self.animation.apply(self._seconds % self.animation.duration if self.animation.duration else 0.0)
