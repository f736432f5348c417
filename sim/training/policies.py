"""Between learners and stored policies: which tier a policy is for, and whether it fits the world."""

import json
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from sim.control import Controller, Learner
from sim.errors import InputError, users_code
from sim.plugins.catalogue import ControllerSpec
from sim.results.policy import Card, Curve, Policy, read_policy
from sim.scenario import Scenario


def policy_of(learner: Learner, choice: ControllerSpec, recipe: dict[str, Any], curve: Curve) -> Policy:
    card = Card(
        tier=choice.tier,
        controller=choice.name,
        version=learner.version,
        fits=_fits(learner),
        recipe=recipe,
        curve=curve,
    )
    return Policy.of(card, learner.weights())


def by_tier(folders: Sequence[Path], choices: Mapping[str, ControllerSpec]) -> dict[str, Policy]:
    """Read the policies, each of which must be for one of the chosen controllers."""
    found: dict[str, Policy] = {}
    for folder in folders:
        policy = read_policy(folder)
        tier, name = policy.card.tier, policy.card.controller
        if tier not in choices:
            raise InputError(f"{folder} is a policy of {name}, but this scenario has no {tier} tier.")
        if name != choices[tier].name:
            raise InputError(
                f"{folder} is a policy of {name}, but the {tier} controller is {choices[tier].name}. "
                f"Choose {name} with --controller."
            )
        if tier in found:
            raise InputError(f"{found[tier].folder} and {folder} are both policies of {name}. Give one.")
        found[tier] = policy
    return found


def build(choice: ControllerSpec, scenario: Scenario, policy: Policy | None) -> Controller:
    """The controller, ready for a run, with the policy if there is one."""
    controller = choice.build(scenario)
    if policy is None:
        return controller
    folder, card, remedy = policy.folder, policy.card, f"Train {choice.name} on this scenario."
    if not isinstance(controller, Learner):
        raise InputError(f"{folder} is a policy, but {choice.name} is not a sim.control.Learner.")
    if card.version != controller.version:
        raise InputError(
            f"{folder} is of version {card.version} of {choice.name}, but this is version "
            f"{controller.version}. {remedy}"
        )
    if differs := difference(card.fits, _fits(controller)):
        raise InputError(f"{folder} was trained on another world than {scenario.name}: {differs}. {remedy}")
    try:
        with nullcontext() if choice.built_in else users_code(f"loading {folder} into {choice.name}"):
            controller.load(policy.weights)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from None
    return controller


def difference(there: Mapping[str, Any], here: Mapping[str, Any]) -> str | None:
    """The first way in which two descriptions differ, in words."""
    for key in {**here, **there}:
        old, new = there.get(key), here.get(key)
        while old != new and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            index = next(k for k in range(len(old)) if old[k] != new[k])
            key, old, new = f"{key} [{index}]", old[index], new[index]
        if old != new:
            return f"{key} is {_shown(old)} there and {_shown(new)} here"
    return None


def _fits(learner: Learner) -> dict[str, Any]:
    """As JSON gives it back, so that a tuple equals the list that it is stored as."""
    fits: dict[str, Any] = json.loads(json.dumps(learner.fits()))
    return fits


def _shown(value: Any) -> str:
    return "not set" if value is None else f"{json.dumps(value):.60}"
