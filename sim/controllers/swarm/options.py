"""The options of the swarm's learners, apart from them so that reading them does not import torch."""

from itertools import pairwise
from typing import Any, ClassVar, Literal

from pydantic import Field, model_validator

from sim.controllers.learning import options
from sim.controllers.learning.options import (
    Capacity,
    Discount,
    Gain,
    Layers,
    Noise,
    Rate,
    Share,
    Slots,
    Updates,
)
from sim.scenario import Scenario

MOST_UAVS = 64
MOST_BYTES = 16 * 2**30

PAPER = {
    # Table 1 and section 5.1.
    "actor_layers": (256, 128),
    "critic_layers": (512, 256),
    "activation": "relu",
    "actor_learning_rate": 0.01,
    "critic_learning_rate": 0.01,
    "final_rate_share": 1.0,
    "first_noise": 0.5**0.5,
    "last_noise": 0.05**0.5,
    "objective": "reward",
    "discount": 0.1,
    # A million episodes, and what the paper leaves open.
    "initial_slots": 20_000,
    "updates": 9800,
    "slots_per_update": 100,
    "engine_slots_per_update": 100,
    "batch": 256,
    "logit_penalty": 0.001,
    "max_gradient_norm": 0.5,
    "keep_best": True,
    "held_out_slots": 4096,
    "bfloat16": True,
}


class SwarmOptions(options.ActorCriticOptions):
    """What `maddpg`, `ddpg` and `ppo` have in common."""

    paper: ClassVar[dict[str, Any]]

    preset: Literal["default", "paper"] = "default"
    """`paper` makes the swarm paper's settings the defaults of the other options."""
    energy_gain: Gain = 1000.0
    """For `reward`: ω_e of the paper's equation 25."""
    delay_gain: Gain = 10.0
    """For `reward`: ω_t."""

    def refusal(self, scenario: Scenario, name: str) -> str | None:
        if (uavs := scenario.uavs.count) > MOST_UAVS:
            return f"{name} learns for up to {MOST_UAVS} UAVs, but uavs.count is {uavs}. Use fewer, or gnn."
        for key, size in self.memory_bytes(uavs).items():
            if size > MOST_BYTES:
                return (
                    f"controllers.{name}.{key} would take about {size / 2**30:.0f} GiB with {uavs} UAVs, "
                    f"and {MOST_BYTES // 2**30} GiB is the most. Lower it."
                )
        return None

    def memory_bytes(self, uavs: int) -> dict[str, int]:
        """Roughly what training needs, by the option that asks for it."""
        slots = ("slots_per_update", "engine_slots_per_update", "initial_slots", "held_out_slots")
        layers = {"actor_layers": self.actor_layers, "critic_layers": self.critic_layers}
        return {
            **{key: 64 * uavs**2 * getattr(self, key) for key in slots},
            **{key: 20 * uavs * sum(a * b for a, b in pairwise(widths)) for key, widths in layers.items()},
            "batch": 16 * uavs * self.batch * (uavs**2 + sum(self.actor_layers + self.critic_layers)),
        }

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        return cls.paper | given if isinstance(given, dict) and given.get("preset") == "paper" else given


class ActionCriticOptions(SwarmOptions, options.ReplayOptions):
    """What the two learners whose critics read the action have in common."""

    paper = PAPER | {"buffer": 1_000_000, "critic_reads": "shares"}

    critic_reads: Literal["loads", "shares"] = "loads"
    """Of the action: the split itself, or each CPU's pieces as their sum, sum of squares and own piece."""

    def memory_bytes(self, uavs: int) -> dict[str, int]:
        played = self.initial_slots + self.updates * max(self.slots_per_update, self.engine_slots_per_update)
        return super().memory_bytes(uavs) | {"buffer": 6 * uavs * (uavs + 6) * min(self.buffer, played)}


class MaddpgOptions(ActionCriticOptions, options.MaddpgOptions):
    """`[controllers.maddpg]`"""

    paper = ActionCriticOptions.paper | {"critics": "per_agent"}


