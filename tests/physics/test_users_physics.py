from dataclasses import replace

import numpy as np
import pytest

from sim.physics.air_to_ground import TERRAINS, PowerLaw, al_hourani_gain
from sim.physics.channel import Geometry
from sim.physics.users import Allocation, task_costs, whole_to_best_gain
from tests.optimum.slots import random_slot


def test_the_urban_path_loss_at_45_degrees_matches_a_hand_calculation():
    # P = 1/(1 + 9.61·exp(−0.16·35.39)) = 0.96769, and free space takes 81.473 dB over 141.42 m at 2 GHz.
    gain = al_hourani_gain(np.array([60.0, 80.0, 100.0]), 2e9, TERRAINS["urban"])
    assert -10 * np.log10(gain) == pytest.approx(81.473 + 0.96769 * 1 + 0.03231 * 20, abs=1e-3)


@pytest.mark.parametrize(
    ("terrain", "degrees"),
    [("suburban", 20.34), ("urban", 42.44), ("dense_urban", 54.62), ("high_rise", 75.52)],
)
def test_a_budget_of_path_loss_covers_most_ground_at_the_published_elevation(terrain, degrees):
    angle = np.radians(np.arange(1, 90, 0.01))
    gain = al_hourani_gain(100 * np.c_[np.cos(angle), 0 * angle, np.sin(angle)], 2e9, TERRAINS[terrain])
    assert np.degrees(angle[(np.sqrt(gain) * np.cos(angle)).argmax()]) == pytest.approx(degrees, abs=0.02)


def test_a_power_law_stops_at_one_metre():
    pairs = Geometry(np.zeros((2, 3)), np.array([[0.0, 0, 0], [6, 0, 8]]), np.arange(2), np.arange(2))
    assert PowerLaw(1e-5, 3.0).gain(pairs, 0, None) == pytest.approx([1e-5, 1e-8])


def relayed(**changes):
    """At an SNR of 3, half of 1 Mbit takes 0.25 s on half the airtime, 0.05 s on links and 0.05 s on a server."""
    task = {"bits": np.array([1e6]), "cycles": np.array([5e8]), "gain": np.array([[3e-12, 0.0]])}
    slot = random_slot(0, 1, 2, relay_mbps=10.0, uav_s_per_j=0.1, weight=np.array([2.0]), **task, **changes)
    values = np.array([[0.5], [5e8], [0.1], [0.5], [0.25]])
    return task_costs(slot, Allocation(np.array([1]), np.array([0]), *values))


def test_a_relayed_task_costs_what_a_hand_calculation_says():
    latency_s, user_j, uav_j, late, cost_s = np.ravel(relayed(deadline_s=0.4))
    assert (latency_s, user_j, uav_j, late) == pytest.approx((0.5, 0.0625 + 0.0125, 0.005 + 0.5, 1))
    assert cost_s == pytest.approx(2 * (0.5 + 0.075 + 0.0505 + 1))


def test_a_dropped_task_pays_for_what_was_done_by_its_deadline():
    latency_s, user_j, uav_j, late, _ = np.ravel(relayed(deadline_s=0.325, drop_late=True))
    assert (latency_s, user_j, uav_j, late) == pytest.approx((0.325, 0.65 * 0.0625 + 0.0125, 0.005 + 0.25, 1))


def test_a_batch_of_gains_costs_what_each_does_alone():
    slots = [random_slot(seed, 7, 3) for seed in range(4)]
    alone = [replace(slots[0], gain=slot.gain) for slot in slots]
    batch = replace(slots[0], gain=np.array([slot.gain for slot in slots]).reshape(2, 2, 7, 3))
    expected = [task_costs(slot, whole_to_best_gain(slot)).cost_s for slot in alone]
    assert np.array_equal(task_costs(batch, whole_to_best_gain(batch)).cost_s.reshape(4, 7), expected)
