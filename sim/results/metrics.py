"""A run's metrics, gathered a block of slots at a time. docs/results.md defines them."""

from array import array
from collections import defaultdict
from typing import Any

import numpy as np

from sim.arrays import Columns
from sim.scenario import Scenario

GAP_COVERAGE = 0.95
"""A controller that skips more of the hard slots than this allows would look better than it is."""

Values = dict[str, float | None]


class Metrics:
    """Totals are added in slot order, so they do not depend on where the blocks were cut."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._total: defaultdict[str, Any] = defaultdict(float)
        self._latencies_s = array("d")
        self._widest_gap = self._pending_bits = 0.0

    def add(self, tables: dict[str, Columns]) -> None:
        counted = tables["slots"]["slot"] >= self._scenario.warmup_slots
        if not counted.any():
            return
        slots = {name: values[counted] for name, values in tables["slots"].items()}
        terms = slots | {"slots": np.ones(counted.sum())}
        if self._scenario.links:
            terms |= self._swarm_terms(slots)
        if self._scenario.devices:
            terms |= self._cell_terms(slots)
            terms["device_bits"] = tables["devices"]["bits"].reshape(len(counted), -1)[counted]
        for name, values in terms.items():
            running = np.where(np.isnan(values), 0.0, values)
            running[0] += self._total[name]
            self._total[name] = running.cumsum(axis=0)[-1].copy()

    def values(self) -> Values:
        scenario, total = self._scenario, self._total
        found: Values = {}
        if scenario.links:
            found |= self._swarm_values()
        if scenario.devices:
            found |= self._cell_values()
        spent_j = total["energy_total_j"] + total["energy_wpt_j"]
        found["completed_bps"] = _ratio(total["completed_bits"], total["slots"] * scenario.slot_s)
        found["joules_per_bit"] = _ratio(spent_j, total["completed_bits"])
        if scenario.changing:
            found["energy_flight_j"] = self._mean("energy_flight_j")
            found["joules_per_bit_with_flight"] = _ratio(
                spent_j + total["energy_flight_j"], total["completed_bits"]
            )
        if scenario.links and scenario.devices:
            found["upload_latency_s"] = _ratio(total["upload_delay"], total["upload_done_bits"])
            found["upload_share"] = _ratio(total["upload_task_bits"], total["task_bits"])
            found["pending_bits"] = self._pending_bits
        return found

    def _swarm_terms(self, slots: Columns) -> Columns:
        judged, latency_s = slots["task_bits"] > 0, slots["latency_s"]
        self._latencies_s.extend(latency_s[~np.isnan(latency_s)].tolist())
        terms = {"judged": judged, "unavoidable": slots["violated"] & ~slots["feasible"]}
        if "energy_bound_j" in slots:
            met = judged & ~slots["violated"] & ~np.isnan(slots["energy_bound_j"])
            terms |= {"met": met, "meetable": judged & slots["feasible"]}
            terms |= {"met_j": met * slots["energy_weighted_j"], "met_bound_j": met * slots["energy_bound_j"]}
        if "upload_latency_s" in slots:
            terms["upload_delay"] = slots["upload_latency_s"] * slots["upload_done_bits"]
        return terms

    def _swarm_values(self) -> Values:
        total, latencies_s = self._total, np.array(self._latencies_s)
        percentiles = np.percentile(latencies_s, [50, 95, 99]).tolist() if len(latencies_s) else [None] * 3
        return {
            "energy_weighted_j": self._mean("energy_weighted_j"),
            "energy_total_j": self._mean("energy_total_j"),
            "latency_s": _ratio(total["latency_s"], len(latencies_s)),
            **dict(zip(("latency_p50_s", "latency_p95_s", "latency_p99_s"), percentiles, strict=True)),
            "violations": int(total["violated"]),
            "violation_rate": _ratio(total["violated"], total["judged"]),
            "slots_judged": int(total["judged"]),
            "unavoidable_violations": int(total["unavoidable"]),
            "lost_share": _ratio(total["lost_bits"], total["task_bits"]),
            "energy_gap": energy_gap(total["met_j"], total["met_bound_j"], total["met"], total["meetable"]),
        }

    def _cell_terms(self, slots: Columns) -> Columns:
        self._pending_bits = float(slots["uploaded_bits"][-1])
        if "rate_bound_bps" not in slots:
            return {}
        rated = slots["rate_bound_bps"] > 0
        bound = np.where(rated, slots["rate_bound_bps"], np.nan)
        gap = np.nan_to_num(1 - slots["rate_best_bps"] / bound)
        self._widest_gap = max(self._widest_gap, float(gap.max()))
        return {"rated": rated, "ratio": slots["rate_bps"] / bound, "unproven": gap > 0}

    def _cell_values(self) -> Values:
        total, bounded = self._total, self._scenario.bounds
        bits = np.atleast_1d(total["device_bits"])
        return {
            "rate_bps": self._mean("rate_bps"),
            "rate_ratio": _ratio(total["ratio"], total["rated"]),
            "unproven_slots": int(total["unproven"]) if bounded else None,
            "proven_gap": self._widest_gap if bounded else None,
            "fairness": _ratio(bits.sum() ** 2, len(bits) * (bits**2).sum()),
            "uncovered_devices": self._mean("uncovered_devices"),
            "energy_wpt_j": self._mean("energy_wpt_j"),
        }

    def _mean(self, column: str) -> float | None:
        return _ratio(self._total[column], self._total["slots"])


def energy_gap(energy_j: float, bound_j: float, met: float, meetable: float) -> float | None:
    """From the sums over the slots that met the limit, their number, and the number that could have met it."""
    return _ratio(energy_j - bound_j, bound_j) if met >= GAP_COVERAGE * meetable else None


def _ratio(total: float, count: float) -> float | None:
    return float(total / count) if count else None
