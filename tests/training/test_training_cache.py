"""The policy cache."""

import errno
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sim.controllers.swarm.maddpg import Maddpg
from sim.physics.arrivals import ArrivalModel
from sim.plugins.choice import choose
from sim.plugins.models import load_with_models
from sim.training import cache as policy_cache
from sim.training import recipe
from sim.training.preparation import prepare

BRIEF = [
    f"controllers.maddpg.{one}" for one in ("updates=2", "initial_slots=8", "batch=16", "held_out_slots=4")
]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UAV_MEC_SIM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/policies"


def ready(*settings, name="six_uav", controller="maddpg", progress=lambda *_: None, models=()):
    scenario = load_with_models(name, [*BRIEF, *settings], models=models)
    return prepare(scenario, choose(scenario, controller), [], progress)


def entries(cache):
    return [path for path in cache.iterdir() if path.is_dir()]


@pytest.mark.parametrize(
    ("name", "setting", "trains"),
    [
        ("six_uav", "slots=7", False),
        ("six_uav", "bounds=false", False),
        ("six_uav", "warmup_fraction=0.5", False),
        ("six_uav", "controllers.ppo.updates=9", False),
        ("six_uav", "controllers.maddpg.activation=silu", False),
        ("six_uav", "seed=2", True),
        ("six_uav", "queueing=fifo", True),
        ("six_uav", "uavs.capacitance=2e-27", True),
        ("six_uav", "links.range_m=300", True),
        ("six_uav", "tasks.size_mbit={uniform=[10, 24]}", True),
        ("six_uav", "controllers.maddpg.margin=0.1", True),
        ("eight_uav_queued", "slots=7", False),
        ("eight_uav_queued", "slot_s=6", True),
        ("two_tier", "controllers.cell=co", True),
        ("two_tier", "channel.fading=none", True),
        ("patrol", "slots=700", True),
        ("patrol", "events=[]", True),
    ],
)
def test_a_policy_is_trained_anew_only_for_what_shapes_it(name, setting, trains):
    first, second = ready(name=name), ready(setting, name=name)
    assert first.training_s > 0 and (second.training_s > 0) == trains
    if not trains:
        shutil.rmtree(policy_cache.cache_folder())
        assert first.hashes == second.hashes == ready(setting, name=name).hashes


def test_a_change_to_the_code_trains_anew(tmp_path, monkeypatch):
    source = tmp_path / "sim/scenario/model.py"
    source.parent.mkdir(parents=True)
    monkeypatch.setattr(recipe, "PACKAGE", tmp_path / "sim")
    monkeypatch.setattr("sim.training.training.code_keys", recipe.code_keys.__wrapped__)
    trained = []
    for text in ("a = 1", "a = 1", "a = 2"):
        source.write_text(text)
        trained.append(ready().training_s > 0)
    assert trained == [True, False, True]


@pytest.mark.parametrize("name", ["policy.json", "weights.safetensors"])
def test_a_damaged_entry_is_rebuilt(cache, name):
    first = ready()
    (entries(cache)[0] / name).write_bytes(b"{")
    second, third = ready(), ready()
    assert second.training_s > 0 == third.training_s and first.hashes == third.hashes


def test_an_entry_under_the_wrong_key_is_not_used(cache):
    first = ready()
    (own,) = entries(cache)
    ready("seed=2")
    (other,) = set(entries(cache)) - {own}
    shutil.copytree(other, own, dirs_exist_ok=True)
    assert ready().hashes == first.hashes


def test_of_two_runs_at_once_one_trains_while_the_other_waits(cache):
    waiting = threading.Event()

    def progress(label, done, total):
        if label.startswith("Waiting"):
            waiting.set()
        assert waiting.wait(30)

    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: ready(progress=progress), range(2))
    assert one.hashes == other.hashes and len(entries(cache)) == 1
    assert sorted([one.training_s > 0, other.training_s > 0]) == [False, True]


def test_an_interrupted_training_leaves_no_entry_and_no_lock(cache):
    def stop(label, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ready(progress=stop)
    assert not entries(cache) and ready().training_s > 0


def test_a_cache_that_cannot_be_written_only_warns(cache):
    cache.parent.write_text("a file is in the way")
    with pytest.warns(UserWarning, match="not cached.*UAV_MEC_SIM_CACHE"):
        assert ready().training_s > 0


def test_the_cache_works_on_a_file_system_without_locks(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    assert ready().training_s > 0 == ready().training_s


def test_a_users_own_learner_is_trained_anew_only_when_its_code_changes():
    def mine(noise):
        return type("maddpg", (Maddpg,), {"__module__": __name__, "noise": noise})

    codes = (lambda *_: 0.1), (lambda *_: 0.1), (lambda *_: 0.2)
    assert [ready(controller=mine(code)).training_s > 0 for code in codes] == [True, False, True]


class Steady(ArrivalModel):
    def __init__(self, bits):
        self.bits = bits

    def task_bits(self, slots, count, rng):
        return np.full((len(slots), count), self.bits)


def test_a_users_own_model_is_part_of_the_key():
    trained = [ready(models={"tasks.arrivals": Steady(bits)}).training_s > 0 for bits in (1e7, 1e7, 2e7)]
    assert trained == [True, False, True]
