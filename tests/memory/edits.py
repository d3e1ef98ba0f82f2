"""Random edits of every kind, to a few scenes that share their parts."""

import numpy as np

import vsgpy as vsg

_MOST_PATHS = 60  # sharing subgraphs multiplies paths


class Editor:
    """Each of EDITS is a method. Nodes that leave the scenes stay to hand, to be edited and to come back."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.textures = [vsg.Texture(self._pixels()) for _ in range(2)]
        self.materials = [self._material() for _ in range(3)]
        self.roots = [vsg.Group(), vsg.Group()]
        self.groups, self.draws = list(self.roots), []
        for kind in (vsg.MatrixTransform, vsg.Switch, vsg.StateGroup, vsg.MatrixTransform):
            self.add_group(kind)
        for _ in range(5):
            self.add_draw()

    def edit(self, count):
        for _ in range(count):
            getattr(self, self._pick(EDITS))()

    def add_draw(self):
        vertices = self._count()
        self._attach(self.draws, self._draw(vertices, **self._arrays(vertices)))

    def share_vertices(self):
        vertices = self._pick(self.draws).vertices
        self._attach(self.draws, self._draw(vertices.count, positions=vertices))

    def add_group(self, kind=None):
        group = (kind or self._pick([vsg.Group, vsg.MatrixTransform, vsg.Switch, vsg.StateGroup]))()
        if isinstance(group, vsg.MatrixTransform):
            group.matrix = self._matrix()
        self._attach(self.groups, group)

    def share_subgraph(self):
        self._link(self._pick(self.groups), self._pick(self.groups + self.draws))

    def add_child_again(self):
        if edge := self._edge():
            self._link(*edge)

    def remove(self):
        if edge := self._edge():
            edge[0].remove(edge[1])

    def reparent(self):
        if edge := self._edge():
            edge[0].remove(edge[1])
            self._link(self._pick(self.groups), edge[1])

    def move(self):
        self._pick(self._groups_of(vsg.MatrixTransform)).matrix = self._matrix()

    def move_together(self):
        nodes = [node for node in self._groups_of(vsg.MatrixTransform) if self._chance(0.7)]
        vsg.TransformSet(nodes).matrices = [self._matrix() for _ in nodes]

    def switch(self):
        switch = self._pick(self._groups_of(vsg.Switch))
        child = self._pick([None, *switch.children])
        if child is None or self._chance(0.3):
            switch.select(child)
        else:
            switch.set_enabled(child, not switch.is_enabled(child))

    def set_state(self):
        group = self._pick(self._groups_of(vsg.StateGroup))
        group.material = self._pick([None, *self.materials])
        group.cull = self._pick([None, "front", "none"])

    def update_range(self):
        draw = self._pick(self.draws)
        start, stop = sorted(self.random.integers(0, draw.vertices.count + 1, 2).tolist())
        if draw.colors is not None and self._chance(0.5):
            draw.update(start, colors=self._bytes(stop - start, 3))
        else:
            draw.update(start, positions=self._points(stop - start))

    def replace_arrays(self):
        draw = self._pick(self.draws)
        draw.replace(**self._arrays(draw.vertices.count))

    def resize(self):
        draw, vertices = self._pick(self.draws), self._count()
        if draw.vertices.shared:
            vertices = max(vertices, draw.vertices.count)
        draw.replace(indices=self._indices(vertices), **self._arrays(vertices))

    def new_indices(self):
        draw = self._pick(self.draws)
        if draw.index_count and self._chance(0.5):
            draw.indices = self.random.integers(0, draw.vertices.count, draw.index_count)
        else:
            draw.indices = self._indices(draw.vertices.count)

    def set_instances(self):
        draw = self._pick(self.draws)
        same = draw.instances is not None and self._chance(0.5)
        count = len(draw.instances) if same else self._pick([None, 0, 1, 3])
        draw.instances = None if count is None else [self._matrix() for _ in range(count)]

    def set_material(self):
        if self._chance(0.3):
            self.materials.append(self._material())
        self._pick(self.draws).material = self._pick([None, *self.materials])

    def edit_material(self):
        material, other = self._pick(self.materials), self._material()
        name = self._pick(["color", "texture", "double_sided", "unlit"])
        setattr(material, name, getattr(other, name))

    def update_texture(self):
        texture = self._pick(self.textures)
        x, y = self.random.integers(0, texture.size).tolist()
        width, height = self.random.integers(1, np.subtract(texture.size, (x, y)) + 1).tolist()
        texture.update(x, y, self._bytes(height, width, self._pick([3, 3, 3, 4])))

    def replace_texture(self):
        texture = self._pick(self.textures)
        texture.pixels = self._pixels() if self._chance(0.5) else self._bytes(*texture.size[::-1], 3)

    def _pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def _chance(self, probability):
        return self.random.random() < probability

    def _groups_of(self, kind):
        return [group for group in self.groups if isinstance(group, kind)]

    def _edge(self):
        edges = [(group, child) for group in self.groups for child in group.children]
        return self._pick(edges) if edges else None

    def _attach(self, known, node):
        self._pick(self.groups).add(node)
        known.append(node)

    def _link(self, parent, child):
        if parent not in _paths(child):
            parent.add(child)
            if any(len(_paths(group)) > _MOST_PATHS for group in self.groups):
                parent.remove(child)

    def _count(self):
        """A multiple of 6, which suits any topology with no indices."""
        return self._pick([0, 6, 6, 6, 12, 12, 30, 240])

    def _bytes(self, *shape):
        return self.random.integers(0, 256, shape, np.uint8)

    def _pixels(self):
        return self._bytes(*self.random.integers(1, 40, 2), 3)

    def _points(self, count):
        return self.random.integers(-8, 9, (count, 3)).astype(float)

    def _arrays(self, count):
        return {
            "positions": self._points(count) + self._pick([0, 0, 0, 512]),  # far ones get a local origin
            "normals": self._points(count) + 0.5 if self._chance(0.5) else None,
            "uvs": self.random.random((count, 2)) if self._chance(0.6) else None,
            "colors": self._bytes(count, 3) if self._chance(0.5) else None,
        }

    def _indices(self, vertices):
        count = self._pick([None, 0, 6, 6, 12, 60] if vertices else [None, 0])
        return None if count is None else self.random.integers(0, max(vertices, 1), count)

    def _draw(self, vertices, **arrays):
        return vsg.VertexIndexDraw(
            indices=self._indices(vertices),
            material=self._pick([None, *self.materials]),
            topology=self._pick(["triangles", "triangles", "lines", "points"]),
            **arrays,
        )

    def _material(self):
        color = [*self.random.integers(0, 5, 3) / 4, self._pick([1, 1, 1, 0.5])]
        texture = self._pick([None, *self.textures])
        return vsg.Material(color, texture, unlit=self._chance(0.5), double_sided=self._chance(0.5))

    def _matrix(self):
        matrix = np.eye(4)
        matrix[:3, :3] = self.random.permutation(np.diag(self.random.choice([-1, 1], 3)))
        matrix[:3, 3] = self.random.integers(-8, 9, 3)
        return matrix


EDITS = [name for name in vars(Editor) if not name.startswith("_") and name != "edit"]


def _paths(node):
    """The node at the end of each path from this one."""
    return [node, *(found for child in node.children for found in _paths(child))]
