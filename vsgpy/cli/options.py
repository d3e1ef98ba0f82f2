"""Arguments that several commands take."""

import re
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)  # a file that cannot be read is a failure, not wrong usage


class _Size(click.ParamType[tuple[int, int]]):
    name = "WxH"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, int]:
        match = re.fullmatch(r"([1-9][0-9]{0,5})[xX]([1-9][0-9]{0,5})", str(value))
        if not match:
            self.fail(f"{value!r} is not a size such as 1280x720", param, ctx)
        return int(match[1]), int(match[2])


size_option = click.option("--size", type=_Size(), default="1024x768", show_default=True, metavar="WxH")
device_option = click.option(
    "--device", help="An index, a kind or part of a name, as `vsgpy doctor` lists them. Also VSGPY_DEVICE."
)
root_option = click.option(
    "--root", type=PATH, metavar="FOLDER", help="Let models refer to files anywhere under this folder."
)
