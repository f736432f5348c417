"""Shell's sort: quick on an order that has hardly changed, and far quicker to compile than `argsort`."""

import numpy as np

from sim.arrays import Floats, Ints
from sim.optimum.compiled import kernel


@kernel
def reorder(order: Ints, key: Floats) -> None:
    """Sort the indices in `order` by falling key, and those of equal keys by rising index."""
    gap = len(order)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 32 else 1
        for position in range(gap, len(order)):
            moved = order[position]
            while position >= gap:
                before = order[position - gap]
                if not (key[before], moved) < (key[moved], before):
                    break
                order[position] = before
                position -= gap
            order[position] = moved


@kernel
def descending(key: Floats) -> Ints:
    """The indices of `key`, largest first."""
    order = np.empty(len(key), np.int64)
    for i in range(len(key)):
        order[i] = i
    reorder(order, key)
    return order
