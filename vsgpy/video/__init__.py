"""Frames in, a video or an animated GIF out."""

from vsgpy.video.writer import VideoWriter

__all__ = ["VideoWriter"]
