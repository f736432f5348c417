import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sim.control.training import Situations
from sim.controllers.learning.actor_critic import shares
from sim.controllers.learning.objectives import SCALES, Cost
from sim.controllers.learning.options import DdpgOptions, MaddpgOptions, PpoOptions
from sim.controllers.learning.replay import Batch, Replay
from sim.errors import InputError
from sim.scenario import load
from tests.controllers.learning.learners import explored, learner


@given(
    st.integers(1, 9), st.sampled_from([0, 1, 1e7, 1e12]), st.sampled_from([1, 1e3]), st.integers(0, 2**32)
)
def test_any_weights_give_a_valid_split_in_any_slot(count, bits, size, seed):
    rng = np.random.default_rng(seed)
    actors = learner(overrides=[f"uavs.count={count}", "queueing=fifo", "uavs.battery_j=1e6"])
    actors.layers = [size * rng.standard_normal(layer.shape, np.float32) for layer in actors.layers]
    alive = rng.random((3, count)) < 0.7
    near = (rng.random((3, count, count)) < 0.5) & alive[:, None] & alive[..., None] | np.eye(
        count, dtype=bool
    )
    tasks, backlog, reach = rng.random((3, 3, count))
    split = actors.act(Situations(bits * tasks * alive, bits * backlog, alive, 1e6 * (1 + reach), near))
    assert (split >= 0).all() and not split[~near].any()
    np.testing.assert_allclose(split.sum(-1), 1, rtol=1e-12)


def test_an_untrained_policy_is_uniform():
    trainer = learner().trainer()
    seen = explored(trainer, 8).seen
    trainer.learner.calibrate(seen)
    np.testing.assert_allclose(
        trainer.learner.act(seen), seen.in_range / seen.in_range.sum(-1)[..., None], atol=2e-3
    )


@pytest.mark.parametrize("activation", ["silu", "relu"])
def test_a_run_acts_as_training_did(activation):
    trainer = learner(activation=activation).trainer()
    slots = explored(trainer, 8)
    trainer.learner.calibrate(slots.seen)
    trainer.learner.layers[-2] *= 500
    trained = shares(trainer.actors, trainer.batch(slots).seen).detach().permute(2, 0, 1)
    assert trained.std(0).max() > 0.02
    np.testing.assert_allclose(trainer.learner.act(slots.seen), trained, atol=1e-5)


def test_a_policy_brings_its_own_layers():
    source, taker = learner(activation="relu", actor_layers=[5]), learner()
    source.layers[-2] *= 100
    taker.load(source.weights())
    seen = explored(source.trainer(), 4).seen
    np.testing.assert_array_equal(taker.act(seen), source.act(seen))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda weights: {},
        lambda weights: {name: array for name, array in weights.items() if name != "silu.3"},
        lambda weights: weights | {"silu.0": weights["silu.0"][..., :-1]},
        lambda weights: weights | {"silu.5": weights["silu.5"] * np.nan},
    ],
)
def test_weights_of_another_shape_are_refused(spoil):
    with pytest.raises(InputError, match="6 actors with 7 inputs"):
        learner().load(spoil(learner().weights()))


@given(st.integers(1, 12), st.lists(st.integers(1, 20), min_size=1, max_size=6))
def test_the_replay_buffer_holds_just_the_latest_slots_also_after_a_checkpoint(capacity, sizes):
    replay, added = Replay(capacity), 0
    for size in sizes:
        saved, replay = replay.checkpoint(), Replay(capacity)
        replay.resume(saved)
        number = torch.arange(added, added + size).float()
        shapes = [(3,), (2,), (2, 2), (2, 2), (1,)]
        replay.add(Batch.of([(number + 1000 * k).expand(*shape, size) for k, shape in enumerate(shapes)]))
        added += size
    batch = replay.sample(500, np.random.default_rng(0))
    assert set(batch.seen.observation[0].tolist()) == set(range(max(added - capacity, 0), added))
    assert (batch.split == batch.seen.observation[0] + 3000).all()


@pytest.mark.parametrize(("world", "key"), [("eight_uav", "margin"), ("eight_uav_queued", "engine_margin")])
def test_the_cost_is_log_energy_within_the_limit_and_steep_past_it(world, key):
    cost = Cost(MaddpgOptions(penalty=8, softness=0.001, caution=1, **{key: 0.01}), load(world))
    outputs = torch.tensor([[0.3, -0.2, 0, 0], [0.3, 0.09, 0, 0], [0.3, -0.01, 0.049, 0], [0, -0.2, 0, 2]])
    expected = [-0.3, -0.3 - 8 * 0.1, -0.3 - 8 * 0.05 * math.log(2), 2]
    assert cost.value(SCALES * outputs.T[None])[0].tolist() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kind", [MaddpgOptions, DdpgOptions, PpoOptions])
def test_the_paper_preset_is_table_1_and_yields_to_what_is_given(kind):
    options = kind(preset="paper", actor_learning_rate=0.1)
    assert (options.actor_learning_rate, options.critic_learning_rate, options.discount) == (0.1, 0.01, 0.1)
    assert (options.actor_layers, options.critic_layers, options.objective) == (
        (256, 128),
        (512, 256),
        "reward",
    )
    assert options.initial_slots + options.updates * options.slots_per_update == 1_000_000
    assert kind(**options.model_dump(mode="json")) == options
