"""A user's own models, whose answers are checked as a controller's decisions are."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from sim.arrays import Floats, Ints, sealed
from sim.errors import InputError, RunError, users_code
from sim.physics.arrivals import ArrivalModel
from sim.physics.channel import ChannelModel, Geometry
from sim.physics.mobility import MobilityModel
from sim.physics.model import Model


@dataclass(frozen=True, eq=False)
class _Checked:
    key: str
    own: Any
    meaning: ClassVar[str]
    """What its answers are, for a message."""

    def _answer(
        self, ask: Callable[[], Any], when: str, shape: tuple[int, ...], low: float, high: float
    ) -> Floats:
        place = f"{type(self.own).__name__}, the model of {self.key}, {when}:"
        with users_code(place):
            answer = ask()
        try:
            values = np.asarray(answer).astype(float, casting="same_kind")
        except (TypeError, ValueError, RuntimeError):
            raise RunError(
                f"{place} it gave {answer!r:.60}, but must give numbers in the shape {shape}."
            ) from None
        if values.shape != shape:
            raise RunError(f"{place} it gave the shape {values.shape}, but must give {shape}.")
        if not (valid := (values >= low) & (values <= high)).all():
            raise RunError(
                f"{place} it gave {values[~valid][0]:g}, but must give {self.meaning} from {low:g} to {high:g}."
            )
        return values


class _CheckedChannel(_Checked, ChannelModel):
    meaning = "power ratios, not dB,"

    def gain(self, geometry: Geometry, slot: int, rng: np.random.Generator) -> Floats:
        shown = Geometry(*(sealed(getattr(geometry, field.name)) for field in fields(geometry)))
        shape = geometry.distance_m.shape
        return self._answer(lambda: self.own.gain(shown, slot, rng), f"slot {slot}", shape, 0, 1)


class _CheckedArrivals(_Checked, ArrivalModel):
    meaning = "bits"

    def task_bits(self, slots: Ints, count: int, rng: np.random.Generator) -> Floats:
        when, shape = f"slot {slots[0]}", (len(slots), count)
        return self._answer(lambda: self.own.task_bits(sealed(slots), count, rng), when, shape, 0, 1e12)


class _CheckedMobility(_Checked, MobilityModel):
    meaning = "metres"

    def position_m(self, start_m: Floats, time_s: float, rng: np.random.Generator) -> Floats:
        when = f"at {time_s:g} s"
        return self._answer(
            lambda: self.own.position_m(sealed(start_m), time_s, rng), when, start_m.shape, -1e8, 1e8
        )


_CHECKED: dict[type, type] = {
    ChannelModel: _CheckedChannel,
    ArrivalModel: _CheckedArrivals,
    MobilityModel: _CheckedMobility,
}


def checked(key: str, kind: type, own: Model) -> Any:
    """`own` as the model of `key`, which needs one of this kind."""
    if not isinstance(own, kind):
        base = f"{kind.__module__}.{kind.__name__}"
        raise InputError(f"{type(own).__name__} is given for {key}, but is not a subclass of {base}.")
    return _CHECKED[kind](key, own)
