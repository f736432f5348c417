"""Energy over the slots in which every controller met the limit, as the swarm paper compares it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.analysis.reading.groups import Group, Runs
from sim.analysis.reading.run import Run
from sim.analysis.tables.intervals import estimate
from sim.analysis.tables.summary import identify, means, paired

_ENERGIES = ("energy_weighted_j", "energy_total_j")
LEAST_SHARE = 0.1  # of the slots that the most punctual controller met


def common_slots(runs: Runs, baseline: str | None = None) -> pd.DataFrame:
    """A row per complete swarm controller and world, over the seeds that all in that world have.

    While the common slots are under a tenth of those that the most punctual controller met, the least
    punctual one is set aside: it has `included` false and no energy. `violation_rate` covers all slots.
    """
    baselines = runs.baselines(baseline)
    groups: list[Group] = []
    rows: list[dict[str, Any]] = []
    for world, members in runs.worlds.items():
        swarms = [
            group for group in members if group.first.complete and "violated" in group.first.tables["slots"]
        ]
        if swarms:
            groups += swarms
            rows += _rows(swarms, baselines.get(world))
    return identify(groups).join(pd.DataFrame(rows))


def _rows(groups: Sequence[Group], baseline: Group | None) -> Iterator[dict[str, Any]]:
    seeds = sorted(set.intersection(*(set(group.metrics.index) for group in groups)))
    shared = {group: [run for run in group.runs if run.record.seed in seeds] for group in groups}
    shape = (len(seeds), 2, len(groups[0].first.measured))
    flags = {
        group: np.array([_read(run, ["task_bits", "violated"]) > 0 for run in runs], dtype=bool).reshape(
            shape
        )
        for group, runs in shared.items()
    }
    # Cells may give one controller's swarm no tasks in a slot. That is not lateness.
    judged = np.any([flags[group][:, 0] for group in groups], axis=0)
    met = {group: judged & ~flags[group][:, 1] for group in groups}

    included = sorted(groups, key=lambda group: -met[group].sum())
    enough = LEAST_SHARE * met[included[0]].sum()
    while (common := np.all([met[group] for group in included], axis=0)).sum() < enough:
        included.pop()

    energies = {
        group: pd.DataFrame(
            [
                np.nanmean(_read(run, _ENERGIES)[:, slots], axis=1)
                for run, slots in zip(shared[group], common, strict=True)
                if slots.any()
            ],
            columns=list(_ENERGIES),
        )
        for group in included
    }
    for group in groups:
        row = {"seeds": len(seeds), "included": group in included, "common_slots": int(common.sum())}
        row |= {"measured_slots": common.size}
        violations = estimate(group.metric("violation_rate").loc[seeds]).columns("violation_rate")
        energy = means(energies[group]) if group in energies else {}
        saving = paired(energies[group], energies[baseline]) if baseline in energies and energy else {}
        yield {**row, **violations, **energy, **saving}


def _read(run: Run, columns: Sequence[str]) -> NDArray[np.float64]:
    return run.tables["slots"].floats(columns, run.measured)
