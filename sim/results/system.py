"""The metrics of the whole system, whichever tiers it has: work completed, its joules, flight and downtime."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from sim.arrays import Tables
from sim.engine import SlotRecord
from sim.results.metrics import Meter, Metric, Values, amount, live, ratio
from sim.scenario import Scenario

SYSTEM, DOWNTIME = "The whole system", "Downtime"


class SystemMeter(Meter):
    declared: ClassVar = {
        "completed_bps": Metric(
            "Completed",
            "Unweighted bits per second, counted when their work ended. What ends after the last slot does not "
            "count. Without a swarm, a bit that reaches its UAV is complete",
            "Mbit/s", 1e-6, "higher", SYSTEM,
        ),
        "joules_per_bit": Metric(
            "Energy per bit",
            "The UAVs' joules for computing, sending and WPT, per completed bit. Work that ends after the last slot "
            "adds its joules and not its bits, so putting work off never helps",
            "J/Mbit", 1e6, "lower", SYSTEM, beside=("violation_rate",),
            caveat="Energy per bit covers computing, sending and WPT, not flight.",
        ),
        "joules_per_bit_with_flight": Metric(
            "Energy per bit, with flight", "The same with flight added, in a changing world", "J/Mbit", 1e6, "lower"
        ),
        "energy_flight_j": Metric(
            "Flight energy", "The joules spent on flight in a changing world", "J/slot", group=SYSTEM
        ),
        "uav_down_s": Metric(
            "Time down", "How long a UAV was down, as a mean over the UAVs", "s per UAV", 1, "lower", DOWNTIME
        ),
        "dead_slots": Metric("No UAV up", "Slots that began with every UAV down", "slots", 1, "lower", DOWNTIME),
    }  # fmt: skip

    def __init__(self, scenario: Scenario, tiers: Sequence[Meter]) -> None:
        super().__init__(scenario)
        self._tiers = tiers

    def add(self, tables: Tables, records: Sequence[SlotRecord]) -> None:
        slots = self.measured(tables["slots"])
        self.count(slots=np.ones(len(slots["slot"])), live=live(slots), bits=slots["completed_bits"])
        if self.scenario.changing:
            flight_j = slots["energy_flight_j"]
            self.count(flight_j=flight_j, live_flight_j=flight_j * live(slots), down_s=slots["uav_down_s"])

    def values(self) -> Values:
        total, spent_j = self.total, sum(meter.total["spent_j"] for meter in self._tiers)
        found = {
            "completed_bps": ratio(total["bits"], total["slots"] * self.scenario.slot_s),
            "joules_per_bit": ratio(spent_j, total["bits"]),
        }
        if not self.scenario.changing:
            return found
        return found | {
            "joules_per_bit_with_flight": ratio(spent_j + total["flight_j"], total["bits"]),
            "energy_flight_j": self.ratio("live_flight_j", "live"),
            "uav_down_s": float(total["down_s"]) / self.scenario.uavs.count,
            "dead_slots": int(total["slots"] - total["live"]),
        }

    def describe(self, values: Values) -> dict[str, str]:
        per_bit = amount(values["joules_per_bit"], "J/Mbit", 1e6)
        rows = {"Completed": f"{amount(values['completed_bps'], 'Mbit/s', 1e-6)}, at {per_bit}"}
        if self.scenario.changing:
            rows["Flight"] = f"{amount(values['energy_flight_j'], 'J')} per slot"
        if values.get("uav_down_s"):
            length = amount(self.total["slots"] * self.scenario.slot_s, "s")
            dead = f"; no UAV was up in {values['dead_slots']:,} slots" if values["dead_slots"] else ""
            rows["UAVs down"] = (
                f"{amount(values['uav_down_s'], 's')} of {length}, as a mean over the UAVs{dead}"
            )
        return rows
