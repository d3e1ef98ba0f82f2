"""A scene as one camera sees it."""

from collections.abc import Iterable
from typing import Any, Literal

from numpy.typing import ArrayLike

from vsgpy.scene.arrays import real_array
from vsgpy.scene.camera import Camera
from vsgpy.scene.node import Node, checked_node
from vsgpy.scene.part import Hit, Part
from vsgpy.scene.setting import Setting, number_in, one_of, optional, or_none

EyeDome = bool | Literal["auto"]
Parts = Node | Part | Iterable[Node | Part]

_optional_camera = optional(Camera)


def _as_camera(value: Any, name: str) -> Camera | None:
    if (camera := _optional_camera(value, name)) is not None and camera.distortion is not None:
        raise ValueError("a View's camera cannot have a distortion; a Renderer draws such cameras")
    return camera


def _as_parts(value: Any, name: str) -> tuple[Node | Part, ...]:
    given = () if value is None else value if isinstance(value, Iterable) else [value]
    return tuple(
        each.part if isinstance(each, Hit) else each if isinstance(each, Part) else checked_node(each, name)
        for each in given
    )


def _as_viewport(value: ArrayLike, name: str) -> tuple[float, float, float, float]:
    array = real_array(value, name)
    if array.shape == (4,):
        left, top, width, height = map(float, array.tolist())
        if left >= 0 and top >= 0 and 0 < width <= 1 + 1e-9 - left and 0 < height <= 1 + 1e-9 - top:
            return left, top, width, height
    raise ValueError(f"{name} must be (left, top, width, height) as fractions of the target, not {value!r}")


class View:
    """A scene, a camera, and the part of a window or framebuffer that they fill.

    Any of the arguments can be assigned between frames.

    camera: None frames the scene
    viewport: (left, top, width, height) as fractions of the target, so that it follows a resize
    detail: multiplies the detail that LODs are asked for; more than 1 chooses finer levels
    exposure: multiplies the light of lit surfaces and of the environment, before it is tone mapped
    shadows: make every light cast shadows, whatever its own setting. With no lights, the built-in studio casts them
    ambient_occlusion: dim the light that comes from all round where other surfaces are near, as in corners
    eye_dome_lighting: shade points that have no normals by their depths. "auto" skips points that have colours
    solid_alpha: the least alpha at which a blended surface counts in depth, normal and id. Clear glass counts as 0.5
    only: a node or a Part of the scene, or a list of them, to draw alone. The scene's lights still shine
    hidden: nodes or Parts to leave out
    highlighted: nodes or Parts to tint and outline, even where something is in front
    """

    __slots__ = (
        "_ambient_occlusion",
        "_camera",
        "_detail",
        "_exposure",
        "_eye_dome_lighting",
        "_hidden",
        "_highlighted",
        "_only",
        "_scene",
        "_shadows",
        "_solid_alpha",
        "_viewport",
    )

    scene = Setting(checked_node)
    camera = Setting(_as_camera)
    detail = Setting(number_in(1e-6, 1e6))
    viewport = Setting(_as_viewport)
    exposure = Setting(number_in(0, 1e12))
    shadows = Setting(one_of(False, True))
    ambient_occlusion = Setting(one_of(False, True))
    eye_dome_lighting = Setting(one_of(False, True, "auto"))
    solid_alpha = Setting(number_in(0, 1))
    only = Setting(or_none(_as_parts))
    hidden = Setting(_as_parts)
    highlighted = Setting(_as_parts)

    def __init__(
        self,
        scene: Node,
        camera: Camera | None = None,
        viewport: ArrayLike = (0, 0, 1, 1),
        *,
        detail: float = 1.0,
        exposure: float = 1.0,
        shadows: bool = False,
        ambient_occlusion: bool = False,
        eye_dome_lighting: EyeDome = False,
        solid_alpha: float = 0.5,
        only: Parts | None = None,
        hidden: Parts = (),
        highlighted: Parts = (),
    ) -> None:
        self.scene = scene
        self.camera = camera
        self.viewport = viewport
        self.detail = detail
        self.exposure, self.shadows, self.ambient_occlusion = exposure, shadows, ambient_occlusion
        self.eye_dome_lighting, self.solid_alpha, self.only = eye_dome_lighting, solid_alpha, only
        self.hidden, self.highlighted = hidden, highlighted

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        """Settings that an earlier release lacked get their defaults."""
        View.__init__(self, Node())
        for name, value in state[1].items():
            setattr(self, name, value)
