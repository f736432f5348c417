"""The problems of a swarm with queues, as CVXPY solves them."""

import cvxpy as cp
import numpy as np


def _flows(swarm, tasks):
    """In Mbit: every slot's loads, the least delay of its pieces, and the rule that all tasks are shared out."""
    source, target = np.nonzero(swarm.in_range)
    uavs, root_s = np.arange(tasks.shape[1]), np.sqrt(1e6 / (2 * swarm.cpu_bits_per_s))
    flow = cp.Variable((len(tasks), len(source)), nonneg=True)
    load = flow @ (target[:, None] == uavs)
    roots = cp.hstack([load @ np.diag(root_s), flow @ np.diag(root_s[target])])
    return load, cp.norm(roots, axis=1), flow @ (source[:, None] == uavs) == tasks / 1e6


def least_latency_s(swarm, tasks):
    _, root_delay, shared_out = _flows(swarm, tasks)
    cp.Problem(cp.Minimize(cp.sum(root_delay)), [shared_out]).solve(cp.CLARABEL)
    return root_delay.value**2 / (tasks.sum(axis=1) / 1e6)


def whole_run_j(swarm, tasks, limit_s, done_bits, left, objective="weighted"):
    """The least energy of all slots at once, if the CPUs do `done_bits` and may have `left` over."""
    (load, root_delay, shared_out), mbit = _flows(swarm, tasks), tasks.sum(axis=1) / 1e6
    energy = cp.sum_squares(cp.multiply(np.sqrt(swarm.cpu_j_per_bit * 1e6 / mbit[:, None]), load))
    if objective == "total":
        energy = cp.sum(load @ (swarm.cpu_j_per_bit * 1e6))
    over = cp.pos(cp.sum(load, axis=0) - done_bits / 1e6)
    rules = [shared_out, root_delay <= np.sqrt(limit_s * mbit), over <= left.bits / 1e6]
    rules.append(cp.sum(over) <= left.total_bits / 1e6)
    return cp.Problem(cp.Minimize(energy), rules).solve(cp.CLARABEL)
