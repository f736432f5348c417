"""What the algorithms ask of a tier's networks, and parts to build those from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from sim.control.training import Rollout

Observation = dict[str, Tensor]
Batch = Rollout[Tensor]

ACTIVATIONS = {"silu": nn.functional.silu, "relu": torch.relu_}
LAST_LAYER_SCALE = 0.01
LEAST_SPREAD = 0.15


class Network(nn.Module):
    def calibrate(self, first: Batch) -> None:
        """Measure the scale of the inputs, before the first update."""


class Actor(Network, ABC):
    """The policy of all agents. Noise is added to its logits, which `squash` then makes an action."""

    @abstractmethod
    def forward(self, observation: Observation) -> Tensor:
        """(b, agents, width) The logits."""

    def squash(self, logits: Tensor, observation: Observation) -> Tensor:
        """(b, agents, width) The action, from −1 to 1."""
        return logits.tanh()

    def mask(self, observation: Observation) -> Tensor:
        """Which logits have an effect, in a shape that broadcasts to theirs. Padding has none."""
        return torch.ones(1, 1, 1, dtype=torch.bool)

    def act(self, observation: Observation, noise: Tensor | float = 0.0) -> Tensor:
        return self.squash(self(observation) + noise, observation)


class Critic(Network, ABC):
    """One critic for all agents, or one for each. The objective says what their outputs mean."""

    @abstractmethod
    def forward(self, observation: Observation, action: Tensor) -> Tensor:
        """(critics, b, outputs), given the action (b, agents, width).

        MADDPG's critics per agent may each be given an action of their own: (critics, b, agents, width).
        """


class Perceptrons(nn.Module):
    """`count` perceptrons of one shape, which run side by side in one product. Their outputs start near 0."""

    def __init__(
        self,
        count: int,
        widths: Sequence[int],
        rng: np.random.Generator,
        activation: str = "silu",
        bfloat16: bool = False,
    ) -> None:
        super().__init__()
        matrices = [
            rng.uniform(-1, 1, (count, after, before)) / before**0.5 for before, after in pairwise(widths)
        ]
        matrices[-1] *= LAST_LAYER_SCALE
        self.matrices = nn.ParameterList(torch.tensor(matrix, dtype=torch.float32) for matrix in matrices)
        self.biases = nn.ParameterList(torch.zeros(count, width, 1) for width in widths[1:])
        self.count, self.activation = count, ACTIVATIONS[activation]
        half = bfloat16 and torch.cpu._is_avx512_bf16_supported()  # elsewhere it is the slower
        self.hidden_type = torch.bfloat16 if half else torch.float32

    def forward(self, inputs: Tensor) -> Tensor:
        """(count, b, outputs), from (count, b, inputs) or from (b, inputs) that all of them read."""
        *hidden, (matrix, bias) = zip(self.matrices.parameters(), self.biases.parameters(), strict=True)
        signal = inputs.mT.to(self.hidden_type).expand(self.count, -1, -1)
        for weights, offsets in hidden:
            signal = self.activation(torch.baddbmm(offsets.type_as(signal), weights.type_as(signal), signal))
        # The last layer is in full precision, since 8 bits would not tell a late slot from the limit.
        return torch.baddbmm(bias, matrix, signal.float()).mT


class Standardise(nn.Module):
    """Gives each input a mean of 0 and a spread of about 1."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def calibrate(self, samples: Tensor) -> None:
        """What has hardly varied yet, such as a backlog, may vary later, so a spread has a floor."""
        self.mean, self.spread = samples.mean(0), samples.std(0, correction=0).clamp(min=LEAST_SPREAD)

    def forward(self, inputs: Tensor) -> Tensor:
        return (inputs - self.mean) / self.spread


def soft_update(target: nn.Module, network: nn.Module, share: float) -> None:
    """Move a target network a share of the way to the network that it follows."""
    for behind, ahead in zip(target.parameters(), network.parameters(), strict=True):
        behind.detach().lerp_(ahead.detach(), share)
