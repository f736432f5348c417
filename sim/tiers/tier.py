"""What a tier is: one kind of decision, with the part of the world that it drives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sim.control.view import View
from sim.engine import Processes, SlotRecord, World
from sim.engine.batch import Batch
from sim.engine.columns import TierColumns
from sim.results.metrics import Meter
from sim.scenario import Scenario


class Sample(NamedTuple):
    """The first slots of a scenario, as the engine played them."""

    scenario: Scenario
    observations: list[list[Any]]
    """The tier's, slot by slot."""
    records: list[SlotRecord]


class Limit(NamedTuple):
    """Whether a latency limit can be met, judged on a sample."""

    verdict: Literal["can be met", "met by URM", "impossible", "unknown"]
    """It is impossible if that is proven for any sampled slot."""
    slots: int
    least_latency_s: float
    """The mean of a latency that no decision can beat."""
    unmeetable_share: float
    """Of the slots, by proof."""


@dataclass
class Diagnosis:
    """What can be said about a world before it runs."""

    facts: dict[str, str] = field(default_factory=dict)
    """A sentence under each heading."""
    warnings: list[str] = field(default_factory=list)
    limit: Limit | None = None


@dataclass(frozen=True)
class Tier:
    """A tier's parts, one from each layer. The rest of the simulator knows a tier only through these."""

    name: str
    needs: str
    """The table or key that gives a scenario this tier, such as `[links]`."""
    is_in: Callable[[Scenario], bool]
    controller: type[Any]
    """The base class of its controllers."""
    default_controller: str
    check: Callable[[Any, Any], Any]
    """From a decision and its observation to what `processes` act on. It raises `DecisionError`."""
    processes: Callable[[World], Processes]
    columns: TierColumns
    outcomes: Callable[[Sequence[SlotRecord], Scenario], list[Any]]
    """What controllers and learners are told about slots that have ended."""
    meter: type[Meter]
    view: type[View]
    work_outlasts_slot: bool = False
    """Whether an outcome is known only when its slot closes, and not as soon as its time has passed."""
    bounds: Callable[[Sequence[Any], Scenario], dict[str, float]] | None = None
    """The exact optima for a slot's observations, as columns of `slots`."""
    batch: type[Batch] | None = None
    """Steps many worlds at once, where nothing waits."""
    batch_metrics: Callable[[Any, Any], dict[str, float | None]] | None = None
    """The metrics of a learning curve, from a batch's observation and outcome. On the engine, `meter` gives them."""
    diagnose: Callable[[Sample], Diagnosis] | None = None
    stand_in: Callable[[Any], Any] | None = None
    """A quick rule that decides for this tier in the sample that `diagnose` gets."""
