"""What the network of `drcom` reads. Gains enter as logarithms of the SNR, which keeps any radio in range."""

import numpy as np
from numpy.typing import NDArray

from sim.control import CellObservation

Singles = NDArray[np.float32]

DEVICE_FEATURES = 7
INPUT_SCALE = 24
"""Large inputs let the paper's small learning rate reach sharp decisions sooner."""


def whole_cell(seen: CellObservation) -> Singles:
    """(m, 1) The paper's input: every device's gain."""
    return (INPUT_SCALE * np.log1p(seen.snr))[:, None].astype(np.float32)


def each_device(seen: CellObservation) -> Singles:
    """(DEVICE_FEATURES, m) A device's own figures beside those pooled over its cell, as logarithms."""
    weight = seen.weight / (seen.weight.max() or 1.0)
    uplink, local = weight * seen.snr, weight * seen.local_bps / seen.bps_per_nat
    order = np.argsort(-uplink)
    features = np.empty((DEVICE_FEATURES, len(weight)))
    features[:3] = weight, seen.snr, local
    features[3, order] = uplink[order].cumsum()  # the devices that would upload before it, and itself
    features[4], features[5] = uplink.sum(), local.sum()
    features[6] = uplink / (local + 1e-12)
    return np.log(features + 1e-6).astype(np.float32)
