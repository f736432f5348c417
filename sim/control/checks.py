"""The checks that every decision passes before the world acts on it."""

from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Floats, Ints
from sim.control.messages import CellDecision, CellObservation, SwarmObservation
from sim.errors import RunError

SUM_TOLERANCE = 1e-6
"""Wide enough for shares in single precision. Shares within it are scaled to fit exactly."""


class DecisionError(RunError):
    """A decision that cannot be carried out."""

    def __init__(self, tier: str, message: str) -> None:
        super().__init__(tier, message)
        self.tier, self.message = tier, message

    def __str__(self) -> str:
        return self.message


class Shares(NamedTuple):
    """The entries of a split that are not zero, row by row."""

    source: Ints
    target: Ints
    share: Floats


def checked_split(split: Any, seen: SwarmObservation) -> Shares:
    count = len(seen.task_bits)
    flat = _numbers(split, (count, count), "the split", seen).ravel()
    (entries,) = (flat != 0).nonzero()
    source, target = np.divmod(entries, count)
    share, allowed = flat[entries], seen.in_range.ravel()[entries]
    total = np.bincount(source, share, count)
    whole = abs(total - 1) <= SUM_TOLERANCE
    if whole.all() and (allowed & (share > 0)).all():
        return Shares(source, target, share / total[source])

    for wrong, fault in (
        (~np.isfinite(share), "is not a finite number"),
        (share < 0, "is negative"),
        (~allowed, "goes out of range. Give shares only where seen.in_range is true"),
    ):
        for at in np.flatnonzero(wrong)[:1]:
            raise _fault(seen, f"UAV {source[at]}'s share of {share[at]:g} for UAV {target[at]} {fault}.")
    uav = whole.argmin()
    raise _fault(seen, f"UAV {uav}'s shares sum to {total[uav]:.9g}, but each row must sum to 1.")


def checked_cell(decision: Any, seen: CellObservation) -> CellDecision:
    """The decision in full: offloaded shares alone get the best time shares."""
    if not isinstance(decision, CellDecision):
        from sim.optimum.shares import best_time_shares  # numba is slow to import

        offloaded = _device_shares(decision, "offloaded share", seen)
        return CellDecision(offloaded, *best_time_shares(seen, offloaded)[:2])

    offloaded = _device_shares(decision.offloaded, "offloaded share", seen)
    airtime = _device_shares(decision.airtime_share, "airtime share", seen)
    wpt = float(_numbers(decision.wpt_share, (), "the WPT share", seen))
    if not 0 <= wpt <= 1:
        raise _fault(seen, f"the WPT share is {wpt:g}, but must be from 0 to 1.")
    total = wpt + airtime.sum()
    if total > 1 + SUM_TOLERANCE:
        raise _fault(seen, f"the WPT and airtime shares sum to {total:.9g}, but must sum to at most 1.")
    return CellDecision(offloaded, wpt / max(total, 1.0), airtime / max(total, 1.0))


def _device_shares(value: Any, name: str, seen: CellObservation) -> Floats:
    shares = _numbers(value, seen.device.shape, f"the array of {name}s", seen)
    valid = (shares >= 0) & (shares <= 1)
    if not valid.all():
        at = valid.argmin()
        raise _fault(seen, f"device {seen.device[at]}'s {name} is {shares[at]:g}, but must be from 0 to 1.")
    return shares


def _numbers(
    value: Any, shape: tuple[int, ...], name: str, seen: SwarmObservation | CellObservation
) -> Floats:
    try:
        array = np.asarray(value).astype(float, casting="same_kind", copy=False)
    except (TypeError, ValueError, RuntimeError):
        remedy = " Detach the tensor." if getattr(value, "requires_grad", False) else ""
        fault = f"{name} is {value!r:.60}, but must be real numbers in the shape {shape}.{remedy}"
        raise _fault(seen, fault) from None
    if array.shape != shape:
        raise _fault(seen, f"{name} has the shape {array.shape}, but must have {shape}.")
    return array


def _fault(seen: SwarmObservation | CellObservation, message: str) -> DecisionError:
    if isinstance(seen, CellObservation):
        return DecisionError("cell", f"slot {seen.slot}, the cell of UAV {seen.uav}: {message}")
    return DecisionError("swarm", f"slot {seen.slot}: {message}")
