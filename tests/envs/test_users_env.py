import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test

from sim.control.users_view import UsersView
from sim.engine.users_batch import UsersBatch
from sim.envs import TierEnv, TierParallelEnv
from sim.envs.vector import BatchEnv
from sim.scenario import load
from tests.engine.users import line, play

ID = "uav_mec_sim/Users-v0"


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("one_uav", {}),
        ("one_uav", {"users.tasks.arrivals": {"probability": 0.4}, "users.tasks.divisible": False}),
        ("hotspots", {"controllers.flight": "hover", "users.range_m": 300, "users.radio.fading": "rayleigh"}),
        ("one_uav", {"users.motion": {"speed_m_per_s": 9}, "stations": {"positions_m": [[0, 0, 30]]}}),
    ],
)
def test_a_batch_shows_and_costs_what_the_engine_does(name, keys):
    scenario = load(name, keys | {"slots": 15})
    view, batch = UsersView(scenario), UsersBatch(scenario, None, None, episode=0)
    actions = np.random.default_rng(0).uniform(-1.2, 1.2, (15, *view.action_shape))
    assert UsersBatch.fits(scenario)
    run = play(scenario, lambda seen: view.decision(actions[seen.slot], seen))
    shown = {seen.slot: seen for seen in run.shown}
    for slot, action in enumerate(actions):
        expected = view.features(shown.get(slot))
        for feature, values in view.features(batch.seen).items():
            assert values == pytest.approx(expected[feature], rel=1e-9), feature
        outcome = batch.step(view.decision(action, batch.seen))
        assert outcome.cost_s[outcome.bits > 0] == pytest.approx(
            run.tasks.cost_s[run.tasks.slot == slot], rel=1e-9
        )


def test_the_batched_environment_has_worlds_that_differ_and_end_together():
    env = gymnasium.make_vec(ID, num_envs=3, scenario="one_uav", overrides={"slots": 4})
    assert isinstance(env, BatchEnv)
    observations, _ = env.reset(seed=0)
    local = np.tile([0, -1, 1, 1, 1, 1], (3, 10))
    for slot in range(8):
        # A task takes 0.5 s × its feature at the highest clock, and as many joules.
        expected = -2 * 0.5 * observations[:, :10].mean(1)
        observations, rewards, _, truncated, _ = env.step(local)
        assert rewards == pytest.approx(expected, rel=1e-6)
        assert truncated.tolist() == [slot % 4 == 3] * 3
        assert len({row[20:30].tobytes() for row in observations}) == 3


def test_an_action_is_a_whole_decision():
    env = TierEnv(line(2), {"queueing": "none", "users.range_m": 50}, tiers="users")
    env.reset(seed=0)
    # UAV 1 gets half through UAV 0, and the user computes the rest in 1 s for 0.125 J.
    assert env.step(np.array([-1, 1, 0, 0, 1, 1, 1]))[1] == pytest.approx(-(1 + 0.125 + 0.025))


@pytest.mark.filterwarnings("ignore:.*render")
@pytest.mark.parametrize("name", ["one_uav", "hotspots_queued", "relay_station"])
def test_the_environments_pass_the_libraries_checks(name):
    keys = {"slots": 12, "users.count": 6}
    check_env(gymnasium.make(ID, scenario=name, overrides=keys).unwrapped, skip_render_check=True)
    parallel_api_test(TierParallelEnv(name, keys, tiers="users"), 30)
