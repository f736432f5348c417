"""One training: which learners it is for, beside which other controllers, and what comes of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sim.control import Controller, Learner
from sim.control.training import HELD_OUT_EPISODE, TrainedLearner, TrainingOptions
from sim.plugins.catalogue import ControllerSpec
from sim.progress import Progress
from sim.results.policy import Card, Checkpoint, Curve, Policy
from sim.scenario import Scenario
from sim.simulation import Simulation
from sim.tiers import tiers_of
from sim.training.experience import episode_slots, held_out, trace_keys
from sim.training.loop import Loop, joint_options
from sim.training.policies import with_policy
from sim.training.recipe import as_stored, code_keys, world_keys


@dataclass(frozen=True)
class Training:
    """Either some `TrainedLearner`s together, or one `Learner` that learns as it decides."""

    scenario: Scenario
    learners: Mapping[str, ControllerSpec]
    partners: Mapping[str, ControllerSpec]
    """The controllers of the other tiers."""
    policies: Mapping[str, Policy]
    """Those of the partners that have one."""

    @cached_property
    def recipes(self) -> dict[str, dict[str, Any]]:
        """By tier, all that shapes its policy."""
        scenario, specs = self.scenario, {**self.partners, **self.learners}
        shared: dict[str, Any] = {**code_keys(), "seed": scenario.seed, **self._world, **self._lengths()}
        for tier, spec in specs.items():
            shared[f"controllers.{tier}"] = spec.name
            shared |= {f"{tier} controller's {part}": digest for part, digest in spec.hashes.items()}
        shared |= {f"{tier} policy": policy.sha256 for tier, policy in self.policies.items()}
        recipes = {tier: dict(shared) for tier in self.learners}
        for own, recipe in recipes.items():
            for tier, spec in specs.items():
                table = f"controllers.{spec.name}" if tier == own else f"{tier} controller's options"
                recipe |= {
                    f"{table}.{key}": value for key, value in spec.options.model_dump(mode="json").items()
                }
        return as_stored(recipes)

    def run(
        self, progress: Progress, resumed: Checkpoint | None, save: Callable[[Checkpoint], None]
    ) -> dict[str, Policy]:
        """By tier, the policies. `save` is given checkpoints, and `resumed` is one of those."""
        if not self._updates():
            return self._play_once(progress)
        loop = Loop(self.scenario, self.learners, self._build_partners)
        if resumed:
            loop.resume(resumed.curves, resumed.state)
        loop.run(progress, lambda curves, state: save(Checkpoint(self.recipes, curves, state)))
        return {
            tier: self._policy(tier, learner, loop.curves[tier]) for tier, learner in loop.learners.items()
        }

    def _play_once(self, progress: Progress) -> dict[str, Policy]:
        ((tier, spec),) = self.learners.items()
        learner, slots = spec.build(self.scenario), self._lengths()["slots in an episode"]
        controllers = self._build_partners() | {tier: learner}
        simulation = Simulation(replace(self.scenario, slots=slots), controllers, HELD_OUT_EPISODE + 1)
        for _ in simulation.run():
            progress(f"Training {spec.name}", simulation.world.slot, slots)
        return {tier: self._policy(tier, learner, {})}

    def _updates(self) -> bool:
        return all(isinstance(spec.options, TrainingOptions) for spec in self.learners.values())

    def _lengths(self) -> dict[str, int]:
        """What `slots` and `warmup_fraction` make of the training."""
        scenario = self.scenario
        if not self._updates():
            return {"slots in an episode": scenario.warmup_slots if trace_keys(scenario) else scenario.slots}
        options = joint_options(self.learners)
        return {
            "slots in an episode": episode_slots(scenario, options),
            "held out": len(held_out(scenario, options)),
        }

    @cached_property
    def _world(self) -> dict[str, Any]:
        return world_keys(self.scenario)

    def _build_partners(self) -> dict[str, Controller]:
        return {
            tier: with_policy(spec, self.scenario, self.policies.get(tier))
            for tier, spec in self.partners.items()
        }

    def _policy(self, tier: str, learner: Controller, curve: Curve) -> Policy:
        assert isinstance(learner, Learner)
        if isinstance(learner, TrainedLearner) and learner.any_world:  # only shares compare across worlds
            declared = tiers_of(self.scenario)[tier].meter.declared
            absolute = {"reward", *(key for key, metric in declared.items() if metric.role == "objective")}
            curve = {key: column for key, column in curve.items() if key not in absolute}
        card = Card(
            tier=tier,
            controller=self.learners[tier].name,
            version=learner.version,
            fits=as_stored(learner.fits()),
            world=self._world,
            recipe=self.recipes[tier],
            curve=curve,
        )
        return Policy.of(card, learner.weights())
