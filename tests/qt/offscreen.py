"""The widget on Qt's offscreen platform. test_widget.py runs these in a process of their own."""

import gc
import sys
import time
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import (
    QDragEnterEvent,
    QDropEvent,
    QImage,
    QInputMethodEvent,
    QKeyEvent,
    QShortcut,
    QWheelEvent,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDockWidget,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMainWindow,
    QTabWidget,
    QWidget,
)
from slimgui import imgui

import vsgpy as vsg
from tests.shapes import FRONT, GREEN, RED, as_bytes, moved, quad
from vsgpy.qt import SceneWidget
from vsgpy.qt.keys import key_name
from vsgpy.schedule import System

APPLICATION = QApplication(["tests", "-platform", "offscreen"])
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def eventually(look):
    deadline = time.monotonic() + 60
    while not look():
        assert time.monotonic() < deadline, "it never happened"
        QTest.qWait(10)


def pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def box_of(widget, color=RED):
    rows, columns = np.nonzero((pixels(widget) == as_bytes(color)).all(axis=2))
    return len(rows) and (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


def expect(widget, box=(160, 160, 240, 240), color=RED):
    eventually(lambda: box_of(widget, color) == box)


def square(color=RED):
    return moved(quad(color, (-0.2, -0.2, 0.2, 0.2)))


def inside(*widgets, kind=QWidget):
    window = kind()
    layout = QHBoxLayout(window)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget)
    window.resize(400 * len(widgets), 400)
    window.show()
    return window


def delete_what_is_due():
    APPLICATION.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def make(vulkan, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, _: escaped.append(error))  # from Qt's slots
    escaped = []
    yield lambda scene=None, **options: SceneWidget(scene or square(), FRONT, device=vulkan, **options)
    for window in APPLICATION.topLevelWidgets():
        window.deleteLater()
    delete_what_is_due()
    assert not escaped


def test_two_widgets_follow_edits_to_their_scene_and_then_rest(make, vulkan):
    scene = square()
    one, other = make(scene), make(scene)
    window = inside(one, other)
    expect(window, (160, 160, 640, 240))
    scene.matrix = vsg.translate((0.5, 0, 0))
    expect(window, (260, 160, 740, 240))
    submitted = vulkan.submit_count
    QTest.mouseMove(one, QPoint(300, 300))
    QTest.qWait(300)
    assert vulkan.submit_count == submitted


def test_the_scene_and_the_camera_can_be_assigned(make):
    window = inside(widget := make())
    expect(window)
    widget.camera = vsg.Camera.orthographic((0, 0, 10), (0, 0, 0), (0, 1, 0), 1)
    expect(window, (120, 120, 280, 280))
    old = weakref.ref(widget.scene)
    widget.scene = moved(square(GREEN), 100)
    assert widget.camera.project((100, 0, 0), (400, 400)) == pytest.approx((199.5, 199.5))
    eventually(lambda: box_of(window, GREEN) and not box_of(window))
    gc.collect()
    assert old() is None


def test_bad_arguments_change_nothing_and_leave_nothing(make, vulkan):
    parent = QWidget()
    for options in {"size": (0, 4)}, {"samples": 3}, {"background": "no"}, {"on_key": 1}, {"shadow": True}:
        with pytest.raises((TypeError, ValueError)):
            make(parent=parent, **options)
    assert (vulkan.allocation_count, parent.children()) == (0, [])
    window = inside(widget := make())
    for name in "scene", "camera", "on_frame", "on_pick":
        with pytest.raises(TypeError, match=name):
            setattr(widget, name, "model.glb")
    expect(window)


def test_designer_gives_the_parent_first(make):
    parent = QWidget()
    widget = SceneWidget(parent)
    assert (widget.parent(), widget.scene) == (parent, None)
    parent.deleteLater()


def test_it_draws_nothing_unseen_and_survives_tabs_docks_and_zero_size(make, vulkan):
    widget, window, tabs, dock = make(), QMainWindow(), QTabWidget(), QDockWidget()
    session = widget.session
    widget.setFixedSize(400, 400)
    tabs.addTab(widget, "scene")
    tabs.addTab(QLabel(), "other")
    dock.setWidget(tabs)
    window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, dock)
    window.show()
    expect(widget)
    frames = []
    for step, (hide, show) in enumerate(
        [
            (lambda: tabs.setCurrentIndex(1), lambda: tabs.setCurrentIndex(0)),
            (lambda: widget.setFixedSize(0, 400), lambda: widget.setFixedSize(400, 400)),
            (lambda: (dock.setFloating(True), dock.hide()), lambda: (dock.show(), dock.setFloating(False))),
            (window.showMinimized, window.showNormal),
        ],
        1,
    ):
        hide()
        submitted, widget.on_frame = vulkan.submit_count, frames.append
        widget.scene.matrix = vsg.translate((step / 10, 0, 0))
        QTest.qWait(150)
        assert (vulkan.submit_count, frames) == (submitted, []), step
        widget.on_frame = None
        show()
        expect(widget, (160 + 20 * step, 160, 240 + 20 * step, 240))
    assert widget.session is session


