import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pettingzoo.test import parallel_api_test, parallel_seed_test

from sim.envs import CellEnv, SwarmEnv, SwarmParallelEnv, split_from
from sim.errors import InputError
from sim.scenario import load
from tests.engine.test_cells import cell, local_bps
from tests.worlds import first_swarm, pair, task_trace

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
SWARMS = ["six_uav", "eight_uav_queued", "patrol"]
LOCAL = np.float32([1, -1, -1, 1])


@pytest.mark.parametrize(
    ("kind", "name"), [*((SwarmEnv, name) for name in SWARMS), (CellEnv, "wpt_thirty"), (CellEnv, "patrol")]
)
def test_gymnasiums_checker_passes(kind, name):
    check_env(kind(name, ["slots=20"]), skip_render_check=True)


@pytest.mark.parametrize("name", SWARMS)
def test_pettingzoos_checkers_pass(name):
    parallel_api_test(SwarmParallelEnv(name, ["slots=10"]), num_cycles=30)
    parallel_seed_test(lambda: SwarmParallelEnv(name, ["slots=10"]), num_cycles=30)


@given(arrays(np.float32, 36, elements=st.sampled_from([-1.0, 1.0]) | st.floats(-1, 1, width=32)))
def test_any_action_in_the_space_is_a_valid_split(action):
    seen = first_swarm(load("six_uav"))
    split = split_from(action, seen)
    assert (split >= 0).all() and not split[~seen.in_range].any()
    np.testing.assert_allclose(split.sum(axis=1), 1)


@pytest.mark.parametrize("slot_s", [1.0, 10.0])
def test_an_independent_slot_terminates_with_the_papers_reward(slot_s):
    env = SwarmEnv(pair(queueing="none", slots=2, slot_s=slot_s))
    for _ in range(5):
        env.reset()
        assert env.step(LOCAL)[1:4] == (pytest.approx(1000 / 4), True, False)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(LOCAL)


def test_rewards_come_when_slots_close_and_truncation_drains_the_rest():
    env = SwarmEnv(pair(slots=3, slot_s=3.0), reward=lambda outcome: -outcome.latency_s)
    env.reset()
    steps = [env.step(LOCAL)[1:4] for _ in range(3)]
    assert steps == [(0, False, False), (-4, False, False), (-5 - 6, False, True)]


def test_losing_bits_earns_no_reward():
    env = SwarmEnv(pair(events=[{"at_s": 1, "kind": "uav_fails", "uav": 0}]))
    env.reset()
    assert env.step(LOCAL)[1] < 0


def test_an_environment_reads_only_the_warmup_of_a_trace(tmp_path):
    trace = task_trace(tmp_path, [[1, 1], [2, 2], [3, 3], [4, 4]])
    env = SwarmEnv(pair(queueing="none", warmup_fraction=0.5), trace, reward=lambda end: end.task_bits)
    played = [(env.reset(), env.step(LOCAL))[1][1] for _ in range(5)]
    assert played == [2e6, 4e6, 2e6, 4e6, 2e6]


def test_a_cells_reward_is_its_weighted_rate():
    env = CellEnv(cell())
    env.reset()
    assert env.step(np.float32([-1, 0, -0.5]))[1:3] == (pytest.approx(6 * local_bps(1) / 1e6), True)


def test_a_missing_tier_or_a_wrong_action_is_named():
    with pytest.raises(InputError, match="no swarm tier"):
        SwarmEnv("wpt_thirty")
    env = SwarmEnv(pair())
    env.reset()
    with pytest.raises(InputError, match="must be 4 numbers"):
        env.step(np.zeros(3))


def test_a_dead_uavs_own_tasks_are_not_charged_to_the_split():
    env = SwarmEnv(pair(slots=2, events=[{"at_s": 5, "kind": "uav_fails", "uav": 0}]))
    env.reset()
    # In the second slot, the one live UAV spends 4 J on half of the bits.
    assert [env.step(LOCAL)[1] for _ in range(2)] == pytest.approx([1000 / 4, 1000 / 2])
