"""The network of `drcom`, with its replay memory (cell paper, sections 4.1 and 4.3)."""

from itertools import pairwise

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.adam import adam

from sim.arrays import Floats
from sim.controllers.cell.features import Singles
from sim.controllers.cell.options import DrcomOptions
from sim.controllers.learning.threads import one_thread


class ModeNetwork:
    """ReLU layers that learn to repeat the decisions they are shown. Arrays have a column for each sample.

    Two shortcuts save about a sixth of a run of `wpt_thirty`. Decisions read the weights through NumPy, and
    training calls Adam as a function, since the optimiser's class imports torch's compiler.
    """

    def __init__(self, inputs: int, outputs: int, options: DrcomOptions, rng: np.random.Generator) -> None:
        self._options, self._rng = options, rng
        drawn = []
        for width, height in pairwise((inputs, *options.hidden_layers, outputs)):
            drawn += [rng.uniform(-1, 1, (height, width)) / width**0.5, np.zeros((height, 1))]
        drawn[-2] *= 0.01  # so that the outputs start near 0
        self.layers = [layer.astype(np.float32) for layer in drawn]
        """Matrices and biases in turn. Training changes them in place."""
        self._weights = [torch.from_numpy(layer).requires_grad_() for layer in self.layers]
        self._means, self._squares = (list(map(torch.zeros_like, self._weights)) for _ in range(2))
        self._steps = [torch.zeros(()) for _ in self._weights]
        self._inputs = np.zeros((options.memory_size, inputs), np.float32)
        self._labels = np.zeros((options.memory_size, outputs), np.float32)
        self._remembered = 0

    def logits(self, signal: Singles) -> Singles:
        """The outputs before the sigmoid."""
        for k in range(0, len(self.layers), 2):
            signal = self.layers[k] @ (np.maximum(signal, 0) if k else signal) + self.layers[k + 1]
        return signal

    def remember(self, inputs: Singles, labels: Floats) -> None:
        """Put samples in place of the oldest."""
        count = inputs.shape[1]
        rows = np.arange(self._remembered, self._remembered + count) % len(self._inputs)
        self._inputs[rows], self._labels[rows] = inputs.T, labels.reshape(count, -1)
        self._remembered += count

    def train(self) -> float:
        """Take one step on a batch from the memory, and return its cross-entropy."""
        rows = self._rng.integers(min(self._remembered, len(self._inputs)), size=self._options.batch_size)
        signal, labels = (torch.from_numpy(kept[rows].T.copy()) for kept in (self._inputs, self._labels))
        weights = self._weights
        with one_thread():
            for k in range(0, len(weights), 2):
                signal = torch.addmm(weights[k + 1], weights[k], signal.relu_() if k else signal)
            loss = binary_cross_entropy_with_logits(signal, labels)
            gradients = list(torch.autograd.grad(loss, weights))
            with torch.no_grad():
                adam(
                    weights, gradients, self._means, self._squares, [], self._steps,
                    lr=self._options.learning_rate, beta1=0.9, beta2=0.99, eps=1e-8, weight_decay=0.0,
                    fused=True, amsgrad=False, maximize=False,
                )  # fmt: skip
        return loss.item()
