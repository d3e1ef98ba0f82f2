"""Seeded scenes with a little of everything that glTF can hold, and much that it can hold only after a change."""

import numpy as np

import vsgpy as vsg
from vsgpy.scene import Animation, Channel, Deformation, MorphWeights, Skin, UvMapping, Vertices
from vsgpy.scene.material import ALL_SLOTS

FRACTIONS = (
    "metallic", "roughness", "occlusion_strength", "specular", "clearcoat", "clearcoat_roughness", "sheen_roughness",
    "transmission", "thickness", "iridescence", "anisotropy_strength", "normal_scale", "clearcoat_normal_scale",
)  # fmt: skip
COLORS = "emissive", "specular_color", "sheen_color", "attenuation_color"
_NAMES = "", "", "part", "a/b c", "Größe 車", '"quoted"'


class RandomScene:
    """is_plain: its materials have no layers, so that it needs few pipelines, and nothing is flattened
    into one plane, where rounding would decide what shows"""

    def __init__(self, seed, is_plain=False):
        self._rng, self._is_plain = np.random.default_rng(seed), is_plain
        self._transforms, self._morphs, self._made = [], [], []
        self._materials = [self._material() for _ in range(3)]
        self.model = vsg.Model([self._node(3) for _ in range(3)])
        self.model.animations = [self._animation(f"motion {n}") for n in range(2) if self._transforms]
        if self.model.animations and self._chance(0.3):
            self.model.animations[0].apply(0.4)

    def _chance(self, share):
        return self._rng.random() < share

    def _pick(self, choices):
        return choices[self._rng.integers(len(choices))]

    def _matrix(self):
        rng, may_be_flat = self._rng, self._chance(0.3) and not self._is_plain
        scale = self._pick(
            [1, rng.uniform(0.5, 1.5, 3), (-1, 1, 1), (1, -0.5, 1), (1, 0, 1) if may_be_flat else 1]
        )
        matrix = vsg.translate(rng.normal(size=3)) @ vsg.rotate(rng.uniform(0, 360), rng.normal(size=3))
        matrix = matrix @ vsg.scale(scale)
        return matrix @ vsg.rotate(30, (1, 2, 3)) if self._chance(0.3) else matrix  # shear

    def _node(self, depth):
        kind = self._pick(
            ["draw", "again", *("transform", "transform", "state", "switch", "skinned") * bool(depth)]
        )
        if kind == "again" and self._made:
            return self._pick(self._made)
        node = self._draw() if kind in ("draw", "again") else self._group(kind, depth)
        node.name = self._pick(_NAMES)
        self._made.append(node)
        return node

    def _group(self, kind, depth):
        children = [self._node(depth - 1) for _ in range(self._rng.integers(1, 4))]
        if kind == "transform":
            return self._transform(children)
        if kind == "state":
            return vsg.StateGroup(
                children, **{self._pick(["material", "override_material"]): self._material()}
            )
        if kind == "switch":
            switch = vsg.Switch(children)
            switch.set_enabled(children[0], self._chance(0.5))
            return switch
        tip = self._transform([])
        joints = [self._transform([tip]), tip, self._transform([]), tip]
        skeleton = vsg.Group([joints[0], joints[2]])
        draw = self._draw(Skin(skeleton, joints, [self._matrix() for _ in joints]))
        return vsg.Group(
            self._pick([[skeleton, draw], [draw], [skeleton, self._transform([draw])]]) + children
        )

    def _transform(self, children):
        self._transforms.append(vsg.MatrixTransform(self._matrix(), children))
        return self._transforms[-1]

    def _draw(self, skin=None):
        rng, count = self._rng, 12
        widths = {"normals": 3, "uvs": 2, "uvs2": 2, "tangents": 4}
        arrays = {
            name: rng.normal(size=(count, width)) for name, width in widths.items() if self._chance(0.5)
        }
        if self._chance(0.4):
            arrays["colors"] = rng.integers(0, 256, (count, self._pick([3, 4])), np.uint8)
        if self._chance(0.3):
            arrays["fields"] = {"a b": np.where(rng.random(count) < 0.2, np.nan, rng.normal(size=count))}
        rig = {}
        if skin:
            shape = count, self._pick([1, 4, 6])
            rig = {"skin": skin, "joints": rng.integers(0, 4, shape), "weights": rng.random(shape)}
        if self._chance(0.25):
            self._morphs.append(MorphWeights(rng.random(2)))
            offsets = rng.normal(0, 0.2, (2, 2, count, 3))
            rig |= {
                "morph_weights": self._morphs[-1],
                "morph_positions": offsets[0],
                "morph_normals": offsets[1],
            }
        copies = self._pick([0, 0, 0, 3])
        return vsg.VertexIndexDraw(
            Vertices(
                rng.normal(size=(count, 3)) / 2 + self._pick([0, 0, 0 if self._is_plain else 50]), **arrays
            ),
            rng.integers(0, count, 18) if self._chance(0.7) else None,
            material=self._pick([None, *self._materials]),
            topology="triangles"
            if self._is_plain
            else self._pick(["triangles", "triangles", "lines", "points"]),
            instances=[self._matrix() for _ in range(copies)] or None,
            instance_colors=rng.random((copies, 3)) if copies and self._chance(0.5) else None,
            deformation=Deformation(**rig) if rig else None,
        )

    def _material(self):
        rng = self._rng
        if self._is_plain:
            return vsg.Material(rng.random(3), unlit=True, double_sided=True)
        settings = {name: rng.random() for name in FRACTIONS if self._chance(0.3)}
        settings |= {name: rng.random(3) for name in COLORS if self._chance(0.3)}
        slots = [slot for slot in ALL_SLOTS if self._chance(0.15)]
        for slot in slots:
            pixels = rng.integers(0, 256, (3, 2, self._pick([3, 4])), np.uint8)
            wrap = self._pick(["repeat", "clamp", "mirror"]), self._pick(["repeat", "clamp", "mirror"])
            filters = {name: self._pick(["linear", "nearest"]) for name in ("filter", "min_filter")}
            settings[slot] = vsg.Texture(pixels, wrap=wrap, mipmaps=self._chance(0.5), **filters)
        return vsg.Material(
            rng.random(self._pick([3, 4])),
            double_sided=self._chance(0.5),
            alpha_mode=self._pick(["auto", "auto", "opaque", "mask", "blend"]),
            alpha_cutoff=rng.random(),
            uv_mappings={slot: self._mapping() for slot in slots if self._chance(0.5)},
            **settings,
        )

    def _mapping(self):
        turn = vsg.rotate(self._rng.uniform(0, 360), (0, 0, 1))[:2, :2] * self._rng.normal(size=2)
        return UvMapping(self._pick([0, 1]), np.column_stack([turn, self._rng.random(2)]))

    def _animation(self, name):
        targets = [
            (self._pick(self._transforms), self._pick(["translation", "rotation", "scale"])) for _ in range(4)
        ]
        targets += [(morph, "weights") for morph in self._morphs if self._chance(0.5)]
        return Animation(name, [self._channel(target, path) for target, path in targets])

    def _channel(self, target, path):
        rng, interpolation = self._rng, self._pick(["step", "linear", "cubic"])
        times = self._pick([[0, 1, 2], [0.5], [0, 0, 1, 1, 2], [-1, 0.5, 2], [-2, -1]])
        values = rng.normal(size=(len(times), 3, {"rotation": 4, "weights": 2}.get(path, 3)))
        if path == "rotation" and interpolation == "cubic":
            # glTF's keys are of unit length, so it has this curve exactly only if it starts at one.
            values, times = values / np.linalg.norm(values, axis=2, keepdims=True), np.maximum(times, 0)
        return Channel(
            target, path, times, values if interpolation == "cubic" else values[:, 0], interpolation
        )
