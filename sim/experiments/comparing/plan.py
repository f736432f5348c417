"""Every run of a comparison, validated before the first one starts."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib.metadata import version
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from sim.api import diagnosis
from sim.api.training import check_trainable
from sim.engine import World
from sim.errors import InputError
from sim.experiments.comparing.job import Job
from sim.experiments.comparing.parcel import Parcel, pack
from sim.experiments.comparing.variation import Setting, Variation, read_variations, settings, touching
from sim.plugins.catalogue import Named, find
from sim.plugins.choice import choose, split_pair
from sim.progress import Progress
from sim.scenario import Scenario, Source, limits, load
from sim.scenario.build import build
from sim.scenario.overrides import parse_value
from sim.scenario.spec import Spec


class Entrant(NamedTuple):
    """A controller, or a pair of them, as it was listed."""

    name: str
    named: list[Named]
    parcels: list[Parcel]
    own_tables: set[str]
    """The `[controllers.NAME]` that belong to a user's own classes among them."""

    @property
    def digest(self) -> str:
        return _digest([parcel.digest for parcel in self.parcels])


class Blueprint(NamedTuple):
    """A scenario without its traces, which many runs could not all keep in memory."""

    spec: Spec
    name: str
    folder: Path

    def build(self, seed: int) -> Scenario:
        return build(self.spec.model_copy(update={"seed": seed}), self.name, self.folder)


@dataclass(frozen=True)
class PlannedRun:
    name: str
    entrant: Entrant
    seed: int
    values: dict[str, Any]
    """Of the varied keys that touch this controller."""
    blueprint: Blueprint
    scenario_digest: str

    def job(self) -> Job:
        scenario = self.blueprint.build(self.seed)
        if _scenario_digest(scenario) != self.scenario_digest:
            raise InputError("a trace or a track has changed since the comparison began.")
        return Job(scenario, self.entrant.parcels, version("uav-mec-sim"))


class Plan(NamedTuple):
    scenario: str
    varied: list[str]
    runs: list[PlannedRun]
    warnings: list[str]


def make_plan(
    source: Source,
    controllers: Named | Iterable[Named],
    vary: Iterable[str],
    seeds: int,
    overrides: Iterable[str],
    progress: Progress,
) -> Plan:
    """World by world and seed by seed, so that a comparison which is cut short still has pairs."""
    listed, variations = _listed(controllers), read_variations(vary)
    overrides = [overrides] if isinstance(overrides, str) else list(overrides)
    count = _count_settings(len(listed), variations, seeds)
    entrants = _entrants(listed)
    runs: list[PlannedRun] = []
    notes: dict[str, None] = {}
    planned: set[tuple[int, str]] = set()
    for number, setting in enumerate(settings(variations)):
        try:
            scenario = load(source, [*overrides, *_assignments(setting)])
            load(scenario, seed=scenario.seed + seeds - 1)  # the last seed may be out of range
            new = []
            for place, entrant in enumerate(entrants):
                blueprint, names = _checked(scenario, entrant, entrants)
                own = touching(setting, names)
                if (place, repr(own)) not in planned:
                    planned.add((place, repr(own)))
                    new.append((entrant, own, blueprint))
            notes |= dict.fromkeys(_place(touching(setting, ())) + note for note in _troubles(scenario))
            for step, (entrant, own, blueprint) in product(range(seeds), new):
                runs.append(_planned(len(runs), entrant, own, blueprint, scenario.seed + step))
                progress("Checking", number * seeds + step + 1, count * seeds)
        except InputError as error:
            raise InputError(f"{_place(setting)}{error}") from None
    progress("Checking", count * seeds, count * seeds)
    for key in setting:
        if not any(key in run.values for run in runs):
            raise InputError(f"--vary {key} is an option of none of the controllers. List its own too.")
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return Plan(scenario.name, list(setting), runs, list(notes))


def _listed(controllers: Named | Iterable[Named]) -> list[Named]:
    if isinstance(controllers, str):
        controllers = [name.strip() for name in controllers.split(",")]
    listed: list[Named] = list(controllers) if isinstance(controllers, Iterable) else [controllers]
    if not listed or "" in listed:
        raise InputError("--controllers needs names with commas between them, such as urm,optimal.")
    return listed


