"""The options of the users' learners, apart from them so that reading them does not import torch."""

from typing import Literal

from pydantic import Field

from sim.controllers.learning import options
from sim.controllers.learning.options import Capacity, Discount, Layers, Noise, Rate, Slots, Updates
from sim.scenario import Scenario

MOST_PAIRS = 10_000


class UsersOptions(options.ActorCriticOptions):
    """What `maddpg` and `ppo` have in common."""

    objective: Literal["reward"] = "reward"
    """The critics learn the tasks' costs, which price lateness already."""
    discount: Discount = 0.0
    """γ. Where nothing waits, no decision affects a later slot."""
    initial_slots: int = Field(128, ge=0, le=10**6)
    """Further slots before the first update."""
    held_out_slots: Slots = 25
    """The slots on which each row of the learning curve is measured."""
    actor_layers: Layers = (32, 32)
    """The hidden layers of the one network that serves every task and node."""
    critic_layers: Layers = (32, 32)
    """The same for the critic."""

    def refusal(self, scenario: Scenario, name: str) -> str | None:
        assert scenario.users
        if (pairs := scenario.users.count * len(scenario.users.server_hz)) > MOST_PAIRS:
            return (
                f"{name} trains on up to {MOST_PAIRS:,} pairs of a user and a node, but this scenario has {pairs:,}. "
                "Train on a smaller one, and run that policy here with --transfer."
            )
        return None


class MaddpgOptions(UsersOptions, options.MaddpgOptions):
    updates: Updates = 5500
    """The length of training."""
    engine_slots_per_update: Slots = 4
    """New slots before each update."""
    batch: Slots = 24
    """Slots in each gradient step. Each has many tasks."""
    buffer: Capacity = 1000
    """The replay buffer keeps this many of the latest slots."""
    critics: Literal["shared"] = "shared"
    """One central critic gives every user's cost, and the actor climbs their sum."""
    actor_learning_rate: Rate = 5e-4
    """Adam's, at the start. Low, so that the actor does not run ahead of what the critic knows."""
    critic_learning_rate: Rate = 6e-3
    """Adam's, at the start."""
    first_noise: Noise = 0.3
    """The standard deviation of the Gaussian noise on the actor's logits, at the start."""
    last_noise: Noise = 0.07
    """The same at the end."""


class PpoOptions(UsersOptions, options.PpoOptions):
    updates: Updates = 480
    """The length of training."""
    engine_slots_per_update: Slots = 64
    """New slots before each update."""
    batch: Slots = 32
    """Slots in each gradient step. Each has many tasks."""
    epochs: int = Field(2, ge=1, le=1000)
    """Passes over each update's slots."""
    first_noise: Noise = 0.4
    """The standard deviation of the Gaussian noise on the actor's logits, at the start."""
    last_noise: Noise = 0.15
    """The same at the end."""
