"""One variant of the built-in shaders: its constants, and the variables that it then uses."""

from enum import IntEnum
from typing import NamedTuple

from vsgpy.compile.coloring import FROM_TEXTURE, UNBLENDED
from vsgpy.compile.interface import TEXTURE_BINDINGS, VERTEX_ATTRIBUTES
from vsgpy.compile.render_state import ROUND, TRANSMITS, Alpha
from vsgpy.record import effects
from vsgpy.record.lighting import Lighting
from vsgpy.scene.material import ALL_SLOTS, SLOTS, Layer
from vsgpy.scene.state_group import Form
from vsgpy.scene.vertices import HAS_COLORS, HAS_NORMALS, HAS_TANGENTS, layout_of
from vsgpy.shaders.pruning import POINT_COORD, SAMPLE_MASK, Variable, pruned

DRAWS_COLOR, DRAWS_DEPTH, DRAWS_NORMAL, DRAWS_ID = 1, 2, 4, 8
BASE, METALLIC_ROUGHNESS, NORMAL, OCCLUSION, EMISSION = (1 << slot for slot in range(len(SLOTS)))
CLEARCOAT_NORMAL, TRANSMISSION = (
    1 << ALL_SLOTS.index(f"{name}_texture") for name in ("clearcoat_normal", "transmission")
)

NUDGED = 4  # a bit of `points`: they win a tie in depth with what is drawn later


class Coverage(IntEnum):
    """What a fragment's alpha does. shaders/constants.glsl has the same."""

    OPAQUE = Alpha.OPAQUE
    MASK = Alpha.MASK
    BLEND = Alpha.BLEND
    HALF_SOLID = 3  # a blended surface is measured where it hides enough of what is behind it
    SOLID_PART = 4  # of a translucent surface, what is quite opaque
    COUNTED = 5  # and the rest of it, in the two passes over translucent surfaces
    STORED = 6


class Glass(IntEnum):
    """What becomes of the light that a surface transmits. shaders/constants.glsl has the same."""

    REFRACTS = 0  # it shows the backdrop
    FADES = 1  # a blended one, in the backdrop: it is so much the clearer
    OPAQUE_PART = 2  # any other in the backdrop is drawn thrice: where it is not clear at all,
    TINT = 3  # then what it takes from the light behind it,
    GLOSS = 4  # and then what it adds
    SHADOW = 5  # it casts one where it lets less than half of the light by
    MEASURED = 6  # it is measured where it is solid enough


class Variant(NamedTuple):
    """The constants of shaders/constants.glsl, in their order."""

    corners: int
    lighting: Lighting
    coverage: Coverage
    arrays: int
    slots: int
    second_uvs: int
    tabled: int
    glows: bool
    outputs: int
    deforms: bool
    two_sided: bool
    premultiplied: bool
    samples: int
    solid_is_drawn: bool
    mipmapped: int
    solid_alpha: int  # the bits of a float
    field: int
    points: int
    layers: int
    effects: int
    glass: Glass
    form: Form
    clip_planes: int

    @property
    def _reads_material_table(self) -> bool:
        """In the vertex shader."""
        return bool(self.tabled or self.field or self.clip_planes or self.deforms)

    def attributes(self) -> set[int]:
        """The locations that the vertex shader reads."""
        varyings = self._varyings()
        needs = {8: {2, 3} & varyings, 9: 1 in varyings or self.corners == 1, 10: {6, 7} & varyings}
        needs[13] = 5 in varyings or bool(self.layers or self._reads_material_table)
        if self.form:
            needs |= {1 if self.form == Form.CAP else 9: True, 12: True}
        own = {VERTEX_ATTRIBUTES[array][0] for array in layout_of(self.arrays).columns}
        return {4, 5, 6, 7, *own, *(location for location, needed in needs.items() if needed)}

    def vertex_shader(self, culls_small: bool) -> bytes:
        wanted: set[Variable] = {(0, 0), *(("in", location) for location in self.attributes())}
        wanted |= {("out", location) for location in self._varyings()}
        wanted |= {(1, len(SLOTS)), (1, len(SLOTS) + 1)} if self.deforms else set()
        wanted |= {(1, TEXTURE_BINDINGS)} if self.field & FROM_TEXTURE else set()
        wanted |= {(1, 0)} if self.field & UNBLENDED else set()
        wanted |= {(2, 0)} if self._reads_material_table else set()
        build = "clipping_" if self.clip_planes else "expanding_" if self.form else "culling_" * culls_small
        return pruned(f"{build}mesh.vert", frozenset(wanted))

    def fragment_shader(self, bindings: tuple[int, ...]) -> bytes:
        """`bindings` is as MaterialMaps has it."""
        wanted: set[Variable] = {(0, 0), *(("in", location) for location in self._varyings())}
        wanted |= {("out", location) for location in _bits(self.outputs)}
        maps = {(1, slot if slot < len(SLOTS) else slot + 2): slot for slot in _bits(self.slots)}
        wanted |= {*maps, *((2, binding) for binding in self._frame_bindings())}
        wanted |= {POINT_COORD} if self.points & ROUND else set()
        moved = tuple((variable, bindings[slot]) for variable, slot in maps.items() if bindings)
        prefix = "full_" if self.layers or self.effects else ""
        if self.coverage >= Coverage.COUNTED:
            return pruned(f"{prefix}translucent.frag", frozenset(wanted | {(3, 0), (3, 1)}), moved)
        wanted |= (
            {SAMPLE_MASK}
            if (self.coverage == Coverage.MASK or self.points & ROUND) and self.samples > 1
            else set()
        )
        return pruned(f"{prefix}surface.frag", frozenset(wanted), moved)

    def _frame_bindings(self) -> list[int]:
        refracts = self.layers & TRANSMITS and self.glass == Glass.REFRACTS
        needs = (
            self.layers,
            self.lighting == Lighting.MANY_LIGHTS or self.effects & effects.SHADOWS_SPILL,
            self.effects & ~(effects.UNMAPPED | effects.BEHIND_GLASS) or refracts,
            self.effects & effects.SHADOWS,
            self.effects & effects.ENVIRONMENT,
            self.effects & effects.OCCLUSION,
            self.effects & effects.BEHIND_GLASS or refracts,
            refracts,
        )
        return [binding for binding, needed in enumerate(needs) if needed]

    def _varyings(self) -> set[int]:
        """By their locations in shaders/varyings.glsl."""
        lit, coverage = self.lighting != Lighting.UNLIT, self.coverage
        blends_colors = self.arrays & HAS_COLORS and self.corners > 1
        needs = (
            lit
            or self.outputs & (DRAWS_DEPTH | DRAWS_NORMAL)
            or coverage >= Coverage.COUNTED
            or self.points & ROUND,
            lit or coverage == Coverage.MASK or self.layers,
            (self.outputs & DRAWS_COLOR or coverage != Coverage.OPAQUE or self.layers) and not blends_colors,
            blends_colors,
            self.arrays & HAS_NORMALS,
            self.outputs & DRAWS_ID or coverage == Coverage.STORED,
            self.glows,
            self.slots & (NORMAL | OCCLUSION) or self.layers,
            self.arrays & HAS_TANGENTS,
            *(self.slots >> slot & 1 for slot in range(len(SLOTS))),
            blends_colors and self.samples > 1,
            self.slots >> len(SLOTS) or self.layers & Layer.ANISOTROPY,
        )
        return {location for location, needed in enumerate(needs) if needed}


def _bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]
