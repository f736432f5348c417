"""The users' `optimal` against SciPy's SLSQP, which is given the servers and only has to find the values."""

import argparse

import numpy as np

from benchmarks.timing import interleaved
from sim.optimum.offloading import best_allocation
from sim.scenario import load
from sim.scenario.user_slots import offloading, user_slots
from tests.optimum.slots import scipy_cost_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, default=5)
    options = parser.parse_args()
    scenario = load("hotspots")
    future, ratios = user_slots(scenario), []
    for _ in range(options.slots):
        slot, found = offloading(scenario, next(future), scenario.uavs.position_m), {}
        best, everyone = best_allocation(slot), np.arange(len(slot.bits))
        given = everyone, best.allocation.access, best.allocation.server, everyone >= 0
        seconds = interleaved(
            {
                "optimal": lambda slot=slot: best_allocation(slot),
                "SLSQP": lambda slot=slot, given=given, found=found: found.update(
                    cost_s=scipy_cost_s(slot, *given)
                ),
            },
            rounds=1,
        )
        ratios.append(seconds["SLSQP"] / seconds["optimal"])
        print(
            f"optimal {1e3 * seconds['optimal']:5.1f} ms for a cost of {best.cost_s:.5f} s; "
            f"SLSQP {1e3 * seconds['SLSQP']:5.0f} ms for {found['cost_s']:.5f} s"
        )
    print(f"median ratio {np.median(ratios):.0f}")


if __name__ == "__main__":
    main()
