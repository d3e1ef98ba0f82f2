"""The files that `vsgpy render` writes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import click

from vsgpy import Frame
from vsgpy.app.color_bar import with_legends
from vsgpy.app.legend import Legend
from vsgpy.cli.options import PATH, option_group
from vsgpy.cli.parameters import FRAME_RATE, POSITIVE
from vsgpy.cli.staged_files import StagedFiles, explained
from vsgpy.io.pictures import JPEG_QUALITY, PICTURE_FORMATS
from vsgpy.record.outputs import MEASURES, OUTPUTS
from vsgpy.video.formats import DEFAULT_FPS, DEFAULT_QUALITY, GIF, VIDEO_FORMATS, VideoFormat
from vsgpy.video.writer import VideoWriter, require_encoder

_GIF_FPS = 20
_HELD_BY = {
    **{suffix: ["color"] for suffix in (*PICTURE_FORMATS, *VIDEO_FORMATS)},
    ".exr": ["linear", "depth"],
    ".npz": list(OUTPUTS),
}
_EXACT_SUFFIXES = tuple(suffix for suffix, kind in PICTURE_FORMATS.items() if kind.is_exact)


@dataclass(frozen=True)
class OutputOptions:
    output: Path | None
    depth: Path | None
    normal: Path | None
    id: Path | None
    linear: Path | None
    depth_scale: float | None
    fps: float | None
    quality: int | None
    color_bar: bool

    def __post_init__(self) -> None:
        if not self.paths:
            raise click.UsageError("say what to write: -o OUT.png, or --depth, --normal, --id or --linear")
        if len({path.absolute() for path in self.paths}) < len(self.paths):
            raise click.UsageError("two outputs have the same name")
        if self.depth_scale and not self.depth:
            raise click.UsageError("--depth-scale needs --depth")
        picture = PICTURE_FORMATS.get(self.suffix)
        if self.quality and not (self.is_video or (picture and not picture.is_exact)):
            raise click.UsageError("--quality is for JPEG, WebP and video")
        if self.film and self.frame_rate > self.film.most_fps:
            raise click.UsageError(f"--fps can be at most {self.film.most_fps:g} for {self.film.name}")

    @property
    def suffix(self) -> str:
        return self.output.suffix.lower() if self.output else ""

    @property
    def film(self) -> VideoFormat | None:
        """The format of the one file that takes every frame's colour, if there is one."""
        return VIDEO_FORMATS.get(self.suffix)

    @property
    def is_video(self) -> bool:
        """Unlike a GIF, a video moves without being told to."""
        return self.film not in (None, GIF)

    @property
    def frame_rate(self) -> float:
        return self.fps or (_GIF_FPS if self.film is GIF else DEFAULT_FPS)

    def check(self, size: tuple[int, int], files: StagedFiles) -> None:
        """Fail now if anything is known to stand in the way of writing."""
        if self.film:
            require_encoder(self.film)
        for path in self.paths:
            if kind := (PICTURE_FORMATS | VIDEO_FORMATS).get(path.suffix.lower()):
                with explained(path):
                    kind.limit.check(size, kind.name)
            files.check(path)

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.output, self.depth, self.normal, self.id, self.linear) if path]

    @property
    def names(self) -> list[str]:
        """The outputs to render."""
        wanted = {name for name in MEASURES if getattr(self, name)}
        for path in filter(None, (self.output, self.linear)):
            wanted.update(_HELD_BY[path.suffix.lower()])
        return [name for name in OUTPUTS if name in wanted]


class Writer:
    """Takes frames in order, inside a `with` block.

    count: how many there will be, if their files are to be numbered
    farthest: a depth that a later frame may reach, since all share the first one's depth scale
    is_opaque: no frame will have transparency, so a film needs no room for it
    """

    def __init__(
        self, options: OutputOptions, files: StagedFiles, count: int | None, farthest: float, is_opaque: bool
    ) -> None:
        self._options, self._files, self._count, self._farthest = options, files, count, farthest
        self.depth_scale = options.depth_scale
        self._written = 0
        self._film: VideoWriter | None = None
        if options.film and options.output:
            with files.writing(options.output) as path:
                self._film = VideoWriter(
                    path,
                    options.frame_rate,
                    quality=options.quality or DEFAULT_QUALITY,
                    background=(1, 1, 1) if is_opaque else None,
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        if self._film and self._options.output:
            with explained(self._options.output):
                self._film.__exit__(*exception)

    def add(self, frame: Frame, legends: Sequence[Legend]) -> None:
        """The legends go on a picture of the colour, and on nothing that holds data."""
        options = self._options
        if legends and _HELD_BY.get(options.suffix) == ["color"]:
            frame = replace(frame, color=with_legends(frame.color, legends))
        if self._film and options.output:
            with explained(options.output):
                self._film.write(frame)
        else:
            self._write(options.output, lambda path: frame.save(path, quality=options.quality))
        self._write(options.depth, lambda path: self._save_depth(frame, path))
        self._write(options.normal, frame.save_normal)
        self._write(options.id, frame.save_id)
        self._write(options.linear, frame.save)
        self._written += 1

    def _write(self, path: Path | None, save: Callable[[Path], object]) -> None:
        if path is None:
            return
        if self._count is not None:
            digits = max(3, len(str(self._count - 1)))
            path = path.with_stem(f"{path.stem}_{self._written:0{digits}}")
        with self._files.writing(path) as stand_in:
            save(stand_in)

    def _save_depth(self, frame: Frame, path: Path) -> None:
        if not self._written:
            self._farthest = max(self._farthest, float(frame.depth.max()))
        self.depth_scale = frame.save_depth(path, self._options.depth_scale, farthest=self._farthest)


def _file_option(*names: str, suffixes: tuple[str, ...] = _EXACT_SUFFIXES, help: str) -> Any:
    listed = " or ".join(filter(None, (", ".join(suffixes[:-1]), suffixes[-1])))

    def check(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
        if path is not None and path.suffix.lower() not in suffixes:
            raise click.BadParameter(f"its name must end in {listed}")
        return path

    return click.option(*names, type=PATH, metavar=f"OUT{suffixes[0]}", callback=check, help=help)


output_options = option_group(
    "outputs",
    OutputOptions,
    _file_option(
        "-o",
        "--output",
        suffixes=tuple(_HELD_BY),
        help="A picture (.png, .jpg, .webp, .tif), a video (.mp4, .webm, .mov, .mkv) or a .gif; "
        "linear light as .exr; or every output with the camera as .npz.",
    ),
    _file_option("--depth", help="Depth times a scale, as 16-bit grey."),
    click.option(
        "--depth-scale",
        type=POSITIVE,
        help="Levels to a scene unit. By default the largest power of ten that fits.",
    ),
    _file_option("--normal", help="World-space normals, as RGB."),
    _file_option("--id", help="A number for each draw and instance, as 16-bit grey."),
    _file_option(
        "--linear", suffixes=(".exr",), help="The light before exposure and tone mapping, with depth."
    ),
    click.option(
        "--fps",
        type=FRAME_RATE,
        help=f"Frames a second.  [default: {DEFAULT_FPS}, and {_GIF_FPS} in a GIF]",
    ),
    click.option(
        "--quality",
        type=click.IntRange(1, 100),
        metavar="1..100",
        help=f"Of JPEG, WebP or video.  [default: {JPEG_QUALITY}, lossless and {DEFAULT_QUALITY}]",
    ),
    click.option(
        "--no-color-bar",
        "color_bar",
        flag_value=False,
        default=True,
        help="Leave the bar of --color-by out of the picture.",
    ),
)
