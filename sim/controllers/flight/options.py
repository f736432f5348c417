"""The options of the learners that fly, apart from them so that reading them does not import torch."""

from sim.controllers.learning import options
from sim.controllers.learning.options import Discount, Gain, Layers, Noise, Rate, Share, Slots, Updates
from sim.scenario import Scenario

MOST_PAIRS = 20_000_000


class FlightOptions(options.ActorCriticOptions):
    """What `maddpg` and `ppo` have in common when they fly."""

    held_out_slots: Slots = 40
    """The slots on which each row of the learning curve is measured."""
    batch: Slots = 64
    """Slots in each gradient step."""
    actor_layers: Layers = (24, 24)
    """The hidden layers of the perceptron that scores each pair of a UAV and a node on the ground."""
    critic_layers: Layers = (32, 32)
    """The hidden layers of the perceptrons that read each node on the ground."""
    actor_learning_rate: Rate = 3e-3
    """Adam's, at the start."""
    final_rate_share: Share = 0.05
    """Both learning rates fall along a cosine to this share of themselves."""
    last_noise: Noise = 0.2
    """The noise on the logits at the end."""
    logit_penalty: Gain = 1e-4
    """The actor's loss adds this multiple of the mean square of its logits."""
    discount: Discount = 0.8
    """γ: the weight of the next slot's value."""

    def refusal(self, scenario: Scenario, name: str) -> str | None:
        ground = scenario.users or scenario.devices
        if not ground:
            return f"{name} learns to fly over users or devices, and this scenario has neither."
        slots = max(self.batch, self.engine_slots_per_update + self.initial_slots)
        if (pairs := slots * scenario.uavs.count * ground.count) > MOST_PAIRS:
            return (
                f"{name} would weigh {pairs:,} pairs of a UAV and a node on the ground at once, and the limit is "
                f"{MOST_PAIRS:,}. Train it in a smaller world, and run that policy here with --transfer."
            )
        return None


class MaddpgOptions(FlightOptions, options.MaddpgOptions):
    """`[controllers.maddpg]`"""

    updates: Updates = 1000
    """The length of training."""
    engine_slots_per_update: Slots = 8
    """New slots before each update."""
    initial_slots: Slots = 256
    """Further slots before the first update."""
    soft_update: Rate = 0.05
    """ε: the share of the way that target networks move in an update."""


class PpoOptions(FlightOptions, options.PpoOptions):
    """`[controllers.ppo]`"""

    updates: Updates = 150
    """The length of training."""
    engine_slots_per_update: Slots = 64
    """New slots before each update."""
    initial_slots: Slots = 64
    """Further slots before the first update."""
    epochs: Slots = 4
    """Passes over each update's slots."""
    actor_learning_rate: Rate = 1.5e-3
    """Adam's, at the start."""
