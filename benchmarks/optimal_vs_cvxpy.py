"""The swarm's `optimal` against a parameterised CVXPY problem, without queues and with them.

CVXPY's problem is compiled once, outside the timing, and leaves out link energy, which is negligible here.
With queues, it is handed the tolls, and the delay that `optimal` had to search for with its forecast.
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
from sim.optimum.tolled_split import LINK_WEIGHT
from sim.physics.swarm import flow_bits, route_s_per_bit, uav_energy_j, weighted_energy_j

SLOTS, ROUNDS = 300, 7


class Recording(Optimal):
    """`optimal`, keeping what it is shown, its tolls and its splits."""

    def start(self) -> None:
        super().start()
        self.slots: list[tuple[SwarmObservation, Floats, Floats]] = []

    def decide(self, seen: SwarmObservation) -> Floats:
        toll = self.tolls.j_per_bit.copy() if self.tolls else np.empty(0)
        self.slots.append((seen, toll, super().decide(seen)))
        return self.slots[-1][2]


class Cvxpy(SwarmController):
    """The same problem with a variable for each route, data scaled to about 1, and the tasks as parameters."""

    def __init__(self, recording: Recording) -> None:
        seen = recording.slots[0][0]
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


class QueuedCvxpy(SwarmController):
    """Energy plus tolls, within a delay of Σ (L²/2 + backlog × L)/s + Σ x² × (1/2s + a part of the link's time)."""

    def __init__(self, recording: Recording) -> None:
        seen = recording.slots[0][0]
        self.routes = source, target = np.nonzero(seen.in_range)
        uavs, self.unit_bits = np.arange(len(seen.task_bits))[:, None], seen.task_bits.mean()
        self.unit_j, self.cpu_s = seen.cpu_j_per_bit.mean(), self.unit_bits / seen.cpu_bits_per_s
        route_s = self.cpu_s[target] / 2 + LINK_WEIGHT * self.unit_bits * seen.link_s_per_bit[self.routes]
        self.task, self.room, self.wait_s = (cp.Parameter(len(uavs)) for _ in range(3))
        self.toll, self.allowed = cp.Parameter(len(uavs), nonneg=True), cp.Parameter()
        self.flow, leftover = cp.Variable(len(source), nonneg=True), cp.Variable(len(uavs), nonneg=True)
        load = (target == uavs) @ self.flow
        roots = cp.hstack(
            [cp.multiply(np.sqrt(self.cpu_s / 2), load), cp.multiply(np.sqrt(route_s), self.flow)]
        )
        energy = cp.sum_squares(cp.multiply(np.sqrt(seen.cpu_j_per_bit / self.unit_j), load))
        self.problem = cp.Problem(
            cp.Minimize(energy + self.toll @ leftover),
            [
                (source == uavs) @ self.flow == self.task,
                leftover >= load - self.room,
                cp.sum_squares(roots) + self.wait_s @ load <= self.allowed,
            ],
        )
        self.handed = {}
        for seen, toll, split in recording.slots:
            flows = flow_bits(split, seen.task_bits / self.unit_bits)
            loads, wait_s = flows.sum(0), seen.backlog_bits / seen.cpu_bits_per_s
            self.handed[seen.slot] = (
                toll,
                loads @ (loads * self.cpu_s / 2 + wait_s) + route_s @ flows[self.routes] ** 2,
            )

    def decide(self, seen: SwarmObservation) -> Floats:
        task, (toll, self.allowed.value) = seen.task_bits / self.unit_bits, self.handed[seen.slot]
        self.task.value, self.toll.value = task, toll * task.sum() / self.unit_j
        self.room.value = (seen.cpu_bits_per_s * seen.slot_s - seen.backlog_bits) / self.unit_bits
        self.wait_s.value = seen.backlog_bits / seen.cpu_bits_per_s
        self.problem.solve(cp.CLARABEL)
        split = np.zeros(seen.in_range.shape)
        split[self.routes] = self.flow.value / task[self.routes[0]]
        return split


def decide_all(controller: SwarmController, slots: list[SwarmObservation]) -> list[Floats]:
    controller.start()
    return [controller.decide(seen) for seen in slots]


def energies_j(controller: SwarmController, slots: list[SwarmObservation]) -> Floats:
    flows = flow_bits(np.array(decide_all(controller, slots)), np.array([seen.task_bits for seen in slots]))
    return weighted_energy_j(flows.sum(1), uav_energy_j(flows, slots[0]))


def compare(scenario: str, peer: type[Cvxpy | QueuedCvxpy]) -> None:
    recording = Recording()
    with TemporaryDirectory() as folder:
        api.run(scenario, controllers=[recording], overrides=[f"slots={SLOTS}"], out=folder)
    slots, optimal, cvxpy = [seen for seen, *_ in recording.slots], Optimal(), peer(recording)
    optimal.attach(recording.scenario, recording.options)

    difference = np.abs(energies_j(optimal, slots) / energies_j(cvxpy, slots) - 1).max()
    jobs = {"optimal": partial(decide_all, optimal, slots), "CVXPY": partial(decide_all, cvxpy, slots)}
    seconds = interleaved(dict(jobs), ROUNDS)
    times = ", ".join(f"{name} {total / SLOTS * 1e6:.1f} µs" for name, total in seconds.items())
    ratio = seconds["CVXPY"] / seconds["optimal"]
    print(f"{scenario}: {times} a decision; {ratio:.0f}× faster; energies differ by {difference:.0e}")


if __name__ == "__main__":
    compare("eight_uav", Cvxpy)
    compare("eight_uav_queued", QueuedCvxpy)
