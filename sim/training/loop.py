"""The loop that trains every swarm learner: collect, update, and now and then evaluate and save."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from sim.arrays import Columns
from sim.control.swarm_view import slots_are_independent
from sim.control.training import Step, TrainedLearner
from sim.errors import RunError
from sim.physics.swarm import reward
from sim.plugins.catalogue import ControllerSpec
from sim.progress import Progress
from sim.results.policy import Curve
from sim.results.swarm import energy_gap
from sim.simulation import Simulation
from sim.training.episodes import Cells, Episodes
from sim.training.experience import Equations, Experience, Trial

EVALUATIONS = 25
MOST_UPDATES_UNSAVED = 2000


def fit(
    learner: TrainedLearner,
    choices: Mapping[str, ControllerSpec],
    cells: Cells,
    progress: Progress,
    resumed: tuple[Curve, Columns] | None = None,
    save: Callable[[Curve, Columns], None] | None = None,
) -> Curve:
    """Train `learner` in place, from the start or from what `save` was last given."""
    scenario, options, name = learner.scenario, learner.options, choices["swarm"].name
    report = partial(progress, f"Training {name}")
    curve: Curve = resumed[0] if resumed else {}
    first, slots_seen = (int(curve[key][-1] or 0) if curve else 0 for key in ("update", "slots_seen"))
    report(first, options.updates)
    trainer = learner.trainer()
    if resumed:
        trainer.resume(resumed[1])
    experience: Experience
    if slots_are_independent(scenario):
        (swarm,) = Simulation(scenario).observations["swarm"]
        experience, slots = Equations(scenario, swarm), options.slots_per_update
    else:
        slots = options.engine_slots_per_update
        experience = Episodes(scenario, choices, cells, slots * options.updates, slots_seen)

    def evaluate(update: int) -> None:
        scores = _scores(experience.trial(learner.act), scenario.tasks.limit_s)
        for key, value in {"update": update, "slots_seen": slots_seen, **scores}.items():
            curve.setdefault(key, []).append(value)
        if save:
            save(curve, trainer.checkpoint())

    interval = min(-(-options.updates // EVALUATIONS), MOST_UPDATES_UNSAVED)
    with threadpool_limits(1):  # the products are small, so more threads would only wait for each other
        if not resumed:
            evaluate(0)
        for update in range(first + 1, options.updates + 1):
            step = Step((update - 1) / options.updates, scenario.rng("training", update))
            wanted = slots + (options.initial_slots if update == 1 else 0)
            if fresh := experience.collect(partial(trainer.explore, step=step), wanted, step.rng):
                trainer.learn(fresh, step)
            slots_seen += wanted
            if not all(np.isfinite(array).all() for array in learner.weights().values()):
                raise RunError(f"{name} diverged in update {update}. Lower its learning rates.")
            if update % interval == 0 or update == options.updates:
                evaluate(update)
            report(update, options.updates)
    return curve


def _scores(trial: Trial, limit_s: float) -> dict[str, float | None]:
    """As the metrics of a run define them, and the swarm paper's reward."""
    bounded = trial.bound_j > 0
    terms = {
        "reward": reward(trial.energy_j, trial.delay_s, limit_s),
        "energy_weighted_j": trial.energy_j,
        "violation_rate": trial.violated,
    }
    met = bounded & ~trial.violated
    gap = energy_gap(trial.energy_j[met].sum(), trial.bound_j[met].sum(), met.sum(), bounded.sum())
    return {key: float(term.mean()) if len(term) else None for key, term in terms.items()} | {
        "energy_gap": gap
    }
