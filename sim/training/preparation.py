"""Making a run's controllers ready, with the policies that they were given or need."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from sim.arrays import Columns
from sim.control import Controller, Learner
from sim.control.training import HELD_OUT_EPISODE, TrainedLearner, TrainingOptions
from sim.errors import InputError
from sim.plugins.catalogue import ControllerSpec, default_of
from sim.progress import Progress, silent
from sim.results.policy import Policy, learning_table
from sim.scenario import Scenario
from sim.tiers import tiers_of
from sim.training.cache import cached
from sim.training.experience import trace_keys
from sim.training.policies import as_trained, by_tier, check_fit, load_policy
from sim.training.training import Training


class Prepared(NamedTuple):
    controllers: dict[str, Controller]
    specs: dict[str, ControllerSpec]
    """With the options that their policies brought."""
    hashes: dict[str, str]
    """Of each tier's policy, such as `swarm_policy`."""
    curve: Columns | None
    training_s: float
    transferred: bool
    """Whether a policy runs in another world than its own."""


def prepare(
    scenario: Scenario,
    specs: Mapping[str, ControllerSpec],
    policies: Sequence[Path],
    progress: Progress = silent,
    transfer: bool = False,
) -> Prepared:
    """Build each tier's controller. A learner that is given no policy gets one through the cache."""
    if transfer and not policies:
        raise InputError("--transfer runs a stored policy in another world. Name one with --policy.")
    used, training_s = by_tier(policies, specs), 0.0
    specs = {tier: as_trained(spec, used.get(tier)) for tier, spec in specs.items()}
    foreign = [
        check_fit(specs[tier].build(scenario), specs[tier], one, transfer) for tier, one in used.items()
    ]
    while untrained := {
        tier: spec for tier, spec in specs.items() if tier not in used and needs_policy(spec)
    }:
        started_s = perf_counter()
        trained, fresh = cached(next_training(scenario, specs, untrained, used), progress)
        used, training_s = used | trained, training_s + fresh * (perf_counter() - started_s)
    controllers = {tier: spec.build(scenario) for tier, spec in specs.items()}
    for tier, policy in used.items():
        load_policy(controllers[tier], specs[tier], policy)
    hashes = {f"{tier}_policy": policy.sha256 for tier, policy in used.items()}
    return Prepared(controllers, specs, hashes, learning_table(used), training_s, any(foreign))


def needs_policy(spec: ControllerSpec) -> bool:
    """Whether it must be trained before a run. The options tell for built-in ones, whose classes import torch."""
    if isinstance(spec.options, TrainingOptions) or spec.built_in:
        return isinstance(spec.options, TrainingOptions)
    return issubclass(kind := spec.load(), Learner) and not kind.online


def next_training(
    scenario: Scenario,
    specs: Mapping[str, ControllerSpec],
    untrained: Mapping[str, ControllerSpec],
    policies: Mapping[str, Policy],
) -> Training:
    """Of the untrained learners, the first that must be trained alone, or else all of them together.

    A tier's default controller stands in for a learner that has no policy yet.
    """
    check_trainable(scenario, untrained)
    learners = dict(untrained)
    for tier, spec in untrained.items():
        if not issubclass(kind := spec.load(), TrainedLearner):
            learners = {tier: spec}
            break
        if kind.any_world:
            learner = spec.build(scenario)
            assert isinstance(learner, TrainedLearner)
            return Training(learner.training_world(scenario, HELD_OUT_EPISODE), {tier: spec}, {}, {})
    partners = {tier: spec for tier, spec in specs.items() if tier not in learners}
    for tier, spec in partners.items():
        if tier not in policies and needs_policy(spec):
            partners[tier] = default_of(tiers_of(scenario)[tier])
    return Training(scenario, learners, partners, policies)


def check_trainable(scenario: Scenario, specs: Mapping[str, ControllerSpec]) -> None:
    """Refuse a world that one of the learners cannot be trained on."""
    for spec in filter(needs_policy, specs.values()):
        options = spec.options
        if isinstance(options, TrainingOptions) and (refusal := options.refusal(scenario, spec.name)):
            raise InputError(f"{scenario.name}: {refusal}")
        check_warmup(scenario, spec)


def check_warmup(scenario: Scenario, spec: ControllerSpec) -> None:
    keys = trace_keys(scenario)
    if keys and scenario.warmup_slots < 2 and not getattr(spec.load(), "any_world", False):
        raise InputError(
            f"{scenario.name}: {keys[0]} is a trace, so {spec.name} trains on the warm-up slots alone. "
            f"It needs at least 2, and there are {scenario.warmup_slots}. Set warmup_fraction, such as 0.5."
        )
