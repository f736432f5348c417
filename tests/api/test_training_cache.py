"""The policy cache."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sim.controllers.swarm.maddpg import Maddpg
from sim.plugins.choice import choose
from sim.scenario import load
from sim.training import cache as policy_cache
from sim.training.preparation import prepare

BRIEF = ["controllers.maddpg.updates=2", "controllers.maddpg.initial_slots=8", "controllers.maddpg.batch=16"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UAV_MEC_SIM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("sim.training.experience.HELD_OUT_SLOTS", 4)
    return tmp_path / "cache/policies"


def ready(*settings, name="six_uav", controller="maddpg", progress=lambda *_: None):
    scenario = load(name, [*BRIEF, *settings])
    return prepare(scenario, choose(scenario, controller), [], progress)


def entries(cache):
    return [path for path in cache.iterdir() if path.is_dir()]


@pytest.mark.parametrize(
    ("name", "setting", "trains"),
    [
        ("six_uav", "slots=7", False),
        ("six_uav", "bounds=false", False),
        ("six_uav", "slot_s=20", False),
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
    source = tmp_path / "sim/controllers/learning/maddpg.py"
    source.parent.mkdir(parents=True)
    monkeypatch.setattr(policy_cache, "__file__", str(tmp_path / "sim/training/cache.py"))
    monkeypatch.setattr(policy_cache, "_code_digest", policy_cache._code_digest.__wrapped__)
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


def test_a_users_own_learner_is_trained_each_time(cache):
    mine = type("maddpg", (Maddpg,), {"__module__": __name__})
    assert ready(controller=mine).training_s > 0 and ready(controller=mine).training_s > 0
    assert not cache.exists()
