"""Time for each piece as a world grows at equal density, and memory as a run gets longer."""

import argparse
import gc
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.interfaces import measure
from benchmarks.timing import interleaved
from sim import api

SLOTS_BY_UAVS = {10: 4000, 100: 400, 1000: 40}
WORLDS = {
    "still": [],
    "motion": ["uavs.motion={ offsets_m = [[15, 0, 0], [0, 15, 0]], speed_m_per_s = 0.1 }"],
    "failures": [
        f"random_events.{kind}={{ mean_up_s = 100, mean_down_s = 5 }}"
        for kind in ("uavs", "links", "devices")
    ],
    "batteries": ["uavs.battery_j=1e9"],
}


def grown(world: str, uavs: int, slots: int, pieces: dict[int, int]) -> None:
    sizes = [f"uavs.count={uavs}", f"devices.count={10 * uavs}", f"slots={slots}", "bounds=false"]
    with TemporaryDirectory() as folder:
        result = api.run("large_swarm", "urm+greedy", overrides=sizes + WORLDS[world], out=folder)
        if uavs not in pieces:
            pieces[uavs] = len(result.table("pieces"))
    gc.collect()  # or the next run would pay for freeing this one's world


def time(worlds: list[str]) -> None:
    grown("still", max(SLOTS_BY_UAVS), 1, {})  # imports
    print("| World | UAVs | Pieces a slot | Per piece | Growth |")
    print("|---" * 5 + "|")
    for world in worlds:
        pieces: dict[int, int] = {}
        jobs = {
            str(uavs): partial(grown, world, uavs, slots, pieces) for uavs, slots in SLOTS_BY_UAVS.items()
        }
        seconds = interleaved(jobs, 5)
        per_piece_s = {uavs: seconds[str(uavs)] / pieces[uavs] for uavs in SLOTS_BY_UAVS}
        for uavs, slots in SLOTS_BY_UAVS.items():
            row = f"{1e6 * per_piece_s[uavs]:.1f} µs | {per_piece_s[uavs] / per_piece_s[min(SLOTS_BY_UAVS)]:.2f}×"
            print(f"| {world} | {uavs:,} | {pieces[uavs] / slots:,.0f} | {row} |", flush=True)


def memory() -> None:
    for slots in (20_000, 200_000):
        command = f"-m sim run eight_uav_queued --controller urm --set slots={slots}"
        with TemporaryDirectory() as folder:
            print(f"{slots:7,} slots: {measure(command.split(), folder).peak_mb:.0f} MB at the peak")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["time", "memory"])
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=["still"], help="the worlds to time")
    options = parser.parse_args()
    if options.what == "time":
        time(options.worlds)
    else:
        memory()
