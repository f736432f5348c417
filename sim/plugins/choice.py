"""Which controller decides for each tier, and with which options."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from sim.control import Controller, Options
from sim.controllers import BUILTINS
from sim.errors import InputError, suggestion
from sim.plugins.catalogue import Entry, Named, find, installed_names, users_code
from sim.scenario import Scenario
from sim.scenario.validation import validated

OWN = "your own "
PAIR = re.compile(r"([^+:/\\]+|.+:\w+)\+([^+:/\\]+|.+:\w+)")


@dataclass(frozen=True)
class Choice:
    entry: Entry
    given_options: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def stored_name(self) -> str:
        """For a scenario file, where a user's class must not be taken for a built-in namesake."""
        return ("" if self.entry.by_name else OWN) + self.name.lower()

    @property
    def tier(self) -> str:
        return self.entry.tier

    @property
    def file_hash(self) -> str | None:
        return self.entry.file_hash

    @cached_property
    def options(self) -> Options:
        return validated(self.entry.options_type(), self.given_options, f"controllers.{self.name.lower()}")

    def build(self, scenario: Scenario) -> Controller:
        """The controller, ready for a run. A user's own gets a copy of the scenario, which it cannot spoil."""
        options = self.options
        with nullcontext() if self.entry.built_in else users_code(f"starting {self.name}"):
            controller = self.entry.given or self.entry.load()()
            controller.attach(scenario if self.entry.built_in else deepcopy(scenario), options)
        return controller


def choose(scenario: Scenario, controllers: Named | Iterable[Named] = ()) -> dict[str, Choice]:
    """A choice for each tier. `controllers` take the place of the scenario's own."""
    several = isinstance(controllers, Iterable) and not isinstance(controllers, str)
    named = [part for one in (controllers if several else [controllers]) for part in split_pair(one)]  # type: ignore[union-attr]
    entries = _assign([_fitting(one, scenario.tiers) for one in named])
    try:
        for tier in ("cell", "swarm"):
            name = getattr(scenario.spec.controllers, tier)
            if name is not None and tier not in scenario.tiers:
                raise InputError(f"controllers.{tier} is set, but there is no {tier} tier. Remove it.")
            if name is not None and tier not in entries:
                entries[tier] = _from_file(name, tier)
        options = _options(scenario, entries.values())
    except InputError as error:
        raise InputError(f"{scenario.name}: {error}") from None
    return {
        tier: Choice(entries[tier], options.get((tier, entries[tier].name.lower()), {}))
        for tier in scenario.tiers
    }


def split_pair(named: Any) -> list[Any]:
    """The two parts of `a+b`, unless the plus sign is in a file's path."""
    pair = isinstance(named, str) and PAIR.fullmatch(named)
    return list(pair.groups()) if pair and not os.path.isfile(named.rpartition(":")[0]) else [named]  # noqa: PTH113


def _fitting(named: Named, tiers: tuple[str, ...]) -> list[Entry]:
    found = find(named)
    if fitting := [entry for entry in found if entry.tier in tiers]:
        return fitting
    names = [
        *dict.fromkeys(builtin.name for builtin in BUILTINS if builtin.tier in tiers),
        *installed_names(),
    ]
    if found:
        fault = (
            f"{found[0].name} is a {found[0].tier} controller, and this scenario has no {found[0].tier} tier."
        )
    else:
        near = get_close_matches(str(named).lower(), names, n=1)
        fault = f"there is no controller {named}." + "".join(f" Did you mean {name}?" for name in near)
    raise InputError(f"{fault} These fit: {', '.join(names)}. Give your own as --controller file.py:Class.")


def _assign(candidates: list[list[Entry]]) -> dict[str, Entry]:
    """A name that fits both tiers takes what the other name leaves. If both do, the cells' comes first."""
    if len(candidates) == 1:
        return {entry.tier: entry for entry in candidates[0]}
    chosen: dict[str, Entry] = {}
    for entries in sorted(candidates, key=len):
        free = sorted((entry for entry in entries if entry.tier not in chosen), key=lambda entry: entry.tier)
        if not free:
            tier = entries[0].tier
            raise InputError(
                f"{chosen[tier].name} and {entries[0].name} would both decide for the {tier} tier. "
                "Name one for each tier; `compare` runs several in turn."
            )
        chosen[free[0].tier] = free[0]
    return chosen


def _from_file(name: str, tier: str) -> Entry:
    if ":" in name or name.endswith(".py"):
        raise InputError(
            f"controllers.{tier} may only be a name. Give {name} as --controller if you trust its code."
        )
    if name.startswith(OWN):
        raise InputError(
            f"controllers.{tier} was {name}. Give that class again, as --controller file.py:Class."
        )
    try:
        return _fitting(name, (tier,))[0]
    except InputError as error:
        raise InputError(f"controllers.{tier}: {error}") from None


def _options(scenario: Scenario, chosen: Iterable[Entry]) -> dict[tuple[str, str], dict[str, Any]]:
    """Each `[controllers.NAME]`, checked, by tier and name. Two tiers' namesakes each take the keys that they know."""
    own = [entry for entry in chosen if not entry.built_in]
    found = {}
    for name, table in (scenario.spec.controllers.model_extra or {}).items():
        entries = [entry for entry in own if entry.name.lower() == name] or (
            find(name) if name.isidentifier() else []
        )
        known = [builtin.name for builtin in BUILTINS]
        if not entries and get_close_matches(name, known, cutoff=0.75):
            raise InputError(f"[controllers.{name}] names no controller. {suggestion(name, known)}")
        if not entries:
            warnings.warn(
                f"[controllers.{name}] is not used: no controller here has that name.", stacklevel=1
            )
        entries.sort(key=lambda entry: entry.tier not in scenario.tiers)
        for entry in entries:
            fields = entry.options_type().model_fields
            theirs = {key for other in entries for key in other.options_type().model_fields} - set(fields)
            found[entry.tier, name] = {key: value for key, value in table.items() if key not in theirs}
            validated(entry.options_type(), found[entry.tier, name], f"controllers.{name}")
    return found
