"""Perceptrons of one shape that run side by side, one for each agent, on NumPy arrays or on tensors.

A signal is (agents, features, slots). With the slots last, sums and softmaxes over a few UAVs run along whole
rows, which is many times quicker than the usual layout.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]
Array = TypeVar("Array")

LAST_LAYER_SCALE = 0.01


def new_layers(agents: int, widths: Sequence[int], rng: np.random.Generator) -> list[Singles]:
    """Matrices (agents, outputs, inputs) and biases in turn. Outputs start near 0."""
    layers = []
    for inputs, outputs in pairwise(widths):
        layers += [
            rng.uniform(-1, 1, (agents, outputs, inputs)) / inputs**0.5,
            np.zeros((agents, outputs, 1)),
        ]
    layers[-2] *= LAST_LAYER_SCALE
    return [layer.astype(np.float32) for layer in layers]


def forward(
    layers: Sequence[Array],
    signal: Array,
    affine: Callable[[Array, Array, Array], Array],
    activation: Callable[[Array], Array],
) -> Array:
    """`affine(bias, matrix, signal)` is one batched product for all agents."""
    for k in range(0, len(layers), 2):
        signal = affine(layers[k + 1], layers[k], activation(signal) if k else signal)
    return signal
