"""The search behind `pso`, which is compiled since NumPy takes three times as long over it."""

from typing import NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.optimum.compiled import FLOAT, GENERATOR, INDICES, INTEGER, VECTOR, Indices, entry, kernel
from sim.physics.swarm import LATE_TOLERANCE

LEAST_COORDINATE = 1e-12
"""Above 0, so that each UAV's coordinates have a sum to divide by."""


class _Slot(NamedTuple):
    start: Indices
    """Where each UAV's routes start, and at last their number."""
    target: Indices
    s_per_bit: Floats
    link_j_per_bit: Floats
    cpu_j_per_bit: Floats
    task_bits: Floats
    limit_s: float
    load_bits: Floats
    sending_j: Floats
    """These two are scratch space."""


@kernel
def _fitness(slot: _Slot, position: Floats) -> float:
    """The reward (eq. 25) without its two gains, which change no ranking."""
    load, sending_j = slot.load_bits, slot.sending_j
    bits = delay = energy = 0.0
    for i in range(len(load)):
        load[i] = 0.0
    for i in range(len(load)):
        total = spent_j = 0.0
        for k in range(slot.start[i], slot.start[i + 1]):
            total += position[k]
        scale = slot.task_bits[i] / total
        for k in range(slot.start[i], slot.start[i + 1]):
            flow = position[k] * scale
            load[slot.target[k]] += flow
            spent_j += flow * slot.link_j_per_bit[k]
            delay += flow * flow * slot.s_per_bit[k]  # eq. 18
        bits, sending_j[i] = bits + slot.task_bits[i], spent_j
    for i in range(len(load)):
        energy += load[i] * (slot.cpu_j_per_bit[i] * load[i] + sending_j[i])  # eq. 13
    if delay > slot.limit_s * (1 + LATE_TOLERANCE) * bits:
        return slot.limit_s - delay / bits
    return bits / energy if bits else 0.0


@entry(GENERATOR, INDICES, INDICES, *[VECTOR] * 4, FLOAT, INTEGER, INTEGER, FLOAT, FLOAT, FLOAT)
def best_position(
    rng: np.random.Generator,
    start: Indices,
    target: Indices,
    s_per_bit: Floats,
    link_j_per_bit: Floats,
    cpu_j_per_bit: Floats,
    task_bits: Floats,
    limit_s: float,
    particles: int,
    iterations: int,
    inertia: float,
    own_pull: float,
    social_pull: float,
) -> Floats:
    """The fittest position that any particle reached: a coordinate for each route."""
    scratch = np.empty(len(task_bits)), np.empty(len(task_bits))
    slot = _Slot(start, target, s_per_bit, link_j_per_bit, cpu_j_per_bit, task_bits, limit_s, *scratch)
    shape, best_fitness = (particles, len(target)), np.empty(particles)
    position, velocity, best = np.empty(shape), np.empty(shape), np.empty(shape)
    for p in range(particles):
        best_fitness[p] = -np.inf
        for k in range(len(target)):
            position[p, k], velocity[p, k] = 1 - rng.random(), 0.0
    leader = 0
    for iteration in range(iterations + 1):
        for p in range(particles):
            fitness = _fitness(slot, position[p])
            if fitness > best_fitness[p]:
                best_fitness[p] = fitness
                for k in range(len(target)):
                    best[p, k] = position[p, k]
        leader = 0
        for p in range(particles):
            leader = p if best_fitness[p] > best_fitness[leader] else leader
        if iteration == iterations:
            break
        for p in range(particles):
            for k in range(len(target)):
                to_own_best = best[p, k] - position[p, k]
                velocity[p, k] = inertia * velocity[p, k] + own_pull * rng.random() * to_own_best
        for p in range(particles):
            for k in range(len(target)):
                velocity[p, k] += social_pull * rng.random() * (best[leader, k] - position[p, k])
                position[p, k] = min(max(position[p, k] + velocity[p, k], LEAST_COORDINATE), 1.0)
    return best[leader, :]
