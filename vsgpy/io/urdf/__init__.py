"""URDF, the robot description of ROS."""

from vsgpy.io.urdf.reader import read

__all__ = ["read"]
