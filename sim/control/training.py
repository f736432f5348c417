"""The contract between a swarm learner that is trained before a run and its source of experience.

The learner is shown batches of slots, and is told what became of its splits. It does not know whether those
came from the engine or from the equations.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from sim.arrays import Bools, Columns, Floats
from sim.control.controller import Learner, Options
from sim.control.swarm import SwarmController, SwarmObservation
from sim.physics.swarm import route_bits_per_s

MOST_UAVS = 64
MOST_BYTES = 16 * 2**30


class Situations(NamedTuple):
    """What b slots of a swarm of n UAVs look like at their start."""

    task_bits: Floats
    """(b, n)"""
    backlog_bits: Floats
    """(b, n)"""
    alive: Bools
    """(b, n)"""
    reach_bits_per_s: Floats
    """(b, n) The summed speed of each UAV's routes."""
    in_range: Bools
    """(b, n, n)"""

    @classmethod
    def of(cls, slots: Sequence[SwarmObservation]) -> Self:
        return cls(
            np.array([seen.task_bits for seen in slots]),
            np.array([seen.backlog_bits for seen in slots]),
            np.array([seen.alive for seen in slots]),
            np.array([route_bits_per_s(seen) for seen in slots]).sum(-1),
            np.array([seen.in_range for seen in slots]),
        )


class Transitions(NamedTuple):
    """Slots that had tasks and have closed, in no particular order."""

    seen: Situations
    split: Floats
    """(b, n, n)"""
    energy_j: Floats
    """(b) Weighted."""
    delay_s: Floats
    """(b) The latency. A slot that lost bits counts as late, and the more so the more it lost."""
    following: Situations
    """The slot after each."""


Behaviour = Callable[[Situations], Floats]
"""Gives (b, n, n) splits."""


class Step(NamedTuple):
    """Where training stands."""

    done: float
    """The share of the updates that are behind it."""
    rng: np.random.Generator
    """This update's own stream, so that a checkpoint needs to hold no random state."""


class TrainingOptions(Options):
    """How much experience a learner gets."""

    updates: int = Field(3000, ge=1, le=10**9)
    """The length of training."""
    slots_per_update: int = Field(64, ge=1, le=10**5)
    """New slots before each update, where they come from the equations."""
    engine_slots_per_update: int = Field(16, ge=1, le=10**5)
    """The same where they come from the engine, which takes longer over each."""
    initial_slots: int = Field(1024, ge=0, le=10**6)
    """Further slots before the first update."""

    def memory_bytes(self, uavs: int) -> dict[str, int]:
        """Roughly what training needs, by the option that asks for it."""
        slots = ("slots_per_update", "engine_slots_per_update", "initial_slots")
        return {key: 64 * uavs**2 * getattr(self, key) for key in slots}


class Trainer(ABC):
    """Improves one learner's weights in place."""

    @abstractmethod
    def explore(self, seen: Situations, step: Step) -> Floats:
        """The splits to try."""

    @abstractmethod
    def learn(self, fresh: Transitions, step: Step) -> None:
        """Make one update. The first call also brings the initial slots."""

    @abstractmethod
    def checkpoint(self) -> Columns:
        """The learner's weights, and all else that training needs in order to go on."""

    @abstractmethod
    def resume(self, checkpoint: Columns) -> None:
        """Take over what `checkpoint` gave."""


class TrainedLearner(Learner, SwarmController):
    """A swarm controller that is trained first, and does not change during a run."""

    options_type = TrainingOptions
    options: TrainingOptions

    def decide(self, seen: SwarmObservation) -> Floats:
        split: Floats = self.act(Situations.of([seen]))[0]
        return split

    @abstractmethod
    def act(self, seen: Situations) -> Floats:
        """The policy's splits."""

    @abstractmethod
    def trainer(self) -> Trainer:
        """What trains it. A run with a stored policy never asks, and so need not import torch."""
