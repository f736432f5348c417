"""Where a learner's slots come from."""

import numpy as np
import pandas as pd
import pytest

from sim import api
from sim.errors import InputError
from sim.plugins.choice import choose
from sim.results.policy import read_policy
from sim.scenario import load
from sim.training.episodes import Episodes
from sim.training.experience import Equations
from tests.worlds import first_swarm

PAIR = {
    "slot_s": 1.0,
    "uavs": {"count": 2, "cpu_ghz": 1.0, "cycles_per_bit": 1000},  # 1 Mbit/s and 1 J/Mbit
    "links": {},
    "tasks": {"size_mbit": 1.5, "latency_limit_s": 10},
}


@pytest.fixture(autouse=True)
def short_trials(monkeypatch):
    monkeypatch.setattr("sim.training.experience.HELD_OUT_SLOTS", 12)


def keep(seen):
    return np.broadcast_to(np.eye(seen.task_bits.shape[1]), seen.in_range.shape)


def share(seen):
    return seen.in_range / seen.in_range.sum(-1, keepdims=True)


def episodes(scenario, total_slots=1, behind=0):
    return Episodes(scenario, choose(scenario, "maddpg"), dict, total_slots, behind)


def sources(scenario):
    return Equations(scenario, first_swarm(scenario)), episodes(scenario, 10**6)


def brief(name="maddpg", updates=3):
    sizes = {"updates": updates, "initial_slots": 16, "engine_slots_per_update": 8, "batch": 32}
    return [f"controllers.{name}.{key}={value}" for key, value in sizes.items()]


def test_a_late_outcome_joins_the_slot_that_caused_it():
    """Each slot brings 1.5 s of work, so slot k finds k/2 Mbit waiting and ends 1.5 + k/2 s after its start."""
    source, rng = episodes(load(PAIR)), np.random.default_rng(0)
    assert source.collect(keep, 1, rng) is None
    closed = source.collect(keep, 5, rng)
    assert closed.delay_s.tolist() == pytest.approx([1.5, 2.0, 2.5, 3.0])
    assert closed.energy_j.tolist() == pytest.approx([1.5] * 4)
    assert closed.seen.backlog_bits[:, 0].tolist() == pytest.approx([0, 0.5e6, 1e6, 1.5e6])
    assert closed.following.backlog_bits[:, 0].tolist() == pytest.approx([0.5e6, 1e6, 1.5e6, 2e6])


def test_a_changing_world_starts_over_and_lost_bits_count_as_late():
    world = PAIR | {"slots": 3, "tasks": {"size_mbit": 0.8, "latency_limit_s": 10}}
    scenario = load(world | {"events": [{"at_s": 1.5, "kind": "uav_fails", "uav": 1}]})
    closed = episodes(scenario).collect(keep, 6, np.random.default_rng(0))
    assert closed.seen.alive[:, 1].tolist() == [True, True, False] * 2
    assert (closed.delay_s > 10).tolist() == [False, True, False] * 2


def test_the_equations_and_the_engine_agree_where_both_apply():
    equations, engine = (source.trial(share) for source in sources(load("six_uav")))
    np.testing.assert_allclose(equations, engine, rtol=1e-6)


def test_no_slot_is_both_trained_on_and_held_out_or_judged(tmp_path):
    judged = api.run("six_uav", "urm", overrides=["slots=30"], out=tmp_path).table("uavs")["task_bits"]
    scenario = load("six_uav")
    for source in (*sources(scenario), episodes(scenario, behind=50)):
        held_out = set()
        source.trial(lambda seen, found=held_out: found.update(seen.task_bits.ravel()) or share(seen))
        trained = set(source.collect(share, 40, scenario.rng("training", 1)).seen.task_bits.ravel())
        assert len(trained | held_out | set(judged)) == 6 * (40 + 12 + 30)


