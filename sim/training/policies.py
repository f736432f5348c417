"""Between learners and stored policies: which tier a policy is for, and whether it fits the world."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sim.control import Controller, Learner
from sim.control.training import TrainedLearner, TrainingOptions, under
from sim.errors import InputError
from sim.plugins.catalogue import ControllerSpec
from sim.results.policy import Policy, read_policies
from sim.scenario import Scenario
from sim.tiers import TIERS, tiers_of
from sim.training.recipe import as_stored, difference, world_keys


def by_tier(folders: Sequence[Path], specs: Mapping[str, ControllerSpec]) -> dict[str, Policy]:
    """Read the policies, each of which must be for one of the chosen controllers."""
    found: dict[str, Policy] = {}
    for policy in (policy for folder in folders for policy in read_policies(folder)):
        folder, tier, name = policy.folder, policy.card.tier, policy.card.controller
        if tier not in specs:
            raise InputError(f"{folder} is a policy of {name}, but this scenario has no {tier} tier.")
        if name != specs[tier].name:
            raise InputError(
                f"{folder} is a policy of {name}, but the {tier} controller is {specs[tier].name}. "
                f"Choose {name} with --controller."
            )
        if tier in found:
            raise InputError(f"{found[tier].folder} and {folder} are both policies of {name}. Give one.")
        found[tier] = policy
    return found


def as_trained(spec: ControllerSpec, policy: Policy | None) -> ControllerSpec:
    """A policy brings the options that it was trained with, such as its layers."""
    if policy is None or not isinstance(spec.options, TrainingOptions):
        return spec
    stored = under(f"controllers.{spec.name}", policy.card.recipe)
    options = {key: stored[key] for key in spec.options_type().model_fields if key in stored}
    return replace(spec, given_options=options)


def with_policy(spec: ControllerSpec, scenario: Scenario, policy: Policy | None) -> Controller:
    """The controller, ready for a run, with the policy's weights if there is one."""
    controller = spec.build(scenario)
    if policy:
        load_policy(controller, spec, policy)
    return controller


def load_policy(learner: Controller, spec: ControllerSpec, policy: Policy) -> None:
    assert isinstance(learner, Learner)
    try:
        with spec.blamed_for(f"loading {policy.folder or 'its policy'} into {spec.name}"):
            learner.load(policy.weights)
    except InputError as error:
        raise InputError(f"{policy.folder}: {error}") from None


def check_fit(learner: Controller, spec: ControllerSpec, policy: Policy, transfer: bool) -> bool:
    """Refuse a policy from another world, unless it is to be transferred. Returns whether it is from another."""
    folder, card, remedy = policy.folder, policy.card, f"Train {spec.name} on this scenario"
    if not isinstance(learner, Learner):
        raise InputError(f"{folder} is a policy, but {spec.name} is not a sim.control.Learner.")
    if card.version != learner.version:
        versions = f"version {card.version} of {spec.name}, but this is version {learner.version}"
        raise InputError(f"{folder} is of {versions}. {remedy}.")
    differs = difference(card.fits, as_stored(learner.fits()))
    if not (differs or learner.online or (isinstance(learner, TrainedLearner) and learner.any_world)):
        differs = _other_tiers(policy, learner.scenario) or _other_keys(policy, learner)
    if differs and not transfer:
        raise InputError(
            f"{folder} was trained on another world than {learner.scenario.name}: {differs}. "
            f"{remedy}, or try the policy here with --transfer."
        )
    return bool(differs)


def _other_tiers(policy: Policy, scenario: Scenario) -> str | None:
    here = tiers_of(scenario)
    for tier in TIERS:
        if (f"controllers.{tier.name}" in policy.card.recipe) != (tier.name in here):
            where = "here but not there" if tier.name in here else "there but not here"
            return f"{tier.needs} is set {where}"
    return None


def _other_keys(policy: Policy, learner: Learner) -> str | None:
    """Keys that the learner observes may differ, with a warning. Format 1 does not list its world's keys."""
    if (there := policy.card.world) is None:
        return None
    here = world_keys(learner.scenario)
    observed = learner.view.observed_keys if isinstance(learner, TrainedLearner) else ()
    free = {key: name for key in {**there, **here} for name in observed if f"{key}.".startswith(f"{name}.")}

    def bound(keys: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in keys.items() if key not in free}

    if differs := difference(bound(there), bound(here)):
        return differs
    for name in dict.fromkeys(name for key, name in free.items() if there.get(key) != here.get(key)):
        warnings.warn(
            f"{policy.folder} was trained on other {name}, and may do worse with these.", stacklevel=1
        )
    return None
