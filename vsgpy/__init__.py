"""A Vulkan scene graph for Python: view meshes, render to numpy with no display, test on a mock device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vsgpy.app import Frame, Frames, FrameStats, Renderer, Viewer
from vsgpy.compile import CompileManager, CompileTraversal, Context, MemoryOptions, ResourceRequirements
from vsgpy.errors import DeviceError, Error, HostCopyError, LoadError, LoadWarning, OutOfMemoryError
from vsgpy.gpu.opening import open_device
from vsgpy.gpu.protocol import Device
from vsgpy.gpu.types import Format
from vsgpy.io import EnvironmentLight, load, register_reader
from vsgpy.memory import BufferInfo, MemoryBufferPools
from vsgpy.paging import DatabasePager
from vsgpy.record import (
    CommandGraph,
    Framebuffer,
    Pass,
    PassRecording,
    RecordAndSubmitTask,
    Recording,
    TransientImage,
)
from vsgpy.scene import (
    LOD,
    AmbientLight,
    Animation,
    Camera,
    Cameras,
    Channel,
    ClipPlane,
    ColorScale,
    Command,
    Commands,
    Deformation,
    DirectionalLight,
    Edges,
    Group,
    Hit,
    IfcElement,
    Joint,
    Level,
    Light,
    Material,
    MaterialSet,
    MatrixTransform,
    Model,
    MorphWeights,
    Node,
    PagedLOD,
    Part,
    PointCloud,
    PointLight,
    RestPose,
    Robot,
    Shader,
    Skin,
    SpotLight,
    StateGroup,
    Summary,
    Switch,
    Texture,
    TransformSet,
    Unit,
    UvMapping,
    VertexIndexDraw,
    Vertices,
    View,
    Visitor,
    Volume,
    Worlds,
    ground_under,
    materials_of,
    pose_in,
    rotate,
    scale,
    summarize,
    translate,
)
from vsgpy.shaders import shader_include_dir
from vsgpy.transfer import TransferTask

if TYPE_CHECKING:
    from vsgpy.app.color_bar import color_bar, with_color_bar
    from vsgpy.gpu.mock import MockDevice
    from vsgpy.io import from_trimesh
    from vsgpy.io.camera_keys import load_camera_path
    from vsgpy.io.export import SaveWarning, save
    from vsgpy.scene.camera_path import CameraKey, CameraPath
    from vsgpy.scene.label import Label, Labels
    from vsgpy.scene.normals import smooth_normals
    from vsgpy.scene.shapes import arrow, axes, box, capsule, cone, cylinder, frustum, plane, sphere
    from vsgpy.ui import OrbitControls, TerrainControls, WalkControls, Window, show
    from vsgpy.ui.events import Click, Drag, Drop, KeyPress, Scroll
    from vsgpy.video import VideoWriter

__all__ = [
    "LOD",
    "AmbientLight",
    "Animation",
    "BufferInfo",
    "Camera",
    "CameraKey",
    "CameraPath",
    "Cameras",
    "Channel",
    "Click",
    "ClipPlane",
    "ColorScale",
    "Command",
    "CommandGraph",
    "Commands",
    "CompileManager",
    "CompileTraversal",
    "Context",
    "DatabasePager",
    "Deformation",
    "Device",
    "DeviceError",
    "DirectionalLight",
    "Drag",
    "Drop",
    "Edges",
    "EnvironmentLight",
    "Error",
    "Format",
    "Frame",
    "FrameStats",
    "Framebuffer",
    "Frames",
    "Group",
    "Hit",
    "HostCopyError",
    "IfcElement",
    "Joint",
    "KeyPress",
    "Label",
    "Labels",
    "Level",
    "Light",
    "LoadError",
    "LoadWarning",
    "Material",
    "MaterialSet",
    "MatrixTransform",
    "MemoryBufferPools",
    "MemoryOptions",
    "MockDevice",
    "Model",
    "MorphWeights",
    "Node",
    "OrbitControls",
    "OutOfMemoryError",
    "PagedLOD",
    "Part",
    "Pass",
    "PassRecording",
    "PointCloud",
    "PointLight",
    "RecordAndSubmitTask",
    "Recording",
    "Renderer",
    "ResourceRequirements",
    "RestPose",
    "Robot",
    "SaveWarning",
    "Scroll",
    "Shader",
    "Skin",
    "SpotLight",
    "StateGroup",
    "Summary",
    "Switch",
    "TerrainControls",
    "Texture",
    "TransferTask",
    "TransformSet",
    "TransientImage",
    "Unit",
    "UvMapping",
    "VertexIndexDraw",
    "Vertices",
    "VideoWriter",
    "View",
    "Viewer",
    "Visitor",
    "Volume",
    "WalkControls",
    "Window",
    "Worlds",
    "arrow",
    "axes",
    "box",
    "capsule",
    "color_bar",
    "cone",
    "cylinder",
    "from_trimesh",
    "frustum",
    "ground_under",
    "load",
    "load_camera_path",
    "materials_of",
    "open_device",
    "plane",
    "pose_in",
    "register_reader",
    "rotate",
    "save",
    "scale",
    "shader_include_dir",
    "show",
    "smooth_normals",
    "sphere",
    "summarize",
    "translate",
    "with_color_bar",
]


# Imported on first use, so that a program that only renders does not wait for them.
_LATE = {
    "MockDevice": "vsgpy.gpu.mock",
    "from_trimesh": "vsgpy.io",
    "VideoWriter": "vsgpy.video",
    "load_camera_path": "vsgpy.io.camera_keys",
    **dict.fromkeys(("SaveWarning", "save"), "vsgpy.io.export"),
    **dict.fromkeys(("CameraKey", "CameraPath"), "vsgpy.scene.camera_path"),
    **dict.fromkeys(("OrbitControls", "TerrainControls", "WalkControls", "Window", "show"), "vsgpy.ui"),
    **dict.fromkeys(("color_bar", "with_color_bar"), "vsgpy.app.color_bar"),
    "smooth_normals": "vsgpy.scene.normals",
    **dict.fromkeys(("Label", "Labels"), "vsgpy.scene.label"),
    **dict.fromkeys(
        ("arrow", "axes", "box", "capsule", "cone", "cylinder", "frustum", "plane", "sphere"),
        "vsgpy.scene.shapes",
    ),
    **dict.fromkeys(("Click", "Drag", "Drop", "KeyPress", "Scroll"), "vsgpy.ui.events"),
}


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(_LATE[name]), name)
    raise AttributeError(f"module 'vsgpy' has no attribute {name!r}")


def _draw_thumbnail(node: Node) -> bytes | None:
    from vsgpy.app.thumbnail import thumbnail_of

    return thumbnail_of(node)


Node._draw_thumbnail = _draw_thumbnail  # the scene graph itself knows no renderer
