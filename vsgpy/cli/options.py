"""Arguments that several commands take."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from vsgpy.cli.parameters import AXIS, BYTE_COUNT, COLOR, PACKAGE, SIZE
from vsgpy.record.command_graph import DEFAULT_BACKGROUND

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path, readable=False)  # a file that cannot be read is a failure, not wrong usage
SOURCE = click.Path(path_type=str, readable=False)  # it may be a URL, which Path would mangle

size_option = click.option("--size", type=SIZE, default="1024x768", show_default=True)
device_option = click.option(
    "--device", help="An index, a kind or part of a name, as `vsgpy doctor` lists them. Also VSGPY_DEVICE."
)
root_option = click.option(
    "--root", type=PATH, metavar="FOLDER", help="Let models refer to files anywhere under this folder."
)
package_option = click.option(
    "--package",
    "packages",
    type=PACKAGE,
    multiple=True,
    help="The folder that a robot's package://NAME/ means, if it is not an enclosing one of that name.",
)
up_option = click.option(
    "--up", type=AXIS, help="Which way is up, such as z or -y. By default the file says."
)
background_option = click.option(
    "--background",
    type=COLOR,
    callback=lambda context, option, color: color or DEFAULT_BACKGROUND,
    help="A name, #rrggbb, #rrggbbaa or transparent.",
)
samples_option = click.option(
    "--samples",
    type=click.Choice([1, 2, 4, 8, 16]),
    default=4,
    show_default=True,
    help="For smooth edges in colour.",
)
variant_option = click.option(
    "--variant", metavar="NAME", help="One of the model's material variants, as `vsgpy info` lists them."
)
scale_lights_option = click.option(
    "--no-scale-lights",
    "scale_lights",
    flag_value=False,
    default=True,
    help="Keep the intensities of a file's own lights, and do not fit them to the exposure.",
)
memory_budget_option = click.option(
    "--memory-budget",
    type=BYTE_COUNT,
    help="The most device memory for geometry and textures, such as 512M or 2G.",
)


def option_group(name: str, kind: type, *options: Decorator) -> Decorator:
    """Adds options to a command, and passes them to it as one argument: a dataclass with a field for each."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def gathering(**arguments: Any) -> Any:
            group = kind(**{field.name: arguments.pop(field.name) for field in fields(kind)})
            return command(**arguments, **{name: group})

        decorated: Callable[..., Any] = gathering
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate
