"""Every test runs with the validation layer on, and fails on any message from it.

Tests use the software driver unless VSGPY_DEVICE names another.
"""

import atexit
import logging
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

import vsgpy as vsg

os.environ["VSGPY_VALIDATION"] = "1"
os.environ.setdefault("VSGPY_DEVICE", "software")
os.environ.pop("VSGPY_PROFILE", None)
_cache = tempfile.TemporaryDirectory()
atexit.register(_cache.cleanup)
os.environ["XDG_CACHE_HOME"] = _cache.name

# A background job starts with Ctrl+C ignored, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The suite on other people's files runs wherever those files are.
if not (Path(__file__).parents[2] / "shared" / "data").is_dir():
    collect_ignore = ["samples"]


class _Collector(logging.Handler):
    def __init__(self):
        super().__init__()
        self.messages = []

    def emit(self, record):
        self.messages.append(record.getMessage())


@pytest.fixture(autouse=True)
def validation_messages():
    collector, log = _Collector(), logging.getLogger("vsgpy.validation")
    log.addHandler(collector)
    yield collector.messages
    log.removeHandler(collector)
    assert not collector.messages, "\n".join(collector.messages)


@pytest.fixture(scope="session")
def _vulkan_device():
    with vsg.open_device() as device:
        yield device


@pytest.fixture
def vulkan(_vulkan_device, validation_messages):
    """One real device for all tests, since opening it with validation is slow. A test must leave it empty."""
    yield _vulkan_device
    assert _vulkan_device.allocation_count == 0


@pytest.fixture
def mock():
    """Closing it raises if anything leaked."""
    with vsg.MockDevice() as device:
        yield device


@pytest.fixture(scope="session")
def display():
    """The name of a private X display."""
    reader, writer = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(writer),
        "-screen",
        "0",
        "1280x900x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        with os.fdopen(reader) as pipe:
            number = pipe.readline().strip()
        assert number, "Xvfb did not start"
        yield f":{number}"
        server.terminate()
