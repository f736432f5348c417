"""PSO, the swarm paper's search baseline."""

import numpy as np
from pydantic import Field

from sim.arrays import Floats
from sim.control import Options, SwarmController, SwarmObservation
from sim.errors import InputError
from sim.physics.swarm import route_s_per_bit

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
        from sim.controllers.swarm.particles import best_position  # numba is slow to import

        options, routes = self.options, seen.in_range.nonzero()
        start = np.searchsorted(routes[0], np.arange(len(seen.task_bits) + 1))
        split = np.zeros(seen.in_range.shape)
        split[routes] = best_position(
            self.rng,
            start.astype(np.uint32),
            routes[1].astype(np.uint32),
            route_s_per_bit(seen)[routes],
            seen.link_j_per_bit[routes],
            seen.cpu_j_per_bit,
            seen.task_bits,
            seen.latency_limit_s,
            options.particles,
            options.iterations,
            options.inertia,
            options.own_pull,
            options.social_pull,
        )
        split /= split.sum(axis=1, keepdims=True)
        return split
