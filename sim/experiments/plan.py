"""Every run of a comparison, validated before the first one starts."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import islice, product
from math import prod
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

from sim.control import Controller
from sim.diagnosis import diagnose
from sim.errors import InputError
from sim.experiments.contenders import Contender
from sim.experiments.job import Job
from sim.experiments.variation import Setting, Variations, Vary, brief, read_variations, settings, touching
from sim.physics.model import Model
from sim.plugins.bundle import Bundle, ScenarioBundle, bundle
from sim.plugins.choice import choose
from sim.plugins.fingerprint import digest
from sim.plugins.models import Models, load_with_models, model_pairs
from sim.progress import Progress
from sim.scenario import Overrides, Scenario, Source, limits, load, override_pairs
from sim.scenario.build import build
from sim.scenario.spec import Spec
from sim.training import policies
from sim.training.preparation import check_trainable, needs_policy


class Blueprint(NamedTuple):
    """What it takes to build a scenario from its keys."""

    name: str
    folder: Path
    models: Mapping[str, Model]
    bundles: Mapping[str, Bundle]
    """The same models, for a worker."""

    def scenario(self, spec: Spec) -> Scenario:
        return build(spec, self.name, self.folder, self.models)


class PlannedRun(NamedTuple):
    name: str
    contender: Contender
    values: Setting
    """Of the varied keys that touch this contender."""
    spec: Spec
    """Not the scenario itself, since the traces of many runs would not fit in memory."""
    blueprint: Blueprint
    scenario_digest: str

    @property
    def bundles(self) -> list[Bundle]:
        """All the code and the weights that it takes to a worker."""
        policy = [self.contender.policy] if self.contender.policy else []
        return [*(one for _, one in self.contender.bundles), *policy, *self.blueprint.bundles.values()]

    def job(self) -> Job:
        scenario, contender = self.blueprint.scenario(self.spec), self.contender
        if _digest(scenario) != self.scenario_digest:
            raise InputError("a trace or a track has changed since the comparison began.")
        return Job(
            ScenarioBundle.of(scenario, self.blueprint.bundles),
            contender.bundles,
            contender.policy,
            contender.transfer,
            label=contender.name if contender.policy else None,
            version=version("uav-mec-sim"),
        )


class Plan(NamedTuple):
    scenario: str
    varied: list[str]
    runs: list[PlannedRun]
    warnings: list[str]


def make_plan(
    source: Source,
    contenders: Sequence[Contender],
    vary: Vary,
    seeds: int | Iterable[int],
    overrides: Overrides,
    progress: Progress,
    models: Models = (),
) -> Plan:
    """World by world and seed by seed, so that a comparison which is cut short still has pairs."""
    variations, overrides = read_variations(vary), override_pairs(overrides)
    listed, models = _read_seeds(seeds), model_pairs(models)
    total = _count_worlds(len(contenders), len(listed), variations)
    runs: list[PlannedRun] = []
    notes: dict[str, None] = {}
    planned: set[tuple[int, str]] = set()
    for number, setting in enumerate(settings(variations)):
        shown = {key: brief(value) for key, value in setting.items()}
        try:
            scenario = load_with_models(source, [*overrides, *setting.items()], models=models)
            bundles = {key: bundle(models.get(key, own)) for key, own in scenario.models.items()}
            blueprint = Blueprint(scenario.name, scenario.folder, scenario.models, bundles)
            first = scenario.seed if isinstance(seeds, Integral) else 0
            for seed in {min(listed), max(listed)}:  # either may be out of range
                load(scenario, seed=first + seed)
            new = []
            for place, contender in enumerate(contenders):
                fitted, names = _checked(scenario, contender, contenders)
                values = touching(shown, names)
                if (place, repr(values)) not in planned:
                    planned.add((place, repr(values)))
                    new.append((contender, values, fitted.spec))
            troubles = diagnose(fitted, choose(fitted, contender.controllers)).warnings
            notes |= dict.fromkeys(_place(touching(shown, ())) + note for note in troubles)
            for (step, seed), (contender, values, spec) in product(enumerate(listed, 1), new):
                seeded = spec.model_copy(update={"seed": first + seed})
                runs.append(_planned(len(runs), contender, values, seeded, blueprint))
                progress("Checking", number * len(listed) + step, total)
        except InputError as error:
            raise InputError(f"{_place(shown)}{error}") from None
    progress("Checking", total, total)
    for key in setting:
        if not any(key in run.values for run in runs):
            raise InputError(f"--vary {key} is an option of none of the controllers. List its own too.")
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return Plan(scenario.name, list(setting), runs, list(notes))


def _read_seeds(seeds: int | Iterable[int]) -> Sequence[int]:
    """The seeds of a list, or for a number of seeds the steps from the scenario's own."""
    if isinstance(seeds, Integral):
        if int(seeds) < 1:
            raise InputError(f"--seeds is {seeds}, but should be at least 1. It is the number of seeds.")
        return range(min(int(seeds), 10**18))
    listed = list(islice(seeds, limits.RUNS + 1)) if isinstance(seeds, Iterable) else []
    if not listed or not all(isinstance(seed, Integral) for seed in listed) or len({*listed}) < len(listed):
        raise InputError(f"seeds is {seeds!r:.80}. Give their number, or a list of different whole numbers.")
    return list(map(int, listed))


