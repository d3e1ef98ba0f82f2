"""One variant of the built-in shaders: its constants, and the variables that it then uses."""

from enum import IntEnum
from typing import NamedTuple

from vsgpy.compile.interface import VERTEX_ATTRIBUTES
from vsgpy.compile.render_state import Alpha
from vsgpy.record.lighting import Lighting
from vsgpy.scene.material import SLOTS
from vsgpy.scene.vertices import HAS_COLORS, HAS_NORMALS, HAS_TANGENTS, layout_of
from vsgpy.shaders.pruning import SAMPLE_MASK, Variable, pruned

DRAWS_COLOR, DRAWS_DEPTH, DRAWS_NORMAL, DRAWS_ID = 1, 2, 4, 8
BASE, METALLIC_ROUGHNESS, NORMAL, OCCLUSION, EMISSION = (1 << slot for slot in range(len(SLOTS)))


class Coverage(IntEnum):
    """What a fragment's alpha does. shaders/constants.glsl has the same."""

    OPAQUE = Alpha.OPAQUE
    MASK = Alpha.MASK
    BLEND = Alpha.BLEND
    HALF_SOLID = 3  # a blended surface is measured where it hides half of what is behind it
    SOLID_PART = 4  # of a translucent surface, what is quite opaque
    COUNTED = 5  # and the rest of it, in the two passes over translucent surfaces
    STORED = 6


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

    def attributes(self) -> set[int]:
        """The locations that the vertex shader reads."""
        varyings = self._varyings()
        needs = {8: {2, 3} & varyings, 9: 1 in varyings or self.corners == 1, 10: {6, 7} & varyings}
        needs[13] = 5 in varyings or bool(self.tabled)
        own = {VERTEX_ATTRIBUTES[array][0] for array in layout_of(self.arrays).columns}
        return {4, 5, 6, 7, *own, *(location for location, needed in needs.items() if needed)}

    def vertex_shader(self) -> bytes:
        wanted: set[Variable] = {(0, 0), *(("in", location) for location in self.attributes())}
        wanted |= {("out", location) for location in self._varyings()}
        wanted |= {(1, len(SLOTS)), (1, len(SLOTS) + 1)} if self.deforms else set()
        return pruned("mesh.vert", frozenset(wanted | ({(2, 0)} if self.tabled else set())))

    def fragment_shader(self) -> bytes:
        wanted: set[Variable] = {(0, 0), *(("in", location) for location in self._varyings())}
        wanted |= {("out", location) for location in _bits(self.outputs)}
        wanted |= {(1, slot) for slot in _bits(self.slots)}
        wanted |= {(2, 1)} if self.lighting == Lighting.MANY_LIGHTS else set()
        if self.coverage >= Coverage.COUNTED:
            return pruned("translucent.frag", frozenset(wanted | {(3, 0), (3, 1)}))
        wanted |= {SAMPLE_MASK} if self.coverage == Coverage.MASK and self.samples > 1 else set()
        return pruned("surface.frag", frozenset(wanted))

    def _varyings(self) -> set[int]:
        """By their locations in shaders/varyings.glsl."""
        lit, coverage = self.lighting != Lighting.UNLIT, self.coverage
        needs = (
            lit or self.outputs & (DRAWS_DEPTH | DRAWS_NORMAL) or coverage >= Coverage.COUNTED,
            lit or coverage == Coverage.MASK,
            (self.outputs & DRAWS_COLOR or coverage != Coverage.OPAQUE) and not self.arrays & HAS_COLORS,
            self.arrays & HAS_COLORS,
            self.arrays & HAS_NORMALS,
            self.outputs & DRAWS_ID or coverage == Coverage.STORED,
            self.glows,
            self.slots & (NORMAL | OCCLUSION),
            self.arrays & HAS_TANGENTS,
            *(self.slots >> slot & 1 for slot in range(len(SLOTS))),
            self.arrays & HAS_COLORS and self.samples > 1,
        )
        return {location for location, needed in enumerate(needs) if needed}


def _bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]
