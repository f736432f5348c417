"""What can be said about a world before it runs: its load, its limit, and whether its cells will upload."""

from typing import Literal, NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.control import CellDecision, CellObservation, SwarmObservation
from sim.controllers.swarm.urm import Urm
from sim.engine import World, outcomes
from sim.physics import cell as cell_physics
from sim.physics import swarm as physics

Verdict = Literal["can be met", "met by URM", "impossible", "unknown"]
SAMPLE_PIECES, SAMPLE_DEVICES = 10_000, 3_000


class Limit(NamedTuple):
    """Whether the latency limit can be met, judged on sampled slots of the first slot's graph."""

    verdict: Verdict
    """It is impossible if that is proven for any sampled slot."""
    slots: int
    least_latency_s: float
    """The mean of a latency that no split can beat."""
    unmeetable_share: float
    """Of the slots, by proof."""
    urm_late_share: float | None
    """Measured on the engine, where pieces wait."""


def mean_task_bits(world: World) -> Floats:
    tasks = world.scenario.tasks
    if tasks.trace_bits is not None:
        mean: Floats = tasks.trace_bits.mean(axis=0)
        return mean
    return np.full(tasks.count, (tasks.low_bits + tasks.high_bits) / 2)


def overload(world: World) -> str | None:
    """A message if some UAVs' tasks are more than their neighbours and links can take, however they are split."""
    seen = world.swarm_seen
    if seen is None:
        return None
    demand = mean_task_bits(world) / seen.slot_s
    served = _most_bits_per_s(demand, seen)
    if served >= demand.sum() * (1 - 1e-6):
        return None
    effect = "Real queues" if world.scenario.queueing == "none" else "Queues"
    return (
        f"The swarm is overloaded: its tasks bring {demand.sum() / 1e6:.4g} Mbit/s, and its CPUs and links can "
        f"take {served / 1e6:.4g}. {effect} would grow without end. Lengthen slot_s, or shrink the tasks."
    )


def _most_bits_per_s(demand: Floats, seen: SwarmObservation) -> float:
    """The maximum flow from tasks over links to CPUs."""
    if (demand <= seen.cpu_bits_per_s).all():
        return float(demand.sum())
    from scipy.sparse import csgraph, csr_array  # slow to import, and most swarms do without

    count, (source, target) = len(demand), seen.in_range.nonzero()
    uavs, unit = np.arange(count), demand.sum() / 2**30  # SciPy's capacities are 32-bit integers
    link = physics.per_bit(np.ones(len(source)), seen.link_s_per_bit[source, target], np.inf)
    capacity = np.ceil(np.minimum(np.concatenate([demand, link, seen.cpu_bits_per_s]) / unit, 2**30))
    tails = np.concatenate([np.full(count, 2 * count), source, count + uavs])
    heads = np.concatenate([uavs, count + target, np.full(count, 2 * count + 1)])
    network = csr_array((capacity.astype(np.int32), (tails, heads)), shape=(2 * count + 2,) * 2)
    return float(csgraph.maximum_flow(network, 2 * count, 2 * count + 1).flow_value * unit)


def limit(world: World) -> Limit | None:
    """Judge the latency limit. None without a swarm or tasks, and where they depend on what cells upload."""
    scenario, seen = world.scenario, world.swarm_seen
    if seen is None or scenario.devices:
        return None
    slots = int(np.clip(SAMPLE_PIECES // seen.in_range.sum(), 1, min(scenario.slots, 1000)))
    task_bits = scenario.tasks.draw(scenario.rng("tasks"), np.arange(slots))
    task_bits = task_bits[task_bits.any(axis=1)]
    if not len(task_bits):
        return None
    least_s = physics.least_latency_s(task_bits, physics.route_bits_per_s(seen).sum(axis=1))
    if scenario.queueing != "none":
        least_s = np.maximum(least_s, _least_queued_latency_s(task_bits, seen))
    unmeetable = float(physics.is_late(least_s, scenario.tasks.limit_s).mean())
    urm_late = None if scenario.queueing == "none" else _urm_late_share(World(scenario), slots)
    verdict: Verdict = "unknown" if urm_late else "met by URM" if urm_late == 0 else "can be met"
    return Limit("impossible" if unmeetable else verdict, slots, float(least_s.mean()), unmeetable, urm_late)


def _least_queued_latency_s(task_bits: Floats, seen: SwarmObservation) -> Floats:
    """A lower bound for CPUs that serve one bit at a time, in whatever order.

    A CPU of speed s with load L = Σx has Σ x·t ≥ (L² + Σx²)/2s. That is convex in the flows x, so its tangent
    plane at any split lies below it; the splits tried approach its minimum.
    """
    source, target = seen.in_range.nonzero()
    first = np.flatnonzero(np.diff(source, prepend=-1))
    rows = np.arange(len(task_bits))[:, None] * len(first)
    speed = seen.cpu_bits_per_s[target]
    weights, best = np.tile(speed, (len(task_bits), 1)), np.zeros(len(task_bits))
    for _ in range(60):
        weights /= np.add.reduceat(weights, first, axis=1)[:, source]
        flows = weights * task_bits[:, source]
        load = np.bincount((rows + target).ravel(), flows.ravel(), task_bits.size)[rows + target]
        slope = (load + flows) / speed
        cheapest = np.minimum.reduceat(slope, first, axis=1)
        best = np.maximum(best, (task_bits * cheapest).sum(axis=1) - (flows * slope).sum(axis=1) / 2)
        weights *= physics.per_bit(cheapest[:, source], slope, 1.0)
    bound: Floats = best / task_bits.sum(axis=1)
    return bound


def _urm_late_share(world: World, slots: int) -> float:
    urm, closed = Urm(), []
    for _ in range(slots):
        assert world.swarm_seen
        closed += world.advance(urm.decide(world.swarm_seen))
    judged = [
        outcome.violated for outcome in outcomes(closed + world.drain(), world.scenario) if outcome.task_bits
    ]
    return float(np.mean(judged))


def uploading_share(world: World) -> float | None:
    """The share of sampled cells and slots in which some device does better to upload. It advances the world."""
    if not world.scenario.devices:
        return None
    slots = int(np.clip(SAMPLE_DEVICES // world.scenario.devices.count, 1, min(world.scenario.slots, 100)))
    gains: list[bool] = []
    for _ in range(slots):
        gains += map(_uploading_gains, world.cells_seen)
        local = [CellDecision(0.0 * seen.gain, 1.0, 0.0 * seen.gain) for seen in world.cells_seen]
        world.advance(np.eye(world.scenario.uavs.count) if world.swarm_seen else None, local)
    return float(np.mean(gains)) if gains else 0.0


def _uploading_gains(cell: CellObservation) -> bool:
    """Uploaders compete for airtime, so if no device gains alone, no set of them does."""
    airtime, local_bps = np.geomspace(1e-4, 0.95, 24)[:, None], cell.weight * cell.local_bps
    others_bps = (local_bps.sum() - local_bps) * np.cbrt(1 - airtime)
    uplink_bps = cell_physics.uplink_rate_bps(cell, np.ones(1), 1 - airtime, airtime)
    return bool((others_bps + cell.weight * uplink_bps > local_bps.sum()).any())
