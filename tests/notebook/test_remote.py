"""The kernel's end of the widget, against a page whose link and clock the tests control."""

import math
import threading
from contextlib import closing, contextmanager
from unittest.mock import patch

import numpy as np
import pytest
from slimgui import imgui

import vsgpy as vsg
from tests.large import cloud, small_budgets  # noqa: F401
from tests.notebook.kernels import batch, decoded
from tests.shapes import BLUE, FRONT, RED, box, quad, unlit
from vsgpy.ui.notebook.keys import key_name
from vsgpy.ui.notebook.remote import Remote

SIZE = 480, 240


class Page:
    def __init__(self, device, scene, camera=None, **options):
        self.now, self.updates, self.others, self.rests = 0.0, [], [], 0
        self.remote = Remote(
            SIZE,
            4,
            device,
            scene,
            camera,
            options,
            self._receive,
            self._rest,
            lambda: self.now,
        )
        self.session, self.seen = self.remote.session, 0

    @property
    def pictures(self):
        return [update for update in self.updates if "type" in update]

    @property
    def printout(self):
        writes = next(update["printout"] for update in reversed(self.updates) if "printout" in update)
        return "".join(text for _, text in writes)

    def tell(self, *events, **state):
        self.remote.receive(batch(*events, seen=self.seen, **state))
        return self.remote.step()

    def confirm(self):
        self.seen = self.updates[-1]["number"]
        return self.tell()

    def settle(self):
        """Confirm everything, a second late, until the picture rests."""
        rests = self.rests
        for _ in range(2000):
            self.now += 1
            self.confirm()
            if self.rests > rests:
                return decoded(self.pictures[-1]["picture"])
        raise AssertionError("it never came to rest")

    def _receive(self, message, buffers):
        if message["kind"] == "update":
            self.updates.append(message | {"picture": buffers and buffers[0]})
        else:
            self.others.append(message)

    def _rest(self):
        self.rests += 1


@contextmanager
def watching(device, scene, camera=None, **options):
    page = Page(device, scene, camera, **options)
    with closing(page.remote):
        page.tell(["hello"])
        page.settle()
        yield page


def cube():
    return box((-1, -1, -1), (1, 1, 1), vsg.Material(RED))


def key(letter, control=False):
    code = f"Key{letter.upper()}"
    return ["keydown", letter, code, False, control, False], ["keyup", code]


def test_a_change_goes_as_jpeg_and_then_without_loss(vulkan):
    with watching(vulkan, square := quad(RED), FRONT) as page:
        before = len(page.pictures)
        square.material = unlit(BLUE)
        shown = page.settle()
        assert [each["type"] for each in page.pictures[before:]] == ["image/jpeg", "image/png"]
        assert tuple(shown[140, 240]) == (0, 0, 255)
        assert np.array_equal(shown, page.remote.picture.color[..., :3])


def test_a_clear_background_never_goes_as_jpeg(vulkan):
    with watching(vulkan, square := quad(RED), FRONT, background=(0, 0, 0, 0)) as page:
        square.material = unlit(BLUE)
        assert tuple(page.settle()[140, 240]) == (0, 0, 255)
        assert {each["type"] for each in page.pictures} == {"image/png"}


def test_a_still_picture_is_neither_drawn_nor_sent(vulkan):
    with watching(vulkan, cube()) as page:
        sent, drawn = len(page.updates) + len(page.others), []
        page.remote.canvas.on_picture = drawn.append
        for _ in range(20):
            page.now += 1
            assert page.remote.step() >= 0.1
        assert (len(page.updates) + len(page.others), drawn) == (sent, [])


def test_a_slow_link_drops_frames_and_the_last_state_arrives(vulkan):
    with watching(vulkan, cube()) as quick:
        quick.tell(["move", 0.3, 0.5], ["press", "left", False], ["move", 0.7, 0.5], ["release", "left"])
        expected = quick.settle()
    with watching(vulkan, cube()) as page:
        page.tell(["move", 0.3, 0.5], ["press", "left", False])
        before, drawn = len(page.pictures), page.remote.pictures
        for number, across in enumerate(np.linspace(0.3, 0.7, 61)[1:], 1):
            page.now += 0.05
            page.tell(["move", across, 0.5])
            assert page.updates[-1]["number"] - page.seen <= 1
            if number % 25 == 0:
                page.confirm()
        page.tell(["release", "left"])
        assert len(page.pictures) - before == page.remote.pictures - drawn == 3
        assert not np.array_equal(page.remote.picture.color[..., :3], expected)
        assert np.abs(page.settle().astype(int) - expected).mean() < 0.01


