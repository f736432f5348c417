"""Means over seeds, with Student's t intervals."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A mean and the half-width of its interval."""

    mean: float
    ci: float

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.mean, f"{name}_ci": self.ci}


def estimate(by_seed: ArrayLike) -> Estimate:
    """One seed gives no interval. An undefined seed gives no mean: the rest would be a biased sample."""
    sample = np.asarray(by_seed, dtype=float)
    if sample.size == 0 or not np.isfinite(sample).all():
        return Estimate(math.nan, math.nan)
    if sample.size == 1:
        return Estimate(float(sample[0]), math.nan)
    quantile = stdtrit(sample.size - 1, (1 + CONFIDENCE) / 2)
    # Measured from one of its values, a constant sample has a spread of exactly zero.
    spread = (sample - sample[0]).std(ddof=1)
    return Estimate(float(sample.mean()), float(quantile * spread / math.sqrt(sample.size)))
