"""What a critic predicts about a slot, and how good a prediction says that the slot is."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss, softplus

from sim.arrays import Floats
from sim.control.swarm_view import slots_are_independent
from sim.control.training import Transitions
from sim.controllers.learning.networks import tensor
from sim.controllers.learning.options import LearnerOptions
from sim.physics.swarm import reward
from sim.scenario import Scenario

SCALES = torch.tensor([[4.0], [4.0], [8.0], [0.3]])
"""Bring the outputs of `Cost` to about 1, where a network is most precise."""
DOUBT, LATER = torch.eye(4)[2:, :, None]
"""Pick its third output, and its fourth."""
OUTLIER = 0.1
"""Errors past this count in proportion, not squared, so that a few very late slots do not drown the rest."""


class Objective(ABC):
    width: ClassVar[int]
    """The number of a critic's outputs."""

    def __init__(self, options: LearnerOptions, scenario: Scenario) -> None:
        self.options, self.limit_s = options, scenario.tasks.limit_s
        self.margin = options.margin if slots_are_independent(scenario) else options.engine_margin
        self.usual_log_j = torch.zeros(())

    def calibrate(self, first: Transitions) -> None:
        self.usual_log_j.fill_(_log(first.energy_j).mean())

    @abstractmethod
    def measure(self, slots: Transitions) -> Tensor:
        """(width, b) The right outputs if later slots did not count."""

    @abstractmethod
    def with_later(self, outputs: Tensor, later: Tensor) -> Tensor:
        """(critics, width, b) Those outputs, given the discounted value (critics, b) of later slots."""

    @abstractmethod
    def value(self, outputs: Tensor) -> Tensor:
        """(critics, b) What the actors maximise."""

    @abstractmethod
    def error(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The sum of the critics' losses."""


class Reward(Objective):
    """The swarm paper's: one output, the discounted sum of its reward (eq. 25, 30, 31)."""

    width = 1

    def measure(self, slots: Transitions) -> Tensor:
        gains = self.options.energy_gain, self.options.delay_gain
        return tensor(reward(slots.energy_j, slots.delay_s, self.limit_s, *gains)[None])

    def with_later(self, outputs: Tensor, later: Tensor) -> Tensor:
        return outputs + later[:, None]

    def value(self, outputs: Tensor) -> Tensor:
        return outputs[:, 0]

    def error(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return (outputs - targets).square().mean() * len(outputs)


class Cost(Objective):
    """Four outputs: log energy, log(latency / limit), the error of that, and the value of later slots.

    The reward jumps at the limit, right where the optimum lies, and a network that smooths the jump points
    the wrong way. These outputs are smooth, and the bend at the limit is applied to them afterwards. It is
    the wider the less sure the critic is, so the actors keep their distance in slots that are hard to foresee.
    """

    width = 4

    def measure(self, slots: Transitions) -> Tensor:
        energy, lateness = _log(slots.energy_j) - self.usual_log_j.item(), _log(slots.delay_s / self.limit_s)
        return SCALES * tensor([energy, lateness, *np.zeros((2, len(energy)))])

    def with_later(self, outputs: Tensor, later: Tensor) -> Tensor:
        return torch.add(outputs, later[:, None] * (SCALES * LATER))

    def value(self, outputs: Tensor) -> Tensor:
        energy, lateness, doubt, later = (outputs / SCALES).unbind(1)
        bend = self.options.softness + self.options.caution * doubt.detach().clamp(min=0)
        excess = bend * softplus((lateness + self.margin) / bend)
        value: Tensor = later - energy - self.options.penalty * excess
        return value

    def error(self, outputs: Tensor, targets: Tensor) -> Tensor:
        missed = ((outputs.detach() - targets)[:, 1:2] / SCALES[1]).abs()
        return smooth_l1_loss(outputs, targets + missed * (SCALES * DOUBT), beta=OUTLIER) * len(outputs)


OBJECTIVES: dict[str, type[Reward | Cost]] = {"cost": Cost, "reward": Reward}


def _log(values: Floats) -> Floats:
    """Finite even for a slot whose work was all lost before it began."""
    return np.log(np.maximum(values, 1e-30))
