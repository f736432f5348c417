"""The replay: a page that animates runs slot by slot. Its scripts are in `templates/replay`."""

import math
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sim.analysis.errors import AnalysisError
from sim.analysis.figures.style import styles_of
from sim.analysis.pages.files import refuse_unsigned, write_page
from sim.analysis.pages.replay_frames import frames, values_per_slot
from sim.analysis.reading.events import event_losses, events
from sim.analysis.reading.groups import Group, Runs
from sim.analysis.reading.run import Run
from sim.analysis.reading.settings import gather

_MOST_RUNS = 12
_MOST_FRAMES = 1000
_LEAST_FRAMES = 20
_MOST_VALUES = 4_000_000  # of all runs together, which keeps the page to some tens of megabytes
_MOST_EVENTS = 500


def replay(runs: Runs, out: str | PathLike[str], *, start: int = 0, stop: int | None = None) -> Path:
    """Write the page `out`, which plays each controller's lowest seed from slot `start` to before `stop`."""
    page = Path(out)
    if start < 0 or (stop is not None and stop <= start):
        raise AnalysisError(f"The slots from {start} to before {stop} are none. Give 0 <= start < stop.")
    groups = [
        group for group in runs.groups if group.first.recorded[start:stop] and group.first.tables["positions"]
    ]
    if not groups:
        longest = max(len(group.first.recorded) for group in runs.groups)
        raise AnalysisError(f"No run has positions for slot {start:,}. The longest has {longest:,} slots.")
    refuse_unsigned(page)
    notes = list(runs.notes)
    if len(groups) > _MOST_RUNS:
        notes.append(
            f"The first {_MOST_RUNS} of {len(groups)} runs are here. Name a run's folder to replay another."
        )

    styles, shown = styles_of(runs.groups), []
    scenarios = gather(groups[:_MOST_RUNS], lambda group: group.scenario)
    for alike in scenarios.values():
        # A scenario's runs show the same slots, so that they can stand side by side.
        room = _MOST_VALUES / len(scenarios) / sum(values_per_slot(group.first) for group in alike)
        longest = max(len(group.first.recorded[start:stop]) for group in alike)
        step = math.ceil(longest / int(np.clip(room, _LEAST_FRAMES, _MOST_FRAMES)))
        for group in alike:
            name = group.name if len(runs.worlds) == 1 else f"{group.name} on {group.world}"
            look = {"name": name, "colour": styles[group.variant].colour}
            shown.append(look | _contents(group, group.first.recorded[start:stop:step]))
    write_page(page, "replay/page.html", title=f"Replay of {', '.join(scenarios)}", runs=shown, notes=notes)
    return page


def _contents(group: Group, slots: range) -> dict[str, Any]:
    run = group.first
    return {
        **run.summary.model_dump(include={"scenario", "seed", "slot_s", "warmup_slots", "latency_limit_s"}),
        "start": slots.start,
        "stop": slots.stop,
        "step": slots.step,
        "metrics": {
            name: {"title": metric.title, "unit": metric.unit.removesuffix("/slot"), "scale": metric.scale}
            for name, metric in run.summary.definitions.items()
            if metric.group and name in run.tables["slots"]
        },
        "frames": frames(run, slots),
        **_events(run, slots),
    }


def _events(run: Run, slots: range) -> dict[str, Any]:
    """Those from the first slot's start to the last one's end. Of too many, those that lost the most."""
    happened = events(run)
    happened = happened.join(event_losses(run, happened))
    # Rounding keeps an event at a slot's very start out of the slot before: 0.3 / 0.1 is under 3.
    slot = (happened["time_s"] / run.summary.slot_s).round(6)
    within = happened.assign(slot=slot)[slot.between(slots.start, slots.stop)]
    kept = (within["at_once"] + within["later"]).nlargest(_MOST_EVENTS).index.sort_values()
    return {
        "events": within.loc[kept, ["time_s", "slot", "text", "at_once", "later"]].to_dict("records"),
        "event_count": len(within),
    }