@pytest.mark.parametrize("queueing", ["none", "fifo"])
def test_only_a_traces_warm_up_shapes_the_policy(tmp_path, queueing):
    def trained(changed_row):
        sizes = np.random.default_rng(0).uniform(10, 25, (20, 6))
        sizes[changed_row] *= 1.5
        np.save(tmp_path / "sizes.npy", sizes)
        trace = f"tasks.size_mbit={{trace='{tmp_path / 'sizes.npy'}'}}"
        settings = [*brief(), trace, "slots=20", "warmup_fraction=0.5", f"queueing={queueing}"]
        return read_policy(
            api.train("six_uav", "maddpg", overrides=settings, out=tmp_path / str(changed_row))
        )

    judged, other_judged, warm_up = trained(10), trained(19), trained(3)
    assert (judged.sha256, judged.card) == (other_judged.sha256, other_judged.card)
    assert warm_up.sha256 != judged.sha256 and warm_up.card.recipe != judged.card.recipe


def test_a_trace_without_a_warm_up_is_refused(tmp_path):
    np.save(tmp_path / "sizes.npy", np.ones((5, 6)))
    settings = [f"tasks.size_mbit={{trace='{tmp_path / 'sizes.npy'}'}}", "slots=5"]
    with pytest.raises(InputError, match=r"warm-up slots alone.*there are 0. Set warmup_fraction"):
        api.run("six_uav", "ppo", overrides=settings, out=tmp_path / "run")


@pytest.mark.parametrize("name", ["maddpg", "ddpg", "ppo"])
@pytest.mark.parametrize("scenario", ["eight_uav_queued", "two_tier", "patrol"])
def test_every_learner_trains_on_the_engine_and_masks_absent_uavs(tmp_path, name, scenario):
    failure = ["events=[{at_s=2.5, kind='uav_fails', uav=1}]"] * (scenario == "patrol")
    result = api.run(
        scenario, name, overrides=[*brief(name), *failure, "slots=8", "bounds=false"], out=tmp_path
    )
    learning, pieces = result.table("learning"), result.table("pieces")
    assert learning["slots_seen"].tolist() == [0, 24, 32, 40] and learning["energy_gap"].isna().all()
    assert learning["energy_weighted_j"].nunique() == 4
    assert (pieces.query("slot > 2")["target"] == 1).any() != bool(failure)


def test_with_queues_a_short_training_beats_equal_shares_also_when_resumed(tmp_path):
    def stop(label, done, total):
        if done == 250:
            raise KeyboardInterrupt

    settings = ["controllers.maddpg.updates=500", "controllers.maddpg.engine_slots_per_update=8", "slots=100"]
    with pytest.raises(KeyboardInterrupt):
        api.train("eight_uav_queued", "maddpg", overrides=settings, out=tmp_path / "policy", progress=stop)
    policy = api.train("eight_uav_queued", "maddpg", overrides=settings, out=tmp_path / "policy", resume=True)
    assert pd.read_parquet(policy / "learning")["update"].tolist() == list(range(0, 501, 20))
    ours = api.run("eight_uav_queued", overrides=settings, policy=policy, out=tmp_path / "ours").metrics
    urm = api.run("eight_uav_queued", "urm", overrides=settings, out=tmp_path / "urm").metrics
    assert ours["energy_weighted_j"] < 0.9 * urm["energy_weighted_j"] and ours["violation_rate"] <= 0.1


@pytest.mark.parametrize("setting", ["tasks.size_mbit=0", "uavs.count=1", "uavs.count=64"])
@pytest.mark.parametrize("queueing", ["none", "shared"])
def test_the_edges_of_what_is_supported_train_and_run(tmp_path, setting, queueing):
    settings = [*brief(updates=2), setting, f"queueing={queueing}", "slots=3", "tasks.latency_limit_s=9"]
    result = api.run("six_uav", "maddpg", overrides=[*settings, "slot_s=100"], out=tmp_path)
    assert result.metrics["violations"] == 0 and len(result.table("learning")) == 3


def test_a_trace_is_blurred_for_training_but_not_for_the_trial(tmp_path):
    np.save(tmp_path / "sizes.npy", np.full((10, 6), 8.0))
    trace = f"tasks.size_mbit={{trace='{tmp_path / 'sizes.npy'}'}}"
    for source in sources(load("six_uav", [trace, "slots=10", "warmup_fraction=0.5"])):
        sizes = source.collect(share, 40, np.random.default_rng(0)).seen.task_bits
        assert len(np.unique(sizes)) == 240 and 6e6 <= sizes.min() < sizes.max() <= 10e6
        assert source.trial(keep).delay_s == pytest.approx(
            8 * np.mean([0.2, 5 / 24, 3 / 14, 0.25, 1 / 9, 1 / 8])
        )
