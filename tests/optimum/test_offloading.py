from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.optimum.offloading import best_allocation, best_completion, cheapest_at_prices
from sim.physics.users import Allocation, node_total, task_costs, within_capacity
from tests.optimum.slots import VALUES, enumerated_cost_s, random_slot, scipy_cost_s


@pytest.mark.parametrize(
    ("tasks", "changes"),
    [
        (6, {"deadline_s": 9.0}),
        (5, {"deadline_s": 9.0, "divisible": False, "uav_s_per_j": 0.1}),
        (3, {"deadline_s": 9.0, "user_s_per_j": 0.0}),
        (3, {"deadline_s": 9.0, "user_s_per_j": 40.0, "divisible": False}),
        (2, {"deadline_s": 9.0, "relay_mbps": 50.0, "server_hz": np.array([1e9, 5e10]), "side_m": 900.0}),
        (3, {"deadline_s": 0.16}),
    ],
    ids=["divisible", "whole", "free energy", "lower powers", "relaying", "deadlines"],
)
def test_the_optimum_equals_enumeration_with_scipy(tasks, changes):
    slot = random_slot(3, tasks, 2, **changes)
    expected = enumerated_cost_s(slot, deadlines_bind=changes["deadline_s"] < 1)
    found = best_allocation(slot)
    assert task_costs(slot, found.allocation).cost_s.sum() == pytest.approx(expected, rel=1e-6)
    assert found.bound_s == pytest.approx(expected, rel=1e-6)
    if "relay_mbps" in changes:
        assert (found.allocation.access != found.allocation.server).any()
    if changes.get("user_s_per_j"):
        assert found.allocation.power_w.min() < 0.05
    if changes["deadline_s"] < 1:
        assert np.isclose(task_costs(slot, found.allocation).latency_s, 0.16).any()


@pytest.mark.parametrize(
    "names", [names for count in range(5) for names in combinations(VALUES, count)], ids=str
)
def test_what_is_not_pinned_gets_the_values_that_scipy_finds(names):
    slot = random_slot(5, 2, 2, side_m=300.0, deadline_s=0.3, relay_mbps=20.0, user_s_per_j=8.0, late_s=3.0)
    slot = replace(slot, weight=np.array([1.0, 2.0]), waited_s=np.array([0.05, 0.0]), uav_s_per_j=0.02)
    access, server = np.array([0, 0]), np.array([0, 1])
    values = dict(
        zip(VALUES, np.array([[0.8, 0.7], [9e8, 8e8], [0.02, 0.09], [0.4, 0.5], [0.3, 0.6]]), strict=True)
    )
    pinned = {name: values[name] for name in names}
    given = Allocation(server, access, *(pinned.get(name, np.full(2, np.nan)) for name in VALUES))
    found = best_completion(slot, given).allocation

    choices = product([True, False], repeat=2)
    expected = min(scipy_cost_s(slot, [0, 1], access, server, in_time, pinned) for in_time in choices)
    assert task_costs(slot, found).cost_s.sum() == pytest.approx(expected, rel=1e-6)
    for name in set(names) - {"cpu_hz"}:
        assert getattr(found, name) == pytest.approx(pinned[name])


@st.composite
def slots(draw):
    seed, tasks, nodes = draw(st.integers(0, 10**6)), draw(st.integers(1, 12)), draw(st.integers(1, 3))
    slot = random_slot(
        seed,
        tasks,
        nodes,
        deadline_s=draw(st.sampled_from([1e-3, 0.2, 0.4, np.inf])),
        relay_mbps=draw(st.sampled_from([None, 5.0, 500.0])),
        user_s_per_j=draw(st.sampled_from([0.0, 1.0, 1000.0])),
        uav_s_per_j=draw(st.sampled_from([0.0, 0.1, 1000.0])),
        late_s=draw(st.sampled_from([0.0, 1.0, 100.0])),
        divisible=draw(st.booleans()),
        drop_late=draw(st.booleans()),
    )
    rng = np.random.default_rng(seed)
    return replace(
        slot,
        gain=slot.gain * (rng.random((tasks, nodes)) < draw(st.sampled_from([0.0, 0.6, 1.0, 1.0]))),
        weight=rng.uniform(0.2, 3, tasks),
        waited_s=rng.uniform(0, 0.1, tasks),
        server_hz=10 ** rng.uniform(9, 11, nodes),
    )


def random_routes(slot, rng):
    tasks, nodes = slot.gain.shape
    access = (rng.random((tasks, nodes + 1)) * np.c_[np.full(tasks, 0.3), slot.gain > 0]).argmax(1) - 1
    server = (rng.random((tasks, nodes)) * np.isfinite(slot.relay_s_per_bit[access])).argmax(1)
    return np.where(access < 0, -1, server), access


