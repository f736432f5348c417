"""The network of `drcom`, with its replay memory (cell paper, sections 4.1 and 4.3)."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from sim.arrays import Floats
from sim.controllers.cell.options import DrcomOptions
from sim.controllers.learning.layers import Singles, forward, new_layers
from sim.controllers.learning.networks import Adam, Stack, one_thread


class Network:
    """ReLU layers that learn to repeat the decisions they are shown. Arrays have a column for each sample.

    Torch trains the weights in place, and decisions read the same memory through NumPy, which is several
    times quicker for so small a product.
    """

    def __init__(self, inputs: int, outputs: int, options: DrcomOptions, rng: np.random.Generator) -> None:
        self._batch_size, self._rng = options.batch_size, rng
        layers = new_layers(1, (inputs, *options.hidden_layers, outputs), rng)
        self.layers = [layer[0] for layer in layers]
        self._stack = Stack(layers, "relu", bfloat16=False)
        self._adam = Adam(self._stack)
        self._adam.rate = options.learning_rate
        self._inputs = np.zeros((options.memory_size, inputs), np.float32)
        self._labels = np.zeros((options.memory_size, outputs), np.float32)
        self._remembered = 0

    def logits(self, inputs: Singles) -> Singles:
        """The outputs before the sigmoid."""
        return forward(self.layers, inputs, _affine, _relu)

    def remember(self, inputs: Singles, labels: Floats) -> None:
        """Put samples in place of the oldest."""
        count = inputs.shape[1]
        rows = np.arange(self._remembered, self._remembered + count) % len(self._inputs)
        self._inputs[rows], self._labels[rows] = inputs.T, labels.reshape(count, -1)
        self._remembered += count

    def train(self) -> float:
        """Take one step on a batch from the memory, and return its cross-entropy."""
        rows = self._rng.integers(min(self._remembered, len(self._inputs)), size=self._batch_size)
        inputs, labels = (
            torch.from_numpy(kept[rows].T[None].copy()) for kept in (self._inputs, self._labels)
        )
        with one_thread():
            loss = binary_cross_entropy_with_logits(self._stack(inputs), labels)
            self._adam.descend(loss)
        return loss.item()


def _affine(bias: Singles, matrix: Singles, signal: Singles) -> Singles:
    return matrix @ signal + bias


def _relu(signal: Singles) -> Singles:
    return np.maximum(signal, 0)
