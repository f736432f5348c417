"""The contract that built-in controllers and users' own ones share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from sim.arrays import Columns
from sim.constructed import Constructed
from sim.scenario import Scenario


class Options(BaseModel):
    """A controller's options, as `[controllers.NAME]` gives them. Subclass it to declare some."""

    # No defer_build: older releases of pydantic could not unpickle a notebook's class in a worker.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Controller(Constructed, ABC):
    """What every tier's controllers have in common. The constructor is the subclass's own."""

    tier: ClassVar[str]
    options_type: ClassVar[type[Options]] = Options

    scenario: Scenario
    options: Options
    rng: np.random.Generator
    """A stream of the scenario's seed that nothing else draws from."""

    def attach(self, scenario: Scenario, options: Options) -> None:
        """Make ready for a run of `scenario`. The simulator calls this."""
        self.scenario, self.options, self.rng = scenario, options, scenario.rng(f"{self.tier} controller")
        self.start()

    def start(self) -> None:
        """Set up any state. Called before each run, once `scenario`, `options` and `rng` are there."""

    @abstractmethod
    def decide(self, seen: Any) -> Any:
        """The decision for one observation."""

    def review(self, outcome: Any) -> None:
        """Learn what became of an earlier slot. With queues, outcomes come late and out of order."""

    def wants_outcomes(self) -> bool:
        """Whether `review` is to be called. Outcomes take time to measure."""
        return type(self).review is not Controller.review

    def notes(self) -> Mapping[str, float]:
        """Further columns for the `slots` table, with the same keys each time. Called once a slot, after `decide`."""
        return {}

    def caveat(self) -> str | None:
        """A few words that results must show beside its name in this scenario, such as "ignores queues"."""
        return None


class Learner(Controller, ABC):
    """A controller whose weights can be stored as a policy."""

    version: ClassVar[int] = 1
    """Raise it when stored weights would mean something else."""
    online: ClassVar[bool] = False
    """Whether it is meant to learn during the run, in any world. Any other is trained first, for one world."""

    @abstractmethod
    def fits(self) -> dict[str, Any]:
        """What a world must share with this one for the weights to apply, as JSON values under scenario keys."""

    @abstractmethod
    def weights(self) -> Columns:
        """The policy, as named arrays."""

    @abstractmethod
    def load(self, weights: Columns) -> None:
        """Take over a policy that `weights` gave."""
