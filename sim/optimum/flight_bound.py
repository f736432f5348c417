"""A proven bound on the cost of one UAV's flight over users, where nothing waits. docs/flight.md gives the proof.

The area is cut into squares. Each gets a cost that no point in it beats, and each move between squares one that no
move between their points beats. The cheapest path through the squares then costs no more than any flight.
"""

from dataclasses import replace

import numpy as np

from sim.arrays import Floats
from sim.optimum.grid_path import after_move, shifts_within
from sim.physics.air_to_ground import AlHourani, PowerLaw
from sim.physics.flight import flight_power_w
from sim.scenario import Scenario
from sim.scenario.user_slots import UserSlot, offloading
from sim.scenario.user_tasks import NewTasks

SQUARES = 150
"""About this many lie along the area's longer side."""
FAR_MOVE = 10
"""A UAV that can cross more squares than this in a slot is allowed to reach any."""
RUNG, LAYERS, SPEEDS = 0.015, 24, 400
"""How finely ground distances, altitudes and speeds are cut."""


def has_flight_bound(scenario: Scenario) -> bool:
    users, uavs = scenario.users, scenario.uavs
    if not (users and scenario.flight and uavs.count == 1 and scenario.queueing == "none"):
        return False
    # A task that is lost may cost less than one that is served, and relays depend on where the UAV is.
    loses = (
        scenario.events or scenario.random_events or uavs.battery_j is not None or users.battery_j is not None
    )
    relays = scenario.links and scenario.stations.count
    return not (loses or relays) and type(users.radio.channel) in (AlHourani, PowerLaw)


