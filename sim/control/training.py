"""The contract of a learner that is trained before a run, whatever its tier.

It sees the world through its tier's `View`: batches of features, actions from −1 to 1, and rewards. It is not
told whether those come from the engine or from the equations.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
from pydantic import Field

from sim.arrays import Columns, Floats
from sim.control.controller import Learner, Options
from sim.control.view import Features, View
from sim.scenario import Scenario

Array = TypeVar("Array")

HELD_OUT_EPISODE = 1
"""A run is judged on episode 0, and training has those after this one."""


@dataclass(frozen=True)
class Rollout(Generic[Array]):
    """b slots that had work and have closed, in no particular order."""

    observation: dict[str, Array]
    """The view's features by name, each with the slots as its first axis."""
    noise: Array
    """(b, agents, width) The standard normal draws that `explore` was given."""
    action: Array
    """(b, agents, width)"""
    reward: Array
    """(b), or (b, agents) if the view gives each agent its own."""
    cost: Array
    """Like `reward`: the first of the view's `cost_and_lateness`."""
    lateness: Array
    """Like `reward`: the second, which is negative within the limit."""
    next_observation: dict[str, Array]

    def __len__(self) -> int:
        return len(self.reward)  # type: ignore[arg-type]

    def columns(self) -> dict[str, Array]:
        """Every array, under a name such as `action` or `observation.tasks`."""
        columns: dict[str, Array] = {}
        for field, value in vars(self).items():
            named = value.items() if isinstance(value, dict) else [("", value)]
            columns |= {f"{field}.{name}".rstrip("."): array for name, array in named}
        return columns

    @classmethod
    def of(cls, columns: Mapping[str, Array]) -> Self:
        """The reverse of `columns`."""
        fields: dict[str, Any] = {key: array for key, array in columns.items() if "." not in key}
        fields |= {field: under(field, columns) for field in ("observation", "next_observation")}
        return cls(**fields)


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Those of the arrays that are named `prefix.NAME`, by NAME."""
    start = f"{prefix}."
    return {key.removeprefix(start): array for key, array in arrays.items() if key.startswith(start)}


class Step(NamedTuple):
    """Where training stands."""

    done: float
    """The share of the updates that are behind it."""
    rng: np.random.Generator
    """This update's own stream, so that a checkpoint needs to hold no random state."""
    first: bool = False
    """Whether the learner has yet to be given a rollout."""


class TrainingOptions(Options):
    """How much experience a learner gets."""

    updates: int = Field(3000, ge=1, le=10**9)
    """The length of training."""
    slots_per_update: int = Field(64, ge=1, le=10**5)
    """New slots before each update, where they come from the equations."""
    engine_slots_per_update: int = Field(16, ge=1, le=10**5)
    """The same where they come from the engine, which takes longer over each."""
    initial_slots: int = Field(1024, ge=0, le=10**6)
    """Further slots before the first update."""
    engine_worlds: int = Field(8, ge=1, le=1024)
    """Up to this many worlds take turns on the engine."""
    episode_slots: int = Field(500, ge=1, le=10**6)
    """A world that does not change starts afresh this often, which ends any queue that ran away."""
    held_out_slots: int = Field(256, ge=1, le=10**5)
    """The slots on which each row of the learning curve is measured."""
    keep_best: bool = False
    """Whether the policy is the one that did best on the held-out slots, in place of the last."""

    def refusal(self, scenario: Scenario, name: str) -> str | None:
        """Why the learner `name` cannot be trained on this scenario with these options, if it cannot."""
        return None


class TrainedLearner(Learner):
    """A controller that is trained first, and does not change during a run."""

    options_type = TrainingOptions
    options: TrainingOptions
    view_type: ClassVar[type[View]]
    """Its tier's view, or a subclass of that with further features."""
    view: View
    any_world: ClassVar[bool] = False
    """Whether it trains alone on worlds of its own, so that its policy runs wherever `fits` agrees."""

    def attach(self, scenario: Scenario, options: Options) -> None:
        assert isinstance(options, TrainingOptions)
        self.options = options
        self.view = self.new_view(scenario)
        super().attach(scenario, options)

    def new_view(self, scenario: Scenario) -> View:
        return self.view_type(scenario)

    def training_world(self, scenario: Scenario, episode: int) -> Scenario:
        """The world of one episode. Its features must have the same shapes in all of them."""
        return scenario

    def fits(self) -> dict[str, Any]:
        """Nothing beyond the scenario's keys, which are compared in any case."""
        return {}

    def decide(self, seen: Any) -> Any:
        observation = {name: np.asarray(array)[None] for name, array in self.view.features(seen).items()}
        return self.view.decision(self.act(observation)[0], seen)

    @abstractmethod
    def act(self, observation: Features) -> Floats:
        """(b, agents, width) The policy's actions."""

    @abstractmethod
    def explore(self, observation: Features, noise: Floats, step: Step) -> Floats:
        """The actions to try, given standard normal draws of their shape."""

    @abstractmethod
    def learn(self, rollout: Rollout[Floats], step: Step) -> None:
        """Make one update. The first rollout also brings the initial slots."""

    def start_training(self) -> None:
        """Set up what training alone needs. A run with a stored policy never calls this."""

    def checkpoint(self) -> Columns:
        """The weights, and all else that training needs in order to go on."""
        return self.weights()

    def resume(self, checkpoint: Columns) -> None:
        """Take over what `checkpoint` gave."""
        self.load(checkpoint)
