"""A swarm as `gnn` sees it: a list of routes, each from a UAV with a task to a CPU in its range."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sim.control.swarm import SwarmObservation
from sim.control.swarm_view import SwarmView
from sim.control.view import Features
from sim.controllers.learning.networks import Observation

TINY = 1e-6
QUEUE_FEATURES = 8


class RouteView(SwarmView):
    """Work in mean tasks and time in latency limits, so that a swarm looks the same at any scale."""

    def features(self, seen: SwarmObservation) -> Features:
        mean_bits, limit_s = np.maximum(seen.task_bits.mean(-1, keepdims=True), 1.0), seen.latency_limit_s
        link_time = seen.link_s_per_bit * mean_bits[..., None] / limit_s
        link_wait = seen.link_backlog_bits * seen.link_s_per_bit / limit_s
        return {
            "task": seen.task_bits / mean_bits,
            "speed": seen.cpu_bits_per_s * limit_s / mean_bits,
            "energy": seen.cpu_j_per_bit * mean_bits,
            "wait": seen.backlog_bits / seen.cpu_bits_per_s / limit_s,
            "in_range": np.broadcast_to(seen.in_range, link_time.shape),
            "link_time": link_time,
            "link_wait": np.broadcast_to(link_wait, link_time.shape),
            "slot": np.full(mean_bits.shape, seen.slot_s / limit_s),
        }


class Forecast(NamedTuple):
    """What a split leads to on each route, roughly."""

    share: Tensor
    flow: Tensor
    load: Tensor
    """Its receiver's."""
    part: Tensor
    """Its part of the swarm's work."""
    arrival: Tensor
    turn: Tensor
    """When its receiver would get to it: after the backlog and half of the other pieces."""
    time: Tensor


class RouteBatch:
    """The routes of a batch of swarms, in one list. Each attribute has a value for each route."""

    def __init__(self, observation: Observation, waits: bool) -> None:
        tasks, self.waits = observation["task"], waits
        self.swarms, self.uavs = tasks.shape
        self.index = (observation["in_range"] & (tasks > 0)[..., None]).nonzero(as_tuple=True)
        self.swarm, sender, receiver = self.index
        self.sender, self.receiver = self.swarm * self.uavs + sender, self.swarm * self.uavs + receiver
        self.own = (sender == receiver).float()
        self.task, self.total = tasks[self.swarm, sender], tasks.sum(1)[self.swarm]
        self.speed = observation["speed"][self.swarm, receiver]
        self.energy = observation["energy"][self.swarm, receiver]
        self.wait = observation["wait"][self.swarm, receiver]
        self.link_time = observation["link_time"][self.index]
        self.link_wait = observation["link_wait"][self.index]
        self.slot = observation["slot"][self.swarm, 0]

    def sum_by(self, group: Tensor, values: Tensor) -> Tensor:
        """For each route, the sum over the routes that have the same sender, receiver or swarm."""
        sums = values.new_zeros(*values.shape[:-1], self.swarms * self.uavs).index_add(-1, group, values)
        return sums.index_select(-1, group)

    def pool(self, values: Tensor) -> Tensor:
        """(..., b) The sum over each swarm's routes."""
        return values.new_zeros(*values.shape[:-1], self.swarms).index_add(-1, self.swarm, values)

    def forecast(self, share: Tensor) -> Forecast:
        flow = share * self.task + TINY**2
        load, arrival = self.sum_by(self.receiver, flow), self.link_wait + flow * self.link_time
        turn = self.wait + (load - flow) / (2 * self.speed) if self.waits else arrival
        time = torch.maximum(arrival, turn) + flow / self.speed
        return Forecast(share, flow, load, flow / self.total, arrival, turn, time)

    def leftover(self, split: Forecast) -> Tensor:
        """The time that its receiver would still need when the slot ends; negative if it is done by then."""
        return self.wait + split.load / self.speed - self.slot

    def queue_features(self, split: Forecast) -> list[Tensor]:
        """What makes the forecast wrong, as shares of the route's time; and how full its receiver's slot gets."""
        kept, arrivals = self.sum_by(self.receiver, split.flow * torch.stack([self.own, split.arrival]))
        times = torch.stack([split.arrival, split.turn, self.wait, kept / self.speed, arrivals / split.load])
        return [
            *(times / (split.time + TINY)).clamp(max=3),
            2 * (split.load / self.speed / self.slot).clamp(max=2) - 1,
            (4 * self.leftover(split) / self.slot).tanh(),
            self.own,
        ]
