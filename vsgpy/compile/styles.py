"""Materials as a draw table sees them.

A style is a material under some inherited state, with a draw's deformation if it has one. It comes apart
into factors, which ride in each row and so never split a batch, and a program: all that does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.compile.interface import FACTORS
from vsgpy.compile.programs import Map, Program, program_of
from vsgpy.compile.registry import Registry
from vsgpy.compile.row_boxes import middle_and_half
from vsgpy.gpu.types import TEXTURE_BINDINGS, Array
from vsgpy.memory.columns import column
from vsgpy.scene import Deformation, Material, Texture
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.state_group import State

StyleKey = tuple[Material | None, State, Deformation | None]

DEFAULT_MATERIAL = Material()


class StyleEdits(NamedTuple):
    recoloured: Array  # the styles whose factors changed
    regrouped: bool  # whether any batch may have


class Programs(Registry[Program]):
    maps: Array = column(np.int64, TEXTURE_BINDINGS, fill=-1)  # their ids on the device
    phase: Array = column(np.int64)
    custom: Array = column(bool)  # it has a user's shader
    plain: Array = column(bool)


class Styles(Registry[StyleKey]):
    factors: Array = column(np.float32, FACTORS)
    program: Array = column(np.int64, fill=-1)
    box: Array = column(np.float64, 2, 3, fill=np.nan)  # of a deformed draw, in place of its vertices'

    def __init__(self, maps: Registry[Map]) -> None:
        super().__init__()
        self.programs = Programs()
        self.deformed: dict[int, tuple[Deformation, object]] = {}  # with the version that `box` is for
        self._maps = maps
        self._readers: dict[Material | Texture, set[int]] = {}  # a texture's alpha decides whether it blends
        self._read_by: dict[int, list[Material | Texture]] = {}
        self._log = ChangeLog(self._readers)

    @property
    def has_edits(self) -> bool:
        return bool(self._log.edits)

    @property
    def has_new_poses(self) -> bool:
        return any(deformation.version != seen for deformation, seen in self.deformed.values())

    @property
    def glow(self) -> bool:
        """Whether any is emissive. If none is, no shader spends anything on it."""
        return bool(self.factors[: self.size, 8:11].any())

    def add(self, keys: Sequence[StyleKey]) -> Array:
        """Style ids, each with one more user."""
        ids, new, new_keys = self.acquire(keys)
        if len(new):
            self._resolve(new)
            self.deformed |= {
                number: (key[2], None) for number, key in zip(new.tolist(), new_keys, strict=True) if key[2]
            }
        return ids

    def apply_edits(self) -> StyleEdits:
        edited = {number for subject in self._log.take() for number in self._readers.get(subject, ())}
        ids = np.array(sorted(edited), np.intp)
        factors, programs, glowed = self.factors[ids], self.program[ids], self.glow
        self._unwatch(ids)
        self._resolve(ids)
        self.programs.release(programs)
        regrouped = bool((self.program[ids] != programs).any()) or glowed != self.glow
        return StyleEdits(ids[(self.factors[ids] != factors).any(axis=1)], regrouped)

    def apply_poses(self) -> list[int]:
        """Have each deformation that moved rewrite its pose. Return the styles whose `box` changed."""
        posed = [
            number for number, (deformation, seen) in self.deformed.items() if deformation.version != seen
        ]
        for number in posed:
            deformation = self.deformed[number][0]
            self.box[number] = middle_and_half(deformation.refresh())
            self.deformed[number] = deformation, deformation.version
        return posed

    def sweep(self) -> None:
        if len(dead := self.unused()):
            self._unwatch(dead)
            self.programs.release(self.program[dead])
            for number in self.deformed.keys() & dead.tolist():
                del self.deformed[number]
            self.forget(dead)
        if len(dead := self.programs.unused()):
            maps = self.programs.maps[dead]
            self._maps.release(maps[maps >= 0])
            self.programs.forget(dead)

    def _resolve(self, ids: Array) -> None:
        factors, programs = [], []
        for number, (own, state, deformation) in zip(ids.tolist(), self.keys_of(ids), strict=True):
            material = own or state.material or DEFAULT_MATERIAL
            factors.append(_settings(material))
            programs.append(program_of(material, state, deformation))
            self._read_by[number] = [material] if material.texture is None else [material, material.texture]
            for subject in self._read_by[number]:
                self._readers.setdefault(subject, set()).add(number)
        values = np.array(factors).reshape(-1, FACTORS + 1)
        values[:, :3] = srgb_to_linear(values[:, :3])
        values[:, 8:11] = srgb_to_linear(values[:, 8:11]) * values[:, FACTORS:]
        self.factors[ids] = values[:, :FACTORS]
        self.program[ids], new, new_programs = self.programs.acquire(programs)
        self.programs.phase[new] = [program.phase for program in new_programs]
        self.programs.custom[new] = [program.shader is not None for program in new_programs]
        self.programs.plain[new] = [program.is_plain for program in new_programs]
        used = [
            (number, binding, item)
            for number, program in zip(new.tolist(), new_programs, strict=True)
            for binding, item in enumerate(program.maps)
            if item
        ]
        if used:
            numbers, bindings, maps = zip(*used, strict=True)
            self.programs.maps[numbers, bindings] = self._maps.acquire(maps)[0]

    def _unwatch(self, ids: Array) -> None:
        for number in ids.tolist():
            for subject in self._read_by.pop(number):
                self._readers[subject].remove(number)
                if not self._readers[subject]:
                    del self._readers[subject]


def _settings(material: Material) -> tuple[float, ...]:
    """The factors, with colours still in sRGB, and then the emissive strength."""
    surface = material.metallic, material.roughness, material.alpha_cutoff, material.point_size
    return (
        *material.color,
        *surface,
        *material.emissive[:3],
        material.normal_scale,
        material.emissive_strength,
    )
