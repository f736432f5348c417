"""PSO, the swarm paper's search baseline."""

import numpy as np
from pydantic import Field

from sim.arrays import Floats
from sim.control import Options, SwarmController, SwarmObservation
from sim.errors import InputError
from sim.physics import swarm as physics

MOST_SHARES = 20_000_000


class PsoOptions(Options):
    """Options of `pso`. The defaults are the swarm paper's Table 1."""

    particles: int = Field(100, ge=1)
    """Splits that search at once."""
    iterations: int = Field(200, ge=1, le=10**6)
    """Moves of every particle, in each slot."""
    inertia: float = Field(0.5, ge=0, le=1)
    """The share of its velocity that a particle keeps."""
    own_pull: float = Field(1.5, ge=0, le=100)
    """c₁, towards the particle's own best."""
    social_pull: float = Field(1.5, ge=0, le=100)
    """c₂, towards the best of all."""


class Pso(SwarmController):
    """Search each slot's split anew, with the reward (eq. 25) as fitness.

    A particle has a coordinate from 0 to 1 for each route in range, and each UAV's are scaled to sum to 1.
    """

    options_type = PsoOptions
    options: PsoOptions
    ignores_queues = True

    def start(self) -> None:
        if self.options.particles * self.scenario.uavs.count**2 > MOST_SHARES:
            raise InputError(
                f"pso: particles × UAVs² is over the limit of {MOST_SHARES:,}. Lower controllers.pso.particles."
            )

    def decide(self, seen: SwarmObservation) -> Floats:
        options, (source, target) = self.options, seen.in_range.nonzero()
        first = np.flatnonzero(np.diff(source, prepend=-1))
        splits = np.zeros((options.particles, *seen.in_range.shape))

        def fitness(position: Floats) -> Floats:
            splits[:, source, target] = position / np.add.reduceat(position, first, axis=1)[:, source]
            flows = physics.flow_bits(splits, seen.task_bits)
            energy_j = physics.weighted_energy_j(seen.task_bits @ splits, physics.uav_energy_j(flows, seen))
            return physics.reward(energy_j, physics.unqueued_latency_s(flows, seen), seen.latency_limit_s)

        position = 1 - self.rng.random((options.particles, len(source)))
        velocity, best, best_fitness = np.zeros_like(position), position.copy(), fitness(position)
        for _ in range(options.iterations):
            own, social = self.rng.random((2, *position.shape))
            velocity *= options.inertia
            velocity += options.own_pull * own * (best - position)
            velocity += options.social_pull * social * (best[best_fitness.argmax()] - position)
            position = (position + velocity).clip(1e-12, 1.0)  # above 0, so that every row has a sum
            now = fitness(position)
            better = now > best_fitness
            best[better], best_fitness[better] = position[better], now[better]
        fitness(best)
        split: Floats = splits[best_fitness.argmax()]
        return split
