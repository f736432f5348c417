"""The options of `maddpg`, `ddpg` and `ppo`. Reading them does not import torch."""

from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, model_validator

from sim.control.training import TrainingOptions

Layers = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(max_length=8)]
Rate = Annotated[float, Field(gt=0, le=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Noise = Annotated[float, Field(ge=1e-3, le=10)]
Gain = Annotated[float, Field(ge=0, le=1e6)]
Softness = Annotated[float, Field(ge=1e-6, le=1)]
Discount = Annotated[float, Field(ge=0, lt=1)]
Updates = Annotated[int, Field(ge=1, le=10**9)]
Slots = Annotated[int, Field(ge=1, le=10**7)]
Batch = Annotated[int, Field(ge=1, le=10**5)]


class LearnerOptions(TrainingOptions):
    """What the three learners have in common."""

    paper: ClassVar[dict[str, Any]] = {
        "updates": 980_000,
        "slots_per_update": 1,
        "engine_slots_per_update": 1,
        "initial_slots": 20_000,
        "batch": 256,
        "actor_layers": (256, 128),
        "critic_layers": (512, 256),
        "activation": "relu",
        "bfloat16": True,
        "actor_learning_rate": 0.01,
        "critic_learning_rate": 0.01,
        "final_rate_share": 1.0,
        "first_noise": 0.5,
        "last_noise": 0.05,
        "objective": "reward",
        "discount": 0.1,
        "always_bootstrap": True,
    }

    preset: Literal["default", "paper"] = "default"
    """`paper` makes the swarm paper's settings the defaults of the other options."""
    batch: Batch = 256
    """Slots in each gradient step."""
    actor_layers: Layers = (64, 64)
    """The widths of each actor's hidden layers."""
    critic_layers: Layers = (128, 128)
    """The widths of each critic's hidden layers."""
    activation: Literal["silu", "relu"] = "silu"
    """The function that follows each hidden layer."""
    bfloat16: bool = False
    """Whether hidden layers train in half precision, if the processor has it. Wide layers gain the most."""
    actor_learning_rate: Rate = 2e-3
    """Adam's, at the start."""
    critic_learning_rate: Rate = 3e-3
    """Adam's, at the start."""
    final_rate_share: Share = 0.01
    """Both learning rates fall along a cosine to this share of themselves."""
    first_noise: Noise = 0.5
    """The standard deviation of the Gaussian noise on the actors' logits, at the start."""
    last_noise: Noise = 0.08
    """The same at the end. It falls geometrically."""
    objective: Literal["cost", "reward"] = "cost"
    """`cost` is log energy plus a smooth penalty on lateness; `reward` is the paper's equation 25."""
    penalty: Gain = 8.0
    """For `cost`: the slope of the penalty on log latency, past the limit."""
    margin: Share = 0.004
    """For `cost`: how far below the limit the penalty sets in, as a share of it."""
    engine_margin: Share = 0.025
    """The same in a world that needs the engine, whose slots are harder to foresee and come fewer."""
    softness: Softness = 0.002
    """For `cost`: the width of the penalty's bend, as a share of the limit."""
    caution: Gain = 1.0
    """For `cost`: the bend widens by this multiple of the error that the critic expects of itself."""
    energy_gain: Gain = 1000.0
    """For `reward`: ω_e."""
    delay_gain: Gain = 10.0
    """For `reward`: ω_t."""
    discount: Discount = 0.5
    """γ: the weight of the next slot's value."""
    always_bootstrap: bool = False
    """Whether later slots count even where slots are independent, so that no split can affect them."""

    def memory_bytes(self, uavs: int) -> dict[str, int]:
        layers = {"actor_layers": self.actor_layers, "critic_layers": self.critic_layers}
        weights = {key: 20 * uavs * sum(a * b for a, b in pairwise(widths)) for key, widths in layers.items()}
        signals = 16 * uavs * self.batch * (uavs**2 + sum(self.actor_layers + self.critic_layers))
        return super().memory_bytes(uavs) | weights | {"batch": signals}

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        return cls.paper | given if isinstance(given, dict) and given.get("preset") == "paper" else given


class ReplayOptions(LearnerOptions):
    """What the two learners with a replay buffer have in common."""

    paper = LearnerOptions.paper | {"buffer": 1_000_000, "critic_reads": "shares"}

    buffer: Slots = 20_000
    """The replay buffer keeps this many of the latest slots."""
    soft_update: Rate = 0.01
    """ε: the share of the way that target networks move in an update."""
    critic_reads: Literal["loads", "shares"] = "loads"
    """Of the action: the split itself, or each CPU's pieces as their sum, sum of squares and own piece."""

    def memory_bytes(self, uavs: int) -> dict[str, int]:
        played = self.initial_slots + self.updates * max(self.slots_per_update, self.engine_slots_per_update)
        return super().memory_bytes(uavs) | {"buffer": 12 * uavs * (uavs + 4) * min(self.buffer, played)}


class MaddpgOptions(ReplayOptions):
    """`[controllers.maddpg]`"""

    paper = ReplayOptions.paper | {"critics": "per_agent"}

    critics: Literal["shared", "per_agent"] = "shared"
    """One central critic for all, or one for each UAV."""


class DdpgOptions(ReplayOptions):
    """`[controllers.ddpg]`. To each critic the other UAVs are noise, and they keep changing."""

    updates: Updates = 3000
    """The length of training."""
    slots_per_update: Batch = 256
    """New slots before each update. Many, so that the buffer shows the other UAVs as they are now."""
    buffer: Slots = 2048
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


class PpoOptions(LearnerOptions):
    """`[controllers.ppo]`"""

    paper = LearnerOptions.paper | {
        "updates": 1000,
        "slots_per_update": 1000,
        "engine_slots_per_update": 1000,
        "initial_slots": 0,
        "batch": 250,
        "epochs": 4,
    }

    updates: Updates = 2500
    """The length of training."""
    slots_per_update: Batch = 512
    """New slots before each update. Many, since each serves that update alone."""
    engine_slots_per_update: Batch = 64
    """The same where they come from the engine."""
    batch: Batch = 512
    """Slots in each gradient step."""
    critic_layers: Layers = (32, 32)
    """The critics' hidden layers. Narrow, since a critic is only a baseline."""
    last_noise: Noise = 0.04
    """The noise at the end. Low, since the actors keep as far from the limit as it would carry them."""
    engine_margin: Share = 0.12
    """The margin in a world that needs the engine. Wide, since PPO rarely finds its way back from a long queue."""
    discount: Discount = 0.85
    """γ. High, since with less the actors may let a queue run away."""
    epochs: Annotated[int, Field(ge=1, le=1000)] = 1
    """Passes over each update's slots."""
    clip: Rate = 0.2
    """How far from 1 the ratio of new to old probabilities may go before its gradient is cut."""
