"""Reading videos back."""

import av
import numpy as np


def decoded(path):
    """(n, h, w, 4) uint8. Only libvpx's own decoder reads the alpha of VP9."""
    with open(path, "rb") as file, av.open(file) as container:  # noqa: PTH123
        stream = container.streams.video[0]
        is_vp9 = stream.codec_context.name == "vp9"
        decoder = av.CodecContext.create("libvpx-vp9", "r") if is_vp9 else stream.codec_context
        frames = [frame for packet in container.demux(stream) for frame in decoder.decode(packet)]
        return np.array([frame.to_ndarray(format="rgba") for frame in frames])


def seconds_of(path):
    with av.open(str(path)) as container:
        return container.duration / av.time_base
