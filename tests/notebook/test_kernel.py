"""`show` in a real kernel with no display and no browser, and in what only looks like a notebook."""

import re

import nbformat
import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel

from tests.notebook.kernels import Kernel, batch, decoded, of_type, printed, private_jupyter
from tests.programs import environment, python, succeeded

WIDGET = "application/vnd.jupyter.widget-view+json"
EDIT = "editing = True; print(flush=True); arrived.wait(120); time.sleep(0.2); editing = False"
START = """
import gc, threading, time, weakref
import vsgpy as vsg
from tests.shapes import *
mock = vsg.MockDevice()
def show(scene, **options):
    return vsg.show(scene, FRONT, **{"size": (480, 240), "device": mock} | options)
"""


@pytest.fixture(scope="module")
def _kernel(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in private_jupyter(tmp_path_factory.mktemp("jupyter")).items():
            patch.setenv(name, str(value))
        manager, client = start_new_kernel(startup_timeout=120, env=environment())
    try:
        yield Kernel(client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def kernel(_kernel):
    _kernel.run(START)
    yield _kernel
    _kernel.run("import ipywidgets; ipywidgets.Widget.close_all(); mock.close()")  # which raises on a leak


def outputs(messages):
    """The bundles that a front end is left with."""
    shown = {}
    for each in of_type(messages, "display_data", "execute_result", "update_display_data"):
        shown[each.get("transient", {}).get("display_id", id(each))] = each["data"]
    return [bundle for bundle in shown.values() if bundle]


def tell(kernel, messages, *events, subshell=None, **state):
    """To the widget that those messages displayed."""
    (model,) = {bundle[WIDGET]["model_id"] for bundle in outputs(messages) if WIDGET in bundle}
    content = {"comm_id": model, "data": {"method": "custom", "content": batch(*events, **state)}}
    kernel.post("comm_msg", content, subshell=subshell)


def is_a(kind):
    return lambda message: message["content"].get("data", {}).get("content", {}).get("kind") == kind


def centre(picture):
    return tuple(decoded(picture)[140, 240].tolist())


@pytest.mark.parametrize(
    "code", ["show(quad())", "w = show(quad())", "w = show(quad()); w", "show(quad()); 0;"]
)
def test_it_is_seen_once(kernel, code):
    widget, still = outputs(kernel.run(code))
    assert WIDGET in widget and decoded(still["image/png"]).shape == (240, 480, 3)


def test_it_is_seen_again_in_a_later_cell_and_can_go_in_a_layout(kernel):
    (first, _), (second, _) = outputs(kernel.run("w = show(quad())")), outputs(kernel.run("w"))
    assert first == second
    code = """from vsgpy.ui.notebook import NotebookWidget
import ipywidgets
ipywidgets.HBox([NotebookWidget(quad(), device=mock, exposure=2)])"""
    (layout,) = outputs(kernel.run(code))
    assert layout["text/plain"].startswith("HBox")


def test_the_still_and_the_picture_show_edits(kernel):
    start = len(kernel.messages)
    shown = kernel.run("w = show(q := quad(RED), device=None); q.material = unlit(GREEN)")
    assert centre(outputs(shown)[1]["image/png"]) == (0, 255, 0)
    kernel.run("w.scene.material = unlit(BLUE); frame = w.picture()")
    assert kernel.value("[frame.color[140, 240].tolist(), w.camera is FRONT, w.view.camera is FRONT]") == [
        [0, 0, 255, 255],
        True,
        True,
    ]
    kernel.run("w.close(); w.close()")
    note, still = outputs(kernel.messages[start:])
    assert "closed" in note["text/plain"] and centre(still["image/png"]) == (0, 0, 255)


def test_a_front_end_that_cannot_hide_the_still_gets_one_output(kernel):
    shown, start = kernel.run("show(quad())"), len(kernel.messages)
    tell(kernel, shown, ["hello"], hides_still=False)
    kernel.wait_for(is_a("update"))
    (both,) = outputs(shown + kernel.messages[start:])
    assert WIDGET in both and "image/png" in both


def test_closing_frees_the_device_and_the_scene(kernel):
    kernel.run("scene = weakref.ref((w := show(quad())).scene)\nw")
    assert kernel.value("mock.allocation_count") > 0
    kernel.run("w.close()")
    assert kernel.value("[mock.allocation_count, scene() is None, w.closed]") == [0, True, True]
    assert "is closed" in printed(kernel.run("try: w.camera\nexcept vsg.Error as error: print(error)"))


def test_a_callback_may_close_it(kernel):
    shown = kernel.run("w = show(quad(), on_key=lambda event: (w.picture(), w.close()))")
    tell(kernel, shown, ["hello"], ["keydown", "q", "KeyQ", False, False, False])
    kernel.wait_for(lambda message: message["msg_type"] == "comm_close")
    assert kernel.value("[mock.allocation_count, w.closed]") == [0, True]


def test_it_takes_another_scene_even_from_a_callback(kernel):
    code = """def swap(event): w.scene = quad(BLUE); print("swapped")
w = show(quad(RED), device=None, on_key=swap)
first, w.scene = weakref.ref(w.scene), quad(GREEN)"""
    shown = kernel.run(code)
    assert centre(outputs(shown)[1]["image/png"]) == (0, 255, 0)
    tell(kernel, shown, ["hello"], ["keydown", "q", "KeyQ", False, False, False])
    kernel.wait_for(lambda message: "swapped" in str(message["content"]))
    assert kernel.value("[w.picture().color[140, 240, 2].item(), gc.collect() * 0, first()]") == [
        255,
        0,
        None,
    ]


@pytest.mark.parametrize("cell", ["with an id", None])
def test_running_a_cell_again_closes_what_it_showed(kernel, cell):
    kernel.run("scenes = weakref.WeakSet(); other = show(quad())", "another")
    for number in range(5):
        kernel.run(f"scenes.add(q := quad()); w = show(q); show(q)  # {cell and number}", cell)
    assert kernel.value("[len(scenes), w.closed, other.closed]") == [1, False, False]


def test_those_that_no_variable_names_go_once_cleared_or_many(kernel):
    for code in "named = show(quad())", "listed = [show(quad())]":
        tell(kernel, kernel.run(code), views=0, visible=False)
        kernel.wait_for(is_a("receipt"))
    kernel.run("many = [show(quad())]")
    assert kernel.value("[named.closed, listed[0].closed, many[0].closed]") == [False, True, False]
    kernel.run("many += [show(quad()) for _ in range(17)]")
    assert kernel.value("[each.closed for each in (named, *many)]") == [False, True, True] + [False] * 16


@pytest.fixture
def subshell(kernel):
    kernel.client.control_channel.send(kernel.client.session.msg("create_subshell_request", {}))
    return kernel.client.get_control_msg(timeout=120)["content"]["subshell_id"]


def test_nothing_is_drawn_while_a_subshell_edits(kernel, subshell):
    code = """calls, editing, arrived = [], False, threading.Event()
w = show(quad(), on_key=lambda event: calls.append(editing))
w.on_msg(lambda *_: arrived.set())"""
    shown = kernel.run(code)
    kernel.post("execute_request", {"code": EDIT, "silent": False}, subshell=subshell)
    kernel.wait_for(lambda message: message["msg_type"] == "stream")
    tell(kernel, shown, ["hello"], ["keydown", "q", "KeyQ", False, False, False])
    kernel.wait_for(is_a("update"))
    assert kernel.value("calls") == [False]


def test_input_from_a_subshell_waits_for_the_cell_and_its_thread(kernel, subshell):
    code = """calls, editing, arrived = [], False, threading.Event()
w = show(quad(), on_key=lambda event: calls.append([threading.current_thread().name, editing]))
w.on_msg(lambda *_: (calls.append(threading.current_thread().name), arrived.set()))
w.comm._reply_subshell_for = lambda data, asked: asked  # some versions would send it to the cells instead"""
    shown = kernel.run(code)
    kernel.post("execute_request", {"code": EDIT, "silent": False})
    kernel.wait_for(lambda message: message["msg_type"] == "stream")
    tell(kernel, shown, ["hello"], ["keydown", "q", "KeyQ", False, False, False], subshell=subshell)
    kernel.wait_for(is_a("update"))
    received_on, call = kernel.value("calls")
    assert received_on != "MainThread" and call == ["MainThread", False]


def test_so_many_frames_leave_a_still(kernel):
    code = "ticks = []; result = show(quad(RED), device=None, frames=3, on_frame=ticks.append)"
    (still,) = outputs(kernel.run(code))
    assert centre(still["image/png"]) == (255, 0, 0) and kernel.value("[len(ticks), result]") == [3, None]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("quad(), window=True", "DeviceError: no display"),
        ("'model.glb'", "TypeError: scene must be a Node"),
        ("quad(), on_pick=3", "TypeError: on_pick must be"),
        ("quad(), size=(0, 5)", "ValueError: width must be"),
        ("quad(), up=(0, 0, 0)", "ValueError: up must not"),
        ("ball(rings=300), memory_budget=2**20", "OutOfMemoryError"),
    ],
)
def test_a_mistake_is_raised_and_leaves_nothing(kernel, arguments, error):
    code = (
        f"try: show({arguments})\nexcept Exception as e: print(f'{{type(e).__name__}}: {{e}}')\ngc.collect();"
    )
    messages = kernel.run(code)
    assert printed(messages).startswith(error) and not outputs(messages)
    assert kernel.value("mock.allocation_count") == 0


