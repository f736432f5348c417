"""The options of the algorithms. A tier's controller may add some, and give others new defaults."""

from typing import Annotated, Literal

from pydantic import Field

from sim.control.training import TrainingOptions

Layers = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(max_length=8)]
Rate = Annotated[float, Field(gt=0, le=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Noise = Annotated[float, Field(ge=1e-3, le=10)]
Gain = Annotated[float, Field(ge=0, le=1e6)]
Softness = Annotated[float, Field(ge=1e-6, le=1)]
Discount = Annotated[float, Field(ge=0, lt=1)]
Updates = Annotated[int, Field(ge=1, le=10**9)]
Capacity = Annotated[int, Field(ge=1, le=10**7)]
Slots = Annotated[int, Field(ge=1, le=10**5)]


class NoiseOptions(TrainingOptions):
    """How a learner explores."""

    first_noise: Noise = 0.5
    """The standard deviation of the Gaussian noise on the actors' logits, at the start."""
    last_noise: Noise = 0.08
    """The same at the end. It falls geometrically."""


class ActorCriticOptions(NoiseOptions):
    """What the three algorithms have in common."""

    batch: Slots = 256
    """Slots in each gradient step."""
    actor_layers: Layers = (64, 64)
    """The widths of each actor's hidden layers."""
    critic_layers: Layers = (128, 128)
    """The widths of each critic's hidden layers."""
    activation: Literal["silu", "relu"] = "silu"
    """The function that follows each hidden layer."""
    bfloat16: bool = False
    """Whether hidden layers work in half precision, if the processor has it. Wide layers gain the most."""
    actor_learning_rate: Rate = 2e-3
    """Adam's, at the start."""
    critic_learning_rate: Rate = 3e-3
    """Adam's, at the start."""
    final_rate_share: Share = 0.01
    """Both learning rates fall along a cosine to this share of themselves."""
    max_gradient_norm: Gain = 0.0
    """A longer gradient is cut to this length. With 0, none is."""
    logit_penalty: Gain = 0.0
    """Each actor's loss adds this multiple of the mean square of its logits."""
    objective: Literal["cost", "reward"] = "cost"
    """`cost` is the view's smooth cost plus a smooth penalty on lateness; `reward` is the view's reward."""
    penalty: Gain = 8.0
    """For `cost`: the slope of the penalty on lateness, past the limit."""
    margin: Share = 0.004
    """For `cost`: how far below the limit the penalty sets in, as a share of it."""
    engine_margin: Share = 0.025
    """The same in a world that needs the engine, whose slots are harder to foresee and come fewer."""
    softness: Softness = 0.002
    """For `cost`: the width of the penalty's bend, as a share of the limit."""
    caution: Gain = 1.0
    """For `cost`: the bend widens by this multiple of the error that the critic expects of itself."""
    discount: Discount = 0.5
    """γ: the weight of the next slot's value."""
    always_bootstrap: bool = False
    """Whether later slots count even where slots are independent, so that no decision can affect them."""


class ReplayOptions(ActorCriticOptions):
    """What the algorithms with a replay buffer have in common."""

    buffer: Capacity = 20_000
    """The replay buffer keeps this many of the latest slots."""
    soft_update: Rate = 0.01
    """ε: the share of the way that target networks move in an update."""


class MaddpgOptions(ReplayOptions):
    critics: Literal["shared", "per_agent"] = "shared"
    """One central critic for all agents, or one for each."""


class PpoOptions(ActorCriticOptions):
    epochs: Annotated[int, Field(ge=1, le=1000)] = 1
    """Passes over each update's slots."""
    clip: Rate = 0.2
    """How far from 1 the ratio of new to old probabilities may go before its gradient is cut."""