@pytest.mark.parametrize(
    "end",
    [
        lambda window, widget: widget.close(),
        lambda window, widget: window.close(),
        lambda window, widget: window.accept(),
    ],
    ids=["widget", "window", "dialog"],
)
def test_closing_frees_the_device_and_showing_brings_it_back(make, vulkan, end, request):
    window = inside(widget := make(), kind=QDialog if "dialog" in request.node.name else QWidget)
    expect(window)
    QTest.mousePress(widget, LEFT, Qt.KeyboardModifier.ShiftModifier, QPoint(200, 200))
    QTest.mouseRelease(widget, LEFT, PLAIN, QPoint(230, 200))
    expect(window, (190, 160, 270, 240))
    end(window, widget)
    assert vulkan.allocation_count == 0
    QTest.qWait(50)
    assert vulkan.allocation_count == 0
    window.show()
    widget.show()
    expect(window, (190, 160, 270, 240))


def test_a_widget_that_was_never_seen_is_freed_with_its_window(make, vulkan):
    tabs = QTabWidget()
    tabs.addTab(QLabel(), "first")
    tabs.addTab(make(), "scene")
    window = inside(tabs)
    assert vulkan.allocation_count
    window.close()
    assert vulkan.allocation_count == 0


def test_a_window_that_refuses_to_close_keeps_its_tools(make):
    class Stubborn(QWidget):
        def closeEvent(self, event):
            event.ignore()

    window = inside(widget := make(), kind=Stubborn)
    session = widget.session
    assert not window.close()
    expect(window)
    assert widget.session is session


def test_deleting_or_forgetting_it_frees_the_device(make, vulkan):
    window = inside(widget := make())
    expect(window)
    widget.deleteLater()
    delete_what_is_due()
    assert vulkan.allocation_count == 0
    for window in make(size=(400, 400)), inside(make()):
        window.show()
        expect(window)
    del window
    gc.collect()
    assert vulkan.allocation_count == 0


def test_a_callback_may_change_the_scene_or_close_the_widget(make, vulkan, capsys):
    def on_key(event):
        if event.key == "f9":
            widget.scene, widget.camera = square(GREEN), FRONT
        else:
            window.close()

    window = inside(widget := make(on_key=on_key))
    expect(window)
    QTest.keyClick(widget, Qt.Key.Key_F9)
    expect(window, color=GREEN)
    QTest.keyClick(widget, Qt.Key.Key_Q)
    eventually(lambda: vulkan.allocation_count == 0)
    assert capsys.readouterr().err == ""


def test_a_callback_may_run_an_event_loop_as_a_dialog_does(make, capsys):
    def on_key(event):
        widget.scene.matrix = vsg.translate((0.5, 0, 0))
        window.resize(600, 400)
        QTest.qWait(100)

    window = inside(widget := make(on_key=on_key))
    expect(window)
    QTest.keyClick(widget, Qt.Key.Key_F9)
    expect(window, (360, 160, 440, 240))
    assert capsys.readouterr().err == ""


def test_it_outlives_a_failing_callback_and_failing_frames(make, capsys):
    failures = []

    def fail(_):
        failures.append(None)
        raise KeyError("<b>mine</b>")

    window = inside(widget := make(on_key=fail))
    QTest.keyClick(widget, Qt.Key.Key_F9)
    eventually(lambda: failures)
    assert "KeyError: '<b>mine</b>'" in capsys.readouterr().err
    widget.session.viewer.add_system(System("failing", run=fail))
    eventually(lambda: len(failures) > 2)
    assert capsys.readouterr().err.count("KeyError: '<b>mine</b>'") == 1
    assert box_of(window, (128 / 255, 0, 0))[:3] == (0, 0, 400)
    widget.session.viewer.remove_system("failing")
    widget.scene.matrix = vsg.translate((0.5, 0, 0))
    expect(window, (260, 160, 340, 240))
    assert not box_of(window, (128 / 255, 0, 0))


