"""The flight tier's metrics."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from sim.arrays import Tables
from sim.engine import SlotRecord
from sim.optimum.flight_bound import FlightBound, has_flight_bound
from sim.results.metrics import Meter, Metric, Values, amount, percent, ratio
from sim.scenario import Scenario
from sim.scenario.user_slots import UserSlot, user_slots

FLIGHT = "Flight"


class FlightMeter(Meter):
    declared: ClassVar = {
        "cost_with_flight_s": Metric(
            "Cost with flight",
            "The tasks' costs plus the flight energy at `users.cost.uav_s_per_j`, per task, if that is above 0",
            "s", 1, "lower", FLIGHT, beside=("late_share",), role="objective",
        ),
        "flight_gap": Metric(
            "Cost above the best flight, at most",
            "The sum of the costs, with flight, over a proven bound for all flights and all offloading, less 1. It is "
            "known for one UAV over users, where nothing waits or fails",
            "%", 100, "lower", FLIGHT, role="gap",
        ),
        "speed_m_per_s": Metric("Speed", "The mean over the UAVs that are up", "m/s", group=FLIGHT),
        "separation_violations": Metric(
            "Too close", "Slots that began with two UAVs up and nearer than `uavs.min_separation_m`",
            "slots", 1, "lower", FLIGHT,
        ),
    }  # fmt: skip

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._s_per_j = scenario.users.prices.uav_s_per_j if scenario.users else 0.0
        self._bound = FlightBound(scenario) if scenario.bounds and has_flight_bound(scenario) else None
        self._user_slots: Iterator[UserSlot] | None = None

    def add(self, tables: Tables, records: Sequence[SlotRecord]) -> None:
        slots, uavs = self.measured(tables["slots"]), self.measured(tables["uavs"])
        speed = np.linalg.norm([uavs[f"v{axis}_m_per_s"] for axis in "xyz"], axis=0)
        self.count(speed=speed, up=uavs["alive"], too_close=slots["too_close"])
        if self.scenario.users:
            cost_s = (
                np.nan_to_num(slots["cost_s"]) * slots["tasks"] + self._s_per_j * slots["energy_flight_j"]
            )
            self.count(cost_s=cost_s, tasks=slots["tasks"])
        if self._bound:
            for record in records:
                flown, counts = record.tiers["flight"], record.slot >= self.scenario.warmup_slots
                self._user_slots = self._user_slots or user_slots(self.scenario, flown.episode)
                self._bound.advance(next(self._user_slots), flown.later_slots, counts)

    def values(self) -> Values:
        found: Values = {}
        if self._s_per_j:
            found["cost_with_flight_s"] = self.ratio("cost_s", "tasks")
        if self.scenario.users:
            over_bound = ratio(self.total["cost_s"], self._bound.least_s) if self._bound else None
            found["flight_gap"] = None if over_bound is None else over_bound - 1
        return found | {
            "speed_m_per_s": self.ratio("speed", "up"),
            "separation_violations": int(self.total["too_close"]),
        }

    def describe(self, values: Values) -> dict[str, str]:
        rows = {}
        if values.get("cost_with_flight_s") is not None:
            rows["Cost with flight"] = f"{amount(values['cost_with_flight_s'], 's')} per task"
        if values.get("flight_gap") is not None:
            rows["Flight gap"] = f"at most {percent(values['flight_gap'], 2)} above the best of all flights"
        rows["Speed"] = f"{amount(values['speed_m_per_s'], 'm/s')} on average"
        if values["separation_violations"]:
            rows["Too close"] = f"two UAVs were, in {values['separation_violations']:,} slots"
        return rows
