"""What the replaceable models have in common: the channel, task arrivals and mobility."""

from abc import ABC
from copy import deepcopy
from typing import ClassVar, Self

from sim.constructed import Constructed


class Model(Constructed, ABC):
    """A class with one method. It draws from the `rng` that it is given, so that a seed decides the world."""

    stateless: ClassVar[bool] = False
    """Whether it remembers nothing between calls, so that worlds can share it."""

    def for_world(self) -> Self:
        """A model that no other world has used or will use."""
        return self if self.stateless else deepcopy(self)
