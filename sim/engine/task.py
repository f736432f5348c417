"""A user and its tasks. A task has a local piece, an uploaded piece or both, and ends with the later."""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan

from sim.engine.battery import Battery
from sim.engine.piece import Piece
from sim.engine.server import Server
from sim.engine.uplink import Upload


@dataclass(slots=True, eq=False)
class User:
    """The processes of one user."""

    battery: Battery | None
    cpu: Server
    radio: Server | None
    """Where nothing waits, it sends each upload in that upload's own share of a channel."""


@dataclass(slots=True, eq=False)
class Task:
    slot: int
    user: int
    bits: float
    on_end: Callable[["Task"], None]
    """Called once it is done, lost or dropped."""
    nodes: tuple[int, ...] = ()
    """Those that its upload passes, from the access node to the server."""
    local: Piece | None = None
    upload: Upload | None = None
    """Each is None once it has ended."""
    outcome: str = "done"
    ended_s: float = nan
    busy_s: float = 0.0
    """The longer of the times for which servers worked on its two pieces."""
    user_j: float = 0.0
    relay_j: float = 0.0
    server_j: float = 0.0

    def piece_ends(self, piece: Piece) -> None:
        computing_j = piece.computing_s * piece.route[-1].power_w
        if isinstance(piece, Upload):
            self.upload, other = None, self.local
            self.user_j += piece.uplink_j
            self.relay_j, self.server_j = piece.sending_j - piece.uplink_j, computing_j
        else:
            self.local, other = None, self.upload
            self.user_j += computing_j
        self.busy_s = max(self.busy_s, piece.sending_s + piece.computing_s)
        if piece.outcome != "done":
            self.lose(piece.outcome)
        elif other is None:
            self.on_end(self)

    def lose(self, cause: str) -> None:
        """Stop what is left of it. Half a task is of no use."""
        self.outcome = cause
        if piece := self.upload or self.local:
            piece.route[piece.hop].server.remove(piece, cause)  # which leads back here
        else:
            self.on_end(self)

    def nodes_ahead(self) -> tuple[int, ...]:
        """The node that its upload is at or being sent to, and those after that."""
        return self.nodes[min(self.upload.hop, len(self.nodes) - 1) :] if self.upload else ()
