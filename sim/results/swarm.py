"""The swarm's metrics."""

from array import array
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from sim.arrays import Columns, Tables
from sim.engine import SlotRecord
from sim.physics.swarm import per_bit
from sim.results.metrics import Histogram, Meter, Metric, Values, amount, live, percent, ratio
from sim.scenario import Scenario

ENERGY, LATENCY = "Energy and violations", "Latency and losses"
GAP_COVERAGE = 0.95
"""A controller that skips more of the hard slots than this allows would look better than it is."""
LINK_SHARE_THAT_MATTERS = 1e-3
PERCENTILES = (50, 95, 99)
QUEUEING = {
    "none": "none: every piece has a CPU and a link to itself, as in the swarm paper",
    "fifo": "fifo: pieces wait for links and CPUs",
    "shared": "shared: pieces wait for links, and share CPUs",
}


def energy_gap(energy_j: float, bound_j: float, met: float, meetable: float) -> float | None:
    """From the sums over the slots that met the limit, their number, and the number that could have met it."""
    return ratio(energy_j - bound_j, bound_j) if bound_j > 0 and met >= GAP_COVERAGE * meetable else None


class SwarmMeter(Meter):
    declared: ClassVar = {
        "energy_weighted_j": Metric(
            "Weighted energy", "The swarm paper's objective (eq. 13). It is not energy spent",
            "J/slot", 1, "lower", ENERGY, beside=("violation_rate",), role="objective",
            caveat="Weighted energy is the swarm paper's objective (its equation 13), not joules spent.",
        ),
        "energy_total_j": Metric(
            "Energy spent", "The joules spent on computing and sending",
            "J/slot", 1, "lower", ENERGY, beside=("violation_rate",),
        ),
        "energy_gap": Metric(
            "Above the optimum, at most",
            "The weighted energy over its proven lower bound, less 1, in the slots that met the limit. It is "
            "undefined when those are under 95 % of the feasible slots",
            "%", 100, "lower", ENERGY, beside=("violation_rate",), role="gap",
        ),
        "link_energy_share": Metric(
            "Links' part of the weighted energy", "The part of the weighted energy that the bound leaves out",
            "%", 100, maximum=1,
        ),
        "violation_rate": Metric(
            "Violations", "`violations` over `slots_judged`",
            "% of slots", 100, "lower", ENERGY, maximum=1, role="misses",
        ),
        "violations": Metric(
            "Violations", "Slots that were over the limit, lost bits, or began with no UAV up", "slots", 1, "lower"
        ),
        "slots_judged": Metric("Slots judged", "Slots that had tasks, or began with no UAV up", "slots"),
        "latency_s": Metric(
            "Latency", "The mean over slots of each slot's mean latency, which covers its completed bits",
            "s", 1, "lower", LATENCY, beside=("lost_share",), caveat="Latency covers completed bits only.",
        ),
        "latency_p50_s": Metric("Median of slots' means", "The median of the slots' mean latencies", "s", 1, "lower"),
        "latency_p95_s": Metric("95th percentile of slots' means", "Their 95th percentile", "s", 1, "lower"),
        "latency_p99_s": Metric("99th percentile of slots' means", "Their 99th percentile", "s", 1, "lower", LATENCY),
        "piece_latency_p99_s": Metric(
            "99th percentile of bits", "The latency that 99 % of the completed bits kept within, to 0.5 %",
            "s", 1, "lower", LATENCY, digits=3,
        ),
        "lost_share": Metric("Lost bits", "Lost bits over created bits", "%", 100, "lower", LATENCY, maximum=1),
        "unavoidable_violations": Metric(
            "Unavoidable violations",
            "Violations that no split of that slot could have prevented, even with no backlog: by the proof that "
            "`check` uses, or since a UAV was down",
            "slots", group=LATENCY,
        ),
        "upload_latency_s": Metric(
            "Latency of uploads", "Beside cells, the mean time from the end of a bit's upload to its result",
            "s", 1, "lower",
        ),
        "upload_share": Metric("Uploaded", "The share of the swarm's bits that cells supplied", "%", 100, maximum=1),
        "pending_bits": Metric("Pending", "The last slot's uploads, which no slot follows to compute", "Mbit", 1e-6),
    }  # fmt: skip

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._slot_latencies_s, self._bit_latencies_s = array("d"), Histogram()
        self._pending_bits: float | None = None
        self._queued_bound = None
        if scenario.bounds and scenario.queueing != "none":
            from sim.optimum.queued_bound import QueuedBound  # numba is slow to import

            self._queued_bound = QueuedBound.of(scenario)

    def add(self, tables: Tables, records: Sequence[SlotRecord]) -> None:
        self._add_pieces(tables["pieces"])
        slots, uavs = self.measured(tables["slots"]), self.measured(tables["uavs"])
        judged, latency_s = (slots["task_bits"] > 0) | slots["violated"], slots["latency_s"]
        self._slot_latencies_s.extend(latency_s[~np.isnan(latency_s)].tolist())
        links_j = (uavs["load_bits"] * uavs["link_j"]).reshape(-1, self.scenario.uavs.count).sum(axis=1)
        summed = ("energy_weighted_j", "energy_total_j", "latency_s", "violated", "lost_bits", "task_bits")
        self.count(**{name: slots[name] for name in summed})
        self.count(live=live(slots), judged=judged, unavoidable=slots["violated"] & ~slots["feasible"])
        self.count(weighted_link_j=per_bit(links_j, slots["task_bits"], 0.0))
        met = judged & ~slots["violated"]
        if "energy_bound_j" in slots:
            met &= ~np.isnan(slots["energy_bound_j"])
            self.count(met_bound_j=met * slots["energy_bound_j"])
        self.count(met=met, meetable=judged & slots["feasible"], met_j=met * slots["energy_weighted_j"])
        if self._queued_bound:
            counted = set(slots["slot"][met].tolist())
            for record in records:
                swarm = record.tiers["swarm"]
                self._queued_bound.add(swarm.reach, swarm.split_bits, swarm.alive, record.slot in counted)
        if "upload_latency_s" in slots:
            self._pending_bits = float(tables["slots"]["uploaded_bits"][-1])
            self.count(upload_delay=slots["upload_latency_s"] * slots["upload_done_bits"])
            self.count(upload_done_bits=slots["upload_done_bits"], upload_bits=slots["upload_task_bits"])

    def _add_pieces(self, pieces: Columns) -> None:
        # A piece of the warm-up that ends after it counts among the completed bits, and so do its joules.
        warmup = self.scenario.warmup_slots
        ends_later = np.fmax(pieces["finished_s"], pieces["lost_s"]) > warmup * self.scenario.slot_s
        self.count(spent_j=pieces["energy_j"] * ends_later)
        done = ~np.isnan(pieces["finished_s"]) & (pieces["slot"] >= warmup)
        self._bit_latencies_s.add((pieces["finished_s"] - pieces["created_s"])[done], pieces["bits"][done])

    def values(self) -> Values:
        total, latencies_s = self.total, np.array(self._slot_latencies_s)
        percentiles = np.percentile(latencies_s, PERCENTILES).tolist() if len(latencies_s) else [None] * 3
        bound_j = self._queued_bound.total_j() if self._queued_bound else total["met_bound_j"]
        found = {
            "energy_weighted_j": self.ratio("energy_weighted_j", "live"),
            "energy_total_j": self.ratio("energy_total_j", "live"),
            "energy_gap": energy_gap(total["met_j"], bound_j, total["met"], total["meetable"]),
            "link_energy_share": self.ratio("weighted_link_j", "energy_weighted_j"),
            "violation_rate": self.ratio("violated", "judged"),
            "violations": int(total["violated"]),
            "slots_judged": int(total["judged"]),
            "latency_s": ratio(total["latency_s"], len(latencies_s)),
            **{f"latency_p{rank}_s": value for rank, value in zip(PERCENTILES, percentiles, strict=True)},
            "piece_latency_p99_s": self._bit_latencies_s.quantile(0.99),
            "lost_share": self.ratio("lost_bits", "task_bits"),
            "unavoidable_violations": int(total["unavoidable"]),
        }
        if self._pending_bits is None:
            return found
        return found | {
            "upload_latency_s": self.ratio("upload_delay", "upload_done_bits"),
            "upload_share": self.ratio("upload_bits", "task_bits"),
            "pending_bits": self._pending_bits,
        }

    def settings(self) -> dict[str, Any]:
        return {"queueing": self.scenario.queueing, "latency_limit_s": self.scenario.tasks.limit_s}

    def notes(self) -> list[str]:
        if (values := self.values())["energy_gap"] is None:
            return []
        notes = []
        if (link_share := values["link_energy_share"] or 0) >= LINK_SHARE_THAT_MATTERS:
            notes.append(
                f"The bound on energy is loose here. It leaves out sending, which is {percent(link_share)} of this "
                "run's weighted energy, so the true gap to the optimum may be much smaller."
            )
        if self.scenario.queueing == "shared":
            notes.append(
                "The bound on energy is loose where CPUs are shared. It allows for any order of work, and sharing "
                "is a slow one, so the true gap to the optimum may be much smaller."
            )
        return notes

    def describe(self, values: Values) -> dict[str, str]:
        def shown(name: str) -> str:
            metric = self.declared[name]
            return amount(values[name], metric.unit.removesuffix("/slot"), metric.scale)

        if values["energy_gap"] is not None:
            gap = f"at most {percent(values['energy_gap'], 2)} above the least weighted energy"
        elif not self.scenario.bounds:
            gap = "none: it needs bounds = true"
        else:
            gap = "none: it needs the limit met in 95 % of the feasible slots, and in at least one"
        rows = {
            "Weighted energy": f"{shown('energy_weighted_j')} per slot (the paper's objective, not energy spent)",
            "Energy spent": f"{shown('energy_total_j')} per slot on computing and sending",
            "Latency": f"{shown('latency_s')} mean, limit {self.scenario.tasks.limit_s:g} s; "
            f"{percent(values['lost_share'])} of bits lost",
            "99th percentile": f"{shown('latency_p99_s')} of slots' means, {shown('piece_latency_p99_s')} of bits",
            "Violations": f"{values['violations']:,} of {values['slots_judged']:,} slots, "
            f"{values['unavoidable_violations']:,} unavoidable",
            "Queueing": QUEUEING[self.scenario.queueing],
            "Gap to optimum": gap,
        }
        if "upload_share" in values:
            rows["Uploads"] = (
                f"{percent(values['upload_share'])} of the swarm's bits; {shown('upload_latency_s')} from upload to "
                f"result; {shown('pending_bits')} pending"
            )
        return rows
