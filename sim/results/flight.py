"""The flight tier's metrics."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from sim.arrays import Tables
from sim.engine import SlotRecord
from sim.results.metrics import Meter, Metric, Values, amount

FLIGHT = "Flight"


class FlightMeter(Meter):
    declared: ClassVar = {
        "speed_m_per_s": Metric("Speed", "The mean over the UAVs that are up", "m/s", group=FLIGHT),
        "separation_violations": Metric(
            "Too close", "Slots that began with two UAVs up and nearer than `uavs.min_separation_m`",
            "slots", 1, "lower", FLIGHT,
        ),
    }  # fmt: skip

    def add(self, tables: Tables, records: Sequence[SlotRecord]) -> None:
        slots, uavs = self.measured(tables["slots"]), self.measured(tables["uavs"])
        speed = np.linalg.norm([uavs[f"v{axis}_m_per_s"] for axis in "xyz"], axis=0)
        self.count(speed=speed, up=uavs["alive"], too_close=slots["too_close"])

    def values(self) -> Values:
        return {
            "speed_m_per_s": self.ratio("speed", "up"),
            "separation_violations": int(self.total["too_close"]),
        }

    def describe(self, values: Values) -> dict[str, str]:
        rows = {"Speed": f"{amount(values['speed_m_per_s'], 'm/s')} on average"}
        if values["separation_violations"]:
            rows["Too close"] = f"two UAVs were, in {values['separation_violations']:,} slots"
        return rows
