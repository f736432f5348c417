"""The definitions that results of format 1 lack. They describe that format, and so never change."""

from dataclasses import replace

from sim.analysis.reading.definitions import Definition

_LATE, _LOST = ("violation_rate",), ("lost_share",)
_WEIGHTED = "Weighted energy is the swarm paper's objective (its equation 13), not joules spent."
_DEAD = "Format 1 counts a slot with no live UAV as 0 J, and not as a violation."
_DRAIN = "Format 1 counts work that ended after the run as completed."
_BINARY = "The optimum is the best binary decision."
_PER_BIT = "Energy per bit covers computing, sending and WPT, not flight."

_GROUPS = {
    "Energy and violations": {
        "energy_weighted_j": Definition("Weighted energy", "J/slot", 1, "lower", beside=_LATE, caveat=_WEIGHTED),
        "energy_total_j": Definition("Energy spent", "J/slot", 1, "lower", beside=_LATE, caveat=_DEAD),
        "energy_gap": Definition("Above the optimum, at most", "%", 100, "lower", beside=_LATE),
        "violation_rate": Definition("Violations", "% of slots", 100, "lower", maximum=1),
    },
    "Latency and losses": {
        "latency_s": Definition("Latency", "s", 1, "lower", beside=_LOST, caveat="Latency covers completed bits only."),
        "latency_p95_s": Definition("95th percentile of slots' means", "s", 1, "lower", beside=_LOST),
        "lost_share": Definition("Lost bits", "%", 100, "lower", maximum=1),
        "unavoidable_violations": Definition("Unavoidable violations", "slots"),
    },
    "Computation rate": {
        "rate_bps": Definition("Computation rate", "Mbit/s", 1e-6, "higher", caveat="The rate is weighted."),
        "rate_ratio": Definition("Share of the optimum", "%", 100, "higher", digits=6, caveat=_BINARY),
        "fairness": Definition("Fairness", better="higher", maximum=1),
        "uncovered_devices": Definition("Uncovered devices"),
    },
    "The whole system": {
        "completed_bps": Definition("Completed", "Mbit/s", 1e-6, "higher", caveat=_DRAIN),
        "joules_per_bit": Definition("Energy per bit", "J/Mbit", 1e6, "lower", beside=_LATE, caveat=_PER_BIT),
        "energy_wpt_j": Definition("WPT energy", "J/slot"),
        "energy_flight_j": Definition("Flight energy", "J/slot"),
    },
}  # fmt: skip


_ROLES = {
    "energy_weighted_j": "objective",
    "violation_rate": "misses",
    "energy_gap": "gap",
    "rate_bps": "objective",
    "rate_ratio": "gap",
}

DEFINITIONS = {
    name: replace(definition, group=title, role=_ROLES.get(name))
    for title, definitions in _GROUPS.items()
    for name, definition in definitions.items()
}
