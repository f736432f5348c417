"""A UAV's battery."""

from collections.abc import Callable

from sim.engine.clock import Alarm, Clock, Process


class Battery:
    """A charge that falls with the power drawn, and a process that reports the instant at which it is gone."""

    def __init__(self, clock: Clock, charge_j: float, on_empty: Callable[[], None]) -> None:
        self.horizon_s = 0.0
        """`draw` is called again by this time, so an alarm beyond it would only clutter the event queue."""
        self._clock, self._alarm, self._alarm_is_set = clock, Alarm(clock), False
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
        if self._alarm_is_set:
            self._alarm, self._alarm_is_set = self._alarm.cancelled(), False
        if self._power_w and self._charge_j <= self._power_w * (self.horizon_s - self._since_s):
            self._clock.set(self._alarm, self._since_s + self._charge_j / self._power_w)
            self._alarm_is_set = True

    def _watch(self, on_empty: Callable[[], None]) -> Process:
        yield self._alarm
        self._charge_j, self._empty = 0.0, True
        on_empty()
