"""Results on standard output, and progress on standard error."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

from sim.progress import Progress
from sim.results.result import Result

QUEUEING = {
    "none": "none: every piece has a CPU and a link to itself, as in the swarm paper",
    "fifo": "fifo: pieces wait for links and CPUs",
    "shared": "shared: pieces wait for links, and share CPUs",
}


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each label that is reported."""
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(elapsed_when_finished=True),
    )
    bars = rich.Progress(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=4)
    tasks: dict[str, rich.TaskID] = {}
    due_s = 0.0

    def report(label: str, done: int, total: int) -> None:
        nonlocal due_s
        if label not in tasks:
            bars.start()
            tasks[label] = bars.add_task(label, total=total)
        if done == total or monotonic() >= due_s:
            bars.update(tasks[label], completed=done, total=total)
            due_s = monotonic() + 0.2

    try:
        yield report
    finally:
        if tasks:
            bars.stop()


def print_rows(rows: Mapping[str, str], indent: str = "") -> None:
    width = max(map(len, rows))
    for name, text in rows.items():
        print(f"{indent}{name:<{width}}  {text}".rstrip())


def result_rows(result: Result) -> dict[str, str]:
    summary, metrics = result.summary, result.metrics
    warmup = f", after {summary['warmup_slots']:,} of warm-up" if summary["warmup_slots"] else ""
    slots = summary["slots"] - summary["warmup_slots"]
    rows = {
        "Run": f"{summary['label']} on {summary['scenario']}, seed {summary['seed']}, {slots:,} slots{warmup}"
    }
    if "cell" in summary["controllers"]:
        rows |= _cell_rows(metrics)
    if "swarm" in summary["controllers"]:
        rows |= _swarm_rows(summary, metrics)
    if "upload_share" in metrics:
        rows["Uploads"] = (
            f"{_percent(metrics['upload_share'])} of the swarm's bits; {_amount(metrics['upload_latency_s'], 's')} "
            f"from upload to result; {_amount(metrics['pending_bits'], 'Mbit', 1e6)} pending"
        )
        rows["Completed"] = (
            f"{_amount(metrics['completed_bps'], 'Mbit/s', 1e6)}, "
            f"at {_amount(metrics['joules_per_bit'], 'J/Mbit', 1e-6)}"
        )
    if "energy_flight_j" in metrics:
        rows["Flight"] = f"{_amount(metrics['energy_flight_j'], 'J')} per slot"
    nearby = result.folder.is_relative_to(Path.cwd())
    return rows | {"Results": str(result.folder.relative_to(Path.cwd()) if nearby else result.folder)}


def _swarm_rows(summary: dict[str, Any], metrics: dict[str, Any]) -> dict[str, str]:
    if metrics["energy_gap"] is not None:
        gap = f"{_percent(metrics['energy_gap'], 2)} above the least weighted energy"
    elif summary["queueing"] != "none":
        gap = "none: the exact optimum is known only where nothing waits"
    else:
        gap = "none: it needs bounds = true, and the limit met in 95 % of the feasible slots"
    return {
        "Weighted energy": (
            f"{_amount(metrics['energy_weighted_j'], 'J')} per slot (the paper's objective, not energy spent)"
        ),
        "Energy spent": f"{_amount(metrics['energy_total_j'], 'J')} per slot on computing and sending",
        "Latency": (
            f"{_amount(metrics['latency_s'], 's')} mean, "
            f"{_amount(metrics['latency_p99_s'], 's')} at the 99th percentile, "
            f"limit {summary['latency_limit_s']:g} s; {_percent(metrics['lost_share'])} of bits lost"
        ),
        "Violations": (
            f"{metrics['violations']:,} of {metrics['slots_judged']:,} slots, "
            f"{metrics['unavoidable_violations']:,} unavoidable"
        ),
        "Queueing": QUEUEING[summary["queueing"]],
        "Gap to optimum": gap,
    }


def _cell_rows(metrics: dict[str, Any]) -> dict[str, str]:
    rows = {"Computation rate": f"{_amount(metrics['rate_bps'], 'Mbit/s', 1e6)}, weighted"}
    if metrics["rate_ratio"] is not None:
        rows["Rate ratio"] = f"{metrics['rate_ratio']:.6f} of the best binary decision"
    if metrics["unproven_slots"]:
        rows["Unproven optimum"] = (
            f"the node budget ended the search in {metrics['unproven_slots']:,} slots; "
            f"the proven gap is at most {100 * metrics['proven_gap']:.2g} %"
        )
    rows["Fairness"] = f"{_amount(metrics['fairness'], '')}(Jain's index over the devices' bits)"
    if metrics["uncovered_devices"]:
        rows["Uncovered"] = f"{metrics['uncovered_devices']:.3g} devices per slot"
    return rows


def _amount(value: float | None, unit: str, scale: float = 1.0) -> str:
    return "n/a " if value is None else f"{float(f'{value / scale:.4g}'):,.12g} {unit}"


def _percent(share: float | None, digits: int = 1) -> str:
    if share is None:
        return "n/a"
    hidden = 0 < share < 0.005 / 10**digits and digits == 1  # a small loss must not read as none
    return f"{100 * share:.1g} %" if hidden else f"{round(100 * share, digits) + 0.0:.{digits}f} %"
