"""The users' `optimal` on `hotspots`, against SciPy's SLSQP.

SLSQP is given the servers and the tasks that will be late. It only has to find the values, one server at a time.
"""

import argparse
from functools import partial

import numpy as np

from benchmarks.timing import interleaved
from sim.optimum.offloading import best_allocation
from sim.physics.users import Offloading, task_costs
from sim.plugins.choice import choose
from sim.scenario import load
from sim.simulation import Simulation
from tests.optimum.slots import scipy_cost_s


def slsqp(slot: Offloading, server: np.ndarray, late: np.ndarray) -> float:
    groups = [np.flatnonzero(server == node) for node in np.unique(server)]
    return sum(scipy_cost_s(slot, tasks, server[tasks], server[tasks], ~late[tasks]) for tasks in groups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=10, help="the slots from one that is timed to the next")
    every, scenario = parser.parse_args().every, load("hotspots")
    simulation = Simulation(scenario, {tier: spec.build(scenario) for tier, spec in choose(scenario).items()})
    seconds = []
    for _ in range(scenario.slots):
        (slot,) = simulation.observations["users"]
        simulation.step()
        if slot.slot % every == 0:
            best = best_allocation(slot)
            rival = partial(slsqp, slot, best.allocation.server, task_costs(slot, best.allocation).late)
            seconds.append(
                [*interleaved({"optimal": partial(best_allocation, slot), "SLSQP": rival}, 1).values()]
            )
            print(f"slot {slot.slot:2}: optimal costs {best.cost_s:.6f} s, and SLSQP {rival():.6f} s")
    ours_ms, theirs_ms = 1e3 * np.mean(seconds, axis=0)
    print(f"optimal {ours_ms:.2f} ms a slot, SLSQP {theirs_ms:.0f} ms, ratio {theirs_ms / ours_ms:.0f}")


if __name__ == "__main__":
    main()
