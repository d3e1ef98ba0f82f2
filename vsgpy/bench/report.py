"""Results as a table, as JSON and as a plot."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from vsgpy.atomic import replacing
from vsgpy.bench.allocation import STRATEGIES, Result
from vsgpy.errors import Error

_COLUMNS = {
    "compile ms": "{0.compile_ms:,.1f}",
    "frame ms": "{0.frame_ms:,.1f}",
    "allocations": "{0.allocations:,}",
    "submits": "{0.submits:,}",
    "reserved bytes": "{0.reserved_bytes:,}",
    "used bytes": "{0.used_bytes:,}",
}
_PANELS = {"compile_ms": "compile time (ms)", "frame_ms": "frame time (ms)", "allocations": "allocations"}


def as_json(results: Sequence[Result]) -> str:
    return json.dumps([asdict(result) for result in results], indent=2)


def as_table(results: Sequence[Result]) -> str:
    return "\n\n".join(f"{device}\n{_table(rows)}" for device, rows in _by_device(results).items())


def new_figure() -> Any:
    """A matplotlib figure for `save_plot`. Make it first, to learn early that there is no matplotlib."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise Error("plotting needs matplotlib: pip install 'vsgpy[plot]'") from None
    return Figure(layout="constrained")


def save_plot(figure: Any, results: Sequence[Result], path: Path) -> None:
    """A row of panels for each device. A line ends where its strategy fails."""
    devices = _by_device(results)
    figure.set_size_inches(12, 3.6 * len(devices))
    strips = figure.subfigures(len(devices), squeeze=False).flat
    for strip, (device, rows) in zip(strips, devices.items(), strict=True):
        strip.suptitle(device)
        for axes, (field, label) in zip(strip.subplots(1, len(_PANELS)), _PANELS.items(), strict=True):
            for strategy in STRATEGIES:
                measured = [
                    row for row in rows if (row.allocation, row.upload) == strategy and not row.failure
                ]
                axes.plot(
                    [row.meshes for row in measured],
                    [getattr(row, field) for row in measured],
                    "o-" if strategy.upload == "deferred" else "x--",
                    color="tab:blue" if strategy.allocation == "pooled" else "tab:orange",
                    label=str(strategy),
                )
            axes.set(xscale="log", yscale="log", xlabel="meshes", ylabel=label)
            axes.grid(alpha=0.3)
        strip.axes[0].legend()
    path = path if path.suffix else path.with_suffix(".png")
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:])


def _by_device(results: Sequence[Result]) -> dict[str, list[Result]]:
    devices: dict[str, list[Result]] = {}
    for result in results:
        devices.setdefault(result.device, []).append(result)
    return devices


def _table(results: Sequence[Result]) -> str:
    lines = [f"{'meshes':>9}  {'allocation':<10}  {'upload':<9}  " + "  ".join(_COLUMNS)]
    for result in results:
        figures = result.failure or "  ".join(
            template.format(result).rjust(len(heading)) for heading, template in _COLUMNS.items()
        )
        lines.append(f"{result.meshes:>9,}  {result.allocation:<10}  {result.upload:<9}  {figures}")
    return "\n".join(lines)
