"""`run`: simulate one scenario, and record it."""

from collections.abc import Iterable

from sim.plugins.catalogue import Named
from sim.plugins.models import Models, load_with_models
from sim.progress import Progress, silent
from sim.recording import Folder, record_run
from sim.results.result import Result
from sim.scenario import Overrides, Source


def run(
    scenario: Source,
    controllers: Named | Iterable[Named] = (),
    *,
    overrides: Overrides = (),
    seed: int | None = None,
    models: Models = (),
    policy: Folder | Iterable[Folder] | None = None,
    transfer: bool = False,
    out: Folder | None = None,
    progress: Progress = silent,
) -> Result:
    """Simulate a scenario into the folder `out`, or into a new one under `runs/`.

    `controllers` are names, classes or objects, and take the place of the scenario's own. `overrides` are a
    dictionary, or a list of `KEY=VALUE`. A learner without a `policy` is trained first, or comes from the cache.
    With `transfer`, a policy may come from another world of the same shapes. `models` are your own channel,
    arrival or mobility models, by the key that each replaces.
    """
    return record_run(
        load_with_models(scenario, overrides, seed, models),
        controllers,
        policy=policy,
        transfer=transfer,
        out=out,
        progress=progress,
    )
