"""Running jobs on Dask."""

import logging
import time
import uuid
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle
from dask.system import cpu_count
from distributed import Client, KilledWorker, Scheduler, SpecCluster, Worker

from vsgpy.batch.jobs import Failed, Job, Outcome, Setup
from vsgpy.batch.worker import run_job, stop_batch
from vsgpy.errors import Error
from vsgpy.io.printable import plain

_LOOPBACK = {"host": "127.0.0.1", "port": 0, "protocol": "tcp://", "dashboard": False}
_MOST_DEFAULT_WORKERS = 4  # each opens a device, and a software driver has threads of its own
_JOBS_A_WORKER = 2  # one waits while another is drawn; more would only load the scheduler
_COUNTING_SECONDS = 1.0  # workers may join and leave


class _NoHttp:
    def start_http_server(self, *arguments: object, **options: object) -> None:
        """Dask listens for HTTP even when it has no dashboard."""


class _Scheduler(_NoHttp, Scheduler):  # type: ignore[misc]
    pass


class _Worker(_NoHttp, Worker):  # type: ignore[misc]
    pass


def run_jobs(
    jobs: list[Job], setup: Setup, scheduler: str | None, workers: int | None
) -> Generator[tuple[Job, Outcome], None, None]:
    """Yield each as it ends. Closing this stops the drawing processes."""
    workers = workers or min(cpu_count(), _MOST_DEFAULT_WORKERS)  # the cores that affinity and quotas allow
    with _connected(scheduler, min(workers, len(jobs))) as client:
        batch = _Batch(client, setup)
        try:
            suspects = []
            for job, outcome in batch.run(jobs):
                if outcome is None:
                    suspects.append(job)
                else:
                    yield job, outcome
            # Dask blames every task that a dying worker held, so each of those gets a trial of its own.
            for job in suspects:
                ((_, outcome),) = batch.run([job])
                cause = "every Dask worker that took it died, even when it ran alone. See the workers' logs."
                yield job, outcome or Failed(plain(f"{job.model}: {cause}"))
        except (OSError, CancelledError):
            raise Error("the Dask cluster was lost, or cancelled the work. Run again to finish.") from None
        finally:
            batch.stop()


@contextmanager
def _connected(scheduler: str | None, workers: int) -> Iterator[Any]:
    with ExitStack() as owner:
        log = logging.getLogger("distributed.client")  # it logs tracebacks of what is raised here anyway
        owner.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        try:
            cluster = scheduler or owner.enter_context(_local_cluster(workers))
            client = Client(cluster, set_as_default=False)
        except Exception as error:  # Dask raises many kinds for a configuration that it cannot meet
            attempt = f"reach a Dask scheduler at {scheduler}" if scheduler else "start a local Dask cluster"
            raise Error(plain(f"cannot {attempt}: {_with_first_cause(error)}")) from None
        owner.callback(client.close)
        yield client


def _with_first_cause(error: BaseException) -> str:
    """Dask wraps the reason in errors that say only "failed to start"."""
    cause = error
    while cause.__cause__:
        cause = cause.__cause__
    return str(error) if str(cause) in str(error) else f"{str(error).rstrip('.')}: {cause}"


def _local_cluster(workers: int) -> Any:
    """Its workers only wait on their drawing processes, so they can be threads of this one."""
    worker = {"cls": _Worker, "options": _LOOPBACK | {"nthreads": 1, "memory_limit": 0}}
    return SpecCluster(
        scheduler={"cls": _Scheduler, "options": _LOOPBACK},
        workers=dict.fromkeys(range(workers), worker),
        silence_logs=logging.CRITICAL,
    )


class _Batch:
    def __init__(self, client: Any, setup: Setup) -> None:
        self._client, self._name, self._setup = client, uuid.uuid4().hex, cloudpickle.dumps(setup)
        self._running: dict[Any, Job] = {}

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Outcome | None]]:
        """None stands for a job that Dask gave up, because its workers died."""
        waiting, room, counted = deque(jobs), 0, -_COUNTING_SECONDS
        ended: SimpleQueue[Any] = SimpleQueue()
        while waiting or self._running:
            if time.monotonic() >= counted + _COUNTING_SECONDS:
                room, counted = _JOBS_A_WORKER * max(self._count_workers(), 1), time.monotonic()
            while waiting and len(self._running) < room:
                job = waiting.popleft()
                arguments = self._name, self._setup, cloudpickle.dumps(job), str(job.model)
                future = self._client.submit(run_job, *arguments, pure=False)
                self._running[future] = job
                future.add_done_callback(ended.put)
            with suppress(Empty):
                future = ended.get(timeout=_COUNTING_SECONDS)
                yield self._running.pop(future), _outcome(future)

    def stop(self) -> None:
        for future in self._running:
            future.release()
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(stop_batch, self._name, on_error="ignore")

    def _count_workers(self) -> int:
        if self._client.status != "running":
            raise ConnectionError("its scheduler has gone")
        return len(self._client.nthreads())


def _outcome(future: Any) -> Outcome | None:
    try:
        outcome: Outcome = future.result()
    except KilledWorker:
        return None
    except CancelledError:
        raise
    except Exception as error:
        return Failed(
            plain(f"Dask cannot run a job ({error!r}). Is the same vsgpy on every node?"), fatal=True
        )
    finally:
        future.release()  # or Dask would draw it again, if the worker that holds the result died
    return outcome
