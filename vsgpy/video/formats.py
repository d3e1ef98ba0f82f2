"""The kinds of video file, by suffix."""

from typing import NamedTuple

from vsgpy.io.pictures import SizeLimit

DEFAULT_FPS, LEAST_FPS = 30, 0.01
DEFAULT_QUALITY = 80


class Codec(NamedTuple):
    """rate_factors: the encoder's `crf` at a quality of 1, of DEFAULT_QUALITY and of 100"""

    encoder: str
    rate_factors: tuple[int, int, int]
    options: dict[str, str]
    needs_even_size: bool


# A rate factor of 0 would choose a profile of H.264 that few players know.
H264 = Codec("libx264", (45, 18, 4), {"preset": "fast"}, needs_even_size=True)
VP9 = Codec("libvpx-vp9", (60, 24, 4), {"cpu-used": "4", "row-mt": "1"}, needs_even_size=False)


class VideoFormat(NamedTuple):
    """muxer, codec: FFmpeg's. A GIF has no codec, since Pillow writes it"""

    name: str
    muxer: str
    codec: Codec | None
    has_alpha: bool = False
    limit: SizeLimit = SizeLimit(16_384, 8192**2)
    most_fps: float = 1000  # Matroska counts in milliseconds


GIF = VideoFormat("GIF", "gif", None, has_alpha=True, limit=SizeLimit(65_535), most_fps=100)
VIDEO_FORMATS = {
    ".mp4": VideoFormat("MP4", "mp4", H264),
    ".mov": VideoFormat("QuickTime", "mov", H264),
    ".mkv": VideoFormat("Matroska", "matroska", H264),
    ".webm": VideoFormat("WebM", "webm", VP9, has_alpha=True),
    ".gif": GIF,
}