class DdpgOptions(ActionCriticOptions):
    """`[controllers.ddpg]`. To each critic the other UAVs are noise, and they keep changing."""

    updates: Updates = 3000
    """The length of training."""
    slots_per_update: Slots = 256
    """New slots before each update. Many, so that the buffer shows the other UAVs as they are now."""
    buffer: Capacity = 2048
    """The replay buffer's slots. Few, since older ones show the other UAVs as they once were."""
    critic_layers: Layers = (64, 64)
    """The critics' hidden layers. Narrow, since there is a critic for each UAV."""
    actor_learning_rate: Rate = 2e-4
    """Adam's, at the start. Low, so that the critics keep up with the other UAVs."""
    critic_learning_rate: Rate = 1e-2
    """Adam's, at the start. High, so that the critics keep up with the other UAVs."""
    last_noise: Noise = 0.15
    """The noise at the end: enough for a critic to tell its own UAV's effect from the others'."""
    margin: Share = 0.008
    """How far below the limit the penalty sets in. Far, since the critics disagree on the latency."""
    caution: Gain = 0.2
    """How much a critic's error widens the bend. Little, since most of it is the other UAVs' noise."""


class PpoOptions(SwarmOptions, options.PpoOptions):
    """`[controllers.ppo]`"""

    paper = PAPER | {
        "updates": 1000,
        "slots_per_update": 1000,
        "engine_slots_per_update": 1000,
        "initial_slots": 0,
        "batch": 250,
        "epochs": 4,
    }

    updates: Updates = 2500
    """The length of training."""
    slots_per_update: Slots = 512
    """New slots before each update. Many, since each serves that update alone."""
    engine_slots_per_update: Slots = 64
    """The same where they come from the engine."""
    batch: Slots = 512
    """Slots in each gradient step."""
    critic_layers: Layers = (32, 32)
    """The critics' hidden layers. Narrow, since a critic is only a baseline."""
    last_noise: Noise = 0.04
    """The noise at the end. Low, since the actors keep as far from the limit as it would carry them."""
    engine_margin: Share = 0.12
    """The margin in a world that needs the engine. Wide, since PPO rarely finds its way back from a long queue."""
    discount: Discount = 0.85
    """γ. High, since with less the actors may let a queue run away."""


class GnnOptions(options.MaddpgOptions):
    """`[controllers.gnn]`"""

    rounds: int = Field(10, ge=1, le=64)
    """How often the actor mends the split. Each round has a perceptron of its own."""
    training_uavs: int = Field(12, ge=2, le=MOST_UAVS)
    """The size of the random swarms that it trains on."""
    objective: Literal["cost"] = "cost"
    """The critic always predicts the smooth cost."""
    critics: Literal["shared"] = "shared"
    """There is always one critic."""
    updates: Updates = 2500
    """The length of training."""
    slots_per_update: Slots = 16
    """New slots before each update, all of one new swarm."""
    engine_slots_per_update: Slots = 6
    """The same on the engine."""
    episode_slots: Slots = 20
    """On the engine, each swarm is played for this many slots."""
    held_out_slots: Slots = 64
    """The slots of one further random swarm, on which the learning curve is measured."""
    batch: Slots = 32
    """Slots in each gradient step. Few, since each has dozens of routes."""
    actor_layers: Layers = (24, 24)
    """The hidden layers of each round's perceptron."""
    critic_layers: Layers = (32, 32)
    """The hidden layers of the critic's perceptron."""
    actor_learning_rate: Rate = 5e-3
    """Adam's, at the start."""
    first_noise: Noise = 0.2
    """The standard deviation of the noise on the logits, at the start."""
    last_noise: Noise = 0.02
    """The same at the end."""
    penalty: Gain = 16.0
    """The slope of the penalty on lateness, past the limit."""
    engine_margin: Share = 0.018
    """Where pieces wait, how far below the limit the penalty sets in."""
    discount: Discount = 0.8
    """γ: the weight of what a backlog costs the next slot."""
