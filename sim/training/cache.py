"""The cache that keeps each trained policy, or the checkpoint of its training, under a digest of its recipe."""

import os
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from sim.errors import InputError
from sim.plugins.fingerprint import digest
from sim.progress import Progress
from sim.results.policy import (
    Checkpoint,
    Policy,
    read_checkpoint,
    read_policies,
    write_checkpoint,
    write_policies,
)
from sim.training.training import Training


def cache_folder() -> Path:
    return Path(os.environ.get("UAV_MEC_SIM_CACHE") or user_cache_path("uav-mec-sim")) / "policies"


def cached(training: Training, progress: Progress) -> tuple[dict[str, Policy], bool]:
    """A training's policies, and whether they had to be trained. One process trains while any others wait."""
    entry = cache_folder() / digest(training.recipes)[:32]
    if policies := _stored(entry, training):
        return policies, False
    with _locked(entry.with_suffix(".lock"), progress):
        if policies := _stored(entry, training):
            return policies, False

        def save(checkpoint: Checkpoint) -> None:
            with suppress(OSError):
                write_checkpoint(entry, checkpoint)

        policies = training.run(progress, _checkpoint(entry, training), save)
        try:
            shutil.rmtree(entry, ignore_errors=True)
            write_policies(entry, policies)
        except OSError as error:
            warnings.warn(
                f"the policy is not cached, since {cache_folder()} cannot be written: {error.strerror}. "
                "Set UAV_MEC_SIM_CACHE to a folder that can.",
                stacklevel=1,
            )
        return policies, True


def _stored(entry: Path, training: Training) -> dict[str, Policy] | None:
    with suppress(InputError):
        policies = {policy.card.tier: policy for policy in read_policies(entry)}
        if {tier: policy.card.recipe for tier, policy in policies.items()} == training.recipes:
            return policies
    return None


def _checkpoint(entry: Path, training: Training) -> Checkpoint | None:
    with suppress(InputError):
        if (checkpoint := read_checkpoint(entry)).recipes == training.recipes:
            return checkpoint
    return None


@contextmanager
def _locked(path: Path, progress: Progress) -> Iterator[None]:
    """Where a file system has no locks, two processes may both train. Every file appears whole, so that is safe."""
    lock = FileLock(path)
    with suppress(OSError, NotImplementedError):
        path.parent.mkdir(parents=True, exist_ok=True)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                progress("Waiting for another process that trains this policy", 0, 1)
    try:
        yield
    finally:
        lock.release()
