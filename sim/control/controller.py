"""The contract that built-in controllers and users' own ones share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from sim.arrays import Columns, Floats
from sim.control.messages import CellDecision, CellObservation, Outcome, SwarmObservation
from sim.scenario import Scenario


class Options(BaseModel):
    """A controller's options, as `[controllers.NAME]` gives them. Subclass it to declare some."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


class Controller:
    """What both tiers' controllers have in common. The constructor is the subclass's own."""

    tier: ClassVar[str]
    options_type: ClassVar[type[Options]] = Options

    scenario: Scenario
    options: Options
    rng: np.random.Generator
    """A stream of the scenario's seed that nothing else draws from."""
    made_with: str
    """The constructor's arguments, which tell two objects of one class apart in results."""

    def __new__(cls, *arguments: object, **named: object) -> Self:
        controller = super().__new__(cls)
        controller.made_with = (
            re.sub(r" at 0x\w+", "", repr((arguments, sorted(named.items())))) if arguments or named else ""
        )
        return controller

    def attach(self, scenario: Scenario, options: Options) -> None:
        """Make ready for a run of `scenario`. The simulator calls this."""
        self.scenario, self.options, self.rng = scenario, options, scenario.rng(f"{self.tier} controller")
        self.start()

    def start(self) -> None:
        """Set up any state. Called before each run, once `scenario`, `options` and `rng` are there."""

    def notes(self) -> Mapping[str, float]:
        """Further columns for the `slots` table, with the same keys each time. Called once a slot, after `decide`."""
        return {}


class SwarmController(Controller, ABC):
    """Splits each UAV's task among the UAVs in its range."""

    tier = "swarm"
    ignores_queues: ClassVar[bool] = False
    """Whether results from a world where pieces wait must say that this controller assumes they do not."""

    @abstractmethod
    def decide(self, seen: SwarmObservation) -> Floats:
        """(n, n) The share of its task that each UAV (row) gives to each UAV (column). Rows sum to 1."""

    def review(self, outcome: Outcome) -> None:
        """Learn what became of an earlier slot. With queues, outcomes come late and out of order."""


class CellController(Controller, ABC):
    """Decides which devices upload. One controller serves every cell, and is asked once for each in a slot."""

    tier = "cell"

    @abstractmethod
    def decide(self, seen: CellObservation) -> Floats | CellDecision:
        """(m) Each device's offloaded share, which then gets the best time shares; or a decision in full."""


class Learner(Controller, ABC):
    """A controller whose weights can be stored as a policy."""

    version: ClassVar[int] = 1
    """Raise it when stored weights would mean something else."""

    @abstractmethod
    def fits(self) -> dict[str, Any]:
        """What a world must share with this one for the weights to apply, as JSON values under scenario keys."""

    @abstractmethod
    def weights(self) -> Columns:
        """The policy, as named arrays."""

    @abstractmethod
    def load(self, weights: Columns) -> None:
        """Take over a policy that `weights` gave."""
