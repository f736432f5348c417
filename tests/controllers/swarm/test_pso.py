from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sim.controllers.swarm.pso import Pso, PsoOptions
from sim.physics import swarm as physics
from sim.scenario import load
from tests.worlds import first_swarm


def textbook_pso(seen, options, rng):
    """In NumPy, with the simulator's own reward as the fitness."""

    def splits(position):
        shares = np.zeros((len(position), *seen.in_range.shape))
        shares[:, seen.in_range] = position
        return shares / shares.sum(axis=-1, keepdims=True)

    def fitness(position):
        flows = physics.flow_bits(splits(position), seen.task_bits)
        energy_j = physics.weighted_energy_j(flows.sum(axis=1), physics.uav_energy_j(flows, seen))
        return physics.reward(energy_j, physics.unqueued_latency_s(flows, seen), seen.latency_limit_s)

    position = 1 - rng.random((options.particles, seen.in_range.sum()))
    velocity, best = 0.0, position
    for _ in range(options.iterations):
        own, social = rng.random((2, *position.shape))
        velocity = options.inertia * velocity + options.own_pull * own * (best - position)
        velocity += options.social_pull * social * (best[fitness(best).argmax()] - position)
        position = (position + velocity).clip(1e-12, 1.0)
        best = np.where((fitness(position) > fitness(best))[:, None], position, best)
    return splits(best)[fitness(best).argmax()]


@given(st.integers(0, 1000), st.floats(0.5, 2), st.sampled_from([0.4, 3.0]), st.lists(st.integers(0, 5)))
def test_the_compiled_search_finds_the_split_of_the_textbooks(seed, limit_s, bandwidth_mhz, idle):
    scenario = load(
        "six_uav", [f"tasks.latency_limit_s={limit_s}", f"links.bandwidth_mhz={bandwidth_mhz}"], seed
    )
    seen, options, pso = first_swarm(scenario), PsoOptions(particles=12, iterations=15, own_pull=1.2), Pso()
    seen = replace(seen, task_bits=seen.task_bits * ~np.isin(np.arange(6), idle))
    pso.attach(scenario, options)
    expected = textbook_pso(seen, options, scenario.rng("swarm controller"))
    np.testing.assert_allclose(pso.decide(seen), expected, atol=1e-9)
