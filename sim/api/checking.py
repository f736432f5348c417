"""`check`: validate a scenario, and describe it without running it."""

from collections.abc import Iterable
from typing import NamedTuple

import networkx as nx

from sim.api import diagnosis
from sim.api.diagnosis import Limit
from sim.api.training import check_trainable
from sim.engine import World
from sim.errors import InputError
from sim.plugins.choice import choose
from sim.scenario import Source, load


class Check(NamedTuple):
    facts: dict[str, str]
    """A sentence under each heading."""
    warnings: list[str]
    limit: Limit | None


def check(scenario: Source, *, overrides: Iterable[str] = (), seed: int | None = None) -> Check:
    """Describe the first slot's graph, the load, and whether the latency limit can be met."""
    scenario = load(scenario, overrides, seed)
    choices, world = choose(scenario), World(scenario)
    facts = {
        "Scenario": f"{scenario.name} is valid: {scenario.slots:,} slots of {scenario.slot_s:g} s",
        "Controllers": ", ".join(f"{choice.name} ({tier})" for tier, choice in choices.items()),
    }
    warnings = list(filter(None, [diagnosis.overload(world)]))
    try:
        check_trainable(scenario, choices)
    except InputError as error:
        warnings.append(str(error))
    limit = diagnosis.limit(world)
    if scenario.links:
        facts |= {"Swarm": _swarm(world), "Load": _load(world), "Latency limit": _limit(world, limit)}
    if scenario.devices:
        sizes = [len(seen.device) for seen in world.cells_seen] or [0]
        share = diagnosis.uploading_share(world)
        facts["Cells"] = (
            f"{scenario.devices.count:,} devices, {min(sizes)} to {max(sizes)} to a cell, "
            f"{scenario.devices.count - sum(sizes)} in none; a cell gains by uploading in {share:.0%} of slots"
        )
        if not share:
            warnings.append(
                "The cells would upload nothing: every device does better to compute locally, or is in no cell. "
                "Wireless power reaches a few metres, so fly lower or nearer, or state a stronger radio."
            )
    if scenario.changing:
        facts["Changes"] = "nodes move, fail or run on batteries; the figures above are for the start"
    return Check(facts, warnings, limit)


def _swarm(world: World) -> str:
    count = world.scenario.uavs.count
    graph = nx.DiGraph(world.graph.subgraph(range(count)))
    degrees = [degree for _, degree in graph.out_degree]
    groups = nx.number_weakly_connected_components(graph)
    return (
        f"{count:,} UAVs, {graph.number_of_edges():,} directed links, {min(degrees)} to {max(degrees)} neighbours "
        f"each, {'connected' if groups == 1 else f'in {groups} separate groups'}; queueing {world.scenario.queueing}"
    )


def _load(world: World) -> str:
    scenario = world.scenario
    demand, speed = (
        diagnosis.mean_task_bits(world).sum() / scenario.slot_s,
        scenario.uavs.cpu_bits_per_s.sum(),
    )
    sentence = (
        f"[tasks] bring {demand / 1e6:.4g} Mbit/s to CPUs of {speed / 1e6:.4g} Mbit/s ({demand / speed:.0%})"
    )
    return sentence + (", and uploads add to that" if scenario.devices else "")


def _limit(world: World, limit: Limit | None) -> str:
    start = f"{world.scenario.tasks.limit_s:g} s"
    if limit is None:
        return f"{start}: " + (
            "unknown, as it depends on the uploads" if world.scenario.devices else "no tasks"
        )
    sample = f"{limit.slots} sampled slots"
    if limit.verdict == "impossible":
        finding = f"impossible in {limit.unmeetable_share:.1%} of {sample}"
    elif limit.verdict == "unknown":
        finding = (
            f"unknown: nothing rules it out, and URM misses it in {limit.urm_late_share:.1%} of {sample}"
        )
    else:
        finding = f"{limit.verdict} in all {sample}"
    return f"{start}: {finding}; no split averages below {limit.least_latency_s:.3g} s"
