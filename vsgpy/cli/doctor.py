"""vsgpy doctor"""

from functools import partial
from pathlib import Path

import click

from vsgpy import DeviceError, Renderer, Window
from vsgpy.cli.options import device_option
from vsgpy.doctor.machine import heaps_of, listed
from vsgpy.gpu.choice import choose_device
from vsgpy.gpu.opening import survey_devices
from vsgpy.scene import VertexIndexDraw


@click.command()
@device_option
@click.option(
    "--full",
    is_flag=True,
    help="Take about a minute to check every pass and time the device, and print a report for a bug.",
)
@click.option(
    "--save-pictures",
    "folder",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    metavar="FOLDER",
    help="With --full, save each wrong picture there, beside the expected one.",
)
def doctor(device: str | None, full: bool, folder: Path | None) -> None:
    """Check this machine, and say what to install. It fails if nothing can be rendered, or a full check fails."""
    if full:
        _examine(device, folder)
    elif folder:
        raise click.UsageError("--save-pictures needs --full")
    else:
        _glance(device)


def _examine(device: str | None, folder: Path | None) -> None:
    from vsgpy.doctor.evidence import save_pictures
    from vsgpy.doctor.examination import Examination
    from vsgpy.doctor.report import report

    examination = Examination(device, partial(click.echo, nl=False, err=True))
    examination.run()
    click.echo(err=True)
    click.echo(report(examination))
    if folder:
        saved = save_pictures(examination.outcomes, folder)
        click.echo("\n".join(f"Saved {path}" for path in saved) or "No picture was wrong.", err=True)
    elif any(finding.pictures for outcome in examination.outcomes for finding in outcome.findings):
        click.echo("To see the wrong pictures, add --save-pictures FOLDER.", err=True)
    if examination.was_interrupted:
        raise click.Abort
    if any(outcome.failed for outcome in examination.outcomes):
        raise click.exceptions.Exit(1)


def _glance(device: str | None) -> None:
    survey = survey_devices()
    _say("Loader", f"Vulkan {survey.loader_version}")
    _say(
        "Validation", "installed" if survey.has_validation_layer else "not installed; --full uses it if it is"
    )
    for fact in listed(survey.devices):
        _say(*fact)
    index = choose_device(survey.devices, device)
    chosen = survey.devices[index][0]
    _say("Chosen", f"{index}: {chosen.name}")
    _say(*heaps_of(chosen))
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
