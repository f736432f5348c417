"""Which runs are seeds of one experiment, and which experiments met the same world."""

from collections.abc import Iterator, Sequence

from sim.analysis.reading.groups import Group, Runs
from sim.analysis.reading.run import Run, printable
from sim.analysis.reading.settings import Values, digest, gather, numeric_order, option_values, world_values

_ENDINGS = {
    "running": "is still running, and has",
    "running or killed": "is still running, unless it was killed: its lock cannot be tested from here. It has",
    "interrupted": "was interrupted after",
    "failed": "failed after",
}


def group_runs(runs: Sequence[Run], notes: Sequence[str]) -> Runs:
    """Sort runs into groups, and add a note on each that is a repeat or incomplete."""
    found: list[Run] = []
    groups = []
    notes = list(notes)
    for values, options, alike in _experiments(runs):
        distinct = []
        for _, repeats in sorted(gather(alike, lambda run: run.summary.seed).items()):
            kept = max(repeats, key=lambda run: (run.complete, len(run.recorded)))
            distinct.append(kept)
            deviating = [
                run for run in repeats if run.complete and run.summary.metrics != kept.summary.metrics
            ]
            found += deviating
            for run in deviating:
                groups.append(Group(values, (*options, ("folder", printable(str(run.folder)))), (run,)))
                notes.append(
                    f"{run.folder} has the settings of {kept.folder} but other results, and is shown by itself."
                )
            # A comparison repeats a run by design when it varies another controller's option.
            notes += [
                f"{run.folder} is the same run as {kept.folder}, and is counted once."
                for run in repeats
                if run not in (kept, *deviating) and run.varied == kept.varied
            ]
        furthest = max(distinct, key=lambda run: len(run.recorded))
        shown = [run for run in distinct if run.complete] or ([furthest] if furthest.recorded else [])
        notes += [_incomplete(run, run in shown) for run in distinct if not run.complete]
        found += distinct
        if shown:
            groups.append(Group(values, options, tuple(shown)))
    return Runs(tuple(found), tuple(_in_order(groups)), tuple(map(printable, notes)))


def _in_order(groups: Sequence[Group]) -> Iterator[Group]:
    """World by world, with a scenario's worlds in the order of their numbers."""
    for of_scenario in gather(groups, lambda group: group.scenario).values():
        by_values = gather(of_scenario, lambda group: group.values)
        for values in sorted(by_values, key=numeric_order):
            yield from by_values[values]


def _experiments(runs: Sequence[Run]) -> Iterator[tuple[Values, Values, list[Run]]]:
    """Runs that differ in nothing but their seeds, with their world's values and their options."""
    mixed = len({run.summary.format for run in runs}) > 1
    for of_scenario in gather(runs, lambda run: (run.summary.scenario, run.summary.format)).values():
        # Metrics of one name mean different things in different formats.
        version = (("format", of_scenario[0].summary.format),) if mixed else ()
        worlds = {run: version + values for run, values in world_values(of_scenario).items()}
        for of_label in gather(of_scenario, lambda run: run.summary.label).values():
            for options, with_options in gather(of_label, option_values(of_label).__getitem__).items():
                for values, alike in gather(with_options, worlds.__getitem__).items():
                    # Each seed may train its own policy, so policies part runs only when a seed has several.
                    pairs = {(run.summary.seed, digest(run, "policies")) for run in alike if run.complete}
                    if len(pairs) == len(dict(pairs)):
                        yield values, options, alike
                        continue
                    for policy, with_policy in gather(alike, lambda run: digest(run, "policies")).items():
                        yield values, (*options, ("policy", policy)), with_policy


def _incomplete(run: Run, shown: bool) -> str:
    summary = run.summary
    cause = f" ({summary.error.rstrip('.')})" if summary.error else ""
    fate = "It is shown by itself, and never averaged or paired." if shown else "It is left out."
    if shown and not run.measured:
        fate = "It did not get past the warm-up, so it has no metrics."
    return (
        f"{run.folder} ({summary.label}, seed {summary.seed}) {_ENDINGS[run.status]} "
        f"{len(run.recorded):,} of {summary.slots:,} slots{cause}. {fate}"
    )
