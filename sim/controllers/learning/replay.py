"""Experience as tensors, and a buffer of the latest."""

import math
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from sim.arrays import Columns


class State(NamedTuple):
    """b slots of n UAVs, at their start."""

    observation: Tensor
    """(width, b)"""
    tasks: Tensor
    """(n, b) Over the slot's mean."""
    barrier: Tensor
    """(n, n, b) To be added to the logits: 0 in range, and −∞ out of it."""


class Batch(NamedTuple):
    """b transitions."""

    seen: State
    split: Tensor
    """(n, n, b)"""
    measured: Tensor
    """(outputs, b) The outcome, as the objective measures it."""
    following: State | None
    """Absent where later slots do not count."""

    @property
    def size(self) -> int:
        return self.split.shape[-1]

    @property
    def columns(self) -> list[Tensor]:
        return [*self.seen, self.split, self.measured, *(self.following or ())]

    @classmethod
    def of(cls, columns: list[Tensor]) -> Self:
        return cls(State(*columns[:3]), columns[3], columns[4], State(*columns[5:]) if columns[5:] else None)

    def take(self, slots: slice) -> Self:
        return self.of([column[..., slots] for column in self.columns])


class Replay:
    """Keeps the latest `capacity` transitions, each packed into one row."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0
        self._rows = torch.empty(0, 0)
        self._shapes: list[torch.Size] = []

    def add(self, fresh: Batch) -> None:
        self._shapes = [column.shape[:-1] for column in fresh.columns]
        self._store(torch.cat([column.flatten(0, -2) for column in fresh.columns]).T)

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        """Draw with replacement, after an `add`."""
        chosen = torch.from_numpy(rng.integers(min(self.added, self.capacity), size=size))
        packed = self._rows.index_select(0, chosen).T.contiguous()
        parts = packed.split_with_sizes([math.prod(shape) for shape in self._shapes])
        return Batch.of([part.view(*shape, size) for part, shape in zip(parts, self._shapes, strict=True)])

    def checkpoint(self) -> Columns:
        return {"replay.rows": self._rows[: self.added].numpy(), "replay.added": np.array(self.added)}

    def resume(self, checkpoint: Columns) -> None:
        self._store(torch.from_numpy(checkpoint["replay.rows"]))
        self.added = int(checkpoint["replay.added"])

    def _store(self, rows: Tensor) -> None:
        if not self.added:  # memory that is reserved but not yet written costs nothing
            self._rows = torch.empty(self.capacity, rows.shape[1])
        self.added += len(rows)
        kept = rows[-self.capacity :]
        self._rows.index_copy_(0, torch.arange(self.added - len(kept), self.added) % self.capacity, kept)