def _count_worlds(contenders: int, seeds: int, variations: Variations) -> int:
    count = seeds * prod(map(len, variations.values()))
    if contenders * count > limits.RUNS:
        sizes = [f"{contenders:,} controllers", f"{seeds:,} seeds"]
        sizes += [f"{len(values):,} values of {name}" for name, values in variations.items()]
        raise InputError(
            f"{' × '.join(sizes):.300} is over the limit of {limits.RUNS:,} runs in a comparison. Make several."
        )
    return count


def _checked(
    scenario: Scenario, contender: Contender, everyone: Sequence[Contender]
) -> tuple[Scenario, set[str]]:
    """The scenario without the options of the others' own classes, and the names of this one's controllers."""
    others = {name.lower() for other in everyone for name in other.own} - set(map(str.lower, contender.own))
    kept = {key: value for key, value in scenario.spec.controllers.items() if key not in others}
    scenario = replace(scenario, spec=scenario.spec.model_copy(update={"controllers": kept}))
    choices = choose(scenario, contender.controllers)
    stored = policies.by_tier(list(contender.policy.files if contender.policy else ()), choices)
    if not stored:
        check_trainable(scenario, choices)
    for tier, choice in choices.items():
        if tier in stored and not isinstance(choice.source, Controller):  # a user's object stays untouched
            trained = policies.as_trained(choice, stored[tier])
            policies.check_fit(trained.build(scenario), trained, stored[tier], contender.transfer)
        elif choice.built_in and not needs_policy(choice):  # some refuse a world as they start
            choice.build(scenario)
    return scenario, {choice.name.lower() for choice in choices.values()}


def _place(setting: Setting) -> str:
    return f"With {', '.join(f'{key}={value}' for key, value in setting.items()):.200}: " if setting else ""


def _planned(
    number: int, contender: Contender, values: Setting, spec: Spec, blueprint: Blueprint
) -> PlannedRun:
    """The number makes its name unique, and the rest is for people. DuckDB would take `key=value` for a column."""
    words = "-".join([contender.name, *(f"{key.rpartition('.')[2]}_{one}" for key, one in values.items())])
    name = f"{number:04d}-{re.sub(r'[^A-Za-z0-9.+-]+', '_', words):.60}-seed{spec.seed}"
    return PlannedRun(name, contender, values, spec, blueprint, _digest(blueprint.scenario(spec)))


def _digest(scenario: Scenario) -> str:
    return digest([scenario.spec.model_dump_json(), dict(scenario.traces)])
