"""Random swarms, and the best split as CVXPY finds it."""

import cvxpy as cp
import numpy as np

from sim.physics import swarm as physics
from sim.physics.swarm import Swarm


def random_swarm(rng, count, link_j_per_bit=1e-13, neighbours=6):
    """UAVs scattered so that some are isolated, and their tasks, of which some are empty."""
    position = rng.uniform(0, 1, (count, 2))
    in_range = np.linalg.norm(position[:, None] - position, axis=-1) ** 2 <= neighbours / (np.pi * count)
    linked = in_range & ~np.eye(count, dtype=bool)
    hertz, cycles = rng.uniform(1e9, 5e9, count), rng.uniform(300, 900, count)
    swarm = Swarm(
        cpu_bits_per_s=hertz / cycles,
        cpu_j_per_bit=1e-27 * cycles * hertz**2,
        in_range=in_range,
        link_s_per_bit=linked / rng.uniform(2e6, 3e7, (count, count)),
        link_j_per_bit=linked * rng.uniform(0, link_j_per_bit, (count, count)),
    )
    task_bits = rng.uniform(1e6, 3e7, count) * (rng.random(count) > 0.2)
    task_bits[0] = 1e7
    return swarm, task_bits


def least_latency_s(swarm, task_bits):
    return float(physics.least_latency_s(task_bits, physics.route_bits_per_s(swarm).sum(1)))


def latency_s(swarm, task_bits, split):
    return physics.unqueued_latency_s(physics.flow_bits(split, task_bits), swarm)


def energy_j(swarm, task_bits, split, objective="weighted"):
    flows = physics.flow_bits(split, task_bits)
    spent = physics.uav_energy_j(flows, swarm)
    return float(spent.sum() if objective == "total" else physics.weighted_energy_j(flows.sum(0), spent))


def cvxpy_energy_j(swarm, task_bits, limit_s, objective):
    """The least total energy, or the least weighted energy of computing."""
    source, target = np.nonzero(swarm.in_range & (task_bits > 0)[:, None])
    unit_bits, unit_j = task_bits.mean(), swarm.cpu_j_per_bit.mean()
    task, nodes = task_bits / unit_bits, np.arange(len(task_bits))[:, None]
    flow = cp.Variable(len(source), nonneg=True)
    delay = physics.route_s_per_bit(swarm)[source, target] * unit_bits / (limit_s * task.sum())
    rules = [(source == nodes) @ flow == task, cp.norm(cp.multiply(np.sqrt(delay), flow)) <= 1]
    if objective == "total":
        cost = (swarm.cpu_j_per_bit + swarm.link_j_per_bit)[source, target] / unit_j @ flow
    else:
        cost = cp.norm(cp.multiply(np.sqrt(swarm.cpu_j_per_bit / unit_j), (target == nodes) @ flow))
    least = cp.Problem(cp.Minimize(cost), rules).solve(cp.CLARABEL)
    return unit_bits * unit_j * (least if objective == "total" else least**2 / task.sum())
