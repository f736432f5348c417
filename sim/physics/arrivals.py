"""Task arrivals: how much new work each node has at the start of each slot."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from sim.arrays import Floats, Ints
from sim.physics.model import Model


class ArrivalModel(Model):
    @abstractmethod
    def task_bits(self, slots: Ints, count: int, rng: np.random.Generator) -> Floats:
        """(b, count) The size of each node's new task in each of b slots; 0 for none."""


@dataclass(frozen=True, eq=False)
class UniformArrivals(ArrivalModel):
    low_bits: float
    high_bits: float
    stateless = True

    def task_bits(self, slots: Ints, count: int, rng: np.random.Generator) -> Floats:
        return rng.uniform(self.low_bits, self.high_bits, (len(slots), count))


@dataclass(frozen=True, eq=False)
class TraceArrivals(ArrivalModel):
    bits: Floats
    """(slots, count)"""
    stateless = True

    def task_bits(self, slots: Ints, count: int, rng: np.random.Generator) -> Floats:
        return self.bits[slots]
