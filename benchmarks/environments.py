"""Steps a second of the swarm's environments: on the engine, one world by the equations, and a batch of worlds."""

import argparse
from functools import partial

import gymnasium
import numpy as np

from benchmarks.timing import interleaved
from sim.envs import SwarmEnv

WORLDS = 1024


def play(env: SwarmEnv, actions: np.ndarray) -> None:
    env.reset(seed=1)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def play_batch(envs: gymnasium.vector.VectorEnv, actions: np.ndarray, steps: int) -> None:
    envs.reset(seed=1)
    for _ in range(steps):
        envs.step(actions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    actions = np.random.default_rng(0).uniform(-1, 1, (WORLDS, 64)).astype(np.float32)
    batch = gymnasium.make_vec("uav_mec_sim/Swarm-v0", num_envs=WORLDS, scenario="eight_uav")
    jobs = {
        "one eight_uav_queued, on the engine": (1, partial(play, SwarmEnv("eight_uav_queued"), actions)),
        "one eight_uav": (1, partial(play, SwarmEnv("eight_uav"), actions)),
        f"{WORLDS:,} of eight_uav": (100, partial(play_batch, batch, actions, 100)),
    }
    seconds = interleaved({name: job for name, (_, job) in jobs.items()}, parser.parse_args().rounds)
    rates = {name: passes * WORLDS / seconds[name] for name, (passes, _) in jobs.items()}
    for name, rate in rates.items():
        print(f"{name:36} {rate:10,.0f} steps per CPU second {rate / next(iter(rates.values())):6.1f}×")


if __name__ == "__main__":
    main()
