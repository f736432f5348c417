"""What the network of `drcom` reads. Gains enter through the SNR, which puts any radio on one scale."""

import numpy as np

from controllers.cell.network import Singles
from sim.control import CellObservation

DEVICE_FEATURES = 7


def whole_cell(seen: CellObservation) -> Singles:
    """(1, m) The paper's input: every device's gain."""
    return (8 * np.log1p(np.sqrt(seen.snr)))[None].astype(np.float32)


def each_device(seen: CellObservation) -> Singles:
    """(m, DEVICE_FEATURES) A device's own figures beside those pooled over its cell, as logarithms."""
    weight = seen.weight / (seen.weight.max() or 1.0)
    uplink, local = weight * seen.snr, weight * seen.local_bps / seen.bps_per_nat
    order = np.argsort(-uplink)
    features = np.empty((DEVICE_FEATURES, len(weight)))
    features[:3] = weight, seen.snr, local
    features[3, order] = uplink[order].cumsum()  # the devices that would upload before it, and itself
    features[4], features[5] = uplink.sum(), local.sum()
    features[6] = uplink / (local + 1e-12)
    return np.log(features.T + 1e-6).astype(np.float32)
