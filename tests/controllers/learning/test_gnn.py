"""One policy for any swarm."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sim import api
from sim.errors import InputError
from tests.controllers.learning.learners import learner
from tests.worlds import first_swarm

BRIEF = [
    f"controllers.gnn.{one}" for one in ("updates=3", "initial_slots=16", "held_out_slots=4", "rounds=2")
]
FORTY = {
    "uavs.count": 40,
    "uavs.positions": "random",
    "area_m": [[0, 600], [0, 600]],
    "uavs.cpu_ghz": {"uniform": [2, 4.8]},
    "links.rate_mbps": 12,
    "tasks.latency_limit_s": 1.6,
}


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    settings = [
        "controllers.gnn.updates=120",
        "controllers.gnn.rounds=4",
        "controllers.gnn.initial_slots=128",
    ]
    return api.train("six_uav", "gnn", overrides=settings, out=tmp_path_factory.mktemp("gnn"))


@pytest.mark.parametrize("overrides", [{}, {"uavs.grid.spacing_m": 101, "uavs.count": 9}, FORTY])
def test_a_briefly_trained_policy_comes_near_the_optimum_in_swarms_that_it_never_saw(
    policy, tmp_path, overrides
):
    """On six_uav, equal shares are 34 % above it."""
    result = api.run("six_uav", "gnn", overrides=overrides | {"slots": 20}, policy=policy, out=tmp_path)
    assert result.metrics["energy_gap"] < 0.1 and result.summary["label"] == "gnn"


def test_its_curve_has_only_what_compares_across_worlds(policy, tmp_path):
    result = api.run("six_uav", "gnn", overrides=["slots=1"], policy=policy, out=tmp_path)
    assert list(result.table("learning")) == ["update", "slots_seen", "energy_gap", "violation_rate"]


def test_a_policy_is_refused_under_another_queueing(policy, tmp_path):
    with pytest.raises(InputError, match='queueing is "none" there and "fifo" here'):
        api.run("eight_uav_queued", "gnn", policy=policy, out=tmp_path)


def test_all_worlds_with_one_queueing_share_a_cached_policy(tmp_path):
    settings = [*BRIEF, "slots=3", "bounds=false"]
    first, second = (
        api.run(name, "gnn", overrides=settings, out=tmp_path / name).summary
        for name in ("eight_uav_queued", "patrol")
    )
    assert first["hashes"] == second["hashes"] and second["timing"]["training_s"] == 0


@pytest.fixture(scope="module")
def stirred():
    """A policy whose rounds all change the split."""
    pupil = learner("gnn", scenario="eight_uav_queued", rounds=3)
    for perceptron in pupil.actor.rounds:
        perceptron.matrices[-1].data *= 200
    seen = replace(first_swarm(pupil.scenario), backlog_bits=np.linspace(0, 9e6, 8))
    return pupil, seen, pupil.decide(seen)


@given(order=st.permutations(range(8)))
def test_renumbering_the_uavs_renumbers_the_split(stirred, order):
    pupil, seen, split = stirred
    arrays = {name: one for name, one in vars(seen).items() if isinstance(one, np.ndarray)}
    moved = {
        name: one[np.ix_(order, order)] if one.shape == (8, 8) else one[order] for name, one in arrays.items()
    }
    np.testing.assert_allclose(pupil.decide(replace(seen, **moved)), split[np.ix_(order, order)], atol=1e-4)


@given(scale=st.floats(1e-3, 1e3))
def test_the_split_is_the_same_when_work_and_time_grow_alike(stirred, scale):
    pupil, seen, split = stirred
    grown = {
        name: scale * getattr(seen, name)
        for name in ("task_bits", "backlog_bits", "slot_s", "latency_limit_s")
    }
    np.testing.assert_allclose(pupil.decide(replace(seen, **grown)), split, atol=1e-4)


def test_swarms_in_one_batch_do_not_affect_each_other(stirred):
    pupil, seen, _ = stirred
    rows = [pupil.view.features(one) for one in (seen, replace(seen, task_bits=seen.task_bits[::-1] * 3))]
    together = pupil.act({name: np.array([row[name] for row in rows]) for name in rows[0]})
    alone = pupil.act({name: np.array([feature]) for name, feature in rows[0].items()})
    torch.testing.assert_close(together[0], alone[0], atol=1e-5, rtol=0)
