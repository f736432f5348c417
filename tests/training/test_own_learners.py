"""Users' own learners, and learners of two tiers at once."""

import numpy as np
import pandas as pd
import pytest

from sim import api
from sim.control import CellController, Learner, SwarmController
from sim.control.cell_view import CellView
from sim.control.swarm_view import SwarmView
from sim.control.training import TrainedLearner
from sim.errors import InputError, RunError, UserCodeError
from sim.results.policy import read_policies


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UAV_MEC_SIM_CACHE", str(tmp_path / "cache"))


class Counter(Learner, SwarmController):
    """A user's learner that learns as it goes."""

    def start(self):
        self.reviews = np.zeros(1)

    def decide(self, seen):
        return np.eye(len(seen.task_bits))

    def review(self, outcome):
        self.reviews += 1

    def fits(self):
        return {"pair": (1, 2)}

    def weights(self):
        return {"reviews": self.reviews}

    def load(self, weights):
        self.reviews = weights["reviews"]


def test_a_users_online_learner_is_stored_and_loaded(tmp_path):
    folder, counter = api.train("six_uav", Counter, overrides=["slots=7"], out=tmp_path / "policy"), Counter()
    api.run("six_uav", counter, overrides=["slots=3"], policy=folder, out=tmp_path / "run")
    assert counter.reviews == 10


def test_a_learner_that_learns_as_it_decides_plays_an_episode_before_a_run(tmp_path):
    first, second = Counter(), Counter()
    results = [
        api.run("six_uav", one, overrides=["slots=4"], out=tmp_path / str(id(one))) for one in (first, second)
    ]
    assert first.reviews == second.reviews == 8
    assert [result.summary["timing"]["training_s"] > 0 for result in results] == [True, False]


def test_an_online_learner_starts_a_run_untrained(tmp_path):
    counter = type("Online", (Counter,), {"online": True})()
    api.run("six_uav", counter, overrides=["slots=4"], out=tmp_path / "run")
    assert counter.reviews == 4


class Climber(TrainedLearner):
    """Moves one fixed action towards the noise that did better than average."""

    def start(self):
        self.action = np.zeros(self.view.action_shape)

    def act(self, observation):
        return np.tile(self.action, (len(next(iter(observation.values()))), 1, 1))

    def explore(self, observation, noise, step):
        return self.action + 0.2 * noise

    def learn(self, rollout, step):
        gain = (rollout.reward - rollout.reward.mean()) / (rollout.reward.std() + 1e-9)
        self.action = (self.action + 0.1 * np.tensordot(gain, rollout.noise, 1) / len(gain)).clip(-1, 1)

    def weights(self):
        return {"action": self.action}

    def load(self, weights):
        self.action = weights["action"]


class Splitter(Climber, SwarmController):
    view_type = SwarmView


class Modes(Climber, CellController):
    view_type = CellView


def brief(*names, updates=4):
    options = {"updates": updates, "initial_slots": 0, "engine_slots_per_update": 4, "held_out_slots": 6}
    return [
        "slots=5",
        *(f"controllers.{name}.{key}={value}" for name in names for key, value in options.items()),
    ]


def test_a_users_learner_improves_inside_a_run_and_has_a_curve(tmp_path):
    result = api.run("six_uav", Splitter, overrides=brief("splitter", updates=100), out=tmp_path / "run")
    energy_j = result.table("learning")["energy_weighted_j"]
    assert len(energy_j) == 26 and energy_j.iloc[-1] < 0.9 * energy_j.iloc[0]


def test_a_run_that_was_cut_short_goes_on_from_its_checkpoint(tmp_path):
    def stop(label, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.run("six_uav", Splitter, overrides=brief("splitter"), out=tmp_path / "cut", progress=stop)
    seen = []
    ours = api.run(
        "six_uav",
        Splitter,
        overrides=brief("splitter"),
        out=tmp_path / "run",
        progress=lambda *at: seen.append(at),
    )
    assert [done for label, done, _ in seen if label == "Training Splitter"] == [3, 4]
    (whole,) = read_policies(
        api.train("six_uav", Splitter, overrides=brief("splitter"), out=tmp_path / "whole")
    )
    assert ours.summary["hashes"]["swarm_policy"] == whole.sha256


def test_learners_of_two_tiers_train_together_and_are_stored_in_one_folder(tmp_path):
    settings = [*brief("splitter", "modes"), "controllers.modes.updates=6", "bounds=false"]
    folder = api.train("two_tier", [Modes, Splitter], overrides=settings, out=tmp_path / "policy")
    assert all(policy.weights["action"].any() for policy in read_policies(folder))
    curves = pd.read_parquet(folder / "learning")
    assert curves.groupby("tier")["update"].max().to_dict() == {"cell": 6, "swarm": 6}
    stored = api.run(
        "two_tier", [Modes, Splitter], overrides=settings, policy=folder, out=tmp_path / "stored"
    )
    fresh = api.run("two_tier", [Modes, Splitter], overrides=settings, out=tmp_path / "fresh")
    assert stored.summary["hashes"] == fresh.summary["hashes"] and stored.metrics == fresh.metrics


def test_gnn_is_not_trained_together_with_another(tmp_path):
    with pytest.raises(InputError, match="gnn cannot be trained together"):
        api.train("two_tier", [Modes, "gnn"], out=tmp_path)


@pytest.mark.parametrize(
    ("method", "fault", "error", "message"),
    [
        ("learn", lambda *_: 1 / 0, UserCodeError, "training Faulty raised ZeroDivisionError"),
        ("explore", lambda *_: np.zeros(3), RunError, r"shape \(3,\), but its view asks for \(64, 6, 6\)"),
    ],
)
def test_a_fault_in_a_users_learner_is_named(tmp_path, method, fault, error, message):
    faulty = type("Faulty", (Splitter,), {method: fault})
    with pytest.raises(error, match=message):
        api.run("six_uav", faulty, overrides=brief("faulty"), out=tmp_path / "run")
