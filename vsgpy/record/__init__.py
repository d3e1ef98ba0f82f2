"""From compiled scenes to submitted command buffers."""

from vsgpy.record.command_graph import CommandGraph
from vsgpy.record.framebuffer import Framebuffer
from vsgpy.record.graph import Pass, PassRecording, TransientBuffer, TransientImage
from vsgpy.record.recording import Recording
from vsgpy.record.task import RecordAndSubmitTask

__all__ = [
    "CommandGraph",
    "Framebuffer",
    "Pass",
    "PassRecording",
    "RecordAndSubmitTask",
    "Recording",
    "TransientBuffer",
    "TransientImage",
]
