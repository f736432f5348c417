"""Gymnasium and PettingZoo environments for any tier. docs/environments.md shows them in use."""

from functools import partial
from typing import Any

import gymnasium

from sim.envs.cell import CellEnv, cell_features, offloaded_from
from sim.envs.parallel import TierParallelEnv
from sim.envs.single import TierEnv
from sim.envs.swarm import SwarmEnv, SwarmParallelEnv, split_from, swarm_features
from sim.envs.vector import vector_env
from sim.tiers import TIERS

_WITH_OWN_ARGUMENTS = {"swarm": SwarmEnv, "cell": CellEnv}

for _tier in TIERS:
    _make: Any = _WITH_OWN_ARGUMENTS.get(_tier.name) or partial(TierEnv, tiers=_tier.name)
    gymnasium.register(
        f"uav_mec_sim/{_tier.name.capitalize()}-v0", _make, vector_entry_point=partial(vector_env, _make)
    )

__all__ = [
    "CellEnv",
    "SwarmEnv",
    "SwarmParallelEnv",
    "TierEnv",
    "TierParallelEnv",
    "cell_features",
    "offloaded_from",
    "split_from",
    "swarm_features",
    "vector_env",
]
