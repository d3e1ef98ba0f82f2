"""A device that needs no GPU, holds real bytes, and raises where a driver would stay silent."""

from vsgpy.gpu.mock.device import MockDevice
from vsgpy.gpu.mock.drawn import Draw, DrawnPass
from vsgpy.gpu.mock.profiles import PROFILES, Profile
from vsgpy.gpu.mock.state import MisuseError

__all__ = ["PROFILES", "Draw", "DrawnPass", "MisuseError", "MockDevice", "Profile"]
