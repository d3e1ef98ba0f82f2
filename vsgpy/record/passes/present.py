"""A window's images can only be drawn to. So a picture that passes read is made elsewhere, and drawn there last."""

from vsgpy.record.graph import Pass, PassRecording, TransientImage
from vsgpy.shaders import spirv

ON_SCREEN = "color on the screen"


class PresentPass(Pass):
    name, reads, colors = "present", ("color",), (ON_SCREEN,)

    def __init__(self, color: TransientImage) -> None:
        self.creates = {ON_SCREEN: color}

    def record(self, recording: PassRecording) -> None:
        recording.draw_screen(spirv("present.frag"))
