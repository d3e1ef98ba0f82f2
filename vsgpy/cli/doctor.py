"""vsgpy doctor"""

import click

from vsgpy import DeviceError, Renderer, Window
from vsgpy.cli.options import device_option
from vsgpy.gpu.choice import choose_device
from vsgpy.gpu.opening import survey_devices
from vsgpy.gpu.types import DeviceInfo
from vsgpy.scene import VertexIndexDraw


@click.command()
@device_option
def doctor(device: str | None) -> None:
    """Check this machine, and say what to install. It fails if nothing can be rendered."""
    survey = survey_devices()
    _say("Loader", f"Vulkan {survey.loader_version}")
    _say(
        "Validation", "installed" if survey.has_validation_layer else "not installed; only the tests need it"
    )
    for index, (info, problem) in enumerate(survey.devices):
        _say(
            f"Device {index}",
            f"{info.name} ({info.kind}, {info.driver})" + (f": {problem}" if problem else ""),
        )
    index = choose_device(survey.devices, device)
    chosen = survey.devices[index][0]
    _say("Chosen", f"{index}: {chosen.name}")
    _say("Memory", _memory(chosen))
    with Renderer(16, 16, background=(0, 0, 0, 0), device=device) as renderer:
        if not renderer.render(VertexIndexDraw([[0, 0, 0], [1, 0, 0], [0, 1, 0]])).color.any():
            raise DeviceError(
                f"{chosen.name} drew nothing; update its driver, or choose another with --device"
            )
    _say("Rendering", "works")
    try:
        Window(64, 64, device=device).close()
    except DeviceError as error:
        _say("Window", f"cannot open: {error}")
    else:
        _say("Window", "can open")


def _say(subject: str, finding: str) -> None:
    click.echo(f"{subject:<12}{finding}")


def _memory(info: DeviceInfo) -> str:
    local, heaps = info.local_heaps, enumerate(info.heap_sizes)
    return ", ".join(f"{size / 2**30:.2f} GiB {'local' if heap in local else 'host'}" for heap, size in heaps)