def test_an_animation_waits_for_the_page_and_pauses_out_of_sight(vulkan):
    with watching(vulkan, turned := vsg.MatrixTransform(np.eye(4), [cube()])) as page:
        ticks = []

        def turn(tick):
            ticks.append(tick)
            turned.matrix = vsg.rotate(10 * len(ticks), (0, 1, 0))

        page.session.on_frame = turn
        page.remote.step()
        page.confirm()  # at once, so the link is a quick one
        assert [page.remote.step() for _ in range(10)][-1] == math.inf
        assert len(ticks) == 3
        page.seen = page.updates[-1]["number"]
        assert page.tell(visible=False) == math.inf and len(ticks) == 3
        page.tell()
        assert len(ticks) == 4


def test_a_new_page_gets_the_picture_though_the_old_one_never_answered(vulkan):
    with watching(vulkan, square := quad(RED), FRONT) as page:
        square.material = unlit(BLUE)
        page.remote.step()
        page.seen, before = 0, len(page.pictures)
        page.tell(["hello"], page="reloaded")
        (update,) = page.pictures[before:]
        assert tuple(decoded(update["picture"])[140, 240]) == (0, 0, 255)


def test_the_size_follows_the_view_up_to_a_limit(mock):
    with watching(mock, cube()) as page:
        page.tell(["size", 100, 50, 1.5])
        assert (page.remote.canvas.size, page.remote.canvas.pixel_scale) == ((150, 75), 1.5)
        page.tell(["size", 8192, 64, 3])
        assert page.remote.canvas.size == (4096, 32)


def test_a_large_scene_refines_over_many_steps(vulkan):
    with watching(vulkan, scene := vsg.Group([quad()])) as page:
        page.remote.canvas.frame_time = 1e-4
        scene.add(cloud())
        page.confirm()
        assert page.session.viewer.stats.refined < 1
        while page.session.viewer.stats.refined < 1:
            page.confirm()
        assert np.array_equal(page.settle(), page.remote.picture.color[..., :3])


def test_what_callbacks_print_and_raise_is_shown_and_it_lives_on(vulkan, capsys):
    def on_key(event):
        print("got", event.key)
        other = threading.Thread(target=print, args=["elsewhere"])
        other.start()
        other.join()
        raise SystemExit("stop") if event.key == "z" else KeyError("no such part")

    with watching(vulkan, cube(), on_key=on_key) as page:
        page.tell(*key("y"), *key("z"), *key("o"))
        page.settle()
        for text in "got y\n", "in on_key", "KeyError: 'no such part'", "SystemExit: stop", "got o\n":
            assert text in page.printout
        assert page.session.view.camera.is_orthographic
        assert "elsewhere" not in page.printout and "elsewhere" in capsys.readouterr().out


def test_a_scene_that_outgrows_its_budget_says_so_once_and_can_be_mended(vulkan):
    with watching(vulkan, scene := vsg.Group([square := quad(RED)]), FRONT, memory_budget=2**20) as page:
        scene.add(large := cloud())
        for _ in range(5):
            page.confirm()
        assert page.printout.count("memory budget") == 1 and "Traceback" not in page.printout
        scene.remove(large)
        square.material = unlit(BLUE)
        assert tuple(page.settle()[140, 240]) == (0, 0, 255)


def test_keys_are_held_until_they_or_the_focus_go_and_escape_closes_nothing(mock):
    pressed = []
    with watching(mock, cube(), on_key=lambda event: pressed.append(event.key)) as page:
        held = page.remote.canvas.input.held_keys
        page.tell(["keydown", "+", "Equal", True, False, False])
        page.tell(key("q")[0])
        assert held == {"add", "q"}
        page.tell(["keyup", "Equal"])
        assert held == {"q"}
        page.tell(["blur"], *key("a", control=True))
        assert not held
        page.tell(["keydown", "Escape", "Escape", False, False, False])
        assert pressed == ["add", "q", "escape"]
        assert page.others[-1] == {"kind": "escape"} and not page.remote.canvas.should_close


def test_the_help_offers_neither_dropping_nor_closing(mock):
    with watching(mock, cube()) as page, patch.object(imgui, "text", wraps=imgui.text) as text:
        page.tell(*key("h"))
        lines = [call.args[0] for call in text.call_args_list]
    assert lines[-1].endswith("give the keys back to the notebook")
    assert not any("add them" in line for line in lines)


@pytest.mark.parametrize(
    ("printed", "code", "name"),
    [
        ("A", "KeyQ", "a"),
        ("ф", "KeyA", "a"),
        ("!", "Digit1", "1"),
        ("-", "Digit6", "6"),
        ("-", "Slash", "minus"),
        ("=", "Equal", "equal"),
        ("Enter", "NumpadEnter", "enter"),
        (" ", "Space", "space"),
        ("ArrowLeft", "ArrowLeft", "left"),
        ("Shift", "ShiftLeft", "left_shift"),
        ("[", "BracketLeft", "left_bracket"),
        ("PageUp", "PageUp", "page_up"),
        ("Backspace", "", "backspace"),
    ],
)
def test_keys_have_a_windows_names(printed, code, name):
    assert key_name(printed, code) == name
