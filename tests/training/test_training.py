"""`train`, and runs with the policies that it stores."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from sim import api
from sim.errors import InputError, RunError
from sim.plugins.choice import choose
from sim.results.policy import read_policy
from sim.scenario import load
from sim.training.loop import Loop

LEARNERS = ["maddpg", "ddpg", "ppo"]


def brief(name="maddpg", updates=6, **options):
    options = {"updates": updates, "initial_slots": 32, "batch": 64, "held_out_slots": 8} | options
    return ["slots=20", *(f"controllers.{name}.{key}={value}" for key, value in options.items())]


def curve(folder):
    return pd.read_parquet(folder / "learning")


def stop_at(update):
    def progress(label, done, total):
        if done == update:
            raise KeyboardInterrupt

    return progress


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    return api.train("six_uav", "maddpg", overrides=brief(), out=tmp_path_factory.mktemp("policy"))


@pytest.mark.parametrize(
    ("name", "updates", "most"), [("maddpg", 500, 0.03), ("ddpg", 500, 0.12), ("ppo", 300, 0.03)]
)
def test_a_short_training_comes_near_the_optimum(tmp_path, name, updates, most):
    """Equal shares are 34 % above it."""
    settings = [f"controllers.{name}.updates={updates}", "slots=200"]
    folder = api.train("six_uav", name, overrides=settings, out=tmp_path / "policy")
    metrics = api.run("six_uav", name, overrides=settings, policy=folder, out=tmp_path / "run").metrics
    assert metrics["energy_gap"] < most and metrics["violation_rate"] <= 0.05
    first, last = curve(folder).iloc[0], curve(folder).iloc[-1]
    assert (first["update"], last["update"]) == (0, updates)
    assert first["energy_gap"] == pytest.approx(0.34, abs=0.02) and last["reward"] > first["reward"]
    assert last["energy_gap"] == pytest.approx(metrics["energy_gap"], abs=0.01)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_resumed_training_ends_as_an_unbroken_one(tmp_path, name, preset):
    settings = brief(name, preset=preset, critic_layers=[8], actor_layers=[8], slots_per_update=16)
    whole = api.train("six_uav", name, overrides=settings, out=tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        api.train("six_uav", name, overrides=settings, out=tmp_path / "cut", progress=stop_at(3))
    done = []
    cut = api.train(
        "six_uav",
        name,
        overrides=settings,
        out=tmp_path / "cut",
        resume=True,
        progress=lambda *at: done.append(at[1]),
    )
    assert done == [3, 4, 5, 6]
    assert read_policy(cut).sha256 == read_policy(whole).sha256
    pd.testing.assert_frame_equal(curve(cut), curve(whole))
    assert {path.name for path in cut.iterdir()} == {"policy.json", "weights.safetensors", "learning"}


def test_a_killed_training_resumes(tmp_path):
    settings, folder = brief(updates=200, slots_per_update=8), tmp_path / "killed"
    script = (
        "import sys, time; from sim import api;"
        f"api.train('six_uav', 'maddpg', overrides={settings}, out=sys.argv[1],"
        "progress=lambda _, done, total: done == 20 and (print(flush=True), time.sleep(60)))"
    )
    with subprocess.Popen([sys.executable, "-c", script, folder], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(InputError, match="in use by another process"):
            api.train("six_uav", "maddpg", overrides=settings, out=folder, resume=True)
        process.kill()
    (folder / ".checkpoint.safetensors.123").write_bytes(b"cut short")
    done = []
    api.train(
        "six_uav",
        "maddpg",
        overrides=settings,
        out=folder,
        resume=True,
        progress=lambda *at: done.append(at[1]),
    )
    assert done[0] == 16 and curve(folder)["update"].tolist() == list(range(0, 201, 8))
    assert not list(folder.glob("*checkpoint*"))


def test_resuming_refuses_another_training_and_a_damaged_checkpoint(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        api.train("six_uav", "maddpg", overrides=brief(), out=tmp_path, progress=stop_at(2))
    with pytest.raises(InputError, match=r"controllers\.maddpg\.updates is 6 there and 7 here"):
        api.train("six_uav", "maddpg", overrides=brief(updates=7), out=tmp_path, resume=True)
    with pytest.raises(InputError, match="unfinished training"):
        api.train("six_uav", "maddpg", overrides=brief(), out=tmp_path)
    (tmp_path / "checkpoint.safetensors").write_bytes(b"half")
    with pytest.raises(InputError, match=r"checkpoint\.safetensors is damaged"):
        api.train("six_uav", "maddpg", overrides=brief(), out=tmp_path, resume=True)


def test_resuming_leaves_a_finished_policy_and_other_files_alone(policy, tmp_path):
    api.train("six_uav", "maddpg", overrides=brief(), out=policy, resume=True, progress=stop_at(0))
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        api.train("six_uav", "maddpg", overrides=brief(), out=tmp_path, resume=True)


def test_a_stored_policy_gives_the_same_tables_in_a_new_process(policy, tmp_path):
    trained = api.run("six_uav", "maddpg", overrides=[*brief(), "bounds=false"], out=tmp_path / "here")
    script = (
        "import sys; from sim import api;"
        "api.run('six_uav', 'maddpg', overrides=['slots=20', 'bounds=false'], policy=sys.argv[1], out=sys.argv[2])"
    )
    subprocess.run([sys.executable, "-c", script, policy, tmp_path / "there"], check=True)
    for table in ("slots", "pieces", "learning"):
        pd.testing.assert_frame_equal(
            pd.read_parquet(tmp_path / "there" / table), trained.table(table), check_exact=True
        )
    assert trained.summary["hashes"] == {"swarm_policy": read_policy(policy).sha256}


@pytest.mark.parametrize(
    ("controller", "setting", "message"),
    [
        ("maddpg", "uavs.count=8", "uavs.count is 6 there and 8 here"),
        ("maddpg", "queueing=fifo", 'queueing is "none" there and "fifo" here'),
        ("maddpg", "tasks.latency_limit_s=2", "latency_limit_s is 1.45 there and 2.0 here"),
        (
            "maddpg",
            "uavs.cpu_ghz=2",
            r"uavs.cpu_ghz.* \[1\] is 4.8 there and 4.0 here",
        ),
        ("maddpg", "uavs.battery_j=1e6", "batteries or events is false there and true here"),
        ("maddpg", "uavs.flight.drag_ratio=0.5", r"drag_ratio is 0.6 there and 0.5 here.*--transfer"),
        ("ppo", "seed=1", "policy of maddpg, but the swarm controller is ppo"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused_with_the_difference(
    policy, tmp_path, controller, setting, message
):
    with pytest.raises(InputError, match=message):
        api.run("six_uav", controller, overrides=[setting], policy=policy, out=tmp_path)


def test_a_policy_fits_other_tasks_and_seeds_but_no_other_tier_or_version(policy, tmp_path, monkeypatch):
    settings = ["slots=5", "tasks.size_mbit=12"]
    with pytest.warns(UserWarning, match="trained on other tasks"):
        result = api.run("six_uav", overrides=settings, seed=9, policy=policy, out=tmp_path / "a")
    assert result.metrics["violations"] == 0
    with pytest.raises(InputError, match="no swarm tier"):
        api.run("wpt_thirty", "greedy", policy=policy, out=tmp_path / "b")
    with pytest.raises(InputError, match="both policies of maddpg"):
        api.run("six_uav", policy=[policy, policy], out=tmp_path / "b")
    monkeypatch.setattr("sim.controllers.swarm.maddpg.Maddpg.version", 2)
    with pytest.raises(InputError, match="version 1 of maddpg, but this is version 2"):
        api.run("six_uav", policy=policy, out=tmp_path / "b")


def test_a_policy_that_never_saw_devices_is_refused_where_there_are_some(tmp_path):
    world = load("two_tier", brief(updates=1)).spec.model_dump(exclude_none=True)
    bare = {key: table for key, table in world.items() if key not in ("devices", "channel")}
    bare["controllers"] = {"maddpg": world["controllers"]["maddpg"]}
    folder = api.train(bare, "maddpg", out=tmp_path / "policy")
    with pytest.raises(InputError, match=r"\[devices\] is set here but not there"):
        api.run(world, "maddpg", policy=folder, out=tmp_path / "run")


def test_a_transferred_policy_is_labelled_and_still_needs_its_shapes(policy, tmp_path):
    def run(setting, out):
        return api.run(
            "six_uav", overrides=["slots=3", setting], policy=policy, transfer=True, out=tmp_path / out
        )

    assert run("uavs.grid.spacing_m=101", "moved").summary["label"] == "maddpg (transferred)"
    assert run("seed=4", "home").summary["label"] == "maddpg"
    with pytest.raises(InputError, match="shapes that this world asks for"):
        run("uavs.count=8", "larger")
    with pytest.raises(InputError, match="Name one with --policy"):
        api.run("six_uav", "urm", transfer=True, out=tmp_path / "none")


def test_a_policy_brings_its_own_options_and_the_result_states_them(tmp_path):
    settings = brief(activation="relu", actor_layers=[5])
    folder = api.train("six_uav", "maddpg", overrides=settings, out=tmp_path / "policy")
    result = api.run("six_uav", overrides=["slots=3"], policy=folder, out=tmp_path / "run")
    options = load(result.folder / "scenario.toml").spec.controllers["maddpg"]
    assert (options["activation"], options["actor_layers"]) == ("relu", [5])


def test_keep_best_stores_the_weights_of_the_curves_best_row(tmp_path):
    """At this rate the actors soon overshoot."""
    settings = brief(updates=12, keep_best="true", actor_learning_rate=0.3, final_rate_share=1)
    folder = api.train("six_uav", "maddpg", overrides=settings, out=tmp_path / "policy")
    rows, scenario = curve(folder), load("six_uav", settings)
    best = rows.query("violation_rate == 0")["reward"].max()
    assert rows["reward"].iloc[-1] < best
    loop = Loop(scenario, choose(scenario), dict)
    loop.learners["swarm"].load(read_policy(folder).weights)
    again = loop.experience.trial(lambda tier, seen: (seen["in_range"], loop.learners[tier].act(seen)))
    assert again["swarm"]["reward"] == best


@pytest.mark.parametrize(
    ("controller", "settings", "message"),
    [
        ("ppo", ["uavs.count=65"], "up to 64 UAVs, but uavs.count is 65"),
        (
            "maddpg",
            ["uavs.count=64", "controllers.maddpg.preset=paper"],
            r"maddpg\.buffer would take about \d+ GiB",
        ),
        ("urm", [], "urm does not learn"),
    ],
)
def test_what_cannot_be_trained_is_refused(tmp_path, controller, settings, message):
    with pytest.raises(InputError, match=message):
        api.train("six_uav", controller, overrides=settings, out=tmp_path / "policy")
    assert not (tmp_path / "policy").exists()


def test_weights_that_diverge_stop_the_training(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "sim.controllers.learning.objectives.Cost.value", lambda self, outputs: outputs[..., 0] * np.nan
    )
    with pytest.raises(RunError, match="maddpg diverged in update 1"):
        api.train("six_uav", "maddpg", overrides=brief(), out=tmp_path)


def test_drcom_is_stored_and_starts_a_run_better_than_untrained(tmp_path):
    settings = ["controllers.drcom.training_interval=1", "devices.count=10"]
    folder = api.train("wpt_thirty", "drcom", overrides=[*settings, "slots=500"], out=tmp_path / "policy")
    first = [*settings, "slots=20", "warmup_fraction=0", "controllers.drcom.candidates=first"]
    fresh = api.run("wpt_thirty", "drcom", overrides=first, out=tmp_path / "fresh")
    taught = api.run("wpt_thirty", "drcom", overrides=first, policy=folder, out=tmp_path / "taught")
    assert taught.metrics["rate_ratio"] > max(0.95, fresh.metrics["rate_ratio"])
    assert list(taught.summary["hashes"]) == ["cell_policy"]
