"""SimPy's environment and its timeout, adapted to long-lived processes and exact slot boundaries."""

from collections.abc import Generator
from heapq import heappush
from math import ulp

import simpy
from simpy.events import NORMAL

Process = Generator[simpy.Event, None, None]


class Alarm(simpy.Event):
    """A timeout that is set later, can be cancelled, and is used again.

    SimPy clears an event's callbacks when it fires, so a process that wakes sets `callbacks = []`.
    """

    __slots__ = ("_ok", "_value", "callbacks", "env")

    def __init__(self, env: simpy.Environment) -> None:
        super().__init__(env)
        self._ok, self._value = True, None

    def cancelled(self) -> "Alarm":
        """An alarm that is not set, which takes over this one's sleepers."""
        fresh = Alarm(self.env)
        fresh.callbacks, self.callbacks = self.callbacks, []
        return fresh


class Clock(simpy.Environment):
    """It uses SimPy's own queue directly: `schedule` takes only a delay, which would round a slot's start."""

    def set(self, alarm: Alarm, time_s: float) -> None:
        heappush(self._queue, (time_s, NORMAL, next(self._eid), alarm))

    def run_through(self, time_s: float) -> None:
        """Execute every event up to `time_s`, and those that only rounding puts after it."""
        queue, step, last_s = self._queue, self.step, time_s + 8 * ulp(time_s)
        while queue and queue[0][0] <= last_s:
            step()
        self._now = time_s
