"""What parsing keeps of a file's objects. Arrays and pictures are still views of its bytes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vsgpy.io.osgb.spheres import Sphere
from vsgpy.scene.arrays import Array
from vsgpy.scene.lod import Metric

OVERALL, PER_SET, PER_VERTEX = 1, 2, 4


class RawPixels(NamedTuple):
    width: int
    height: int
    pixel_format: int
    data_type: int
    row_alignment: int


@dataclass(eq=False, slots=True)
class ImageRecord:
    """`data` is None for an external file; else a whole picture file, or the pixels that `raw` describes."""

    file_name: str
    data: memoryview | None = None
    raw: RawPixels | None = None


class TextureRecord(NamedTuple):
    """Wraps and filters are GL constants, or 0 if not given."""

    image: ImageRecord | None
    wrap_s: int
    wrap_t: int
    min_filter: int
    mag_filter: int


class MaterialRecord(NamedTuple):
    diffuse: tuple[float, ...]
    uses_vertex_colors: bool


class Setting(NamedTuple):
    """An attribute, or None for a mode; and OSG's on, override and protected bits."""

    attribute: Any
    bits: int


# Keyed by a GL capability or an attribute's record class, with the texture unit where there is one.
State = dict[Any, Setting]


class VertexArray(NamedTuple):
    values: Array
    binding: int


class PrimitiveSet(NamedTuple):
    """Runs of `lengths` corners: those of `indices`, or without any, the vertices from `first` on."""

    mode: int
    lengths: Array
    first: int = 0
    indices: Array | None = None


@dataclass(eq=False, slots=True)
class Mesh:
    sets: list[PrimitiveSet]
    positions: Array
    normals: VertexArray | None
    colors: VertexArray | None
    uvs: dict[int, Array]  # by texture unit
    usable: Array | None = None  # flags for the positions, unless all are


class Slot(NamedTuple):
    """One range of a LOD, with its inline child or the name of its file."""

    low: float
    high: float
    child: "NodeRecord | None"
    file_name: str


@dataclass(eq=False, slots=True)
class Detail:
    metric: Metric
    slots: list[Slot]
    database_path: str = ""

    def coarsest(self) -> list[Slot]:
        """The slots that show from farthest away."""
        ranks = [slot.low if self.metric == "pixels" else -slot.high for slot in self.slots]
        lowest = min(ranks, default=0)
        return [slot for slot, rank in zip(self.slots, ranks, strict=True) if rank == lowest]


@dataclass(eq=False, slots=True)
class NodeRecord:
    """A node of any class: a transform has a `matrix`, a geometry a `mesh`, and a LOD a `detail`.

    sphere: its bound in its parent's space; None if it is empty, or if only its pages could tell
    placements: how many nodes it and its subgraph come to, with a shared one counted on each path
    """

    name: str = ""
    hidden: bool = False
    state: State | None = None
    children: "list[NodeRecord]" = field(default_factory=list)
    matrix: Array | None = None
    mesh: Mesh | None = None
    detail: Detail | None = None
    sphere: Sphere | None = None
    placements: int = 1
