"""A scripted flight, written as a coroutine: fly to each stop, rest, and close the window at the end."""

import numpy as np
from shapes import knot

import vsgpy as vsg
from vsgpy.schedule import System, next_frame, sleep

STOPS = np.array([[0, 0, 6], [3.5, 2, 2], [0.3, 0.2, 1.8]])
SECONDS_A_LEG = 1.0

view = vsg.View(knot(material=vsg.Material((0.9, 0.5, 0.3))))


async def fly(tick):
    for start, stop in zip(STOPS, np.roll(STOPS, -1, axis=0), strict=True):
        began, done = tick.time, 0.0
        while done < 1:
            done = min((tick.time - began) / SECONDS_A_LEG, 1)
            view.camera = vsg.Camera.look_at(start + (stop - start) * done * done * (3 - 2 * done), (0, 0, 0))
            await next_frame()
        print(f"Arrived at {stop}")
        await sleep(0.2)


with vsg.Window(640, 480, "Camera flight") as window, vsg.Viewer(vsg.CommandGraph(window, view)) as viewer:
    viewer.register(System("flight", writes=["camera"], run=fly))
    flight = viewer.schedule.start("flight")
    viewer.run(until=lambda: flight.done)