def test_escape_closes_it_only_if_it_is_a_window(make, vulkan):
    keys = []
    dialog = inside(embedded := make(on_key=keys.append), kind=QDialog)
    QTest.keyClick(embedded, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClick(embedded, Qt.Key.Key_Escape)
    eventually(lambda: keys)
    assert [each.key for each in keys] == ["escape"] and embedded.isVisible()
    assert embedded.session.window.input.escape_action is None  # so its help does not offer to close it
    dialog.close()
    alone = make()
    alone.show()
    QTest.keyClick(alone, Qt.Key.Key_Escape)
    assert (alone.isVisible(), vulkan.allocation_count) == (False, 0)


def test_clicks_are_signalled_even_if_the_callback_fails(make, capsys):
    window, hits = inside(widget := make(on_pick=lambda hit: 1 / 0)), []
    widget.picked.connect(hits.append)
    expect(window)
    for count, place in enumerate([QPoint(220, 200), QPoint(380, 300)], 1):
        QTest.mouseClick(widget, LEFT, PLAIN, place)
        eventually(lambda count=count: len(hits) == count)
    assert (hits[0].node, hits[1]) == (widget.scene.children[0], None)
    assert hits[0].point == pytest.approx((0.1, 0, 0), abs=0.01)
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_tab_is_the_viewers_and_keys_are_held_until_the_focus_goes(make):
    keys = []
    window = inside(widget := make(on_key=lambda event: keys.append(event.key)), field := QLineEdit())
    window.activateWindow()
    eventually(widget.hasFocus)
    held = widget.session.window.input.held_keys
    QTest.keyClick(widget, Qt.Key.Key_Tab)
    QTest.keyPress(widget, Qt.Key.Key_J)
    eventually(lambda: keys == ["tab", "j"])
    assert widget.hasFocus() and held == {"j"}
    QTest.keyClick(widget, Qt.Key.Key_Tab, Qt.KeyboardModifier.ControlModifier)
    assert field.hasFocus() and not held


def test_text_for_a_panel_is_kept_from_the_programs_shortcuts(make):
    texts, shortcuts = [""], []

    def draw():
        imgui.set_next_window_pos((0, 300))
        imgui.set_next_window_size((300, 90))
        with gui.panel("typing"):
            texts.append(imgui.input_text("##text", texts[-1])[1])

    window = inside(widget := make())
    window.activateWindow()
    QShortcut("j", window).activated.connect(lambda: shortcuts.append("j"))
    (gui := widget.session.gui).layers.append(draw)
    eventually(lambda: len(texts) > 1 and widget.hasFocus())
    QTest.keyClicks(widget, "j")
    QTest.mouseClick(widget, LEFT, PLAIN, QPoint(30, 336))
    eventually(lambda: widget.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled))
    QTest.keyClicks(widget, "jX 1")
    (composed := QInputMethodEvent()).setCommitString("é")
    APPLICATION.sendEvent(widget, composed)
    eventually(lambda: texts[-1] == "jX 1é")
    assert shortcuts == ["j"]


def test_the_wheel_zooms(make):
    window = inside(widget := make())
    expect(window)
    at, no_button, phase = QPointF(200, 200), Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    APPLICATION.sendEvent(
        widget, QWheelEvent(at, at, QPoint(), QPoint(0, 240), no_button, PLAIN, phase, False)
    )
    eventually(lambda: box_of(window)[0] < 155)


@pytest.mark.filterwarnings(
    "ignore:.*QDragEnterEvent:DeprecationWarning"
)  # Qt 6.8 has no other way to make one
def test_a_dropped_file_is_opened_and_never_moved(make, tmp_path):
    (path := tmp_path / "Töpfe #1.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    window = inside(widget := make())
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    for url, is_taken in (QUrl("mailto:someone"), False), (QUrl.fromLocalFile(str(path)), True):
        (data := QMimeData()).setUrls([url])
        for kind in QDragEnterEvent, QDropEvent:
            event = kind(QPoint(9, 9), actions, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
            APPLICATION.sendEvent(widget, event)
            assert event.isAccepted() == is_taken
    assert event.dropAction() == Qt.DropAction.CopyAction
    eventually(lambda: len(widget.session.root.children) == 2)
    window.close()


@pytest.mark.parametrize(
    ("key", "code", "name"),
    [
        (ord("A"), 24, "a"),  # a French keyboard has it where a US one has Q
        (ord("&"), 10, "1"),
        (ord("-"), 15, "6"),
        (ord("+"), 35, "add"),  # German
        (ord("Ц"), 25, "w"),
        (ord("="), 21, "equal"),
        (ord("7"), 79, "7"),  # on the keypad
        (ord(" "), 65, "space"),
        (ord("3"), 0, "3"),
        (Qt.Key.Key_Return, 36, "enter"),
        (Qt.Key.Key_Home, 110, "home"),
        (Qt.Key.Key_F2, 68, "f2"),
        (0, 0, ""),
    ],
)
def test_keys_have_the_names_that_a_window_gives_them(key, code, name):
    assert key_name(QKeyEvent(QEvent.Type.KeyPress, key, PLAIN, code, 0, 0)) == name
