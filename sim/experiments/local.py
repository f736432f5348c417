"""Workers on this machine. They write straight into the comparison's folder."""

import os
import signal
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import Connection, wait
from pathlib import Path
from threading import Event, Thread, Timer

import loky  # type: ignore[import-untyped]

from sim.experiments.job import ONE_THREAD, WORKER_DIED, Job, JobResult, perform

GRACE_S = 1.5
"""For a stopped run to write what it has, before its process is ended."""
_ENVIRONMENT = ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}  # the default takes torch for a leak

_leaving = Event()


class LocalWorkers:
    """An executor for each worker, since one process that dies would break an executor for all of its own.

    Unlike the standard library's, loky's executors need no `__main__` guard in a user's script.
    """

    def __init__(self, jobs: int | None) -> None:
        self._names = [str(number) for number in range(jobs or loky.cpu_count())]
        self._executors: dict[str, loky.ProcessPoolExecutor] = {}
        # The workers see the pipe close when they are stopped, and also when this process is killed.
        self._watched, self._lifeline = Pipe(duplex=False)

    def available(self) -> list[str]:
        return self._names

    def perform(self, worker: str, job: Job, folder: Path) -> JobResult:
        """Wait until this worker has done the job, and its result is in `folder`."""
        if worker not in self._executors:
            self._executors[worker] = loky.ProcessPoolExecutor(
                1, initializer=_start, initargs=(self._watched,), env=_ENVIRONMENT
            )
        _hide_ctrl_c()
        try:
            result: JobResult = self._executors[worker].submit(_perform, job, folder.absolute()).result()
        except loky.BrokenProcessPool:
            self._executors.pop(worker).shutdown()
            return WORKER_DIED
        return result

    def stop(self) -> None:
        """End the runs under way, so that every `perform` returns soon."""
        self._lifeline.close()

    def close(self) -> None:
        for executor in self._executors.values():
            executor.shutdown(kill_workers=True)
        self._lifeline.close()
        self._watched.close()


def _hide_ctrl_c() -> None:
    """From this thread, and so from a worker that it starts, whose imports would end in a traceback."""
    if hasattr(signal, "pthread_sigmask"):
        resource_tracker.ensure_running()  # or it would start with the worker, and lift the block
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _start(lifeline: Connection) -> None:
    def leave(*_: object) -> None:
        _leaving.set()
        Timer(GRACE_S, os._exit, [1]).start()

    def watch() -> None:
        wait([lifeline])
        leave()

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command decides what Ctrl-C means
    signal.signal(signal.SIGTERM, leave)
    Thread(target=watch, daemon=True).start()


def _perform(job: Job, folder: Path) -> JobResult:
    result = perform(job, folder, lambda: not _leaving.is_set())
    if _leaving.is_set():
        os._exit(1)
    return result
