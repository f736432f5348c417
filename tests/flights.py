"""Worlds with a flight tier, and a way to play them without writing anything."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from sim.engine.columns import tables
from sim.plugins.choice import choose
from sim.scenario import load
from sim.simulation import Simulation


def field(**uavs):
    """One UAV of 5 m/s over one device, in slots of 2 s."""
    return {
        "slots": 4,
        "slot_s": 2.0,
        "area_m": [[0.0, 25.0], [-50.0, 50.0]],
        "uavs": {"positions_m": [[0.0, 0.0, 3.0]], "max_speed_m_per_s": 5.0} | uavs,
        "devices": {"positions_m": [[20.0, 0.0, 0.0]]},
        "channel": {"fading": "none"},
        "controllers": {"cell": "lc"},
    }


def fly(source, controllers=(), overrides=(), seed=None, velocity=None):
    """A run's tables as DataFrames, its `metrics`, and its `path_m` (slots + 1, UAVs, 3).

    `velocity(seen)` takes the place of the flight controller.
    """
    scenario = load(source, overrides, seed)
    built = {tier: spec.build(scenario) for tier, spec in choose(scenario, controllers).items()}
    simulation, closed = Simulation(scenario, built, bounds=scenario.bounds), []
    path_m = [simulation.world.fleet.position_m]
    for _ in range(scenario.slots):
        closed += simulation.step(velocity and {"flight": [velocity(*simulation.observations["flight"])]})
        path_m.append(simulation.world.fleet.position_m)
    closed = sorted(closed + simulation.finish(), key=lambda record: record.slot)
    found, metrics = tables(closed, scenario, [tier.columns for tier in simulation.tiers.values()]), {}
    for tier in simulation.tiers.values():
        meter = tier.meter(scenario)
        meter.add(found, closed)
        metrics |= meter.values()
    frames = {name: pd.DataFrame(columns) for name, columns in found.items()}
    return SimpleNamespace(
        **frames, tables=frames, metrics=metrics, path_m=np.array(path_m), scenario=scenario
    )
