"""The command group, and the one place where failures become messages."""

import io
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from vsgpy import Error, LoadWarning
from vsgpy.io.printable import plain
from vsgpy.paging.tile_warnings import failed_tiles_as_warnings

_COMMANDS = ("view", "render", "convert", "info", "doctor", "bench", "batch", "ortho")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Each lives in the module of its name, imported only when it is run."""
        return getattr(import_module(f"vsgpy.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def main(self, *arguments: Any, **options: Any) -> Any:
        """A character that the output's encoding lacks is written as an escape, as Python does on stderr."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(), failed_tiles_as_warnings():
            warnings.simplefilter("always", LoadWarning)
            warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
            try:
                return super().invoke(ctx)
            except Error as error:
                raise click.ClickException(str(error)) from None
            except BrokenPipeError:
                raise  # click ends quietly on this
            except OSError as error:
                _drop_unwritable_output()
                raise click.ClickException(plain(str(error))) from None
            except MemoryError:
                raise click.ClickException("this machine has run out of memory") from None


def _drop_unwritable_output() -> None:
    """Python would try it again at exit, and print that failure too."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vsgpy")
def main() -> None:
    """View and render meshes with Vulkan."""
