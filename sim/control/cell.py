"""The cell tier's contract: which wireless-powered devices upload. What a controller is shown is read-only."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from sim.arrays import Floats, Ints
from sim.control.controller import Controller
from sim.control.decisions import SUM_TOLERANCE, DecisionError, numbers
from sim.physics.cell import Cell


@dataclass(frozen=True, eq=False)
class CellObservation(Cell):
    """One UAV's cell at the start of a slot. It has m ≥ 1 devices, and m may change from slot to slot."""

    slot: int
    uav: int
    device: Ints
    """(m) The members' ids, ascending: the order in which they upload."""
    gain: Floats
    """(m) The channel's power gain in this slot, fading included."""


class CellDecision(NamedTuple):
    """A cell's decision in full. The WPT share and the airtime shares sum to at most 1."""

    offloaded: Floats
    """(m) The share of its harvest that each device spends on uploading, from 0 to 1."""
    wpt_share: float
    airtime_share: Floats
    """(m)"""


class CellOutcome(NamedTuple):
    """What the cells of n UAVs computed and uploaded in one slot."""

    slot: int
    rate_bps: Floats
    """(n) Each UAV's cell's weighted rate."""


class CellController(Controller):
    """Decides which devices upload. One controller serves every cell, and is asked once for each in a slot."""

    tier = "cell"

    @abstractmethod
    def decide(self, seen: CellObservation) -> Floats | CellDecision:
        """(m) Each device's offloaded share, which then gets the best time shares; or a decision in full."""


def checked_cell(decision: Any, seen: CellObservation) -> CellDecision:
    """The decision in full: offloaded shares alone get the best time shares."""
    try:
        if isinstance(decision, CellDecision):
            return _checked_in_full(decision, seen)
        offloaded = _device_shares(decision, "offloaded share", seen)
    except DecisionError as error:
        raise DecisionError(f"in the cell of UAV {seen.uav}, {error}") from None
    from sim.optimum.shares import best_time_shares  # numba is slow to import

    return CellDecision(offloaded, *best_time_shares(seen, offloaded)[:2])


def _checked_in_full(decision: CellDecision, seen: CellObservation) -> CellDecision:
    offloaded = _device_shares(decision.offloaded, "offloaded share", seen)
    airtime = _device_shares(decision.airtime_share, "airtime share", seen)
    wpt = float(numbers(decision.wpt_share, (), "the WPT share"))
    if not 0 <= wpt <= 1:
        raise DecisionError(f"the WPT share is {wpt:g}, but must be from 0 to 1.")
    total = wpt + airtime.sum()
    if total > 1 + SUM_TOLERANCE:
        raise DecisionError(f"the WPT and airtime shares sum to {total:.9g}, but must sum to at most 1.")
    return CellDecision(offloaded, wpt / max(total, 1.0), airtime / max(total, 1.0))


def _device_shares(value: Any, name: str, seen: CellObservation) -> Floats:
    shares = numbers(value, seen.device.shape, f"the array of {name}s")
    valid = (shares >= 0) & (shares <= 1)
    if not valid.all():
        at = valid.argmin()
        raise DecisionError(f"device {seen.device[at]}'s {name} is {shares[at]:g}, but must be from 0 to 1.")
    return shares.copy()  # a controller may write its next decision into the same array
