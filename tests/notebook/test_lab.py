"""The widget in a real JupyterLab, in a real browser."""

import nbformat
import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from tests.notebook.kernels import decoded
from tests.notebook.lab import LIVE, Notebook, browsing, eventually, listening, serving

NAME = "<img src=x onerror=document.title='hacked'>"
SHOW = f"""import vsgpy as vsg
from tests.shapes import box
cube = box((-1, -1, -1), (1, 1, 1), vsg.Material((1, 0, 0)))
events = []
w = vsg.show(vsg.Group([cube], name={NAME!r}), size=(400, 240))
w.session.window.handlers.append(events.append)
w"""
STILL = ".jp-RenderedImage img"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with serving(folder) as (process, address):
        yield folder, process, address


@pytest.fixture(scope="module")
def _notebook(server):
    folder, _, address = server
    with browsing(folder) as browser:
        yield Notebook(browser, address, folder / "notebooks/test.ipynb")


@pytest.fixture
def notebook(_notebook):
    _notebook.command("notebook:clear-all-cell-outputs", 0)
    _notebook.run(0, SHOW)
    eventually(lambda: is_mostly(0, _notebook.pixels()))
    return _notebook


def is_mostly(channel, pixels):
    middle = pixels[pixels.shape[0] // 2 + 20, pixels.shape[1] // 2].astype(int)
    return middle[channel] > 2 * np.delete(middle, channel).max()


def mouse(notebook):
    return ActionChains(notebook.browser, duration=0)


def events(notebook, kind, fields):
    return notebook.value(f"[{fields} for e in events if type(e).__name__ == {kind!r}]")


def test_everything_listens_on_the_loopback_address_only(server, notebook):
    _, process, _ = server
    sockets = listening(process, *process.children(recursive=True))
    assert len(sockets) > 1 and {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_a_drag_changes_the_picture_and_an_edit_in_a_second_cell_shows(notebook):
    assert len(notebook.shown(f"{LIVE}, {STILL}")) == 1
    before = notebook.pixels()
    mouse(notebook).click_and_hold(notebook.view()).move_by_offset(30, 10).move_by_offset(
        30, 10
    ).release().perform()
    eventually(lambda: (np.abs(notebook.pixels() - before).max(axis=2) > 40).mean() > 0.05)
    notebook.run(1, "cube.material.color = (0, 0, 1)")
    eventually(lambda: is_mostly(2, notebook.pixels()))
    # At rest, the screen has the kernel's very pixels. The frame has an outline, and a grip in its corner.
    drawn = np.array(notebook.value("w.picture().color[20:-20, 20:-20, :3].tolist()"))
    eventually(lambda: np.array_equal(notebook.pixels()[20:-20, 20:-20], drawn))

    def saved_still():
        notebook.command("docmanager:save", 0)
        return decoded(nbformat.read(notebook.path, 4).cells[0].outputs[1]["data"]["image/png"])

    eventually(lambda: np.array_equal(saved_still()[20:-20, 20:-20], drawn))


def test_the_mouse_stays_with_the_view(notebook):
    view = notebook.view()
    notebook.script("window.kept = []; for (const type of ['wheel', 'contextmenu'])"
                    "addEventListener(type, (event) => kept.push(event), {capture: true, once: true})")  # fmt: skip
    actions = mouse(notebook).move_to_element(view)
    actions.w3c_actions.pointer_action.pointer_down(2).move_by(100, 0).move_by(200, 0).pointer_up(2)
    actions.move_to_element(view).scroll_from_origin(ScrollOrigin.from_element(view), 0, 200).perform()
    eventually(lambda: sum(events(notebook, "Scroll", "e.steps")) == -2)
    drags = events(notebook, "Drag", "(e.button, e.dx)")
    assert {button for button, _ in drags} == {"right"}
    assert sum(dx for _, dx in drags) == pytest.approx(300)  # which ends outside it
    assert notebook.script("return kept.map((event) => event.defaultPrevented)") == [True, True]
    assert not notebook.shown(".lm-Menu")


def test_keys_stay_with_the_view_until_escape(notebook):
    kinds = "return notebook.widgets.map((cell) => cell.model.type)"
    mouse(notebook).click(notebook.view()).send_keys("addxxmm", Keys.TAB * 2, Keys.DOWN).key_down(
        "q"
    ).perform()
    eventually(lambda: events(notebook, "KeyPress", "e.key") == [*"addxxmm", "tab", "tab", "down", "q"])
    assert notebook.script(kinds) == ["code"] * 4
    notebook.script("document.activeElement.blur()")
    eventually(lambda: not notebook.value("list(w.session.window.input.held_keys)"))
    mouse(notebook).key_up("q").click(notebook.view()).send_keys(Keys.ESCAPE).perform()
    eventually(lambda: not notebook.shown(".vsgpy:focus-within"))
    assert not notebook.value("w.closed")


def test_text_is_typed_into_a_panel(notebook):
    code = """from slimgui import imgui
text = ""
def field():
    global text
    imgui.set_next_window_pos((150, 100))
    with w.session.gui.panel("field", imgui.WindowFlags.NO_DECORATION | imgui.WindowFlags.ALWAYS_AUTO_RESIZE):
        text = imgui.input_text("##field", text)[1]
w.session.gui.layers.append(field)
w.picture();"""
    notebook.run(1, code)
    mouse(notebook).click(notebook.view()).send_keys("Wall x", Keys.BACKSPACE, "é").perform()
    eventually(lambda: notebook.value("text") == "Wall é")
    assert not events(notebook, "KeyPress", "e.key")


def test_errors_and_names_are_shown_as_text(notebook):
    notebook.run(1, "def fail(event): raise ValueError(w.scene.name)\nw.on_key = fail")
    mouse(notebook).click(notebook.view()).send_keys("q").perform()
    eventually(lambda: any(f"ValueError: {NAME}" in each.text for each in notebook.shown(".vsgpy-printout")))
    assert notebook.shown(".vsgpy-title")[0].text.startswith(NAME)
    assert len(notebook.browser.find_elements("css selector", ".vsgpy img")) == 1
    notebook.run(1, "cube.material.color = (0, 1, 0)")
    eventually(lambda: is_mostly(1, notebook.pixels()))


def test_it_follows_its_size_and_the_screens_density(notebook):
    def size():
        return notebook.script(
            "return [arguments[0].naturalWidth, arguments[0].naturalHeight]", notebook.view()
        )

    mouse(notebook).move_to_element_with_offset(notebook.view(), 196, 116).click_and_hold().move_by_offset(
        50, 20
    ).release().perform()
    eventually(lambda: size() == [450, 260])
    screen = {"width": 1200, "height": 900, "deviceScaleFactor": 2, "mobile": False}
    notebook.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    try:
        eventually(lambda: size() == [900, 520])
        mouse(notebook).click(notebook.view()).perform()
        (click,) = eventually(lambda: events(notebook, "Click", "(e.x, e.y)"))
        assert click == pytest.approx([450, 260], abs=2)
    finally:
        notebook.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_input_is_merged_while_the_kernel_is_busy(notebook, tmp_path):
    notebook.run(1, "batches = []; w.on_msg(lambda _, batch, buffers: batches.append(batch))")
    wait = f"import os, time\nwhile not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.01)"
    notebook.script("panel.sessionContext.session.kernel.requestExecute({code: arguments[0]})", wait)
    actions = mouse(notebook).click_and_hold(notebook.view())
    for _ in range(40):
        actions.move_by_offset(2, 0)
    actions.release().perform()
    (tmp_path / "go").touch()
    eventually(lambda: sum(events(notebook, "Drag", "e.dx")) == pytest.approx(80))
    assert notebook.value("sum(event[0] == 'move' for batch in batches for event in batch['events'])") < 20


def test_two_views_a_cleared_output_a_reloaded_page_and_closing(notebook):
    notebook.run(1, "w")
    notebook.run(2, "cube.material.color = (0, 1, 0)")
    eventually(lambda: is_mostly(1, notebook.pixels(0)) and is_mostly(1, notebook.pixels(1)))
    notebook.command("notebook:clear-cell-output", 0)
    notebook.command("docmanager:save", 0)
    notebook.open()
    notebook.run(2, "cube.material.color = (0, 0, 1)")
    eventually(lambda: is_mostly(2, notebook.pixels()))
    assert len(notebook.shown(f"{LIVE}, {STILL}")) == 1
    notebook.run(2, "w.close()")
    eventually(lambda: len(notebook.shown(STILL)) == 1 and not notebook.shown(LIVE))
