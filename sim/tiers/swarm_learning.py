"""The swarm's learning curve where nothing waits."""

import numpy as np

from sim.control.swarm import Outcome, SwarmObservation
from sim.results.metrics import Values, ratio
from sim.results.swarm import energy_gap


def batch_metrics(seen: SwarmObservation, outcome: Outcome) -> Values:
    """Three of a run's metrics, for a batch of slots. No learner sees the optimum that the gap is measured from."""
    from sim.optimum.split import best_split  # numba is slow to import

    energy_j, late = np.asarray(outcome.energy_weighted_j), np.asarray(outcome.violated)
    bound_j = np.array(
        [best_split(seen, task_bits, seen.latency_limit_s).bound_j for task_bits in seen.task_bits]
    )
    meetable = bound_j > 0
    met = meetable & ~late
    return {
        "energy_weighted_j": float(energy_j.mean()),
        "energy_gap": energy_gap(energy_j[met].sum(), bound_j[met].sum(), met.sum(), meetable.sum()),
        "violation_rate": ratio(late.sum(), int(np.count_nonzero(outcome.task_bits))),
    }
