"""What a job is given to work with."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

import vsgpy as vsg
from vsgpy.doctor.cards import SIZE
from vsgpy.doctor.comparison import compare
from vsgpy.doctor.results import Fact, Finding
from vsgpy.doctor.shading import BLACK, Outputs
from vsgpy.gpu.types import Array
from vsgpy.record.outputs import MEASURES, OUTPUTS
from vsgpy.scene.color import linear_to_srgb

Expectation = Callable[[Array], Outputs]  # what the outputs should hold at those places of the picture
Findings = Iterator[Finding]

# The colour's is in levels of 255: Vulkan lets each conversion to or from sRGB be a level off. That of `linear` is
# ten roundings of a half float near 1. Where two surfaces cross, snapping may show the depth of the farther one.
TOLERANCES = {"color": 3.0, "linear": 0.01, "depth": 0.005, "normal": 0.001, "id": 0.0}
# In pixels. Snapping corners to a sixteenth moves the line where two surfaces cross by a few sixteenths.
_SNAPPING, _SAMPLING = 0.25, 0.5


class Rig:
    """wanted: what `--device` says. samples: for each pixel, in the job at hand"""

    def __init__(self, wanted: str | None, samples: int = 1) -> None:
        self.wanted, self.samples = wanted, samples

    @cached_property
    def device(self) -> vsg.Device:
        return vsg.open_device(self.wanted)

    def renderer(self, background: Any = BLACK, **options: Any) -> vsg.Renderer:
        return vsg.Renderer(*SIZE, self.samples, background, self.device, **options)

    def render(
        self,
        nodes: Iterable[vsg.Node],
        camera: vsg.Camera,
        outputs: Iterable[str] = ("color",),
        **options: Any,
    ) -> vsg.Frame:
        with self.renderer(**options) as renderer:
            return renderer.render(vsg.Group(nodes), camera, outputs)

    def compare(
        self,
        frame: vsg.Frame,
        expectation: Expectation,
        nodes: Sequence[vsg.Node] = (),
        blur: float = 0.0,
        **tolerances: float,
    ) -> Findings:
        """Each output that the frame has.

        nodes: those of the cards, for ids
        blur: in pixels, how far filtering spreads this picture
        tolerances: by output, in place of the usual ones
        """
        for name in OUTPUTS:
            if (drawn := getattr(frame, name)) is not None:
                if name == "id":
                    drawn = frame.labels({node: number for number, node in enumerate(nodes, start=1)})
                yield self.compare_output(name, drawn, expectation, blur, tolerances.get(name))

    def compare_output(
        self,
        name: str,
        drawn: Array,
        expectation: Expectation,
        blur: float = 0.0,
        tolerance: float | None = None,
    ) -> Finding:
        slack = _SNAPPING + blur + (_SAMPLING if self.samples > 1 and name not in MEASURES else 0)
        right_at = partial(_as_read_back, expectation, name)
        return compare(name, drawn, right_at, TOLERANCES[name] if tolerance is None else tolerance, slack)


def _as_read_back(expectation: Expectation, name: str, places: Array) -> Array:
    values = expectation(places)[name]
    return 255 * np.column_stack([linear_to_srgb(values[:, :3]), values[:, 3]]) if name == "color" else values


class Job(NamedTuple):
    """`run` is a module's function, so that another process can be told to call it."""

    name: str
    run: Callable[[Rig], Iterable[Fact | Finding]]
    samples: int = 1
