"""How each quantity is named and scaled, the same in tables and on axes."""

import math
from typing import NamedTuple


class Quantity(NamedTuple):
    name: str
    unit: str = ""
    scale: float = 1.0  # from the stored unit to the shown one
    digits: int = 4
    bounds: tuple[float, float] = (0, math.inf)  # as shown: a drawn interval stops at these

    @property
    def heading(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


QUANTITIES = {
    "energy_weighted_j": Quantity("Weighted energy", "J/slot"),
    "energy_total_j": Quantity("Energy spent", "J/slot"),
    "energy_gap": Quantity("Above the optimum", "%", 100),
    "violation_rate": Quantity("Violations", "% of slots", 100, bounds=(0, 100)),
    "unavoidable_violations": Quantity("Unavoidable violations", "slots"),
    "latency_s": Quantity("Latency", "s"),
    "latency_p95_s": Quantity("95th percentile", "s"),
    "lost_share": Quantity("Lost bits", "%", 100, bounds=(0, 100)),
    "rate_bps": Quantity("Computation rate", "Mbit/s", 1e-6),
    "rate_ratio": Quantity("Share of the optimum", "%", 100, digits=6),
    "fairness": Quantity("Fairness"),
    "uncovered_devices": Quantity("Uncovered devices"),
    "completed_bps": Quantity("Completed", "Mbit/s", 1e-6),
    "joules_per_bit": Quantity("Energy per bit", "J/Mbit", 1e6),
    "energy_wpt_j": Quantity("WPT energy", "J/slot"),
    "energy_flight_j": Quantity("Flight energy", "J/slot"),
    "weighted_saving": Quantity("Weighted saving", "%", 100),
    "total_saving": Quantity("Spent saving", "%", 100),
    "rate_gain": Quantity("Rate gain", "%", 100),
    "reward": Quantity("Reward", "per slot"),
}

WEIGHTED_ENERGY = "Weighted energy is the swarm paper's objective (its equation 13), not joules spent."
