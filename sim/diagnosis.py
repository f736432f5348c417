"""What can be said about a world before it runs. `check`, `run` and `compare` all give this one verdict."""

from collections.abc import Mapping
from operator import attrgetter

from sim.control import Controller, Learner
from sim.plugins.catalogue import ControllerSpec, default_of, find
from sim.scenario import Scenario
from sim.simulation import Simulation
from sim.tiers import Tier, tiers_of
from sim.tiers.tier import Diagnosis, Sample

SAMPLE_SLOTS, SAMPLE_ROWS = 1000, 10_000
"""A sample ends at either."""


def diagnose(scenario: Scenario, specs: Mapping[str, ControllerSpec]) -> Diagnosis:
    """Each tier's findings on the first slots, in which the tiers that feed it have these controllers."""
    found = Diagnosis(dict(scenario.inputs.facts), list(scenario.inputs.warnings))
    tiers = list(tiers_of(scenario).values())
    for place, tier in enumerate(tiers):
        if not tier.diagnose:
            continue
        earlier, later = tiers[:place], tiers[place + 1 :]
        feeding = {one.name: _feeder(one, specs[one.name], scenario) for one in earlier}
        # A later tier with no findings of its own, as flight is, shapes the world by its default controller.
        shaping = [one for one in later if not one.diagnose and find(one.default_controller)]
        feeding |= {one.name: default_of(one).build(scenario) for one in shaping}
        simulation = Simulation(scenario, feeding, without=[one.name for one in later if one not in shaping])
        of_tier = tier.diagnose(_sample(simulation, tier))
        found.facts |= of_tier.facts
        found.warnings += of_tier.warnings
        found.limit = of_tier.limit or found.limit
    return found


def _feeder(tier: Tier, spec: ControllerSpec, scenario: Scenario) -> Controller:
    """A user's own code runs only in the run itself, and a learner has yet to learn. The default stands in for both."""
    if not spec.built_in or issubclass(spec.load(), Learner):
        spec = default_of(tier)
    return spec.build(scenario)


def _sample(simulation: Simulation, tier: Tier) -> Sample:
    assert tier.stand_in
    sample, rows = Sample(simulation.scenario, [], []), 0
    while rows < SAMPLE_ROWS and simulation.world.slot < min(simulation.scenario.slots, SAMPLE_SLOTS):
        observations, record = simulation.observations[tier.name], simulation.world.record
        sample.observations.append(observations)
        sample.records.extend(simulation.step({tier.name: list(map(tier.stand_in, observations))}))
        rows += record.rows
    sample.records.extend(simulation.finish())
    sample.records.sort(key=attrgetter("slot"))
    return sample
