"""Where a velocity takes a UAV, and the power that keeps a rotary wing in the air (Zeng, Xu and Zhang, 2019)."""

from dataclasses import dataclass

import numpy as np

from sim.arrays import Bools, Floats


@dataclass(frozen=True)
class Rotor:
    """The airframe's constants."""

    blade_power_w: float
    induced_power_w: float
    tip_speed_m_per_s: float
    induced_speed_m_per_s: float
    drag_ratio: float
    air_kg_per_m3: float
    solidity: float
    disc_area_m2: float


def flight_power_w(speed_m_per_s: Floats, rotor: Rotor) -> Floats:
    """Blade, induced and parasite power in level flight."""
    blade = rotor.blade_power_w * (1 + 3 * (speed_m_per_s / rotor.tip_speed_m_per_s) ** 2)
    inflow = (speed_m_per_s / rotor.induced_speed_m_per_s) ** 2 / 2
    induced = rotor.induced_power_w / np.sqrt(np.hypot(1, inflow) + inflow)  # = Pᵢ √(√(1 + z²) − z)
    drag = rotor.drag_ratio * rotor.air_kg_per_m3 * rotor.solidity * rotor.disc_area_m2 / 2
    power: Floats = blade + induced + drag * speed_m_per_s**3
    return power


@dataclass(frozen=True, eq=False)
class Flight:
    """The limits within which a controller flies n UAVs. Positions and velocities may have leading batch axes."""

    slot_s: float
    max_speed_m_per_s: Floats
    """(n)"""
    home_m: Floats
    """(n, 3) Where each starts."""
    low_m: Floats
    """(n, 3) One corner of the box that each stays in."""
    high_m: Floats
    """(n, 3) The opposite corner."""
    min_separation_m: float
    return_home: bool

    def within_speed(self, velocity: Floats) -> Floats:
        """(n, 3) The same directions, at no more than the top speeds."""
        excess = np.linalg.norm(velocity, axis=-1) / self.max_speed_m_per_s
        allowed: Floats = velocity / np.maximum(excess, 1.0)[..., None]
        return allowed

    def towards(self, from_m: Floats, to_m: Floats) -> Floats:
        """(n, 3) The velocities that end a slot as near to `to_m` as the limits allow. It may be (x, y) alone."""
        if np.shape(to_m)[-1] == 2:
            level_m = from_m.copy()
            level_m[..., :2] = to_m
            to_m = level_m
        return self.within_speed((np.clip(to_m, self.low_m, self.high_m) - from_m) / self.slot_s)

    def after_slot_m(self, from_m: Floats, velocity: Floats, later_slots: int) -> Floats:
        """(n, 3) Where the velocities lead. A UAV heads home instead if the later slots could not take it there."""
        to_m: Floats = np.clip(from_m + velocity * self.slot_s, self.low_m, self.high_m)
        if not self.return_home:
            return to_m
        reach_m = self.max_speed_m_per_s * self.slot_s * (max(later_slots, 0) + 1e-9)
        stranded = np.linalg.norm(to_m - self.home_m, axis=-1, keepdims=True) > reach_m[:, None]
        return np.where(stranded, from_m + self.towards(from_m, self.home_m) * self.slot_s, to_m)

    def too_close(self, position_m: Floats) -> Bools:
        """Whether any two of some UAVs, (..., k, 3), are nearer than the least separation."""
        if not self.min_separation_m:
            return np.zeros(position_m.shape[:-2], bool)
        first, second = np.triu_indices(position_m.shape[-2], 1)
        apart_m = np.linalg.norm(position_m[..., first, :] - position_m[..., second, :], axis=-1)
        return np.asarray((apart_m < self.min_separation_m * (1 - 1e-9)).any(axis=-1))
