"""The one kind of process behind links, CPUs and a cell's channel, in its two disciplines.

These lines run for every piece, so they read the clock's `_now` and spare the call of its property.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sized
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from math import nan

from sim.engine.battery import Battery
from sim.engine.clock import Alarm, Clock, Process
from sim.engine.ledger import Account


@dataclass(slots=True, eq=False)
class Piece:
    """Work on its way through servers. Its pace and power are those of the server that it is at."""

    account: Account
    index: int
    bits: float
    s_per_bit: float
    power_w: float
    log: tuple[float, ...] = ()
    """Each server adds when it started, when it ended and how long it was busy; NaN for a time not reached."""


class Server(ABC):
    """Serves the pieces that it is given, and hands each to `done`. It draws their power from a battery."""

    __slots__ = ("_alarm", "_battery", "_clock", "_done", "_power_w", "bits", "pieces")
    pieces: Sized

    def __init__(self, clock: Clock, battery: Battery | None, done: Callable[[Piece], None]) -> None:
        self.bits = 0.0
        """The whole size of the pieces that are here."""
        self._clock, self._alarm, self._done = clock, Alarm(clock), done
        self._battery, self._power_w = battery, 0.0
        clock.process(self._serve())

    @abstractmethod
    def put(self, piece: Piece) -> None:
        """Take a piece."""

    @abstractmethod
    def remaining_bits(self) -> float:
        """What is left to do."""

    @abstractmethod
    def abort(self) -> list[Piece]:
        """Stop at once, and give up every piece."""

    def turn_away(self) -> list[Piece]:
        """Give up the pieces that have not started."""
        return []

    def close(self) -> None:
        """End an idle server's process. The two refer to each other, and would wait for the garbage collector."""
        self._alarm.callbacks = []

    @abstractmethod
    def _serve(self) -> Process:
        """Wake when a piece is finished."""

    def _draw(self, power_w: float) -> None:
        if self._battery and power_w != self._power_w:
            self._battery.draw(power_w - self._power_w)
            self._power_w = power_w


class Queue(Server):
    """One piece at a time, in the order of arrival."""

    __slots__ = ("_started_s",)  # a large swarm has more links than the processor's cache has room for

    def __init__(self, clock: Clock, battery: Battery | None, done: Callable[[Piece], None]) -> None:
        self.pieces: deque[Piece] = deque()
        self._started_s = 0.0
        super().__init__(clock, battery, done)

    def put(self, piece: Piece) -> None:
        if not self.pieces:
            self._start(piece)
        self.pieces.append(piece)
        self.bits += piece.bits

    def remaining_bits(self) -> float:
        if not self.pieces:
            return 0.0
        return max(0.0, self.bits - (self._clock._now - self._started_s) / self.pieces[0].s_per_bit)

    def abort(self) -> list[Piece]:
        if not self.pieces:
            return []
        waiting, first = self.turn_away(), self.pieces.pop()
        first.log += (self._started_s, nan, max(0.0, self._clock._now - self._started_s))
        self._alarm, self.bits = self._alarm.cancelled(), 0.0
        self._draw(0.0)
        return [first, *waiting]

    def turn_away(self) -> list[Piece]:
        waiting = [self.pieces.pop() for _ in range(len(self.pieces) - 1)]
        for piece in waiting:
            piece.log += (nan, nan, 0.0)
            self.bits -= piece.bits
        return waiting

    def _start(self, piece: Piece) -> None:
        self._started_s = now = self._clock._now
        self._clock.set(self._alarm, now + piece.bits * piece.s_per_bit)
        if self._battery:
            self._draw(piece.power_w)

    def _serve(self) -> Process:
        clock, pieces, done = self._clock, self.pieces, self._done
        while True:
            yield self._alarm
            self._alarm.callbacks = []
            piece = pieces.popleft()
            piece.log += (self._started_s, clock._now, piece.bits * piece.s_per_bit)
            if pieces:
                self.bits -= piece.bits
                self._start(pieces[0])
            else:
                self.bits = 0.0
                if self._battery:
                    self._draw(0.0)
            done(piece)


class Pool(Server):
    """Every piece at once, each at full speed: the swarm paper's assumption.

    All pieces gain service at one rate, so each ends when `_served_s` reaches a mark set on its arrival.
    """

    def __init__(self, clock: Clock, battery: Battery | None, done: Callable[[Piece], None]) -> None:
        self.pieces: list[tuple[float, int, float, Piece]] = []
        """A heap of mark, number of arrival, start and piece."""
        self._arrivals, self._since_s = count(), 0.0
        self._reset()
        super().__init__(clock, battery, done)

    def put(self, piece: Piece) -> None:
        self._catch_up()
        if self.pieces:
            self._alarm = self._alarm.cancelled()
        mark_s = self._served_s + piece.bits * piece.s_per_bit
        heappush(self.pieces, (mark_s, next(self._arrivals), self._since_s, piece))
        self._count(piece, mark_s, 1)

    def remaining_bits(self) -> float:
        self._catch_up()
        return max(0.0, self._mark_bits - self._served_s * self._bits_per_s)

    def abort(self) -> list[Piece]:
        self._catch_up()
        for mark_s, _, started_s, piece in self.pieces:
            piece.log += (started_s, nan, max(0.0, piece.bits * piece.s_per_bit - (mark_s - self._served_s)))
        lost, self.pieces = [piece for *_, piece in self.pieces], []
        self._alarm = self._alarm.cancelled()
        self._reset()
        self._draw(0.0)
        return lost

    def _slowdown(self) -> int:
        return 1

    def _serve(self) -> Process:
        while True:
            yield self._alarm
            self._alarm.callbacks = []
            mark_s, _, started_s, piece = heappop(self.pieces)
            self._served_s, self._since_s = mark_s, self._clock._now
            piece.log += (started_s, self._since_s, piece.bits * piece.s_per_bit)
            self._count(piece, mark_s, -1)
            self._done(piece)

    def _catch_up(self) -> None:
        if self.pieces:
            self._served_s += (self._clock._now - self._since_s) / self._slowdown()
        self._since_s = self._clock._now

    def _count(self, piece: Piece, mark_s: float, sign: int) -> None:
        """Bring the totals, the alarm and the power up to date with a piece that came or went."""
        if not self.pieces:
            self._reset()
            self._draw(0.0)
            return
        self.bits += sign * piece.bits
        self._bits_per_s += sign / piece.s_per_bit
        self._mark_bits += sign * mark_s / piece.s_per_bit
        self._full_power_w += sign * piece.power_w
        slowdown = self._slowdown()
        self._clock.set(self._alarm, self._since_s + max(0.0, self.pieces[0][0] - self._served_s) * slowdown)
        self._draw(self._full_power_w / slowdown)

    def _reset(self) -> None:
        self.bits = self._served_s = self._bits_per_s = self._mark_bits = self._full_power_w = 0.0


class SharedPool(Pool):
    """Processor sharing: every piece at once, with equal parts of the speed."""

    def _slowdown(self) -> int:
        return len(self.pieces)
