"""Running Python in another process, as a user would."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]


def environment(**changes):
    """With no display unless one is given. None unsets a variable."""
    merged = os.environ | {"DISPLAY": None, "WAYLAND_DISPLAY": None, "XDG_SESSION_TYPE": None} | changes
    if merged["DISPLAY"]:
        merged.setdefault("XDG_RUNTIME_DIR", "/tmp")  # as on any desktop; Mesa complains without it
    return {name: str(value) for name, value in merged.items() if value is not None}


def python(*arguments, cwd=None, **changes):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment(**changes), capture_output=True, text=True, timeout=200
    )


def vsgpy(*arguments, **options):
    return python("-m", "vsgpy", *arguments, **options)


def succeeded(result):
    """Validation messages go to stderr, so this also shows that there were none."""
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


def without_loader(folder):
    """Environment changes under which opening the loader by name fails, for GLFW too."""
    (folder / "libvulkan.so.1").write_bytes(b"no library")
    return {"LD_LIBRARY_PATH": folder, "HOME": folder, "VULKAN_SDK": None, "HOMEBREW_PREFIX": None}


def is_running(process):
    """Of a psutil.Process."""
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
