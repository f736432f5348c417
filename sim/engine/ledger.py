"""What is written down about each slot, and the ledger that closes slots once their work has ended."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sim.arrays import Floats, Ints
from sim.engine.fleet import FleetRecord


class Move(NamedTuple):
    """Nodes of one kind that are somewhere new."""

    kind: str
    node: Ints
    position_m: Floats


class LinkChange(NamedTuple):
    """Directed links that joined the range graph, or left it."""

    source: Ints
    target: Ints
    up: bool


class Happening(NamedTuple):
    """An event that changed something: a row of the `events` table."""

    time_s: float
    kind: str
    node: int
    peer: int


@dataclass(slots=True, eq=False)
class SlotRecord:
    """One slot's record. It is complete when the ledger has closed it."""

    slot: int
    rows: int
    """About how many rows it adds to the tables."""
    unsettled: int = 1
    """Its work that has not ended, and the slot itself until its time has passed."""
    completed_bits: float = 0.0
    """The work that ended during the slot, whichever slot it came from."""
    tiers: dict[str, Any] = field(default_factory=dict)
    """Each tier's own record, under its name."""
    fleet: FleetRecord | None = None
    moves: list[Move] = field(default_factory=list)
    link_changes: list[LinkChange] = field(default_factory=list)
    events: list[Happening] = field(default_factory=list)
    bounds: dict[str, float] = field(default_factory=dict)
    """Columns of the `slots` table that the exact solvers gave."""
    notes: dict[str, float] = field(default_factory=dict)
    """Columns of the `slots` table that controllers gave."""
    decision_s: dict[str, float] = field(default_factory=dict)
    """How long each tier's controller took, unless it was still starting up."""


class Ledger:
    """Closes each slot when its time has passed and its last piece has ended, in whatever order that is."""

    def __init__(self) -> None:
        self.open: dict[int, SlotRecord] = {}
        self.completed_bits = 0.0
        """Since the present slot began."""
        self._closed: list[int] = []

    def settle(self, slot: int, completed_bits: float = 0.0) -> None:
        """One of the things that a slot waits for has ended."""
        self.completed_bits += completed_bits
        record = self.open[slot]
        record.unsettled -= 1
        if not record.unsettled:
            self._closed.append(slot)

    @property
    def waiting(self) -> bool:
        """Whether any slot's work is under way."""
        return len(self.open) > len(self._closed)

    def take_closed(self) -> list[SlotRecord]:
        closed, self._closed = self._closed, []
        return [self.open.pop(slot) for slot in sorted(closed)]
