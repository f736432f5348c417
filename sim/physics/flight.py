"""The power that keeps a rotary-wing UAV in the air (Zeng, Xu and Zhang, 2019)."""

from dataclasses import dataclass

import numpy as np

from sim.arrays import Floats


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
