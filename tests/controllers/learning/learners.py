"""Small learners, and slots for them."""

from functools import partial

import numpy as np

from sim.control.training import Step
from sim.plugins.choice import choose
from sim.scenario import load
from sim.training.experience import Equations
from tests.worlds import first_swarm


def learner(name="maddpg", overrides=(), **options):
    settings = [f"controllers.{name}.{key}={str(value).lower()}" for key, value in options.items()]
    scenario = load("six_uav", [*overrides, *settings])
    return choose(scenario, name)["swarm"].build(scenario)


def step(seed=0, done=0.0):
    return Step(done, np.random.default_rng(seed))


def explored(trainer, slots, seed=0):
    scenario, now = trainer.learner.scenario, step(seed)
    source = Equations(scenario, first_swarm(scenario))
    return source.collect(partial(trainer.explore, step=now), slots, now.rng)
