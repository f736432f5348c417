"""An upper bound on a cell's rate while some modes are still open. Letters are those of `time_price`.

At a price ν, uploading is worth c·x to a device, net of its airtime, with c = W·g/(1 + s). So no modes
beat the maximum over x of ν(1 − x) + Σ max(a·x^(1/3), c·x). Whatever x is, the uploaders in that sum are
a prefix of the devices sorted by c/a, and each prefix has its best x in closed form.
"""

from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Ints
from sim.optimum.compiled import kernel
from sim.optimum.ordering import reorder
from sim.optimum.time_price import ScaledDevices, rate_ceiling, uplink_worth

OPEN = -1.0
"""The mode of a device that is not yet fixed to 0 or 1."""


class Tangent(NamedTuple):
    """The bound at one price, and its slope there. The bound is convex in the price."""

    price: float
    bound: float
    slope: float


@kernel
def bound_at(devices: ScaledDevices, fixed: Floats, price: float, order: Ints, modes: Floats) -> Tangent:
    """Bound all modes that agree with `fixed`, and write those that reach the bound to `modes`.

    `order` is left sorted by c/a, which makes the next call's sort cheap.
    """
    count = len(fixed)
    chosen, worth, key = np.empty(len(devices.group_weight)), np.empty(count), np.empty(count)
    uplink_worth(devices, price, chosen, worth)
    uplink = local = 0.0
    for i in range(count):
        key[i] = worth[i] / max(devices.local[i], 1e-300)
        if fixed[i] == 1:
            uplink += worth[i]
        elif fixed[i] == 0:
            local += devices.local[i]
    reorder(order, key)

    local_from = np.empty(count + 1)  # summed from the back, since subtracting would cancel
    local_from[count] = local
    for position in range(count - 1, -1, -1):
        i = order[position]
        local_from[position] = local_from[position + 1] + (devices.local[i] if fixed[i] == OPEN else 0.0)

    bound, wpt, length = -1.0, 1.0, 0
    for position in range(count + 1):
        if position > 0:
            if fixed[order[position - 1]] != OPEN:
                continue
            uplink += worth[order[position - 1]]
        ceiling, its_wpt = rate_ceiling(price, local_from[position], uplink)
        if ceiling > bound:
            bound, wpt, length = ceiling, its_wpt, position

    spare_time = 1 - wpt
    for position in range(count):
        i = order[position]
        modes[i] = fixed[i] if fixed[i] != OPEN else (1.0 if position < length else 0.0)
        spare_time -= modes[i] * wpt * devices.snr[i] / chosen[devices.group[i]]
    return Tangent(price, bound, spare_time)
