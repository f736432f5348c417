"""Deals runs to workers, one at a time to each, wherever they are."""

import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from importlib.util import find_spec
from time import sleep
from typing import NamedTuple

from sim.errors import InputError
from sim.experiments.comparing.job import Ending, Failure
from sim.experiments.comparing.ledger import Ledger
from sim.experiments.comparing.plan import PlannedRun
from sim.experiments.comparing.pool import Pool, WorkerLost
from sim.progress import Progress
from sim.scenario import limits

POLL_S = 0.5
LOST = Failure("its worker died, and so did a second. The run may need more memory, or crash its process.")


class _Turn(NamedTuple):
    ledger: Ledger
    run: PlannedRun
    second: bool = False


@contextmanager
def open_pool(jobs: int | None, scheduler: str | None) -> Iterator[Pool]:
    pool: Pool
    if scheduler is None:
        from sim.experiments.comparing.local import LocalPool

        if jobs is not None and jobs < 1:
            raise InputError(f"--jobs is {jobs}, but should be at least 1.")
        pool = LocalPool(jobs and min(jobs, limits.RUNS))
    elif jobs is not None:
        raise InputError(
            "--jobs and --scheduler exclude each other: a cluster uses all the workers that it has."
        )
    elif not find_spec("distributed"):
        raise InputError('--scheduler needs Dask. Install it with: pip install "uav-mec-sim[cluster]"')
    else:
        from sim.experiments.comparing.cluster import ClusterPool

        pool = ClusterPool(scheduler)
    with closing(pool):
        yield pool


def dispatch(pool: Pool, ledgers: Sequence[Ledger], progress: Progress) -> None:
    """Perform every run that is not complete. One whose worker is lost gets a second turn."""
    waiting = deque(_Turn(ledger, run) for ledger in ledgers for run in ledger.unfinished())
    total = sum(len(ledger.plan.runs) for ledger in ledgers)
    told = [note for ledger in ledgers for note in ledger.plan.warnings]
    busy: dict[Future[Ending], tuple[str, _Turn]] = {}
    with ThreadPoolExecutor(max(1, len(waiting))) as threads:  # a thread is made only when none is idle
        try:
            while waiting or busy:
                progress("Runs", total - len(waiting) - len(busy), total)
                taken = {worker for worker, _ in busy.values()}
                for worker in pool.workers():
                    if waiting and worker not in taken:
                        turn = waiting.popleft()
                        busy[threads.submit(_perform, pool, worker, turn)] = worker, turn
                if not busy:
                    _warn_once("The cluster has no workers. The runs start as soon as one joins.", told)
                    sleep(POLL_S)
                for future in wait(busy, POLL_S, FIRST_COMPLETED).done:
                    turn, ending = busy.pop(future)[1], future.result()
                    again = ending.failure is LOST and not turn.second
                    turn.ledger.record(turn.run, None if again else ending.failure)
                    if again and turn.run.name not in turn.ledger.complete:  # it may have died just after
                        waiting.append(turn._replace(second=True))
                    for message in ending.warnings:
                        _warn_once(message, told)
        except BaseException:
            pool.stop()
            wait(busy)
            for _, turn in busy.values():
                turn.ledger.record(turn.run, None)
            raise
    progress("Runs", total, total)


def _perform(pool: Pool, worker: str, turn: _Turn) -> Ending:
    try:
        job = turn.run.job()
        return pool.perform(worker, job, turn.ledger.clear(turn.run))
    except WorkerLost:
        return Ending(LOST)
    except InputError as error:
        return Ending(Failure(str(error)))
    except Exception as error:  # a full disk, or a worker that lacks a package
        return Ending(Failure(f"{type(error).__name__}: {error}"))


def _warn_once(message: str, told: list[str]) -> None:
    if not any(note.endswith(message) for note in told):
        told.append(message)
        warnings.warn(message, stacklevel=1)
