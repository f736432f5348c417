from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from sim.optimum.split import best_split
from sim.physics.swarm import Swarm, is_late
from tests.optimum.swarms import cvxpy_energy_j, energy_j, latency_s, least_latency_s, random_swarm

OBJECTIVES = ["weighted", "total"]
seeds = st.integers(0, 2**32)


def assert_is_split(split, swarm):
    assert (split >= 0).all() and not split[~swarm.in_range].any()
    np.testing.assert_allclose(split.sum(1), 1, rtol=1e-12)


def pair(cpu_j_per_bit, link_j_per_bit=0.0):
    """Two UAVs whose CPUs and links all do 1 Mbit/s."""
    other = 1 - np.eye(2)
    return Swarm(
        np.full(2, 1e6), np.array(cpu_j_per_bit), np.ones((2, 2), bool), other / 1e6, other * link_j_per_bit
    )


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("slack", [1.01, 1.3, 100])
@pytest.mark.parametrize("count", [1, 2, 3, 8, 21, 64])
def test_agrees_with_cvxpy(count, slack, objective):
    rng = np.random.default_rng([count, int(100 * slack)])
    for neighbours in (1, 6, 20):  # at 1, a third of the UAVs are isolated
        swarm, task = random_swarm(rng, count, neighbours=neighbours)
        limit_s = slack * least_latency_s(swarm, task)
        best, expected_j = (
            best_split(swarm, task, limit_s, objective),
            cvxpy_energy_j(swarm, task, limit_s, objective),
        )
        assert_is_split(best.split, swarm)
        assert best.feasible and latency_s(swarm, task, best.split) <= limit_s
        assert energy_j(swarm, task, best.split, objective) == pytest.approx(expected_j, rel=1e-5)
        assert best.bound_j == pytest.approx(expected_j, rel=1e-5)


def test_a_loose_limit_loads_cpus_in_inverse_proportion_to_their_energy():
    best = best_split(pair([3e-6, 1e-6]), np.array([4e6, 0]), 100.0)
    np.testing.assert_allclose(best.split, [[0.25, 0.75], [0, 1]], atol=1e-4)
    assert best.bound_j == pytest.approx(3.0)  # 1 Mbit at 3 J and 3 Mbit at 1 J each


def test_total_energy_sends_the_cheap_cpu_all_that_the_limit_allows():
    # Sending λ of 1 Mbit takes (1 − λ)² + 2λ² seconds, which is 1 at λ = 2/3.
    best = best_split(pair([3e-6, 1e-6]), np.array([1e6, 0]), 1.0, "total")
    assert best.split[0] == pytest.approx([1 / 3, 2 / 3], rel=1e-6)
    assert best.bound_j == pytest.approx(5 / 3)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_limit_out_of_reach_gets_the_least_latency_and_no_bound(objective):
    best = best_split(pair([3e-6, 1e-6]), np.array([1e6, 0]), 2 / 3 - 1e-8, objective)
    assert not best.feasible and np.isnan(best.bound_j)
    assert best.split[0] == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_slot_without_tasks_costs_nothing(objective):
    best = best_split(pair([3e-6, 1e-6], 1e-6), np.zeros(2), 1.0, objective)
    assert best.feasible and best.bound_j == 0 and (best.split == np.eye(2)).all()


@given(
    seeds,
    st.integers(1, 24),
    st.integers(0, 3),
    st.sampled_from([1, 1 + 1e-12, 1 + 1e-8, 1 + 1e-5, 1.1, 3, 1e9]),
    st.sampled_from([0, 1e-9, 1e-5]),
    st.sampled_from(OBJECTIVES),
)
def test_never_misses_a_limit_that_can_be_met(seed, count, decades, slack, link_j_per_bit, objective):
    rng = np.random.default_rng(seed)
    swarm, task = random_swarm(rng, count, link_j_per_bit)
    speed, energy, size = 10 ** rng.uniform(-decades, decades, (3, count))
    swarm = replace(
        swarm, cpu_bits_per_s=swarm.cpu_bits_per_s * speed, cpu_j_per_bit=swarm.cpu_j_per_bit * energy
    )
    task = task * size
    limit_s = slack * least_latency_s(swarm, task)
    best = best_split(swarm, task, limit_s, objective)
    assert_is_split(best.split, swarm)
    assert best.feasible and not is_late(latency_s(swarm, task, best.split), limit_s)
    assert 0 < best.bound_j <= energy_j(swarm, task, best.split, objective) * (1 + 1e-9)


@pytest.mark.parametrize("count", [100, 1000])
def test_a_large_swarm_with_dead_uavs_reaches_its_bound(count):
    rng = np.random.default_rng(count)
    swarm, task = random_swarm(rng, count, neighbours=10)
    alive = rng.random(count) > 0.1
    kept = np.outer(alive, alive) | np.eye(count, dtype=bool)
    swarm = Swarm(
        *(swarm.cpu_bits_per_s, swarm.cpu_j_per_bit, swarm.in_range & kept),
        *(swarm.link_s_per_bit * kept, swarm.link_j_per_bit * kept),
    )
    task = task * alive
    limit_s = 1.3 * least_latency_s(swarm, task)
    best = best_split(swarm, task, limit_s)
    assert_is_split(best.split, swarm)
    assert not (task @ best.split)[~alive].any() and latency_s(swarm, task, best.split) <= limit_s
    assert energy_j(swarm, task, best.split) == pytest.approx(best.bound_j, rel=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_costly_links_get_the_split_that_a_general_optimiser_finds(seed):
    swarm, task = random_swarm(np.random.default_rng(seed), 4, link_j_per_bit=3e-6, neighbours=50)
    limit_s = 1.3 * least_latency_s(swarm, task)
    found = minimize(
        lambda flat: energy_j(swarm, task, flat.reshape(4, 4)),
        np.full(16, 0.25),
        bounds=[(0, 1)] * 16,
        constraints=[
            {"type": "eq", "fun": lambda flat: flat.reshape(4, 4).sum(1) - 1},
            {"type": "ineq", "fun": lambda flat: limit_s - latency_s(swarm, task, flat.reshape(4, 4))},
        ],
    )
    best = best_split(swarm, task, limit_s)
    blind = best_split(replace(swarm, link_j_per_bit=np.zeros((4, 4))), task, limit_s)
    assert found.success and latency_s(swarm, task, best.split) <= limit_s
    assert best.bound_j < energy_j(swarm, task, best.split) <= found.fun * (1 + 1e-4)
    assert energy_j(swarm, task, blind.split) > found.fun * (1 + 1e-3)


def test_costly_links_leave_total_energy_exact():
    swarm, task = random_swarm(np.random.default_rng(0), 12, link_j_per_bit=1e-5)
    limit_s = 1.3 * least_latency_s(swarm, task)
    spent_j = energy_j(swarm, task, best_split(swarm, task, limit_s, "total").split, "total")
    assert spent_j == pytest.approx(cvxpy_energy_j(swarm, task, limit_s, "total"), rel=1e-5)


def test_tasks_of_the_wrong_length_are_refused():
    with pytest.raises(ValueError, match="2 UAVs"):
        best_split(pair([1e-6, 1e-6]), np.ones(3), 1.0)
