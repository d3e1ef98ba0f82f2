"""Against `dask scheduler` and `dask worker`, all on loopback."""

import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from distributed import Client

from tests.batch.models import COMMAND, IMPORTABLE, box, contents, has_ended, held, json_of, wait_for
from tests.files import write
from tests.programs import environment, python, succeeded

OPTIONS = ["models", "--size", "48x32", "--views", "3", "--outputs", "color,depth,normal,id"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def running(folder, *arguments, stream=subprocess.DEVNULL, **changes):
    options = {"cwd": folder, "env": environment(**IMPORTABLE, **changes), "text": True}
    with subprocess.Popen([sys.executable, *arguments], stdout=stream, stderr=stream, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path):
    """Returns the address, the scheduler's process and the workers' processes, which nothing restarts."""

    def start(count, **changes):
        def dask(*arguments):
            command = "-m", "dask", *arguments, *LOOPBACK
            return owner.enter_context(
                running(tmp_path, *command, DASK_TEMPORARY_DIRECTORY=tmp_path, **changes)
            )

        card = tmp_path / "scheduler.json"
        scheduler = dask("scheduler", "--port", "0", "--scheduler-file", card)
        workers = [
            dask("worker", "--scheduler-file", card, "--no-nanny", "--nthreads", "2") for _ in range(count)
        ]
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        address = json_of(card)["address"]
        with Client(address) as client:
            client.wait_for_workers(count)
        return address, scheduler, workers

    with ExitStack() as owner:
        yield start


def batch(folder, address):
    return running(folder, *COMMAND, *OPTIONS, "-o", "out", "--scheduler", address, stream=subprocess.PIPE)


def test_a_worker_killed_midway_changes_no_file(tmp_path, cluster):
    for number in range(8):
        box(tmp_path / f"models/{number}/m.glb", (1, 2, number + 1))
    script = write(tmp_path / "models/4/m.script", "hang once")
    address, _, workers = cluster(2)
    with batch(tmp_path, address) as process:
        drawer, worker = held(script)
        (victim,), (survivor,) = (
            [each for each in workers if (each.pid == worker) == hit] for hit in (True, False)
        )
        victim.kill()
        assert (
            process.communicate() == ("9 rendered, 0 up to date, 0 failed\n", "") and process.returncode == 0
        )
    wait_for(lambda: has_ended(drawer))
    assert psutil.Process(survivor.pid).children() == []

    succeeded(python(*COMMAND, *OPTIONS, "-o", "clean", "--workers", 1, cwd=tmp_path, **IMPORTABLE))
    assert contents(tmp_path / "out") == contents(tmp_path / "clean")
    assert len(list(tmp_path.glob("out/*/*"))) == 9 * (3 * 5 + 1)


def test_files_that_shared_a_killed_worker_complete(tmp_path, cluster):
    for number in range(6):
        write(tmp_path / f"models/{number}.script", "fine" if number else "kill the worker")
    address, _, _ = cluster(3, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES=0)
    with batch(tmp_path, address) as process:
        printed, errors = process.communicate()
    assert (process.returncode, printed) == (1, "5 rendered, 0 up to date, 1 failed\n")
    assert errors.count("\n") == 1 and "0.script: every Dask worker that took it died" in errors


def test_a_scheduler_that_dies_is_an_error(tmp_path, cluster, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "2s")
    script = write(tmp_path / "models/m.script", "hang once")
    address, scheduler, _ = cluster(1)
    with batch(tmp_path, address) as process:
        held(script)
        scheduler.kill()
        _, errors = process.communicate()
    assert process.returncode == 1 and errors.startswith("Error: the Dask cluster was lost"), errors
    assert contents(tmp_path / "out") == {}


def test_an_address_with_no_scheduler(tmp_path):
    box(tmp_path / "models/m.stl")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        arguments = *COMMAND, *OPTIONS, "-o", "out", "--scheduler", address
        result = python(
            *arguments, cwd=tmp_path, DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT="0.2s", **IMPORTABLE
        )
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert result.stderr.startswith(f"Error: cannot reach a Dask scheduler at {address}")
