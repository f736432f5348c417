"""Energy over the slots in which every controller had work and met the limit, as the swarm paper compares it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sim.analysis.reading.groups import Group, Runs
from sim.analysis.reading.run import Run
from sim.analysis.tables.savings import agree, same_work
from sim.analysis.tables.summary import identify, means, paired_frames

_COLUMNS = ("energy_weighted_j", "energy_total_j", "energy_wpt_j", "task_bits", "local_bits")
_OF_ALL_SLOTS = ("violation_rate", "uav_down_s")
LEAST_SHARE = 0.1  # of the slots that the most punctual controller met


def common_slots(runs: Runs, baseline: str | None = None) -> pd.DataFrame:
    """A row per complete swarm controller and world, over the seeds that all in that world have.

    While the common slots are under a tenth of those that the most punctual controller met, the least
    punctual one is set aside: it has `included` false and no energy. `violation_rate` and `uav_down_s`
    cover all slots.
    """
    baselines = runs.baselines(baseline)
    groups: list[Group] = []
    rows: list[dict[str, Any]] = []
    for world, members in runs.complete_groups.items():
        if swarms := [group for group in members if "violated" in group.first.tables["slots"]]:
            groups += swarms
            rows += _rows(swarms, baselines.get(world))
    return identify(groups).join(pd.DataFrame(rows))


def _rows(groups: Sequence[Group], baseline: Group | None) -> Iterator[dict[str, Any]]:
    seeds = sorted(set.intersection(*(set(group.metrics.index) for group in groups)))
    shared = {group: [run for run in group.runs if run.summary.seed in seeds] for group in groups}
    shape = (len(seeds), len(groups[0].first.measured))
    met = {
        group: np.array([_met(run) for run in runs], bool).reshape(shape) for group, runs in shared.items()
    }

    included = sorted(groups, key=lambda group: -met[group].sum())
    enough = LEAST_SHARE * met[included[0]].sum()
    while (common := np.all([met[group] for group in included], axis=0)).sum() < enough:
        included.pop()

    energies = {
        group: pd.DataFrame(
            _means(run, slots) for run, slots in zip(shared[group], common, strict=True) if slots.any()
        )
        for group in included
    }
    for group in groups:
        row: dict[str, Any] = {"seeds": len(seeds), "included": group in included}
        row |= {"common_slots": int(common.sum()), "measured_slots": common.size}
        overall = means(group.metrics.loc[seeds])
        row |= {name: value for name, value in overall.items() if name.removesuffix("_ci") in _OF_ALL_SLOTS}
        if group in energies and common.any():
            row |= means(energies[group])
            if baseline and baseline in energies:
                alike = same_work(group, baseline) and agree(energies[group], energies[baseline])
                definitions = group.first.summary.definitions
                row |= paired_frames(energies[group], energies[baseline], not alike, definitions)
        yield row


def _met(run: Run) -> NDArray[np.bool_]:
    """A slot without work costs nothing, and must not pass for a cheap one."""
    task_bits, violated = run.tables["slots"].floats(["task_bits", "violated"], run.measured)
    met: NDArray[np.bool_] = (task_bits > 0) & (violated == 0)
    return met


def _means(run: Run, slots: NDArray[np.bool_]) -> dict[str, float]:
    """A slot's energy is that of the bits it created, and a slot that met the limit completed them all."""
    values = np.nan_to_num(run.tables["slots"].floats(_COLUMNS, run.measured)[:, slots])
    mean = dict(zip(_COLUMNS, values.mean(axis=1), strict=True))
    bits = mean["task_bits"] + mean.pop("local_bits")
    return {name: value for name, value in mean.items() if name in run.tables["slots"]} | {
        "completed_bps": bits / run.summary.slot_s,
        "joules_per_bit": (mean["energy_total_j"] + mean["energy_wpt_j"]) / bits,
    }
