"""Channels: the share of a sender's power that reaches a receiver."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sim.arrays import Floats, Ints
from sim.physics import radio
from sim.physics.model import Model


@dataclass(frozen=True, eq=False)
class Geometry:
    """Pairs of a sender and a receiver, along any batch axes."""

    sender_m: Floats
    """(..., 3)"""
    receiver_m: Floats
    """(..., 3)"""
    sender: Ints
    """(...) The number of each among the nodes of its kind."""
    receiver: Ints

    @cached_property
    def distance_m(self) -> Floats:
        distance: Floats = np.linalg.norm(self.sender_m - self.receiver_m, axis=-1)
        return distance

    @cached_property
    def elevation_deg(self) -> Floats:
        """How far above the horizon the higher one is, as the lower one sees it."""
        east, north, up = np.moveaxis(self.receiver_m - self.sender_m, -1, 0)
        elevation: Floats = np.degrees(np.arctan2(abs(up), np.hypot(east, north)))
        return elevation


class ChannelModel(Model):
    @abstractmethod
    def gain(self, geometry: Geometry, slot: int, rng: np.random.Generator) -> Floats:
        """(...) Each pair's power gain during this slot, as a ratio and with any fading."""


@dataclass(frozen=True, eq=False)
class FreeSpace(ChannelModel):
    """Between UAVs, with a carrier for each receiver."""

    carrier_hz: Floats
    stateless = True

    def gain(self, geometry: Geometry, slot: int, rng: np.random.Generator) -> Floats:
        return radio.path_gain(geometry.distance_m, self.carrier_hz[geometry.receiver])


@dataclass(frozen=True, eq=False)
class FixedGain(ChannelModel):
    """A gain for each receiver, wherever the sender is."""

    gains: Floats
    stateless = True

    def gain(self, geometry: Geometry, slot: int, rng: np.random.Generator) -> Floats:
        return self.gains[geometry.receiver]


@dataclass(frozen=True, eq=False)
class FadingPathLoss(ChannelModel):
    """The cell paper's channel (section 5.1)."""

    antenna_gain: float
    carrier_hz: float
    exponent: float
    rician_k: float | None
    """0 for Rayleigh fading, and None for none."""
    stateless = True

    def gain(self, geometry: Geometry, slot: int, rng: np.random.Generator) -> Floats:
        mean = self.antenna_gain * radio.path_gain(geometry.distance_m, self.carrier_hz, self.exponent)
        if self.rician_k is None:
            return mean
        return mean * radio.fading(rng, mean.size, self.rician_k).reshape(mean.shape)


@dataclass(frozen=True, eq=False)
class GainTrace(ChannelModel):
    gains: Floats
    """(slots, senders)"""
    stateless = True

    def gain(self, geometry: Geometry, slot: int, rng: np.random.Generator) -> Floats:
        gain: Floats = self.gains[slot % len(self.gains), geometry.sender]
        return gain
