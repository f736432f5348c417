"""`check`: validate a scenario, and describe it without running it."""

from collections.abc import Iterable

from sim.diagnosis import diagnose
from sim.errors import InputError
from sim.plugins.catalogue import Named
from sim.plugins.choice import choose
from sim.plugins.models import Models, load_with_models
from sim.scenario import Overrides, Source
from sim.tiers.tier import Diagnosis
from sim.training.preparation import check_trainable


def check(
    scenario: Source,
    controllers: Named | Iterable[Named] = (),
    *,
    overrides: Overrides = (),
    seed: int | None = None,
    models: Models = (),
) -> Diagnosis:
    """Describe the first slots: the graph, the load, and whether the latency limit can be met."""
    scenario = load_with_models(scenario, overrides, seed, models)
    specs = choose(scenario, controllers)
    found = diagnose(scenario, specs)
    found.facts = {
        "Scenario": f"{scenario.name} is valid: {scenario.slots:,} slots of {scenario.slot_s:g} s",
        "Controllers": ", ".join(f"{spec.name} ({tier})" for tier, spec in specs.items()),
    } | found.facts
    if scenario.changing:
        found.facts["Changes"] = "nodes move, fail or run on batteries; the figures above are for the start"
    try:
        check_trainable(scenario, specs)
    except InputError as error:
        found.warnings.append(str(error))
    return found
