"""An NVIDIA GPU that Vulkan does not list. A script stands in for nvidia-smi, and a folder for /dev."""

import os
from dataclasses import replace

import pytest

import vsgpy as vsg
from tests.programs import python, succeeded, vsgpy
from vsgpy.gpu.choice import choose_device

REMEDIES = ("NVIDIA_DRIVER_CAPABILITIES=graphics", "libegl1", "libxext6")

# The machine's real GPUs, if it has any, are left out.
OPEN_TWICE = """
import pathlib, sys, warnings, vsgpy as vsg
from vsgpy.gpu import nvidia
from vsgpy.gpu.choice import choose_device

nvidia._DEVICES = pathlib.Path(sys.argv[1])
with vsg.open_device("software") as device, warnings.catch_warnings(record=True, action="always") as caught:
    for _ in range(2):
        choose_device([(device.info, None)])
print(len(caught))
"""


def machine(folder, answer="echo 'GPU 0: NVIDIA H100 (UUID: GPU-0)'"):
    """Variables under which the loader finds only the software driver, though nobody asked for that."""
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\n{answer}\n")
    (folder / "nvidia-smi").chmod(0o755)
    drivers = folder / "vulkan/icd.d"
    drivers.mkdir(parents=True)
    for manifest in os.scandir("/usr/share/vulkan/icd.d"):
        if manifest.name.startswith("lvp"):
            (drivers / manifest.name).symlink_to(manifest)
    unset = dict.fromkeys(("VSGPY_DEVICE", "VSGPY_VALIDATION", "VK_ICD_FILENAMES", "VK_DRIVER_FILES"))
    paths = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "XDG_DATA_DIRS": folder}
    return unset | paths | {"XDG_CONFIG_DIRS": folder}


@pytest.mark.parametrize("command", ["doctor", "render", "batch"])
def test_commands_warn_once_and_name_the_remedy(tmp_path, display, command):
    models = [tmp_path / "a.obj", tmp_path / "b.obj"]
    for model in models:
        model.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    arguments = {
        "doctor": [],
        "render": [models[0], "-o", tmp_path / "a.png", "--size", "8x8"],
        "batch": [*models, "-o", tmp_path / "out", "--size", "8x8", "--views", 1, "--workers", 2],
    }
    result = vsgpy(command, *arguments[command], DISPLAY=display, **machine(tmp_path))
    assert result.returncode == 0 and result.stderr.startswith("Warning: ")
    assert [result.stderr.count(remedy) for remedy in REMEDIES] == [1, 1, 1]


@pytest.mark.parametrize(("device_file", "warnings"), [("nvidia3", 1), ("nvidiactl", 0)])
def test_a_gpu_is_evident_from_its_device_file_and_not_from_a_cuda_image(tmp_path, device_file, warnings):
    variables = machine(tmp_path, "echo 'No devices were found'; exit 6") | {"NVIDIA_VISIBLE_DEVICES": "all"}
    (tmp_path / device_file).touch()
    assert succeeded(python("-c", OPEN_TWICE, tmp_path, **variables)) == f"{warnings}\n"


def test_asking_for_the_cpu_is_no_cause_for_a_warning(tmp_path):
    variables = machine(tmp_path)
    only_software = os.pathsep.join(map(str, (tmp_path / "vulkan/icd.d").iterdir()))
    succeeded(vsgpy("doctor", "--device", "software", **variables))
    succeeded(vsgpy("doctor", **variables | {"VSGPY_DEVICE": "0"}))
    succeeded(vsgpy("doctor", **variables | {"VK_ICD_FILENAMES": only_software}))


def test_with_no_driver_at_all_the_error_names_the_same_remedy(tmp_path):
    result = vsgpy(
        "doctor", **machine(tmp_path) | {"XDG_DATA_DIRS": tmp_path / "none", "XDG_CONFIG_DIRS": "/none"}
    )
    assert result.returncode == 1 and all(remedy in result.stderr for remedy in REMEDIES)


def test_a_gpu_that_is_listed_and_unusable_is_named_with_its_reason(monkeypatch):
    for variable in "VSGPY_DEVICE", "VK_ICD_FILENAMES", "VK_DRIVER_FILES":
        monkeypatch.delenv(variable, raising=False)
    with vsg.MockDevice() as device:
        gpu, cpu = replace(device.info, name="NVIDIA GeForce GT 710"), replace(device.info, kind="software")
    assert choose_device([(gpu, None), (cpu, None)]) == 0
    with pytest.warns(RuntimeWarning, match="GT 710 cannot be used: it lacks Vulkan 1.2"):
        assert choose_device([(gpu, "it lacks Vulkan 1.2"), (cpu, None)]) == 1
