"""The split with the least energy within the latency limit, when nothing waits (swarm paper, eq. 19)."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.optimum.convex_split import GAP, cheapest_split
from sim.physics.swarm import Swarm, flow_bits, route_bits_per_s, uav_energy_j, weighted_energy_j

Objective = Literal["weighted", "total"]

NEGLIGIBLE = 1e-5
"""Link energy below this share of the weighted energy is not worth another solve."""
_LINEAR = np.empty(0)
_MANY_UAVS = 48


class BestSplit(NamedTuple):
    """A split, and an energy that no split within the limit goes below."""

    split: Floats
    """(n, n) Rows sum to 1. For a limit out of reach, the split with the least latency."""
    bound_j: float
    """NaN for a limit out of reach."""
    feasible: bool


def best_split(swarm: Swarm, task_bits: Floats, limit_s: float, objective: Objective = "weighted") -> BestSplit:
    """Minimise the weighted energy (eq. 13) or the total energy."""
    task = np.ascontiguousarray(task_bits, np.float64)
    if task.shape != swarm.cpu_j_per_bit.shape:  # compiled code does not check its indices
        raise ValueError(f"task_bits has shape {task.shape}, but the swarm has {len(swarm.in_range)} UAVs.")
    speed, link = route_bits_per_s(swarm), swarm.link_j_per_bit
    if objective == "total":
        split, bound = cheapest_split(speed, task, _LINEAR, link + swarm.cpu_j_per_bit, limit_s)
        return BestSplit(split, bound, not math.isnan(bound))

    def solve(cost: Floats) -> tuple[Floats, float]:
        solver = cheapest_split if len(task) < _MANY_UAVS else _renumbered_split
        return solver(speed, task, swarm.cpu_j_per_bit, cost, limit_s)

    split, bound = solve(np.zeros(speed.shape))  # links only add energy, so this bound holds with them
    if task.dot(split).dot(task * np.vecdot(split, link)) > NEGLIGIBLE * bound:
        wary = solve(task[:, None] * link)[0]  # the link term is not convex, so a second start can do better
        descents = [_descend(swarm, task, start, solve) for start in (split, wary)]
        split = min(descents, key=lambda descent: descent[1])[0]
    return BestSplit(split, bound / (sum(task.tolist()) or 1.0), not math.isnan(bound))


def _renumbered_split(
    speed: Floats, task: Floats, curvature: Floats, cost: Floats, limit_s: float
) -> tuple[Floats, float]:
    """`cheapest_split`, made faster by giving neighbours near indices, which keeps its matrices banded."""
    from scipy.sparse import csgraph, csr_array  # slow to import, and small swarms do without

    order = csgraph.reverse_cuthill_mckee(csr_array(speed))
    pairs, split = np.ix_(order, order), np.empty(speed.shape)
    split[pairs], bound = cheapest_split(speed[pairs], task[order], curvature[order], cost[pairs], limit_s)
    return split, bound


def _descend(
    swarm: Swarm, task: Floats, split: Floats, solve: Callable[[Floats], tuple[Floats, float]]
) -> tuple[Floats, float]:
    """A local minimum of the weighted energy, and its value: linearise the link term, solve, and repeat."""

    def energy_j(split: Floats) -> float:
        flows = flow_bits(split, task)
        return float(weighted_energy_j(flows.sum(0), uav_energy_j(flows, swarm)))

    link, energy = swarm.link_j_per_bit, energy_j(split)
    for _ in range(50):
        proposal = solve((task @ split)[:, None] * link + task * np.vecdot(split, link))[0]
        # Between two splits within the limit, all are within it, and the energy is a parabola.
        end, middle = energy_j(proposal), energy_j((split + proposal) / 2)
        bend = 2 * (energy + end - 2 * middle)
        stride = min(1.0, (energy - end + bend) / (2 * bend)) if bend > 0 else 1.0
        saving = stride * (energy - end + bend * (1 - stride))
        if stride <= 0 or saving <= GAP * energy:
            break
        split, energy = (1 - stride) * split + stride * proposal, energy - saving
    return split, energy
