"""The policy of `maddpg`, `ddpg` and `ppo`, without torch: what the UAVs observe, and an actor for each."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sim.arrays import Columns, Floats
from sim.control.training import Situations, TrainedLearner
from sim.controllers.learning.layers import Singles, forward, new_layers
from sim.controllers.learning.options import LearnerOptions
from sim.errors import InputError

LEAST_SPREAD = 0.15
ACTIVATIONS: dict[str, Callable[[Singles], Singles]] = {
    "silu": lambda signal: signal / 2 * (1 + np.tanh(signal / 2)),  # tanh, since exp would overflow
    "relu": lambda signal: np.maximum(signal, 0),
}


class Actors(TrainedLearner):
    """Each reads the same observation (swarm paper, eq. 22), and gives its own row of the split (eq. 23)."""

    options: LearnerOptions

    def start(self) -> None:
        self.count = self.scenario.uavs.count
        self._waits, self._changing = self.scenario.queueing != "none", self.scenario.changing
        self.width = 1 + self.count * (1 + self._waits + 2 * self._changing)
        self.mean, self.spread = np.zeros((self.width, 1)), np.ones((self.width, 1))
        self.activation: str = self.options.activation
        self.layers = new_layers(self.count, (self.width, *self.options.actor_layers, self.count), self.rng)

    def describe(self, seen: Situations) -> Floats:
        """(width, b) Logarithms and ratios, which vary alike in a world ten times the size."""
        parts = [np.log(mean_task_bits(seen)), seen.task_bits / mean_task_bits(seen)]
        if self._waits:
            within_limit_bits = self.scenario.uavs.cpu_bits_per_s * self.scenario.tasks.limit_s
            parts.append(np.log1p(seen.backlog_bits / within_limit_bits))
        if self._changing:
            parts += [seen.alive.astype(float), np.log(seen.reach_bits_per_s) / 2]
        return np.concatenate(parts, axis=1).T

    def calibrate(self, seen: Situations) -> None:
        """Measure the observation's scale. What has hardly varied yet, such as a backlog, may vary later."""
        samples = self.describe(seen)
        self.mean[:, 0], self.spread[:, 0] = samples.mean(1), np.maximum(samples.std(1), LEAST_SPREAD)

    def observe(self, seen: Situations) -> Singles:
        """(width, b) What the networks read."""
        return ((self.describe(seen) - self.mean) / self.spread).astype(np.float32, order="C")

    def act(self, seen: Situations, noise: Singles | float = 0.0) -> Floats:
        """A softmax over the UAVs in range, which meets C1 and C2 (eq. 19) whatever the logits."""
        logits = forward(self.layers, self.observe(seen), _affine, ACTIVATIONS[self.activation]) + noise
        allowed = np.where(seen.in_range.transpose(1, 2, 0), logits.astype(float), -np.inf)
        odds = np.exp(allowed - allowed.max(1, keepdims=True))
        split: Floats = (odds / odds.sum(1, keepdims=True)).transpose(2, 0, 1)
        return split

    def fits(self) -> dict[str, Any]:
        """What the actors do not observe, and so have built into their weights."""
        scenario, uavs, links = self.scenario, self.scenario.uavs, self.scenario.links
        assert links
        return {
            "uavs.count": uavs.count,
            "queueing": scenario.queueing,
            "slot_s": scenario.slot_s if self._waits else None,
            "motion, batteries or events": scenario.changing,
            "tasks.latency_limit_s": scenario.tasks.limit_s,
            "links.range_m": links.range_m,
            "uavs.positions_m": [_rounded(point) for point in uavs.position_m],
            "CPU Mbit/s (uavs.cpu_ghz, uavs.cycles_per_bit)": _rounded(uavs.cpu_bits_per_s / 1e6),
            "CPU J/Mbit (uavs.capacitance)": _rounded(uavs.cpu_j_per_bit * 1e6),
            "links.rate_mbps": None if links.rate_bps is None else _rounded(links.rate_bps / 1e6),
            "links.power_w": None if links.power_w is None else _rounded(links.power_w),
            "links.gain_db": None if links.gain is None else _rounded(10 * np.log10(links.gain)),
            "links.carrier_ghz": _rounded(links.carrier_hz / 1e9),
            "links.bandwidth_mhz": _rounded(links.bandwidth_hz / 1e6),
            "links.noise_dbm_per_hz": _rounded(10 * np.log10(links.noise_w_per_hz) + 30),
        }

    def weights(self) -> Columns:
        """The arrays themselves, not copies. The layers' names hold the activation: `silu.0`, `silu.1`, …"""
        layers = {f"{self.activation}.{k}": layer for k, layer in enumerate(self.layers)}
        return {"mean": self.mean, "spread": self.spread, **layers}

    def load(self, weights: Columns) -> None:
        """The policy brings its own layers, whatever the options say of them."""
        try:
            activation = next(name for name in ACTIVATIONS if f"{name}.0" in weights)
            layers = [weights[f"{activation}.{k}"] for k in range(len(weights) - 2)]
            probe = (np.zeros((self.width, 1)) - weights["mean"]) / weights["spread"]
            logits = forward(layers, probe, _affine, ACTIVATIONS[activation])
        except (StopIteration, LookupError, ValueError):
            logits = np.empty(0)
        if logits.shape != (self.count, self.count, 1) or not np.isfinite(logits).all():
            raise InputError(f"its weights are not those of {self.count} actors with {self.width} inputs.")
        self.activation, self.layers = activation, layers
        self.mean, self.spread = weights["mean"], weights["spread"]


def mean_task_bits(seen: Situations) -> Floats:
    """(b, 1) At least one bit, so that a slot without tasks divides by it safely."""
    mean: Floats = np.maximum(seen.task_bits.mean(-1, keepdims=True), 1.0)
    return mean


def _affine(bias: Singles, matrix: Singles, signal: Singles) -> Singles:
    return matrix @ signal + bias


def _rounded(values: Floats) -> list[float]:
    """To nine digits, since another machine may round the last ones differently."""
    return [float(f"{value:.9g}") for value in values]
