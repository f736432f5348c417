"""A proven bound on a run's weighted energy where pieces wait. docs/optimum.md gives the proof.

A CPU cannot do more than its speed allows in a block of slots, plus what it can carry past the block's end. With a
price on each CPU's bits, that limit falls apart into a problem for each slot, and any prices give a bound.
"""

from typing import NamedTuple

import numpy as np

from sim.arrays import Bools, Floats
from sim.optimum.carry import Carry, Leftover
from sim.optimum.least_latency import Reach
from sim.optimum.routes import renumbered
from sim.optimum.slot_bound import slot_bound
from sim.physics.swarm import LATE_TOLERANCE
from sim.scenario import Scenario

BLOCK_TASKS, FEWEST_BLOCK_SLOTS = 8192, 128
"""As many slots share their prices as hold this many tasks, and no fewer than this."""
SAMPLE_TASKS, FEWEST_SAMPLE_SLOTS = 1024, 8
"""The prices are fitted to as many of those slots as hold this many tasks, and to no fewer slots than this."""
FITTED = 1e-6
"""The fit ends when a step promises less than this share of the bound."""
ROUNDING = 1e-9
"""The share taken off the bound, so that rounding cannot lift it above an energy that equals it."""


class _Slot(NamedTuple):
    reach: Reach
    task_bits: Floats


class _Closed(NamedTuple):
    """The bound up to the end of a block, were nothing left then; that block's prices; and what may be left."""

    bound_j: float
    price: Floats
    left: Leftover


class QueuedBound:
    """The least weighted energy that any controller spends on the counted slots, if it meets the limit in them."""

    def __init__(
        self, cpu_bits_per_s: Floats, cpu_j_per_bit: Floats, slot_s: float, limit_s: float, in_order: bool
    ) -> None:
        """`in_order` says that CPUs and links are FIFO, and that the links carry nothing but these tasks."""
        self._speed, self._j_per_bit = cpu_bits_per_s, cpu_j_per_bit
        self._limit_s = limit_s * (1 + LATE_TOLERANCE)
        self._carry = Carry(cpu_bits_per_s, slot_s, self._limit_s, in_order)
        self._block: list[_Slot] = []
        self._done_bits = np.zeros(len(self._speed))
        """The most that each CPU has done since the open block began."""
        self._closed = _Closed(0.0, np.zeros(len(self._speed)), self._carry.left)
        self._so_far: _Closed | None = None
        """The same with the open block, kept until the next slot since it is asked for several times."""

    @classmethod
    def of(cls, scenario: Scenario) -> "QueuedBound":
        in_order = scenario.queueing == "fifo" and scenario.users is None
        uavs = scenario.uavs
        return cls(uavs.cpu_bits_per_s, uavs.cpu_j_per_bit, scenario.slot_s, scenario.tasks.limit_s, in_order)

    def add(self, reach: Reach, task_bits: Floats, alive: Bools, counted: bool) -> None:
        """Take the next slot of the run, as it was before the split. A counted one has tasks, and met the limit."""
        sending_s = (task_bits * reach.slowest_link_s_per_bit).max()
        self._done_bits += self._carry.advance(task_bits * counted, alive, sending_s)
        self._so_far = None
        if counted:
            self._block.append(_Slot(reach, task_bits))
        if len(self._block) == max(BLOCK_TASKS // len(self._speed), FEWEST_BLOCK_SLOTS):
            self._closed, self._block, self._done_bits = self._close(), [], np.zeros(len(self._speed))

    def total_j(self) -> float:
        """The bound on the sum over the counted slots so far. Asking does not change later answers."""
        if self._so_far is None:
            self._so_far = self._close() if self._block else self._closed
        bound_j, price, left = self._so_far
        return (bound_j - left.most_worth(price)) * (1 - ROUNDING)

    def _close(self) -> _Closed:
        last, left = self._closed, self._carry.left
        price = self._fitted_price()
        block_j = self._solve(self._block, price)[0] - price @ self._done_bits
        # Work that was carried into this block is paid for at this block's prices, and not at the last one's.
        return _Closed(float(last.bound_j + block_j - last.left.most_worth(last.price - price)), price, left)

    def _solve(self, slots: list[_Slot], price: Floats) -> tuple[float, Floats]:
        """The sums of `slot_bound`'s answers."""
        shared = self._speed, self._j_per_bit, price, self._limit_s
        answers = [renumbered(slot_bound, slot.reach.in_range(), slot.task_bits, *shared) for slot in slots]
        return sum(joules for joules, _ in answers), np.sum([load for _, load in answers], axis=0)

    def _fitted_price(self) -> Floats:
        """Raise the block's bound by accelerated gradient steps, on a sample that spans its slots' sizes."""
        bits = np.array([slot.task_bits.sum() for slot in self._block])
        size = min(len(bits), max(SAMPLE_TASKS // len(self._speed), FEWEST_SAMPLE_SLOTS))
        chosen = bits.argsort()[(2 * np.arange(size) + 1) * len(bits) // (2 * size)]
        sample, scale = [self._block[k] for k in chosen], bits.sum() / bits[chosen].sum()
        stride = 2 * self._j_per_bit / bits.sum()  # such a rise in price sheds at most a bit
        price = trial = self._closed.price
        for step in range(100):
            joules, load = self._solve(sample, trial)
            excess = scale * load - self._done_bits
            excess -= self._carry.left.nearest(excess + trial / stride, stride)
            last, price = price, np.maximum(0.0, trial + stride * excess)
            if (price - trial) @ excess <= FITTED * scale * joules:
                break
            trial = np.maximum(0.0, price + step / (step + 3) * (price - last))
        return price
