"""The controllers that plan their flight, and those that learn it."""

import numpy as np
import pytest

from sim import api
from sim.errors import InputError
from tests.flights import field, fly

BRIEF = {"updates": 3, "initial_slots": 16, "engine_slots_per_update": 8, "held_out_slots": 4}
SWARM_ALONE = {"area_m": [[0, 300], [0, 300]], "uavs.max_speed_m_per_s": 10, "slots": 3}


def test_the_planner_flies_straight_to_a_lone_device():
    assert fly(field(), "planner").path_m[:4, 0, 0] == pytest.approx([0, 10, 20, 20], abs=0.1)


def test_the_planner_sets_out_for_where_the_devices_will_be(tmp_path):
    (tmp_path / "t.csv").write_text("time_s,node,x_m,y_m,z_m\n0,0,0,-45,0\n1,0,0,-45,0\n2,0,0,10,0\n")
    world = field() | {"devices": {"count": 1, "motion": {"track": str(tmp_path / "t.csv")}}}
    assert fly(world, "follow").path_m[1, 0, 1] == -10
    assert fly(world, "planner").path_m[1, 0, 1] == pytest.approx(10, abs=0.2)


def test_with_a_price_on_flight_the_planner_spends_less_than_without_and_than_hover():
    free, priced = (
        {"slots": 30, "bounds": False},
        {"slots": 30, "bounds": False, "users.cost.uav_s_per_j": 0.01},
    )
    runs = (fly("one_uav", *how) for how in (("planner", priced), ("planner", free), ("hover", priced)))
    thrifty_j, *others_j = (run.uavs.flight_j.sum() for run in runs)
    assert thrifty_j < min(others_j)
    assert thrifty_j / 60 == pytest.approx(126, rel=0.05)  # the least power, near 10 m/s


def test_the_planner_also_helps_where_work_waits_and_slots_are_short():
    short = {"slots": 60, "users.count": 9}
    assert (
        fly("hotspots_queued", "planner", short).tasks.cost_s.mean()
        < fly("hotspots_queued", "hover", short).tasks.cost_s.mean()
    )


@pytest.mark.parametrize(
    ("scenario", "controller", "overrides", "message"),
    [
        ("six_uav", "planner", SWARM_ALONE, "has neither"),
        ("six_uav", "flight=maddpg", SWARM_ALONE, "has neither"),
        ("wpt_field", "planner", {"slots": 10**6}, "plans up to 20,000 slots"),
        ("wpt_field", "flight=ppo", {"devices.count": 10**5}, "Train it in a smaller world"),
    ],
)
def test_what_cannot_be_planned_or_learnt_is_refused(scenario, controller, overrides, message, tmp_path):
    with pytest.raises(InputError, match=message):
        api.run(scenario, controller, overrides=overrides, out=tmp_path / "run")


def test_maddpg_learns_to_fly_to_the_devices(tmp_path):
    world = {"slots": 40, "bounds": False}
    learnt = api.run(
        "wpt_field", "flight=maddpg", overrides=world | {"controllers.maddpg.updates": 200}, out=tmp_path
    )
    assert learnt.metrics["rate_bps"] > 1.2 * fly("wpt_field", "hover", world).metrics["rate_bps"]


@pytest.mark.parametrize("name", ["maddpg", "ppo"])
def test_one_policy_flies_any_number_of_uavs_over_any_number_of_users(name, tmp_path):
    world = {"slots": 6, "bounds": False, "controllers.users": "co", f"controllers.{name}": BRIEF}
    api.train("hotspots", f"flight={name}", overrides=world, out=tmp_path / "policy")
    larger = world | {"uavs.positions": "random", "uavs.count": 5, "users.count": 41}
    with pytest.warns(UserWarning, match="was trained on other"):
        run = api.run(
            "hotspots", f"flight={name}", overrides=larger, policy=tmp_path / "policy", out=tmp_path / "run"
        )
    assert run.metrics["tasks"] == 6 * 41 and run.metrics["speed_m_per_s"] > 0


def test_flight_and_offloading_are_learnt_together(tmp_path):
    world = {"slots": 6, "bounds": False, "controllers.maddpg": BRIEF, "uavs.altitude_range_m": [50, 150]}
    api.train("one_uav", "users=maddpg+flight=maddpg", overrides=world, out=tmp_path / "policy")
    assert {path.name for path in (tmp_path / "policy").iterdir()} >= {"users", "flight"}
    run = api.run("one_uav", "maddpg", overrides=world, policy=tmp_path / "policy", out=tmp_path / "run")
    assert np.isfinite(run.metrics["cost_s"])
