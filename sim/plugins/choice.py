"""Which controller decides for each tier, and with which options."""

import os
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from sim.controllers import BUILTINS
from sim.errors import InputError, suggestion
from sim.plugins.catalogue import ENTRY_POINTS, OWN, ControllerSpec, Named, find
from sim.plugins.loading import installed_names, names_code
from sim.scenario import Scenario
from sim.scenario.validation import validated
from sim.tiers import TIERS, tiers_of


def choose(scenario: Scenario, controllers: Named | Iterable[Named] = ()) -> dict[str, ControllerSpec]:
    """A controller for each tier. `controllers` take the place of the scenario's own."""
    tiers = tiers_of(scenario)
    chosen = _assign(
        [_fitting(part, tiers) for one in as_list(controllers) for part in parts_of(one)], list(tiers)
    )
    try:
        names, tables = _controllers_table(scenario, tiers)
        for name, tier in tiers.items():
            if name not in chosen:
                chosen[name] = _from_file(names.get(name, tier.default_controller), name)
        options = _options(tables, chosen.values())
    except InputError as error:
        raise InputError(f"{scenario.name}: {error}") from None
    return {
        tier: replace(chosen[tier], given_options=options.get((tier, chosen[tier].name.lower()), {}))
        for tier in tiers
    }


def as_list(controllers: Named | Iterable[Named]) -> list[Named]:
    if isinstance(controllers, Iterable) and not isinstance(controllers, str):
        return list(controllers)
    return [controllers]


def parts_of(named: Any) -> list[Any]:
    """The parts of `a+b+c`. A plus sign in the path of a file that exists divides nothing."""
    if not isinstance(named, str):
        return [named]
    words, parts = named.split("+"), []
    while words:
        joined = ("+".join(words[:count]) for count in range(len(words), 0, -1))
        part = next((text for text in joined if _is_in_a_file(split_tier(text)[1])), words[0])
        parts.append(part)
        words = words[part.count("+") + 1 :]
    return parts


def split_tier(part: Any) -> tuple[str | None, Any]:
    """The tier and the name in `TIER=NAME`. Anything else is a name with no tier."""
    found = re.fullmatch(r"\s*(\w+)\s*=(.*)", part) if isinstance(part, str) else None
    if found and not _is_in_a_file(part):
        return found[1].lower(), found[2].strip()
    return None, part


def _is_in_a_file(text: str) -> bool:
    file, _, class_name = text.rpartition(":")
    return class_name.isidentifier() and os.path.isfile(file)  # noqa: PTH113, as Path's raises on a long name


def _fitting(part: Named, tiers: Collection[str]) -> list[ControllerSpec]:
    """The controllers that this part may mean, among these tiers."""
    wanted, named = split_tier(part)
    if wanted and wanted not in tiers:
        raise InputError(
            f"{part} names the tier {wanted}, which this scenario does not have. {suggestion(wanted, tiers)}"
        )
    found, allowed = find(named), [wanted] if wanted else tiers
    if fitting := [spec for spec in found if spec.tier in allowed]:
        return fitting
    built_in = dict.fromkeys(one.name for one in BUILTINS if one.tier in allowed)
    names = [*built_in, *installed_names(ENTRY_POINTS)]
    if not found:
        near = get_close_matches(str(named).lower(), names, n=1)
        fault = f"there is no controller {named}." + "".join(f" Did you mean {name}?" for name in near)
    else:
        nearest = next((spec for spec in found if spec.tier in tiers), found[0])
        name, tier = nearest.name, nearest.tier
        reason = f"cannot decide for the {wanted}" if tier in tiers else f"this scenario has no {tier}"
        fault = f"{name} is a {tier} controller, and {reason} tier."
    raise InputError(f"{fault} These fit: {', '.join(names)}. Give your own as --controller file.py:Class.")


def _assign(candidates: list[list[ControllerSpec]], order: Sequence[str]) -> dict[str, ControllerSpec]:
    """A name alone takes every tier that it fits. Among others it takes one: the first that they leave."""
    if len(candidates) == 1:
        return {spec.tier: spec for spec in candidates[0]}
    chosen: dict[str, ControllerSpec] = {}
    for specs in sorted(candidates, key=len):
        if not (free := [spec for spec in specs if spec.tier not in chosen]):
            tier = specs[0].tier
            raise InputError(
                f"{chosen[tier].name} and {specs[0].name} would both decide for the {tier} tier. "
                "Name one for each tier; `compare` runs several in turn."
            )
        first = min(free, key=lambda spec: order.index(spec.tier))
        chosen[first.tier] = first
    return chosen


def _controllers_table(
    scenario: Scenario, tiers: Collection[str]
) -> tuple[dict[str, str], dict[str, dict[str, Any]]]:
    """What `[controllers]` holds: a name for some tiers, and tables of options."""
    names, tables, known = {}, {}, [tier.name for tier in TIERS]
    for key, value in scenario.spec.controllers.items():
        if isinstance(value, dict) and key not in known:
            tables[key] = value
        elif key not in known:
            raise InputError(
                f"controllers.{key} is neither a tier nor a table of options. {suggestion(key, known)}"
            )
        elif key not in tiers:
            raise InputError(f"controllers.{key} is set, but there is no {key} tier. Remove it.")
        elif not isinstance(value, str):
            raise InputError(f"controllers.{key} is {value!r:.60}, but should be a controller's name.")
        else:
            names[key] = value.strip().lower()
    return names, tables


def _from_file(name: str, tier: str) -> ControllerSpec:
    if names_code(name):
        raise InputError(
            f"controllers.{tier} may only be a name. Give {name} as --controller if you trust its code."
        )
    if name.startswith(OWN):
        raise InputError(
            f"controllers.{tier} was {name}. Give that class again, as --controller file.py:Class."
        )
    try:
        return _fitting(f"{tier}={name}", (tier,))[0]
    except InputError as error:
        raise InputError(f"controllers.{tier}: {error}") from None


def _options(
    tables: dict[str, dict[str, Any]], chosen: Collection[ControllerSpec]
) -> dict[tuple[str, str], dict[str, Any]]:
    """Each `[controllers.NAME]`, checked, by tier and name. Namesakes in several tiers each take the keys they know."""
    found, known, tiers = {}, [builtin.name for builtin in BUILTINS], {spec.tier for spec in chosen}
    for name, table in tables.items():
        specs = [spec for spec in chosen if not spec.built_in and spec.name.lower() == name]
        specs = specs or (find(name) if name.isidentifier() else [])
        if not specs and get_close_matches(name, known, cutoff=0.75):
            raise InputError(f"[controllers.{name}] names no controller. {suggestion(name, known)}")
        if not specs:
            warnings.warn(
                f"[controllers.{name}] is not used: no controller here has that name.", stacklevel=1
            )
        specs = [spec for spec in specs if spec.tier in tiers] or specs[:1]
        for spec in specs:
            fields = spec.options_type().model_fields
            theirs = {key for other in specs for key in other.options_type().model_fields} - set(fields)
            found[spec.tier, name] = {key: value for key, value in table.items() if key not in theirs}
            validated(spec.options_type(), found[spec.tier, name], f"controllers.{name}")
    return found