class FlightBound:
    """Takes the slots in order, and keeps the least cost of having come to each square."""

    def __init__(self, scenario: Scenario) -> None:
        assert scenario.flight and scenario.users
        self._scenario, self._flight, self._users = scenario, scenario.flight, scenario.users
        (home_m,), (low_m,), (high_m,) = self._flight.home_m, self._flight.low_m, self._flight.high_m
        self._step_m = self._flight.max_speed_m_per_s[0] * scenario.slot_s * (1 + 1e-9)
        side_m = (high_m - low_m)[:2].max() / SQUARES or 1.0
        if self._step_m > 2 * side_m:  # a step of just under k squares cannot touch k + 1
            side_m = self._step_m / round(self._step_m / side_m) * (1 + 1e-6)
        self._side_m = side_m
        first, last = (np.round((edge_m - home_m)[:2] / side_m).astype(int) for edge_m in (low_m, high_m))
        places = np.moveaxis(np.indices(tuple(last - first + 1)), 0, -1) + first
        self._centre_m = home_m[:2] + side_m * places
        self._home_distance_m = self._to_squares_m(home_m[:2], self._centre_m)
        self._cost_s = np.where(places.any(axis=-1), np.inf, 0.0)
        self._move_cost_s = self._move_costs_s()

    @property
    def least_s(self) -> float:
        return float(self._cost_s.min())

    def advance(self, now: UserSlot, later_slots: int, counts: bool) -> None:
        """Serve a slot's tasks and fly on. A slot of the warm-up does not count, and is free."""
        if counts and len(now.tasks.user):
            reached = np.isfinite(self._cost_s)
            self._cost_s[reached] += self._serving_s(now, self._centre_m[reached], self._cost_s[reached])
        move_cost_s = self._move_cost_s if counts else np.where(np.isfinite(self._move_cost_s), 0.0, np.inf)
        if self._step_m > FAR_MOVE * self._side_m:
            self._cost_s = np.full(self._cost_s.shape, self.least_s + move_cost_s.min())
        else:
            self._cost_s = after_move(self._cost_s, move_cost_s)
        if self._flight.return_home:
            self._cost_s[self._home_distance_m > self._step_m * max(later_slots, 0)] = np.inf

    def _serving_s(self, now: UserSlot, centre_m: Floats, so_far_s: Floats) -> Floats:
        """Any prices give a bound for every square. Those of the most promising squares give the closest."""
        from sim.optimum.offloading import best_allocation, cheapest_at_prices  # numba is slow to import

        user_m = now.position_m[now.tasks.user]
        # Each ground distance is rounded down to a rung of a ladder, which is finest near the user.
        unit_m = SQUARES / 10 * self._side_m
        rung = (np.log1p(self._to_squares_m(user_m[:, None, :2], centre_m) / unit_m) / RUNG).astype(int)
        gains = self._best_gains(user_m, unit_m * np.expm1(RUNG * np.arange(rung.max() + 1)))
        if now.fading is not None:
            gains = gains * now.fading[now.tasks.user, :1]

        # The task at each rung is a task of its own, since at given prices no task affects another.
        slot = offloading(self._scenario, now, self._flight.home_m)
        repeated = NewTasks._make(np.repeat(column, gains.shape[1]) for column in now.tasks)
        at_rungs = offloading(self._scenario, now._replace(tasks=repeated), self._flight.home_m)
        at_rungs.gain[:, 0] = gains.ravel()
        rung += gains.shape[1] * np.arange(len(rung))[:, None]
        serving_s = np.zeros(len(centre_m))
        for _ in range(2):
            promising = rung[:, (so_far_s + serving_s).argmin()]
            prices = best_allocation(replace(slot, gain=at_rungs.gain[promising])).prices
            charged_s = cheapest_at_prices(at_rungs, prices)[rung].sum(axis=0)
            serving_s = np.maximum(serving_s, charged_s - prices.sum())
        return serving_s

    def _best_gains(self, user_m: Floats, ground_m: Floats) -> Floats:
        """(m, rungs) What no allowed altitude beats at each ground distance or beyond.

        Each layer of altitudes gets the distance of its lowest point, and the elevation of its highest.
        """
        low_m, high_m = self._flight.low_m[0, 2] - user_m[:, 2], self._flight.high_m[0, 2] - user_m[:, 2]
        layers = LAYERS if (high_m > low_m).any() else 1
        least_m = np.maximum(np.maximum(low_m, -high_m), 0.0)
        heights_m = np.linspace(least_m, np.maximum(high_m, -low_m), layers + 1)[..., None]
        distance_m = np.maximum(np.hypot(ground_m, heights_m[:-1]), 1e-9)
        elevation = np.arctan2(heights_m[1:], ground_m)
        node_m = distance_m[..., None] * np.stack(
            [np.cos(elevation), 0 * elevation, np.sin(elevation)], axis=-1
        )
        gain = self._users.radio.gain(np.zeros((1, 3)), node_m, 0, np.random.default_rng(0))
        best: Floats = gain[..., 0, :].max(axis=0)
        return best

    def _move_costs_s(self) -> Floats:
        """The price of the least flight energy that each shift between squares can take."""
        flight, rotor, side_m = self._flight, self._scenario.uavs.rotor, self._side_m
        shift = abs(shifts_within(np.full(2, min(int(self._step_m / side_m), FAR_MOVE) + 1)))
        shortest_m = side_m * np.linalg.norm(np.maximum(shift - 1, 0), axis=-1, keepdims=True)
        longest_m = np.hypot(
            side_m * np.linalg.norm(shift + 1, axis=-1), flight.high_m[0, 2] - flight.low_m[0, 2]
        )
        if self._step_m > FAR_MOVE * side_m:
            longest_m[:] = np.inf

        # Induced power falls with the speed and the rest rises, so each takes the better end of a band of speeds.
        edges_m = np.linspace(0, self._step_m, SPEEDS + 1)
        rising_w = flight_power_w(edges_m / flight.slot_s, replace(rotor, induced_power_w=0.0))
        falling_w = flight_power_w(edges_m / flight.slot_s, replace(rotor, blade_power_w=0.0, drag_ratio=0.0))
        band_s = self._users.prices.uav_s_per_j * flight.slot_s * (rising_w[:-1] + falling_w[1:])
        possible = (edges_m[1:] >= shortest_m) & (edges_m[:-1] <= longest_m[..., None])
        least_s: Floats = np.where(possible, band_s, np.inf).min(axis=-1)
        return least_s

    def _to_squares_m(self, point_m: Floats, centre_m: Floats) -> Floats:
        """The distance to the nearest point of each square."""
        x_m, y_m = (
            np.maximum(abs(centre_m[..., k] - point_m[..., k]) - self._side_m / 2, 0.0) for k in (0, 1)
        )
        distance_m: Floats = np.sqrt(x_m**2 + y_m**2)
        return distance_m
