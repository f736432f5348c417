import numpy as np
import pytest
from numpy.testing import assert_allclose

from sim.control import CellDecision
from sim.scenario import load
from tests.worlds import first_cells, pair, simulate

GAIN = 4.11 * (3e8 / (4 * np.pi * 915e6 * 3.0)) ** 2.8
HARVEST_W = 0.51 * 3 * GAIN


def cell(**keys):
    devices = {"count": 3, "distance_m": 3.0, "weight": [1, 2, 3]}
    return {"slots": 1, "slot_s": 2.0, "devices": devices, "channel": {"fading": "none"}} | keys


def mixed(seen):
    return CellDecision(np.array([1.0, 0.0, 1.0]), 0.5, np.array([0.2, 0.0, 0.3]))


def local_bps(wpt_share):
    return (HARVEST_W * wpt_share / 1e-26) ** (1 / 3) / 100


def uplink_bps(airtime):
    return 2e6 / 1.1 * airtime * np.log2(1 + HARVEST_W * 0.5 * GAIN / (airtime * 1e-10))


def test_phases_give_the_papers_rates():
    run = simulate(cell(slots=2), modes=mixed)
    rates = [uplink_bps(0.2), local_bps(0.5), uplink_bps(0.3)]
    assert_allclose(run.devices.bits, 2 * np.array(rates * 2), rtol=1e-12)
    assert_allclose(run.slots.rate_bps, np.dot([1, 2, 3], rates), rtol=1e-12)
    assert_allclose(run.devices.uplink_start_s, [1, np.nan, 1.4, 3, np.nan, 3.4])
    assert_allclose(run.devices.harvested_j, HARVEST_W)
    assert_allclose(run.uavs.wpt_j, 3)


def test_a_thousand_uplinks_fill_the_slot_without_overlap():
    run = simulate(cell(slots=3, slot_s=0.1), ["devices.count=1000", "devices.weight=1"])
    start_s = run.devices.uplink_start_s.to_numpy().reshape(3, -1)
    assert_allclose(start_s, 0.1 * (np.arange(3)[:, None] + 0.5 + np.arange(1000) / 2000), rtol=1e-9)
    assert_allclose(run.devices.bits, 0.1 * uplink_bps(0.0005), rtol=1e-9)


def test_a_uav_that_fails_during_wpt_leaves_less_harvest_and_no_uploads():
    run = simulate(cell(slots=2, events=[{"at_s": 0.5, "kind": "uav_fails", "uav": 0}]), modes=mixed)
    assert_allclose(run.devices.bits, [0, 2 * local_bps(0.25), 0, 0, 0, 0])
    assert_allclose(run.uavs.wpt_j, [1.5, 0])
    assert list(run.slots.uncovered_devices) == [0, 3]


def test_a_device_that_goes_off_stops_at_once():
    events = [{"at_s": 1.1, "kind": "device_off", "device": device} for device in range(3)]
    run = simulate(cell(events=events), modes=mixed)
    assert_allclose(run.devices.bits, [2 * uplink_bps(0.2) / 4, 1.1 * local_bps(0.5), 0])


def test_weights_change_from_the_next_slot():
    run = simulate(cell(slots=2, events=[{"at_s": 0.5, "kind": "weights", "weight": 7}]))
    assert list(run.devices.weight) == [1, 2, 3, 7, 7, 7]


@pytest.mark.parametrize(("fading", "variance"), [("rayleigh", 1.0), ("rician", 7 / 16)])
def test_fading_has_mean_one_and_the_textbook_variance(fading, variance):
    overrides = ["devices.count=4000", "devices.weight=1", f"channel.fading={fading}"]
    factor = simulate(cell(slots=2), overrides).devices.gain / GAIN
    assert factor.mean() == pytest.approx(1, abs=0.04)
    assert factor.var() == pytest.approx(variance, rel=0.1)


def two_tiers(**keys):
    devices = {"positions_m": [[0, 0, 0], [100, 0, 0], [400, 0, 0]], "range_m": 150}
    world = pair(slots=2, slot_s=2.0, devices=devices, channel={"fading": "none"}, **keys)
    world["uavs"]["grid"], world["tasks"]["size_mbit"] = {"altitude_m": 3.0}, 0.5
    return world


def test_uploads_join_the_next_slots_task():
    run = simulate(two_tiers(), split=np.eye(2))
    uploaded = 2 * uplink_bps(0.5)
    assert list(run.devices.uav) == [0, 1, -1] * 2
    assert_allclose(run.uavs.task_bits, [5e5, 5e5, 5e5 + uploaded, 5e5 + uploaded])
    assert run.slots.upload_latency_s[1] == pytest.approx(0.5 + uploaded / 1e6)
    assert set(run.world.graph.edges) == {(0, 1), (1, 0), (("device", 0), 0), (("device", 1), 1)}


def test_uploads_to_a_uav_that_dies_are_lost_and_its_devices_move_on():
    run = simulate(two_tiers(events=[{"at_s": 1.5, "kind": "uav_fails", "uav": 1}]), split=np.eye(2))
    lost = run.pieces[run.pieces.outcome != "done"]
    assert set(lost.outcome) == {"uav_failed"}
    assert_allclose(sorted(lost.bits), sorted([5e5, uplink_bps(0.5)]))
    assert list(run.devices.uav[3:]) == [0, 0, -1] and run.uavs.load_bits[3] == 0
    assert list(run.slots.violated) == [False, True] and list(run.slots.feasible) == [True, False]


def test_many_devices_find_their_nearest_uav():
    scenario = load("large_swarm", ["devices.count=3000", "devices.distance_m={uniform=[3, 90]}"])
    distance_m = np.linalg.norm(scenario.devices.position_m[:, None] - scenario.uavs.position_m, axis=2)
    found = {device: seen.uav for seen in first_cells(scenario) for device in seen.device}
    assert [found[device] for device in range(3000)] == list(distance_m.argmin(axis=1))
