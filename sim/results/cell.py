"""The cells' metrics."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from sim.arrays import Tables
from sim.engine import SlotRecord
from sim.results.metrics import Meter, Metric, Values, amount, live, ratio
from sim.results.system import SYSTEM
from sim.scenario import Scenario

RATE = "Computation rate"


class CellMeter(Meter):
    declared: ClassVar = {
        "rate_bps": Metric(
            "Computation rate", "The weighted computation rate, summed over the cells",
            "Mbit/s", 1e-6, "higher", RATE, role="objective", caveat="The rate is weighted.",
        ),
        "rate_ratio": Metric(
            "Share of the optimum",
            "The mean of each slot's rate over its bound. A slot with no UAV up counts as 0, and any other whose "
            "bound is 0 is left out. The bound is for binary decisions, so `partial` may pass 1",
            "%", 100, "higher", RATE, digits=6, role="gap", caveat="The optimum is the best binary decision.",
        ),
        "unproven_slots": Metric("Unproven optima", "Slots in which the node budget ended the exact search", "slots"),
        "proven_gap": Metric(
            "Widest proven gap", "The widest gap that the search left between its best decision and its bound", "%", 100
        ),
        "fairness": Metric("Fairness", "Jain's index over the devices' total bits", "", 1, "higher", RATE, maximum=1),
        "uncovered_devices": Metric("Uncovered devices", "The mean number that are on but in no cell", group=RATE),
        "energy_wpt_j": Metric("WPT energy", "The joules that UAVs radiate", "J/slot", group=SYSTEM),
    }  # fmt: skip

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._widest_gap = 0.0

    def add(self, tables: Tables, records: Sequence[SlotRecord]) -> None:
        assert self.scenario.devices
        slots = self.measured(tables["slots"])
        device_bits = self.measured(tables["devices"])["bits"].reshape(-1, self.scenario.devices.count)
        self.count(slots=np.ones(len(device_bits)), live=live(slots), spent_j=slots["energy_wpt_j"])
        self.count(rate_bps=slots["rate_bps"], uncovered=slots["uncovered_devices"], device_bits=device_bits)
        if self.scenario.bounds:
            bound_bps = np.where(slots["rate_bound_bps"] > 0, slots["rate_bound_bps"], np.nan)
            gap = np.nan_to_num(1 - slots["rate_best_bps"] / bound_bps)
            self._widest_gap = float(gap.max(initial=self._widest_gap))
            rated = (bound_bps > 0) | ~live(slots)
            self.count(rated=rated, ratio=slots["rate_bps"] / bound_bps, unproven=gap > 0)

    def values(self) -> Values:
        bounded, bits = self.scenario.bounds, np.atleast_1d(self.total["device_bits"])
        return {
            "rate_bps": self.ratio("rate_bps", "slots"),
            "rate_ratio": self.ratio("ratio", "rated"),
            "unproven_slots": int(self.total["unproven"]) if bounded else None,
            "proven_gap": self._widest_gap if bounded else None,
            "fairness": ratio(bits.sum() ** 2, len(bits) * (bits**2).sum()),
            "uncovered_devices": self.ratio("uncovered", "slots"),
            "energy_wpt_j": self.ratio("spent_j", "live"),
        }

    def describe(self, values: Values) -> dict[str, str]:
        rows = {"Computation rate": f"{amount(values['rate_bps'], 'Mbit/s', 1e-6)}, weighted"}
        if values["rate_ratio"] is not None:
            rows["Rate ratio"] = f"{values['rate_ratio']:.6f} of the best binary decision"
        if values["unproven_slots"]:
            rows["Unproven optimum"] = (
                f"the node budget ended the search in {values['unproven_slots']:,} slots; "
                f"the proven gap is at most {100 * self._widest_gap:.2g} %"
            )
        rows["Fairness"] = f"{amount(values['fairness'], '')} (Jain's index over the devices' bits)"
        if values["uncovered_devices"]:
            rows["Uncovered"] = f"{values['uncovered_devices']:.3g} devices per slot"
        return rows
