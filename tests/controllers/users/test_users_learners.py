import numpy as np
import pytest

from sim import api
from sim.errors import InputError

SMALL = {"slots": 12, "users.count": 6, "controllers.flight": "hover"}


def short(name, **options):
    usual = {"initial_slots": 32, "held_out_slots": 1, "updates": 2, "engine_slots_per_update": 8}
    return {f"controllers.{name}": usual | options}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("maddpg", {"updates": 150, "engine_slots_per_update": 2, "actor_learning_rate": 2e-3}),
        ("ppo", {"updates": 25, "engine_slots_per_update": 32, "actor_learning_rate": 1e-2}),
    ],
)
def test_a_short_training_learns_to_offload_more_when_the_users_energy_is_dear(name, options, tmp_path):
    world = SMALL | {"users.cost": {"user_s_per_j": 10, "late_s": 0}}
    before, after = (
        api.run(
            "one_uav", f"users={name}", overrides=world | short(name, **more), out=tmp_path / str(k)
        ).metrics
        for k, more in enumerate([{"actor_learning_rate": 1e-9}, options])
    )
    assert after["offloaded_share"] > before["offloaded_share"]
    assert 0 <= after["cost_gap"] < before["cost_gap"] / 2


def test_a_policy_runs_with_other_numbers_of_users_and_nodes_and_with_queues(tmp_path):
    api.train("one_uav", "users=maddpg", overrides=SMALL | short("maddpg"), out=tmp_path / "policy")
    keys = {"slots": 20, "users.battery_j": 5.0}
    run = api.run(
        "relay_station",
        "maddpg",
        overrides=keys,
        policy=tmp_path / "policy",
        transfer=True,
        out=tmp_path / "run",
    )
    assert "maddpg" in run.summary["label"]
    assert np.isfinite(run.metrics["cost_s"]) and 0 < run.metrics["offloaded_share"] < 1


@pytest.mark.parametrize("name", ["maddpg", "ppo"])
def test_training_copes_with_slots_without_tasks_and_with_whole_tasks(name, tmp_path):
    keys = SMALL | short(name) | {"users.tasks.divisible": False}
    metrics = api.run("hotspots_queued", f"users={name}", overrides=keys, out=tmp_path).metrics
    assert metrics["tasks"] and np.isfinite(metrics["cost_s"])


def test_a_world_too_large_to_train_on_is_refused(tmp_path):
    with pytest.raises(
        InputError, match="up to 10,000 pairs of a user and a node, but this scenario has 12,000"
    ):
        api.run("hotspots", "users=ppo", overrides={"users.count": 4000}, out=tmp_path)