@given(slots())
def test_no_allocation_beats_the_bound_and_the_optimum_is_allowed(slot):
    (best, cost_s, bound_s, _), rng = best_allocation(slot), np.random.default_rng(0)
    assert 0 < bound_s <= cost_s < np.inf
    assert len(slot.bits) > 8 or cost_s == pytest.approx(bound_s, rel=1e-6)
    assert (best.cpu_hz <= slot.max_cpu_hz).all() and (best.power_w <= slot.max_power_w).all()
    assert node_total(best.access, best.airtime_share).max() <= 1 + 1e-12
    assert node_total(best.server, best.cpu_share).max() <= 1 + 1e-12
    assert slot.divisible or np.isin(best.offloaded, [0, 1]).all()

    # The hardest rivals are the optimum's neighbours, and other routes with their own best values.
    most = np.array([slot.weight**0, slot.max_cpu_hz, slot.max_power_w, slot.weight**0, slot.weight**0])
    noise = rng.normal(size=(5, 300, len(slot.bits))) * np.geomspace(1e-5, 1, 300)[:, None]
    noise[0] *= slot.divisible
    values = np.minimum(np.array(best[2:])[:, None] * np.exp(noise), most[:, None])
    values[1] += 1e-9
    routes = np.broadcast_arrays(best.server, best.access, values[0])[:2]
    batch = replace(slot, gain=np.broadcast_to(slot.gain, (300, *slot.gain.shape)))
    rivals_s = list(task_costs(batch, within_capacity(Allocation(*routes, *values))).cost_s.sum(-1))
    for _ in range(3):
        server, access = random_routes(slot, rng)
        open_values = np.where(server < 0, 0.0, np.nan)
        offloaded = open_values if slot.divisible else (server >= 0) * 1.0
        pinned = Allocation(server, access, offloaded, slot.bits * np.nan, *[open_values] * 3)
        rivals_s.append(task_costs(slot, best_completion(slot, pinned).allocation).cost_s.sum())
    assert min(rivals_s) >= bound_s * (1 - 1e-9)


def test_values_are_found_for_a_whole_task_whose_unused_clock_is_pinned_at_zero():
    slot = random_slot(2, 3, 2, deadline_s=0.12, user_s_per_j=0.0, uav_s_per_j=0.2, divisible=False)
    node, unknown = np.array([0, 0, 1]), np.full(3, np.nan)
    found = best_completion(slot, Allocation(node, node, np.ones(3), np.zeros(3), unknown, unknown, unknown))
    choices = product([True, False], repeat=3)
    assert found.cost_s == pytest.approx(
        min(scipy_cost_s(slot, range(3), node, node, one) for one in choices)
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_right_tasks_are_late_when_not_all_can_be_in_time(seed):
    slot = random_slot(seed, 3, 1, side_m=150.0, deadline_s=0.17, late_s=100.0, divisible=False)
    found = best_allocation(slot)
    assert (found.cost_s, found.bound_s) == pytest.approx((enumerated_cost_s(slot, True),) * 2, rel=1e-6)


def test_any_prices_give_a_bound_and_the_fitted_ones_a_close_one():
    slot = random_slot(1, 30, 3)
    found = best_allocation(slot)
    bounds_s = [
        cheapest_at_prices(slot, k * found.prices).sum() - k * found.prices.sum() for k in (0, 0.5, 2, 1)
    ]
    assert max(bounds_s) == bounds_s[-1] <= found.cost_s < 1.005 * bounds_s[-1]


def test_tasks_that_are_all_alike_are_spread_over_nodes_that_are_all_alike():
    slot = random_slot(0, 30, 3, side_m=0.0, bits=np.full(30, 1e6), cycles=np.full(30, 5e8))
    assert np.bincount(best_allocation(slot).allocation.server).tolist() == [10, 10, 10]


def test_a_user_out_of_range_computes_at_the_clock_that_balances_time_and_energy():
    slot = random_slot(0, 1, 1, gain=np.zeros((1, 1)), deadline_s=9.0)
    found = best_allocation(slot)
    assert found.allocation.server == [-1]
    assert found.allocation.cpu_hz == pytest.approx((2 * 1e-27) ** (-1 / 3))


def test_a_task_that_will_be_dropped_spends_nothing():
    slot = random_slot(0, 4, 2, deadline_s=1e-3, drop_late=True)
    assert best_allocation(slot).cost_s == pytest.approx(4 * 1.001)
