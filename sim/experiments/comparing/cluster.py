"""Workers of a Dask cluster. They share no files with the command: a result comes back as an archive, in chunks."""

import logging
import os
import pickle
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from threading import Event, Lock
from typing import Any, TypeVar
from zipfile import ZipFile

import dask.config
from distributed import Client, KilledWorker, Security, get_worker
from distributed.comm.addressing import get_address_host_port
from distributed.utils import silence_logging_cmgr

from sim.errors import InputError, RunError
from sim.experiments.comparing.job import ONE_THREAD, Ending, Job, perform
from sim.experiments.comparing.pool import WorkerLost

CHUNK_BYTES = 16 * 2**20
CONNECT_S = 10

Answer = TypeVar("Answer")

_one_run = Lock()
"""A worker may have several threads, and serve several comparisons."""


class ClusterPool:
    """Each job is bound to one worker, which therefore still holds the result when it is fetched."""

    def __init__(self, address: str) -> None:
        self._address, self._stopped = address, Event()
        self._workers: Collection[str] = ()
        try:
            _check_address(address)
            self._client: Any = Client(address, timeout=CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address}: {error}. "
                "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from None
        self._open = ExitStack()
        # Dask logs a traceback as it gives up on a lost scheduler, which `workers` reports plainly.
        self._open.enter_context(silence_logging_cmgr(logging.CRITICAL))
        self._open.callback(self._client.close)
        # A job is as large as its traces, and no other way of sending them would be lighter.
        self._open.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}))

    def workers(self) -> Collection[str]:
        if self._client.status == "running":
            with suppress(OSError):
                self._workers = list(self._client.nthreads())
                return self._workers
        raise RunError(f"the scheduler at {self._address} is gone. Start it again, and go on with --resume.")

    def perform(self, worker: str, job: Job, folder: Path) -> Ending:
        ending, archive, size = self._call(worker, _perform, pickle.dumps(job, pickle.HIGHEST_PROTOCOL))
        with TemporaryDirectory(prefix=".tmp", dir=folder.parent) as draft:
            with Path(draft, "zip").open("w+b") as copy:
                while copy.tell() < size:
                    copy.write(self._call(worker, _take_chunk, archive, copy.tell(), CHUNK_BYTES))
                with ZipFile(copy) as result:
                    result.extractall(Path(draft, "run"))
            if Path(draft, "run").exists():
                Path(draft, "run").rename(folder)
        return ending

    def stop(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        self._open.close()

    def _call(self, worker: str, function: Callable[..., Answer], *arguments: object) -> Answer:
        future = self._client.submit(function, *arguments, workers=[worker], pure=False)
        try:
            while worker in self._workers and not self._stopped.is_set():  # Dask would wait for it for ever
                with suppress(TimeoutError):
                    answer: Answer = future.result(timeout=0.5)
                    return answer
        except (KilledWorker, CancelledError):
            pass
        finally:
            future.release()
        raise WorkerLost


def _check_address(address: str) -> None:
    """A client that starts with one of these faults holds up the exit, and then prints a traceback."""
    if not 0 < get_address_host_port(address)[1] < 2**16:
        raise ValueError("the port is out of range")
    if address.startswith(("tls:", "wss:")) and not Security().tls_ca_file:  # type: ignore[no-untyped-call, attr-defined]
        raise ValueError("Dask's configuration has no TLS certificates")


def _perform(pickled: bytes) -> tuple[Ending, str, int]:
    """The job's ending, and the place and size of its result's archive."""
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def wanted() -> bool:
        return task.state != "cancelled"  # as it is once the command has gone, however that ended

    with _one_run, TemporaryDirectory(dir=worker.local_directory) as scratch:
        os.environ.update(ONE_THREAD)
        folder = Path(scratch, "run")
        ending = perform(pickle.loads(pickled), folder, wanted, Path(scratch, "sources"))
        if not wanted():
            return ending, "", 0
        with NamedTemporaryFile(suffix=".zip", dir=worker.local_directory, delete=False) as file:
            with ZipFile(file, "w") as archive:
                for path in folder.rglob("*"):
                    archive.write(path, path.relative_to(folder))
            return ending, file.name, file.tell()


def _take_chunk(archive: str, start: int, size: int) -> bytes:
    """The archive is removed with its last chunk."""
    path = Path(archive)
    with path.open("rb") as file:
        file.seek(start)
        chunk = file.read(size)
    if start + size >= path.stat().st_size:
        path.unlink()
    return chunk
