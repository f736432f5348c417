"""One policy for any swarm: a graph network, trained by MADDPG on random swarms."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from sim.control import SwarmController
from sim.controllers.learning.maddpg import Maddpg
from sim.controllers.learning.networks import Observation
from sim.controllers.swarm.options import GnnOptions
from sim.controllers.swarm.routes import RouteActor, RouteCritic, RouteView
from sim.scenario import Scenario, load

CYCLES_PER_BIT = 500


class Gnn(Maddpg, SwarmController):
    """Of the scenario, only the queueing and the seed shape its policy."""

    options_type = GnnOptions
    options: GnnOptions
    view_type = RouteView
    any_world = True

    def new_actor(self) -> RouteActor:
        return RouteActor(self)

    def new_critic(self) -> RouteCritic:
        return RouteCritic(self)

    def fits(self) -> dict[str, Any]:
        return {"queueing": self.scenario.queueing}

    def training_world(self, scenario: Scenario, episode: int) -> Scenario:
        keys = random_swarm(
            self.options.training_uavs, scenario.queueing, scenario.rng("random swarm", episode)
        )
        return load(keys | {"seed": scenario.seed, "slots": scenario.slots})

    def next_value(self, observation: Observation) -> Tensor:
        """Less its value with empty queues: no split changes that, and its luck would drown what a split does."""
        empty = {name: torch.zeros_like(observation[name]) for name in ("wait", "link_wait")}
        return super().next_value(observation) - super().next_value(observation | empty)


def random_swarm(count: int, queueing: str, rng: np.random.Generator) -> dict[str, Any]:
    """The keys of a swarm, from nearly alike to very different, under a limit that is anything from tight to loose."""
    range_m = rng.uniform(40, 90)
    position_m = rng.uniform(0, 100, (count, 3)) * [1, 1, 0]
    speed = 6e6 * np.exp(rng.uniform(0.1, 0.5) * rng.standard_normal(count))
    j_per_bit = 5e-6 * np.exp(rng.uniform(0.2, 0.9) * rng.standard_normal(count))
    rate_bps = 6e6 * np.exp(rng.uniform(0, 1.5) + 0.1 * rng.standard_normal(count))
    low, high = 1e7 * (1 + np.array([-1, 1]) * rng.uniform(0.3, 1))

    in_range = np.linalg.norm(position_m[:, None] - position_m, axis=-1) <= range_m
    reach = (in_range / (1 / speed + (1 - np.eye(count)) / rate_bps)).sum(1)
    latency_s = (low**2 + low * high + high**2) / 3e7 * (1 / reach).mean()
    busy_s = 1e7 * (in_range @ (1 / (in_range @ speed))).max()
    if queueing != "none":
        latency_s = latency_s / 2 + 1e7 / speed.mean() * (0.5 if queueing == "fifo" else 0.75)
    cpu_hz = speed * CYCLES_PER_BIT
    return {
        "queueing": queueing,
        "slot_s": float(busy_s / rng.uniform(0.3, 0.85)),
        "uavs": {
            "count": count,
            "positions_m": position_m.tolist(),
            "cpu_ghz": (cpu_hz / 1e9).tolist(),
            "cycles_per_bit": CYCLES_PER_BIT,
            "capacitance": (j_per_bit / CYCLES_PER_BIT / cpu_hz**2).tolist(),
        },
        "links": {"range_m": range_m, "rate_mbps": (rate_bps / 1e6).tolist(), "bandwidth_mhz": 10.0},
        "tasks": {
            "size_mbit": {"uniform": [low / 1e6, high / 1e6]},
            "latency_limit_s": float(latency_s * rng.uniform(1.1, 1.9)),
        },
    }
