"""The split with the least energy within the latency limit, when nothing waits (swarm paper, eq. 19)."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.optimum.compiled import MATRIX, VECTOR, entry
from sim.optimum.convex_split import cheapest_split
from sim.optimum.routes import renumbered
from sim.physics.swarm import Swarm, flow_bits, route_bits_per_s, uav_energy_j, weighted_energy_j

Objective = Literal["weighted", "total"]

GAP = 1e-7
"""A convex solve ends when its energy is relatively this close to its proven bound."""
NEGLIGIBLE = 1e-5
"""Link energy or a saving below this share of the weighted energy is not worth another solve."""
ROUGH = 1e-3
"""The gap that will do for the first steps of a descent."""
_LINEAR = np.empty(0)
_ROUGH_UAVS = 200  # beyond this, a descent's fine solves take seconds each


class BestSplit(NamedTuple):
    """A split, and an energy that no split within the limit goes below."""

    split: Floats
    """(n, n) Rows sum to 1. For a limit out of reach, the split with the least latency."""
    bound_j: float
    """NaN for a limit out of reach."""
    feasible: bool


def best_split(
    swarm: Swarm, task_bits: Floats, limit_s: float, objective: Objective = "weighted"
) -> BestSplit:
    """Minimise the weighted energy (eq. 13) or the total energy."""
    task = np.ascontiguousarray(task_bits, np.float64)
    if task.shape != swarm.cpu_j_per_bit.shape:  # compiled code does not check its indices
        raise ValueError(f"task_bits has shape {task.shape}, but the swarm has {len(swarm.in_range)} UAVs.")
    speed, link = route_bits_per_s(swarm), swarm.link_j_per_bit
    if objective == "total":
        split, bound = cheapest_split(speed, task, _LINEAR, link + swarm.cpu_j_per_bit, limit_s, GAP)
        return BestSplit(split, bound, not math.isnan(bound))

    def solve(cost: Floats, gap: float) -> tuple[Floats, float]:
        return renumbered(cheapest_split, speed, task, swarm.cpu_j_per_bit, cost, limit_s, gap)

    split, bound = solve(np.zeros(speed.shape), GAP)  # links only add energy, so this bound holds with them
    if _link_term(split, task, link) > NEGLIGIBLE * bound:
        wary = solve(task[:, None] * link, ROUGH)[0]  # the link term is not convex, so starts end apart
        descents = [_descend(swarm, task, start, solve) for start in (split, wary)]
        split = min(descents, key=lambda descent: descent[1])[0]
    return BestSplit(split, bound / (sum(task.tolist()) or 1.0), not math.isnan(bound))


@entry(MATRIX, VECTOR, MATRIX)
def _link_term(split: Floats, task: Floats, link_j_per_bit: Floats) -> float:
    """Σ load × sending energy. Compiled, since NumPy would take a tenth of a small swarm's whole solve."""
    load, sending_j, total = np.zeros(len(task)), np.zeros(len(task)), 0.0
    for i in range(len(task)):
        for j in range(len(task)):
            load[j] += task[i] * split[i, j]
            sending_j[i] += task[i] * split[i, j] * link_j_per_bit[i, j]
    for i in range(len(task)):
        total += load[i] * sending_j[i]
    return total


def _descend(
    swarm: Swarm, task: Floats, split: Floats, solve: Callable[[Floats, float], tuple[Floats, float]]
) -> tuple[Floats, float]:
    """A local minimum of the weighted energy, and its value: linearise the link term, solve, and repeat."""

    def energy_j(split: Floats) -> float:
        flows = flow_bits(split, task)
        return float(weighted_energy_j(flows.sum(0), uav_energy_j(flows, swarm)))

    link, energy, gap = swarm.link_j_per_bit, energy_j(split), ROUGH
    for _ in range(100):
        proposal = solve((task @ split)[:, None] * link + task * np.vecdot(split, link), gap)[0]
        # Between two splits within the limit, all are within it, and the energy is a parabola.
        end, middle = energy_j(proposal), energy_j((split + proposal) / 2)
        bend = 2 * (energy + end - 2 * middle)
        stride = min(max((energy - end + bend) / (2 * bend), 0.0), 1.0) if bend > 0 else float(end < energy)
        saving = stride * (energy - end + bend * (1 - stride))
        split, energy = (1 - stride) * split + stride * proposal, energy - saving
        if saving <= gap * energy:
            if gap == NEGLIGIBLE or len(task) > _ROUGH_UAVS:
                break
            gap = NEGLIGIBLE
    return split, energy
