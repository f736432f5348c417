from itertools import islice

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim import api
from sim.errors import InputError
from sim.physics.arrivals import ArrivalModel
from sim.physics.channel import ChannelModel
from sim.physics.mobility import MobilityModel
from sim.physics.routes import RelayRoutes
from sim.scenario import load
from sim.scenario.user_slots import user_slots
from sim.tiers import tiers_of
from tests.engine.users import line, play


def drawn(keys, slots):
    return list(islice(user_slots(load("hotspots", keys)), slots))


def test_poisson_tasks_are_decided_at_the_next_start_and_come_at_their_rate():
    slots = drawn({"users.tasks.arrivals": {"poisson_per_s": 1.5}}, 101)
    counts = np.array([np.bincount(now.tasks.user, minlength=30) for now in slots[1:]])
    assert (counts.mean(), counts.var()) == pytest.approx((3, 3), rel=0.08)
    waited_s = np.concatenate([2 * now.slot - now.tasks.created_s for now in slots])
    assert waited_s.min() >= 0 and waited_s.max() < 2 and waited_s.mean() == pytest.approx(1, rel=0.02)


def test_each_user_may_have_its_own_chance_and_each_task_its_own_deadline():
    keys = {
        "users.count": 2,
        "users.tasks": {"arrivals": {"probability": [0.2, 1]}, "deadline_s": {"uniform": [1, 3]}},
    }
    user, _, _, _, deadline_s = map(
        np.concatenate, zip(*(now.tasks for now in drawn(keys, 1000)), strict=True)
    )
    assert np.bincount(user) == pytest.approx([200, 1000], abs=40)
    assert (deadline_s.mean(), deadline_s.std()) == pytest.approx((2, 2 / 12**0.5), rel=0.05)


def test_members_keep_a_gaussian_offset_from_a_centre_that_walks():
    keys = {"area_m": [[0, 1e5], [0, 1e5]], "users.count": 2000, "users.motion.groups": 2}
    first, second = (now.position_m[::2] for now in drawn(keys, 2))
    assert first.std(0) == pytest.approx([50, 50, 0], rel=0.1)
    assert np.linalg.norm(second - first, axis=1) == pytest.approx(2 * 4)


def test_noise_per_hertz_follows_the_bandwidth():
    radio = load(
        "hotspots", {"users.radio.noise_dbm_per_hz": -170, "users.radio.bandwidth_mhz": 10}
    ).users.radio
    assert radio.noise_w == pytest.approx(1e-13, abs=0)


def test_links_make_a_swarm_beside_users_only_with_tasks():
    assert list(tiers_of(load("hotspots_queued"))) == ["users", "flight"]
    assert list(tiers_of(load("hotspots_queued", {"tasks": {}}))) == ["swarm", "users", "flight"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"users.tasks.arrivals": "poisson"},
            "users.tasks.arrivals is 'poisson', but should be .each_slot., . probability",
        ),
        ({"users.tasks.arrivals": {}}, "Give it probability or poisson_per_s"),
        ({"users.tasks.arrivals": {"poisson": 1}}, "Did you mean poisson_per_s"),
        ({"users.tasks.arrivals": {"probability": 2}}, "probability gives 2, but should be from 0 to 1"),
        ({"users.tasks.arrivals": {"poisson_per_s": 1e6}}, "60,000,000 tasks in a slot"),
        ({"users.radio.exponent": 3}, 'needs users.radio.model = "power_law"'),
        ({"users.positions": "random"}, "places the users itself"),
        ({"users.motion.groups": None}, "spread_m has no effect"),
        ({"stations": {"cpu_ghz": 9}}, "says nothing of where they stand"),
        ({"users.count": 100_000, "stations": {"count": 200, "positions": "random"}}, "20,300,000 pairs"),
    ],
)
def test_wrong_keys_are_refused_with_a_remedy(keys, words):
    with pytest.raises(InputError, match=words):
        load("hotspots", keys)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"users.tasks.deadline_s": 0.3}, "No decision can meet the deadline of 100.0 %"),  # it takes 0.375 s
        ({"users.range_m": 5}, "No user has a UAV or a station in range"),
        ({"slot_s": 0.05}, "need 1.82 times the cycles"),
    ],
)
def test_check_warns_of_a_world_that_cannot_work(keys, words):
    assert not api.check(line(), overrides={"users.tasks.deadline_s": 0.38}).warnings
    (warning,) = api.check(line(), overrides=keys).warnings
    assert words in warning


class Wall(ChannelModel):
    def gain(self, geometry, slot, rng):
        return np.where(geometry.receiver == slot, 3e-12, 0.0)


class Growing(ArrivalModel):
    def task_bits(self, slots, count, rng):
        return np.full((len(slots), count), 1e6) * (1 + slots[:, None])


class East(MobilityModel):
    def position_m(self, start_m, time_s, rng):
        return start_m + np.array([time_s, 0, 0])


def test_a_users_own_models_take_the_place_of_the_built_in_ones():
    models = {"users.channel": Wall(), "users.arrivals": Growing(), "users.motion": East()}
    run = play(line(2), "co", {"slots": 2}, models)
    assert (run.tasks.access.tolist(), run.tasks.latency_s.tolist()) == ([0, 1], pytest.approx([0.6, 1.2]))
    assert run.shown[1].position_m.tolist() == [[10, 0, 0]]


@given(st.integers(0, 10**6))
def test_routes_are_the_fastest_that_networkx_finds(seed):
    rng = np.random.default_rng(seed)
    link_s, link_j = rng.random((2, 7, 7)) * (rng.random((7, 7)) < 0.3) * (1 - np.eye(7))
    routes, graph = RelayRoutes(link_s), nx.DiGraph(link_s)
    total_j = routes.total(link_j)
    for source, (times_s, paths) in nx.all_pairs_dijkstra(graph):
        assert routes.s_per_bit[source] == pytest.approx([times_s.get(target, np.inf) for target in range(7)])
        for target, path in paths.items():
            assert routes.nodes(source, target) == path
            assert total_j[source, target] == pytest.approx(link_j[path[:-1], path[1:]].sum())
