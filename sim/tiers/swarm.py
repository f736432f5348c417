"""The swarm tier: UAVs split their tasks among the UAVs in range."""

from collections.abc import Sequence

from sim.control.swarm import SwarmController, SwarmObservation, checked_split
from sim.control.swarm_view import SwarmView
from sim.controllers.swarm.urm import Urm
from sim.engine.swarm import SwarmProcesses
from sim.engine.swarm_batch import SwarmBatch
from sim.engine.swarm_columns import swarm_columns, swarm_outcomes
from sim.results.swarm import SwarmMeter
from sim.scenario import Scenario
from sim.tiers.swarm_diagnosis import diagnose_swarm
from sim.tiers.swarm_learning import batch_metrics
from sim.tiers.tier import Tier


def _bounds(observations: Sequence[SwarmObservation], scenario: Scenario) -> dict[str, float]:
    if scenario.queueing != "none":
        return {}
    from sim.optimum.split import best_split  # numba is slow to import

    (seen,) = observations
    return {"energy_bound_j": best_split(seen, seen.task_bits, seen.latency_limit_s).bound_j}


SWARM = Tier(
    name="swarm",
    needs="[links]",
    is_in=lambda scenario: scenario.spec.tasks is not None,
    controller=SwarmController,
    default_controller="urm",
    check=checked_split,
    processes=SwarmProcesses,
    columns=swarm_columns,
    outcomes=swarm_outcomes,
    meter=SwarmMeter,
    view=SwarmView,
    work_outlasts_slot=True,
    bounds=_bounds,
    batch=SwarmBatch,
    batch_metrics=batch_metrics,
    diagnose=diagnose_swarm,
    stand_in=Urm().decide,
)
