"""From degrees on the WGS 84 ellipsoid to the scenario's flat metres."""

from functools import cache
from typing import Any

import numpy as np

from sim.arrays import Floats

Place = tuple[float, float]
"""Latitude and longitude, in degrees."""


def is_place(latitude: Any, longitude: Any) -> Any:
    """Some data sets count longitude from 0 to 360."""
    return (abs(latitude) <= 90) & (longitude >= -180) & (longitude <= 360)


def distance_m(start: Place, end: Place) -> float:
    return float(_earth().inv(start[1], start[0], end[1], end[0])[2])


def east_north_m(origin: Place, latitude: Floats, longitude: Floats) -> Floats:
    """(n, 2) The azimuthal equidistant projection: each point keeps its bearing and its distance from the origin.

    Other distances stretch by up to (d/R)²/6 at a distance d from the origin, where R is the Earth's radius.
    """
    starts = np.full((2, len(latitude)), np.array(origin)[:, None])
    bearing_deg, _, away_m = _earth().inv(starts[1], starts[0], longitude, latitude)
    bearing = np.radians(bearing_deg)
    return np.column_stack([away_m * np.sin(bearing), away_m * np.cos(bearing)])


@cache
def _earth() -> Any:
    from pyproj import Geod

    return Geod(ellps="WGS84")
