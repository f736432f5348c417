"""Where a learner's slots come from."""

import numpy as np
import pandas as pd
import pytest

from sim import api
from sim.control.training import TrainingOptions
from sim.errors import InputError
from sim.plugins.choice import choose
from sim.results.policy import read_policy
from sim.scenario import load
from sim.training.batches import Batches
from sim.training.episodes import Episodes
from tests.worlds import task_trace

PAIR = {
    "slot_s": 1.0,
    "uavs": {"count": 2, "cpu_ghz": 1.0, "cycles_per_bit": 1000},  # 1 Mbit/s and 1 J/Mbit
    "links": {},
    "tasks": {"size_mbit": 1.5, "latency_limit_s": 10},
}


def keep(_, seen):
    return seen["in_range"], 2.0 * np.broadcast_to(np.eye(seen["task"].shape[1]), seen["in_range"].shape) - 1


def share(_, seen):
    return seen["in_range"], np.ones(seen["in_range"].shape)


def parts(scenario, **options):
    learner = choose(scenario, "maddpg")["swarm"].build(scenario)
    return scenario, {"swarm": learner}, TrainingOptions(held_out_slots=12, **options)


def episodes(scenario):
    return Episodes(*parts(scenario, engine_worlds=1), dict)


def sources(scenario):
    return Batches(*parts(scenario)), Episodes(*parts(scenario), dict)


def task_bits(source, observation):
    return observation["task"] * source.learners["swarm"].view.unit_bits


def brief(name="maddpg", updates=3):
    sizes = {
        "updates": updates,
        "initial_slots": 16,
        "engine_slots_per_update": 8,
        "batch": 32,
        "held_out_slots": 12,
    }
    return [f"controllers.{name}.{key}={value}" for key, value in sizes.items()]


def test_a_late_outcome_joins_the_slot_that_caused_it():
    """Each slot brings 1.5 s of work, so slot k finds k/2 s of it waiting and ends 1.5 + k/2 s after its start."""
    source, rng = episodes(load(PAIR)), np.random.default_rng(0)
    assert source.collect(keep, 1, rng) == {}
    closed = source.collect(keep, 5, rng)["swarm"]
    assert (10 * np.exp(closed.lateness)).tolist() == pytest.approx([1.5, 2.0, 2.5, 3.0])
    assert np.exp(closed.cost).tolist() == pytest.approx([1.5] * 4)
    assert closed.reward.tolist() == pytest.approx([1000 / 1.5] * 4)
    assert (10 * closed.observation["wait"][:, 0]).tolist() == pytest.approx([0, 0.5, 1, 1.5])
    assert (10 * closed.next_observation["wait"][:, 0]).tolist() == pytest.approx([0.5, 1, 1.5, 2])


def test_a_changing_world_starts_over_and_only_bits_that_a_split_lost_count_as_late():
    world = PAIR | {"slots": 3, "tasks": {"size_mbit": 0.8, "latency_limit_s": 10}}
    scenario = load(world | {"events": [{"at_s": 1.5, "kind": "uav_fails", "uav": 1}]})
    closed = episodes(scenario).collect(keep, 6, np.random.default_rng(0))["swarm"]
    assert closed.observation["alive"][:, 1].tolist() == [True, True, False] * 2
    assert (closed.lateness > 0).tolist() == (closed.reward < 0).tolist() == [False, True, False] * 2


def test_the_equations_and_the_engine_agree_where_both_apply(tmp_path):
    trace = task_trace(tmp_path, np.random.default_rng(0).uniform(10, 35, (60, 6)))
    scenario = load("six_uav", [*trace, "warmup_fraction=0.9"])
    equations, engine = (source.trial(share)["swarm"] for source in sources(scenario))
    assert 0 < equations["violation_rate"] < 1
    for key in ("reward", "energy_weighted_j", "violation_rate"):
        assert equations[key] == pytest.approx(engine[key], rel=1e-9)


def test_no_slot_is_both_trained_on_and_held_out_or_judged(tmp_path):
    judged = api.run("six_uav", "urm", overrides=["slots=30"], out=tmp_path).table("uavs")["task_bits"]
    scenario = load("six_uav")
    for source in sources(scenario):
        shown = []
        source.trial(lambda tier, seen, shown=shown: shown.append(seen) or share(tier, seen))
        shown.append(source.collect(share, 40, scenario.rng("training", 1))["swarm"].observation)
        sizes = np.concatenate([judged, *(task_bits(source, seen).ravel() for seen in shown)])
        assert len(np.unique(sizes.round(3))) == 6 * (40 + 12 + 30)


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
    assert learning["slots_seen"].tolist() == [0, 24, 32, 40]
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
        rng = np.random.default_rng(0)
        sizes = np.array(
            [task_bits(source, source.collect(share, 1, rng)["swarm"].observation) for _ in range(40)]
        )
        assert len(np.unique(sizes)) == 240 and 6e6 <= sizes.min() < sizes.max() <= 10e6
        late_s = 8 * np.mean([0.2, 5 / 24, 3 / 14, 0.25, 1 / 9, 1 / 8]) - 1.45
        assert source.trial(keep)["swarm"]["reward"] == pytest.approx(-10 * late_s)
