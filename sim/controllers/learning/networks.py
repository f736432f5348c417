"""The torch side of the perceptrons, and what moves their weights."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.optim.adam import adam

from sim.controllers.learning.layers import Singles, forward

ACTIVATIONS = {"silu": torch.nn.functional.silu, "relu": torch.relu_}


class Stack:
    """A perceptron for each agent. Its weights are the memory of the arrays that it is given."""

    def __init__(self, layers: Sequence[Singles], activation: str, bfloat16: bool) -> None:
        self.layers = [torch.from_numpy(layer).requires_grad_() for layer in layers]
        self.count, self.activation = len(layers[0]), activation
        self.bfloat16 = bfloat16 and torch.cpu._is_avx512_bf16_supported()  # elsewhere it is the slower

    def __call__(self, inputs: Tensor) -> Tensor:
        """(count, outputs, b), from (count, inputs, b) or from (inputs, b) that all of them read."""
        signal = inputs.expand(self.count, -1, -1)
        affine = self._mixed_affine if self.bfloat16 else torch.baddbmm
        return forward(self.layers, signal, affine, ACTIVATIONS[self.activation])

    def _mixed_affine(self, bias: Tensor, matrix: Tensor, signal: Tensor) -> Tensor:
        """The last layer stays in single precision, since 8 bits would not tell a late slot from the limit."""
        kind = torch.float32 if bias is self.layers[-1] else torch.bfloat16
        return torch.baddbmm(bias.to(kind), matrix.to(kind), signal.to(kind))

    def copy(self) -> Self:
        layers = [layer.detach().numpy().copy() for layer in self.layers]
        return type(self)(layers, self.activation, self.bfloat16)

    def follow(self, leader: Self, share: float) -> None:
        """Move a target network a share of the way to its leader (swarm paper, eq. 32)."""
        for behind, ahead in zip(self.layers, leader.layers, strict=True):
            behind.detach().lerp_(ahead.detach(), share)


class Adam:
    """Torch's fused Adam, without the optimiser class, which spends seconds on importing a compiler."""

    def __init__(self, stack: Stack) -> None:
        self.weights = stack.layers
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.steps = [torch.zeros(()) for _ in self.weights]
        self.rate = 0.0

    @property
    def state(self) -> list[Tensor]:
        return [*self.weights, *self.means, *self.squares, *self.steps]

    def descend(self, loss: Tensor) -> None:
        """Take one step. Gradients are computed for these weights alone."""
        gradients = list(torch.autograd.grad(loss, self.weights))
        with torch.no_grad():
            adam(
                *(self.weights, gradients, self.means, self.squares, [], self.steps),
                fused=True,
                lr=self.rate,
                beta1=0.9,
                beta2=0.99,
                eps=1e-8,
                weight_decay=0.0,
                amsgrad=False,
                maximize=False,
            )


def tensor(values: ArrayLike) -> Tensor:
    return torch.from_numpy(np.array(values, np.float32, order="C"))


@contextmanager
def one_thread() -> Iterator[None]:
    """Small networks gain nothing from more, lose much on a busy machine, and would round differently."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # a saturated softmax makes denormal numbers, which are very slow
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
