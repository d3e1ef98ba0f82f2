"""Importing the `vulkan` package, wherever the Vulkan loader is.

The package opens the loader by its bare name. macOS looks for such a name in few places, and Homebrew's
and the SDK's folders are not among them.
"""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from vsgpy.errors import DeviceError
from vsgpy.gpu.remedies import NO_LOADER

_FILE_NAMES = ("libvulkan.1.dylib", "libvulkan.dylib", "libvulkan.so.1")
_PREFIXES = ("/opt/homebrew", "/usr/local", "/opt/local")  # Homebrew; Homebrew on Intel, or the SDK; MacPorts


def import_vulkan() -> Any:
    with suppress(OSError):
        return _import()
    # The failed import has left behind the module from which the package takes its cffi object.
    if declarations := sys.modules.get("vulkan._vulkancache"):
        for prefix in _prefixes():
            for name in _FILE_NAMES:
                with suppress(OSError):  # not there, or built for another processor
                    vulkan = _import_with(declarations, prefix / "lib" / name)
                    _offer_drivers_of(prefix)
                    return vulkan
    raise DeviceError(NO_LOADER)


def _import() -> Any:
    import vulkan

    return vulkan


def _prefixes() -> list[Path]:
    named = [os.environ.get("VULKAN_SDK"), sys.prefix, os.environ.get("HOMEBREW_PREFIX"), *_PREFIXES]
    sdks: list[Path] = []
    with suppress(OSError, RuntimeError):  # a process need not have a home folder
        sdks = sorted(Path.home().glob("VulkanSDK/*/macOS"), key=_sdk_version, reverse=True)
    return [*map(Path, filter(None, named)), *sdks]


def _sdk_version(prefix: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", prefix.parent.name)]


class _WithLibrary:
    """A cffi object that answers any name with a library that is already open."""

    def __init__(self, ffi: Any, library: Any) -> None:
        self._ffi, self._library = ffi, library

    def dlopen(self, name: str) -> Any:
        return self._library

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ffi, name)


def _import_with(declarations: Any, path: Path) -> Any:
    ffi = declarations.ffi
    declarations.ffi = _WithLibrary(ffi, ffi.dlopen(str(path)))
    try:
        vulkan = _import()
    finally:
        declarations.ffi = ffi
    vulkan.ffi = vulkan._vulkan.ffi = ffi
    return vulkan


def _offer_drivers_of(prefix: Path) -> None:
    """The loader of an SDK that was only unpacked does not look for the MoltenVK beside it."""
    manifest = prefix / "share/vulkan/icd.d/MoltenVK_icd.json"
    if manifest.is_file() and str(prefix) not in _PREFIXES:
        os.environ.setdefault("VK_ADD_DRIVER_FILES", str(manifest))
