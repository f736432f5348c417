"""Motion, batteries and events, in cases worked by hand."""

import gc

import numpy as np
import pytest
import simpy
from numpy.testing import assert_allclose

from tests.worlds import pair, simulate, task_trace

HOVER_W = 79.86 + 88.63
SWAP = [[0, 1], [1, 0]]


def event(at_s, kind, **subject):
    return {"at_s": at_s, "kind": kind, **subject}


def test_a_failed_uav_loses_the_work_on_it_and_on_its_way():
    run = simulate(pair(events=[event(1.0, "uav_fails", uav=0)]), split=[[1, 0], [1, 0]])
    assert list(run.pieces.outcome) == ["uav_failed"] * 2 and list(run.pieces.lost_s) == [1, 1]
    assert_allclose(run.uavs.compute_j, [1, 0])
    assert_allclose(run.uavs.link_j, [0, 0.5])
    assert_allclose(run.uavs.flight_j, [HOVER_W, 10 * HOVER_W])
    assert run.slots.violated[0] and np.isnan(run.slots.latency_s[0])


def test_work_that_ends_as_its_uav_fails_is_done():
    run = simulate(pair(events=[event(4.0, "uav_fails", uav=0)]), split=np.eye(2))
    assert list(run.pieces.outcome) == ["done", "done"]


def test_a_link_fails_both_ways_and_returns_at_the_next_slot():
    events = [event(0.5, "link_fails", link=[1, 0]), event(15, "link_returns", link=[0, 1])]
    run = simulate(pair(slots=3, events=events))
    assert list(run.pieces.outcome[:4]) == ["done", "link_failed", "link_failed", "done"]
    assert [int(seen.in_range.sum()) for seen in run.shown] == [4, 2, 4]
    assert list(zip(run.edges.slot, run.edges.up, strict=True))[::2] == [(0, True), (1, False), (2, True)]


def test_an_event_typed_at_a_slots_start_happens_before_that_slot():
    run = simulate(pair(slots=5, slot_s=0.1, events=[event(0.3 + 1e-12, "uav_fails", uav=1)]))
    assert [bool(seen.alive[1]) for seen in run.shown] == [True, True, True, False, False]


@pytest.mark.parametrize("queueing", ["none", "fifo", "shared"])
def test_a_uav_stops_at_the_instant_its_battery_is_empty(queueing):
    # It pays for hovering and 0.5 W for the link until 2 s, and then for hovering and 1 W for the CPU.
    charge_j = 3.5 * HOVER_W + 2 * 0.5 + 1.5 * 1
    world = pair(queueing=queueing, slots=2, events=[event(5, "uav_returns", uav=0)])
    run = simulate(
        world, [f"uavs.battery_j=[{charge_j}, 1e5]"], lambda seen: np.eye(2) if seen.slot else SWAP
    )
    assert list(run.events.kind) == ["battery_empty"] and run.events.time_s[0] == pytest.approx(3.5)
    assert list(run.pieces.outcome[:2]) == ["done", "battery_empty"]
    assert list(run.uavs.alive) == [True, True, False, True] and run.uavs.battery_j[2] == 0


def test_waypoints_are_flown_at_their_speed_and_power():
    motion = "uavs.motion={waypoints_m=[[[0, 30.6, 100]], []], speed_m_per_s=10.2}"
    run = simulate(pair(slots=5, slot_s=2.0), [motion])
    assert_allclose([seen.position_m[0, 1] for seen in run.shown], [0, 20.4, 20.4, 0, 20.4], atol=1e-9)
    assert_allclose(run.uavs.flight_j / 2, [126.0, HOVER_W] * 5, atol=0.1)  # Zeng, Xu and Zhang's least power


def test_a_link_that_leaves_the_range_finishes_one_piece_and_loses_the_waiting(tmp_path):
    (tmp_path / "track.csv").write_text(
        "time_s,uav,x_m,y_m,z_m\n0,1,100,0,100\n1,1,100,0,100\n2,1,900,0,100\n"
    )
    track = f"uavs.motion.track='{tmp_path / 'track.csv'}'"
    world = pair(slots=3, slot_s=1.0, tasks={"size_mbit": 6.0})
    run = simulate(world, [track], lambda seen: SWAP if seen.in_range.all() else np.eye(2))
    assert list(run.pieces.outcome) == ["done"] * 2 + ["out_of_range"] * 2 + ["done"] * 2
    assert list(run.pieces.arrived_s[:2]) == [3, 3] and run.pieces.sent_s[2:4].isna().all()


def test_a_piece_that_crossed_a_link_out_of_range_outlives_its_sender(tmp_path):
    # 3 Mbit arrive after 1.5 s, and take 3 s to compute. The UAVs part at 1 s, and the sender fails at 1.75 s.
    (tmp_path / "track.csv").write_text("time_s,uav,x_m,y_m,z_m\n0,1,100,0,100\n1,1,900,0,100\n")
    overrides = [f"uavs.motion.track='{tmp_path / 'track.csv'}'", *task_trace(tmp_path, [[3, 0], [0, 0]])]
    world = pair(slot_s=1.0, events=[event(1.75, "uav_fails", uav=0)])
    run = simulate(world, overrides, lambda seen: SWAP if seen.in_range.all() else np.eye(2))
    assert not run.shown[1].in_range[0, 1]
    assert_allclose(run.pieces.finished_s, [4.5])


def test_a_fixed_power_gives_a_rate_that_follows_the_distance():
    links = {"power_w": 0.1, "range_m": 1000, "bandwidth_mhz": 1.0}
    motion = "uavs.motion={waypoints_m=[[], [[900, 0, 100]]], speed_m_per_s=10, loop=false}"
    run = simulate(pair(slots=2, links=links), [motion], SWAP)
    gain = (3e8 / (4 * np.pi * 2.4e9 * np.array([100, 100, 200, 200]))) ** 2
    rate_bps = 1e6 * np.log2(1 + 0.1 * gain / (1e6 * 10**-20.4))
    assert_allclose(run.pieces.arrived_s - run.pieces.sent_s, 4e6 / rate_bps)
    assert_allclose(run.uavs.link_j, 0.1 * 4e6 / rate_bps)


def test_walkers_keep_to_their_speed_and_their_radius():
    devices = {"count": 20, "motion": {"speed_m_per_s": 0.5, "radius_m": 3.0}}
    places = simulate({"slots": 60, "devices": devices}).positions.query("kind == 'device'")
    by_device = places.groupby("node")[["x_m", "y_m"]]
    assert np.hypot(*by_device.diff().dropna().to_numpy().T).max() == pytest.approx(0.5)
    assert 2.5 < np.hypot(*(places[["x_m", "y_m"]] - by_device.transform("first")).to_numpy().T).max() <= 3


def test_random_outages_have_the_stated_availability():
    outages = {"devices": {"mean_up_s": 30.0, "mean_down_s": 10.0}}
    run = simulate({"slots": 100, "slot_s": 5.0, "devices": {"count": 100}, "random_events": outages})
    assert (run.devices.uav[run.devices.slot > 10] >= 0).mean() == pytest.approx(0.75, abs=0.025)


def test_links_that_come_and_go_leave_no_process_for_the_garbage_collector():
    def processes():
        return sum(type(thing) is simpy.Process for thing in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = processes()
        run = simulate(pair(slots=50, random_events={"links": {"mean_up_s": 20.0, "mean_down_s": 20.0}}))
        added = processes() - before
    finally:
        gc.enable()
    assert (~run.edges.up).sum() >= 10
    assert added <= 6  # two each of UAVs, CPUs and directed links
