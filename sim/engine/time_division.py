"""A radio channel that nodes have in turn."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from math import nan

from sim.engine.battery import Battery
from sim.engine.clock import Alarm, Clock


@dataclass(slots=True, eq=False)
class Phase:
    """A stretch of time in which one node has the channel."""

    alarm: Alarm
    """Wakes that node's process when its time is up."""
    duration_s: float
    power_w: float = 0.0
    """What the UAV radiates meanwhile."""
    started_s: float = nan
    lasted_s: float = 0.0


class TimeDivision:
    """A UAV's channel. It has one phase at a time, so a WPT phase and the uploads after it cannot overlap."""

    def __init__(self, clock: Clock, battery: Battery | None) -> None:
        self.phases: deque[Phase] = deque()
        """The one that is under way, and those that wait."""
        self._clock, self._battery, self._is_cut = clock, battery, False

    def open(self, phases: Iterable[Phase]) -> None:
        self.phases.extend(phases)
        self._is_cut = False
        self._start()

    def hand_on(self) -> None:
        """The node that has the channel calls this when its alarm wakes it."""
        phase = self.phases.popleft()
        if not self._is_cut:
            self._end(phase, phase.duration_s)
        if self.phases:
            self._start()

    def cut(self) -> None:
        """End the phase that is under way now, and drop those that wait."""
        if self.phases and not self._is_cut:
            phase, self._is_cut = self.phases[0], True
            self._end(phase, max(0.0, self._clock.now - phase.started_s))
            self.phases = deque([phase])  # its alarm has yet to ring

    def _start(self) -> None:
        phase = self.phases[0]
        phase.started_s = self._clock.now
        self._clock.set(phase.alarm, phase.started_s + phase.duration_s)
        if self._battery and phase.power_w:
            self._battery.draw(phase.power_w)

    def _end(self, phase: Phase, lasted_s: float) -> None:
        phase.lasted_s = lasted_s
        if self._battery and phase.power_w:
            self._battery.draw(-phase.power_w)
