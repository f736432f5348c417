"""Workers of a Dask cluster. They share no files with the command: a result comes back as an archive, in chunks."""

import logging
import os
import pickle
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from pathlib import Path
from shutil import unpack_archive
from tempfile import TemporaryDirectory
from threading import Event, Lock
from time import monotonic
from typing import Any
from zipfile import ZipFile

import dask.config
from distributed import Client, KilledWorker, Security, get_worker
from distributed.comm.addressing import get_address_host_port
from distributed.utils import silence_logging_cmgr

from sim.errors import InputError, RunError
from sim.experiments.job import NOT_STARTED, ONE_THREAD, WORKER_DIED, Job, JobResult, perform

CHUNK_BYTES = 16 * 2**20
CONNECT_S = 10
PAUSE_S = 20
"""How long every worker may be paused and idle. Memory that a finished run has left behind is seldom freed."""

_one_run = Lock()
"""A worker may have several threads, and serve several comparisons."""


class ClusterWorkers:
    """Each job is bound to one worker, which therefore still holds the result when it is fetched."""

    def __init__(self, address: str) -> None:
        self._address, self._stopped, self._active_s = address, Event(), monotonic()
        self._running: dict[str, bool] = {}  # false for a worker that has paused for lack of memory
        try:
            _check_address(address)
            self._client: Any = Client(address, timeout=CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address}: {error}. "
                "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from None
        self._open = ExitStack()
        # Dask logs a traceback as it gives up on a lost scheduler, which `available` reports plainly.
        self._open.enter_context(silence_logging_cmgr(logging.CRITICAL))
        self._open.callback(self._client.close)
        # A job is as large as its traces, and no other way of sending them would be lighter.
        self._open.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}))

    def available(self) -> list[str]:
        try:
            if self._client.status != "running":
                raise OSError
            running = self._client.sync(self._client.scheduler.ncores_running)
            self._running = {worker: worker in running for worker in self._client.nthreads()}
        except OSError:
            raise RunError(
                f"the scheduler at {self._address} is gone. Start it again, and go on with --resume."
            ) from None
        if running or not self._running:
            self._active_s = monotonic()
        if monotonic() > self._active_s + PAUSE_S:
            raise RunError(
                "every Dask worker has paused, near its memory limit. "
                "Start the workers with a higher --memory-limit, or with 0 for none, and go on with --resume."
            )
        return list(running)

    def perform(self, worker: str, job: Job, folder: Path) -> JobResult:
        future = self._client.submit(_perform, pickle.dumps(job), workers=[worker], pure=False)
        try:
            while worker in self._running and not self._stopped.is_set():  # Dask would wait for it for ever
                self._active_s = monotonic()
                with suppress(TimeoutError):
                    result, archive, size = future.result(timeout=0.5)
                    return result if self._fetch(worker, archive, size, folder) else WORKER_DIED
                if not self._running.get(worker, True) and not self._ask(worker, _has_started, future.key):
                    return NOT_STARTED
        except (KilledWorker, CancelledError):
            pass
        finally:
            future.release()
        return WORKER_DIED

    def stop(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        self._open.close()

    def _fetch(self, worker: str, archive: str, size: int, folder: Path) -> bool:
        with TemporaryDirectory(prefix=".tmp", dir=folder.parent) as draft:
            with Path(draft, "run.zip").open("wb") as copy:
                while copy.tell() < size:
                    self._active_s = monotonic()
                    chunk = self._ask(worker, _take_chunk, archive, copy.tell(), CHUNK_BYTES)
                    if not chunk or self._stopped.is_set():
                        return False
                    copy.write(chunk)
            Path(draft, "run").mkdir()
            unpack_archive(copy.name, Path(draft, "run"))
            Path(draft, "run").rename(folder)
        return True

    def _ask(self, worker: str, *call: Any) -> Any:
        """A function's answer, or None from a worker that has gone. Unlike a task, it runs on a paused one too."""
        return self._client.run(*call, workers=[worker], on_error="ignore").get(worker)


def _check_address(address: str) -> None:
    """A client that starts with one of these faults holds up the exit, and then prints a traceback."""
    if not 0 < get_address_host_port(address)[1] < 2**16:
        raise ValueError("the port is out of range")
    if address.startswith(("tls:", "wss:")) and not Security().tls_ca_file:  # type: ignore[no-untyped-call, attr-defined]
        raise ValueError("Dask's configuration has no TLS certificates")


def _perform(pickled: bytes) -> tuple[JobResult, str, int]:
    """What became of the job, and the place and size of its result's archive."""
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def wanted() -> bool:
        return task.state != "cancelled"  # as it is once the command has gone, however that ended

    with _one_run, TemporaryDirectory(dir=worker.local_directory) as scratch:
        os.environ.update(ONE_THREAD)
        folder = Path(scratch, "run")
        result = perform(pickle.loads(pickled), folder, wanted, Path(scratch, "files"))
        if not wanted():
            return result, "", 0
        with ZipFile(f"{scratch}.zip", "w") as archive:
            for path in folder.rglob("*"):
                archive.write(path, path.relative_to(folder))
        return result, f"{scratch}.zip", Path(f"{scratch}.zip").stat().st_size


def _has_started(key: str, dask_worker: Any) -> bool:
    return key in dask_worker.state.tasks and dask_worker.state.tasks[key].state != "ready"


def _take_chunk(archive: str, start: int, size: int) -> bytes:
    """The archive is removed with its last chunk."""
    path = Path(archive)
    with path.open("rb") as file:
        file.seek(start)
        chunk = file.read(size)
    if start + size >= path.stat().st_size:
        path.unlink()
    return chunk
