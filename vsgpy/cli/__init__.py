"""The command line: argument parsing and printing."""

from vsgpy.cli.main import main

__all__ = ["main"]
