"""Small learners, and slots for them."""

import numpy as np

from sim.control.training import Rollout, Step
from sim.controllers.learning.learner import tensors
from sim.plugins.choice import choose
from sim.scenario import load
from sim.training.batches import Batches


def learner(name="maddpg", overrides=(), scenario="six_uav", **options):
    settings = [f"controllers.{name}.{key}={str(value).lower()}" for key, value in options.items()]
    scenario = load(scenario, [*overrides, *settings])
    built = choose(scenario, name)["swarm"].build(scenario)
    built.start_training()
    return built


def step(seed=0, done=0.0, first=False):
    return Step(done, np.random.default_rng(seed), first)


def explored(pupil, slots, seed=0):
    now = step(seed)

    def behave(_, observation):
        noise = now.rng.standard_normal(observation["in_range"].shape)
        return noise, pupil.explore(observation, noise, now)

    return Batches(pupil.scenario, {"swarm": pupil}, pupil.options).collect(behave, slots, now.rng)["swarm"]


def as_batch(rollout):
    return Rollout.of(tensors(rollout.columns()))
