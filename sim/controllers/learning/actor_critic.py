"""All that the training of `maddpg`, `ddpg` and `ppo` has in common. Each adds its critics and its update."""

import math
from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor

from sim.arrays import Columns, Floats
from sim.control.swarm_view import slots_are_independent
from sim.control.training import Situations, Step, Trainer, Transitions
from sim.controllers.learning.actors import Actors, mean_task_bits
from sim.controllers.learning.layers import new_layers
from sim.controllers.learning.networks import Adam, Stack, one_thread, tensor
from sim.controllers.learning.objectives import OBJECTIVES
from sim.controllers.learning.replay import Batch, State


class ActorCritic(Trainer):
    """Trains a learner's actors with the help of critics, which a run does not need."""

    def __init__(self, learner: Actors) -> None:
        self.learner, self.count = learner, learner.count
        self.options = options = learner.options
        self.objective = OBJECTIVES[options.objective](options, learner.scenario)
        looks_ahead = options.always_bootstrap or not slots_are_independent(learner.scenario)
        self.discount = options.discount if looks_ahead else 0.0
        critics, inputs = self.critic_shape()
        widths = (inputs, *options.critic_layers, self.objective.width)
        self.actors = Stack(learner.layers, learner.activation, options.bfloat16)
        self.critics = Stack(new_layers(critics, widths, learner.rng), options.activation, options.bfloat16)
        self.actor_optimiser, self.critic_optimiser = Adam(self.actors), Adam(self.critics)
        self.calibrated = torch.tensor(False)

    @abstractmethod
    def critic_shape(self) -> tuple[int, int]:
        """The number of critics, and of each one's inputs."""

    @abstractmethod
    def update(self, fresh: Batch, step: Step) -> None:
        """Improve the critics and the actors."""

    def noise(self, step: Step) -> float:
        """The standard deviation of the noise on the logits."""
        first, last = self.options.first_noise, self.options.last_noise
        return first * math.pow(last / first, step.done)

    def explore(self, seen: Situations, step: Step) -> Floats:
        draws = step.rng.standard_normal((self.count, self.count, len(seen.task_bits)), np.float32)
        return self.learner.act(seen, self.noise(step) * draws)

    def learn(self, fresh: Transitions, step: Step) -> None:
        if not self.calibrated:
            self.learner.calibrate(fresh.seen)
            self.objective.calibrate(fresh)
            self.calibrated.fill_(True)
        final = self.options.final_rate_share
        share = final + (1 - final) * (1 + math.cos(math.pi * step.done)) / 2
        self.actor_optimiser.rate = share * self.options.actor_learning_rate
        self.critic_optimiser.rate = share * self.options.critic_learning_rate
        with one_thread():
            self.update(self.batch(fresh), step)

    def batch(self, slots: Transitions) -> Batch:
        following = self._state(slots.following) if self.discount else None
        split = tensor(slots.split.transpose(1, 2, 0))
        return Batch(self._state(slots.seen), split, self.objective.measure(slots), following)

    def memory(self) -> dict[str, list[Tensor]]:
        """All that training changes."""
        return {
            "actors": self.actor_optimiser.state,
            "critics": self.critic_optimiser.state,
            "observation": [torch.from_numpy(self.learner.mean), torch.from_numpy(self.learner.spread)],
            "calibration": [self.calibrated, self.objective.usual_log_j],
        }

    def checkpoint(self) -> Columns:
        parts = self.memory().items()
        return {f"{name}.{k}": held.detach().numpy() for name, part in parts for k, held in enumerate(part)}

    def resume(self, checkpoint: Columns) -> None:
        for name, held in ActorCritic.checkpoint(self).items():
            held[...] = checkpoint[name]

    def _state(self, seen: Situations) -> State:
        return State(
            torch.from_numpy(self.learner.observe(seen)),
            tensor((seen.task_bits / mean_task_bits(seen)).T),
            tensor(np.where(seen.in_range.transpose(1, 2, 0), 0, -np.inf)),
        )


def shares(actors: Stack, seen: State) -> Tensor:
    """(n, n, b) The split that `Actors.act` would give, with its gradient."""
    return (actors(seen.observation) + seen.barrier).softmax(1)
