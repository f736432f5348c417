"""Gymnasium and PettingZoo faces of the engine. docs/own-controller.md shows them in use."""

from sim.envs.cell import CellEnv, cell_features, offloaded_from
from sim.envs.parallel import SwarmParallelEnv
from sim.envs.swarm import SwarmEnv, split_from, swarm_features

__all__ = [
    "CellEnv",
    "SwarmEnv",
    "SwarmParallelEnv",
    "cell_features",
    "offloaded_from",
    "split_from",
    "swarm_features",
]
