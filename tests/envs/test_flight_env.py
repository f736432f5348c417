"""Flight through the environments."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from sim.control.flight_view import FlightView
from sim.engine.flight_batch import FlightBatch
from sim.envs import TierEnv, TierParallelEnv
from sim.envs.vector import BatchEnv
from sim.plugins.choice import choose
from sim.scenario import load
from sim.simulation import Simulation
from tests.flights import field

FLIGHT = "uav_mec_sim/Flight-v0"


@pytest.mark.parametrize("scenario", ["wpt_field", "one_uav", "hotspots_queued"])
def test_gymnasium_accepts_the_environment(scenario):
    check_env(
        gymnasium.make(FLIGHT, scenario=scenario, overrides={"slots": 5}).unwrapped, skip_render_check=True
    )


def test_an_action_is_a_share_of_the_top_speed_and_the_reward_follows_the_rate():
    env = TierEnv(field(), tiers="flight")
    env.reset(seed=1)
    observation, reward, *_ = env.step(np.array([1.0, 1.0]))
    assert 100 * observation[:3] + [12.5, 0, 0] == pytest.approx([50**0.5, 50**0.5, 3], abs=1e-4)
    harvest_w = 0.51 * 3 * 4.11 * (3e8 / (4 * np.pi * 915e6 * np.hypot(20, 3))) ** 2.8
    assert reward == pytest.approx(np.log1p(np.cbrt(harvest_w / 1e-26) / 100 / 1e3))


@pytest.mark.parametrize("users", ["co", "optimal"])
def test_a_batch_gives_the_engines_numbers(users):
    limits = {"uavs.return_home": True, "uavs.min_separation_m": 45.0, "users.cost.uav_s_per_j": 0.01}
    keys = {"slots": 6, "slot_s": 9.0, "users.count": 5, "users.tasks.arrivals": {"probability": 0.7}}
    scenario = load("hotspots", keys | limits | {"controllers.users": users})
    assert FlightBatch.fits(scenario)
    engine, view = (
        Simulation(scenario, {"users": choose(scenario)["users"].build(scenario)}, 5),
        FlightView(scenario),
    )
    batch = FlightBatch(scenario, *engine.observations["flight"], None, 5)
    for action in np.random.default_rng(0).uniform(-1, 1, (6, 3, 2)):
        (seen,) = engine.observations["flight"]
        for name, values in view.features(seen).items():
            assert view.features(batch.seen)[name] == pytest.approx(values, abs=1e-9), name
        engine.step({"flight": [view.decision(action, seen)]})
        (played,), computed = engine.outcomes("flight"), batch.step(view.decision(action, batch.seen))
        assert view.reward(computed) == pytest.approx(view.reward(played), rel=1e-9)
        assert computed.too_close == played.too_close


@pytest.mark.parametrize("users", ["co", "optimal"])
def test_many_worlds_step_at_once_and_start_again_at_home(users):
    envs = gymnasium.make_vec(
        FLIGHT, 4, scenario="one_uav", overrides={"slots": 2, "controllers.users": users}
    )
    assert isinstance(envs.unwrapped, BatchEnv)
    first, _ = envs.reset(seed=1)
    moved, rewards, *_ = envs.step(np.array([[1.0, 0], [0, 1], [-1, 0], [0, 0]]))
    assert 1000 * moved[:, :2] == pytest.approx(np.array([[40, 0], [0, 40], [-40, 0], [0, 0]]))
    assert len(set(rewards)) == 4
    again, _, _, truncated, _ = envs.step(np.ones((4, 2)))
    assert truncated.all() and (again[:, :3] == first[:, :3]).all()


def test_users_and_uavs_act_together_as_agents():
    env = TierParallelEnv("one_uav", {"slots": 2, "users.count": 2}, tiers=["users", "flight"])
    env.reset(seed=1)
    assert env.agents == ["users_user_0", "users_user_1", "flight_uav_0"]
    *_, infos = env.step({agent: np.zeros(env.action_space(agent).shape) for agent in env.agents})
    assert infos["flight_uav_0"]["energy_flight_j"] == pytest.approx(2 * (79.86 + 88.63))
