"""DRCOM (cell paper, algorithm 1): a network proposes modes, and learns to propose the best of them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from sim.arrays import Columns, Floats
from sim.control import CellController, CellObservation, Learner
from sim.controllers.cell import features
from sim.controllers.cell.network import ModeNetwork
from sim.controllers.cell.options import DrcomOptions
from sim.errors import InputError
from sim.optimum.candidates import best_flips, best_prefix
from sim.optimum.shares import best_time_shares
from sim.scenario import Scenario


def _is_one_fixed_cell(scenario: Scenario) -> bool:
    """Whether every observation has all the devices, with weights that never change."""
    at_random = scenario.random_events
    if at_random and (at_random.devices or at_random.weights):
        return False
    if any(event.kind in ("device_off", "weights") for event in scenario.events):
        return False
    return scenario.uavs.count == 1 and scenario.devices is not None and scenario.devices.range_m is None


class Drcom(CellController, Learner):
    """Learn online from its own best candidates.

    One cell with fixed members gets the paper's network, with an input and an output for each device.
    Otherwise all cells share a network that scores one device at a time.
    """

    online = True
    options_type = DrcomOptions
    options: DrcomOptions

    def start(self) -> None:
        scenario, devices = self.scenario, self.scenario.devices
        assert devices is not None
        fixed = _is_one_fixed_cell(scenario)
        self._members = devices.count if fixed else None
        self._features = features.whole_cell if fixed else features.each_device
        inputs, outputs = (devices.count, devices.count) if fixed else (features.DEVICE_FEATURES, 1)
        self._network = ModeNetwork(inputs, outputs, self.options, self.rng)
        self._learns_until = scenario.warmup_slots if self.options.freeze_after_warmup else math.inf
        self._new_decisions, self._trained_in_slot = 0, -1
        self._first_bps, self._loss = 0.0, math.nan

    def decide(self, seen: CellObservation) -> Floats:
        inputs = self._features(seen)
        scores = self._network.logits(inputs).ravel().astype(float)
        modes = (scores > 0).astype(float)  # eq. 20: a sigmoid is above 0.5 where its input is above 0
        self._first_bps += best_time_shares(seen, modes).rate_bps
        if self.options.candidates != "first":
            modes = best_prefix(seen, scores)  # eq. 21, over every threshold
        if self.options.candidates == "flips":
            modes = best_flips(seen, modes, rounds=1)

        if seen.slot < self._learns_until:
            self._network.remember(inputs, modes)
            self._new_decisions += 1
            if self._new_decisions >= self.options.training_interval and seen.slot != self._trained_in_slot:
                self._loss = self._network.train()
                self._new_decisions, self._trained_in_slot = 0, seen.slot
        return modes

    def notes(self) -> Mapping[str, float]:
        notes = {"first_candidate_rate_bps": self._first_bps, "loss": self._loss}
        self._first_bps, self._loss = 0.0, math.nan
        return notes

    def fits(self) -> dict[str, Any]:
        return {
            "devices.count": self._members or "any (shared scorer)",
            "controllers.drcom.hidden_layers": list(self.options.hidden_layers),
        }

    def weights(self) -> Columns:
        return {name: layer.copy() for name, layer in self._named_layers().items()}

    def load(self, weights: Columns) -> None:
        own = self._named_layers()
        if weights.keys() != own.keys() or any(weights[name].shape != own[name].shape for name in own):
            raise InputError("drcom: the policy's layers do not fit this network. Train it on this scenario.")
        if not all(np.isfinite(layer).all() for layer in weights.values()):
            raise InputError("drcom: the policy holds weights that are not finite. Train it again.")
        for name, layer in own.items():
            layer[...] = weights[name]

    def _named_layers(self) -> Columns:
        return {f"layer{k}": layer for k, layer in enumerate(self._network.layers)}
