"""`train`: train learners, and store their policies in a folder."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sim.control import Learner
from sim.errors import InputError
from sim.plugins.catalogue import ControllerSpec, Named, find
from sim.plugins.choice import as_list, choose, parts_of, split_tier
from sim.plugins.models import Models, load_with_models
from sim.progress import Progress, silent
from sim.results.folder import claim, disk_faults
from sim.results.policy import (
    CHECKPOINT,
    holds_policies,
    learning_table,
    read_checkpoint,
    read_policies,
    write_checkpoint,
    write_policies,
)
from sim.results.tables import write_part
from sim.scenario import Overrides, Source
from sim.training.preparation import check_warmup, needs_policy, next_training
from sim.training.recipe import difference
from sim.training.training import Training


def train(
    scenario: Source,
    controller: Named | Iterable[Named],
    *,
    overrides: Overrides = (),
    seed: int | None = None,
    models: Models = (),
    out: str | os.PathLike[str],
    resume: bool = False,
    progress: Progress = silent,
) -> Path:
    """Train the learner that is named, and store its policy in the folder `out`, for `run` to take as `policy`.

    Learners of several tiers are trained together. With `resume`, a training that was cut short in `out` goes on
    from its last checkpoint.
    """
    scenario, folder = load_with_models(scenario, overrides, seed, models), Path(out).expanduser()
    named = as_list(controller)
    specs = choose(scenario, named)
    learners = _named_learners(specs, named)
    for spec in learners.values():
        check_warmup(scenario, spec)
    training = next_training(scenario, specs, learners, {})
    if len(training.learners) < len(learners):
        alone = next(iter(training.learners.values())).name
        raise InputError(
            f"{alone} cannot be trained together with another learner. Train each in its own folder."
        )
    unfinished = os.path.exists(folder / CHECKPOINT)  # noqa: PTH110, as `claim` explains a bad path
    if unfinished and not resume:
        raise InputError(f"{folder} holds an unfinished training. Go on with --resume, or name a new folder.")
    with disk_faults(folder), claim(folder, reuse=resume and (unfinished or holds_policies(folder))):
        if unfinished or not holds_policies(folder):
            _train_in(folder, training, unfinished, progress)
        else:
            _check_same(folder, {one.card.tier: one.card.recipe for one in read_policies(folder)}, training)
        for path in folder.glob(f"*{CHECKPOINT}*"):  # and any draft of it that a kill left
            path.unlink()
    return folder


def _named_learners(specs: Mapping[str, ControllerSpec], named: list[Named]) -> dict[str, ControllerSpec]:
    """One that learns during any run is trained only if no other learner is named."""
    parts = [split_tier(part) for one in named for part in parts_of(one)]
    asked = {
        (spec.tier, spec.name) for tier, part in parts for spec in find(part) if tier in (None, spec.tier)
    }
    chosen = {tier: spec for tier, spec in specs.items() if (tier, spec.name) in asked}
    learners = {tier: spec for tier, spec in chosen.items() if issubclass(spec.load(), Learner)}
    if not learners:
        names = "+".join(spec.name for spec in chosen.values()) or "no controller"
        raise InputError(
            f"{names} does not learn, so it has no policy. Train maddpg, ddpg, ppo, gnn or drcom."
        )
    return {tier: spec for tier, spec in learners.items() if needs_policy(spec)} or learners


def _train_in(folder: Path, training: Training, unfinished: bool, progress: Progress) -> None:
    resumed = read_checkpoint(folder) if unfinished else None
    if resumed:
        _check_same(folder, resumed.recipes, training)
    policies = training.run(progress, resumed, partial(write_checkpoint, folder))
    if curves := learning_table(policies):
        write_part(folder / "learning", curves)
    write_policies(folder, policies)


def _check_same(folder: Path, begun: Mapping[str, Any], training: Training) -> None:
    for tier, recipe in training.recipes.items():
        if differs := difference(begun.get(tier, {}), recipe):
            raise InputError(
                f"{folder} holds another training: {differs}. Resume it as it began, or name a new folder."
            )
