"""Small worlds of users, and a way to play them without writing anything."""

from types import SimpleNamespace

import pandas as pd

from sim.engine.columns import tables
from sim.plugins.choice import choose
from sim.plugins.models import load_with_models
from sim.simulation import Simulation

CROWD = {
    "slots": 12,
    "slot_s": 0.4,
    "area_m": [[0, 500], [0, 500]],
    "uavs": {"count": 4, "positions": "random", "cpu_ghz": {"uniform": [5, 20]}, "capacitance": 5e-30},
    "links": {"range_m": 300},
    "stations": {"positions_m": [[0, 0, 20]]},
    "users": {
        "count": 6,
        "range_m": 280,
        "weight": {"uniform": [0.5, 2]},
        "motion": {"speed_m_per_s": 60},
        "tasks": {"arrivals": {"poisson_per_s": 2}, "deadline_s": {"uniform": [0.2, 3]}},
        "radio": {"fading": "rician"},
        "cost": {"uav_s_per_j": 0.2},
    },
}
"""Everything at once: a station, relays, a short range, motion, fading, weights and deadlines."""


def line(uavs=1, **users):
    """UAVs 100 m apart at a height of 10 m, and a user below the first, with a task of 1 Mbit and 1e9 cycles.

    The user computes it in 1 s at 1 W, and sends it in 0.5 s at 0.1 W: the SNR is 0.1 × 3e-10/100/1e-13 = 3. A link
    takes 0.25 s at 0.5 W, and a UAV's CPU 0.1 s at 10 W.
    """
    return {
        "slots": 1,
        "slot_s": 10.0,
        "uavs": {
            "positions_m": [[100.0 * uav, 0, 10] for uav in range(uavs)],
            "cpu_ghz": 10,
            "capacitance": 1e-29,
        },
        "links": {
            "range_m": 110,
            "power_w": 0.5,
            "bandwidth_mhz": 2.0,
            "gain_db": -10.0,
            "noise_dbm_per_hz": -50.79181246047625,
        },
        "users": {
            "positions_m": [[0, 0, 0]],
            "tasks": {"size_mbit": 1.0, "cycles_per_bit": 1000, "deadline_s": 5.0},
            "radio": {"model": "power_law", "gain_at_1m_db": -95.22878745280337, "bandwidth_mhz": 1.0},
        }
        | users,
    }


def play(source, decide="greedy", overrides=(), models=(), bounds=False):
    """The tables as DataFrames, with the `world` and what was `shown`. `decide` is a function or controllers."""
    scenario = load_with_models(source, overrides, models=models)
    specs = choose(scenario, () if callable(decide) else decide)
    own = callable(decide)
    controllers = {
        tier: spec.build(scenario) for tier, spec in specs.items() if not (own and tier == "users")
    }
    simulation, closed, shown = Simulation(scenario, controllers, bounds=bounds), [], []
    for _ in range(scenario.slots):
        shown += simulation.observations["users"]
        closed += simulation.step(
            {"users": [*map(decide, simulation.observations["users"])]} if own else None
        )
    closed = sorted(closed + simulation.finish(), key=lambda record: record.slot)
    found = tables(closed, scenario, [tier.columns for tier in simulation.tiers.values()])
    frames = {name: pd.DataFrame(columns) for name, columns in found.items()}
    return SimpleNamespace(**frames, world=simulation.world, scenario=scenario, shown=shown)
