"""Materials as a draw table sees them.

A style is a material under some inherited state. It comes apart into factors, which ride in each row and so
never split a batch, and a program: all that does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vsgpy.compile.registry import Registry
from vsgpy.gpu.types import Array
from vsgpy.memory.columns import column
from vsgpy.scene import Material, Shader, Texture
from vsgpy.scene.changes import ChangeLog
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.state_group import State

StyleKey = tuple[Material | None, State]

OPAQUE, BLENDED, OVERLAY = range(3)  # phases, in the order drawn
_DEFAULT_MATERIAL = Material()


class Program(NamedTuple):
    shader: Shader | None
    texture: Texture | None
    cull: str
    depth_test: bool
    wireframe: bool
    unlit: bool
    mask: bool
    blend: bool

    @property
    def phase(self) -> int:
        return OVERLAY if not self.depth_test else BLENDED if self.blend else OPAQUE


class Programs(Registry[Program]):
    texture: Array = column(np.int64, fill=-1)  # its id on the device
    phase: Array = column(np.int64)


class Styles(Registry[StyleKey]):
    factors: Array = column(np.float32, 8)  # linear RGBA, metallic, roughness, alpha cutoff, point size
    program: Array = column(np.int64, fill=-1)

    def __init__(self, textures: Registry[Texture]) -> None:
        super().__init__()
        self.programs = Programs()
        self._textures = textures
        self._readers: dict[Material | Texture, set[int]] = {}  # a texture's alpha decides whether it blends
        self._read_by: dict[int, list[Material | Texture]] = {}
        self._log = ChangeLog(self._readers)

    @property
    def has_edits(self) -> bool:
        return bool(self._log.edits)

    def add(self, keys: Sequence[StyleKey]) -> Array:
        """Style ids, each with one more user."""
        ids, new, _ = self.acquire(keys)
        if len(new):
            self._resolve(new)
        return ids

    def apply_edits(self) -> tuple[Array, bool]:
        """The styles whose factors changed, and whether any program did."""
        edited = {number for subject in self._log.take() for number in self._readers.get(subject, ())}
        ids = np.array(sorted(edited), np.intp)
        factors, programs = self.factors[ids], self.program[ids]
        self._unwatch(ids)
        self._resolve(ids)
        self.programs.release(programs)
        return ids[(self.factors[ids] != factors).any(axis=1)], bool((self.program[ids] != programs).any())

    def sweep(self) -> None:
        if len(dead := self.unused()):
            self._unwatch(dead)
            self.programs.release(self.program[dead])
            self.forget(dead)
        if len(dead := self.programs.unused()):
            textures = self.programs.texture[dead]
            self._textures.release(textures[textures >= 0])
            self.programs.forget(dead)

    def _resolve(self, ids: Array) -> None:
        factors, programs = [], []
        for number, (own, state) in zip(ids.tolist(), self.keys_of(ids), strict=True):
            material = own or state.material or _DEFAULT_MATERIAL
            factors.append(
                (
                    *material.color,
                    material.metallic,
                    material.roughness,
                    material.alpha_cutoff,
                    material.point_size,
                )
            )
            programs.append(_program(material, state))
            self._read_by[number] = [material] if material.texture is None else [material, material.texture]
            for subject in self._read_by[number]:
                self._readers.setdefault(subject, set()).add(number)
        values = np.array(factors).reshape(-1, 8)
        values[:, :3] = srgb_to_linear(values[:, :3])
        self.factors[ids] = values
        self.program[ids], new, new_programs = self.programs.acquire(programs)
        self.programs.phase[new] = [program.phase for program in new_programs]
        textured = np.array([program.texture is not None for program in new_programs], bool)
        textures = [program.texture for program in new_programs if program.texture is not None]
        self.programs.texture[new[textured]] = self._textures.acquire(textures)[0]

    def _unwatch(self, ids: Array) -> None:
        for number in ids.tolist():
            for subject in self._read_by.pop(number):
                self._readers[subject].remove(number)
                if not self._readers[subject]:
                    del self._readers[subject]


def _program(material: Material, state: State) -> Program:
    return Program(
        shader=state.shader,
        texture=material.texture,
        cull=state.cull or ("none" if material.double_sided else "back"),
        depth_test=state.depth_test,
        wireframe=state.wireframe,
        unlit=material.unlit,
        mask=material.alpha_mode == "mask",
        blend=material.blends,
    )
