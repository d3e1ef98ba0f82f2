"""Loading as the options say, with a progress bar on a terminal."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from vsgpy import Model, load
from vsgpy.cli.options import option_group, package_option, root_option, scale_lights_option
from vsgpy.cli.parameters import HEADER, ORIGIN
from vsgpy.cli.progress import fraction_bar
from vsgpy.io.names import short_names
from vsgpy.io.references import SearchListener


@dataclass(frozen=True)
class LoaderOptions:
    root: Path | None = None
    packages: tuple[tuple[str, str], ...] = ()
    headers: tuple[tuple[str, str], ...] = ()
    allow_origins: tuple[str, ...] = ()
    earth_centred: bool = False
    scale_lights: bool = True


@dataclass(frozen=True)
class Loader(LoaderOptions):
    memory_budget: int | None = None
    measure_only: bool = False
    on_search: SearchListener | None = None

    def __call__(
        self, path: str | list[str], *, progress: Callable[[float], object] = lambda fraction: None
    ) -> Model:
        if not sys.stderr.isatty():
            return self._load(path, progress)
        with fraction_bar(short_names([path] if isinstance(path, str) else path)) as bar:

            def report(fraction: float) -> None:
                bar.update(fraction - bar.n)
                progress(fraction)

            return self._load(path, report)

    def together(self, paths: Sequence[str]) -> Model:
        """A command's arguments, as one model."""
        return self(list(paths) if len(paths) > 1 else paths[0])

    def _load(self, path: str | list[str], progress: Callable[[float], object]) -> Model:
        keywords: dict[str, Any] = {
            "packages": dict(self.packages),
            "headers": dict(self.headers),
            "allow_origins": list(self.allow_origins),
            "earth_centred": self.earth_centred,
            "memory_budget": self.memory_budget,
            "measure_only": self.measure_only,
            "on_search": self.on_search,
        }
        given = {name: value for name, value in keywords.items() if value}
        given |= {} if self.scale_lights else {"scale_lights": False}
        return load(path, root=self.root, progress=progress, **given)


def loader_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Passes the command a `loader`, which keeps to its --memory-budget if it has that option."""

    @wraps(command)
    def with_loader(loader: LoaderOptions, **arguments: Any) -> Any:
        budget = arguments.get("memory_budget")
        return command(**arguments, loader=Loader(**vars(loader), memory_budget=budget))

    return _options(with_loader)


_options = option_group(
    "loader",
    LoaderOptions,
    root_option,
    package_option,
    click.option("--header", "headers", type=HEADER, multiple=True, help="Send this to a URL's own origin."),
    click.option(
        "--allow-origin",
        "allow_origins",
        type=ORIGIN,
        multiple=True,
        help="Let a remote model also refer to this origin, such as https://cdn.example.com.",
    ),
    click.option(
        "--earth-centred", is_flag=True, help="Place a survey or a scan in Earth-centred coordinates."
    ),
    scale_lights_option,
)
