"""Results on standard output, and progress on standard error."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

from sim.progress import Progress
from sim.results.result import Result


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


def print_result(result: Result) -> None:
    """Its notes go last. Those that were known before the run have been shown as warnings too."""
    nearby = result.folder.is_relative_to(Path.cwd())
    folder = result.folder.relative_to(Path.cwd()) if nearby else result.folder
    print_rows(result.lines | {"Results": str(folder)})
    for note in result.summary["notes"]:
        print(f"Note: {note}")
