"""The users tier: ground users have tasks, and a controller decides where and how each one runs."""

from collections.abc import Sequence

import numpy as np

from sim.control.users import UsersController, UsersObservation, checked_users
from sim.control.users_view import UsersView
from sim.controllers.users.lc import Local
from sim.engine.users import UsersProcesses
from sim.engine.users_batch import UsersBatch
from sim.engine.users_columns import users_columns, users_outcomes
from sim.physics.users import is_past, least_latency_s
from sim.results.metrics import amount, percent
from sim.results.users import UsersMeter
from sim.scenario import Scenario
from sim.tiers.tier import Diagnosis, Sample, Tier


def _bounds(observations: Sequence[UsersObservation], scenario: Scenario) -> dict[str, float]:
    if scenario.queueing != "none":
        return {}
    from sim.optimum.offloading import best_allocation  # numba is slow to import

    return {"cost_bound_s": sum((best_allocation(seen).bound_s for seen in observations), 0.0)}


def _diagnose(sample: Sample) -> Diagnosis:
    scenario, slots = sample.scenario, [seen for observations in sample.observations for seen in observations]
    assert scenario.users
    first, users = f"in the first {len(sample.observations):,} slots", scenario.users
    if not slots:
        return Diagnosis(
            {"Users": f"{users.count:,}, with no task {first}"}, [f"The users have no task {first}."]
        )
    # The sample may drain batteries that a controller would spare, and that says nothing about the world.
    slots = [seen for seen in slots if (seen.alive >= slots[0].alive).all()]
    created = [record.tiers["users"].new for record in sample.records]
    least_s = np.concatenate([least_latency_s(seen) for seen in slots])
    hopeless = is_past(least_s, np.concatenate([seen.deadline_s for seen in slots])).mean()
    unheard = np.concatenate([~seen.gain.any(axis=1) for seen in slots]).mean()
    length_s = len(sample.observations) * scenario.slot_s
    per_s = sum(len(new.user) for new in created) / length_s
    load = sum(new.cycles.sum() for new in created) / length_s / (users.cpu_hz.sum() + users.server_hz.sum())
    facts = {
        "Users": f"{users.count:,}, with {per_s:,.4g} tasks a second, which need "
        f"{percent(load)} of all CPUs; no node is in range for {percent(unheard)} of them",
        "Deadlines": f"a task with every node to itself would take at least {amount(least_s.mean(), 's')}; "
        f"{percent(hopeless)} cannot be met",
    }
    warnings = []
    if hopeless > 0.5:
        warnings.append(
            f"No decision can meet the deadline of {percent(hopeless)} of the users' tasks {first}. Raise "
            "users.tasks.deadline_s, or make tasks smaller. A task also waits for the next slot's start."
        )
    if unheard == 1:
        warnings.append(
            f"No user has a UAV or a station in range {first}. Raise users.range_m, or move them nearer."
        )
    if load > 1 and scenario.queueing != "none":
        warnings.append(
            f"The users' tasks need {load:.3g} times the cycles that all CPUs have, so queues will grow without end. "
            "Add UAVs or stations, or make tasks fewer or smaller."
        )
    return Diagnosis(facts, warnings)


USERS = Tier(
    name="users",
    needs="[users]",
    is_in=lambda scenario: scenario.users is not None,
    controller=UsersController,
    default_controller="greedy",
    check=checked_users,
    processes=UsersProcesses,
    columns=users_columns,
    outcomes=users_outcomes,
    meter=UsersMeter,
    view=UsersView,
    work_outlasts_slot=True,
    bounds=_bounds,
    batch=UsersBatch,
    diagnose=_diagnose,
    stand_in=Local().decide,
)
