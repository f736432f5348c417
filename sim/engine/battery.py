"""The battery of a UAV or a user."""

from collections.abc import Callable
from math import inf

from sim.engine.clock import Alarm, Clock, Process


class Battery:
    """A charge that falls with the power drawn, and a process that reports the instant at which it is gone."""

    def __init__(self, clock: Clock, charge_j: float, on_empty: Callable[[], None]) -> None:
        self._clock, self._alarm, self._alarm_s = clock, Alarm(clock), inf
        self._charge_j, self._since_s, self._power_w = charge_j, 0.0, 0.0
        self._empty = False
        clock.process(self._watch(on_empty))

    @property
    def charge_j(self) -> float:
        return max(0.0, self._charge_j - self._power_w * (self._clock.now - self._since_s))

    def draw(self, more_w: float) -> None:
        """Change the power drawn from now on."""
        if self._empty:
            return
        self._charge_j, self._since_s = self.charge_j, self._clock.now
        self._power_w = max(0.0, self._power_w + more_w)
        self._set_alarm()

    def _empty_s(self) -> float:
        return self._since_s + self._charge_j / self._power_w if self._power_w else inf

    def _set_alarm(self) -> None:
        """An alarm that would now be too early is left to ring, as new ones would clutter the event queue."""
        if (empty_s := self._empty_s()) < self._alarm_s:
            self._alarm, self._alarm_s = self._alarm.cancelled(), empty_s
            self._clock.set(self._alarm, empty_s)

    def _watch(self, on_empty: Callable[[], None]) -> Process:
        yield self._alarm
        while self._empty_s() > self._alarm_s:
            self._alarm, self._alarm_s = Alarm(self._clock), inf
            self._set_alarm()
            yield self._alarm
        self._charge_j, self._empty = 0.0, True
        on_empty()
