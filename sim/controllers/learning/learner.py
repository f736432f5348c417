"""A learner on torch, for the built-in algorithms and for users' own. It adds all but the update."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from sim.arrays import Columns, Floats
from sim.control.training import Rollout, Step, TrainedLearner, under
from sim.controllers.learning.networks import Actor, Batch, Network, Observation
from sim.controllers.learning.options import NoiseOptions
from sim.controllers.learning.threads import one_thread
from sim.errors import InputError


class TorchLearner(TrainedLearner):
    """Its policy is its `actor`. Its checkpoint is every module and optimiser that it holds as an attribute."""

    options_type = NoiseOptions
    options: NoiseOptions

    @abstractmethod
    def new_actor(self) -> Actor:
        """An untrained actor for `self.view`."""

    @abstractmethod
    def update(self, rollout: Batch, step: Step) -> None:
        """Improve the actor, given the slots that have closed since the last update."""

    def start(self) -> None:
        with seeded(self.rng):
            self.actor = self.new_actor()

    def start_training(self) -> None:
        with seeded(self.rng):
            self.set_up()

    def set_up(self) -> None:
        """Make what training alone needs: critics, optimisers and a replay buffer."""

    def noise(self, step: Step) -> float:
        """The standard deviation of the noise on the logits."""
        first, last = self.options.first_noise, self.options.last_noise
        return float(first * (last / first) ** step.done)

    def act(self, observation: Columns) -> Floats:
        with one_thread(), torch.inference_mode():
            return self.actor.act(tensors(observation)).double().numpy()

    def explore(self, observation: Columns, noise: Floats, step: Step) -> Floats:
        with one_thread(), torch.inference_mode():
            return self.actor.act(tensors(observation), self.noise(step) * tensor(noise)).double().numpy()

    def learn(self, rollout: Rollout[Floats], step: Step) -> None:
        batch = Rollout.of(tensors(rollout.columns()))
        with one_thread(), seeded(step.rng):
            if step.first:
                for network in self._held(Network).values():
                    network.calibrate(batch)
            self.update(batch, step)

    def weights(self) -> Columns:
        return {name: value.numpy().copy() for name, value in self.actor.state_dict().items()}

    def load(self, weights: Columns) -> None:
        load_weights(self.actor, weights)

    def checkpoint(self) -> Columns:
        state: dict[str, Tensor] = {}
        for name, module in self._held(nn.Module).items():
            state |= module.state_dict(prefix=f"{name}.")
        for name, optimiser in self._held(Optimizer).items():
            for index, moments in optimiser.state_dict()["state"].items():
                state |= {f"{name}.{index}.{key}": value for key, value in moments.items()}
        # No copies are made, since a replay buffer may be large.
        return {name: value.numpy() for name, value in state.items()}

    def resume(self, checkpoint: Columns) -> None:
        state = {key: torch.tensor(array) for key, array in checkpoint.items()}
        for name, module in self._held(nn.Module).items():
            module.load_state_dict(under(name, state))
        for name, optimiser in self._held(Optimizer).items():
            moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, value in under(name, state).items():
                index, _, moment = key.partition(".")
                moments[int(index)][moment] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})

    def _held(self, kind: type) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if isinstance(part, kind)}


def load_weights(network: nn.Module, weights: Columns) -> None:
    """Refuses weights of other shapes, and any that are not finite."""
    shapes = {name: tuple(own.shape) for name, own in network.state_dict().items()}
    if shapes != {name: array.shape for name, array in weights.items()}:
        raise InputError(
            "its weights do not have the shapes that this world asks for. Train it on this scenario."
        )
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError("it holds weights that are not finite. Train it again.")
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def tensor(array: Floats) -> Tensor:
    """A copy in single precision. Flags stay flags."""
    return torch.from_numpy(array.astype(bool if array.dtype == bool else np.float32, order="C"))


def tensors(arrays: Columns) -> Observation:
    return {name: tensor(array) for name, array in arrays.items()}


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """Torch draws from one global stream. Inside, that follows `rng`; afterwards it goes on as before."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield
