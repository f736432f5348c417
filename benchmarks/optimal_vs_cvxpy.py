"""The swarm's `optimal` against a parameterised CVXPY problem, on the slots of `eight_uav`.

CVXPY's problem is compiled once, outside the timing, and leaves out link energy, which is negligible here.
"""

# CVXPY exports its atoms in a way that mypy cannot follow.
# mypy: disable-error-code="attr-defined, no-untyped-call"

from functools import partial
from tempfile import TemporaryDirectory

import cvxpy as cp
import numpy as np

from benchmarks.timing import interleaved
from sim import api
from sim.arrays import Floats
from sim.control import SwarmController, SwarmObservation
from sim.controllers.swarm.optimal import Optimal
from sim.physics.swarm import flow_bits, route_s_per_bit, uav_energy_j, weighted_energy_j

SLOTS, ROUNDS = 300, 7


class Recording(Optimal):
    """`optimal`, keeping what it is shown."""

    def start(self) -> None:
        self.slots: list[SwarmObservation] = []

    def decide(self, seen: SwarmObservation) -> Floats:
        self.slots.append(seen)
        return super().decide(seen)


class Cvxpy(SwarmController):
    """The same problem with a variable for each route, data scaled to about 1, and the tasks as parameters."""

    def __init__(self, seen: SwarmObservation) -> None:
        self.routes = source, target = np.nonzero(seen.in_range)
        uavs, self.unit_bits = np.arange(len(seen.task_bits))[:, None], seen.task_bits.mean()
        self.task, self.root_bits = cp.Parameter(len(uavs)), cp.Parameter()
        self.flow = cp.Variable(len(source), nonneg=True)
        delay = route_s_per_bit(seen)[self.routes] * self.unit_bits / seen.latency_limit_s
        load = (target == uavs) @ self.flow
        self.problem = cp.Problem(
            cp.Minimize(cp.norm(cp.multiply(np.sqrt(seen.cpu_j_per_bit / seen.cpu_j_per_bit.mean()), load))),
            [
                (source == uavs) @ self.flow == self.task,
                cp.norm(cp.multiply(np.sqrt(delay), self.flow)) <= self.root_bits,
            ],
        )

    def decide(self, seen: SwarmObservation) -> Floats:
        task = seen.task_bits / self.unit_bits
        self.task.value, self.root_bits.value = task, np.sqrt(task.sum())
        self.problem.solve(cp.CLARABEL)
        split = np.zeros(seen.in_range.shape)
        split[self.routes] = self.flow.value / task[self.routes[0]]
        return split


def decide_all(controller: SwarmController, slots: list[SwarmObservation]) -> list[Floats]:
    return [controller.decide(seen) for seen in slots]


def energies_j(controller: SwarmController, slots: list[SwarmObservation]) -> Floats:
    flows = flow_bits(np.array(decide_all(controller, slots)), np.array([seen.task_bits for seen in slots]))
    return weighted_energy_j(flows.sum(1), uav_energy_j(flows, slots[0]))


def main() -> None:
    recording = Recording()
    with TemporaryDirectory() as folder:
        api.run("eight_uav", controllers=[recording], overrides=[f"slots={SLOTS}"], out=folder)
    slots, optimal, cvxpy = recording.slots, Optimal(), Cvxpy(recording.slots[0])
    optimal.attach(recording.scenario, recording.options)

    difference = np.abs(energies_j(optimal, slots) / energies_j(cvxpy, slots) - 1).max()
    jobs = {"optimal": partial(decide_all, optimal, slots), "CVXPY": partial(decide_all, cvxpy, slots)}
    seconds = interleaved(dict(jobs), ROUNDS)
    for name, total in seconds.items():
        print(f"{name:8} {total / SLOTS * 1e6:8.1f} µs a decision")
    print(
        f"optimal is {seconds['CVXPY'] / seconds['optimal']:.0f}× faster; energies differ by {difference:.0e}"
    )


if __name__ == "__main__":
    main()
