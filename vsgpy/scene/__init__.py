"""The scene graph: plain data that knows nothing of devices."""

from vsgpy.scene.animation import Animation, Channel, RestPose
from vsgpy.scene.camera import Camera
from vsgpy.scene.cameras import Cameras
from vsgpy.scene.clip_plane import ClipPlane
from vsgpy.scene.color_scale import ColorScale
from vsgpy.scene.commands import Command, Commands
from vsgpy.scene.deformation import Deformation, MorphWeights
from vsgpy.scene.draw import VertexIndexDraw
from vsgpy.scene.edges import Edges
from vsgpy.scene.ground import ground_under
from vsgpy.scene.group import Group
from vsgpy.scene.ifc_element import IfcElement
from vsgpy.scene.joint import Joint
from vsgpy.scene.lights import AmbientLight, DirectionalLight, ImageBasedLight, Light, PointLight, SpotLight
from vsgpy.scene.lod import LOD, Level, PagedLOD, Volume
from vsgpy.scene.material import Material, UvMapping
from vsgpy.scene.material_set import MaterialSet
from vsgpy.scene.matrices import rotate, scale, translate
from vsgpy.scene.model import Model
from vsgpy.scene.node import Node
from vsgpy.scene.panorama import Panorama
from vsgpy.scene.part import Hit, Part
from vsgpy.scene.paths import pose_in
from vsgpy.scene.point_cloud import PointCloud
from vsgpy.scene.robot import Robot
from vsgpy.scene.shader import Shader
from vsgpy.scene.skin import Skin
from vsgpy.scene.state_group import StateGroup
from vsgpy.scene.summary import Summary, materials_of, summarize
from vsgpy.scene.switch import Switch
from vsgpy.scene.texture import Texture
from vsgpy.scene.transform import MatrixTransform, TransformSet
from vsgpy.scene.units import Unit
from vsgpy.scene.vertices import Vertices
from vsgpy.scene.view import View
from vsgpy.scene.visitor import Visitor
from vsgpy.scene.worlds import Worlds

__all__ = [
    "LOD",
    "AmbientLight",
    "Animation",
    "Camera",
    "Cameras",
    "Channel",
    "ClipPlane",
    "ColorScale",
    "Command",
    "Commands",
    "Deformation",
    "DirectionalLight",
    "Edges",
    "Group",
    "Hit",
    "IfcElement",
    "ImageBasedLight",
    "Joint",
    "Level",
    "Light",
    "Material",
    "MaterialSet",
    "MatrixTransform",
    "Model",
    "MorphWeights",
    "Node",
    "PagedLOD",
    "Panorama",
    "Part",
    "PointCloud",
    "PointLight",
    "RestPose",
    "Robot",
    "Shader",
    "Skin",
    "SpotLight",
    "StateGroup",
    "Summary",
    "Switch",
    "Texture",
    "TransformSet",
    "Unit",
    "UvMapping",
    "VertexIndexDraw",
    "Vertices",
    "View",
    "Visitor",
    "Volume",
    "Worlds",
    "ground_under",
    "materials_of",
    "pose_in",
    "rotate",
    "scale",
    "summarize",
    "translate",
]
