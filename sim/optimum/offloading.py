"""The least cost of a slot's tasks where nothing waits, and a proven bound on it.

Prices give the bound, and their rounding a decision. Where the two are apart, branch and bound closes in: one
branch gives a task that is in doubt its likeliest option, and the other forbids it.
"""

from functools import partial
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from sim.arrays import Bools, Floats, Ints
from sim.optimum.node_prices import FULL, QUOTE, fit_prices
from sim.optimum.rounding import rounded
from sim.optimum.task_options import (
    Records,
    every_option,
    first_of_each_task,
    given_up,
    nothing_pinned,
    options_within,
)
from sim.physics.users import LOCAL, Allocation, Offloading, gain_to, task_costs, within_capacity

FEW_TASKS = 8
"""Up to here, the search goes on until the gap is closed. Beyond, it settles for 0.1 % or gives up sooner."""
TEMPERATURES = (0.05, 0.01, 0.002)
"""Of the soft minimum, as shares of each task's cost."""


class Solution(NamedTuple):
    allocation: Allocation
    cost_s: float
    """Summed over the tasks."""
    bound_s: float
    """No allocation costs less."""
    prices: Floats = np.empty(0)
    """(2n) Of each node's airtime and CPU in turn, before any branching."""


class Branch(NamedTuple):
    """A part of the search. The options that it forbids have an infinite cost in `quotes`."""

    bound_s: float
    number: int
    prices: Floats
    quotes: Records


def best_allocation(slot: Offloading) -> Solution:
    """Choose every task's route and values."""
    pinned = nothing_pinned(len(slot.bits))
    return Search(slot, every_option(slot), pinned).run() if len(slot.bits) else Solution(pinned, 0.0, 0.0)


def best_completion(slot: Offloading, pinned: Allocation) -> Solution:
    """Choose the values that are NaN in `pinned`."""
    return Search(slot, options_within(slot, pinned), pinned).run()


def cheapest_at_prices(slot: Offloading, prices: Floats) -> Floats:
    """(m) Each task's least cost if it paid these (2n) prices for its shares. Their sum less the prices is a bound."""
    options, prices = every_option(slot), np.maximum(prices, 1e-30)
    starts, quotes = first_of_each_task(options), np.zeros(len(options), QUOTE)
    fit_prices(options, starts, quotes, prices, slot.weight, 0.0, -np.inf)
    charged_s = quotes["airtime_price"] * quotes["airtime_share"] + quotes["cpu_price"] * quotes["cpu_share"]
    return np.minimum.reduceat(quotes["cost_s"] + charged_s, starts[:-1])


