"""What a comparison needs of the place where it runs."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from sim.experiments.comparing.job import Ending, Job


class WorkerLost(Exception):
    """A worker's process ended, or left the cluster, during a run."""


class Pool(Protocol):
    def workers(self) -> Collection[str]:
        """The names of the workers that there are now."""

    def perform(self, worker: str, job: Job, folder: Path) -> Ending:
        """Wait until this worker has done the job, and its result is in `folder`. Each worker has its own caller."""

    def stop(self) -> None:
        """End the runs under way, so that every `perform` returns soon."""

    def close(self) -> None:
        """Let the workers go."""
