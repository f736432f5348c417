"""Deals runs to workers, one at a time to each, wherever they are.

The libraries' own dealing lets a run that crashes its process do too much harm. With one such task among twelve,
a loky executor failed all twelve, and Dask's scheduler lost four workers to it, which is a setting of the cluster.
"""

import warnings
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from importlib.util import find_spec
from time import sleep
from typing import TYPE_CHECKING, TypeAlias

from sim.errors import InputError
from sim.experiments.folder import ComparisonFolder
from sim.experiments.job import NOT_STARTED, WORKER_DIED, Failure, JobResult
from sim.experiments.local import LocalWorkers
from sim.experiments.plan import PlannedRun
from sim.progress import Progress
from sim.scenario import limits

if TYPE_CHECKING:
    from sim.experiments.cluster import ClusterWorkers

POLL_S = 0.5
Workers: TypeAlias = "LocalWorkers | ClusterWorkers"


def open_workers(jobs: int | None, scheduler: str | None) -> "closing[Workers]":
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}, but should be at least 1.")
    if scheduler is None:
        return closing(LocalWorkers(jobs and min(jobs, limits.RUNS)))
    if jobs is not None:
        raise InputError("--jobs and --scheduler exclude each other: a cluster uses all of its workers.")
    if not find_spec("distributed"):
        raise InputError('--scheduler needs Dask. Install it with: pip install "uav-mec-sim[cluster]"')
    from sim.experiments.cluster import ClusterWorkers

    return closing(ClusterWorkers(scheduler))


def run_all(workers: Workers, folders: Sequence[ComparisonFolder], progress: Progress) -> None:
    """Perform every run that is not complete. One whose worker dies has one more try."""
    waiting = deque((folder, run, 1) for folder in folders for run in folder.unfinished())
    total = sum(len(folder.plan.runs) for folder in folders)
    told = [note for folder in folders for note in folder.plan.warnings]
    busy: dict[Future[JobResult], tuple[str, ComparisonFolder, PlannedRun, int]] = {}
    with ThreadPoolExecutor(max(1, len(waiting))) as threads:  # a thread is made only when none is idle
        try:
            while waiting or busy:
                progress("Runs", total - len(waiting) - len(busy), total)
                taken = {worker for worker, *_ in busy.values()}
                for worker in workers.available():
                    if waiting and worker not in taken:
                        folder, run, retries = waiting.popleft()
                        future = threads.submit(_perform, workers, worker, folder, run)
                        busy[future] = worker, folder, run, retries
                if not busy:
                    _warn_once("The cluster has no free worker. The runs start as soon as one joins.", told)
                    sleep(POLL_S)
                for future in wait(busy, POLL_S, FIRST_COMPLETED).done:
                    (_, folder, run, retries), result = busy.pop(future), future.result()
                    again = result is NOT_STARTED or (result is WORKER_DIED and retries > 0)
                    folder.record(run, None if again else result.failure)
                    if again and run.name not in folder.complete:  # its worker may have died just after
                        waiting.append((folder, run, retries - (result is WORKER_DIED)))
                    for message in result.warnings:
                        _warn_once(message, told)
        except BaseException:
            workers.stop()
            wait(busy)
            for _, folder, run, _ in busy.values():
                folder.record(run, None)
            raise
    progress("Runs", total, total)


def _perform(workers: Workers, worker: str, folder: ComparisonFolder, run: PlannedRun) -> JobResult:
    try:
        return workers.perform(worker, run.job(), folder.clear(run))
    except InputError as error:
        return JobResult(Failure(str(error)))
    except Exception as error:  # a full disk, or a worker that lacks a package
        return JobResult(Failure(f"{type(error).__name__}: {error}"))


def _warn_once(message: str, told: list[str]) -> None:
    if not any(note.endswith(message) for note in told):
        told.append(message)
        warnings.warn(message, stacklevel=1)
