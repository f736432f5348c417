import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sim.control.training import Rollout
from sim.controllers.learning.objectives import Cost
from sim.controllers.learning.replay import ReplayBuffer
from sim.controllers.swarm.options import DdpgOptions, MaddpgOptions, PpoOptions
from sim.errors import InputError
from tests.controllers.learning.learners import explored, learner
from tests.worlds import first_swarm


@given(
    st.sampled_from(["maddpg", "gnn"]),
    st.integers(1, 9),
    st.sampled_from([0, 1, 1e7, 1e12]),
    st.sampled_from([1, 1e3]),
    st.integers(0, 2**32),
)
def test_any_weights_give_a_valid_split_in_any_slot(name, count, bits, size, seed):
    rng = np.random.default_rng(seed)
    pupil = learner(name, [f"uavs.count={count}", "queueing=fifo", "uavs.battery_j=1e6"])
    for weight in pupil.actor.parameters():
        weight.data = size * torch.tensor(rng.standard_normal(weight.shape, np.float32))
    alive = rng.random(count) < 0.7
    near = (rng.random((count, count)) < 0.5) & alive[:, None] & alive | np.eye(count, dtype=bool)
    tasks, backlog = bits * rng.random((2, count))
    seen = replace(
        first_swarm(pupil.scenario), task_bits=tasks * alive, backlog_bits=backlog, alive=alive, in_range=near
    )
    split = pupil.decide(seen)
    assert (split >= 0).all() and not split[~near].any()
    np.testing.assert_allclose(split.sum(-1), 1, rtol=1e-12)


def test_an_untrained_policy_is_uniform():
    pupil = learner()
    seen = first_swarm(pupil.scenario)
    np.testing.assert_allclose(pupil.decide(seen), seen.in_range / seen.in_range.sum(-1)[:, None], atol=2e-3)


def test_a_run_acts_as_training_did():
    pupil = learner()
    pupil.actor.perceptrons.matrices[-1].data *= 1000
    slots, seen = explored(pupil, 8), first_swarm(pupil.scenario)
    trained = (pupil.act(slots.observation) + 1) / 2
    assert trained.std(0).max() > 0.02
    tasks = slots.observation["task"] * pupil.view.unit_bits
    np.testing.assert_allclose(
        [pupil.decide(replace(seen, task_bits=one)) for one in tasks], trained, atol=1e-5
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda weights: {}, "shapes"),
        (lambda weights: dict(list(weights.items())[1:]), "shapes"),
        (lambda weights: {name: array[..., :-1] for name, array in weights.items()}, "shapes"),
        (lambda weights: weights | {"mean": np.ones(3), "spread": np.ones(3)}, "shapes"),
        (lambda weights: {name: array * np.nan for name, array in weights.items()}, "not finite"),
    ],
)
def test_weights_that_cannot_be_the_actors_are_refused(spoil, message):
    with pytest.raises(InputError, match=message):
        learner().load(spoil(learner().weights()))


@given(st.integers(1, 12), st.lists(st.integers(1, 20), min_size=1, max_size=6))
def test_the_replay_buffer_holds_just_the_latest_slots_also_after_a_checkpoint(capacity, sizes):
    replay, added = ReplayBuffer(capacity), 0
    for size in sizes:
        saved, replay = replay.state_dict(), ReplayBuffer(capacity)
        replay.load_state_dict(saved)
        number = torch.arange(added, added + size).float()
        action = (number + 1000)[:, None, None].expand(-1, 2, 2)
        replay.add(Rollout({"slot": number}, action, action, number, number, number, {"slot": number + 1}))
        added += size
    batch = replay.sample(500, np.random.default_rng(0))
    assert set(batch.observation["slot"].tolist()) == set(range(max(added - capacity, 0), added))
    assert (batch.action[:, 1, 0] == batch.next_observation["slot"] + 999).all()


def test_the_cost_is_log_energy_within_the_limit_and_steep_past_it():
    cost = Cost(MaddpgOptions(penalty=8, softness=0.001, caution=1), margin=0.01)
    outputs = torch.tensor([[0.3, -0.2, 0, 0], [0.3, 0.09, 0, 0], [0.3, -0.01, 0.049, 0], [0, -0.2, 0, 2]])
    expected = [-0.3, -0.3 - 8 * 0.1, -0.3 - 8 * 0.05 * math.log(2), 2]
    assert cost.value(cost.outputs(*outputs.T)).tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("world", "margin"), [("eight_uav", 0.01), ("eight_uav_queued", 0.02)])
def test_the_margin_depends_on_whether_slots_are_independent(world, margin):
    assert learner(scenario=world, margin=0.01, engine_margin=0.02).objective.margin == margin


@pytest.mark.parametrize("kind", [MaddpgOptions, DdpgOptions, PpoOptions])
def test_the_paper_preset_is_table_1_and_yields_to_what_is_given(kind):
    options = kind(preset="paper", actor_learning_rate=0.1)
    assert (options.actor_learning_rate, options.critic_learning_rate, options.discount) == (0.1, 0.01, 0.1)
    assert (options.actor_layers, options.critic_layers) == ((256, 128), (512, 256))
    assert options.objective == "reward"
    assert (options.first_noise**2, options.last_noise**2) == pytest.approx((0.5, 0.05))
    assert options.initial_slots + options.updates * options.slots_per_update == 1_000_000
    assert kind(**options.model_dump(mode="json")) == options
