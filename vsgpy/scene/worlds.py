"""Many copies of one scene."""

import operator
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from vsgpy.scene.arrays import Array, real_array, require_affine, require_finite
from vsgpy.scene.color import srgb_to_linear
from vsgpy.scene.lights import DirectionalLight, Light, SpotLight
from vsgpy.scene.node import Node, checked_node
from vsgpy.scene.paths import Paths, pose_along
from vsgpy.scene.transform import MatrixTransform

Kind = TypeVar("Kind", bound=Node)


class Worlds:
    """Many copies of one scene, each with its own poses, colours and lights, for `Renderer.render_views`.

    The copies share the scene's meshes and textures, and follow its edits. Each setter takes some of the scene's
    nodes, and an array with a row for each world and a column for each node. A value stays until it is set again, or
    until `reset`. The scene's own nodes are never changed.

    count: the number of worlds
    """

    def __init__(self, scene: Node, count: int) -> None:
        checked_node(scene, "scene")
        if not hasattr(count, "__index__") or count < 1:
            raise ValueError(f"count must be a whole number of worlds, at least 1, not {count!r}")
        self._scene, self._count, self._paths = scene, operator.index(count), Paths(scene)
        self.reset()

    @property
    def scene(self) -> Node:
        return self._scene

    @property
    def count(self) -> int:
        return self._count

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<Worlds: {self._count:,} of {self._scene!r}>"

    def reset(self) -> None:
        """Forget all that the setters have set, so that every world looks like the scene."""
        # The pipeline reads these dicts, which hold a column for each node. Only the setters write to them.
        self.matrices: dict[MatrixTransform, Array] = {}
        self.linear_colors: dict[Node, Array] = {}
        self.visible: dict[Node, Array] = {}
        self.directions: dict[Light, Array] = {}
        self.intensities: dict[Light, Array] = {}

    def set_matrices(self, nodes: Iterable[MatrixTransform], stack: ArrayLike) -> None:
        """Set the local matrices of some transforms in each world. Everything below them follows.

        stack: (count, len(nodes), 4, 4)
        """
        listed = self._nodes(nodes, MatrixTransform, "set_matrices")
        given = self._columns(stack, "stack", listed, (4, 4))
        if given.size:
            require_affine(given, "stack")
        self.matrices.update(zip(listed, given.swapaxes(0, 1), strict=True))

    def set_colors(self, draws: Iterable[Node], colors: ArrayLike) -> None:
        """Replace the material colour of some draws in each world. A group stands for the draws below it.

        colors: (count, len(draws), 3 or 4) sRGB, in 0..1 or as uint8
        """
        listed = self._nodes(draws, Node, "set_colors")
        given = self._columns(colors, "colors", listed, (3,), (4,))
        given /= 255 if np.asarray(colors).dtype == np.uint8 else 1
        if ((given < 0) | (given > 1)).any():
            raise ValueError("colors must lie in 0..1; pass 0..255 as a uint8 array")
        given[..., :3] = srgb_to_linear(given[..., :3])
        self.linear_colors.update(zip(listed, given.swapaxes(0, 1), strict=True))

    def set_visible(self, nodes: Iterable[Node], visible: ArrayLike) -> None:
        """Show or hide some nodes, with everything below them, in each world.

        visible: (count, len(nodes)) bool
        """
        listed, flags = self._nodes(nodes, Node, "set_visible"), np.asarray(visible)
        given = self._columns(flags.astype(np.uint8) if flags.dtype == bool else flags, "visible", listed, ())
        self.visible.update(zip(listed, given.T != 0, strict=True))

    def set_lights(
        self,
        lights: Iterable[Light],
        directions: ArrayLike | None = None,
        intensities: ArrayLike | None = None,
    ) -> None:
        """Set the directions and intensities of some lights in each world.

        To move a light, put it under a transform and use `set_matrices`, which can also turn it.

        directions: (count, len(lights), 3), for directional and spot lights
        intensities: (count, len(lights))
        """
        listed, changes = self._nodes(lights, Light, "set_lights"), []
        if directions is not None:
            for light in listed:
                if not isinstance(light, DirectionalLight | SpotLight):
                    raise ValueError(f"{light!r} has no direction")
            if not (given := self._columns(directions, "directions", listed, (3,))).any(axis=2).all():
                raise ValueError("directions must not be zero")
            changes.append((self.directions, given))
        if intensities is not None:
            if (
                ((given := self._columns(intensities, "intensities", listed, ())) < 0) | (given > 1e30)
            ).any():
                raise ValueError("intensities must lie in 0..1e+30")
            changes.append((self.intensities, given))
        for held, given in changes:
            held.update(zip(listed, given.swapaxes(0, 1), strict=True))

    def pose(self, node: Node) -> Array:
        """Return (count, 4, 4): the matrix from a node's space to world space, in each world as it is now."""
        return np.broadcast_to(
            pose_along(self._paths.to(node, must_be_one=True), self.matrices), (self._count, 4, 4)
        ).copy()

    def _nodes(self, nodes: Iterable[Any], kind: type[Kind], method: str) -> list[Kind]:
        if isinstance(nodes, Node):
            raise TypeError(f"{method} takes a list of nodes: write [node]")
        listed = list(getattr(nodes, "nodes", nodes))  # a TransformSet will do
        for node in listed:
            if not isinstance(node, kind):
                raise TypeError(f"{method} takes {kind.__name__} objects, not {node!r}")
            self._paths.to(node)
        if len(set(listed)) < len(listed):
            twice = next(node for node in listed if listed.count(node) > 1)
            raise ValueError(f"{method} was given {twice!r} twice")
        return listed

    def _columns(self, value: ArrayLike, name: str, nodes: list[Any], *items: tuple[int, ...]) -> Array:
        """A float64 copy."""
        given, shapes = real_array(value, name), [(self._count, len(nodes), *item) for item in items]
        if given.shape not in shapes:
            wanted = " or ".join(map(str, shapes))
            raise ValueError(
                f"{name} must have shape {wanted}, for each world and each node, not {given.shape}"
            )
        require_finite(given, name)
        return given.astype(np.float64)