def _count_settings(controllers: int, variations: Sequence[Variation], seeds: int) -> int:
    if seeds < 1:
        raise InputError(f"--seeds is {seeds}, but should be at least 1. It is the number of seeds.")
    count = prod(len(variation.texts) for variation in variations)
    if controllers * seeds * count > limits.RUNS:
        sizes = [f"{controllers:,} controllers", f"{seeds:,} seeds"]
        sizes += [f"{len(one.texts):,} values of {one.name}" for one in variations]
        raise InputError(
            f"{' × '.join(sizes):.300} is over the limit of {limits.RUNS:,} runs in a comparison. Make several."
        )
    for variation in variations:
        seen = set()
        for text in variation.texts:
            value = parse_value(text)
            if (plain := value if isinstance(value, int | float) else repr(value)) in seen:
                raise InputError(f"--vary {variation.name} has the value {text:.80} twice. Give each once.")
            seen.add(plain)
    return count


def _entrants(listed: Sequence[Named]) -> list[Entrant]:
    entrants: dict[tuple[str, str], Entrant] = {}
    for one in listed:
        parts = split_pair(one)
        found = [(part, next(iter(find(part)), None)) for part in parts]  # `choose` explains an unknown name
        names = [entry.name if entry else str(part) for part, entry in found]
        own = {entry.name.lower() for _, entry in found if entry and not entry.built_in}
        entrant = Entrant("+".join(names), parts, list(map(pack, parts)), own)
        # All that tells namesakes apart in their results.
        marks = [(it.file_hash, it.imports, it.given and it.given.made_with) for _, it in found if it]
        if entrants.setdefault((entrant.name, repr(marks)), entrant) is not entrant:
            raise InputError(
                f"{entrant.name} is listed twice. To compare its options, use --vary controllers.NAME.OPTION=A,B."
            )
    return list(entrants.values())


def _checked(scenario: Scenario, entrant: Entrant, entrants: Sequence[Entrant]) -> tuple[Blueprint, set[str]]:
    """The scenario without the options of the other entrants' own classes, and its controllers' names."""
    others = {table for other in entrants for table in other.own_tables} - entrant.own_tables
    tables = scenario.spec.controllers
    kept = type(tables).model_validate(tables.model_dump(exclude=others))
    scenario = replace(scenario, spec=scenario.spec.model_copy(update={"controllers": kept}))
    choices = choose(scenario, entrant.named)
    check_trainable(scenario, choices)
    for choice in choices.values():
        if choice.entry.built_in:  # some refuse a world as they start
            choice.build(scenario)
    return Blueprint(scenario.spec, scenario.name, scenario.folder), {
        choice.name.lower() for choice in choices.values()
    }


def _troubles(scenario: Scenario) -> Iterator[str]:
    world = World(scenario)
    if message := diagnosis.overload(world):
        yield message
    if (limit := diagnosis.limit(world)) and limit.verdict == "impossible":
        yield (
            f"The latency limit of {scenario.tasks.limit_s:g} s cannot be met in {limit.unmeetable_share:.1%} of "
            f"{limit.slots} sampled slots, by any controller: no split averages below {limit.least_latency_s:.3g} s."
        )


def _assignments(setting: Setting) -> list[str]:
    return [f"{key}={text}" for key, text in setting.items()]


def _place(setting: Setting) -> str:
    return f"With {', '.join(_assignments(setting)):.200}: " if setting else ""


def _planned(number: int, entrant: Entrant, setting: Setting, blueprint: Blueprint, seed: int) -> PlannedRun:
    """The number makes its name unique on any file system, and the rest is for people."""
    words = "-".join([entrant.name, *(f"{key.rpartition('.')[2]}={text}" for key, text in setting.items())])
    name = f"{number:04d}-{re.sub(r'[^A-Za-z0-9_.=+-]+', '_', words):.60}-seed{seed}"
    values = {key: parse_value(text) for key, text in setting.items()}
    return PlannedRun(name, entrant, seed, values, blueprint, _scenario_digest(blueprint.build(seed)))


def _scenario_digest(scenario: Scenario) -> str:
    traces = {key: sha256(table.tobytes()).hexdigest() for key, table in scenario.traces.items()}
    return _digest([scenario.spec.model_dump(), traces])


def _digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
