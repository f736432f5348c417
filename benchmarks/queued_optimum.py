"""Where pieces wait: how close controllers come to the bound on energy, and what the bound costs."""

import argparse
import warnings
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.timing import interleaved
from sim import api

SEEDS = range(101, 106)
"""None of these was used to set the controllers' constants."""
WORLDS = [
    ("eight_uav_queued",),
    ("eight_uav_queued", "slot_s=4", "tasks.latency_limit_s=2.2"),
    ("eight_uav_queued", "slot_s=10"),
    ("six_uav", "queueing=fifo", "slot_s=5", "tasks.latency_limit_s=2.9"),
    ("two_tier",),
    ("patrol",),
    ("large_swarm",),
    ("eight_uav_queued", "queueing=shared", "tasks.latency_limit_s=3.6"),
]
HUNDRED = ["uavs.count=100", "uavs.grid={spacing_m=100}", "uavs.cpu_ghz={cycle=[2.0, 2.8, 3.6, 4.0, 4.8]}"]
HUNDRED += ["links={range_m=150, rate_mbps=12}", "slot_s=7", "tasks.latency_limit_s=8", "slots=300"]
"""Like `eight_uav_queued`, it has cheap CPUs that cannot do all that they would be given."""
TIMED = {
    "eight_uav_queued": ("eight_uav_queued",),
    "the same with 100 UAVs": ("eight_uav_queued", *HUNDRED),
    "large_swarm": ("large_swarm",),
}


def run(controller: str, scenario: str, *overrides: str) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        return dict(api.run(scenario, f"swarm={controller}", overrides=overrides, out=folder).metrics)


def gaps() -> None:
    print("| Scenario | `optimal`: gap | Late | `lyapunov`: gap | Late |\n" + "|---" * 5 + "|")
    for world in WORLDS:
        row = [", ".join(f"`{part}`" for part in world)]
        for controller in ("optimal", "lyapunov"):
            runs = [run(controller, *world, f"seed={seed}") for seed in SEEDS]
            found = [100 * one["energy_gap"] for one in runs if one["energy_gap"] is not None]
            missing = f", none in {len(runs) - len(found)}" if len(found) < len(runs) else ""
            late = [100 * avoidable_share(one) for one in runs]
            row += [
                f"{min(found):.2f} to {max(found):.2f} %{missing}",
                f"{min(late):.1f} to {max(late):.1f} %",
            ]
        print(f"| {' | '.join(row)} |", flush=True)


def avoidable_share(metrics: dict[str, Any]) -> float:
    unavoidable = metrics["unavoidable_violations"]
    return float((metrics["violations"] - unavoidable) / (metrics["slots_judged"] - unavoidable))


def time() -> None:
    for name, world in TIMED.items():
        jobs = {on: partial(run, "urm", *world, f"bounds={on}") for on in ("true", "false")}
        jobs["true"]()  # imports
        seconds = interleaved(dict(jobs), 5)
        ratio = seconds["true"] / seconds["false"]
        print(
            f"{name}: {seconds['false']:.2f} s without the bound, and {ratio:.2f}× that with it", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["gaps", "time"])
    warnings.simplefilter("ignore")
    {"gaps": gaps, "time": time}[parser.parse_args().what]()
