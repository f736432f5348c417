"""What `maddpg`, `ddpg` and `ppo` share in the swarm: their features, their actors, and the world that those fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from sim.arrays import Columns, Floats
from sim.control.swarm import SwarmController, SwarmObservation
from sim.control.swarm_view import SwarmView
from sim.control.training import HELD_OUT_EPISODE
from sim.control.view import Features
from sim.controllers.learning.actor_critic import ActorCritic
from sim.controllers.swarm.networks import Actors
from sim.controllers.swarm.options import SwarmOptions
from sim.physics.arrivals import TraceArrivals
from sim.physics.swarm import route_bits_per_s
from sim.scenario import Scenario

BLUR = 0.25


class ActorsView(SwarmView):
    """The swarm's own features, with what the actors would otherwise have to work out."""

    def features(self, seen: SwarmObservation) -> Features:
        task, limit_s = seen.task_bits / self.unit_bits, seen.latency_limit_s
        found: Features = {
            "task": task,
            "in_range": np.broadcast_to(seen.in_range, (*task.shape, task.shape[-1])),
        }
        if self.scenario.queueing != "none":
            found["wait"] = seen.backlog_bits / seen.cpu_bits_per_s / limit_s
        if self.scenario.changing:
            found |= {"alive": seen.alive, "reach": route_bits_per_s(seen).sum(-1) * limit_s / self.unit_bits}
        return found


class SwarmLearner(ActorCritic, SwarmController):
    """An actor for each UAV, which has the CPUs and links of one swarm built into its weights."""

    options: SwarmOptions
    view: ActorsView

    def new_view(self, scenario: Scenario) -> ActorsView:
        return ActorsView(scenario, self.options.energy_gain, self.options.delay_gain)

    def new_actor(self) -> Actors:
        return Actors(self)

    def training_world(self, scenario: Scenario, episode: int) -> Scenario:
        """A trace's sizes are each off by a random share, since the actors would get a few hundred rows by heart."""
        if (trace_bits := scenario.tasks.trace_bits) is None or episode == HELD_OUT_EPISODE:
            return scenario
        rows = trace_bits[: scenario.slots]
        blurred = rows * scenario.rng("blur", episode).uniform(1 - BLUR, 1 + BLUR, rows.shape)
        return replace(scenario, tasks=replace(scenario.tasks, arrivals=TraceArrivals(blurred)))

    def fits(self) -> dict[str, Any]:
        """The values themselves, since those that a scenario draws at random change with its seed."""
        scenario, uavs, links = self.scenario, self.scenario.uavs, self.scenario.links
        assert links
        keys = scenario.settings.links
        return {
            "uavs.count": uavs.count,
            "queueing": scenario.queueing,
            "slot_s": None if scenario.queueing == "none" else scenario.slot_s,
            "motion, batteries or events": scenario.changing,
            "tasks.latency_limit_s": scenario.tasks.limit_s,
            "links.range_m": links.range_m,
            "uavs.positions_m": [_rounded(point) for point in uavs.position_m],
            "CPU Mbit/s (uavs.cpu_ghz, uavs.cycles_per_bit)": _rounded(uavs.cpu_bits_per_s / 1e6),
            "CPU J/Mbit (uavs.capacitance)": _rounded(uavs.cpu_j_per_bit * 1e6),
            "links.rate_mbps": None if links.rate_bps is None else _rounded(links.rate_bps / 1e6),
            "links.power_w": None if links.power_w is None else _rounded(links.power_w),
            "links.gain_db": None if keys.gain_db is None else _rounded(keys.gain_db),
            "links.carrier_ghz": _rounded(keys.carrier_ghz),
            "links.bandwidth_mhz": _rounded(links.bandwidth_hz / 1e6),
            "links.noise_dbm_per_hz": _rounded(10 * np.log10(links.noise_w_per_hz) + 30),
        }

    def load(self, weights: Columns) -> None:
        super().load(self._from_format_1(weights) if {"mean", "spread"} <= weights.keys() else weights)

    def _from_format_1(self, weights: Columns) -> Columns:
        """Format 1 numbers matrices and biases in turn, and measures tasks and reach in bits."""
        mean, unit_bits = weights["mean"].ravel().copy(), self.view.unit_bits
        mean[:1] -= np.log(unit_bits)
        if self.scenario.changing:
            mean[-self.scenario.uavs.count :] -= np.log(unit_bits / self.scenario.tasks.limit_s) / 2
        renamed = {"standardise.mean": mean, "standardise.spread": weights["spread"].ravel()}
        for k in range(len(weights) - 2):
            name = f"perceptrons.{'biases' if k % 2 else 'matrices'}.{k // 2}"
            renamed[name] = weights.get(f"{self.options.activation}.{k}", np.empty(0))
        return renamed


def _rounded(values: Floats) -> list[float]:
    """To nine digits, since another machine may round the last ones differently."""
    return [float(f"{value:.9g}") for value in values]
