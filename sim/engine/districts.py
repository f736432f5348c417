"""Parts of a world that cannot affect each other during a slot, each on a clock of its own.

It is a shortcut for speed, and changes no time. In one queue, the events of a thousand UAVs come in an order that
finds nothing in the processor's cache; a district's events use the same few objects again and again.
"""

from sim.engine.clock import Alarm, Clock
from sim.scenario import Uavs

UAVS_PER_DISTRICT = 16


class Districts:
    """A UAV's district holds its cell, its CPU and the links that lead to it, so a piece never leaves one.

    A battery can run out at any instant, and stop work in other districts. A world with batteries is one district.
    """

    def __init__(self, uavs: Uavs) -> None:
        self._size = size = UAVS_PER_DISTRICT if uavs.battery_j is None else uavs.count
        self.clocks = [Clock() for _ in range(0, uavs.count, size)]
        self.of_uav = [self.clocks[uav // size] for uav in range(uavs.count)]
        self.first = self.clocks[0]
        """It runs ahead of the others and tells the world's time."""

    def wake(self, alarms: list[Alarm]) -> None:
        """Wake a sleeper for each UAV, in that UAV's district."""
        for start in range(0, len(alarms), self._size):
            self.of_uav[start].wake(alarms[start : start + self._size])

    def catch_up(self, uav: int) -> None:
        """Bring a UAV's district to the world's time. Call it before stopping work there."""
        if self.of_uav[uav] is not self.first:
            self.of_uav[uav].run_through(self.first.now)

    def run_through(self, time_s: float) -> None:
        for clock in self.clocks:
            clock.run_through(time_s)