def test_a_missing_extra_is_named(kernel):
    code = """import sys, unittest.mock
with unittest.mock.patch.dict(sys.modules, anywidget=None):
    sys.modules.pop("vsgpy.ui.notebook", None)
    try: show(quad())
    except vsg.Error as error: print(error)"""
    assert 'pip install "vsgpy[notebook]"' in printed(kernel.run(code))


def test_nbconvert_keeps_whole_pictures_and_names_stay_text(tmp_path):
    (tmp_path / "model.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    cells = [
        START,
        "model = vsg.load('model.obj'); model.name = '<script>alert(1)</script>'; model",
        """def page():
    time.sleep(0.5)
    return quad(GREEN)
show(vsg.PagedLOD([vsg.Level(page)], None, name='</script><script>alert(1)</script>'), device=None)""",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbformat.write(notebook, tmp_path / "in.ipynb")
    changes = private_jupyter(tmp_path)
    result = python("-m", "nbconvert", "--execute", "--to=html", "in.ipynb", cwd=tmp_path, **changes)
    # The kernel ends with a widget still open.
    assert result.returncode == 0 and not re.search("Validation|Traceback", result.stderr), result.stderr
    page = (tmp_path / "in.html").read_text()
    model, still = re.findall(r'src="data:image/png;base64,([^"]*)"', page)
    assert decoded(model).shape == (360, 480, 3) and len(np.unique(decoded(model))) > 3
    assert centre(still) == (0, 255, 0) and "<script>alert" not in page


TRY_TO_SHOW = """
import vsgpy as vsg
try: vsg.show(vsg.Group())
except vsg.DeviceError as error: print("it wanted a window")
"""


def test_a_terminal_gets_a_window(tmp_path):
    assert "it wanted a window" in succeeded(python("-m", "IPython", "-c", TRY_TO_SHOW, IPYTHONDIR=tmp_path))


def test_spyder_gets_a_window(kernel):
    code = f"""kind = type(get_ipython())
kind.__module__, real = "spyder_kernels.console.shell", kind.__module__
{TRY_TO_SHOW}
finally: kind.__module__ = real"""
    assert "it wanted a window" in printed(kernel.run(code))


def test_a_console_gets_a_window(tmp_path):
    (tmp_path / "jupyter-qtconsole").write_text(f"""from jupyter_client.manager import run_kernel
with run_kernel(startup_timeout=120) as client:
    client.execute_interactive({TRY_TO_SHOW!r}, timeout=120)
""")
    assert (
        "it wanted a window" in python("jupyter-qtconsole", cwd=tmp_path, **private_jupyter(tmp_path)).stdout
    )


def test_a_window_gets_the_callbacks_too(display):
    program = "import vsgpy as vsg; vsg.show(vsg.Group(), frames=2, on_frame=lambda tick: print('frame'))"
    assert succeeded(python("-c", program, DISPLAY=display)) == "frame\n" * 2
