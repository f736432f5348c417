from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from sim.optimum.candidates import best_flips, best_prefix
from sim.optimum.modes import best_modes
from sim.optimum.ordering import descending
from tests.optimum.cells import any_cells, cell_of, enumerated_bps, faded_gain, hard_cell, mean_gain, rate_bps


def assert_is_proven_best(cell, expected_bps):
    best = best_modes(cell)
    assert set(best.offloaded) <= {0, 1} and best.bound_bps == best.rate_bps
    assert [rate_bps(cell, best.offloaded), best.rate_bps] == pytest.approx([expected_bps] * 2, rel=1e-10)


@pytest.mark.parametrize("count", range(1, 13))
def test_equals_enumeration_with_arbitrary_weights(count):
    rng = np.random.default_rng(count)
    for _ in range(5):
        cell = cell_of(faded_gain(rng, count), rng.uniform(0, 3, count))
        assert_is_proven_best(cell, enumerated_bps(cell))


@settings(max_examples=150)
@given(any_cells(most=9))
def test_equals_enumeration_on_extreme_cells(cell):
    assert_is_proven_best(cell, enumerated_bps(cell))


@pytest.mark.parametrize("seed", range(20))
def test_equals_enumeration_among_near_equal_devices_with_unequal_cpus(seed):
    rng = np.random.default_rng(seed)
    gain, weight, cpu = 1 + 0.1 * rng.random((3, 9))
    cell = cell_of(mean_gain(rng.uniform(2.5, 4)) * gain, weight)
    cell = replace(cell, local_bps=cell.local_bps * cpu)
    assert_is_proven_best(cell, enumerated_bps(cell))


@pytest.mark.parametrize("distance_m", [2.5, 3, 4])
def test_a_hundred_devices_at_one_distance_are_solved_exactly(distance_m):
    cell = cell_of(np.full(100, mean_gain(distance_m)))
    place, heavy = np.arange(100) // 2, np.arange(100) % 2 == 1
    by_counts = (place < np.where(heavy, many, few) for many in range(51) for few in range(51))
    assert_is_proven_best(cell, max(rate_bps(cell, modes.astype(float)) for modes in by_counts))


@pytest.mark.parametrize("node_budget", [0, 1, 5])
def test_a_search_cut_short_brackets_the_optimum(node_budget):
    cell = hard_cell(12)
    best = best_modes(cell, node_budget)
    assert best.rate_bps == pytest.approx(rate_bps(cell, best.offloaded), rel=1e-10)
    assert best.rate_bps * (1 - 1e-10) <= enumerated_bps(cell) < best.bound_bps


def test_a_larger_budget_narrows_the_gap():
    cell = hard_cell(30)
    bounds = [best_modes(cell, node_budget).bound_bps for node_budget in (1, 30, 1000)]
    assert bounds[0] > bounds[1] > bounds[2]


@given(any_cells())
def test_the_best_prefix_is_the_best_of_every_threshold(cell):
    score = np.random.default_rng(0).permutation(len(cell.weight)).astype(float)
    expected_bps = max(rate_bps(cell, (score >= cut).astype(float)) for cut in range(len(score) + 1))
    useless = cell.weight * cell.snr == 0  # these never upload, which can only help
    found_bps = rate_bps(cell, best_prefix(cell, score))
    assert found_bps >= expected_bps * (1 - 1e-10)
    assert useless.any() or found_bps <= expected_bps * (1 + 1e-10)


@given(any_cells())
def test_one_round_of_flips_takes_the_best_single_change(cell):
    start = np.random.default_rng(0).random(len(cell.weight)).round()
    expected_bps = max(rate_bps(cell, modes) for modes in [start, *abs(start - np.eye(len(start)))])
    assert rate_bps(cell, best_flips(cell, start, rounds=1)) == pytest.approx(expected_bps, rel=1e-10)


@pytest.mark.parametrize("count", [0, 1, 32, 33, 500])
def test_the_sort_is_numpys_stable_one(count):
    key = np.random.default_rng(count).integers(0, 20, count).astype(float)
    np.testing.assert_array_equal(descending(key), np.argsort(-key, kind="stable"))
