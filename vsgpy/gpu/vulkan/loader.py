"""Opening the Vulkan loader, wherever it is, with the `vulkan` package's cffi declarations.

The rest of that package is left unimported. It would add a sixth to the time to a first picture, and it opens the
loader only by its bare name, which macOS looks for in neither Homebrew's folder nor the SDK's.
"""

import os
import re
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

from vsgpy.errors import DeviceError
from vsgpy.gpu.remedies import NO_LOADER

_DECLARATIONS = "vulkan._vulkancache"
_BARE_NAMES = ("libvulkan.so.1", "vulkan-1.dll", "libvulkan.dylib")
_FILE_NAMES = ("libvulkan.1.dylib", "libvulkan.dylib", "libvulkan.so.1")
_PREFIXES = ("/opt/homebrew", "/usr/local", "/opt/local")  # Homebrew; Homebrew on Intel, or the SDK; MacPorts


def declarations() -> Any:
    """The cffi object. A program that imports `vulkan` gets the same one, so its calls take our handles."""
    if _DECLARATIONS not in sys.modules:
        package = find_spec("vulkan")
        spec = package and PathFinder.find_spec(_DECLARATIONS, package.submodule_search_locations)
        if spec is None or spec.loader is None:
            raise ModuleNotFoundError(f"No module named {_DECLARATIONS!r}", name=_DECLARATIONS)
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        sys.modules.setdefault(_DECLARATIONS, module)
    return sys.modules[_DECLARATIONS].ffi


def open_loader(ffi: Any) -> Any:
    """Its functions, and Vulkan's enumerants."""
    for name in _BARE_NAMES:
        with suppress(OSError):
            return ffi.dlopen(name)
    for prefix in _prefixes():
        for name in _FILE_NAMES:
            with suppress(OSError):  # not there, or built for another processor
                library = ffi.dlopen(str(prefix / "lib" / name))
                _offer_drivers_of(prefix)
                return library
    raise DeviceError(NO_LOADER)


def _prefixes() -> list[Path]:
    named = [os.environ.get("VULKAN_SDK"), sys.prefix, os.environ.get("HOMEBREW_PREFIX"), *_PREFIXES]
    sdks: list[Path] = []
    with suppress(OSError, RuntimeError):  # a process need not have a home folder
        sdks = sorted(Path.home().glob("VulkanSDK/*/macOS"), key=_sdk_version, reverse=True)
    return [*map(Path, filter(None, named)), *sdks]


def _sdk_version(prefix: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", prefix.parent.name)]


def _offer_drivers_of(prefix: Path) -> None:
    """The loader of an SDK that was only unpacked does not look for the MoltenVK beside it."""
    manifest = prefix / "share/vulkan/icd.d/MoltenVK_icd.json"
    if manifest.is_file() and str(prefix) not in _PREFIXES:
        os.environ.setdefault("VK_ADD_DRIVER_FILES", str(manifest))
