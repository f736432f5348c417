"""How much work a controller that meets the limit can leave for later. docs/optimum.md gives the proof."""

from typing import NamedTuple

import numpy as np

from sim.arrays import Bools, Floats


class Leftover(NamedTuple):
    """The most that can be left at the end of a slot."""

    bits: Floats
    """(n) On each CPU."""
    total_bits: float
    """On all of them together."""

    def most_worth(self, price: Floats) -> float:
        """At these prices for each CPU's bits, of which the negative ones count as 0."""
        order = np.argsort(-price)
        taken = np.diff(np.minimum(self.bits[order].cumsum(), self.total_bits), prepend=0.0)
        return float(taken @ np.maximum(price[order], 0.0))

    def nearest(self, wanted_bits: Floats, weight: Floats) -> Floats:
        """What can be left that is nearest to `wanted_bits`, by weighted least squares."""

        def left(cut: Floats) -> Floats:
            return np.clip(wanted_bits - cut / weight, 0.0, self.bits)

        # The total falls with the cut, along straight lines between these corners.
        corners = np.unique(np.maximum(0.0, np.array([wanted_bits, wanted_bits - self.bits]) * weight))
        corners = np.append(0.0, corners)
        return left(np.interp(-self.total_bits, -left(corners[:, None]).sum(axis=1), corners))


class Carry:
    """Follows the most counted bits that each CPU could have left, had it worked on those alone and never paused."""

    def __init__(self, cpu_bits_per_s: Floats, slot_s: float, limit_s: float, in_order: bool) -> None:
        self._speed, self._slot_s, self._limit_s, self._in_order = cpu_bits_per_s, slot_s, limit_s, in_order
        self.left = Leftover(np.zeros(len(cpu_bits_per_s)), 0.0)
        self._link_lag_s = 0.0
        """The longest that a link can still be busy after the end of the slot."""
        self._largest_bits = self._slots = self._harmonic_sum = 0.0

    def advance(self, counted_bits: Floats, alive: Bools, sending_s: float) -> Floats:
        """Pass a slot whose tasks can keep a link busy for `sending_s`. Returns the most that each CPU did in it."""
        waiting = self._with_load(counted_bits) if counted_bits.any() else self.left.bits
        waiting = waiting * alive  # work that a UAV held when it went down was lost, and so is not counted
        done: Floats = np.minimum(waiting, self._speed * self._slot_s)
        self._link_lag_s = max(0.0, self._link_lag_s + sending_s - self._slot_s)

        # In any order of work, a slot of D bits has at most limit × D / (k × slot_s) left after k slots.
        self._slots += 1
        self._harmonic_sum += 1 / self._slots
        ceiling = self._limit_s * self._largest_bits / self._slot_s * self._harmonic_sum
        self.left = Leftover(np.minimum(waiting - done, ceiling), ceiling)
        return done

    def _with_load(self, task_bits: Floats) -> Floats:
        """The carry V plus the largest load L that leaves the slot on time.

        With the fair load m, the limit allows (L − m)² ≤ spare, or 2·L·V + (L − m)² ≤ spare if L waits behind V.
        """
        bits, all_speed, carried = float(task_bits.sum()), self._speed.sum(), self.left.bits
        self._largest_bits = max(self._largest_bits, bits)
        fair = self._speed * (bits / all_speed)
        twice_least_delay = (bits**2 + task_bits @ task_bits) / all_speed
        spare = self._speed * max(0.0, 2 * self._limit_s * bits - twice_least_delay)
        if self._in_order and not self._link_lag_s:
            root = np.sqrt(np.maximum(carried * (carried - 2 * fair), 0.0) + spare)
            most = np.maximum(carried, fair + root)
        else:
            most = carried + fair + np.sqrt(spare)
        waiting: Floats = np.minimum(most, carried + bits)
        return waiting
