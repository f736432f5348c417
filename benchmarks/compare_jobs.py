"""`compare` with one job against two, by the wall clock. It needs two idle cores.

The whole command is timed, report included, on runs that are sized to take at least ten seconds each.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd

RUNS, RUN_S, TRIAL_SLOTS = 12, 12.0, 60


def compare(out: Path, slots: int, *options: str) -> tuple[float, float]:
    """The seconds that the command took, and those of its shortest run."""
    command = [sys.executable, "-m", "sim", "compare", "eight_uav", "--controllers", "pso", "--out", str(out)]
    started_s = perf_counter()
    subprocess.run([*command, "--set", f"slots={slots}", *options], check=True, capture_output=True)
    wall_s = perf_counter() - started_s
    summaries = [json.loads(path.read_bytes()) for path in out.glob("runs/*/summary.json")]
    return wall_s, min(summary["timing"]["wall_s"] for summary in summaries)


def main() -> None:
    with TemporaryDirectory() as scratch:
        # Of two trial runs, the second has no imports to wait for.
        _, trial_s = compare(
            Path(scratch, "trial"), TRIAL_SLOTS, "--seeds", "2", "--jobs", "1", "--no-report"
        )
        slots, seconds = round(TRIAL_SLOTS * RUN_S / trial_s), {}
        print(f"{RUNS} runs of pso on eight_uav, {slots} slots each")
        for jobs in ("1", "2"):
            seconds[jobs], shortest_s = compare(
                Path(scratch, jobs), slots, "--seeds", str(RUNS), "--jobs", jobs
            )
            print(f"--jobs {jobs}: {seconds[jobs]:.1f} s; the shortest run took {shortest_s:.1f} s")
        one, two = (pd.read_csv(Path(scratch, jobs, "runs.csv")) for jobs in seconds)
        same = one.filter(regex="^(?!.*_decision_)").equals(two.filter(regex="^(?!.*_decision_)"))
    print(
        f"Two jobs are {seconds['1'] / seconds['2']:.2f}× as fast, with {'the same' if same else 'OTHER'} metrics"
    )


if __name__ == "__main__":
    main()
