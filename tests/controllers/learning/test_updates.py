"""The stacked updates, against plain ones: a module and an optimiser for each agent."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from tests.controllers.learning.learners import as_batch, explored, learner, step

SMALL = {"preset": "paper", "actor_layers": [12, 7], "critic_layers": [16, 9], "bfloat16": False}
RATE, DISCOUNT, FOLLOW, AGENTS = 0.01, 0.1, 0.01, 6  # the swarm paper's Table 1


def plain(stack):
    networks, stack = [], stack.perceptrons
    for agent in range(stack.count):
        modules = []
        for matrix, bias in zip(stack.matrices, stack.biases, strict=True):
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


def rewards(batch):
    """Equation 25."""
    energy_j, latency_s = batch.cost.exp(), 1.45 * batch.lateness.exp()
    return torch.where(latency_s <= 1.45, 1000 / energy_j, 10 * (1.45 - latency_s))


class EachOnce:
    """Makes the replay buffer give each slot once."""

    def integers(self, high, size=None):
        return 0 if size is None else np.arange(size)


@pytest.mark.parametrize("name", ["maddpg", "ddpg"])
def test_the_stacked_update_equals_algorithm_1_agent_by_agent(name):
    pupil = learner(name, **SMALL, batch=40, always_bootstrap=True, max_gradient_norm=0, logit_penalty=0.1)
    slots = explored(pupil, 40)
    batch = as_batch(slots)
    actors, critics = plain(pupil.actor), plain(pupil.critic)
    old_actors, old_critics = deepcopy(actors), deepcopy(critics)
    actor_steps, critic_steps = list(map(adam, actors)), list(map(adam, critics))
    now, then = (pupil.actor.describe(seen) for seen in (batch.observation, batch.next_observation))
    now, then = ((seen - now.mean(0)) / now.std(0, correction=0).clamp(min=0.15) for seen in (now, then))
    taken, far = list(((batch.action + 1) / 2).unbind(1)), ~batch.observation["in_range"][0]

    def act(networks, i, tasks):
        return networks[i](tasks).masked_fill(far[i], -torch.inf).softmax(1)

    def judge(networks, i, tasks, actions):
        return networks[i](torch.cat([tasks, *(actions if name == "maddpg" else [actions[i]])], 1))[:, 0]

    for update in range(3):
        pupil.learn(slots, step(first=not update)._replace(rng=EachOnce()))
        with torch.no_grad():
            following = [act(old_actors, i, then) for i in range(AGENTS)]
            targets = [
                rewards(batch) + DISCOUNT * judge(old_critics, i, then, following) for i in range(AGENTS)
            ]
        for i in range(AGENTS):
            descend(critic_steps[i], (targets[i] - judge(critics, i, now, taken)).square().mean())
            proposed = [*taken[:i], act(actors, i, now), *taken[i + 1 :]]
            penalty = 0.1 * actors[i](now).masked_fill(far[i], 0).square().mean()
            descend(actor_steps[i], penalty - judge(critics, i, now, proposed).mean())
        for old, new in zip(old_actors + old_critics, actors + critics, strict=True):
            for behind, ahead in zip(old.parameters(), new.parameters(), strict=True):
                behind.data = (1 - FOLLOW) * behind.data + FOLLOW * ahead.data

    assert_same(pupil.actor, actors)
    assert_same(pupil.critic, critics)
    assert_same(pupil.target_actor, old_actors)
    assert_same(pupil.target_critic, old_critics)


def test_ppo_ratios_are_those_of_gaussian_logits_for_the_uavs_in_range():
    pupil = learner("ppo")
    observation = as_batch(explored(pupil, 5)).observation
    drawn, old, new = torch.randn(3, 5, AGENTS, AGENTS, generator=torch.Generator().manual_seed(0))
    ours = [pupil.log_density((drawn - mean) / 0.5, observation) for mean in (old, new)]
    exact = [
        torch.distributions.Normal(mean, 0.5).log_prob(drawn) * observation["in_range"] for mean in (old, new)
    ]
    torch.testing.assert_close(ours[1] - ours[0], (exact[1] - exact[0]).sum(-1).T, atol=1e-4, rtol=0)


def test_ppo_gains_nothing_from_a_ratio_past_the_clip():
    ratio, advantage = torch.tensor([1.5, 1.5, 0.5, 0.5, 1.1]), torch.tensor([1.0, -1, 1, -1, 2])
    assert learner("ppo").surrogate(ratio, advantage).tolist() == pytest.approx([1.2, -1.5, 0.5, -0.8, 2.2])


@pytest.mark.parametrize("reads", ["loads", "shares"])
def test_an_independent_critic_sees_no_other_agents_action(reads):
    pupil = learner("ddpg", critic_reads=reads)
    batch = as_batch(explored(pupil, 4))
    other = batch.action.clone()
    other[:, 2] = 2 * torch.eye(AGENTS)[2] - 1
    changed = pupil.critic(batch.observation, batch.action) != pupil.critic(batch.observation, other)
    assert changed.flatten(1).any(1).tolist() == [False, False, True, False, False, False]


@pytest.mark.parametrize(("always", "matters"), [(False, False), (True, True)])
def test_the_discount_matters_on_independent_slots_only_when_asked(always, matters):
    critics = []
    for discount in (0.1, 0.9):
        pupil = learner(discount=discount, always_bootstrap=always)
        for seed in range(3):
            pupil.learn(explored(pupil, 32, seed), step(seed, first=not seed))
        critics.append(pupil.critic.perceptrons.biases[-1])
    assert torch.equal(*critics) != matters


def test_half_precision_stays_near_single():
    single, half = (learner(preset="paper", bfloat16=False) for _ in range(2))
    half.actor.perceptrons.hidden_type = torch.bfloat16  # also on a processor that only emulates it
    observation = as_batch(explored(single, 16)).observation
    exact, rough = single.actor(observation), half.actor(observation)
    assert rough.dtype == torch.float32
    assert 0 < (exact - rough).norm() < 0.02 * exact.norm()


def test_learning_leaves_torchs_threads_and_random_stream_as_they_were():
    before, state = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(3)
    try:
        pupil = learner()
        pupil.learn(explored(pupil, 8), step(first=True))
        assert torch.get_num_threads() == 3 and torch.equal(torch.get_rng_state(), state)
    finally:
        torch.set_num_threads(before)
