"""Timing that a noisy machine can bear: jobs take turns, and the clock counts this process's CPU time."""

from collections.abc import Callable
from statistics import median
from time import process_time


def interleaved(jobs: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Each job's median CPU seconds."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = process_time()
            job()
            seconds[name].append(process_time() - start)
    return {name: median(times) for name, times in seconds.items()}
