"""What is written down about each slot, and the ledger that closes slots once their work has ended."""

from dataclasses import dataclass, field
from operator import attrgetter
from struct import Struct
from typing import NamedTuple

from sim.arrays import Bools, Floats, Ints

LOG = Struct("6d")
"""A piece's start, end and busy time on its link, and then on its CPU. Packing is the quickest way to an array."""


class Uploads(NamedTuple):
    """What each UAV's cell delivered during a slot."""

    bits: Floats
    wait_s: Floats
    """The mean time from the end of a bit's upload to the slot's end."""


class SwarmEntry(NamedTuple):
    """A slot's tasks, a value per UAV, and their pieces, a value per piece."""

    task_bits: Floats
    backlog_bits: Floats
    reach_bits_per_s: Floats
    uploads: Uploads | None
    upload_share: Floats | None
    """The uploads' part of the task that was split."""
    doomed: int
    """How many of the last pieces belong to a UAV that was down, so that no split could save them."""
    source: Ints
    target: Ints
    bits: Floats
    link_w: Floats
    log: list[bytes]
    """A `LOG` for each piece."""
    losses: list[tuple[int, str, float]]
    """Piece, cause and time."""


class CellEntry(NamedTuple):
    """A slot's phases as they ran. The fields from `uav` on are the columns of the `devices` table."""

    wpt_share: Floats
    uncovered: int
    uav: Ints
    gain: Floats
    weight: Floats
    offloaded: Floats
    airtime_share: Floats
    uplink_start_s: Floats
    harvested_j: Floats
    bits: Floats
    uploaded_bits: Floats


class FleetEntry(NamedTuple):
    """The UAVs of a changing world. The fields are columns of the `uavs` table."""

    flight_j: Floats
    battery_j: Floats
    alive: Bools


@dataclass(slots=True, eq=False)
class Account:
    """One slot's record. It is complete when the ledger has closed it."""

    slot: int
    unsettled: int = 1
    """Its pieces that have not ended, and the slot itself until its time has passed."""
    swarm: SwarmEntry | None = None
    cells: CellEntry | None = None
    fleet: FleetEntry | None = None
    moves: list[tuple[str, Ints, Floats]] = field(default_factory=list)
    """The kind of node, the nodes, and where they now are."""
    edges: list[tuple[Ints, Ints, bool]] = field(default_factory=list)
    """Sources, targets, and whether these links joined or left the range graph."""
    events: list[tuple[float, str, int, int]] = field(default_factory=list)
    """Time, kind, node and peer."""
    notes: dict[str, float] = field(default_factory=dict)
    """Further columns of the `slots` table, which whoever drives the world may add."""


class Ledger:
    """Closes each slot when its time has passed and its last piece has ended, in whatever order that is."""

    def __init__(self) -> None:
        self.open_slots = 0
        self._closed: list[Account] = []

    def settle(self, account: Account) -> None:
        account.unsettled -= 1
        if not account.unsettled:
            self.open_slots -= 1
            self._closed.append(account)

    def take_closed(self) -> list[Account]:
        """In slot order, so that the order does not depend on which district ran first."""
        closed, self._closed = self._closed, []
        closed.sort(key=attrgetter("slot"))
        return closed
