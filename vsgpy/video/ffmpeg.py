"""Encoding with FFmpeg, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import (
    ColorPrimaries,
    ColorRange,
    Colorspace,
    ColorTrc,
    Interpolation,
    VideoReformatter,
)

from vsgpy.atomic import is_stream
from vsgpy.errors import Error
from vsgpy.scene.arrays import Array
from vsgpy.video.formats import DEFAULT_QUALITY, Codec

_BT709_MATRIX = 1  # as a stream is tagged
_EXACTLY = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INP


class FfmpegEncoder:
    """The pixels stay sRGB, and the stream says so. They are stored as BT.709's YCbCr, in the limited range."""

    def __init__(self, path: str, muxer: str, codec: Codec, fps: Fraction, quality: float) -> None:
        self._path, self._codec, self._count, self._reformatter = path, codec, 0, VideoReformatter()
        if codec.encoder not in av.codecs_available:
            raise Error(
                f"this build of PyAV lacks {codec.encoder}: pip install --force-reinstall --only-binary av av"
            )
        # With its index in front, a file plays while it downloads. A pipe cannot be rewound to put it there.
        layout = "frag_keyframe+empty_moov" if is_stream(path) else "faststart"
        rate_factor = round(np.interp(quality, (1, DEFAULT_QUALITY, 100), codec.rate_factors))
        with self._explained():
            self._container = av.open(
                f"file:{path}",  # or a colon in the name would choose a protocol
                "w",
                muxer,
                container_options={"movflags": f"+{layout}+write_colr"} if muxer in ("mp4", "mov") else {},
            )
            stream = self._container.add_stream(codec.encoder, fps, codec.options | {"crf": str(rate_factor)})
        assert isinstance(stream, av.VideoStream)
        self._stream, context = stream, stream.codec_context
        context.colorspace, context.color_range = _BT709_MATRIX, ColorRange.MPEG
        context.color_primaries, context.color_trc = ColorPrimaries.BT709, ColorTrc.IEC61966_2_1
        context.thread_type, context.bit_rate = "AUTO", 0  # the rate factor alone decides

    def add(self, pixels: Array) -> None:
        height, width, channels = pixels.shape
        if self._codec.needs_even_size and (height % 2 or width % 2):
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        given, stored = ("rgba", "yuva420p") if channels == 4 else ("rgb24", "yuv420p")
        if not self._count:
            self._stream.height, self._stream.width = pixels.shape[:2]
            self._stream.pix_fmt = stored
        with self._explained():
            frame = self._reformatter.reformat(
                av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), given),
                format=stored,
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                interpolation=_EXACTLY,
            )
            frame.pts = self._count
            self._container.mux(self._stream.encode(frame))
        self._count += 1

    def finish(self) -> None:
        with self._explained():
            self._container.mux(self._stream.encode(None))
            self._container.close()

    def abandon(self) -> None:
        with suppress(av.FFmpegError):
            self._container.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            if isinstance(error, OSError):
                raise OSError(error.errno, error.strerror, self._path) from None
            raise Error(
                f"FFmpeg could not encode the video with {self._codec.encoder}: {error.strerror}"
            ) from None
