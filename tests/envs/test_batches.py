import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sim.envs import CellEnv, SwarmEnv, split_from
from sim.envs.vector import BatchEnv
from sim.errors import InputError
from sim.scenario import load
from sim.simulation import Simulation
from tests.worlds import pair

LOCAL = np.float32([1, -1, -1, 1])


@given(st.integers(1, 7), st.integers(0, 10**6), st.sampled_from([0.3, 1.0, 5.0]), st.booleans())
def test_a_batch_equals_the_engine(count, seed, limit_s, fixed_rate):
    world = {
        "seed": seed,
        "queueing": "none",
        "area_m": [[0, 300], [0, 300]],
        "uavs": {"count": count, "positions": "random", "cpu_ghz": {"uniform": [1, 4]}},
        "links": {"bandwidth_mhz": 0.6} if fixed_rate else {"power_w": 0.01},
        "tasks": {"size_mbit": {"uniform": [0, 10]}, "latency_limit_s": limit_s},
    }
    outcomes = []
    envs = gymnasium.make_vec(
        "uav_mec_sim/Swarm-v0", 3, scenario=world, reward=lambda one: outcomes.append(one) or one.task_bits
    )
    envs.reset(seed=seed)
    task_bits = envs._batch.seen.task_bits
    actions = np.random.default_rng(seed).uniform(-1.5, 1, envs.action_space.shape)
    envs.step(actions)
    for number, action in enumerate(actions):
        engine = Simulation(
            load(world, {"slots": 1, "slot_s": 1e6, "tasks.size_mbit": task_bits[[number]] / 1e6})
        )
        engine.step({"swarm": [split_from(action, engine.observations["swarm"][0])]})
        assert_allclose(np.array(outcomes[0], float)[1:, number], engine.outcomes("swarm")[0][1:], rtol=1e-9)


@given(st.integers(1, 6), st.integers(0, 10**6), st.booleans())
def test_a_batch_of_cells_equals_the_engine(count, seed, partial):
    rng = np.random.default_rng(seed)
    gains = 10 ** rng.uniform(-7, -4, (3, count))
    world = {
        "slots": 3,
        "devices": {"count": count, "weight": rng.uniform(1, 2, count)},
        "channel": {"gain": gains},
    }
    envs = gymnasium.make_vec("uav_mec_sim/Cell-v0", 3, scenario=world, partial=partial)
    engine = CellEnv(world, partial=partial, render_mode="ansi")  # only the engine renders
    assert isinstance(envs, BatchEnv) and not engine.batch_type
    actions = rng.uniform(-1, 1, (3, count))
    observations, rewards = envs.reset()[0], envs.step(actions)[1]
    for slot, action in enumerate(actions):
        assert_allclose(observations[slot], engine.reset()[0], rtol=1e-6)
        assert_allclose(rewards[slot], engine.step(action)[1], rtol=1e-9)


def test_a_batch_keeps_the_contract_of_a_vector_environment():
    envs = gymnasium.make_vec("uav_mec_sim/Swarm-v0", num_envs=5, scenario=pair(queueing="none"))
    assert isinstance(envs, BatchEnv)
    assert np.array_equal(envs.reset(seed=3)[0], envs.reset(seed=3)[0])
    observations, rewards, terminated, truncated, info = envs.step(np.tile(LOCAL, (5, 1)))
    assert observations in envs.observation_space and info["final_obs"][0] in envs.single_observation_space
    assert_allclose(rewards, 1000 / 4)
    assert terminated.all() and not truncated.any() and info["_final_obs"].all()
    wrapped = RecordEpisodeStatistics(envs)
    wrapped.reset()
    assert_allclose(wrapped.step(np.tile(LOCAL, (5, 1)))[4]["episode"]["r"], 250)


@pytest.mark.parametrize(("name", "scenario"), [("Swarm", "six_uav"), ("Cell", "wpt_thirty")])
def test_worlds_of_a_batch_differ(name, scenario):
    envs = gymnasium.make_vec(f"uav_mec_sim/{name}-v0", num_envs=4, scenario=scenario)
    assert isinstance(envs, BatchEnv)
    assert len(np.unique(envs.reset(seed=1)[0], axis=0)) == 4


def test_where_pieces_wait_the_engine_steps_each_world():
    envs = gymnasium.make_vec("uav_mec_sim/Swarm-v0", num_envs=2, scenario=pair(), overrides={"slots": 2})
    assert isinstance(envs, SyncVectorEnv)
    envs.reset(seed=1)
    assert [envs.step(np.tile(LOCAL, (2, 1)))[3].tolist() for _ in range(2)] == [[False] * 2, [True] * 2]


def test_too_many_worlds_are_refused():
    with pytest.raises(InputError, match="num_envs is 1,000,000,000"):
        gymnasium.make_vec("uav_mec_sim/Swarm-v0", num_envs=10**9, scenario="six_uav")


@pytest.mark.parametrize(("name", "scenario"), [("Swarm", "six_uav"), ("Cell", "patrol")])
def test_a_registered_environment_renders(name, scenario):
    env = gymnasium.make(f"uav_mec_sim/{name}-v0", scenario=scenario, render_mode="rgb_array")
    check_env(env.unwrapped)
    assert env.unwrapped.render().std() > 0


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(("kind", "name"), [(SwarmEnv, "six_uav"), (SwarmEnv, "patrol"), (CellEnv, "patrol")])
def test_a_copy_in_mid_episode_goes_on_as_the_original_does(duplicate, kind, name):
    def play(env, seed):
        env.action_space.seed(seed)
        steps = []
        for _ in range(8):
            steps.append(env.step(env.action_space.sample()))
            if steps[-1][2] or steps[-1][3]:
                env.reset()
        return steps

    env = kind(name, {"slots": 12})
    env.reset(seed=4)
    play(env, 1)
    twin = duplicate(env)
    np.testing.assert_equal(play(twin, 2), play(env, 2))
