"""Flight as a learner sees it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.control.flight import FlightObservation, FlightOutcome
from sim.control.view import Features, View
from sim.scenario import Scenario


class FlightView(View):
    """Each UAV chooses its own velocity, and all share the reward. Lengths are in units of the area's longer side."""

    signed_features = True
    observed_keys = (
        "uavs.count", "uavs.positions", "uavs.positions_m", "uavs.grid", "uavs.altitude_m",
        "users.count", "users.positions", "users.positions_m", "users.motion",
        "devices.count", "devices.positions", "devices.positions_m", "devices.motion", "devices.distance_m",
        "area_m",
    )  # fmt: skip

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        assert scenario.flight
        flight, count = scenario.flight, scenario.uavs.count
        extent_m = (flight.high_m - flight.low_m).max(axis=0)
        self.agents = [f"uav_{uav}" for uav in range(count)]
        self.action_shape = count, 3 if extent_m[2] else 2
        self.unit_m = float(extent_m[:2].max()) or 1.0
        self.origin_m = np.append(flight.low_m[0, :2] + extent_m[:2] / 2, 0.0)

    def features(self, seen: FlightObservation) -> Features:
        """The UAVs' positions, who is up and the share left of each battery; then the same for the ground.

        Weights are relative to the highest, and waiting work is ln(1 + Mbit). UAVs that must return see the time.
        """
        full_j = self.scenario.uavs.battery_j
        found: Features = {
            "uav": (seen.position_m - self.origin_m) / self.unit_m,
            "alive": seen.alive,
            "battery": seen.alive if full_j is None else seen.battery_j / full_j,
            "ground": (seen.ground_m - self.origin_m) / self.unit_m,
            "weight": seen.weight / seen.weight.max(axis=-1, initial=1e-300, keepdims=True),
            "waiting": np.log1p(seen.waiting_bits / 1e6),
        }
        if seen.return_home:
            found["time_left"] = 1 - np.asarray(seen.slot)[..., None] / self.scenario.slots
        return found

    def decision(self, action: Floats, seen: FlightObservation) -> Floats:
        """An action is the velocity over the top speed, cut to a length of 1. Without an altitude range it has no z."""
        velocity = np.zeros((*action.shape[:-1], 3))
        velocity[..., : action.shape[-1]] = np.clip(action, -1.0, 1.0) * seen.max_speed_m_per_s[:, None]
        return seen.within_speed(velocity)

    def reward(self, outcome: FlightOutcome) -> Any:
        """Over users, −ln(cost per Mbit), flight included; over cells, ln(1 + the weighted rate in kbit/s).

        A logarithm gives the same gain the same reward in a world of any size.
        """
        if users := self.scenario.users:
            cost_s = outcome.ground.cost_s.sum(-1) + users.prices.uav_s_per_j * outcome.flight_j.sum(-1)
            return np.log((outcome.ground.bits.sum(-1) / 1e6 + 1e-9) / (cost_s + 1e-9))
        if self.scenario.devices:
            return np.log1p(outcome.ground.rate_bps.sum(-1) / 1e3)
        return 0.0

    def counts(self, outcome: FlightOutcome) -> Any:
        return not self.scenario.users or outcome.ground.bits.any(-1)

    def info(self, outcomes: Sequence[FlightOutcome]) -> dict[str, Any]:
        return super().info(outcomes) | {
            "energy_flight_j": sum((outcome.flight_j.sum(-1) for outcome in outcomes), 0.0),
            "separation_violations": sum(outcome.too_close for outcome in outcomes),
        }
