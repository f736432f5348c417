"""The bound on energy where pieces wait: as tight as CVXPY finds it, and never beaten on the engine."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.optimum.carry import Carry
from sim.optimum.least_latency import Reach, latency_bound_s
from sim.optimum.queued_bound import QueuedBound
from sim.physics.swarm import Swarm
from sim.plugins.choice import choose
from sim.scenario import load
from tests.optimum.queued import least_latency_s, whole_run_j
from tests.optimum.swarms import random_swarm
from tests.worlds import simulate

SEEDS = st.integers(0, 2**32 - 1)


@pytest.fixture
def short_blocks(monkeypatch):
    """So that short runs, too, change their prices on the way."""
    monkeypatch.setattr("sim.optimum.queued_bound.BLOCK_TASKS", 0)
    monkeypatch.setattr("sim.optimum.queued_bound.FEWEST_BLOCK_SLOTS", 20)


def random_run(rng, count, slots):
    """A swarm, its tasks, and a slot length and a limit of which either may bind."""
    swarm, mean_bits = random_swarm(rng, count)
    tasks = mean_bits * rng.uniform(0.6, 1.4, (slots, count))
    least_s = least_latency_s(swarm, tasks).max()
    return swarm, tasks, least_s * rng.uniform(2, 4), least_s * rng.uniform(1.02, 2)


def bound_of(swarm, tasks, slot_s, limit_s, ask=False):
    bound = QueuedBound(swarm.cpu_bits_per_s, swarm.cpu_j_per_bit, slot_s, limit_s, in_order=True)
    reach = Reach.of(swarm)
    for task in tasks:
        bound.add(reach, task, np.ones(len(task), bool), counted=True)
        if ask:
            bound.total_j()
    return bound.total_j()


def capacity(swarm, tasks, slot_s, limit_s):
    carry, alive = Carry(swarm.cpu_bits_per_s, slot_s, limit_s, in_order=True), np.ones(tasks.shape[1], bool)
    sending_s = (tasks[:, :, None] * swarm.link_s_per_bit).max(axis=(1, 2))
    slots = zip(tasks, sending_s, strict=True)
    return sum(carry.advance(task, alive, time_s) for task, time_s in slots), carry.left


@given(SEEDS, st.integers(1, 9), st.integers(1, 60))
def test_is_within_a_thousandth_of_cvxpy_on_the_whole_run(seed, count, slots):
    swarm, tasks, slot_s, limit_s = run = random_run(np.random.default_rng(seed), count, slots)
    expected_j = whole_run_j(swarm, tasks, limit_s, *capacity(*run))
    assert expected_j * (1 - 1e-3) <= bound_of(swarm, tasks, slot_s, limit_s) <= expected_j * (1 + 1e-6)


def two_cpus(speed=1e6):
    """The second takes four times the energy for a bit."""
    return Swarm(
        np.full(2, speed), np.array([1e-6, 4e-6]), np.ones((2, 2), bool), np.zeros((2, 2)), np.zeros((2, 2))
    )


def test_with_time_to_spare_it_is_the_least_energy_of_each_slot():
    assert bound_of(two_cpus(), np.full((3, 2), 5e6), 100.0, 100.0) == pytest.approx(
        3 * (8**2 + 4 * 2**2) / 10, 1e-4
    )


def test_a_long_run_cannot_give_the_cheap_cpu_more_than_it_does(short_blocks):
    per_slot_j = bound_of(two_cpus(), np.full((2000, 2), 5e6), 6.0, 4.0) / 2000
    assert 0.998 < per_slot_j / ((6**2 + 4 * 4**2) / 10) <= 1


def test_asking_on_the_way_changes_nothing(short_blocks):
    run = two_cpus(), np.random.default_rng(0).uniform(4e6, 6e6, (50, 2)), 6.0, 5.0
    assert bound_of(*run, ask=True) == bound_of(*run)


def test_memory_does_not_grow_with_the_run(short_blocks):
    def peak(slots):
        tracemalloc.start()
        bound_of(two_cpus(), (np.full(2, 5e6) for _ in range(slots)), 6.0, 4.0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak(100)  # NumPy imports and caches some things on first use
    assert peak(1100) - peak(100) < 1000 * 50  # a slot that was kept would take over 150 bytes


@settings(max_examples=15)
@given(SEEDS, st.integers(1, 12))
def test_the_least_latency_with_queues_is_near_cvxpys_and_not_above_it(seed, count):
    swarm, task = random_swarm(np.random.default_rng(seed), count)
    instant = Swarm(**vars(swarm) | {"link_s_per_bit": np.zeros((count, count))})
    found_s = latency_bound_s(task[None], Reach.of(instant), swarm.cpu_bits_per_s, "fifo")
    assert 0.99 < (found_s / least_latency_s(swarm, task[None])).item() <= 1 + 1e-6


def random_world(rng):
    count, slot_s = int(rng.integers(2, 7)), rng.uniform(1.5, 6)
    outages = {"mean_up_s": 40 * slot_s, "mean_down_s": 2 * slot_s}
    world = {
        "seed": int(rng.integers(1000)),
        "slots": int(rng.choice([3, 30, 150])),
        "slot_s": slot_s,
        "warmup_fraction": rng.choice([0.0, 0.2]),
        "queueing": str(rng.choice(["fifo", "fifo", "shared"])),
        "uavs": {"count": count, "cpu_ghz": rng.uniform(1.5, 5, count).tolist(), "cycles_per_bit": 500},
        "links": {"range_m": rng.uniform(110, 250), "rate_mbps": rng.choice([2.0, 10.0, 1000.0])},
        "tasks": {
            "size_mbit": {"uniform": [rng.uniform(0, 9), 14.0]},
            "latency_limit_s": rng.uniform(1.2, 8),
        },
    }
    world["uavs"]["grid"] = {"spacing_m": 100.0, "altitude_m": 2.5}
    world["links"]["bandwidth_mhz"] = 10 * world["links"]["rate_mbps"]
    if rng.random() < 0.4:
        world["random_events"] = {"uavs": outages, "links": outages}
    if rng.random() < 0.4:
        offsets_m = [[60.0, 0.0, 0.0], [0.0, 60.0, 0.0]]
        world["uavs"]["motion"] = {"offsets_m": offsets_m, "speed_m_per_s": rng.uniform(1, 9, count).tolist()}
    elif rng.random() < 0.4:
        world["devices"] = {"count": count}
    if rng.random() < 0.3:  # their tasks take up the same CPUs and links
        tasks = {"arrivals": {"probability": 0.3}, "size_mbit": 1.0, "cycles_per_bit": 800, "deadline_s": 5.0}
        world |= {"area_m": [[0, 300], [0, 200]], "users": {"count": 4, "tasks": tasks}}
        world["stations"] = {"positions_m": [[50.0, 50.0, 0.0]], "cpu_ghz": 3.0}
    return world


def play(world, split):
    scenario = load(world)
    users = scenario.users and {"users": choose(scenario, "users=random")["users"].build(scenario)}
    return simulate(scenario, split=split, controllers=users)


def rivals(scenario, rng):
    """The built-in controllers, random splits, and one that piles work on the cheapest CPUs."""

    def built(name):
        return choose(scenario, f"swarm={name}")["swarm"].build(scenario).decide

    def weighted(weights):
        return lambda seen: (shares := seen.in_range * weights(seen)) / shares.sum(axis=1, keepdims=True)

    greed = rng.uniform(0, 2)
    yield from map(built, ("optimal", "lyapunov"))
    yield weighted(lambda seen: rng.uniform(0.01, 1, seen.in_range.shape))
    yield weighted(lambda seen: (seen.cpu_j_per_bit / 1e-6) ** -greed)


def met_limit(run):
    return (
        ~run.slots.violated & (run.slots.task_bits > 0) & (run.slots.slot >= run.scenario.warmup_slots)
    ).to_numpy()


def bound_over(run, counted):
    bound = QueuedBound.of(run.scenario)
    for seen, counts in zip(run.shown, counted, strict=True):
        bound.add(Reach.of(seen), seen.task_bits, seen.alive, counts)
    return bound.total_j()


@settings(max_examples=30)
@given(SEEDS)
def test_no_controller_beats_the_bound_of_anothers_run(short_blocks, seed):
    rng = np.random.default_rng(seed)
    world = random_world(rng)
    runs = [play(world, split) for split in rivals(load(world), rng)]
    for run in runs:
        counted = met_limit(runs[0]) & met_limit(run)
        assert run.slots.energy_weighted_j[counted].sum() >= bound_over(runs[0], counted)


@settings(max_examples=30)
@given(SEEDS)
def test_no_cpu_ever_gets_more_than_the_bound_allows_it(seed):
    rng = np.random.default_rng(seed)
    scenario = load(world := random_world(rng))
    *_, greedy = rivals(scenario, rng)
    run = play(world, greedy)
    counted, speed = met_limit(run), scenario.uavs.cpu_bits_per_s
    loads = run.uavs.load_bits.to_numpy().reshape(-1, len(speed)) * counted[:, None]
    in_order = scenario.queueing == "fifo" and "users" not in world
    carry = Carry(speed, scenario.slot_s, scenario.tasks.limit_s, in_order)
    left = np.zeros(len(speed))
    for seen, counts, load_bits in zip(run.shown, counted, loads, strict=True):
        carry.advance(
            seen.task_bits * counts, seen.alive, (seen.task_bits[:, None] * seen.link_s_per_bit).max()
        )
        left = np.maximum(0, left + load_bits - speed * scenario.slot_s)
        assert (left <= carry.left.bits + 1e-3).all() and left.sum() <= carry.left.total_bits
