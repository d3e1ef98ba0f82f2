"""Writing a video so that it appears whole, or not at all."""

import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.app import Frame, Frames
from vsgpy.atomic import replacing
from vsgpy.errors import Error
from vsgpy.io.pictures import WHITE, checked_quality, flattened
from vsgpy.scene.arrays import Array, vector3
from vsgpy.scene.setting import number_in
from vsgpy.video.formats import DEFAULT_FPS, DEFAULT_QUALITY, LEAST_FPS, VIDEO_FORMATS, VideoFormat


class _Encoder(Protocol):
    def add(self, pixels: Array) -> None: ...
    def finish(self) -> None: ...
    def abandon(self) -> None: ...


class VideoWriter:
    """Writes frames to a video file. The file appears, or replaces another, only when the writer is closed.

    path: ending in .mp4, .mov or .mkv (H.264), .webm (VP9) or .gif. All but the last need `vsgpy[video]`
    quality: from 1 to 100; higher makes a larger file. A GIF has none
    background: an sRGB colour, from 0 to 1, to lay transparent pixels over. With None, .webm and .gif keep
        their transparency, and the others take white
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        fps: float | Fraction = DEFAULT_FPS,
        *,
        quality: float = DEFAULT_QUALITY,
        background: ArrayLike | None = None,
    ) -> None:
        self.path = Path(path)
        if (kind := VIDEO_FORMATS.get(self.path.suffix.lower())) is None:
            raise ValueError(f"path must end in one of {', '.join(VIDEO_FORMATS)}, not {self.path.suffix!r}")
        self.fps = number_in(LEAST_FPS, kind.most_fps)(fps, "fps")
        quality = checked_quality(quality, "quality")
        self._kind, self._keeps_alpha = kind, kind.has_alpha and background is None
        self._background = WHITE if background is None else _levels_of(background)
        require_encoder(kind)
        self.frame_count = 0
        self._size: tuple[int, int] | None = None
        self._is_whole = False
        with ExitStack() as unfinished:
            file = unfinished.enter_context(replacing(self.path))
            self._encoder = _encoder_for(file, kind, Fraction(self.fps).limit_denominator(1001), quality)
            unfinished.callback(self._encoder.abandon)
            self._unfinished = unfinished.pop_all()
        self._discard = weakref.finalize(self, _discard, self._unfinished)

    def write(self, frames: Frame | Frames | ArrayLike) -> None:
        """Add a Frame, Frames, or uint8 RGB or RGBA pixels: (h, w, 3 or 4), or a stack of those.

        Raises ValueError if a frame's size is not the first frame's. That changes nothing, so the video can go on.
        """
        if not self._discard.alive:
            raise ValueError(f"the writer of {self.path} is closed")
        stack = _stack_of(frames)
        size = stack.shape[2], stack.shape[1]
        self._kind.limit.check(size, self._kind.name)
        if self._size not in (None, size):
            raise ValueError(
                "frame {} is {}x{}, but the video is {}x{}".format(self.frame_count, *size, *self._size or ())
            )
        for pixels in stack:
            with self._discarded_on_failure():
                self._encoder.add(
                    _with_alpha(pixels) if self._keeps_alpha else flattened(pixels, self._background)
                )
            self._size, self.frame_count = size, self.frame_count + 1

    def close(self) -> None:
        """Finish the file and put it in place. A `with` block does this unless it ends with an exception."""
        if self._is_whole:
            return
        if not self._discard.alive:
            raise ValueError(f"{self.path} was not written, because of an earlier error")
        with self._discarded_on_failure():
            if not self.frame_count:
                raise ValueError(f"{self.path} was not written: a video needs at least one frame")
            self._encoder.finish()
            self._unfinished.close()
        self._discard.detach()
        self._is_whole = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if kind is None:
            self.close()
        else:
            self._discard()

    @contextmanager
    def _discarded_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._discard()
            if isinstance(error, OSError) and error.errno:  # by the caller's name for it, not the hidden one
                raise OSError(error.errno, error.strerror, str(self.path)) from None
            raise


def require_encoder(kind: VideoFormat) -> None:
    """Raises Error if the extra that it needs is missing."""
    if kind.codec is not None:
        try:
            import av  # noqa: F401
        except ImportError:
            raise Error("writing a video needs PyAV: pip install 'vsgpy[video]'") from None


def _encoder_for(file: BinaryIO, kind: VideoFormat, fps: Fraction, quality: float) -> _Encoder:
    if kind.codec is None:
        from vsgpy.video.gif import GifEncoder

        return GifEncoder(file, fps)
    from vsgpy.video.ffmpeg import FfmpegEncoder

    # By name, since FFmpeg opens the file a second time to move its index to the front.
    return FfmpegEncoder(file.name, kind.muxer, kind.codec, fps, quality)


def _discard(unfinished: ExitStack) -> None:
    """`replacing` removes its partial file when its block fails. A full disk may also fail the closing."""
    with suppress(OSError), unfinished:
        raise InterruptedError


def _stack_of(frames: Frame | Frames | ArrayLike) -> Array:
    """(n, h, w, 3 or 4) uint8."""
    if isinstance(frames, Frame | Frames):
        if frames.color is None:
            raise ValueError('a video is made of colour: put "color" in the outputs that are rendered')
        frames = frames.color
    pixels = np.asarray(frames)
    if (
        pixels.dtype != np.uint8
        or pixels.ndim not in (3, 4)
        or pixels.shape[-1] not in (3, 4)
        or 0 in pixels.shape[-3:]
    ):
        raise ValueError(
            f"write takes a Frame, Frames or (h, w, 3 or 4) uint8 pixels, not {pixels.shape} {pixels.dtype}"
        )
    return pixels if pixels.ndim == 4 else pixels[None]


def _with_alpha(pixels: Array) -> Array:
    return pixels if pixels.shape[2] == 4 else np.pad(pixels, ((0, 0), (0, 0), (0, 1)), constant_values=255)


def _levels_of(color: ArrayLike) -> tuple[int, int, int]:
    red, green, blue = (
        round(255 * number_in(0, 1)(part, "background")) for part in vector3(color, "background")
    )
    return red, green, blue
