"""The swarms that `gnn` trains on. None of them is a shipped scenario."""

from dataclasses import dataclass, replace

import numpy as np

from sim.arrays import Floats, Ints
from sim.physics.arrivals import ArrivalModel
from sim.scenario import Scenario, load

# The networks see ratios alone, so these three set only the scale.
TASK_BITS, BITS_PER_S, J_PER_BIT = 1e7, 6e6, 5e-6
CYCLES_PER_BIT = 500


@dataclass(frozen=True)
class GammaArrivals(ArrivalModel):
    spread: float
    """The standard deviation over the mean."""
    stateless = True

    def task_bits(self, slots: Ints, count: int, rng: np.random.Generator) -> Floats:
        return TASK_BITS * rng.gamma(self.spread**-2, self.spread**2, (len(slots), count))


def random_swarm(like: Scenario, count: int, slack: float, rng: np.random.Generator) -> Scenario:
    """UAVs that are anything from nearly alike to very different, with the queueing, seed and length of `like`.

    The latency limit is `slack` times a rough estimate of the least mean latency.
    """

    def around(middle: float, spread: float) -> Floats:
        return middle * np.exp(spread * rng.standard_normal(count))

    position_m = rng.uniform(0, 1, (count, 3)) * [rng.uniform(100, 300), 100, 0]
    range_m = rng.uniform(60, 100)
    speed, j_per_bit = around(BITS_PER_S, rng.uniform(0.1, 0.5)), around(J_PER_BIT, rng.uniform(0.2, 0.9))
    rate_bps, spread = around(BITS_PER_S * np.exp(rng.uniform(0, 1.5)), 0.1), rng.uniform(0.15, 0.8)

    in_range = np.linalg.norm(position_m[:, None] - position_m, axis=-1) <= range_m
    reach = (in_range / (1 / speed + (1 - np.eye(count)) / rate_bps)).sum(1)
    latency_s = TASK_BITS * (1 + spread**2) * (1 / reach).mean()
    if like.queueing != "none":
        latency_s = latency_s / 2 + TASK_BITS / speed.mean() * (0.5 if like.queueing == "fifo" else 0.75)
    busy_s = TASK_BITS * (in_range @ (1 / (in_range @ speed))).max()

    cpu_hz = speed * CYCLES_PER_BIT
    keys = {
        "seed": like.seed,
        "slots": like.slots,
        "queueing": like.queueing,
        "slot_s": busy_s / rng.uniform(0.25, 0.8),
        "uavs": {
            "positions_m": position_m,
            "cpu_ghz": cpu_hz / 1e9,
            "cycles_per_bit": CYCLES_PER_BIT,
            "capacitance": j_per_bit / CYCLES_PER_BIT / cpu_hz**2,
        },
        "links": {"range_m": range_m, "rate_mbps": rate_bps / 1e6, "bandwidth_mhz": 10.0},
        "tasks": {"latency_limit_s": slack * latency_s},
    }
    swarm = load(keys)
    return replace(swarm, tasks=replace(swarm.tasks, arrivals=GammaArrivals(spread)))
