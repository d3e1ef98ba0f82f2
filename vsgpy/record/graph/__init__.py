"""Passes, and the graph that turns a list of them into commands. It knows nothing of scenes."""

from vsgpy.record.graph.passes import Pass, PassRecording
from vsgpy.record.graph.plan import Plan
from vsgpy.record.graph.transients import TransientBuffer, TransientImage, Transients

__all__ = ["Pass", "PassRecording", "Plan", "TransientBuffer", "TransientImage", "Transients"]
