"""A camera's view, as the passes of a picture take it."""

from collections.abc import Sequence
from itertools import takewhile
from operator import attrgetter

import numpy as np

from vsgpy.compile import CompiledScene, Context
from vsgpy.compile.render_state import TRANSMITS, Phase, PipelineKey
from vsgpy.gpu.types import Array, Rect
from vsgpy.record.blending import Slab
from vsgpy.record.draw_list import LOOSE, Run
from vsgpy.record.drawn_view import DrawnView
from vsgpy.record.graph.passes import TilePlace
from vsgpy.scene import Camera, Commands, Node, Part, View
from vsgpy.scene.vertices import HAS_COLORS, HAS_NORMALS

_Parts = tuple[Node | Part, ...]

# These reach the device through buffers or through culling, so they may change while the passes stay.
_FLUID_SETTINGS = "_scene", "_camera", "_detail", "_viewport", "_exposure", "_only", "_hidden", "_highlighted"
# It gives all the other settings of a View. When one changes, the passes are planned and recorded again.
pass_settings = attrgetter(*(name for name in View.__slots__ if name not in _FLUID_SETTINGS))


class PictureView(DrawnView):
    """`wide` is the view in which its occlusion and its backdrop are drawn: itself, unless it is a tile."""

    camera: Camera  # these two are for users' commands
    projection: Array

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.has_users_code = self.has_prepass = False
        self.users_commands: Sequence[tuple[Commands, Array]] = ()  # each with its world matrix
        self.slabs: list[Slab] = []
        self.translucent_area: Rect | None = None
        self.highlight: DrawnView | None = None  # its highlighted parts, if any is in view
        self.surroundings: PictureView | None = None
        self.origin: tuple[int, int] | None = None  # in the picture, if it is the surroundings of a tile
        self.place: TilePlace | None = None  # if it is, or is part of, a picture of its own

    @property
    def wide(self) -> "PictureView":
        return self.surroundings or self

    @property
    def glass_runs(self) -> list[Run]:
        """Those that transmit light, in any phase."""
        return [
            run for runs in self.visible.runs.values() for run in runs if run.batch.key.layers & TRANSMITS
        ]

    @property
    def eye_dome_runs(self) -> list[Run]:
        if not self.context.view.eye_dome_lighting:
            return []
        runs = reversed(self.visible.runs.get(Phase.OPAQUE, []))  # points come last
        points = takewhile(lambda run: run.batch.key.corners == 1, runs)
        return [run for run in points if self.has_eye_dome(run.batch.key)][::-1]

    def without_annotations(self, runs: list[Run]) -> list[Run]:
        return (
            [run for run in runs if not run.batch.key.annotation]
            if self.scene.materials.any_annotation
            else runs
        )

    def has_eye_dome(self, key: PipelineKey) -> bool:
        """Given that the view has it at all."""
        has_color = not key.field and (key.arrays & HAS_COLORS or key.slots)
        is_spared = has_color and self.context.view.eye_dome_lighting == "auto"
        return key.corners == 1 and not (key.arrays & HAS_NORMALS or key.shader or is_spared)

    @property
    def command_room(self) -> int:
        """At least the bytes of its loose layer's commands, in steps that seldom change."""
        loose = self.visible.lists[LOOSE]
        return 0 if loose is None else 1 << loose.commands.nbytes.bit_length()


class Subgraphs:
    """The rows and the placements of some parts of a scene, or with None of all of it, less the `hidden` ones."""

    def __init__(self, scene: CompiledScene, parts: _Parts | None, hidden: _Parts) -> None:
        self._made_from = scene, scene.structure, parts, hidden
        self.rows = np.full(scene.rows.size, parts is None)
        self.placements = {placement for placement, _ in scene.commands if parts is None}
        for part in parts or ():
            rows, placements = scene.below(part)
            self.rows[rows] = True
            self.placements |= placements
        for part in hidden:
            rows, placements = scene.below(part)
            self.rows[rows] = False
            self.placements -= placements

    @classmethod
    def of(cls, context: Context, last: "Subgraphs | None") -> "Subgraphs | None":
        """What its view draws. None is everything."""
        only, hidden, scene = context.view.only, context.view.hidden, context.scene
        if (only is None and not hidden) or scene is None:
            return None
        if (found := cls.among(scene, only, hidden, last)) is not last:
            for node in only or ():
                if isinstance(node, Node) and node not in scene.placements.of:
                    raise ValueError(f"only has {node!r}, which is not in the scene")
        return found

    @classmethod
    def among(
        cls, scene: CompiledScene, parts: _Parts | None, hidden: _Parts, last: "Subgraphs | None"
    ) -> "Subgraphs":
        is_same = last is not None and last._made_from == (scene, scene.structure, parts, hidden)
        return last if last and is_same else cls(scene, parts, hidden)


def included_rows(scene: CompiledScene, active_levels: Array | None, only: Subgraphs | None) -> Array | None:
    """A mask of those that may be drawn, with any leading axes of `active_levels`. None is all."""
    if active_levels is None:
        return None if only is None else only.rows
    rows: Array = active_levels.take(scene.rows.level[: scene.rows.size], axis=-1)
    return rows if only is None else rows & only.rows


def shown_commands(
    scene: CompiledScene, matrices: Array, active_levels: Array | None, only: Subgraphs | None
) -> list[tuple[Commands, Array]]:
    """`matrices` has one for each of the scene's commands, which is NaN if that is hidden."""
    return [
        (node, matrix)
        for (placement, node), matrix in zip(scene.commands, matrices, strict=True)
        if not np.isnan(matrix[0, 0])
        and (active_levels is None or active_levels[placement.level])
        and (only is None or placement in only.placements)
    ]