class Search:
    def __init__(self, slot: Offloading, options: Records, pinned: Allocation) -> None:
        self.slot, self.options, self.pinned = slot, options, pinned
        self.starts = first_of_each_task(options)
        self.best = Solution(pinned, np.inf, 0.0)
        self.tried: dict[bytes, float] = {}
        """A bound on the cost of each choice of options that needs no second try."""
        self.numbers, tasks = count(), len(slot.bits)
        self.gap, self.branchings = (1e-7, 2000) if tasks <= FEW_TASKS else (1e-3, 1000 // tasks)

    def run(self) -> Solution:
        prices = first_prices(self.options, len(self.slot.server_hz))
        branches = [self._explore(0.0, prices, np.zeros(len(self.options), QUOTE), TEMPERATURES)]
        root_prices = branches[0].prices
        for _ in range(self.branchings):
            bound_s, _, prices, quotes = branches[0]
            if (
                bound_s * (1 + self.gap) >= self.best.cost_s
                or (option := self._most_in_doubt(quotes)) is None
            ):
                break
            heappop(branches)
            task = self.options["task"][option]
            rivals = np.r_[self.starts[task] : option, option + 1 : self.starts[task + 1]]
            for forbidden in (rivals, option):
                fewer = quotes.copy()
                fewer["cost_s"][forbidden] = np.inf
                heappush(branches, self._explore(bound_s, prices.copy(), fewer, TEMPERATURES[1:]))
        return self.best._replace(bound_s=min(branches[0].bound_s, self.best.cost_s), prices=root_prices)

    def _explore(self, bound_s: float, prices: Floats, quotes: Records, heats: tuple[float, ...]) -> Branch:
        """Raise a branch's bound, and try the decision that its prices suggest."""
        options, starts, ceiling_s = self.options, self.starts, self.best.cost_s
        if not quotes["cost_s"].any():
            fit_prices(options, starts, quotes, prices, self.slot.weight, 0.0, 0.0)
        for heat in heats:
            temperature = heat * np.minimum.reduceat(quotes["cost_s"], starts[:-1])
            tolerance = self.gap if heat == heats[-1] else heat
            bound_s = max(
                bound_s, fit_prices(options, starts, quotes, prices, temperature, tolerance, ceiling_s)
            )
            if bound_s >= ceiling_s:
                break
        else:
            chosen = rounded(options, starts, quotes, prices)
            least_s = self.tried.get(chosen.tobytes()) or self._try(chosen, prices, quotes, bound_s)
            if np.isfinite(quotes["cost_s"]).sum() == len(starts) - 1:  # no choice is left
                bound_s = max(bound_s, least_s)
        return Branch(bound_s, next(self.numbers), prices, quotes)

    def _try(self, chosen: Ints, prices: Floats, quotes: Records, bound_s: float) -> float:
        """Solve for one option of each task, and keep the result if it is the best yet. Returns its bound."""
        options, own = self.options[chosen], quotes[chosen]
        hurried = np.isfinite(options["limit_s"]) & (options["server"] != LOCAL)
        ceiling_s = self.best.cost_s
        if guessed := ceiling_s == np.inf and hurried.any():
            # Deadlines that cannot all be kept would raise the prices for ever.
            ceiling_s = 4 * (bound_s + options["weight"] @ options["fixed_s"])
        fitted = prices * (first_prices(options, len(self.slot.server_hz)) > 0)
        least_s = fit_prices(options, np.arange(len(own) + 1), own, fitted, self.slot.weight, FULL, ceiling_s)
        if least_s < ceiling_s or not guessed:
            self.tried[chosen.tobytes()] = least_s
        if least_s < ceiling_s:
            allocation = allocation_of(self.slot, options, own, self.pinned)
            cost_s = float(task_costs(self.slot, allocation).cost_s.sum())
            self.best = min(self.best, Solution(allocation, cost_s, 0.0), key=lambda found: found.cost_s)
        elif guessed:
            for task in _greediest(options, own, hurried):
                rivals = np.arange(self.starts[task], self.starts[task + 1])
                late = rivals[np.isinf(self.options["limit_s"][rivals])]
                chosen[task] = late[quotes["cost_s"][late].argmin()]
            self._try(chosen, prices, quotes, bound_s)
        return least_s

    def _most_in_doubt(self, quotes: Records) -> int | None:
        """The option whose chance says least about how much is used, of those that have a rival."""
        task, allowed = self.options["task"], np.isfinite(quotes["cost_s"])
        has_rival = allowed & (np.bincount(task, allowed)[task] > 1)
        chance, used = quotes["chance"], quotes["airtime_share"] + quotes["cpu_share"]
        doubt = np.where(has_rival, (chance * (1 - chance) + 1e-9 * chance) * (used + 1e-9), -1.0)
        return int(doubt.argmax()) if has_rival.any() else None


def first_prices(options: Records, nodes: int) -> Floats:
    """About what the nodes would cost if each task used all of its options alike; 0 where no share is open."""
    routed = options[(options["server"] != LOCAL) & ~options["gives_up"]]
    part = 1 / np.bincount(options["task"])[routed["task"]]
    prices = np.empty((nodes, 2))
    for column, node, share, alone_s in (
        (0, "access", "airtime_share", routed["nat_s"] / routed["max_nats"]),
        (1, "server", "cpu_share", routed["server_s"]),
    ):
        root = np.sqrt(routed["weight"] * np.minimum(alone_s, 1 / routed["max_speed"]))
        prices[:, column] = np.bincount(routed[node], part * root * np.isnan(routed[share]), nodes) ** 2
    return prices.ravel()


def _greediest(options: Records, quotes: Records, among: Bools) -> Ints:
    """At each node that is asked for too much, the task that asks for most. All of them if there is none."""
    tasks = []
    for node, share in (
        (options["access"], quotes["airtime_share"]),
        (options["server"], quotes["cpu_share"]),
    ):
        for full in np.flatnonzero(np.bincount(node[among], share[among]) > 1):
            tasks.append((share * among * (node == full)).argmax())
    return np.array(tasks) if tasks else np.flatnonzero(among)


def allocation_of(slot: Offloading, options: Records, quotes: Records, pinned: Allocation) -> Allocation:
    """The quoted values in their own units, with shares that sum to at most 1."""
    gives_up = options["gives_up"]
    sends = quotes["offloaded"] > 1e-9
    server, access = np.where(sends, options["server"], LOCAL), np.where(sends, options["access"], LOCAL)
    power_w = np.expm1(quotes["nats"]) * slot.noise_w / np.where(sends, gain_to(slot.gain, access), np.inf)
    found = Allocation(
        server,
        access,
        quotes["offloaded"] * sends,
        np.minimum(quotes["speed"] * slot.cycles, slot.max_cpu_hz),
        np.minimum(power_w, slot.max_power_w),
        quotes["airtime_share"] * sends,
        quotes["cpu_share"] * sends,
    )
    if gives_up.any():
        found = Allocation._make(map(partial(np.where, gives_up), given_up(slot, pinned), found))
    return within_capacity(found)
