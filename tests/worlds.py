"""Small worlds, and a way to play them on the engine without writing anything."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from sim.control import CellDecision
from sim.engine.columns import tables
from sim.scenario import load
from sim.simulation import Simulation


def pair(**keys):
    """Two UAVs whose CPUs do 1 Mbit/s at 1 W, joined by links of 2 Mbit/s at 0.5 W."""
    return {
        "slots": 1,
        "slot_s": 10.0,
        "uavs": {"count": 2, "cpu_ghz": 1.0, "cycles_per_bit": 1000, "capacitance": 1e-27},
        # SNR = 0.1 × 0.5 W / (1 MHz × N) = 3, and 1 MHz × log2(1 + 3) = 2 Mbit/s
        "links": {
            "rate_mbps": 2.0,
            "bandwidth_mhz": 1.0,
            "gain_db": -10.0,
            "noise_dbm_per_hz": 10 * np.log10(0.05 / 3e6) + 30,
        },
        "tasks": {"size_mbit": 4.0, "latency_limit_s": 100.0},
    } | keys


def uniform(seen):
    return seen.in_range / seen.in_range.sum(axis=1, keepdims=True)


def equal_turns(seen):
    count = len(seen.device)
    return CellDecision(np.ones(count), 0.5, np.full(count, 0.5 / count))


def simulate(source, overrides=(), split=uniform, modes=equal_turns, controllers=None):
    """The tables of a run as DataFrames, with the `world` and the observations that the swarm was `shown`."""
    scenario = load(source, overrides)
    simulation, closed, shown = Simulation(scenario, controllers), [], []
    for _ in range(scenario.slots):
        swarms, cells = (simulation.observations.get(tier, []) for tier in ("swarm", "cell"))
        shown += swarms
        splits = [split(seen) if callable(split) else split for seen in swarms]
        closed += simulation.step({"swarm": splits, "cell": [modes(cell) for cell in cells]})
    closed += simulation.finish()
    world, order = simulation.world, [record.slot for record in closed]
    columns = [tier.columns for tier in simulation.tiers.values()]
    found = tables(sorted(closed, key=lambda record: record.slot), scenario, columns)
    frames = {name: pd.DataFrame(columns) for name, columns in found.items()}
    return SimpleNamespace(**frames, world=world, scenario=scenario, shown=shown, closing_order=order)


def first_swarm(scenario, episode=0):
    return Simulation(scenario, episode=episode).observations["swarm"][0]


def first_cells(scenario):
    return Simulation(scenario).observations["cell"]


def task_trace(folder, mbit):
    """The overrides that make a table of Mbit the tasks."""
    np.save(folder / "tasks.npy", np.array(mbit, float))
    return [f"tasks.size_mbit={{trace='{folder / 'tasks.npy'}'}}", f"slots={len(mbit)}"]
