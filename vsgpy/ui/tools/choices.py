"""Going through the cameras, material variants and animations of a window's files."""

from collections.abc import Callable

from vsgpy.scene import View
from vsgpy.ui.tools.models import PlacedModel
from vsgpy.ui.tools.playback import Playback


class Choices:
    def __init__(
        self,
        models: Callable[[], list[PlacedModel]],
        view: View,
        playback: Playback,
        say: Callable[[str], None],
    ) -> None:
        self._models, self._view, self._playback, self._say = models, view, playback, say
        self._camera_number = -1

    def next_camera(self) -> None:
        if not (cameras := [camera for placed in self._models() for camera in placed.cameras()]):
            return self._say("There are no cameras in the scene")
        self._camera_number = (self._camera_number + 1) % len(cameras)
        name, self._view.camera = cameras[self._camera_number]
        return self._say(f"Camera {self._camera_number + 1} of {len(cameras)}: {name}")

    def next_variant(self) -> None:
        """After the last come the default materials."""
        if not (names := self._variants):
            return self._say("There are no material variants in the scene")
        current = next((placed.model.variant for placed in self._models() if placed.model.variant), None)
        number = 0 if current is None else names.index(current) + 1
        if number == len(names):
            self.choose_variant(None)
            return self._say("Default materials")
        self.choose_variant(names[number])
        return self._say(f"Variant {number + 1} of {len(names)}: {names[number]}")

    def choose_variant(self, name: str | None) -> None:
        """Models that lack it get their default materials. Raises ValueError if all do."""
        if name is not None and name not in (names := self._variants):
            known = f"its variants are {', '.join(map(repr, names))}" if names else "it has none"
            raise ValueError(f"it has no variant named {name!r}: {known}")
        for model, _ in self._models():
            model.variant = name if name in model.variants else None

    def toggle_playing(self) -> None:
        if self._playback.animation is None:
            self.next_animation()
        elif self._playback.playing:
            self._playback.pause()
        else:
            self._playback.play()

    def next_animation(self) -> None:
        animations = list(
            dict.fromkeys(each for placed in self._models() for each in placed.model.animations)
        )
        if not animations:
            return self._say("There are no animations in the scene")
        chosen = self._playback.play_next(animations)
        return self._say(f"Animation {animations.index(chosen) + 1} of {len(animations)}: {chosen.name}")

    @property
    def _variants(self) -> list[str]:
        return list(dict.fromkeys(name for placed in self._models() for name in placed.model.variants))
