"""What holds for every format that a native library reads, and the process that the library runs in."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import vsgpy as vsg
from tests.files import write
from tests.io.cad_writers import fbx_square, ifc_room, step_table, three_mf
from tests.io.inspection import refusal
from tests.programs import is_running
from tests.ui.desktop import eventually
from vsgpy.io import Source, native

FILES = {"a.fbx": fbx_square().encode(), "a.step": step_table().encode(), "a.ifc": ifc_room().text().encode()}

# It stands in for a library, and runs the file.
ADAPTER = """
import ctypes, os, signal, sys
def convert(source, data):
    exec(data, globals() | {"source": source})
    return os.getpid()
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    write(tmp_path / "fake_adapter.py", ADAPTER)
    monkeypatch.syspath_prepend(tmp_path)
    library = native.Library("fake", "fake", "fake_adapter", 0)
    yield lambda code, progress=None: library.convert(
        Source(tmp_path / "a.x", progress=progress), code.encode()
    )
    library.processes.close()


@pytest.mark.parametrize(
    ("name", "library"), [("a.fbx", "ufbx"), ("a.step", "cascadio"), ("a.ifc", "ifcopenshell")]
)
def test_a_missing_extra_names_its_install(tmp_path, monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    assert f'pip install "vsgpy[{name[2:]}]"' in refusal(write(tmp_path / name, FILES[name]))


@pytest.mark.parametrize("name", [*FILES, "a.3mf"])
def test_a_cut_file_is_refused_wherever_it_is_cut(tmp_path, name):
    data = FILES.get(name, three_mf())
    for end in range(0, len(data) - 2, len(data) // 60):
        refusal(write(tmp_path / name, data[:end]))


def test_loads_on_threads_print_nothing_and_leave_the_libraries_unloaded(tmp_path, capfd, monkeypatch):
    monkeypatch.delitem(sys.modules, "cascadio", raising=False)  # trimesh, in other tests, imports it
    paths = [write(tmp_path / name, data) for name, data in FILES.items()]
    with ThreadPoolExecutor(3) as pool:
        assert [vsg.summarize(model).triangles for model in pool.map(vsg.load, paths)] == [2, 60, 68]
    assert capfd.readouterr() == ("", "") and not {"ufbx", "cascadio", "ifcopenshell"} & sys.modules.keys()


def test_a_process_prints_nowhere_is_kept_and_is_not_blamed_for_an_earlier_file(run, capfd):
    first = run("os.write(1, b'noise'); os.write(2, b'noise'); assert not os.listdir()")
    assert run("sys.is_spoiled = True") == first and capfd.readouterr() == ("", "")
    assert run("hasattr(sys, 'is_spoiled') and os.abort()") != first


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("ctypes.string_at(8)", vsg.LoadError, r"a\.x: fake cannot read it \(it crashed"),
        ("raise RuntimeError('bad tag')", vsg.LoadError, "bad tag"),
        ("while True: pass", vsg.LoadError, "stopped after 0 s with no progress"),
        ("bytearray(2**30)", vsg.LoadError, "stopped when it had taken 0.5 GiB"),
        ("os.kill(os.getpid(), signal.SIGKILL)", MemoryError, "killed"),
    ],
)
def test_a_library_that_fails(run, monkeypatch, code, kind, message):
    monkeypatch.setattr(native, "LEAST_SECONDS", 0.3)
    monkeypatch.setattr(native, "LEAST_MEMORY", 2**29)
    with pytest.raises(kind, match=message):
        run(code)


def test_ctrl_c_stops_a_library_that_never_returns(run):
    process = run("")
    with pytest.raises(KeyboardInterrupt):
        run(f"os.kill({os.getpid()}, {signal.SIGINT.value}); signal.pause()")
    assert not psutil.pid_exists(process)


def test_progress_arrives_and_can_cancel(run):
    def cancel(fraction):
        if fraction == 0.5:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run("source.progress(0.5); signal.pause()", cancel)


def test_a_library_that_does_not_import_is_not_blamed_on_the_file(run, tmp_path):
    write(tmp_path / "fake_adapter.py", "raise ImportError('GLIBC_2.99 not found')")
    with pytest.raises(vsg.Error, match=r"could not be started.*GLIBC_2\.99") as caught:
        run("")
    assert not isinstance(caught.value, vsg.LoadError)


def test_a_busy_library_ends_with_a_program_that_is_killed(tmp_path):
    write(tmp_path / "fake_adapter.py", ADAPTER)
    hang = "source.progress(0.5); ctypes.PyDLL(None).pause()"  # with the interpreter's lock held
    program = f"""
import sys; sys.path.append({str(tmp_path)!r})
from vsgpy.io import Source, native
source = Source("a.x", progress=lambda fraction: fraction and print(flush=True))
native.Library("fake", "fake", "fake_adapter", 0).convert(source, {hang.encode()})
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with psutil.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, env=environment) as parent:
        parent.stdout.readline()
        (child,) = parent.children()
        parent.kill()
    try:
        eventually(lambda: not is_running(child))
    finally:
        if is_running(child):
            child.kill()


def test_a_program_that_exits_without_tidying_up_leaves_no_folder(tmp_path):
    path, folder = write(tmp_path / "a.fbx", FILES["a.fbx"]), tmp_path / "temporary"
    folder.mkdir()
    program = f"import os, vsgpy; vsgpy.load({str(path)!r}); os._exit(0)"
    subprocess.run([sys.executable, "-c", program], check=True, env=os.environ | {"TMPDIR": str(folder)})
    eventually(lambda: not any(folder.iterdir()))
