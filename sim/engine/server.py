"""The one kind of process behind links and CPUs, in its three disciplines.

These lines run for every piece, so they read the clock's `_now` and spare the call of its property.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sized
from heapq import heapify, heappop, heappush
from itertools import count
from math import nan

from sim.engine.battery import Battery
from sim.engine.clock import Alarm, Clock, Process
from sim.engine.piece import Piece


class Server(ABC):
    """Serves the pieces that it is given, and sends each on along its route. A battery may pay for that."""

    __slots__ = ("_alarm", "_battery", "_clock", "_power_w", "bits", "pieces")
    pieces: Sized

    def __init__(self, clock: Clock, battery: Battery | None) -> None:
        self.bits = 0.0
        """The whole size of the pieces that are here."""
        self._clock, self._alarm = clock, Alarm(clock)
        self._battery, self._power_w = battery, 0.0
        clock.process(self._serve())

    @abstractmethod
    def put(self, piece: Piece) -> None:
        """Take a piece."""

    @abstractmethod
    def remaining_bits(self) -> float:
        """What is left to do."""

    @abstractmethod
    def remaining_s(self) -> float:
        """How long the server would work on that."""

    @abstractmethod
    def remove(self, piece: Piece, cause: str) -> None:
        """Lose one piece, and go on with the others."""

    @abstractmethod
    def abort(self, cause: str) -> None:
        """Stop at once, and lose every piece."""

    def turn_away(self, cause: str) -> None:  # noqa: B027
        """Lose the pieces that have not started."""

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


class FifoServer(Server):
    """One piece at a time, in the order of arrival."""

    # Slots keep it small: a large swarm has more links than the processor's cache has room for.
    __slots__ = ("_idle_s", "_s_per_bit", "_started_s")

    def __init__(self, clock: Clock, battery: Battery | None) -> None:
        self.pieces: deque[Piece] = deque()
        self._started_s = self._s_per_bit = 0.0
        self._idle_s = 0.0
        """When it will have finished the pieces that are here."""
        super().__init__(clock, battery)

    def put(self, piece: Piece) -> None:
        if not self.pieces:
            self._start(piece)
            self._idle_s = self._started_s
        self.pieces.append(piece)
        self.bits += piece.bits
        self._idle_s += piece.bits * piece.route[piece.hop].s_per_bit

    def remaining_bits(self) -> float:
        if not self.pieces:
            return 0.0
        return max(0.0, self.bits - (self._clock._now - self._started_s) / self._s_per_bit)

    def remaining_s(self) -> float:
        return max(0.0, self._idle_s - self._clock._now) if self.pieces else 0.0

    def remove(self, piece: Piece, cause: str) -> None:
        now_s, started_s, busy_s = self._clock._now, nan, 0.0
        if piece is self.pieces[0]:
            started_s, busy_s = self._started_s, max(0.0, now_s - self._started_s)
            self._alarm = self._alarm.cancelled()
            self.pieces.popleft()
            if self.pieces:
                self._start(self.pieces[0])
            else:
                self._draw(0.0)
        else:
            self.pieces.remove(piece)
        self.bits = self.bits - piece.bits if self.pieces else 0.0
        self._idle_s -= _work_s(piece) - busy_s
        piece.lose(cause, now_s, started_s, busy_s)

    def abort(self, cause: str) -> None:
        self.turn_away(cause)
        if self.pieces:
            self.remove(self.pieces[0], cause)

    def turn_away(self, cause: str) -> None:
        while len(self.pieces) > 1:
            piece = self.pieces.pop()
            self.bits -= piece.bits
            self._idle_s -= _work_s(piece)
            piece.lose(cause, self._clock._now)

    def _start(self, piece: Piece) -> None:
        hop = piece.route[piece.hop]
        self._started_s, self._s_per_bit = self._clock._now, hop.s_per_bit
        self._clock.set(self._alarm, self._started_s + piece.bits * hop.s_per_bit)
        if self._battery:
            self._draw(hop.power_w)

    def _serve(self) -> Process:
        clock, pieces = self._clock, self.pieces
        while True:
            yield self._alarm
            self._alarm.callbacks = []
            piece = pieces.popleft()
            started_s, busy_s = self._started_s, piece.bits * self._s_per_bit
            if pieces:
                self.bits -= piece.bits
                self._start(pieces[0])
            else:
                self.bits = 0.0
                if self._battery:
                    self._draw(0.0)
            piece.move_on(started_s, clock._now, busy_s)


class InfiniteServer(Server):
    """Every piece at once, each at full speed: the swarm paper's assumption.

    All pieces gain service at one rate, so each ends when `_served_s` reaches a mark set on its arrival.
    """

    def __init__(self, clock: Clock, battery: Battery | None) -> None:
        self.pieces: list[tuple[float, int, float, Piece]] = []
        """A heap of mark, number of arrival, start and piece."""
        self._arrivals, self._since_s = count(), 0.0
        self._reset()
        super().__init__(clock, battery)

    def put(self, piece: Piece) -> None:
        self._catch_up()
        if self.pieces:
            self._alarm = self._alarm.cancelled()
        mark_s = self._served_s + _work_s(piece)
        heappush(self.pieces, (mark_s, next(self._arrivals), self._since_s, piece))
        self._count(piece, mark_s, 1)

    def remaining_bits(self) -> float:
        self._catch_up()
        return max(0.0, self._mark_bits - self._served_s * self._bits_per_s)

    def remaining_s(self) -> float:
        self._catch_up()
        return max(0.0, self._marks_s - self._served_s * len(self.pieces))

    def remove(self, piece: Piece, cause: str) -> None:
        self._catch_up()
        mark_s, _, started_s, _ = self.pieces.pop([entry[-1] for entry in self.pieces].index(piece))
        heapify(self.pieces)
        busy_s, self._alarm = max(0.0, _work_s(piece) - (mark_s - self._served_s)), self._alarm.cancelled()
        self._count(piece, mark_s, -1)
        piece.lose(cause, self._since_s, started_s, busy_s)

    def abort(self, cause: str) -> None:
        self._catch_up()
        for mark_s, _, started_s, piece in self.pieces:
            piece.lose(cause, self._since_s, started_s, max(0.0, _work_s(piece) - (mark_s - self._served_s)))
        self.pieces, self._alarm = [], self._alarm.cancelled()
        self._reset()
        self._draw(0.0)

    def _slowdown(self) -> int:
        return 1

    def _serve(self) -> Process:
        while True:
            yield self._alarm
            self._alarm.callbacks = []
            mark_s, _, started_s, piece = heappop(self.pieces)
            self._served_s, self._since_s = mark_s, self._clock._now
            self._count(piece, mark_s, -1)
            piece.move_on(started_s, self._since_s, _work_s(piece))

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
        hop = piece.route[piece.hop]
        self.bits += sign * piece.bits
        self._bits_per_s += sign / hop.s_per_bit
        self._marks_s += sign * mark_s
        self._mark_bits += sign * mark_s / hop.s_per_bit
        self._full_power_w += sign * hop.power_w
        slowdown = self._slowdown()
        self._clock.set(self._alarm, self._since_s + max(0.0, self.pieces[0][0] - self._served_s) * slowdown)
        self._draw(self._full_power_w / slowdown)

    def _reset(self) -> None:
        self.bits = self._served_s = self._bits_per_s = self._marks_s = self._mark_bits = (
            self._full_power_w
        ) = 0.0


class SharedServer(InfiniteServer):
    """Processor sharing: every piece at once, with equal parts of the speed."""

    def _slowdown(self) -> int:
        return len(self.pieces)


def _work_s(piece: Piece) -> float:
    return piece.bits * piece.route[piece.hop].s_per_bit
