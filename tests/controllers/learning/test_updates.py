"""The stacked updates, against plain ones: a module and an optimiser for each agent, slots first."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from tests.controllers.learning.learners import explored, learner, step

SMALL = {"preset": "paper", "actor_layers": [12, 7], "critic_layers": [16, 9], "bfloat16": False}
RATE, DISCOUNT, FOLLOW, AGENTS = 0.01, 0.1, 0.01, 6  # the swarm paper's Table 1


def plain(stack):
    networks = []
    for agent in range(stack.count):
        modules = []
        for matrix, bias in zip(stack.layers[::2], stack.layers[1::2], strict=True):
            linear = nn.Linear(matrix.shape[2], matrix.shape[1])
            linear.load_state_dict({"weight": matrix[agent], "bias": bias[agent, :, 0]})
            modules += [linear, nn.ReLU()]
        networks.append(nn.Sequential(*modules[:-1]))
    return networks


def adam(network):
    return torch.optim.Adam(network.parameters(), RATE, betas=(0.9, 0.99))


def descend(optimiser, loss):
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def assert_same(stack, networks):
    for ours, theirs in zip(plain(stack), networks, strict=True):
        torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=2e-4, rtol=0)


def rewards(slots):
    """Equation 25."""
    on_time = slots.delay_s <= 1.45
    return torch.tensor(np.where(on_time, 1000 / slots.energy_j, 10 * (1.45 - slots.delay_s))).float()


@pytest.mark.parametrize("name", ["maddpg", "ddpg"])
def test_the_stacked_update_equals_algorithm_1_agent_by_agent(name):
    trainer = learner(name, **SMALL).trainer()
    slots = explored(trainer, 40)
    trainer.learner.calibrate(slots.seen)
    actors, critics = plain(trainer.actors), plain(trainer.critics)
    old_actors, old_critics = deepcopy(actors), deepcopy(critics)
    actor_steps, critic_steps = list(map(adam, actors)), list(map(adam, critics))
    now, then = (torch.tensor(trainer.learner.observe(seen).T) for seen in (slots.seen, slots.following))
    taken = list(torch.tensor(slots.split).float().unbind(1))
    far = torch.tensor(~slots.seen.in_range[0])

    def act(networks, i, tasks):
        return networks[i](tasks).masked_fill(far[i], -torch.inf).softmax(1)

    def judge(networks, i, tasks, actions):
        return networks[i](torch.cat([tasks, *(actions if name == "maddpg" else [actions[i]])], 1))[:, 0]

    class Whole:
        """Makes the replay buffer give each slot once."""

        def integers(self, high, size):
            return np.arange(40)

    trainer.options = trainer.options.model_copy(update={"batch": 40})
    for _ in range(3):
        trainer.learn(slots, step()._replace(rng=Whole()))
        with torch.no_grad():
            following = [act(old_actors, i, then) for i in range(AGENTS)]
            targets = [
                rewards(slots) + DISCOUNT * judge(old_critics, i, then, following) for i in range(AGENTS)
            ]
        for i in range(AGENTS):
            descend(critic_steps[i], (targets[i] - judge(critics, i, now, taken)).square().mean())
            proposed = [*taken[:i], act(actors, i, now), *taken[i + 1 :]]
            descend(actor_steps[i], -judge(critics, i, now, proposed).mean())
        for old, new in zip(old_actors + old_critics, actors + critics, strict=True):
            for behind, ahead in zip(old.parameters(), new.parameters(), strict=True):
                behind.data = (1 - FOLLOW) * behind.data + FOLLOW * ahead.data

    assert_same(trainer.actors, actors)
    assert_same(trainer.critics, critics)
    assert_same(trainer.target_actors, old_actors)
    assert_same(trainer.target_critics, old_critics)


def test_ppo_ratios_are_those_of_gaussian_logits_without_their_mean():
    trainer = learner("ppo").trainer()
    slots = explored(trainer, 5)
    batch, observation = trainer.batch(slots), torch.tensor(trainer.learner.observe(slots.seen))

    def density(agent):
        near = slots.seen.in_range[0, agent].copy()
        count, mean = near.sum(), trainer.actors(observation)[agent].T[:, near].double()
        drawn = torch.tensor(np.log(slots.split[:, agent, near]))
        spread = 0.5**2 * (torch.eye(count - 1) + 1).double()  # of each logit less the first
        law = torch.distributions.MultivariateNormal(mean[:, 1:] - mean[:, :1], spread)
        return law.log_prob(drawn[:, 1:] - drawn[:, :1])

    before = trainer.log_density(batch, 0.5), torch.stack([density(agent) for agent in range(AGENTS)])
    trainer.learner.layers[-1] += np.random.default_rng(1).normal(0, 0.3, (AGENTS, AGENTS, 1))
    after = trainer.log_density(batch, 0.5), torch.stack([density(agent) for agent in range(AGENTS)])
    torch.testing.assert_close((after[0] - before[0]).double(), after[1] - before[1], atol=1e-4, rtol=0)


def test_ppo_gains_nothing_from_a_ratio_past_the_clip():
    ratio, advantage = torch.tensor([1.5, 1.5, 0.5, 0.5, 1.1]), torch.tensor([1.0, -1, 1, -1, 2])
    found = learner("ppo").trainer().surrogate(ratio, advantage)
    assert found.tolist() == pytest.approx([1.2, -1.5, 0.5, -0.8, 2.2])


@pytest.mark.parametrize("reads", ["loads", "shares"])
def test_an_independent_critic_sees_no_other_agents_action(reads):
    trainer = learner("ddpg", critic_reads=reads).trainer()
    batch = trainer.batch(explored(trainer, 4))
    other = batch.split.clone()
    other[2] = torch.eye(AGENTS)[2, :, None]
    changed = (trainer.view(batch.seen, batch.split) != trainer.view(batch.seen, other)).flatten(1).any(1)
    assert changed.tolist() == [False, False, True, False, False, False]


@pytest.mark.parametrize(("always", "matters"), [(False, False), (True, True)])
def test_the_discount_matters_on_independent_slots_only_when_asked(always, matters):
    critics = []
    for discount in (0.1, 0.9):
        trainer = learner(discount=discount, always_bootstrap=always).trainer()
        for seed in range(3):
            trainer.learn(explored(trainer, 32, seed), step(seed))
        critics.append(trainer.critics.layers[-1])
    assert torch.equal(*critics) != matters


def test_half_precision_stays_near_single():
    single, half = (learner(preset="paper", bfloat16=flag).trainer() for flag in (False, True))
    half.actors.bfloat16 = True  # also on a processor that only emulates it
    observation = single.batch(explored(single, 16)).seen.observation
    exact, rough = single.actors(observation), half.actors(observation)
    assert rough.dtype == torch.float32
    assert 0 < (exact - rough).norm() < 0.02 * exact.norm()


def test_learning_leaves_torchs_threads_as_they_were():
    before, trainer = torch.get_num_threads(), learner().trainer()
    torch.set_num_threads(3)
    try:
        trainer.learn(explored(trainer, 8), step())
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)
