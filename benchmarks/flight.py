"""How well the flight controllers fly, and what they cost. Each learner is trained anew for each seed."""

import argparse
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sim import api
from sim.analysis.tables.intervals import estimate

SEEDS = range(101, 106)
"""None of these was used to set the controllers' constants."""
LARGE = {"uavs.positions": "random", "uavs.count": 10, "users.count": 200, "users.motion.groups": 15}
UNBOUNDED = {"bounds": False}


def measure(
    scenario: str, controller: str, overrides: dict[str, Any], also: dict[str, Any] | None = None
) -> Any:
    """Each metric by seed, with `cpu_s` for the run or for a learner's training.

    With `also`, a second such table for the same policies under these further overrides.
    """
    tables: list[list[dict[str, Any]]] = [[], []]
    for seed in SEEDS:
        with TemporaryDirectory() as folder:
            named = {"scenario": scenario, "seed": seed}
            started_s, policy, name = time.process_time(), None, f"flight={controller}"
            if controller in ("maddpg", "ppo"):
                policy = api.train(controller=name, overrides=overrides, out=Path(folder, "policy"), **named)
            training_s = time.process_time() - started_s
            for k, keys in enumerate([overrides, overrides | also] if also else [overrides]):
                started_s = time.process_time()
                run = api.run(
                    controllers=name, overrides=keys, policy=policy, out=Path(folder, str(k)), **named
                )
                tables[k].append(
                    run.metrics | {"cpu_s": training_s if policy else time.process_time() - started_s}
                )
    found = [{name: np.array([row[name] for row in rows]) for name in rows[0]} for rows in tables if rows]
    return found if also else found[0]


def show(title: str, by_seed: np.ndarray) -> None:
    mean, ci = estimate(by_seed)
    print(f"{title:52} {mean:9.4g} ± {ci:<8.2g} from {by_seed.min():.4g} to {by_seed.max():.4g}", flush=True)


def one_uav() -> None:
    runs = {name: measure("one_uav", name, {}) for name in ("planner", "follow", "hover", "random")}
    for name, run in runs.items():
        show(f"one_uav, {name}: cost, s", run["cost_s"])
        show(f"one_uav, {name}: flight gap, %", 100 * run["flight_gap"])
    show("one_uav, follow above planner, %", 100 * (runs["follow"]["cost_s"] / runs["planner"]["cost_s"] - 1))
    show("one_uav, hover with the bounds: CPU s", runs["hover"]["cpu_s"])


def price() -> None:
    priced = {"users.cost.uav_s_per_j": 0.005}
    for title, name, keys in (
        ("hover", "hover", priced),
        ("planner, free", "planner", {}),
        ("planner", "planner", priced),
    ):
        run = measure("one_uav", name, keys)
        show(f"flight at a price, {title}: J per slot", run["energy_flight_j"])
        show(f"flight at a price, {title}: flight gap, %", 100 * run["flight_gap"])


def hotspots() -> None:
    planned = measure("hotspots", "planner", UNBOUNDED)
    show("hotspots, planner: cost, s", planned["cost_s"])
    show("hotspots, planner: CPU s", planned["cpu_s"])
    followed = measure("hotspots", "follow", UNBOUNDED, LARGE)
    runs = {"hover": [measure("hotspots", "hover", UNBOUNDED)], "follow": followed}
    for name in ("hover", "follow", "maddpg", "ppo"):
        run, *large = runs.get(name) or measure("hotspots", name, UNBOUNDED, LARGE)
        show(f"hotspots, {name}: cost, s", run["cost_s"])
        show(f"hotspots, {name}: above planner, %", 100 * (run["cost_s"] / planned["cost_s"] - 1))
        show(f"hotspots, {name}: CPU s", run["cpu_s"])
        for one in large:
            show(
                f"10 UAVs and 200 users, {name}: above follow, %",
                100 * (one["cost_s"] / followed[1]["cost_s"] - 1),
            )


def cells() -> None:
    hover = measure("wpt_field", "hover", UNBOUNDED)
    show("wpt_field, hover: Mbit/s", hover["rate_bps"] / 1e6)
    for name in ("follow", "planner", "maddpg", "ppo"):
        run = measure("wpt_field", name, UNBOUNDED)
        show(f"wpt_field, {name}: Mbit/s", run["rate_bps"] / 1e6)
        show(
            f"wpt_field, {name}: paired gain over hover, Mbit/s", (run["rate_bps"] - hover["rate_bps"]) / 1e6
        )
        show(f"wpt_field, {name}: CPU s", run["cpu_s"])


def main() -> None:
    parts = {part.__name__: part for part in (one_uav, price, hotspots, cells)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    warnings.filterwarnings("ignore", ".*was trained on other")
    for name in parser.parse_args().only:
        parts[name]()


if __name__ == "__main__":
    main()
