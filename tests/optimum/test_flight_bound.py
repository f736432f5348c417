"""The bound over all flights of one UAV."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.optimum.offloading import best_allocation
from sim.physics.flight import flight_power_w
from sim.scenario.user_slots import offloading, user_slots
from tests.flights import fly

SMALL = {"slots": 8, "users.count": 4}
VARIANTS = [
    {},
    {"users.cost.uav_s_per_j": 0.01, "uavs.return_home": True},
    {"uavs.altitude_range_m": [0, 300], "users.radio.fading": "rayleigh", "users.cost.uav_s_per_j": 0.002},
    {"users.tasks.divisible": False, "users.range_m": 300.0, "users.tasks.deadline_s": 0.5},
    {"users.tasks.drop_late": True, "users.tasks.deadline_s": 0.3, "warmup_fraction": 0.5},
    {"stations.positions_m": [[200, 200, 10]], "users.tasks.arrivals": {"probability": 0.4}},
    {"uavs.max_speed_m_per_s": 200.0, "users.radio": {"model": "power_law"}, "users.cost.uav_s_per_j": 1e-4},
]


def with_flight_s(run):
    """The cost that the bound is for, from the tables."""
    first, price = run.scenario.warmup_slots, run.scenario.spec.users.cost.uav_s_per_j
    return (
        run.tasks.cost_s[run.tasks.slot >= first].sum()
        + price * run.uavs.flight_j[run.uavs.slot >= first].sum()
    )


def searched_s(run, rng, tries=12):
    """The least cost that a random search finds, from a run's flight and with each slot's exact optimum."""
    scenario, flight, first = run.scenario, run.scenario.flight, run.scenario.warmup_slots
    future = list(zip(range(scenario.slots), user_slots(scenario), strict=False))
    best_s, best = np.inf, np.diff(run.path_m, axis=0) / scenario.slot_s
    for _ in range(tries):
        velocity = flight.within_speed(
            best + rng.normal(0, 4, best.shape) * (rng.random((len(best), 1, 1)) < 0.3)
        )
        at_m, cost_s = flight.home_m, 0.0
        for slot, now in future:
            to_m = flight.after_slot_m(at_m, velocity[slot], scenario.slots - 1 - slot)
            power_w = flight_power_w(np.linalg.norm(to_m - at_m) / scenario.slot_s, scenario.uavs.rotor)
            if slot >= first:
                cost_s += best_allocation(offloading(scenario, now, at_m)).cost_s
                cost_s += scenario.users.prices.uav_s_per_j * power_w * scenario.slot_s
            at_m = to_m
        if cost_s < best_s:
            best_s, best = cost_s, velocity
    return best_s


@pytest.mark.parametrize("variant", VARIANTS, ids=range(len(VARIANTS)))
@settings(max_examples=2)
@given(seed=st.integers(0, 999))
def test_no_controller_and_no_random_search_beats_the_bound(variant, seed):
    planned = fly("one_uav", "planner", SMALL | variant, seed)
    bound_s = with_flight_s(planned) / (1 + planned.metrics["flight_gap"])
    others = [
        with_flight_s(fly("one_uav", f"flight={name}", SMALL | variant | {"bounds": False}, seed))
        for name in ("follow", "hover", "random")
    ]
    assert bound_s <= with_flight_s(planned) <= others[0] * (1 + 1e-9)
    assert bound_s <= min(*others, searched_s(planned, np.random.default_rng(seed)))


def test_the_bound_is_tight_for_a_uav_that_starts_over_its_only_user():
    world = {"slots": 3, "users.motion": None, "users.count": 1, "users.positions_m": [[500, 500, 0]]}
    assert fly("one_uav", "hover", world).metrics["flight_gap"] == pytest.approx(0, abs=1e-5)


def test_the_planner_is_within_two_percent_of_the_bound():
    assert 0 < fly("one_uav", "planner", seed=7).metrics["flight_gap"] < 0.02


@pytest.mark.parametrize(
    "change",
    [
        {"queueing": "fifo"},
        {"uavs.battery_j": 1e5},
        {"uavs.positions_m": [[0, 0, 100], [9, 9, 100]]},
        {"bounds": False},
    ],
)
def test_there_is_no_gap_where_the_proof_does_not_hold(change):
    assert fly("one_uav", "hover+co", SMALL | change).metrics["flight_gap"] is None
