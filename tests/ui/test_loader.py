"""A loader that its bare name does not find, as on macOS. A renamed copy of this machine's stands in for it."""

import ctypes
from pathlib import Path

import pytest

from tests.programs import python, succeeded, vsgpy, without_loader

NAME = "libvulkan.so.1"


@pytest.fixture
def hidden(tmp_path):
    return without_loader(tmp_path)


def install(prefix, content=None):
    if content is None:
        ctypes.CDLL(NAME)
        path = next(word for word in Path("/proc/self/maps").read_text().split() if f"/{NAME}" in word)
        content = Path(path).read_bytes().replace(NAME.encode(), b"libvulkan.xx.1")  # or it answers to NAME
    (prefix / "lib").mkdir(parents=True)
    (prefix / "lib/libvulkan.1.dylib").write_bytes(content)


@pytest.mark.parametrize("variable", ["VULKAN_SDK", "HOMEBREW_PREFIX"])
def test_a_loader_outside_the_search_path_draws_and_opens_windows(hidden, tmp_path, display, variable):
    install(tmp_path / "prefix")
    report = succeeded(vsgpy("doctor", DISPLAY=display, **hidden | {variable: tmp_path / "prefix"}))
    assert "Rendering   works" in report and "Window      can open" in report


def test_the_newest_unpacked_sdk_that_loads_is_used_with_its_driver(hidden, tmp_path):
    old, new, foreign = (tmp_path / f"VulkanSDK/{v}/macOS" for v in ("1.4.9.0", "1.4.10.0", "1.4.11.0"))
    install(old)
    install(new)
    install(foreign, b"for another processor")
    manifest = new / "share/vulkan/icd.d/MoltenVK_icd.json"
    manifest.parent.mkdir(parents=True)
    manifest.write_text("{}")
    program = "import os, vsgpy; vsgpy.open_device(); print(os.environ['VK_ADD_DRIVER_FILES'])"
    assert succeeded(python("-c", program, **hidden)) == f"{manifest}\n"


def test_with_no_loader_anywhere_the_remedy_is_named(hidden):
    result = vsgpy("doctor", **hidden)
    assert result.returncode == 1 and "no Vulkan loader was found" in result.stderr
