"""Between the views' arrays and the flat vectors that outside libraries take."""

from collections.abc import Iterable
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim.arrays import Floats
from sim.control.view import Features
from sim.errors import InputError

Vector = NDArray[np.float32]
LARGEST_FEATURE = 1e6


def flat_features(features: Iterable[Features], *worlds: int) -> Vector:
    """The features end to end, as one vector or as a row for each of a number of worlds."""
    parts = [part.reshape(*worlds, -1) for of_tier in features for part in of_tier.values()]
    flat = np.minimum(np.maximum(np.concatenate(parts, axis=-1), -LARGEST_FEATURE), LARGEST_FEATURE)
    vector: Vector = flat.astype(np.float32)
    return vector


def shaped_action(action: Any, *shape: int) -> Floats:
    values = np.asarray(action, float)
    if values.size != prod(shape) or np.isnan(values).any():
        raise InputError(f"an action must be {prod(shape)} numbers from -1 to 1, but is {action!r:.80}.")
    return values.reshape(shape)
