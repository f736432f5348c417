"""A study file: experiments, each a comparison, with the paper's figures and claims."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from sim.errors import InputError, suggestion
from sim.experiments.contenders import read_contenders
from sim.experiments.plan import Plan, make_plan
from sim.plugins.loading import names_code
from sim.progress import Progress
from sim.scenario.files import SHIPPED, find_file, read_toml
from sim.scenario.validation import validated
from sim.scenario.values import Keys

Word = Annotated[str, Field(pattern=r"^[a-z0-9_][a-z0-9_~-]{0,99}$")]
Count = Annotated[int, Field(ge=1)]

_KEYS = {
    "level": ({"quantity"}, {"first_slots", "last_values", "at_least", "at_most"}),
    "saving": ({"over", "at_least"}, set()),
    "gain": ({"over", "at_least"}, set()),
    "highest": ({"quantity"}, {"first_slots", "last_values", "among"}),
    "lowest": ({"quantity"}, {"first_slots", "last_values", "among"}),
}
"""For each kind of claim, the keys that it needs, and those that it may have."""


class Claim(Keys):
    figure: str = ""
    says: str
    kind: Literal["level", "saving", "gain", "highest", "lowest"]
    of: str
    """The controller that it is about."""
    at: Any = None
    """The varied key's value."""
    quantity: str = ""
    """A metric, a column of `slots`, or `reward`."""
    first_slots: Count | None = None
    last_values: Count | None = None
    over: str = ""
    """The controller that a saving of energy, or a gain in rate, is taken on."""
    among: list[str] = Field(default_factory=list)
    """The controllers that it is said to beat. Default: itself at the varied key's other values."""
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        needed, allowed = _KEYS[self.kind]
        given = self.model_fields_set - {"figure", "says", "kind", "of", "at"}
        if missing := needed - given:
            raise ValueError(f"is of the kind {self.kind}, which needs {min(missing)}")
        if extra := given - needed - allowed:
            raise ValueError(f"is of the kind {self.kind}, which has no use for {min(extra)}")
        if self.kind == "level" and (self.at_least is None) == (self.at_most is None):
            raise ValueError("needs either at_least or at_most")
        return self

    def covers(self, values: Any) -> bool:
        """Whether a run with these varied values is at the claim's, or is untouched by the key."""
        return all(value == self.at for value in values.values())


class Figure(Keys):
    file: Word
    """Its name in the experiment's own report."""
    caption: str


class Quick(Keys):
    seeds: Count = 1
    set: list[str] = Field(default_factory=list)
    """Applied after the experiment's own."""


class Alternative(Keys):
    """An experiment once more with other settings, whose findings are shown beside its own."""

    name: Word
    """Of its folder."""
    set: list[str] = Field(default_factory=list)
    """In place of the experiment's own, as is `quick`."""
    quick: Quick = Field(default_factory=Quick)


class Experiment(Keys):
    name: Word
    """Of its folder."""
    title: str
    scenario: str
    controllers: list[str]
    vary: list[str] = Field(default_factory=list)
    set: list[str] = Field(default_factory=list)
    seeds: Count = 1
    quick: Quick = Field(default_factory=Quick)
    paper_training_slots: Annotated[int, Field(ge=0)] = 0
    """A claim on a learner that trained on fewer is never reported as refuted."""
    figures: list[Figure] = Field(default_factory=list)
    claims: list[Claim] = Field(default_factory=list)
    alternative: Alternative | None = None

    def versions(self) -> list[Self]:
        """Itself, and then its alternative if it has one."""
        return [self, self.model_copy(update=dict(self.alternative))] if self.alternative else [self]


class Study(Keys):
    title: str
    introduction: str = ""
    alternative_title: str = "With other settings"
    """The heading over what the alternatives find."""
    experiments: Annotated[list[Experiment], Field(min_length=1)]


def find_study(path: Path) -> Path:
    return find_file(
        path, {file.stem: file for file in sorted((SHIPPED / "studies").glob("*.toml"))}, "study"
    )


def plan_study(path: Path, quick: bool, progress: Progress) -> tuple[Study, dict[str, Plan]]:
    """Validate every run and claim of every experiment."""
    place, plans = path.name, dict[str, Plan]()
    try:
        study = validated(Study, read_toml(path))
        for experiment in (version for one in study.experiments for version in one.versions()):
            place = f"{path.name}, experiment {experiment.name}"
            if experiment.name in plans:
                raise InputError("another experiment has that name.")
            plans[experiment.name] = _plan(experiment, path.parent, quick, progress)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return study, plans


def _plan(experiment: Experiment, folder: Path, quick: bool, progress: Progress) -> Plan:
    for name in experiment.controllers:
        if names_code(name):  # running someone else's study never runs their code
            raise InputError(
                f"controllers may only be names. Install {name} as an entry point, or give it to `compare`."
            )
    beside = folder / experiment.scenario
    plan = make_plan(
        beside if os.path.isfile(beside) else experiment.scenario,  # noqa: PTH113
        read_contenders(experiment.controllers, {}),
        experiment.vary,
        experiment.quick.seeds if quick else experiment.seeds,
        experiment.set + (experiment.quick.set if quick else []),
        progress,
    )
    for number, claim in enumerate(experiment.claims):
        names = list(dict.fromkeys(run.contender.name for run in plan.runs if claim.covers(run.values)))
        for name in filter(None, [claim.of, claim.over, *claim.among]):
            if name not in names and any(run.contender.name == name for run in plan.runs):
                raise InputError(f"claims[{number}].at should be one of the values of a single varied key.")
            if name not in names:
                raise InputError(
                    f"claims[{number}] names {name}, which is not run. {suggestion(name, names)}"
                )
        rivals = any(run.contender.name == claim.of and not claim.covers(run.values) for run in plan.runs)
        if claim.kind in ("highest", "lowest") and not claim.among and not rivals:
            raise InputError(f"claims[{number}] has nothing to compare {claim.of} with. Give among.")
    return plan
