"""The scene graph: plain data that knows nothing of devices."""

from vsgpy.scene.camera import Camera
from vsgpy.scene.commands import Command, Commands
from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.group import Group
from vsgpy.scene.material import Material
from vsgpy.scene.matrices import rotate, scale, translate
from vsgpy.scene.node import Node
from vsgpy.scene.shader import Shader
from vsgpy.scene.state_group import StateGroup
from vsgpy.scene.summary import Summary, summarize
from vsgpy.scene.switch import Switch
from vsgpy.scene.texture import Texture
from vsgpy.scene.transform import MatrixTransform, TransformSet
from vsgpy.scene.vertices import Vertices
from vsgpy.scene.view import View
from vsgpy.scene.visitor import Visitor

__all__ = [
    "Camera",
    "Command",
    "Commands",
    "Group",
    "Material",
    "MatrixTransform",
    "Node",
    "Shader",
    "StateGroup",
    "Summary",
    "Switch",
    "Texture",
    "TransformSet",
    "VertexIndexDraw",
    "Vertices",
    "View",
    "Visitor",
    "rotate",
    "scale",
    "summarize",
    "translate",
]
