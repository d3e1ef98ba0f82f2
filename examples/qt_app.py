"""Two views of one scene in a Qt program, and a slider that edits it. It needs pip install "vsgpy[qt]".

Give it a number of seconds, and it closes by itself.
"""

import sys

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QSlider
from shapes import knot, prism

import vsgpy as vsg
from vsgpy.qt import SceneWidget

lifted = vsg.MatrixTransform(children=[knot(material=vsg.Material((1, 0.8, 0.4)))])
base = vsg.MatrixTransform(vsg.translate((0, -1.5, 0)) @ vsg.scale((2, 0.3, 2)), [prism(6)])
scene = vsg.Group([lifted, base])


def lift(centimetres):
    lifted.matrix = vsg.translate((0, centimetres / 100, 0))  # both views follow by themselves


def report(hit):
    window.statusBar().showMessage("Nothing there" if hit is None else f"Picked at {hit.point.round(2)}")


application = QApplication(sys.argv)
window = QMainWindow()
window.statusBar().showMessage("Drag to orbit, and click to pick")

with vsg.open_device() as device:  # with one device, the scene is uploaded once
    main = SceneWidget(scene, device=device, shadows=True)
    main.picked.connect(report)
    window.setCentralWidget(main)

    from_above = vsg.Camera.orthographic((0, 10, 0), (0, 0, 0), (0, 0, -1), 9)
    dock = QDockWidget("From above")
    dock.setWidget(SceneWidget(scene, from_above, device=device, size=(280, 280)))
    window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)

    slider = QSlider(Qt.Orientation.Horizontal)
    slider.valueChanged.connect(lift)
    window.addToolBar("Lift").addWidget(slider)

    if len(sys.argv) > 1:
        QTimer.singleShot(round(1000 * float(sys.argv[1])), window.close)
    window.show()
    application.exec()
    print(f"Closed, with {device.allocation_count} allocations left")
