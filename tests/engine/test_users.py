"""Users' tasks on the engine, against hand calculations, the equations and queueing theory."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import stats

from sim.control import UsersDecision
from sim.control.users_view import UsersView
from sim.physics.users import Allocation, task_costs
from sim.scenario import load
from tests.engine.users import CROWD, line, play


@pytest.mark.parametrize("queueing", ["none", "fifo", "shared"])
def test_a_task_relayed_over_two_links_takes_what_a_hand_calculation_says(queueing):
    decision = UsersDecision(2, 0, 0.8, 5e8, 0.1, 1.0, 1.0)
    run = play(line(3), lambda seen: decision, {"queueing": queueing, "users.cost.uav_s_per_j": 0.5})
    (task,) = run.tasks.itertuples()
    latency_s, user_j, uav_j = 0.8 * (0.5 + 2 * 0.25 + 0.1), 0.2 * 0.25 + 0.8 * 0.05, 0.8 * (2 * 0.125 + 1)
    assert (task.latency_s, task.finished_s, task.user_j, task.uav_j) == pytest.approx(
        (latency_s, latency_s, user_j, uav_j)
    )
    assert task.cost_s == pytest.approx(latency_s + user_j + 0.5 * uav_j)
    assert run.uavs.served_j.tolist() == pytest.approx([0, 0, 0.8])


def test_a_server_out_of_range_is_reached_through_the_best_gain_and_a_station_costs_no_uav_energy():
    station = {"stations": {"positions_m": [[200, 0, 10]], "cpu_ghz": 20, "capacitance": 1e-30}}
    run = play(line(2, range_m=50) | station, lambda seen: [2])
    (task,) = run.tasks.itertuples()
    assert (task.access, task.server, task.offloaded) == (0, 2, 1)
    assert (task.latency_s, task.uav_j) == pytest.approx((0.5 + 2 * 0.25 + 0.05, 2 * 0.125))
    assert run.slots.energy_stations_j.item() == pytest.approx(0.4)
    assert set(run.positions.kind) == {"uav", "user", "station"}
    assert {(1, 2), (2, 1)} <= set(zip(run.edges.source, run.edges.target, strict=True))


def test_uploads_wait_for_their_turn_and_the_next_slot_sees_the_backlogs():
    world = line(positions_m=[[0, 0, 0]] * 3)
    run = play(world, lambda seen: [0, 0, -1], {"slot_s": 0.55, "slots": 2})
    assert run.tasks.finished_s.tolist() == pytest.approx([0.6, 1.1, 1.0, 1.6, 2.1, 2.0])
    second = run.shown[1]
    assert second.local_backlog_s == pytest.approx([0, 0, 0.45])
    assert (*second.uplink_backlog_s, *second.server_backlog_s) == pytest.approx((0.45, 0.05))


def test_an_upload_follows_the_gain_from_slot_to_slot():
    # After 0.25 s and half of the bits, the UAV is √3 times as far, where the SNR is 1 and the rate halves.
    motion = {"waypoints_m": [[[0, 0, 10 * 3**0.5]]], "speed_m_per_s": 100, "loop": False}
    first = play(line(), lambda seen: [0], {"slot_s": 0.25, "slots": 2, "uavs.motion": motion}).tasks.iloc[0]
    assert (first.latency_s, first.user_j) == pytest.approx((0.25 + 0.5 + 0.1, 0.075))


def test_the_swarm_and_the_users_wait_for_the_same_cpu():
    swarm = {"tasks.size_mbit": 20.0, "uavs.cycles_per_bit": 400, "slots": 2, "slot_s": 0.85}  # 0.8 s of work
    run = play(line(), lambda seen: [0], swarm)
    assert run.tasks.finished_s[0] == pytest.approx(0.9)
    assert run.uavs.backlog_bits[1] == pytest.approx(0.05 * 1e10 / 400)
    assert run.pieces.finished_s.tolist() == pytest.approx([0.8, 1.7])


def random_decisions(scenario, seed):
    """Any values that the contract allows, on routes of any length."""
    view, rng = UsersView(scenario), np.random.default_rng(seed)

    def decide(seen):
        chosen = view.decision(rng.uniform(-1.1, 1.1, view.action_shape), seen)
        return chosen._replace(airtime_share=chosen.airtime_share * rng.uniform(0.5, 1))

    return decide


@settings(max_examples=12, phases=[Phase.generate])
@given(st.integers(0, 1000), st.booleans(), st.booleans())
def test_where_nothing_waits_the_events_equal_the_equations(seed, divisible, drop_late):
    keys = {
        "seed": seed,
        "queueing": "none",
        "users.tasks.divisible": divisible,
        "users.tasks.drop_late": drop_late,
    }
    run = play(CROWD, random_decisions(load(CROWD, keys), seed), keys)
    assert len(run.shown) > 5
    for seen in run.shown:
        tasks = run.tasks[run.tasks.slot == seen.slot]
        expected = task_costs(seen, Allocation(*(tasks[name].to_numpy() for name in Allocation._fields)))
        # The equations do not know on which link of its route a task was dropped.
        known = ((tasks.outcome == "done") | (tasks.access == tasks.server)).to_numpy()
        for name in ("latency_s", "user_j", "late"):
            assert tasks[name].to_numpy() == pytest.approx(getattr(expected, name), rel=1e-9), name
        for name in ("uav_j", "cost_s"):
            found = tasks[name].to_numpy()[known]
            assert found == pytest.approx(getattr(expected, name)[known], rel=1e-9), name


def assert_within_interval(samples, expected):
    """A 99.9 % interval from the means of 12 batches, which must itself be narrow."""
    means = [batch.mean() for batch in np.array_split(np.asarray(samples), 12)]
    half = stats.t.ppf(0.9995, 11) * stats.sem(means)
    assert abs(np.mean(means) - expected) < half < 0.15 * expected


def test_one_users_cpu_is_an_m_g_1_queue():
    # Waiting for the start of a slot adds half a slot.
    tasks = {"arrivals": {"poisson_per_s": 0.5}, "size_mbit": {"uniform": [0.2, 1.8]}, "cycles_per_bit": 1000}
    world = line(positions_m=[[0, 0, 0]] * 40, tasks=tasks)
    run = play(world, "lc", {"slot_s": 0.2, "slots": 2000})
    pollaczek_khinchine_s = 1 + 0.5 * (1 + 1.6**2 / 12) / (2 * (1 - 0.5))
    assert_within_interval(run.tasks.sort_values("user").latency_s, pollaczek_khinchine_s + 0.1)


def test_a_shared_server_is_a_processor_sharing_queue():
    tasks = {"arrivals": {"poisson_per_s": 5}, "size_mbit": {"uniform": [0.0, 2.0]}, "cycles_per_bit": 1000}
    world = line(12, positions_m=[[100 * user, 0, 0] for user in range(12)], tasks=tasks)
    keys = {
        "queueing": "shared",
        "slot_s": 0.01,
        "slots": 6000,
        "users.radio.bandwidth_mhz": 1e5,
        "links": None,
    }
    tasks = play(world, lambda seen: seen.user, keys).tasks.sort_values("user")
    at_server_s, work_s = tasks.finished_s - tasks.slot * 0.01, tasks.cycles / 1e10
    assert_within_interval(at_server_s, 0.1 / (1 - 0.5))
    short = work_s < 0.05  # unlike in a FIFO queue, where they would take 3.7 times their work
    assert at_server_s[short].sum() / work_s[short].sum() == pytest.approx(1 / (1 - 0.5), rel=0.15)


def event(at_s, kind, **subject):
    return {"events": [{"at_s": at_s, "kind": kind, **subject}]}


@pytest.mark.parametrize("queueing", ["none", "fifo", "shared"])
@pytest.mark.parametrize(
    ("keys", "outcome", "lost_s", "user_j", "uav_j"),
    [
        # Half of the task is sent until 0.25 s, relayed until 0.375 s and 0.5 s, and computed until 0.55 s.
        # The user computes the other half until 1 s, at 0.125 W.
        (event(0.1, "uav_fails", uav=0), "uav_failed", 0.1, 0.0225, 0),
        (event(0.1, "uav_fails", uav=2), "uav_failed", 0.1, 0.0225, 0),
        (event(0.3, "link_fails", link=[1, 2]), "link_failed", 0.3, 0.0625, 0.025),
        (event(0.52, "uav_fails", uav=2), "uav_failed", 0.52, 0.09, 0.325),
        (event(0.4, "uav_fails", uav=0), "done", np.nan, 0.15, 0.625),
        (event(0.4, "user_off", user=0), "user_failed", 0.4, 0.075, 0.075),
        ({"users.battery_j": 0.045}, "user_battery_empty", 0.2, 0.045, 0),
        ({"users.tasks.drop_late": True, "users.tasks.deadline_s": 0.8}, "dropped", 0.8, 0.125, 0.625),
        ({"users.tasks.drop_late": True, "users.tasks.deadline_s": 1.0}, "done", np.nan, 0.15, 0.625),
    ],
)
def test_a_task_is_lost_by_cause_and_pays_for_what_was_done(queueing, keys, outcome, lost_s, user_j, uav_j):
    decision = UsersDecision(2, 0, 0.5, 5e8, 0.1, 1.0, 1.0)
    (task,) = play(line(3), lambda seen: decision, keys | {"queueing": queueing}).tasks.itertuples()
    assert (task.outcome, task.late) == (outcome, outcome != "done")
    assert (task.lost_s, task.user_j, task.uav_j) == pytest.approx((lost_s, user_j, uav_j), nan_ok=True)
    assert task.latency_s == pytest.approx(1.0 if outcome == "done" else task.deadline_s)


def test_a_handover_lets_the_upload_under_way_arrive_and_loses_those_that_wait():
    motion = {"waypoints_m": [[[500, 0, 10]]], "speed_m_per_s": 1e4, "loop": False}
    world = line(positions_m=[[0, 0, 0]] * 2, range_m=50)
    tasks = play(world, "co", {"slot_s": 0.25, "slots": 2, "uavs.motion": motion}).tasks
    assert tasks.outcome.tolist() == ["done", "out_of_range", "done", "done"]
    assert (tasks.finished_s[0], tasks.lost_s[1]) == pytest.approx((0.6, 0.25))


def test_a_piece_is_lost_when_a_link_ahead_of_it_leaves_the_range_graph():
    motion = {"waypoints_m": [[], [[500, 0, 10]]], "speed_m_per_s": 1e4, "loop": False}
    decision = UsersDecision(1, 0)
    (task,) = play(line(2), lambda seen: decision, {"slot_s": 0.25, "uavs.motion": motion}).tasks.itertuples()
    assert (task.outcome, task.lost_s) == ("out_of_range", 0.25)


def test_a_user_with_an_empty_battery_loses_its_tasks_and_one_that_is_off_has_none():
    world = line(positions_m=[[0, 0, 0]] * 2, battery_j=[1.5, 100.0]) | event(15, "user_off", user=1)
    run = play(world, "lc", {"slots": 4})
    assert run.tasks.user.tolist() == [0, 1, 0, 1, 0, 0]
    assert run.tasks.cost_s.tolist() == pytest.approx([2, 2, 6.5, 2, 6, 6])
    assert [seen.battery_j.tolist() for seen in run.shown] == [[1.5, 100], pytest.approx([0.5, 99])]


@settings(max_examples=20, phases=[Phase.generate])
@given(st.integers(0, 10**6), st.sampled_from(["none", "fifo", "shared"]), st.booleans(), st.booleans())
def test_tasks_and_joules_are_conserved_under_random_faults(seed, queueing, drop_late, swarm):
    outages = {"mean_up_s": 3, "mean_down_s": 0.5}
    keys = {
        "seed": seed,
        "queueing": queueing,
        "users.tasks.drop_late": drop_late,
        "users.battery_j": {"uniform": [0.05, 3]},
        "uavs.battery_j": {"uniform": [300, 1500]},
        "uavs.motion": {"offsets_m": [[200, 0, 0]], "speed_m_per_s": {"uniform": [5, 40]}},
        "random_events": {"uavs": outages, "links": outages, "users": outages},
    } | ({"tasks.size_mbit": 2.0} if swarm else {})
    run = play(CROWD, random_decisions(load(CROWD, keys), seed), keys)
    tasks, world = run.tasks, run.world
    assert tasks.task.tolist() == list(range(run.slots.tasks.sum()))
    assert (tasks.finished_s.notna() == (tasks.outcome == "done")).all()
    assert (tasks.finished_s.notna() != tasks.lost_s.notna()).all()
    assert (tasks.latency_s >= tasks.deadline_s)[tasks.outcome != "done"].all()
    dispatcher = world.tiers["users"].dispatcher
    assert not any(dispatcher.open) and not any(cpu.server.pieces for cpu in world.network.cpus)

    drawn_j = run.scenario.users.battery_j - [user.battery.charge_j for user in dispatcher.users]
    assert np.bincount(tasks.user, tasks.user_j, 6) == pytest.approx(drawn_j, abs=1e-9)
    spent_j = (
        tasks.uav_j.sum() + run.slots.energy_flight_j.sum() + (run.slots.energy_total_j.sum() if swarm else 0)
    )
    assert spent_j == pytest.approx((run.scenario.uavs.battery_j - world.fleet.charge_j()).sum(), rel=1e-9)
