"""The planner's dynamic programming, against enumeration."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.optimum.flight_plan import FlightPlanner, Grid, Prospect
from sim.optimum.grid_path import cheapest_path
from sim.physics.flight import flight_power_w
from sim.scenario import load
from tests.flights import field

seeded = settings(max_examples=15, derandomize=True, deadline=None)


class Hills(Prospect):
    """A cost with many local minima, for each UAV on its own."""

    def __init__(self, rng):
        self.waves, self.phases = rng.normal(0, 0.5, (3, 4)), rng.uniform(0, 7, 4)

    def height(self, points_m):
        return np.sin(points_m @ self.waves + self.phases).sum(-1)

    def estimate(self, fleet_m, uav, points_m):
        return self.height(points_m) + self.height(np.delete(fleet_m, uav, axis=0)).sum()


def planner_for(seed, slots, cost_per_j=0.0, **uavs):
    scenario, rng = load(field(**uavs), {"area_m": [[0, 10], [-5, 5]]}), np.random.default_rng(seed)
    planner = FlightPlanner(
        [Hills(rng) for _ in range(slots)], scenario.flight, scenario.uavs.rotor, cost_per_j
    )
    return planner, np.tile(scenario.flight.home_m, (slots + 1, 1, 1))


def cost_of(planner, paths_m):
    """Of one UAV's paths (..., slots + 1, 3), in slots of 2 s."""
    speed = np.linalg.norm(np.diff(paths_m, axis=-2), axis=-1) / 2
    ground = sum(hills.height(paths_m[..., slot, :]) for slot, hills in enumerate(planner.future))
    cost = ground + planner.cost_per_j * 2 * flight_power_w(speed, planner.rotor).sum(-1)
    return np.where(speed.max(-1) <= planner.limits.max_speed_m_per_s[0] + 1e-6, cost, np.inf)


@seeded
@given(st.integers(0, 999))
def test_the_cheapest_path_equals_enumeration_when_moves_differ_by_direction(seed):
    rng = np.random.default_rng(seed)
    points, moves = rng.random((4, 3, 2)), rng.choice([0.1, 0.5, 0.9, np.inf], (3, 5, 3))
    moves[:, 2, 1] = 1.0

    def cost(path):
        shifts = np.diff(path, axis=0) + np.array([2, 1])
        return points[range(4), *np.transpose(path)].sum() + moves[range(3), *shifts.T].sum()

    assert cost(cheapest_path(points, moves)) == pytest.approx(
        min(map(cost, product(np.ndindex(3, 2), repeat=4)))
    )


@seeded
@given(st.integers(0, 999), st.sampled_from([0.0, 0.02]), st.booleans())
def test_on_a_tiny_grid_the_planner_equals_enumeration(seed, cost_per_j, return_home):
    planner, hover_m = planner_for(seed, 4, cost_per_j, return_home=return_home)
    points_m = [[x, y, 3.0] for x in (0, 5, 10) for y in (-5, 0, 5)]
    home = [[0, 0, 3.0]]
    paths_m = np.array(list(product(home, points_m, points_m, points_m, home if return_home else points_m)))
    planned_m = planner.through_grid(hover_m, 0, Grid(5.0, np.array([2, 2, 0])))
    assert cost_of(planner, planned_m[:, 0]) == pytest.approx(cost_of(planner, paths_m).min())


@seeded
@given(st.integers(0, 999), st.floats(0.05, 3), st.integers(1, 6))
def test_a_plan_keeps_to_every_limit_and_never_costs_more(seed, speed, slots):
    limits = {
        "max_speed_m_per_s": speed,
        "altitude_range_m": [2, 4],
        "min_separation_m": 3,
        "return_home": True,
    }
    planner, hover_m = planner_for(seed, slots, positions_m=[[0, 0, 3], [4, 0, 3]], **limits)
    plan_m = planner.improved(hover_m)
    assert (
        sum(cost_of(planner, plan_m.swapaxes(0, 1))) <= sum(cost_of(planner, hover_m.swapaxes(0, 1))) + 1e-9
    )
    assert (plan_m >= [0, -5, 2]).all() and (plan_m <= [10, 5, 4]).all()
    assert np.linalg.norm(plan_m[:, 0] - plan_m[:, 1], axis=1).min() >= 3 - 1e-6
    assert (plan_m[[0, -1]] == hover_m[0]).all()
