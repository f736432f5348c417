"""The network of `drcom`, with its replay memory (cell paper, sections 4.1 and 4.3)."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from controllers.cell.options import DrcomOptions
from sim.arrays import Columns, Floats

Singles = NDArray[np.float32]
Array = TypeVar("Array", Singles, torch.Tensor)


def _forward(layers: Sequence[Array], signal: Array, relu: Callable[[Array], Array]) -> Array:
    signal = signal @ layers[0] + layers[1]
    for k in range(2, len(layers), 2):
        signal = relu(signal) @ layers[k] + layers[k + 1]
    return signal


class Network:
    """ReLU layers that learn to repeat the decisions they are shown.

    Torch trains the weights in place, and decisions read the same memory through NumPy, which is several
    times quicker for so small a product.
    """

    def __init__(self, inputs: int, outputs: int, options: DrcomOptions, rng: np.random.Generator) -> None:
        torch.set_num_threads(1)  # at this size, more threads only wait for each other
        self._batch_size, self._rng = options.batch_size, rng
        self.weights: Columns = {}
        for layer, (width, next_width) in enumerate(pairwise((inputs, *options.hidden_layers, outputs))):
            matrix = rng.normal(0, width**-0.5, (width, next_width))
            self.weights[f"matrix{layer}"] = matrix.astype(np.float32)
            self.weights[f"bias{layer}"] = np.zeros(next_width, np.float32)
        self._arrays = list(self.weights.values())
        self._tensors = [torch.from_numpy(array).requires_grad_() for array in self._arrays]
        self._adam = torch.optim.Adam(self._tensors, options.learning_rate, fused=True)
        self._inputs = np.zeros((options.memory_size, inputs), np.float32)
        self._labels = np.zeros((options.memory_size, outputs), np.float32)
        self._remembered = 0

    def logits(self, inputs: Singles) -> Singles:
        """The outputs before the sigmoid, for a row of inputs per sample."""
        return _forward(self._arrays, inputs, lambda signal: np.maximum(signal, 0))

    def remember(self, inputs: Singles, labels: Floats) -> None:
        """Put samples in place of the oldest."""
        rows = np.arange(self._remembered, self._remembered + len(inputs)) % len(self._inputs)
        self._inputs[rows], self._labels[rows] = inputs, labels.reshape(len(inputs), -1)
        self._remembered += len(inputs)

    def train(self) -> float:
        """Take one step on a batch from the memory, and return its cross-entropy."""
        rows = self._rng.integers(min(self._remembered, len(self._inputs)), size=self._batch_size)
        logits = _forward(self._tensors, torch.from_numpy(self._inputs[rows]), torch.relu)
        loss = binary_cross_entropy_with_logits(logits, torch.from_numpy(self._labels[rows]))
        for tensor, gradient in zip(self._tensors, torch.autograd.grad(loss, self._tensors), strict=True):
            tensor.grad = gradient
        self._adam.step()
        return loss.item()
