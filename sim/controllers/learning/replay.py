"""The replay buffer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sim.control.training import Rollout
from sim.controllers.learning.networks import Batch


class ReplayBuffer(nn.Module):
    """Keeps the latest `capacity` slots. It is a module so that checkpoints hold it."""

    def __init__(self, capacity: int) -> None:
        super().__init__()
        self.capacity, self.added = capacity, 0
        self._columns: dict[str, Tensor] = {}

    def add(self, rollout: Batch) -> None:
        self.added += len(rollout)
        rows = torch.arange(self.added - len(rollout), self.added)[-self.capacity :] % self.capacity
        columns = rollout.columns() | {"noise": rollout.noise[:, :0]}  # no algorithm replays the noise
        for name, column in columns.items():
            if name not in self._columns:  # memory that is reserved but not yet written costs nothing
                self._columns[name] = column.new_empty(self.capacity, *column.shape[1:])
            self._columns[name].index_copy_(0, rows, column[-self.capacity :])

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        """Draw with replacement, after an `add`."""
        rows = torch.from_numpy(rng.integers(min(self.added, self.capacity), size=size))
        return Rollout.of({name: column.index_select(0, rows) for name, column in self._columns.items()})

    def state_dict(self, *, prefix: str = "") -> dict[str, Tensor]:  # type: ignore[override]
        filled = {name: column[: self.added] for name, column in self._columns.items()}
        return {prefix + name: part for name, part in (filled | {"added": torch.tensor(self.added)}).items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:  # type: ignore[override]
        if state["added"]:
            self.add(Rollout.of({name: column for name, column in state.items() if name != "added"}))
        self.added = int(state["added"])
