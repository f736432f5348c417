"""What a reader should know before trusting a table: the runs' own notes, and what only shows across runs."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Group, Runs, are_identical
from sim.analysis.reading.run import Run
from sim.analysis.reading.settings import Value, differing_keys, gather, show, world_settings
from sim.analysis.reading.sweeps import find_sweeps

_RAMP_CHANGE = 0.1


def remarks(runs: Runs) -> Iterator[str]:
    if len({run.summary.format for run in runs}) > 1:
        yield "Results of different formats define some metrics differently, and are never averaged or paired."
    yield from _own_notes(runs.groups)
    if identical := [group for group in runs.groups if are_identical(group.metrics)]:
        yield f"{_names(identical)}: every seed gave an identical run, so there is no interval."
    for groups in gather(runs.groups, lambda group: (group.scenario, group.first.summary.format)).values():
        yield from _keys_without_effect(groups)
        yield from _side_effects(groups)
        yield from _ramps(groups)


def _names(groups: Sequence[Group]) -> str:
    worlds = gather(groups, lambda group: group.world)
    names = [f"{' and '.join(group.name for group in same)} on {world}" for world, same in worlds.items()]
    return first_few(names, "; ")


def first_few(names: Sequence[str], separator: str = ", ", most: int = 4) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return separator.join(names[:most]) + more


def _own_notes(groups: Sequence[Group]) -> Iterator[str]:
    """Seeds whose notes differ only in their numbers are represented by the lowest."""
    told: list[tuple[str, Group]] = []
    for group in groups:
        notes = [(note, run.summary.seed) for run in group.runs for note in run.summary.notes]
        for alike in gather(notes, lambda pair: re.sub(r"\d[\d.,]*", "", pair[0])).values():
            note, seed = alike[0]
            if len(alike) < len(group.runs) or len(dict(alike)) > 1:
                note += f" (Seed {seed}; {len(alike)} of {len(group.runs)} seeds have such a note.)"
            told.append((note, group))
    for note, same in gather(told, lambda pair: pair[0]).items():
        yield f"{_names([group for _, group in same])}: {note}"


def _keys_without_effect(groups: Sequence[Group]) -> Iterator[str]:
    for of_key in find_sweeps(groups):
        idle = [sweep for sweep in of_key if all(map(_are_alike, sweep.curves.values()))]
        if idle:
            places = first_few([sweep.setting for sweep in idle], "; ")
            yield f"Varying {idle[0].key} changed nothing in {places}: no metric moved by more than 0.1 %."


def _are_alike(curve: Mapping[Value, Group]) -> bool:
    """Whether, seed by seed, the groups' metrics differ in no more than the last digit that tables show."""
    groups = list(curve.values())
    definitions = groups[0].first.summary.definitions
    for group in groups[1:]:
        first, other = groups[0].metrics.align(group.metrics, join="inner")
        if first.empty:
            return False
        for name in first.columns:
            definition = definitions.get(name, Definition(name))
            last_digit = 10.0 ** (1 - max(definition.digits, 4))
            # A share that goes from one millionth to two has doubled, and is still nothing.
            floor = last_digit / 10 if definition.is_share else 0
            if not np.allclose(other[name], first[name], last_digit, floor, equal_nan=True):
                return False
    return True


def _side_effects(groups: Sequence[Group]) -> Iterator[str]:
    """Settings that changed with the varied keys, and which the worlds' names therefore leave out."""
    named = [key for key, _ in groups[0].values if key != "format"]
    others = [
        key
        for key in differing_keys([world_settings(group.first) for group in groups])
        if not f"{key}.".startswith(tuple(f"{name}." for name in named))
    ]
    if others:
        yield f"Varying {first_few(named)} in {groups[0].scenario} also changed {first_few(others)}."


def _ramps(groups: Sequence[Group]) -> Iterator[str]:
    """More nodes lengthen each `{ start, step }`, so a larger swarm is also a different one."""
    for key in [key for key, _ in groups[0].values if key.endswith(".count")]:
        counted = [group.first for group in groups if key in world_settings(group.first)]
        by_count = {int(world_settings(run)[key] or 0): run for run in counted}
        if not by_count:
            continue
        most = max(by_count)
        fewest = min(by_count) if len(by_count) > 1 else 1
        ends = {
            name: (start + step * (fewest - 1), start + step * (most - 1))
            for name, start, step in _ramps_over(key, by_count[most])
        }
        if not all(math.isclose(*pair, rel_tol=_RAMP_CHANGE) for pair in ends.values()):
            changes = ", ".join(
                f"{name} from {show(low)} to {show(high)}" for name, (low, high) in ends.items()
            )
            yield (
                f"{key} changes more than the number of nodes in {by_count[most].summary.scenario}, because "
                f"values given as {{ start, step }} go on with each node. From {fewest} to {most} nodes, the last "
                f"one has {changes}. Give single numbers, or {{ cycle = [...] }}, to vary the count alone."
            )


def _ramps_over(count: str, run: Run) -> Iterator[tuple[str, float, float]]:
    """Each ramp's key, start and step. A table with no count of its own has a value per UAV."""
    settings = world_settings(run)
    for name in [key.removesuffix(".step") for key in settings if key.endswith(".step")]:
        own = f"{name.partition('.')[0]}.count"
        start, step = settings.get(f"{name}.start"), settings[f"{name}.step"]
        numbers = isinstance(start, int | float) and isinstance(step, int | float)
        if numbers and step and count == (own if own in settings else "uavs.count"):
            yield name, float(start or 0), float(step)
