"""What a sample under URM says about a swarm: its graph, its load, and whether its limit can be met."""

import math

import networkx as nx
import numpy as np

from sim.arrays import Floats
from sim.control.swarm import SwarmObservation
from sim.engine.graph import entries
from sim.engine.swarm_columns import least_latencies_s, swarm_outcomes
from sim.physics.swarm import is_late, per_bit
from sim.tiers.tier import Diagnosis, Limit, Sample

MOST_DRAWS = 1_000_000


def diagnose_swarm(sample: Sample) -> Diagnosis:
    scenario, (seen,), found = sample.scenario, sample.observations[0], Diagnosis()
    demand, origin = _demand_bps(sample)
    brought, speed = f"{origin} bring {demand.sum() / 1e6:.4g} Mbit/s", seen.cpu_bits_per_s.sum()
    found.facts["Swarm"] = f"{_graph(seen)}; queueing {scenario.queueing}"
    found.facts["Load"] = f"{brought} to CPUs of {speed / 1e6:.4g} Mbit/s ({demand.sum() / speed:.0%})"
    if (served := _most_bits_per_s(demand, seen)) < demand.sum() * (1 - 1e-6):
        effect = "Real queues" if scenario.queueing == "none" else "Queues"
        found.warnings.append(
            f"The swarm is overloaded: {brought}, and its CPUs and links can take {served / 1e6:.4g}. {effect} would "
            "grow without end. Give it faster CPUs or links, or less work."
        )
    _judge_limit(sample, found)
    return found


def _graph(seen: SwarmObservation) -> str:
    graph: nx.Graph[int] = nx.Graph(np.column_stack(entries(seen.in_range)).tolist())
    neighbours, groups = seen.in_range.sum(axis=1) - 1, nx.number_connected_components(graph)
    return (
        f"{len(neighbours):,} UAVs, {neighbours.sum():,} directed links, {neighbours.min()} to {neighbours.max()} "
        f"neighbours each, {'connected' if groups == 1 else f'in {groups} separate groups'}"
    )


def _demand_bps(sample: Sample) -> tuple[Floats, str]:
    """The mean work that reaches each UAV, and where it comes from."""
    scenario = sample.scenario
    slots = np.arange(0, scenario.slots, math.ceil(scenario.slots * scenario.uavs.count / MOST_DRAWS))
    bits, origin = scenario.tasks.draw(scenario.rng("tasks"), slots).mean(axis=0), "tasks"
    later = [record.tiers["swarm"].uploads for record in sample.records[1:]]  # slot 0 has no uploads
    if any(later):
        bits, origin = bits + np.mean([uploads.bits for uploads in later], axis=0), "tasks and uploads"
    return bits / scenario.slot_s, origin


def _most_bits_per_s(demand: Floats, seen: SwarmObservation) -> float:
    """The maximum flow from tasks over links to CPUs."""
    if (demand <= seen.cpu_bits_per_s).all():
        return float(demand.sum())
    from scipy.sparse import csgraph, csr_array  # slow to import, and most swarms do without

    count, (source, target) = len(demand), entries(seen.in_range)
    uavs, unit = np.arange(count), demand.sum() / 2**30  # SciPy takes 32-bit integers
    link = per_bit(np.ones(len(source)), seen.link_s_per_bit[source, target], np.inf)
    capacity = np.ceil(np.minimum(np.concatenate([demand, link, seen.cpu_bits_per_s]) / unit, 2**30))
    tails = np.concatenate([np.full(count, 2 * count), source, count + uavs], dtype=np.int32)
    heads = np.concatenate([uavs, count + target, np.full(count, 2 * count + 1)], dtype=np.int32)
    network = csr_array((capacity.astype(np.int32), (tails, heads)), shape=(2 * count + 2,) * 2)
    return float(csgraph.maximum_flow(network, 2 * count, 2 * count + 1).flow_value * unit)


def _judge_limit(sample: Sample, found: Diagnosis) -> None:
    """By the proof behind a run's `feasible` column. Slots in which a UAV was down say nothing about the limit."""
    scenario, limit_s = sample.scenario, sample.scenario.tasks.limit_s
    records = [one for one in sample.records if one.tiers["swarm"].pieces and not one.tiers["swarm"].doomed]
    if not records:
        found.facts["Latency limit"] = (
            f"{limit_s:g} s: there are no tasks in the first {len(sample.records):,} slots"
        )
        return
    least_s = least_latencies_s([record.tiers["swarm"] for record in records], scenario)
    unmeetable, slots = float(is_late(least_s, limit_s).mean()), f"{len(records):,} sampled slots"
    urm_late = np.mean([outcome.violated for outcome in swarm_outcomes(records, scenario)])
    limit = Limit("unknown", len(records), float(least_s.mean()), unmeetable)
    if unmeetable:
        limit, finding = limit._replace(verdict="impossible"), f"impossible in {unmeetable:.1%} of {slots}"
        found.warnings.append(
            f"The latency limit of {limit_s:g} s cannot be met in {unmeetable:.1%} of {slots}, by any controller: "
            f"in those, no split averages below {least_s[is_late(least_s, limit_s)].mean():.3g} s."
        )
    elif scenario.queueing == "none":
        limit, finding = limit._replace(verdict="can be met"), f"can be met in all {slots}"
    elif not urm_late:
        limit, finding = limit._replace(verdict="met by URM"), f"met by URM in all {slots}"
    else:
        finding = f"unknown: nothing rules it out, and URM misses it in {urm_late:.1%} of {slots}"
    found.limit = limit
    found.facts["Latency limit"] = f"{limit_s:g} s: {finding}; no split averages below {least_s.mean():.3g} s"
