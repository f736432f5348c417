import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

from sim.errors import InputError
from sim.scenario import load
from sim.simulation import Simulation
from tests.worlds import first_cells, first_swarm, pair, simulate, task_trace

CASES = json.loads((Path(__file__).parents[1] / "data" / "swarm_cases.json").read_text())
TO_FIRST = [[1, 0], [1, 0]]


@pytest.mark.parametrize("name", CASES)
def test_urm_matches_an_independent_model(name, tmp_path):
    case = CASES[name]
    trace = task_trace(tmp_path, case["task_mbit"])
    slots = simulate(name, trace).slots
    for column in ("energy_weighted_j", "energy_total_j", "latency_s"):
        assert_allclose(slots[column], case[f"urm_{column}"], rtol=1e-9)
    fifo = simulate(name, [*trace, "queueing=fifo"]).slots
    assert_allclose(fifo.latency_s, case["urm_fifo_latency_s"], rtol=1e-9)


@given(st.integers(1, 9), st.integers(0, 10**6), st.sampled_from([0.5, 10.0]))
def test_events_give_the_papers_equations_when_nothing_waits(count, seed, slot_s):
    rng = np.random.default_rng(seed)
    ghz, cycles, mbps = rng.uniform(1, 5, count), rng.uniform(300, 900, count), rng.uniform(5, 20, count)
    position = rng.uniform(0, 300, (count, 3))
    distance = np.maximum(np.linalg.norm(position[:, None] - position, axis=2), 1)
    split = rng.random((count, count)) * (distance <= 200)
    split /= split.sum(axis=1, keepdims=True)
    uavs = {"positions_m": position, "cpu_ghz": ghz, "cycles_per_bit": cycles}
    links = {"range_m": 200, "rate_mbps": mbps, "noise_dbm_per_hz": -120}
    world = {"seed": seed, "slots": 3, "slot_s": slot_s, "queueing": "none", "uavs": uavs, "links": links}
    run = simulate(world, split=split)

    remote, gain = 1 - np.eye(count), (3e8 / (4 * np.pi * 2.4e9 * distance)) ** 2
    power = 3e6 * 1e-15 * (2 ** (mbps / 3) - 1) / gain * remote
    for slot, task in enumerate(run.uavs.task_bits.to_numpy().reshape(3, count)):
        x = split * task[:, None]
        energy = 1e-27 * cycles * (ghz * 1e9) ** 2 * x.sum(0) + (power * x / (mbps * 1e6)).sum(1)
        latency = (x**2 * (cycles / (ghz * 1e9) + remote / (mbps * 1e6))).sum() / task.sum()
        expected = [x.sum(0) @ energy / task.sum(), energy.sum(), latency]
        found = run.slots.loc[slot, ["energy_weighted_j", "energy_total_j", "latency_s"]]
        assert_allclose(found.astype(float), expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("queueing", "finished_s"),
    [
        ("none", [4, 6]),  # UAV 1's 4 Mbit arrive at 2 s
        ("fifo", [4, 8]),
        ("shared", [6, 8]),  # 2 Mbit alone, then 2 Mbit at half speed; the other has 2 Mbit left at 6 s
    ],
)
def test_two_pieces_meet_at_one_cpu(queueing, finished_s):
    run = simulate(pair(queueing=queueing), split=TO_FIRST)
    assert_allclose(run.pieces.finished_s, finished_s)
    assert_allclose(run.slots.latency_s, np.mean(finished_s))
    assert_allclose(run.uavs.compute_j, [8, 0])
    assert_allclose(run.uavs.link_j, [0, 1])


def test_a_shared_cpu_lets_a_short_piece_overtake_and_slots_close_out_of_order(tmp_path):
    # 5 Mbit run alone for 1 s, and at half speed while 1 Mbit takes 2 s; 3 Mbit are then left.
    tasks = task_trace(tmp_path, [[5, 0], [1, 0], [0, 0], [0, 0]])
    run = simulate(pair(queueing="shared", slot_s=1.0), tasks, np.eye(2))
    assert_allclose(run.pieces.finished_s, [6, 3])
    assert run.closing_order == [1, 2, 3, 0]


@pytest.mark.parametrize("queueing", ["none", "fifo", "shared"])
def test_backlogs_count_what_is_at_a_cpu_or_on_its_way(queueing):
    seen = simulate(pair(queueing=queueing, slots=2, slot_s=1.5), split=TO_FIRST).shown[1]
    assert_allclose(seen.backlog_bits, [2.5e6 + 4e6, 0])
    assert_allclose(seen.link_backlog_bits, [[0, 0], [1e6, 0]])


def test_work_that_ends_on_a_boundary_ends_before_the_next_observation():
    run = simulate(pair(slots=300, slot_s=0.1), ["tasks.size_mbit=0.1"], np.eye(2))
    assert not run.uavs.backlog_bits.any()
    assert run.closing_order == list(range(300))
    assert list(run.pieces.created_s[::2]) == list(run.pieces.started_s[::2]) == [t * 0.1 for t in range(300)]


def test_a_limit_met_exactly_is_met_when_the_clock_is_coarse():
    world = pair(slots=200, slot_s=1e6, tasks={"size_mbit": 1e-3, "latency_limit_s": 1e-3})
    assert not simulate(world, split=np.eye(2)).slots.violated.any()


def test_an_empty_slot_has_no_pieces_energy_or_latency(tmp_path):
    run = simulate(pair(), task_trace(tmp_path, [[0, 0], [4, 0]]), np.eye(2))
    assert list(run.pieces.slot) == [1]
    assert list(run.slots.energy_weighted_j) == [0, pytest.approx(4)]
    assert np.isnan(run.slots.latency_s[0]) and not run.slots.violated[0]


def test_a_fifo_queue_matches_d_m_1(tmp_path):
    load_share, slots = 0.7, 40_000
    sizes = np.random.default_rng(5).exponential(load_share, (slots, 1))
    run = simulate(pair(slot_s=1.0), ["uavs.count=1", *task_trace(tmp_path, sizes)], np.eye(1))
    root = optimize.brentq(lambda z: z - np.exp(-(1 - z) / load_share), 0, 0.999)
    batches = (run.pieces.finished_s - run.pieces.created_s).to_numpy().reshape(20, -1).mean(axis=1)
    low, high = stats.t.interval(0.95, 19, batches.mean(), stats.sem(batches))
    assert low < load_share / (1 - root) < high
    assert high - low < 0.15 * batches.mean()


def test_outcomes_arrive_with_their_slots_numbers():
    simulation, local = Simulation(load(pair(slot_s=3.0))), {"swarm": [np.eye(2)]}
    assert simulation.step(local) == []
    simulation.step(local)
    assert simulation.outcomes("swarm") == [pytest.approx((0, 8e6, 4, 8, 4, 0, False, True, 8e6))]
    assert [record.slot for record in simulation.finish()] == [1]


def test_other_episodes_draw_other_tasks():
    judged, other = (first_swarm(load("six_uav"), episode).task_bits for episode in (0, 1))
    assert not np.isin(judged, other).any()


def test_a_controller_cannot_write_to_what_it_is_shown():
    for seen in (first_swarm(load("patrol")), *first_cells(load("patrol"))):
        for array in (value for value in vars(seen).values() if isinstance(value, np.ndarray)):
            with pytest.raises(ValueError, match="WRITEABLE"):
                array.flags.writeable = True


def test_too_many_links_are_refused():
    with pytest.raises(InputError, match=r"links\.range_m gives 639,200 directed links"):
        Simulation(load(pair(), ["uavs.count=800", "links.range_m=1e6"]))
