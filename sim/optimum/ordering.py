"""Insertion sort: linear on an order that has hardly changed, and far quicker to compile than `argsort`."""

import numpy as np

from sim.arrays import Floats, Ints
from sim.optimum.compiled import kernel


@kernel
def reorder(order: Ints, key: Floats) -> None:
    """Sort the indices in `order` by falling key. Ties keep their order."""
    for position in range(1, len(order)):
        moved = order[position]
        while position > 0 and key[order[position - 1]] < key[moved]:
            order[position] = order[position - 1]
            position -= 1
        order[position] = moved


@kernel
def descending(key: Floats) -> Ints:
    """The indices of `key`, largest first."""
    order = np.empty(len(key), np.int64)
    for i in range(len(key)):
        order[i] = i
    reorder(order, key)
    return order
