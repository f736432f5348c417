"""From the chances that prices give to each task's options, to one option for each task.

Rounding leaves a node with shares that no longer sum to 1. Tasks that end at their deadline hold on to theirs,
R in all. The others asked for E and must make do with 1 − R, which costs about price × E × (E/(1 − R) − 1).
Each task in turn takes the option that is best by that measure, until none moves.
"""

import math
from typing import Any

import numpy as np

from sim.arrays import Floats, Ints
from sim.optimum.compiled import VECTOR, entry, kernel
from sim.optimum.node_prices import OPTIONS, QUOTES, STARTS, Quote
from sim.optimum.task_values import Option


@kernel
def _book(option: Option, quote: Quote, chance: float, prices: Floats, booked: Floats) -> float:
    """Add an option's shares to E or R, the columns of `booked`. Returns what that adds to the cost."""
    column, added_s = int(quote.time_s > 0.999 * option.limit_s), 0.0
    for k, share in ((2 * option.access, quote.airtime_share), (2 * option.server + 1, quote.cpu_share)):
        added_s -= prices[k] * _squeeze(booked[k, 0], booked[k, 1])
        booked[k, column] += chance * share
        added_s += prices[k] * _squeeze(booked[k, 0], booked[k, 1])
    return added_s


@kernel
def _squeeze(elastic: float, rigid: float) -> float:
    return elastic * (elastic / max(1 - rigid, 0.01) - 1) + 100 * max(rigid - 1, 0.0)


@entry(OPTIONS, STARTS, QUOTES, VECTOR)
def rounded(options: Any, starts: Ints, quotes: Any, prices: Floats) -> Ints:
    """(m) The index of each task's option."""
    chosen, chance = np.empty(len(starts) - 1, np.int64), np.empty(len(options))
    booked = np.zeros((len(prices), 2))
    for o in range(len(options)):
        chance[o] = quotes[o].chance
        _book(options[o], quotes[o], chance[o], prices, booked)
    for _ in range(20):
        moved = False
        for i in range(len(chosen)):
            for o in range(starts[i], starts[i + 1]):
                _book(options[o], quotes[o], -chance[o], prices, booked)
            best, least_s = starts[i], math.inf
            for o in range(starts[i], starts[i + 1]):
                cost_s = quotes[o].cost_s + _book(options[o], quotes[o], 1.0, prices, booked)
                _book(options[o], quotes[o], -1.0, prices, booked)
                if cost_s < least_s:
                    best, least_s = o, cost_s
            moved |= chance[best] < 1
            for o in range(starts[i], starts[i + 1]):
                chance[o] = o == best
            chosen[i] = best
            _book(options[best], quotes[best], 1.0, prices, booked)
        if not moved:
            break
    return chosen
