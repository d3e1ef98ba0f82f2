"""Noticing an NVIDIA GPU that Vulkan does not list, as in a container that was set up only for CUDA."""

import os
import shutil
from pathlib import Path

_DEVICES = Path("/dev")
_ANSWER_SECONDS = 10


def has_nvidia_gpu() -> bool:
    """Whether this process was given one. Drivers and variables are no proof: CUDA images have them anywhere."""
    if any(_DEVICES.glob("nvidia[0-9]*")):
        return True
    if not shutil.which("nvidia-smi"):  # WSL and Windows have no such device files
        return False
    import subprocess  # here, since it would add a twentieth to every first picture

    try:
        listed = subprocess.run(
            ["nvidia-smi", "-L"], stdin=subprocess.DEVNULL, capture_output=True, timeout=_ANSWER_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return listed.returncode == 0 and b"GPU " in listed.stdout


def nvidia_driver_is_excluded() -> bool:
    """Whether the user has told the loader to use only other drivers."""
    names = "VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_LOADER_DRIVERS_SELECT"
    chosen = next(filter(None, map(os.environ.get, names)), "")
    excluded = os.environ.get("VK_LOADER_DRIVERS_DISABLE", "")
    return "nvidia" in excluded.lower() or (bool(chosen) and "nvidia" not in chosen.lower())
