"""A node's uplink channel, where uploads wait for their turn."""

from collections import deque
from dataclasses import dataclass
from math import log, log1p

from sim.arrays import Floats
from sim.engine.battery import Battery
from sim.engine.clock import Clock, Process
from sim.engine.piece import Piece
from sim.engine.server import Server
from sim.scenario.user_radio import Radio


@dataclass(slots=True, eq=False)
class Upload(Piece):
    """The offloaded part of a task. Its first hop is the uplink, which its user pays for."""

    user: int = 0
    battery: Battery | None = None
    uplink_j: float = 0.0
    """Of `sending_j`."""

    def move_on(self, started_s: float, now_s: float, busy_s: float) -> None:
        if self.hop == 0:
            self.uplink_j = self.route[0].power_w * busy_s
        Piece.move_on(self, started_s, now_s, busy_s)


class Uplink(Server):
    """One upload at a time, in the order of arrival, at a rate that follows the gain from slot to slot."""

    def __init__(self, clock: Clock, radio: Radio, node: int) -> None:
        self.pieces: deque[Upload] = deque()
        self._node, self._bps_per_nat, self._noise_w = node, radio.bandwidth_hz / log(2), radio.noise_w
        self._started_s = self._ends_s = self._bps = 0.0
        """Of the upload that is under way."""
        self._waiting_s = 0.0
        """What the others would take, each at the rate of the slot that decided it."""
        super().__init__(clock, None)

    def follow(self, gain: Floats) -> None:
        """Take a slot's (users, n) gains. Out of range, the upload under way keeps its rate and the rest are lost."""
        self._gain = gain
        if not self.pieces:
            return
        if len(self.pieces) > 1 and not gain[:, self._node].all():
            for piece in list(self.pieces)[1:]:
                if not gain.item(piece.user, self._node):
                    self.remove(piece, "out_of_range")
        if (bps := self._rate_bps(self.pieces[0])) and bps != self._bps:
            self._alarm = self._alarm.cancelled()
            self._send(max(0.0, self._ends_s - self._clock._now) * self._bps, bps)

    def put(self, piece: Piece) -> None:
        assert isinstance(piece, Upload)
        self.pieces.append(piece)
        self._waiting_s += piece.bits * piece.route[0].s_per_bit
        if len(self.pieces) == 1:
            self._start()

    def remaining_bits(self) -> float:
        under_way = (self._ends_s - self._clock._now) * self._bps if self.pieces else 0.0
        return under_way + sum(piece.bits for piece in list(self.pieces)[1:])

    def abort(self, cause: str) -> None:
        while self.pieces:
            self.remove(self.pieces[-1], cause)

    def remaining_s(self) -> float:
        return max(0.0, self._ends_s - self._clock._now + self._waiting_s) if self.pieces else 0.0

    def remove(self, piece: Piece, cause: str) -> None:
        assert isinstance(piece, Upload)
        now_s, started_s = self._clock._now, self._started_s
        if piece is self.pieces[0]:
            self._alarm = self._alarm.cancelled()
            self._next().lose(cause, now_s, started_s, max(0.0, now_s - started_s))
        else:
            self.pieces.remove(piece)
            self._waiting_s -= piece.bits * piece.route[0].s_per_bit
            piece.lose(cause, now_s)

    def _serve(self) -> Process:
        while True:
            yield self._alarm
            self._alarm.callbacks = []
            now_s, started_s = self._clock._now, self._started_s
            self._next().move_on(started_s, now_s, now_s - started_s)

    def _next(self) -> Upload:
        """Turn to the next upload, and return the one that was under way."""
        piece = self.pieces.popleft()
        if piece.battery:
            piece.battery.draw(-piece.route[0].power_w)
        if self.pieces:
            self._start()
        else:
            self._waiting_s = 0.0
        return piece

    def _start(self) -> None:
        piece = self.pieces[0]
        self._started_s = self._clock._now
        self._waiting_s -= piece.bits * piece.route[0].s_per_bit
        self._send(piece.bits, self._rate_bps(piece))
        if piece.battery:
            piece.battery.draw(piece.route[0].power_w)

    def _send(self, bits: float, bps: float) -> None:
        self._bps, self._ends_s = bps, self._clock._now + bits / bps
        self._clock.set(self._alarm, self._ends_s)

    def _rate_bps(self, piece: Upload) -> float:
        """`physics.users.uplink_bps` for one upload, where NumPy would take longer than the rest of its way."""
        snr = piece.route[0].power_w * self._gain.item(piece.user, self._node) / self._noise_w
        return self._bps_per_nat * log1p(snr)
