"""Work on its way through the world: a piece, and the hops of its route."""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sim.engine.server import Server


@dataclass(slots=True, eq=False)
class Hop:
    """A stop on a route: a link or a CPU, with its pace and power. Many pieces may share one."""

    server: "Server"
    s_per_bit: float
    power_w: float


Route = tuple[Hop, ...]
"""Any number of links, and then a CPU."""


@dataclass(slots=True, eq=False)
class Piece:
    """Some bits of a task. A time that it never reached is NaN."""

    slot: int
    bits: float
    route: Route
    on_end: Callable[["Piece"], None]
    """Called once it is computed or lost."""
    hop: int = 0
    """Where on its route it is."""
    sent_s: float = nan
    """When its first link began to send it."""
    arrived_s: float = nan
    """When it reached its CPU over a link."""
    started_s: float = nan
    finished_s: float = nan
    sending_s: float = 0.0
    """How long links were busy with it."""
    sending_j: float = 0.0
    computing_s: float = 0.0
    """How long its CPU was busy with it."""
    lost_s: float = nan
    outcome: str = "done"

    def move_on(self, started_s: float, now_s: float, busy_s: float) -> None:
        """Its server is done with it."""
        route, hop = self.route, self.hop
        if hop + 1 == len(route):
            self.started_s, self.finished_s, self.computing_s = started_s, now_s, busy_s
            self.on_end(self)
            return
        if hop == 0:
            self.sent_s = started_s
        self.sending_s += busy_s
        self.sending_j += route[hop].power_w * busy_s
        if self.outcome != "done":
            self.on_end(self)
            return
        self.hop = hop = hop + 1
        if hop + 1 == len(route):
            self.arrived_s = now_s
        route[hop].server.put(self)

    def lose(self, cause: str, now_s: float, started_s: float = nan, busy_s: float = 0.0) -> None:
        """It gets no further. Its server may have begun on it."""
        self.outcome, self.lost_s = cause, now_s
        self.move_on(started_s, nan, busy_s)
